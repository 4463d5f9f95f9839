"""The rounds of every timeline, and which stretches of time have changed."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from lineage_mesh.model.facts import encode
from lineage_mesh.model.runs import Lane
from lineage_mesh.model.timeline import Member, Moment, Round
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.spans import Timeline
from lineage_mesh.store.sqlite import insert_rows

decode_members = msgspec.msgpack.Decoder(tuple[Member, ...]).decode
_TIMELINE = "asset = ? AND writer = ? AND lane = ?"


def _round(row: Any) -> Round:
    return Round(row[0], row[1], decode_members(row[2]))


class Rounds:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._unsaved: list[tuple[object, ...]] = []
        self.changed: dict[Timeline, tuple[int, int]] = {}
        # The new rounds of those changed timelines to which nothing else has happened.
        self.added: dict[Timeline, dict[Moment, Round]] = {}

    def touch(self, timeline: Timeline, low: int, high: int) -> None:
        self.added.pop(timeline, None)
        self._widen(timeline, low, high)

    def add(self, timeline: Timeline, new: Round, parent: str = "") -> None:
        self._unsaved.append((*timeline, new.at, new.tie, parent, encode(new.members)))
        if timeline not in self.changed or timeline in self.added:
            self.added.setdefault(timeline, {})[new[:2]] = new
        self._widen(timeline, new.at, new.at)

    def save(self) -> None:
        insert_rows(self._db, "REPLACE INTO rounds", self._unsaved)
        self._unsaved.clear()

    def remove(self, timeline: Timeline, moment: Moment) -> None:
        self.forget(timeline, moment)
        self.touch(timeline, moment[0], moment[0])

    def forget(self, timeline: Timeline, moment: Moment) -> None:
        """Leaves the spans as they are."""
        self._execute(f"DELETE FROM rounds WHERE {_TIMELINE} AND at = ? AND tie = ?", (*timeline, *moment))

    def remove_under(self, asset: int, writer: int, parent: str) -> None:
        rows = self._execute(
            "SELECT lane, at, tie FROM rounds INDEXED BY rounds_by_parent "
            "WHERE asset = ? AND parent = ? AND writer = ? AND parent != ''",
            (asset, parent, writer),
        )
        for lane, at, tie in rows.fetchall():
            self.remove(Timeline(asset, writer, lane), (at, tie))

    def under(self, asset: int, parent: str) -> dict[int, Round]:
        """By writer, the rounds of one parent run."""
        rows = self._execute(
            "SELECT at, tie, members, writer FROM rounds INDEXED BY rounds_by_parent "
            "WHERE asset = ? AND parent = ? AND parent != ''",
            (asset, parent),
        )
        return {row[3]: _round(row) for row in rows}

    def around(
        self, timeline: Timeline, low: int, high: int
    ) -> tuple[Round | None, list[Round], Round | None]:
        """The last round before a stretch of time, those in it, and the first after it."""
        select = f"SELECT at, tie, members FROM rounds WHERE {_TIMELINE}"
        query = f"{select} AND at < ? ORDER BY at DESC, tie DESC LIMIT 1"
        row = self._execute(query, (*timeline, low)).fetchone()
        before = _round(row) if row else None
        inside: list[Round] = []
        for row in self._execute(f"{select} AND at >= ? ORDER BY at, tie", (*timeline, low)):
            if row[0] > high:
                return before, inside, _round(row)
            inside.append(_round(row))
        return before, inside, None

    def first_from(self, timeline: Timeline, moment: Moment) -> Moment:
        """The first round at or after a moment; at FOREVER if there is none."""
        query = (
            f"SELECT at, tie FROM rounds WHERE {_TIMELINE} AND (at, tie) >= (?, ?) ORDER BY at, tie LIMIT 1"
        )
        found: Moment | None = self._execute(query, (*timeline, *moment)).fetchone()
        return found or (FOREVER, "")

    def timelines(self, asset: int, *lanes: Lane) -> Iterator[Timeline]:
        writer = -1
        query = "SELECT min(writer) FROM rounds WHERE asset = ? AND writer > ?"
        while (writer := self._execute(query, (asset, writer)).fetchone()[0]) is not None:
            yield from (Timeline(asset, writer, lane) for lane in lanes)

    def _widen(self, timeline: Timeline, low: int, high: int) -> None:
        if earlier := self.changed.get(timeline):
            low, high = min(low, earlier[0]), max(high, earlier[1])
        self.changed[timeline] = (low, high)

    def _execute(self, statement: str, parameters: Sequence[object]) -> sqlite3.Cursor:
        if self._unsaved:
            self.save()
        return self._db.execute(statement, parameters)
