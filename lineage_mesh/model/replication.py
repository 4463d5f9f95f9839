"""Logs, deltas and freshness: the rules of federation, with time and messages passed in."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from lineage_mesh.model.answers import LogStatus, RegionStatus
from lineage_mesh.model.facts import digest

EMPTY_DIGEST = bytes(16)


class LogHead(NamedTuple):
    """The end of a log, as far as its holder has it."""

    region: str
    log_id: bytes
    head: int = 0
    digest: bytes = EMPTY_DIGEST


class Delta(NamedTuple):
    """Consecutive facts of one log, and its running digest after the last."""

    region: str
    log_id: bytes
    first: int
    facts: list[bytes]
    digest: bytes

    @property
    def last(self) -> int:
        return self.first + len(self.facts) - 1


class Verdict(Enum):
    APPLY = auto()
    DUPLICATE = auto()
    GAP = auto()  # facts before it are missing
    DIVERGED = auto()  # it does not continue what is held


def chain(previous: bytes, bodies: Iterable[bytes]) -> list[bytes]:
    """The running digest after each fact."""
    return [previous := digest(previous + body) for body in bodies]


def judge(held: LogHead, delta: Delta) -> tuple[Verdict, list[bytes], list[bytes]]:
    """What to do with a delta; when it applies, also its new facts and their digests."""
    if delta.region != held.region:
        return Verdict.DIVERGED, [], []
    if delta.last <= held.head:
        return Verdict.DUPLICATE, [], []
    if delta.first > held.head + 1:
        return Verdict.GAP, [], []
    bodies = delta.facts[held.head + 1 - delta.first :]
    digests = chain(held.digest, bodies)
    return (Verdict.APPLY, bodies, digests) if digests[-1] == delta.digest else (Verdict.DIVERGED, [], [])


def log_statuses(applied: Mapping[bytes, int], heads: Mapping[bytes, int]) -> tuple[LogStatus, ...]:
    return tuple(
        LogStatus(log.hex(), applied.get(log, 0), max(applied.get(log, 0), heads.get(log, 0)))
        for log in sorted({*applied, *heads})
    )


@dataclass
class _Region:
    heads: dict[bytes, int] = field(default_factory=dict)
    waiting: deque[tuple[float, dict[bytes, int]]] = field(default_factory=lambda: deque(maxlen=256))
    whole_at: float | None = None


class Freshness:
    """Lag is the time since the newest heartbeat whose heads have all been applied."""

    def __init__(self, started: float, stale_after: float) -> None:
        self._started = started
        self._stale_after = stale_after
        self._regions: dict[str, _Region] = {}

    @property
    def regions(self) -> set[str]:
        return set(self._regions)

    def heard(self, region: str, heads: dict[bytes, int], now: float) -> None:
        state = self._regions.setdefault(region, _Region())
        for log, head in heads.items():
            state.heads[log] = max(head, state.heads.get(log, 0))
        if state.waiting and state.waiting[-1][1] == heads:
            state.waiting.pop()
        state.waiting.append((now, heads))

    def status(self, region: str, applied: Mapping[bytes, int], now: float) -> RegionStatus:
        state = self._regions.get(region) or _Region()
        for index in reversed(range(len(state.waiting))):
            received, heads = state.waiting[index]
            if all(applied.get(log, 0) >= head for log, head in heads.items()):
                state.whole_at = received
                for _ in range(index + 1):
                    state.waiting.popleft()
                break
        lag = now - (self._started if state.whole_at is None else state.whole_at)
        return RegionStatus(
            region=region,
            position=sum(applied.values()),
            lag_seconds=round(lag, 3),
            stale=state.whole_at is None or lag > self._stale_after,
            logs=log_statuses(applied, state.heads),
            missing=region not in self._regions and not applied,
        )
