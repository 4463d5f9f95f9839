"""The edges of some periods, a row for each edge in each period."""

import sqlite3
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.changes.operators import Stretch
from lineage_mesh.analysis.changes.periods import Periods
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.view import COLUMN_SHAPES, TABLE_SHAPES, shapes
from lineage_mesh.model.arrays import Flags, Ints, distinct, ranges
from lineage_mesh.model.edges import Shape, vertex
from lineage_mesh.model.requests import Level

_CALLS = shapes(Shape.CALL)
_EDGES = "SELECT edges FROM json_each(:keys) wanted CROSS JOIN bindings WHERE bindings.id = wanted.value"


class Rows(NamedTuple):
    period: Ints
    source: Ints
    target: Ints
    label: Ints
    is_plain: Flags  # no other row stands for the same edge


def edges_of(window: Window, db: sqlite3.Connection, periods: Periods) -> Rows:
    view, labels = window.view, window.view.fold.labels
    bindings = distinct(periods.binding)
    blobs = [blob for (blob,) in window.rows(db, _EDGES, bindings)]
    stored = np.frombuffer(b"".join(blobs), np.int32).reshape(-1, 4)
    stops = np.cumsum([0, *(len(blob) // 16 for blob in blobs)])
    numbers = bindings.searchsorted(periods.binding)
    places, period = ranges(stops.take(numbers), stops.take(numbers + 1))

    wanted = TABLE_SHAPES | _CALLS | (COLUMN_SHAPES if window.level == Level.COLUMN else False)
    label = stored[:, 3].take(places)
    keep = wanted.take(labels.shape.values.take(label))
    if view.filter.exclude_indirect:
        keep &= ~labels.indirect.values.take(label)
    if view.is_scoped:
        keep &= view.shows_assets(stored[:, 0].take(places))
    name, source_column, target_column, label = stored.take(places[keep], axis=0).T
    period, shown = period[keep], view.snapshot.shown_as.take(name)
    target = vertex(periods.timeline.take(period) >> 32, target_column)
    is_aliased = (shown != name) | (view.snapshot.next_name.take(shown) != shown) | view.is_scoped
    timeline = periods.timeline
    is_alone = timeline.searchsorted(timeline, "right") - timeline.searchsorted(timeline) == 1
    return Rows(period, vertex(shown, source_column), target, label, is_alone.take(period) & ~is_aliased)


def unless_removed(periods: Periods, rows: Rows, stretches: list[Stretch]) -> tuple[Periods, Rows]:
    """Gives the edges that operators have removed periods of their own: the stretches in which they stood."""
    bindings = periods.binding.take(rows.period)
    removed = [it.removals.cover(rows.source, rows.target, rows.label, bindings) for it in stretches]
    ever = np.logical_or.reduce(removed)
    if not ever.any():
        return periods, rows
    parts, chosen = [periods], [np.flatnonzero(~ever)]
    for (start, end, _), is_removed in zip(stretches, removed, strict=True):
        stood = np.flatnonzero(ever & ~is_removed)
        part = periods.where(rows.period.take(stood))
        part = part._replace(start=np.maximum(part.start, start), end=np.minimum(part.end, end))
        parts.append(part.where(part.start < part.end))
        chosen.append(stood[part.start < part.end])
    untouched, count = len(chosen[0]), len(periods.slot)
    rows = Rows(*(values.take(np.concatenate(chosen)) for values in rows))
    rows.period[untouched:] = count + np.arange(len(rows.period) - untouched)
    rows.is_plain[untouched:] = False
    periods = Periods(*map(np.concatenate, zip(*parts, strict=True)))
    order = periods.start.take(rows.period).argsort(kind="stable")
    return periods, Rows(*(values.take(order) for values in rows))
