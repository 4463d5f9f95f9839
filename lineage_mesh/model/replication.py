"""Logs, deltas and heartbeats: the rules of federation."""

import heapq
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from lineage_mesh.model.answers import LogStatus
from lineage_mesh.model.facts import digest, encode

EMPTY_DIGEST = bytes(16)
_LISTED_LOGS = 32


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


class Heartbeat(NamedTuple):
    """A node holds the logs of its roster, but for those that `logs` gives anew."""

    logs: Mapping[bytes, LogHead]
    node: bytes = b""  # the id of the log that it writes to; empty from an older release
    number: int = 0
    roster: bytes = b""
    leaving: bool = False
    awaits: bytes = b""  # the aggregator that has promised it more facts than have come


def roster_digest(heads: Iterable[LogHead]) -> bytes:
    return digest(encode(list(heads)))


def log_statuses(
    applied: Mapping[bytes, int], heads: Mapping[bytes, int], every_log: bool = False
) -> tuple[LogStatus, ...]:
    """Each start of a node adds a log, and every answer has these, so only so many are listed."""
    behind = {log: lack for log, head in heads.items() if (lack := head - applied.get(log, 0)) > 0}
    listed = set(heapq.nlargest(_LISTED_LOGS, behind, key=behind.__getitem__))
    listed.update(
        islice((log for log in reversed([*applied]) if log not in behind), _LISTED_LOGS - len(listed))
    )
    return tuple(
        LogStatus(log.hex(), applied.get(log, 0), applied.get(log, 0) + behind.get(log, 0))
        for log in sorted({*applied, *behind} if every_log else listed)
    )
