"""Follows every region: applies its deltas in order and once, and has what the bus loses repaired."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from functools import partial

import structlog

from global_aggregator.nodes import Nodes
from global_aggregator.repair import Repair
from global_aggregator.replica import Replica
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api.process import keep_running
from lineage_mesh.bus.protocol import Bus, BusError, Delivery
from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.model.answers import Gap, RegionStatus
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.freshness import Freshness
from lineage_mesh.model.names import REGION_PATTERN
from lineage_mesh.model.replication import Delta, Verdict
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import AGGREGATOR
from lineage_mesh.wire.deltas import decode_delta, decode_heartbeat

_DISCOVERY_SECONDS = 2.0
_RETRY_SECONDS = 0.5
# Deltas past a gap that nobody fills would in the end be all that the stream delivers.
_POSTPONED_SECONDS = 60.0

log = structlog.get_logger()


class Follower:
    def __init__(
        self,
        graph: LiveGraph,
        bus: Bus,
        settings: AggregatorSettings,
        expected: Callable[[], Iterable[str]],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.graph = graph
        self.bus = bus
        self.clock = clock
        self.started = clock()
        self.replicas: dict[str, Replica] = {}
        self._settings = settings
        self._expected = expected
        self._blocked: dict[bytes, tuple[int, float]] = {}  # of a log with a gap: its head, since when
        self._applied: object = None  # the last that was asked about, and the same by region
        self._counts: dict[str, dict[bytes, int]] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self._closed = False

    def regions(
        self, applied: Mapping[bytes, tuple[str, int]], every_log: bool = False
    ) -> tuple[RegionStatus, ...]:
        if applied is not self._applied:
            self._applied, self._counts = applied, {}
            for log_id, (region, count) in applied.items():
                self._counts.setdefault(region, {})[log_id] = count
        counts = self._counts
        heard = (region for region, replica in self.replicas.items() if replica.freshness.peers)
        now, wall_time = self.clock(), datetime.now(UTC)
        return tuple(
            self._freshness(region).status(
                counts.get(region, {}), self.graph.journal.heads, now, every_log, wall_time
            )
            for region in sorted({*counts, *heard, *self._expected()} - {AGGREGATOR})
        )

    def gaps(self) -> list[Gap]:
        return [gap for replica in self.replicas.values() for gap in replica.gaps()]

    def problems(self) -> list[Gap]:
        return [problem for replica in self.replicas.values() for problem in replica.problems()]

    async def run(self) -> None:
        await self.bus.watch_heartbeats(self._on_heartbeat)
        while True:
            await self.discover()
            # Only so many heartbeats are remembered, so they are checked even when nobody asks.
            self.regions(self.graph.progress.applied)
            await asyncio.sleep(_DISCOVERY_SECONDS if self.bus.connected else _RETRY_SECONDS)

    async def discover(self) -> None:
        """Regions are found by their heartbeats, and in these ways in case the node is down."""
        for region in sorted({*self._expected(), *(it.region for it in self.graph.journal.heads.values())}):
            self._follow(region)
        with contextlib.suppress(BusError):
            for region in sorted(await self.bus.regions()):
                self._follow(region)

    async def close(self) -> None:
        self._closed = True
        await cancel_all(self._tasks)

    def _freshness(self, region: str) -> Freshness:
        if replica := self.replicas.get(region):
            return replica.freshness
        settings = self._settings
        return Freshness(region, self.started, settings.stale_after_seconds, settings.forget_node_seconds)

    def _follow(self, region: str) -> Replica | None:
        if not self._closed and region not in self.replicas and re.fullmatch(REGION_PATTERN, region):
            replica = self.replicas[region] = Replica(region, self.graph, self._freshness(region), self.clock)
            for job in (partial(self._consume, replica), Repair(replica, Nodes(replica, self.bus)).run):
                self._tasks.append(asyncio.create_task(keep_running(job)))
            log.info("following", region=region)
        return self.replicas.get(region)

    def _on_heartbeat(self, region: str, data: bytes) -> None:
        if replica := self._follow(region):
            try:
                replica.heard(decode_heartbeat(region, data))
            except InvalidInputError as error:
                log.warning("heartbeat_dropped", region=region, cause=str(error))

    async def _consume(self, replica: Replica) -> None:
        while True:
            try:
                consumer = f"aggregator_{self.graph.journal.copy_id}"
                if deliveries := await self.bus.fetch_deltas(replica.region, consumer):
                    await self._store(replica, deliveries)
            except BusError:
                await asyncio.sleep(_RETRY_SECONDS)

    async def _store(self, replica: Replica, deliveries: list[Delivery]) -> None:
        """Commits what applies, and only then tells the bus."""
        readable, corrupt = await asyncio.to_thread(_decode, replica.region, deliveries)
        replica.counts["corrupt"] += len(corrupt)
        # Heartbeats show what a corrupt one should have held, and repair fetches that.
        replies = [delivery.acknowledge for delivery in corrupt]
        try:
            verdicts = await replica.apply([delta for delta, _ in readable])
        except UnavailableError:
            for _, delivery in readable:
                await delivery.postpone()
            await asyncio.sleep(_RETRY_SECONDS)
            return
        for (delta, delivery), verdict in zip(readable, verdicts, strict=True):
            replica.counts[verdict.name.lower()] += 1
            if verdict == Verdict.DIVERGED:
                cause = f"it does not continue log {delta.log_id.hex()}"
                log.warning("delta_dropped", region=replica.region, cause=cause)
            awaited = verdict == Verdict.GAP and self._may_be_filled(replica, delta.log_id)
            replies.append(delivery.postpone if awaited else delivery.acknowledge)
        for reply in replies:
            await reply()

    def _may_be_filled(self, replica: Replica, log_id: bytes) -> bool:
        head, now = replica.held(log_id).head, self.clock()
        if self._blocked.get(log_id, (None,))[0] != head:
            self._blocked[log_id] = (head, now)
        return now - self._blocked[log_id][1] < _POSTPONED_SECONDS


def _decode(region: str, deliveries: list[Delivery]) -> tuple[list[tuple[Delta, Delivery]], list[Delivery]]:
    readable, corrupt = [], []
    for delivery in deliveries:
        try:
            readable.append((decode_delta(region, delivery.data), delivery))
        except InvalidInputError as error:
            log.warning("delta_dropped", region=region, cause=str(error))
            corrupt.append(delivery)
    return sorted(readable, key=lambda pair: pair[0].first), corrupt
