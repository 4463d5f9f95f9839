"""When each edge began, ended, or came to be made another way.

A new binding restarts all of a job's edges into an asset, so an edge's life is the union of its periods.
"""

import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lineage_mesh.analysis.changes.log import CODES, NONE, ChangeLog
from lineage_mesh.analysis.changes.operators import Stretch, stretches_of_removals
from lineage_mesh.analysis.changes.periods import Periods, changed_periods
from lineage_mesh.analysis.changes.rows import Rows, edges_of, unless_removed
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.view import COLUMN_SHAPES
from lineage_mesh.model.arrays import NO_INTS, Ints, concatenate, distinct, join
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.edges import Shape
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import BEGINNING, FOREVER

_PERIODS_AT_ONCE = 1024
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def edge_changes(window: Window, db: sqlite3.Connection) -> Iterator[ChangeLog]:
    stretches = stretches_of_removals(window)
    suspects = concatenate([np.flatnonzero(it.removals.suspects) for it in stretches])
    periods, ways = changed_periods(window, suspects if len(stretches) > 1 else NO_INTS), _Ways(window)
    cuts = distinct(periods.timeline.searchsorted(periods.timeline[::_PERIODS_AT_ONCE]))
    for first, stop in pairwise([*cuts.tolist(), len(periods.slot)]):
        part = periods.where(slice(first, stop))
        rows = edges_of(window, db, part)
        if np.isin(part.binding, suspects).any():
            part, rows = unless_removed(part, rows, stretches)
        log = _paired(window, _log(window, part, rows, *_lives(window, part, rows, ways.of)))
        yield _redated(window, part, rows, log) if window.net and window.level == Level.COLUMN else log


def edges_replacing(
    window: Window, db: sqlite3.Connection, old: int | None, new: int, time: int
) -> ChangeLog:
    """The changes from a binding, or from nothing, to one that is in force."""
    view, bindings = window.view, window.view.fold.bindings
    timeline = view.snapshot.shown_as.item(bindings.output[new]) << 32 | bindings.writer[new]
    slot = view.snapshot.slot.item(new)
    held = [
        (timeline, BEGINNING, time, slot, old, time, False),
        (timeline, time, FOREVER, slot, new, time, False),
    ]
    periods = Periods(*map(np.array, zip(*held[old is None :], strict=True)))
    window = replace(window, since=time - 1)
    rows = edges_of(window, db, periods)
    periods, rows = unless_removed(periods, rows, [Stretch(BEGINNING, FOREVER, view.snapshot.removals)])
    return _paired(window, _log(window, periods, rows, *_lives(window, periods, rows, _Ways(window).of)))


class _Ways:
    """Numbers the labels that users can tell apart. A table edge is one edge, whatever its label."""

    def __init__(self, window: Window) -> None:
        self._labels = window.view.fold.labels.all
        self._numbers: dict[object, int] = {}
        self._by_label = np.full(len(self._labels), NONE, np.int32)

    def of(self, labels: Ints) -> Ints:
        for number in distinct(labels[self._by_label.take(labels) == NONE]).tolist():
            label = self._labels[number]
            way = (label.kind, label.subtypes, label.masking, " ".join(label.expression.split()))
            key = way if COLUMN_SHAPES[label.shape] else label.shape == Shape.CALL
            self._by_label[number] = self._numbers.setdefault(key, len(self._numbers))
        return self._by_label.take(labels)


def _hashed(*parts: Ints) -> Ints:
    """One key sorts several times faster than three. Among so few rows, 64 bits do not collide."""
    key = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        key ^= part.astype(np.int64, copy=False).view(np.uint64)
        key *= _MIXER
        key ^= key >> np.uint64(29)
        key *= _MIXER
    return key


def _lives(window: Window, periods: Periods, rows: Rows, ways: Callable[[Ints], Ints]) -> tuple[Ints, Ints]:
    """The rows with which an edge begins in the window, and those with which one ends."""
    timeline, is_plain = periods.timeline, rows.is_plain
    begun = ended = np.flatnonzero(is_plain)
    if len(some := np.flatnonzero(~is_plain)):
        writers = timeline.take(rows.period.take(some))
        keys = _hashed(writers, rows.source.take(some), rows.target.take(some), ways(rows.label.take(some)))
        order = keys.argsort(kind="stable")  # which leaves an edge's periods in order of start
        more = _unions(window, periods, rows.period.take(some).take(order), keys.take(order))
        begun, ended = (np.concatenate([begun, some.take(order.take(it))]) for it in more)
    starts, ends = periods.start.take(rows.period.take(begun)), periods.end.take(rows.period.take(ended))
    added, removed = window.holds(starts), window.holds(ends)
    if window.net:  # a plain row is its edge's only one, and `_unions` has dealt with the others
        added &= ~is_plain.take(begun) | (periods.end.take(rows.period.take(begun)) > window.until)
        removed &= ~is_plain.take(ended) | (periods.start.take(rows.period.take(ended)) <= window.since)
    return begun[added], ended[removed]


def _unions(window: Window, periods: Periods, period: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Of periods in order of key and start: those that open and that end each unbroken life."""
    instants = distinct(np.concatenate([periods.start, periods.end]))
    is_new = np.concatenate([[True], keys[1:] != keys[:-1]])
    edge = is_new.cumsum() - 1
    starts, ends = (
        edge << 32 | instants.searchsorted(it).take(period) for it in (periods.start, periods.end)
    )
    latest = np.maximum.accumulate(ends)
    opening = np.flatnonzero(np.concatenate([[True], starts[1:] > latest[:-1]]))
    holders = np.maximum.accumulate(np.where(ends == latest, np.arange(len(ends)), 0))
    closing = holders.take(np.append(opening[1:], len(ends)) - 1)
    if not window.net:
        return opening, closing
    held_before = periods.start.take(period.take(opening)) <= window.since
    held_after = periods.end.take(period.take(closing)) > window.until
    before, after = np.zeros((2, len(keys)), bool)
    edge = edge.take(opening)
    before[edge[held_before]] = after[edge[held_after]] = True
    is_last = np.append(edge[1:] != edge[:-1], True)
    return opening[held_after & ~before.take(edge)], closing[is_last & before.take(edge) & ~after.take(edge)]


def _log(window: Window, periods: Periods, rows: Rows, added: Ints, removed: Ints) -> ChangeLog:
    if window.level == Level.COLUMN:  # where column edges spell a table edge out, they tell of the change
        is_told = window.view.fold.labels.shape.values.take(rows.label) != Shape.COVERED
        added, removed = added[is_told.take(added)], removed[is_told.take(removed)]
    chosen = np.concatenate([removed, added])
    period, is_added = rows.period.take(chosen), np.arange(len(chosen)) >= len(removed)
    codes = np.array([CODES[ChangeKind.EDGE_REMOVED], CODES[ChangeKind.EDGE_ADDED]], np.int8)
    return ChangeLog(
        time=np.where(is_added, periods.start.take(period), periods.end.take(period)),
        kind=codes.take(is_added),
        target=rows.target.take(chosen),
        source=rows.source.take(chosen),
        writer=periods.timeline.astype(np.int32).take(period),
        incompatible=np.zeros(len(chosen), bool),
        is_first=is_added & periods.is_first.take(period),
        label=rows.label.take(chosen),
        old_label=np.full(len(chosen), NONE, np.int32),
        detail=periods.slot.astype(np.int32).take(period),
    )


def _paired(window: Window, log: ChangeLog) -> ChangeLog:
    """Where a job's one edge between two columns gives way to one other, the edge has changed."""
    is_removed, labels = log.are(ChangeKind.EDGE_REMOVED), window.view.fold.labels
    if not is_removed.any():
        return log
    rows = np.flatnonzero(COLUMN_SHAPES.take(labels.shape.values.take(log.label)))
    parts = [log.writer, log.source, log.target, labels.indirect.values.take(log.label)]
    keys = _hashed(*(part.take(rows) for part in (parts if window.net else [*parts, log.time])))
    order = keys.argsort()
    keys, rows = keys.take(order), rows.take(order)
    bounds = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    pairs = bounds[:-1][np.diff(bounds) == 2]
    old, new = np.sort([rows.take(pairs), rows.take(pairs + 1)], axis=0)  # the removed come first in the log
    is_change = is_removed.take(old) & ~is_removed.take(new)
    old, new = old[is_change], new[is_change]
    kind, old_label, keep = log.kind.copy(), log.old_label.copy(), np.ones(len(log), bool)
    kind[new], old_label[new], keep[old] = CODES[ChangeKind.EDGE_CHANGED], log.label.take(old), False
    return replace(log, kind=kind, old_label=old_label).where(keep)


def _redated(window: Window, periods: Periods, rows: Rows, log: ChangeLog) -> ChangeLog:
    """An edge that changed on the way came when its columns were joined, and went when they were parted."""
    labels = window.view.fold.labels
    is_wanted = ~rows.is_plain & COLUMN_SHAPES.take(labels.shape.values.take(rows.label))
    rows = Rows(*(values[is_wanted] for values in rows))
    if not len(rows.period) or np.bincount(periods.timeline.searchsorted(periods.timeline)).max() < 3:
        return log
    joins = _log(window, periods, rows, *_lives(window, periods, rows, labels.indirect.values.take))
    ours, theirs = (
        _hashed(it.kind, it.writer, it.source, it.target, labels.indirect.values.take(it.label))
        for it in (log, joins)
    )
    order = theirs.argsort()
    found, redated = join(theirs.take(order), ours)
    log.time[redated], log.detail[redated] = joins.time[order[found]], joins.detail[order[found]]
    return log
