"""Daily deadlines on a local clock."""

from collections.abc import Container
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from lineage_mesh.model.rhythm import Rhythm
from lineage_mesh.model.times import HOUR, SECOND, to_micros

_HEAD_START = 12 * HOUR


class Deadline(NamedTuple):
    opens: int  # no earlier landing counts for it
    midnight: int  # with which its day begins
    at: int

    def is_served_by(self, landing: int, rhythm: Rhythm | None) -> bool:
        """One of the evening before is that day's, however late, if the asset is due again in time."""
        if not self.opens <= landing <= self.at:
            return False
        return landing >= self.midnight or rhythm is None or rhythm.due_after(landing) > self.at


def deadlines_around(
    now: int, clock: time, zone: tzinfo, weekdays: Container[int]
) -> tuple[Deadline, Deadline]:
    """The last one that has passed, and the next. Monday is 0."""
    today = datetime.fromtimestamp(now // SECOND, zone).date()
    days = (today + timedelta(count) for count in range(-8, 9))
    near = [_on(day, clock, zone) for day in days if day.weekday() in weekdays]
    return max(it for it in near if it.at < now), min(it for it in near if it.at >= now)


def _on(day: date, clock: time, zone: tzinfo) -> Deadline:
    """A time that comes twice is the first. One that is skipped is read on the clock from before."""
    midnight, at = (to_micros(datetime.combine(day, each, zone)) for each in (time(), clock))
    return Deadline(min(midnight, at - _HEAD_START), midnight, at)
