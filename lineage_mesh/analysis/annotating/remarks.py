"""What an operator should know about an annotation, such as that it has no effect yet."""

import sqlite3
from functools import cached_property

import numpy as np

from lineage_mesh.analysis import lookup
from lineage_mesh.analysis.annotated import assets_under
from lineage_mesh.analysis.usage.activity import latest_turn
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.edges import ASSET, asset_of, column_of, vertex
from lineage_mesh.model.ledger import Key, Version
from lineage_mesh.model.requests import Direction
from lineage_mesh.model.times import to_datetime, to_micros
from lineage_mesh.store.fold.sightings import job_subject, sightings_of
from lineage_mesh.store.fold.spans import STANDING
from lineage_mesh.store.fold.subjects import column_id, writers_of


def _minute(time: int) -> str:
    return f"{to_datetime(time):%Y-%m-%d %H:%M} UTC"


def _like_a_list(said: Annotation) -> str:
    for what, texts in (("tag", (said.tag,)), ("owner", said.owners)):
        for text in texts:
            if "," in text:
                return f"{text!r} is one {what}; for several, repeat the flag or give a list"
    return ""


class Remarks:
    def __init__(self, view: View, db: sqlite3.Connection) -> None:
        self._view = view
        self._db = db

    def before(self, version: Version) -> str:
        """On one that is about to be recorded."""
        if version.annotation.kind == Kind.RETIRE and version.job and (last := self.last_run(version.job)):
            return f"last run {_minute(last)}"
        remark = self.on(version) or _like_a_list(version.annotation)
        if not remark and version.annotation.kind == Kind.REMOVE_EDGE and not self._has_edge(version):
            return "there is no such edge from a job at present"
        return remark

    def on(self, version: Version) -> str:
        """On one that is in force."""
        said = version.annotation
        if said.kind == Kind.EXPECT:
            return ""
        if said.expires and to_micros(said.expires) <= self._view.now:
            return "it has expired"
        for key, named in ((version.asset, said.asset), (version.other, said.source or said.successor)):
            if key and named and (remark := self._unseen(key, named)):
                return remark
        if version.job:
            last = self.last_run(version.job)
            if last is None:
                return f"the job {version.job[2]} has not been seen yet"
            if said.kind == Kind.RETIRE and last > version.entry.time:
                return f"it has run since, last at {_minute(last)}"
        return ""

    def last_run(self, job: Key) -> int | None:
        view = self._view
        writers = writers_of(view.fold, job)
        subjects = map(job_subject, writers)
        seen = [it.last for each in subjects for it in sightings_of(self._db, each, view.snapshot.at)]
        return max([*seen, *(self._traced[it] for it in writers if it in self._traced)], default=None)

    def needs_no_runs(self, job: Key) -> bool:
        """A view, a declaration and a stream that has not ended are at work though they say nothing."""
        writers = writers_of(self._view.fold, job)
        turns = (latest_turn(self._view, self._db, writer) for writer in writers)
        return not self._standing.isdisjoint(writers) or any(
            it.is_streaming or (it.is_declared and it.inputs) for it in turns
        )

    @cached_property
    def _standing(self) -> set[int]:
        """The writers of edges that never go stale."""
        view, bindings = self._view, np.flatnonzero(self._view.in_force)
        flags = view.fold.spans.flags.values.take(view.snapshot.slot.take(bindings))
        return set(view.fold.bindings.writer.values.take(bindings[flags & STANDING > 0]).tolist())

    @cached_property
    def _traced(self) -> dict[int, int]:
        """By writer. An endpoint has no runs, only the times at which traces showed its edges."""
        query = "SELECT writer, max(last) FROM traced WHERE label NOT NULL GROUP BY writer"
        return {writer: min(last, self._view.snapshot.at) for writer, last in self._db.execute(query)}

    def _has_edge(self, version: Version) -> bool:
        view, said = self._view, version.annotation
        sources, targets = (
            np.array(assets_under(view, key), np.int32) for key in (version.other, version.asset)
        )
        source_column, target_column = column_id(view.fold, said.source), column_id(view.fold, said.asset)
        ends = vertex(targets, target_column)
        if source_column and not target_column:
            ends = np.concatenate([ends, view.columns_ever(targets)])
        hops = view.hops(ends, Direction.UPSTREAM)
        far, bindings = view.vertices.vertices(hops.neighbour), hops.binding
        if view.snapshot.calls and not target_column:
            flows = view.snapshot.calls.upstream
            into = np.isin(flows.near, targets)
            far = np.concatenate([far, vertex(flows.far[into], ASSET)])
            bindings = np.concatenate([bindings, flows.binding[into]])
        fits = np.isin(asset_of(far), sources) & (
            (column_of(far) == source_column) | (source_column == ASSET)
        )
        writers = view.fold.bindings.writer.values.take(bindings[fits])
        return bool(
            np.isin(writers, writers_of(view.fold, version.job)).any() if version.job else len(writers)
        )

    def _unseen(self, key: Key, named: Named) -> str:
        assets = tuple(filter(self._view.exists, assets_under(self._view, key)))
        if not assets:
            return f"{named.name} has not been seen yet"
        if named.column and not lookup.has_column(self._view, lookup.Found(assets), named.column):
            return f"{named.name} has no known column {named.column}"
        return ""
