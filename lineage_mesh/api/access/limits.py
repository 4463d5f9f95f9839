"""How often one caller may ask, and how much a server has under way at once."""

import asyncio
import time

from lineage_mesh.model.errors import RateLimitedError, UnavailableError

_REMEMBERED_CALLERS = 50_000
_QUEUE_SECONDS = 2.0


class Rates:
    """Each request moves its caller's clock on by its share of a second; it may run a burst ahead."""

    def __init__(self, burst_seconds: float) -> None:
        self._burst = burst_seconds
        self._clocks: dict[tuple[str, str], float] = {}
        self._older: dict[tuple[str, str], float] = {}

    def spend(self, caller: tuple[str, str], per_second: float) -> None:
        now, share = time.monotonic(), 1 / per_second
        ahead = max(0.0, (self._clocks.get(caller) or self._older.get(caller, 0.0)) - now)
        if (wait := ahead - max(0.0, self._burst - share)) > 0:
            error = RateLimitedError(
                f"{caller[1]} is over its limit of {per_second:g} requests a second; send fewer, or batches"
            )
            error.retry_seconds = wait
            raise error
        if len(self._clocks) >= _REMEMBERED_CALLERS:
            self._older, self._clocks = self._clocks, {}
        self._clocks[caller] = now + ahead + share


class Slots:
    """A context manager that so many may be inside. For the event loop."""

    def __init__(self, size: int, setting: str) -> None:
        self._size = size
        self._setting = setting
        self._taken = 0

    def __enter__(self) -> None:
        if self._taken >= self._size:
            raise overloaded(self._setting, self._size)
        self._taken += 1

    def __exit__(self, *_: object) -> None:
        self._taken -= 1


class Turns:
    """Like `Slots`, but one that finds none free waits, by default briefly."""

    def __init__(self, size: int, setting: str, wait_seconds: float | None = None) -> None:
        self._free = asyncio.Semaphore(size)
        self._limit = setting, size
        self._wait_seconds = wait_seconds

    async def __aenter__(self) -> None:
        if not self._free.locked():
            await self._free.acquire()
            return
        try:
            async with asyncio.timeout(self._wait_seconds or _QUEUE_SECONDS):
                await self._free.acquire()
        except TimeoutError:
            raise overloaded(*self._limit) from None

    async def __aexit__(self, *_: object) -> None:
        self._free.release()


def overloaded(setting: str, size: int) -> UnavailableError:
    return UnavailableError(f"the server is overloaded, with limits.{setting} at {size}; try again shortly")
