"""Sends the journal to the bus, says that the node is alive, and fills the aggregators' gaps."""

import asyncio
import contextlib

import structlog
from google.protobuf.message import DecodeError

from lineage_mesh.bus.protocol import Bus, BusError
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.store.journal import Journal
from lineage_mesh.v1.delta_pb2 import RepairRequest
from lineage_mesh.wire.deltas import encode_delta, encode_heartbeat

# Waiting a moment makes fewer, better compressed deltas.
_LINGER_SECONDS = 0.05
_RETRY_SECONDS = 0.25
_ENVELOPE_BYTES = 4096

log = structlog.get_logger()


class Relay:
    def __init__(self, journal: Journal, bus: Bus, heartbeat_seconds: float) -> None:
        self._journal = journal
        self._bus = bus
        self._heartbeat_seconds = heartbeat_seconds
        self._published = journal.published()
        self._saved = dict(self._published)
        self._wake = asyncio.Event()
        self.failure: str | None = None

    @property
    def outbox(self) -> int:
        """Facts that the bus does not have yet."""
        return sum(head.head - self._published.get(log_id, 0) for log_id, head in self._journal.heads.items())

    def notify(self) -> None:
        self._wake.set()

    async def publish(self) -> None:
        while True:
            self._wake.clear()
            try:
                await self._drain()
            except BusError as error:
                if self.failure != str(error) and self._bus.connected:
                    log.warning("relay_failed", cause=str(error))
                self.failure = str(error)
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            self.failure = None
            await self._wake.wait()
            await asyncio.sleep(_LINGER_SECONDS)

    async def beat(self) -> None:
        region = self._journal.region
        while True:
            try:
                await self._bus.publish_heartbeat(
                    region, encode_heartbeat(region, self._journal.heads.values())
                )
            except BusError:
                await asyncio.sleep(min(_RETRY_SECONDS, self._heartbeat_seconds))
                continue
            await self._save_position()
            await asyncio.sleep(self._heartbeat_seconds)

    async def finish(self, seconds: float) -> None:
        """Sends what it can before the node stops. The rest goes after the next start."""
        with contextlib.suppress(BusError, TimeoutError):
            await asyncio.wait_for(self._drain(), seconds)
        await self._save_position()

    async def repair(self, data: bytes) -> bytes | None:
        try:
            request = RepairRequest.FromString(data)
        except DecodeError:
            return None
        page = await asyncio.to_thread(self._page, request.log_id, request.first, request.max_bytes)
        return page and page[1]

    async def _drain(self) -> None:
        while self.outbox:
            for log_id, head in self._journal.heads.items():
                first = self._published.get(log_id, 0) + 1
                if first > head.head:
                    continue
                if not self._bus.connected:
                    raise BusError("not connected")
                page = await asyncio.to_thread(self._page, log_id, first, self._bus.max_message_bytes)
                assert page is not None
                last, data = page
                await self._bus.publish_delta(
                    head.region, f"{head.region}.{log_id.hex()}.{first}-{last}", data
                )
                self._published[log_id] = last

    def _page(self, log_id: bytes, first: int, max_bytes: int) -> tuple[int, bytes] | None:
        delta = self._journal.read_log(
            log_id, first, min(max_bytes, self._bus.max_message_bytes) - _ENVELOPE_BYTES
        )
        return delta and (delta.last, encode_delta(delta))

    async def _save_position(self) -> None:
        """Only now and then: a position that is lost just means that some deltas go twice."""
        moved = {log_id: last for log_id, last in self._published.items() if self._saved.get(log_id) != last}
        if moved:
            with contextlib.suppress(UnavailableError):
                await asyncio.to_thread(self._journal.mark_published, moved)
                self._saved.update(moved)
