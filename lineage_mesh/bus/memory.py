"""A bus inside one event loop, for a demo without nats-server."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from lineage_mesh.bus.protocol import Answer, BusError, Delivery, Topic

_FETCH_SECONDS = 0.5


class MemoryBus:
    """Give one instance to every node and aggregator."""

    connected = True
    max_message_bytes = 512 * 1024

    def __init__(self) -> None:
        self._streams: dict[str, list[bytes]] = {}
        self._arrival: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._delivered: dict[tuple[str, str], int] = defaultdict(int)
        self._pending: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._watchers: list[Callable[[str, bytes], None]] = []
        self._answers: dict[tuple[str, Topic], list[Answer]] = defaultdict(list)

    async def start(self) -> None:
        """There is nothing to connect to."""

    async def close(self) -> None:
        """Others may still be using it."""

    async def publish_delta(self, region: str, message_id: str, data: bytes) -> None:
        self._streams.setdefault(region, []).append(data)
        self._arrival.pop(region, asyncio.Event()).set()

    async def publish_heartbeat(self, region: str, data: bytes) -> None:
        for handle in self._watchers:
            handle(region, data)

    async def serve(self, region: str, topic: Topic, answer: Answer) -> None:
        self._answers[region, topic].insert(0, answer)

    async def regions(self) -> set[str]:
        return set(self._streams)

    async def fetch_deltas(self, region: str, consumer: str) -> list[Delivery]:
        key = (region, consumer)
        if self._delivered[key] == len(self._streams.get(region, ())):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._arrival[region].wait(), _FETCH_SECONDS)
        stream, pending = self._streams.get(region, []), self._pending[key]
        pending.update(range(self._delivered[key], len(stream)))
        self._delivered[key] = len(stream)

        async def settle(number: int | None) -> None:
            if number is not None:
                pending.discard(number)

        return [Delivery(stream[n], partial(settle, n), partial(settle, None)) for n in sorted(pending)]

    async def watch_heartbeats(self, handle: Callable[[str, bytes], None]) -> None:
        self._watchers.append(handle)

    async def request(self, region: str, topic: Topic, data: bytes) -> bytes:
        for answer in self._answers[region, topic]:
            if (reply := await answer(data)) is not None:
                return reply
        raise BusError(f"no node of region {region} answered")
