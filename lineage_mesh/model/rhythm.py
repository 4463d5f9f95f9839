"""When an asset usually lands, learned from when it has."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from operator import sub
from typing import NamedTuple

from lineage_mesh.model.times import DAY, HOUR, SECOND

LANDINGS = 12  # enough to see two weekends
LEAST_GRACE = 300 * SECOND
_RECENT = 5  # landings that give the time of day, so that a new schedule is learned in three
_WEEK = 7 * DAY
_DRIFT = 3 * HOUR  # how far from its slot a daily or weekly landing still fills it


class Rhythm(NamedTuple):
    period: int
    slot: int  # one of the usual times, on the clock of `zone`
    grace: int  # how long after a slot it is late
    late_by: int  # of the last landing; 0 if it was within the grace
    zone: tzinfo = UTC
    weekdays: frozenset[int] | None = None  # day numbers modulo 7, if it leaves some out

    def due_after(self, time: int) -> int:
        """The first slot that a landing at this time has not filled."""
        early = _DRIFT if self.period in (DAY, _WEEK) else self.period // 8
        return self.slot_after(time + early)

    def slot_after(self, time: int) -> int:
        local = time + _offset(self.zone, time)
        slot = local + self.period - (local - self.slot) % self.period
        while self.weekdays and slot // DAY % 7 not in self.weekdays:
            slot += self.period
        return slot - _offset(self.zone, slot - _offset(self.zone, slot))


def rhythm_of(times: Sequence[int], zones: Sequence[tzinfo] = ()) -> Rhythm | None:
    """None unless three or more landings, in order, are regular. `zones` are clocks that they may follow."""
    gaps = list(map(sub, times[1:], times))
    if len(gaps) < 2 or not (period := _median(gaps)):
        return None
    low, high = period - period // 4, period + period // 4
    if len([gap for gap in gaps if low <= gap <= high]) < max(2, len(gaps) / 2):
        return None
    for whole in (DAY, _WEEK):
        if abs(period - whole) <= _DRIFT:
            return _by_the_clock(times, whole, zones)
    # A pause that it has made before, as at night, is no delay.
    margin = max(LEAST_GRACE, period // 24)
    late_by = gaps[-1] - period if gaps[-1] > max(gaps[:-1]) + margin else 0
    return Rhythm(period, times[-1], max(period, *gaps[:-1]) - period + margin, late_by)


def _by_the_clock(times: Sequence[int], period: int, zones: Sequence[tzinfo]) -> Rhythm:
    recent = times[-_RECENT:]
    zone: tzinfo = UTC
    slot, misses = _fit(recent, period)
    shift = 0
    for other in zones:
        offset = _offset(other, recent[-1])
        if offset != _offset(other, recent[0]):
            its_slot, its_misses = _fit([time + _offset(other, time) for time in recent], period)
            if sum(map(abs, its_misses)) < sum(map(abs, misses)):
                zone, slot, misses = other, its_slot, its_misses
        # Nothing tells yet whether the job follows a clock that is about to be put back.
        shift = max(shift, offset - _offset(other, recent[-1] + period))
    grace = max(3 * LEAST_GRACE, 3 * _median([abs(miss) for miss in misses[:-1]]))
    weekdays = None
    if period == DAY and times[-1] - times[0] > 12 * DAY:
        weekdays = frozenset((slot + (time - slot + DAY // 2) // DAY * DAY) // DAY % 7 for time in times)
    return Rhythm(period, slot, grace + shift, misses[-1] if misses[-1] > grace else 0, zone, weekdays)


def _fit(times: Sequence[int], period: int) -> tuple[int, list[int]]:
    """The slot that suits the times best, and by how much each missed it."""
    half = period // 2
    offsets = [(time - times[-1] + half) % period - half for time in times]
    if max(offsets) - min(offsets) < half:
        middle = _median(offsets)
        return times[-1] + middle, [offset - middle for offset in offsets]
    # Times that are spread round the clock have no median, so take the one that is nearest to the others.
    spreads = ([(time - origin + half) % period - half for time in times] for origin in times)
    origin, misses = min(zip(times, spreads, strict=True), key=lambda each: sum(map(abs, each[1])))
    return origin, misses


def _median(values: list[int]) -> int:
    return sorted(values)[(len(values) - 1) // 2]


def _offset(zone: tzinfo, time: int) -> int:
    if zone is UTC:
        return 0
    # Kept within the years that every zone can show.
    seconds = min(max(time // SECOND, 0), 2**37)
    return (datetime.fromtimestamp(seconds, zone).utcoffset() or timedelta()) // timedelta(microseconds=1)
