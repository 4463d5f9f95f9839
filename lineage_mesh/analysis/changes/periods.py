"""When each binding was in force. That is its span, but for the rules that a snapshot adds."""

from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.changes.operators import times_of_service
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, distinct, join
from lineage_mesh.model.times import BEGINNING, DAY, FOREVER
from lineage_mesh.store.fold.adjustments import unconfirmed_mappings
from lineage_mesh.store.fold.spans import PROVISIONAL

_SOON = 2 * DAY  # a table that is dropped and built again each night has not changed


class Periods(NamedTuple):
    """In order of timeline and start. A timeline is a shown asset and a writer, in one integer."""

    timeline: Ints
    start: Ints
    end: Ints
    slot: Ints
    binding: Ints
    last_seen: Ints
    is_first: Flags  # nothing fed its asset before

    def where(self, rows: Flags | Ints | slice) -> "Periods":
        return Periods(*(values[rows] for values in self))


def changed_periods(window: Window, suspects: Ints) -> Periods:
    """Those that overlap the window, of the timelines on which one begins or ends in it, or is suspect."""
    periods, unconfirmed = _settled(window)
    if not len(periods.slot):
        return periods
    periods.end[unconfirmed] = _ends_of_successors(periods, unconfirmed)
    if window.earlier:
        _agree(periods, window.earlier, np.full(len(periods.slot), BEGINNING))
    was_in_force = (periods.start <= window.since) & (periods.end > window.since)
    _agree(periods, window.later, np.where(was_in_force, window.since + 1, BEGINNING))
    if window.bridges:
        _bridge(periods, window)
    periods = _unless_retired(periods, window.view)
    periods = periods.where(
        (periods.start <= window.until) & (periods.end > window.since) & (periods.start < periods.end)
    )
    moves = window.holds(periods.start) | window.holds(periods.end)
    changed = periods.timeline[moves]
    if window.net:
        ends = (window.since, window.until)
        old, new = (distinct(periods.binding[(periods.start <= it) & (periods.end > it)]) for it in ends)
        changed = periods.timeline[np.isin(periods.binding, np.setxor1d(old, new, assume_unique=True))]
    changed = np.concatenate([changed, periods.timeline[np.isin(periods.binding, suspects)]])
    return periods.where(np.isin(periods.timeline, changed))


def _settled(window: Window) -> tuple[Periods, Ints]:
    """Also the rows of those that stay in force because later runs said nothing of columns."""
    view, fold = window.view, window.view.fold
    spans, bindings = fold.spans, fold.bindings
    with fold.lock:
        binding, start, end = spans.binding.values, spans.valid_from.values, spans.valid_to.values
        known = binding < min(len(view.in_force), len(window.later.in_force))
        slots = np.flatnonzero(known & (start < end) & (spans.flags.values & PROVISIONAL == 0))
        slots = slots[window.wanted.take(bindings.output.values.take(binding.take(slots)))]
        binding, start, end, last_seen = (
            it.take(slots) for it in (binding, start, end, spans.last_seen.values)
        )
        unconfirmed = unconfirmed_mappings(fold, slots, window.until) if len(slots) else NO_INTS
    assets = view.snapshot.shown_as.take(bindings.output.values.take(binding))
    first = np.full(len(window.wanted), FOREVER)
    np.minimum.at(first, assets, start)
    timeline = assets.astype(np.int64) << 32 | bindings.writer.values.take(binding)
    periods = Periods(timeline, start, end, slots, binding, last_seen, start == first.take(assets))
    periods = periods.where(np.lexsort((start, timeline)))
    return periods, np.flatnonzero(np.isin(periods.slot, unconfirmed))


def _next(periods: Periods, rows: Ints, times: Ints) -> tuple[Ints, Flags]:
    """For each row, the first period of its timeline that starts at or after a time, if there is one."""
    instants = distinct(np.concatenate([periods.start, times]))
    lines = periods.timeline.searchsorted(periods.timeline) << 32
    following = (lines | instants.searchsorted(periods.start)).searchsorted(
        lines.take(rows) | instants.searchsorted(times)
    )
    exists = (following < len(lines)) & (lines.take(following, mode="clip") == lines.take(rows))
    return np.minimum(following, len(lines) - 1), exists


def _next_start(periods: Periods, rows: Ints, times: Ints) -> Ints:
    if not len(rows):
        return times
    following, exists = _next(periods, rows, times)
    return np.where(exists, periods.start.take(following), FOREVER)


def _ends_of_successors(periods: Periods, rows: Ints) -> Ints:
    ends = periods.end.take(rows)
    if not len(rows):
        return ends
    following, exists = _next(periods, rows, ends)
    return np.where(exists, periods.end.take(following), ends)


def _agree(periods: Periods, view: View, earliest_ends: Ints) -> None:
    """Moves ends, so that what is in force at the view's time is what the view says."""
    at, snapshot = view.snapshot.at, view.snapshot
    known = periods.binding < len(view.in_force)
    if not known.any():
        return
    in_force = known & view.in_force.take(periods.binding, mode="clip")
    speaks = in_force & (snapshot.slot.take(periods.binding, mode="clip") == periods.slot)
    kept = np.flatnonzero(speaks & (periods.end <= at))
    periods.end[kept] = _next_start(periods, kept, np.full(len(kept), at + 1))

    in_force |= np.isin(periods.binding, view.fold.spans.binding.values.take(snapshot.retired.slots))
    gone = np.flatnonzero(known & ~in_force & (periods.start <= at) & (periods.end > at))
    unseen = np.minimum(periods.last_seen.take(gone) + 1, at)
    dropped = snapshot.absent_since.take(view.fold.bindings.output.values.take(periods.binding.take(gone)))
    ends = np.minimum(_next_start(periods, gone, unseen), dropped)
    periods.end[gone] = np.maximum(np.where(ends <= at, ends, unseen), earliest_ends.take(gone))


def _unless_retired(periods: Periods, view: View) -> Periods:
    writers, starts, ends = times_of_service(view).T
    served, cut = join(writers, periods.timeline & 0xFFFFFFFF)
    if not len(cut):
        return periods
    periods = periods.where(np.concatenate([cut, np.setdiff1d(np.arange(len(periods.slot)), cut)]))
    periods.start[: len(cut)] = np.maximum(periods.start[: len(cut)], starts.take(served))
    periods.end[: len(cut)] = np.minimum(periods.end[: len(cut)], ends.take(served))
    return periods.where(np.lexsort((periods.start, periods.timeline)))


def _bridge(periods: Periods, window: Window) -> None:
    """Closes the short gaps that lie wholly within the window."""
    rows = np.flatnonzero(window.holds(periods.end))
    if not len(rows):
        return
    instants = distinct(periods.end)
    lines = periods.timeline.searchsorted(periods.timeline) << 32
    latest_ends = instants.take(
        np.maximum.accumulate(lines | instants.searchsorted(periods.end)) & 0xFFFFFFFF
    )
    ends = periods.end.take(rows)
    following, exists = _next(periods, rows, ends)
    starts = periods.start.take(following)
    is_gap = exists & (latest_ends.take(following - 1) == ends)
    short = is_gap & (starts <= window.until) & (starts - ends <= _SOON)
    periods.end[rows[short]] = starts[short]
