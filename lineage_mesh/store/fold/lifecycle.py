"""Drops and renames: they end an asset's incoming edges under all its names, or move them."""

import sqlite3
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from lineage_mesh.model.identity import Identity
from lineage_mesh.model.runs import Lane
from lineage_mesh.model.timeline import Cut, Member, Moment, Round, merge_rounds
from lineage_mesh.model.times import BEGINNING, FOREVER
from lineage_mesh.store.fold.assets import Assets
from lineage_mesh.store.fold.bindings import Bindings
from lineage_mesh.store.fold.rounds import Rounds
from lineage_mesh.store.fold.spans import Spans, Timeline


class MarkKind(IntEnum):
    RENAMED_AWAY = 0
    RENAMED_ONTO = 1
    DROPPED = 2


class Mark(NamedTuple):
    asset: int
    at: int
    tie: str
    kind: int
    other: int  # the other name of a rename, else -1
    writer: int


class Lifecycle:
    def __init__(
        self,
        db: sqlite3.Connection,
        identity: Identity,
        assets: Assets,
        bindings: Bindings,
        rounds: Rounds,
        spans: Spans,
    ) -> None:
        self._db = db
        self._identity = identity
        self._assets = assets
        self._bindings = bindings
        self._rounds = rounds
        self._spans = spans
        self._marked: set[int] = {asset for (asset,) in db.execute("SELECT DISTINCT asset FROM marks")}
        self._unreviewed: dict[int, int] = {}
        self._unpublished: dict[int, int | None] = {}
        query = "SELECT asset, min(since) FROM absences WHERE until = ? GROUP BY asset"
        self.absent_since: dict[int, int] = dict(db.execute(query, (FOREVER,)))

    def add(self, mark: Mark) -> None:
        self._db.execute("INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?, ?, ?)", mark)
        self._marked.add(mark.asset)
        self._invalidate(self._identity.names(mark.asset, None), mark.at)

    def remove(self, mark: Mark) -> None:
        self._db.execute(
            "DELETE FROM marks WHERE (asset, at, tie, kind, other, writer) = (?,?,?,?,?,?)", mark
        )
        if mark.kind == MarkKind.RENAMED_AWAY:
            self._set_carried(mark, {})
        self._invalidate(self._identity.names(mark.asset, None), mark.at)

    def identity_changed(self, names: Iterable[int]) -> None:
        if not self._marked.isdisjoint(names):
            self._invalidate(names, BEGINNING)

    def concerns(self, asset: int) -> bool:
        return bool(self._marked) and not self._marked.isdisjoint(self._identity.names(asset, None))

    def written(self, asset: int, since: int) -> None:
        """Says that an asset's timelines have changed from a time on."""
        for name in self._identity.names(asset, None):
            self._unreviewed[name] = min(since, self._unreviewed.get(name, since))

    def next_cut(self, asset: int, moment: Moment) -> Cut | None:
        cuts = []
        for name in self._marked.intersection(self._identity.names(asset, None)):
            for mark in self._marks(asset, name, moment):
                if (mark.at, mark.tie) > moment:
                    cuts.append(Cut(mark.at, mark.tie, mark.kind == MarkKind.DROPPED))
                    break
        return min(cuts, default=None)

    def review(self) -> None:
        """Brings moved edges and absences into line with the spans. It may change further rounds."""
        unreviewed, self._unreviewed = self._unreviewed, {}
        for asset, since in unreviewed.items():
            query = "SELECT * FROM marks WHERE asset = ? AND at >= ? AND kind = ?"
            for row in self._db.execute(query, (asset, since, MarkKind.RENAMED_AWAY)).fetchall():
                self._carry(Mark(*row))
            self._find_absences(asset, since)

    def publish(self) -> bool:
        changed = {a: since for a, since in self._unpublished.items() if self.absent_since.get(a) != since}
        self._unpublished.clear()
        for asset, since in changed.items():
            if since is None:
                del self.absent_since[asset]
            else:
                self.absent_since[asset] = since
        return bool(changed)

    def _invalidate(self, names: Iterable[int], since: int) -> None:
        for name in names:
            self._unreviewed[name] = min(since, self._unreviewed.get(name, since))
            for timeline in self._rounds.timelines(name, Lane.SETTLED):
                self._rounds.touch(timeline, since, FOREVER)

    def _marks(self, asset: int, name: int, start: Moment) -> Iterator[Mark]:
        """In order, the marks on `name` that fell on `asset` too."""
        query = "SELECT * FROM marks WHERE asset = ? AND (at, tie) >= (?, ?) ORDER BY at, tie, kind"
        for mark in map(Mark._make, self._db.execute(query, (name, *start))):
            names = self._identity.names(name, mark.at)
            # A rename between two names of one location changes nothing.
            if asset in names and mark.other not in names:
                yield mark

    def _carry(self, mark: Mark) -> None:
        tie = self._carried_tie(mark)
        rounds: dict[int, list[Round]] = {}
        for name in self._identity.names(mark.asset, mark.at):
            for writer, span in self._spans.cut_at(name, (mark.at, mark.tie)):
                binding = self._bindings.moved(span.binding, mark.other)
                member = Member(
                    binding, mark.at, span.last_run, mark.at, tie, span.last_run, bool(span.standing)
                )
                rounds.setdefault(writer, []).append(Round(mark.at, tie, (member,)))
        ordered = {
            writer: sorted(parts, key=lambda part: part.members[0].run) for writer, parts in rounds.items()
        }
        self._set_carried(mark, {writer: merge_rounds(parts) for writer, parts in ordered.items()})

    def _carried_tie(self, mark: Mark) -> str:
        """Sorts just after the rename, which must not cut what it brings."""
        return "\x01".join((mark.tie, *self._assets.key(mark.asset)))

    def _set_carried(self, mark: Mark, wanted: dict[int, Round]) -> None:
        tie = self._carried_tie(mark)
        parent = f"{tie}\x01{mark.at}"
        held = self._rounds.under(mark.other, parent)
        for writer in held.keys() - wanted.keys():
            self._rounds.remove(Timeline(mark.other, writer, Lane.SETTLED), (mark.at, tie))
        for writer, carried in wanted.items():
            if writer not in held or set(held[writer].members) != set(carried.members):
                self._rounds.add(Timeline(mark.other, writer, Lane.SETTLED), carried, parent)

    def _find_absences(self, asset: int, since: int) -> None:
        """An asset is absent from a drop, or a rename away, until it is next written."""
        query = "DELETE FROM absences WHERE asset = ? AND until >= ? RETURNING since"
        since = min([since, *(start for (start,) in self._db.execute(query, (asset, since)))])
        absences = {
            (self._next_write(mark), mark.at)
            for name in self._marked.intersection(self._identity.names(asset, None))
            for mark in self._marks(asset, name, (since, ""))
            if mark.kind != MarkKind.RENAMED_ONTO
        }
        for absence in absences:
            self._db.execute("INSERT OR IGNORE INTO absences VALUES (?, ?, ?)", (asset, *absence))
        self._unpublished[asset] = min((start for until, start in absences if until == FOREVER), default=None)

    def _next_write(self, mark: Mark) -> int:
        writes = (
            self._rounds.first_from(timeline, (mark.at, mark.tie))[0]
            for name in self._identity.names(mark.asset, mark.at)
            for timeline in self._rounds.timelines(name, Lane.SETTLED, Lane.BARE)
        )
        return min(writes, default=FOREVER)
