"""Gives changes their names, runs and times of arrival."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cache, cached_property
from typing import Any

import numpy as np

from lineage_mesh.analysis.changes.causes import Cause, Causes
from lineage_mesh.analysis.changes.log import KINDS, NONE, ChangeLog
from lineage_mesh.analysis.changes.operators import authors_by_time
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Edge, JobRef, Ref
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.changes import DEFAULT_LATE_SECONDS, Change, ChangeKind
from lineage_mesh.model.edges import CALL, FIRST_COLUMN, REPLICATION, Label, Shape
from lineage_mesh.model.facts import Source
from lineage_mesh.model.times import SECOND, to_datetime
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.runs import run_id
from lineage_mesh.store.sqlite import connect

_COLUMN = 0xFFFFFFFF


def named(view: View, log: ChangeLog, rows: Ints, late_seconds: int = DEFAULT_LATE_SECONDS) -> list[Change]:
    with naming(view, late_seconds) as namer:
        return [namer.change(log, row) for row in rows.tolist()]


@contextmanager
def naming(view: View, late_seconds: int = DEFAULT_LATE_SECONDS) -> Iterator["Namer"]:
    with closing(connect(view.fold.path)) as db:
        db.execute("BEGIN")
        yield Namer(view, db, late_seconds)


def moment(time: int) -> datetime:
    known = to_datetime(time)
    assert known is not None
    return known


class Namer:
    def __init__(self, view: View, db: sqlite3.Connection, late_seconds: int = DEFAULT_LATE_SECONDS) -> None:
        self._view = view
        self._late = late_seconds * SECOND
        self._asset = cache(view.ref)
        self._cause_of_edge = cache(lambda *key: self.causes.of_edge(*key))
        self.db = db
        self.causes = Causes(view, db)

    @cached_property
    def _authors(self) -> dict[int, str]:
        return authors_by_time(self._view)

    def ref(self, vertex: int) -> Ref:
        asset, key = self._asset(vertex >> 32), vertex & _COLUMN
        if key < FIRST_COLUMN:
            return asset
        column = self._view.column_name(vertex >> 32, key)
        aliases = tuple(Ref(it.region, it.namespace, it.name, column) for it in asset.aliases)
        return Ref(asset.region, asset.namespace, asset.name, column, aliases)

    def job(self, writer: int) -> JobRef | None:
        writers = self._view.fold.writers
        is_shown = writer != NONE and writers.name[writer] and self._view.shows_job(writer)
        return JobRef(*writers.key(writer)) if is_shown else None

    def cause(self, log: ChangeLog, row: int) -> Cause | None:
        writer = log.writer.item(row)
        if log.label.item(row) == NONE:
            note = log.notes[log.detail.item(row)]
            if note.origin:
                return self.causes.of_event(writer, note.origin)
            return None if writer == NONE else self.causes.of_run(writer, note.run)
        is_removed = KINDS[log.kind.item(row)] == ChangeKind.EDGE_REMOVED
        run = "" if is_removed else self._view.fold.spans.first_run[log.detail.item(row)]
        cause: Cause | None = self._cause_of_edge(log.target.item(row) >> 32, writer, log.time.item(row), run)
        return cause

    def provenance(self, cause: Cause | None) -> dict[str, Any]:
        """Those fields of a `Change`."""
        if cause is None:
            return {}
        job = self.job(cause.writer)
        delay = 0 if cause.arrived is None or cause.event_time is None else cause.arrived - cause.event_time
        return {
            "job": job,
            "run": (job and run_id(cause.key)) or None,
            "arrived": to_datetime(cause.arrived),
            "late": delay > self._late,
            "out_of_order": self.causes.was_overtaken(cause),
        }

    def change(self, log: ChangeLog, row: int) -> Change:
        kind, writer, target = KINDS[log.kind.item(row)], log.writer.item(row), self.ref(log.target.item(row))
        if log.label.item(row) == NONE:
            note = log.notes[log.detail.item(row)]
            before, after, edge = note.before, note.after, None
            if note.source != NONE:
                edge = _replication(self.ref(note.source), target, kind, moment(note.time))
        else:
            edge = self._edge(log, row, target)
            labels, is_shown = self._view.fold.labels.all, self._view.shows_job(writer)
            old, new = (log.old_label.item(row), log.label.item(row))
            if kind == ChangeKind.EDGE_REMOVED:
                old, new = new, NONE
            before, after = (
                None if it == NONE else _way(labels[it], edge.kind, is_shown) for it in (old, new)
            )
        cause, time = self.cause(log, row), log.time.item(row)
        made = {"job": self.job(writer), **self.provenance(cause)}
        if edge and time in self._authors and not (cause and cause.event_time == time):
            made = {"operator": self._authors[time]}
        return Change(
            time=moment(time),
            kind=str(kind),
            asset=edge.target if edge else target,
            edge=edge,
            before=before,
            after=after,
            incompatible=bool(log.incompatible.item(row)),
            **made,
        )

    def _edge(self, log: ChangeLog, row: int, target: Ref) -> Edge:
        fold, writer, slot = self._view.fold, log.writer.item(row), log.detail.item(row)
        label, source, spans = (
            fold.labels.all[log.label.item(row)],
            self.ref(log.source.item(row)),
            fold.spans,
        )
        is_shown, kind = self._view.shows_job(writer), label.kind
        is_removed = KINDS[log.kind.item(row)] == ChangeKind.EDGE_REMOVED
        if label.shape == Shape.CALL:
            kind, from_caller = self._flow(spans.binding[slot])
            source, target = (target, source) if from_caller else (source, target)
        count = fold.traced.counts.get(spans.binding[slot])
        return Edge(
            source=source,
            target=target,
            kind=kind,
            subtypes=label.subtypes,
            masking=label.masking,
            expression=(is_shown and label.expression) or None,
            operators=label.operators,
            job=self.job(writer),
            run=(is_shown and (spans.last_run if is_removed else spans.first_run)[slot]) or None,
            reported_by=str(Source.PARSER if label.parsed else SOURCES[fold.writers.source[writer]]),
            valid_from=to_datetime(spans.valid_from[slot]),
            valid_to=to_datetime(log.time.item(row) if is_removed else spans.valid_to[slot]),
            last_seen=to_datetime(spans.last_seen[slot]),
            crosses_regions=source.region != target.region,
            count=count,
            first_seen=to_datetime(spans.valid_from[slot]) if count else None,
        )

    def _flow(self, binding: int) -> tuple[str, bool]:
        """A call's kind, as far as the view has it in force, and whether its edge starts at the caller."""
        flows = self._view.snapshot.calls.downstream
        for row in np.flatnonzero(flows.binding == binding).tolist():
            kind = self._view.fold.labels.all[flows.label.item(row)].kind
            return kind, bool(flows.descends[row] or flows.is_bare[row])
        return CALL, True


def _replication(source: Ref, target: Ref, kind: ChangeKind, time: datetime) -> Edge:
    return Edge(
        source=source,
        target=target,
        kind=REPLICATION,
        reported_by=str(Source.CATALOG),
        valid_from=time if kind == ChangeKind.EDGE_ADDED else None,
        valid_to=time if kind == ChangeKind.EDGE_REMOVED else None,
        crosses_regions=source.region != target.region,
    )


def _way(label: Label, kind: str, is_shown: bool) -> str:
    """How an edge is made, in a few words. A hidden job's expression may name hidden inputs."""
    how = ", ".join((*label.subtypes, *["masked"] * label.masking)) or kind
    return f"{how}: {' '.join(label.expression.split())}" if is_shown and label.expression else how
