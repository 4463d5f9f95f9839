"""Spans on disk, and as the arrays from which a query picks the bindings in force."""

import sqlite3
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Growing
from lineage_mesh.model.runs import Lane
from lineage_mesh.model.timeline import Moment, Round, Span
from lineage_mesh.model.times import BEGINNING, FOREVER
from lineage_mesh.store.sqlite import insert_rows

PROVISIONAL = 1
STANDING = 2
DROPPED = 4  # ended by a drop of its output

_fields = attrgetter(*Span.__slots__)
_COLUMNS = ", ".join(Span.__slots__)
_TIMELINE = "asset = ? AND writer = ? AND lane = ?"
_KEY = f"{_TIMELINE} AND last_at = ? AND last_tie = ? AND slot = ?"
_UPDATE = f"UPDATE spans SET {', '.join(f'{name} = ?' for name in Span.__slots__)} WHERE {_KEY}"
_DELETE = f"DELETE FROM spans WHERE {_KEY}"
_NEWEST_FIRST = f"SELECT slot, {_COLUMNS} FROM spans WHERE {_TIMELINE} ORDER BY last_at DESC, last_tie DESC"


class Timeline(NamedTuple):
    asset: int
    writer: int
    lane: int


class Spans:
    """A span lives in a slot. A freed slot is reused only for its own binding, so a query that
    holds an older slot number can read newer times but never another job's."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._free: dict[int, list[int]] = {}
        self._unpublished: list[tuple[int, int, Span | None]] = []
        self.binding = Growing(np.int32)
        self.valid_from = Growing(np.int64)
        self.valid_to = Growing(np.int64)
        self.last_seen = Growing(np.int64)
        self.parent = Growing(np.int32)
        self.flags = Growing(np.int8)
        self.first_run: list[str] = []
        self.last_run: list[str] = []
        self._slots = db.execute("SELECT coalesce(max(slot) + 1, 0) FROM spans").fetchone()[0]
        self._grow()
        for slot, lane, *fields in db.execute(f"SELECT slot, lane, {_COLUMNS} FROM spans"):
            self._set(slot, lane, Span(*fields))

    def overlapping(self, timeline: Timeline, before: Round | None, after: Round | None) -> dict[int, Span]:
        """By slot, the spans that include a round from `before` to `after`."""
        rows = self._db.execute(
            f"SELECT slot, {_COLUMNS} FROM spans WHERE {_TIMELINE} "
            "AND (last_at, last_tie) >= (?, ?) AND (first_at, first_tie) <= (?, ?)",
            (
                *timeline,
                *(before[:2] if before else (BEGINNING, "")),
                *(after[:2] if after else (FOREVER, "")),
            ),
        )
        return {row[0]: Span(*row[1:]) for row in rows}

    def latest(self, timeline: Timeline) -> dict[int, Span]:
        """By slot, the spans that include the last round."""
        spans: dict[int, Span] = {}
        moment = None
        for row in self._db.execute(_NEWEST_FIRST, timeline):
            span = Span(*row[1:])
            if spans and (span.last_at, span.last_tie) != moment:
                break
            spans[row[0]], moment = span, (span.last_at, span.last_tie)
        return spans

    def cut_at(self, asset: int, moment: Moment) -> list[tuple[int, Span]]:
        """The settled spans that a drop or rename ended, with their writers."""
        rows = self._db.execute(
            f"SELECT writer, {_COLUMNS} FROM spans INDEXED BY spans_by_cut "
            "WHERE asset = ? AND valid_to = ? AND cut_tie = ? AND cut_tie IS NOT NULL AND lane = ?",
            (asset, *moment, Lane.SETTLED),
        )
        return [(row[0], Span(*row[1:])) for row in rows]

    def replace(self, timeline: Timeline, old: dict[int, Span], new: list[Span]) -> None:
        if len(old) == len(new) == 1:
            [(slot, was)], [span] = old.items(), new
            if was.binding == span.binding:
                self._db.execute(_UPDATE, (*_fields(span), *timeline, was.last_at, was.last_tie, slot))
                self._unpublished.append((slot, timeline.lane, span))
                return
        kept = {_fields(span) for span in old.values()} & {_fields(span) for span in new}
        for slot, span in old.items():
            if _fields(span) not in kept:
                self._db.execute(_DELETE, (*timeline, span.last_at, span.last_tie, slot))
                self._free.setdefault(span.binding, []).append(slot)
                self._unpublished.append((slot, timeline.lane, None))
        rows = []
        for span in new:
            if _fields(span) not in kept:
                slot = self._take_slot(span.binding)
                rows.append((*timeline, slot, *_fields(span)))
                self._unpublished.append((slot, timeline.lane, span))
        insert_rows(self._db, f"INSERT INTO spans (asset, writer, lane, slot, {_COLUMNS})", rows)

    def publish(self) -> bool:
        """Shows committed changes in the arrays; tells whether what is in force may have changed."""
        self._grow()
        latest = {slot: (lane, span) for slot, lane, span in self._unpublished}
        self._unpublished.clear()
        changed = False
        for slot, (lane, span) in latest.items():
            before = None if changed else self._validity(slot)
            self._set(slot, lane, span)
            changed = changed or before != self._validity(slot)
        return changed

    def _validity(self, slot: int) -> tuple[int, int, int]:
        return self.valid_from[slot], self.valid_to[slot], self.flags[slot]

    def _take_slot(self, binding: int) -> int:
        if binding not in self._free:
            self._slots += 1
            return int(self._slots - 1)
        slot = self._free[binding].pop()
        if not self._free[binding]:
            del self._free[binding]
        return slot

    def _grow(self) -> None:
        for runs in (self.first_run, self.last_run):
            runs.extend([""] * (self._slots - len(runs)))
        for array in (self.binding, self.valid_from, self.valid_to, self.last_seen, self.parent, self.flags):
            array.grow_to(self._slots)

    def _set(self, slot: int, lane: int, span: Span | None) -> None:
        if span is None:
            self.valid_to[slot] = self.valid_from[slot]
            self.flags[slot] &= ~DROPPED
            return
        self.binding[slot] = span.binding
        self.valid_from[slot], self.valid_to[slot] = span.valid_from, span.valid_to
        self.last_seen[slot], self.parent[slot] = span.last_seen, span.parent
        self.flags[slot] = (
            PROVISIONAL * (lane == Lane.PROVISIONAL) | STANDING * span.standing | DROPPED * span.dropped
        )
        self.first_run[slot] = span.first_run
        self.last_run[slot] = span.first_run if span.last_run == span.first_run else span.last_run
