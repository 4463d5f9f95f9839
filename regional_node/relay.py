"""Sends the journal to the bus, and says that the node is alive."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import structlog
from prometheus_client import CollectorRegistry, Gauge

from lineage_mesh.api.process import in_background
from lineage_mesh.bus.protocol import Bus, BusError
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.replication import LogHead
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.wire.deltas import ENVELOPE_BYTES, encode_delta, encode_heartbeat
from regional_node.announcer import Announcer
from regional_node.recovery import Recovery
from regional_node.responder import Responder
from regional_node.settings import NodeSettings

# Waiting a moment makes fewer, better compressed deltas.
_LINGER_SECONDS = 0.1
_RETRY_SECONDS = 0.25
_FINAL_SECONDS = 2.0

log = structlog.get_logger()


class Relay:
    def __init__(self, graph: LiveGraph, bus: Bus, settings: NodeSettings) -> None:
        self._journal = journal = graph.journal
        self._bus = bus
        self._heartbeat_seconds = settings.heartbeat_seconds
        self._recovery = Recovery(journal)
        self._announcer = Announcer(journal, self._recovery)
        self._responder = Responder(graph, bus, self._announcer, self._recovery, self._on_restored)
        published = journal.published()
        # How far the bus has each log that it may lack some of. The thousands of others cost nothing.
        self._published = {
            log_id: sent for log_id, sent in published.items() if sent < journal.heads[log_id].head
        }
        self._published.setdefault(journal.own_log, 0)
        self._unsaved: dict[bytes, int] = {}
        self._wake = asyncio.Event()
        self.failure: str | None = None

    @property
    def outbox(self) -> int:
        """Facts that the bus does not have yet."""
        return sum(self._unsent(log_id) for log_id in self._published)

    @contextlib.asynccontextmanager
    async def running(self, registry: CollectorRegistry) -> AsyncIterator[None]:
        outbox = Gauge("lineage_outbox_facts", "Facts that the bus does not have yet.", registry=registry)
        outbox.set_function(lambda: self.outbox)
        await self._responder.start(registry)
        try:
            async with in_background(self.publish, self.beat):
                yield
        finally:
            await self.finish(_FINAL_SECONDS)

    def gaps(self) -> list[Gap]:
        return self._recovery.gaps()

    def problems(self) -> list[Gap]:
        if self.failure is None:
            return []
        return [Gap("relay_blocked", f"{self.outbox} facts are waiting for the bus: {self.failure}")]

    def notify(self) -> None:
        self._wake.set()

    async def publish(self) -> None:
        while True:
            self._wake.clear()
            try:
                await self._drain()
            except (BusError, UnavailableError) as error:
                if self.failure != str(error) and self._bus.connected:
                    log.warning("relay_failed", cause=str(error))
                self.failure = str(error)
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            self.failure = None
            await self._wake.wait()
            await asyncio.sleep(_LINGER_SECONDS)

    async def beat(self) -> None:
        while True:
            try:
                await self._send_heartbeat()
            except BusError:
                await asyncio.sleep(min(_RETRY_SECONDS, self._heartbeat_seconds))
                continue
            await self._save_position()
            await asyncio.sleep(self._heartbeat_seconds)

    async def finish(self, seconds: float) -> None:
        """Sends what it can before the node stops. The rest goes after the next start."""
        with contextlib.suppress(BusError, UnavailableError, TimeoutError):
            await asyncio.wait_for(self._drain(), seconds)
        with contextlib.suppress(BusError, TimeoutError):
            await asyncio.wait_for(self._send_heartbeat(leaving=True), seconds)
        await self._save_position()

    async def _send_heartbeat(self, *, leaving: bool = False) -> None:
        region = self._journal.region
        await self._bus.publish_heartbeat(
            region, encode_heartbeat(region, self._announcer.heartbeat(leaving=leaving))
        )

    def _unsent(self, log_id: bytes) -> int:
        held = self._journal.heads.get(log_id)
        return max(0, held.head - self._published[log_id]) if held and log_id in self._published else 0

    def _on_restored(self, head: LogHead) -> None:
        """One aggregator has it, and any other will pull it."""
        self._published.pop(head.log_id, None)
        self._unsaved[head.log_id] = head.head

    async def _drain(self) -> None:
        """A page of each log in turn, so that an old backlog does not hold up what is new.

        What arrives meanwhile may be left, or steady ingest would go as a tiny delta after each fsync.
        """
        due = {it: sent + self._unsent(it) for it, sent in self._published.items()}
        while any(sent < due[it] and self._unsent(it) for it, sent in self._published.items()):
            for log_id in list(self._published):
                if self._unsent(log_id):
                    await self._publish_page(log_id)
                if log_id != self._journal.own_log and not self._unsent(log_id):
                    self._published.pop(log_id, None)

    async def _publish_page(self, log_id: bytes) -> None:
        if not self._bus.connected:
            await self._send_heartbeat()  # fails, and says why, without reading a page for nothing
        region, first = self._journal.region, self._published[log_id] + 1

        def page() -> tuple[int, bytes] | None:
            delta = self._journal.read_log(log_id, first, self._bus.max_message_bytes - ENVELOPE_BYTES)
            return (delta.last, encode_delta(delta)) if delta and delta.facts else None

        if (read := await asyncio.to_thread(page)) is None:
            raise BusError(f"fact {first} of log {log_id.hex()} is missing from the journal")
        last, data = read
        await self._bus.publish_delta(region, f"{region}.{log_id.hex()}.{first}-{last}", data)
        if log_id in self._published:
            self._published[log_id] = self._unsaved[log_id] = last

    async def _save_position(self) -> None:
        """Only now and then: a position that is lost just means that some deltas go twice."""
        if moved := dict(self._unsaved):
            with contextlib.suppress(UnavailableError):
                await asyncio.to_thread(self._journal.mark_published, moved)
                self._unsaved = {key: last for key, last in self._unsaved.items() if moved.get(key) != last}
