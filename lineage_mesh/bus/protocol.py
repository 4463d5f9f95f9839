"""What the mesh needs of a bus. Messages may be lost, repeated or reordered; the follower copes."""

from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple, Protocol, TypeAlias

Topic: TypeAlias = Literal["repair", "node"]
Answer: TypeAlias = Callable[[bytes], Awaitable[bytes | None]]


class BusError(Exception):
    """The bus is out of reach, or did not answer. What was sent may or may not have arrived."""


class Delivery(NamedTuple):
    data: bytes
    acknowledge: Callable[[], Awaitable[None]]
    postpone: Callable[[], Awaitable[None]]  # deliver it again in a while


class Bus(Protocol):
    """Every call may raise BusError. Handlers stay registered across reconnections."""

    @property
    def connected(self) -> bool: ...

    @property
    def max_message_bytes(self) -> int: ...

    async def start(self) -> None:
        """Returns at once; the bus connects, and reconnects, by itself."""

    async def close(self) -> None: ...

    async def publish_delta(self, region: str, message_id: str, data: bytes) -> None:
        """Returns once the region's stream has it."""

    async def publish_heartbeat(self, region: str, data: bytes) -> None: ...

    async def serve(self, region: str, topic: Topic, answer: Answer) -> None:
        """An answer of None leaves the request to another node of the region."""

    async def regions(self) -> set[str]:
        """Those that have a stream."""

    async def fetch_deltas(self, region: str, consumer: str) -> list[Delivery]:
        """Waits a little for deltas that this consumer has not acknowledged."""

    async def watch_heartbeats(self, handle: Callable[[str, bytes], None]) -> None:
        """The handler gets the region named by the subject, and the message."""

    async def request(self, region: str, topic: Topic, data: bytes) -> bytes:
        """The first answer from a node of the region."""
