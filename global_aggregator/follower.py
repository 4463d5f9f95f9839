"""Follows every region: applies its deltas in order and once, and pulls what the bus has lost."""

import asyncio
import contextlib
import re
import time
from collections.abc import Awaitable, Callable
from functools import partial

import structlog

from lineage_mesh.api.process import keep_running
from lineage_mesh.bus.protocol import Bus, BusError, Delivery
from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.names import REGION_PATTERN
from lineage_mesh.model.replication import Delta, Freshness, Verdict
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.v1.delta_pb2 import RepairRequest
from lineage_mesh.wire.deltas import decode_delta, decode_heartbeat

_DISCOVERY_SECONDS = 2.0
_RETRY_SECONDS = 0.25
# A log that is behind and has not moved for this long is not coming by the stream.
_STALL_SECONDS = 1.0

log = structlog.get_logger()


class Follower:
    def __init__(self, graph: LiveGraph, bus: Bus, stale_after: float) -> None:
        self._graph = graph
        self._journal = graph.journal
        self._bus = bus
        self.freshness = Freshness(time.monotonic(), stale_after)
        self._known_heads: dict[str, dict[bytes, int]] = {}
        self._diverged: dict[bytes, str] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._closed = False

    def gaps(self) -> list[Gap]:
        return [
            Gap("diverged_log", f"{region}: log {log_id.hex()}") for log_id, region in self._diverged.items()
        ]

    async def discover(self) -> None:
        """Regions are found by their heartbeats, and by their streams in case the node is down."""
        await self._bus.watch_heartbeats(self._on_heartbeat)
        while True:
            try:
                for region in await self._bus.regions():
                    self._follow(region)
                await asyncio.sleep(_DISCOVERY_SECONDS)
            except BusError:
                await asyncio.sleep(_RETRY_SECONDS)

    async def close(self) -> None:
        self._closed = True
        await cancel_all(self._tasks)

    def _follow(self, region: str) -> None:
        if not self._closed and region not in self._known_heads and re.fullmatch(REGION_PATTERN, region):
            self._known_heads[region] = {}
            for job in (self._consume, self._repair):
                self._tasks.append(asyncio.create_task(keep_running(partial(job, region))))
            log.info("following", region=region)

    def _on_heartbeat(self, region: str, data: bytes) -> None:
        self._follow(region)
        if region not in self._known_heads:
            return
        try:
            heads = decode_heartbeat(region, data)
        except InvalidInputError as error:
            log.warning("heartbeat_dropped", region=region, cause=str(error))
            return
        self.freshness.heard(region, {each.log_id: each.head for each in heads}, time.monotonic())
        for theirs in heads:
            known = self._known_heads[region]
            known[theirs.log_id] = max(theirs.head, known.get(theirs.log_id, 0))
            ours = self._journal.heads.get(theirs.log_id)
            if ours is not None and ours.head == theirs.head:
                self._note_agreement(region, theirs.log_id, ours == theirs)

    def _note_agreement(self, region: str, log_id: bytes, agrees: bool) -> None:
        if agrees:
            self._diverged.pop(log_id, None)
        elif log_id not in self._diverged:
            self._diverged[log_id] = region
            log.error("log_diverged", region=region, log=log_id.hex())

    def _held(self, log_id: bytes) -> int:
        return held.head if (held := self._journal.heads.get(log_id)) else 0

    async def _consume(self, region: str) -> None:
        while True:
            try:
                deliveries = await self._bus.fetch_deltas(region, f"aggregator_{self._journal.id}")
                if deliveries:
                    for reply in await asyncio.to_thread(self._store, region, deliveries):
                        await reply()
            except BusError:
                await asyncio.sleep(_RETRY_SECONDS)

    def _store(self, region: str, deliveries: list[Delivery]) -> list[Callable[[], Awaitable[None]]]:
        """Commits what applies, and returns what to tell the bus about each delivery."""
        replies = []
        readable: list[tuple[Delta, Delivery]] = []
        for delivery in deliveries:
            try:
                readable.append((decode_delta(region, delivery.data), delivery))
            except InvalidInputError as error:
                # Heartbeats show what it should have held, and repair fetches that.
                log.warning("delta_dropped", region=region, cause=str(error))
                replies.append(delivery.acknowledge)
        readable.sort(key=lambda pair: pair[0].first)
        verdicts = self._apply([delta for delta, _ in readable])
        for (delta, delivery), verdict in zip(readable, verdicts, strict=True):
            if verdict == Verdict.DIVERGED:
                log.warning(
                    "delta_dropped", region=region, cause=f"it does not continue log {delta.log_id.hex()}"
                )
            replies.append(delivery.postpone if verdict == Verdict.GAP else delivery.acknowledge)
        return replies

    def _apply(self, deltas: list[Delta]) -> list[Verdict]:
        verdicts = self._journal.apply(deltas)
        self._graph.notify()
        return verdicts

    async def _repair(self, region: str) -> None:
        while True:
            heads = self._known_heads[region]
            behind = {
                log_id: self._held(log_id) for log_id, head in heads.items() if self._held(log_id) < head
            }
            await asyncio.sleep(_STALL_SECONDS if behind else _RETRY_SECONDS)
            for log_id, held in behind.items():
                if self._held(log_id) == held:
                    with contextlib.suppress(BusError, InvalidInputError, UnavailableError):
                        await self._pull(region, log_id, heads[log_id])

    async def _pull(self, region: str, log_id: bytes, head: int) -> None:
        first = self._held(log_id) + 1
        while (held := self._held(log_id)) < head:
            request = RepairRequest(log_id=log_id, first=held + 1, max_bytes=self._bus.max_message_bytes)
            reply = await self._bus.request_repair(region, request.SerializeToString())
            [verdict] = await asyncio.to_thread(lambda data: self._apply([decode_delta(region, data)]), reply)
            self._note_agreement(region, log_id, verdict != Verdict.DIVERGED)
            if self._held(log_id) == held:
                return
        log.info("repaired", region=region, log=log_id.hex(), first=first, last=held)
