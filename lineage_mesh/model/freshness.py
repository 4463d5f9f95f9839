"""Which nodes a region has and how fresh its copy is, with time and heartbeats passed in."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from lineage_mesh.model.answers import RegionStatus
from lineage_mesh.model.replication import Heartbeat, LogHead, log_statuses

_REMEMBERED_BEATS = 256
_REMEMBERED_NODES = 64

Counts = Mapping[bytes, int]


def covers(held: Mapping[bytes, LogHead], wanted: Mapping[bytes, LogHead]) -> bool:
    return all(log in held and held[log].head >= each.head for log, each in wanted.items())


def _shows(applied: Counts, wanted: Mapping[bytes, LogHead]) -> bool:
    return all(applied.get(log, 0) >= each.head for log, each in wanted.items())


@dataclass(eq=False)
class Roster:
    """The heads that a heartbeat leaves out; None until they are fetched."""

    digest: bytes
    heads: Mapping[bytes, LogHead] | None
    _compared: tuple[Counts | None, Mapping[bytes, LogHead]] = (None, {})

    def unapplied(self, applied: Counts) -> Mapping[bytes, LogHead]:
        """Remembered, as there may be thousands of heads and every query asks."""
        if self.heads is not None and self._compared[0] is not applied:
            self._compared = (applied, {k: it for k, it in self.heads.items() if applied.get(k, 0) < it.head})
        return self._compared[1]


class _Heard(NamedTuple):
    at: float
    logs: Mapping[bytes, LogHead]
    roster: Roster


@dataclass(eq=False)
class Peer:
    """One run of a node's process."""

    id: bytes
    first_heard: float
    last_heard: float
    beat: Heartbeat
    roster: Roster
    answers: bool = True  # false from a request that it left unanswered until its next heartbeat
    has_succeeded: bool = False  # one predecessor's freshness says nothing of what another had
    _beats: deque[_Heard] = field(default_factory=lambda: deque(maxlen=_REMEMBERED_BEATS))
    _earlier: Mapping[bytes, LogHead] = field(default_factory=dict)  # its heads before this roster
    _whole: _Heard | None = None  # the newest that has been found applied
    _inherited: tuple[_Heard, ...] = ()  # from the node that it replaced

    @property
    def name(self) -> str:
        return self.id.hex()[:8] or "of an older release"

    @property
    def heads(self) -> Mapping[bytes, LogHead] | None:
        return None if self.roster.heads is None else {**self.roster.heads, **self.beat.logs}

    @property
    def announced(self) -> Mapping[bytes, LogHead]:
        """Its heads, as far as they are known even if its roster never came."""
        return self.heads or {**self._earlier, **self.beat.logs}

    def hear(self, beat: Heartbeat, now: float) -> None:
        if beat.roster != self.roster.digest:
            self._earlier = self.announced
            self.roster = Roster(beat.roster, None if beat.roster else {})
        self.beat, self.last_heard, self.answers = beat, now, not beat.leaving
        if self._beats and self._beats[-1][1:] == (beat.logs, self.roster):
            self._beats.pop()
        self._beats.append(_Heard(now, beat.logs, self.roster))

    def began_with(self, logs: Mapping[bytes, LogHead]) -> bool:
        """Whether it has held these for as long as it has been heard."""
        first = self._beats[0]
        return first.roster.heads is not None and covers({**first.roster.heads, **first.logs}, logs)

    def inherit(self, predecessor: "Peer | None") -> None:
        self._inherited = tuple(predecessor._newest_first()[:_REMEMBERED_BEATS]) if predecessor else ()

    def whole_at(self, applied: Counts) -> float | None:
        """When the newest heartbeat came whose heads are all applied. A rebuilt graph shows fewer."""
        for heard in self._newest_first():
            if (
                not _shows(applied, heard.logs)
                or heard.roster.heads is None
                or heard.roster.unapplied(applied)
            ):
                continue
            is_own = not self._inherited or heard.at > self._inherited[0].at
            if is_own and (self._whole is None or self._whole.at < heard.at):
                self._whole, self._inherited = heard, ()
            return heard.at
        return None

    def _newest_first(self) -> list[_Heard]:
        return [*reversed(self._beats), *filter(None, [self._whole]), *self._inherited]


class Freshness:
    """Of one region. Lag is the time since each of its nodes sent a heartbeat that is all applied."""

    def __init__(self, region: str, started: float, stale_after: float, forget_after: float) -> None:
        self._region = region
        self._started = started
        self._stale_after = stale_after
        self._forget_after = forget_after
        self.peers: dict[bytes, Peer] = {}
        self._gone: dict[bytes, int] = {}  # the number of each former node's last heartbeat
        # What former nodes had announced and is not applied: by log, the head, and when the node went.
        self._orphans: dict[bytes, tuple[int, float]] = {}

    def heard(self, beat: Heartbeat, now: float) -> Peer | None:
        """None for a heartbeat that is no news."""
        peer = self.peers.get(beat.node)
        if beat.node and beat.number <= (peer.beat.number if peer else self._gone.get(beat.node, 0)):
            return None
        if peer is None:
            peer = self.peers[beat.node] = Peer(beat.node, now, now, beat, Roster(b"", {}))
            if self._gone.pop(beat.node, None) is not None:
                # These are clones that run side by side, and none is another's successor.
                peer.first_heard = -math.inf
                for other in self.peers.values():
                    other.inherit(None)
        peer.hear(beat, now)
        self.review(peer)
        return peer

    def review(self, peer: Peer) -> None:
        """Forgets the nodes that this one has replaced or outlived, so never a region's last."""
        # By identity: a node that was forgotten and heard again is another Peer, which may know less.
        if self.peers.get(peer.id) is not peer or len(self.peers) == 1 or (heads := peer.heads) is None:
            return
        for other in [each for each in self.peers.values() if each is not peer]:
            silence = peer.last_heard - other.last_heard
            announced = other.announced
            if other.last_heard <= peer.first_heard and covers(heads, announced):
                peer.inherit(other if len(self.peers) == 2 and not peer.has_succeeded else None)
                peer.has_succeeded = True
                # Each heartbeat of a restarted node vouches for what the last one had.
                self._forget(other, {} if peer.began_with(announced) else announced, peer.last_heard)
            elif silence >= (0 if other.beat.leaving else self._forget_after):
                self._forget(other, announced, peer.last_heard)

    def unreachable(self, held: Mapping[bytes, LogHead]) -> dict[bytes, tuple[int, float]]:
        """By log, how many facts only a former node has or had, and since when."""
        if not self._orphans:
            return {}
        copies = [held, *(peer.heads or {} for peer in self.peers.values())]
        return {
            log: (lack, since)
            for log, (head, since) in self._orphans.items()
            if (lack := head - max(each[log].head if log in each else 0 for each in copies)) > 0
        }

    def status(
        self,
        applied: Counts,
        held: Mapping[bytes, LogHead],
        now: float,
        every_log: bool = False,
        wall_time: datetime | None = None,
    ) -> RegionStatus:
        """`applied` is what the answer shows, and `held` what the journal has. `wall_time` is `now`."""
        self._orphans = {log: it for log, it in self._orphans.items() if applied.get(log, 0) < it[0]}
        times = [peer.whole_at(applied) for peer in self.peers.values()] or [None]
        if len(self.unreachable(held)) < len(self._orphans):
            times.append(None)  # they are on their way
        lag = now - min(self._started if each is None else each for each in times)
        heads = {log: head for log, (head, _) in self._orphans.items()}
        for peer in self.peers.values():
            for log, each in {**peer.roster.unapplied(applied), **peer.beat.logs}.items():
                if each.head > applied.get(log, 0):
                    heads[log] = max(each.head, heads.get(log, 0))
        is_dated = None not in times and lag > self._stale_after
        return RegionStatus(
            region=self._region,
            position=sum(applied.values()),
            lag_seconds=round(lag, 3),
            stale=None in times or lag > self._stale_after,
            logs=log_statuses(applied, heads, every_log),
            missing=not self.peers and not applied,
            log_count=len(applied) + sum(log not in applied for log in heads),
            as_of=(wall_time - timedelta(seconds=lag)).replace(microsecond=0)
            if wall_time and is_dated
            else None,
        )

    def _forget(self, peer: Peer, announced: Mapping[bytes, LogHead], now: float) -> None:
        del self.peers[peer.id]
        self._gone[peer.id] = peer.beat.number
        if len(self._gone) > _REMEMBERED_NODES:
            del self._gone[next(iter(self._gone))]
        for log, each in announced.items():
            if each.head > self._orphans.get(log, (0, now))[0]:
                self._orphans[log] = (each.head, now)
