"""An asset's schema versions, whom each incompatible one hit, and the runs that wrote it."""

from bisect import bisect_right
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lineage_mesh.analysis.affected import affected_from
from lineage_mesh.analysis.changes.causes import Cause
from lineage_mesh.analysis.changes.lifecycle import lifecycle_changes
from lineage_mesh.analysis.changes.log import Note, of_notes
from lineage_mesh.analysis.changes.naming import Namer, moment, naming
from lineage_mesh.analysis.changes.schemas import Columns, note_of, versions_of
from lineage_mesh.analysis.changes.starts import start_of
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.lookup import Start, find
from lineage_mesh.analysis.run_history import PastRun, run_history
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Column, JobRef
from lineage_mesh.model.asset_history import AssetRun, HistoryQuestion, SchemaVersion
from lineage_mesh.model.edges import ASSET, column_of, vertex
from lineage_mesh.model.impact import AffectedQuestion, Kind
from lineage_mesh.model.names import column_key
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import BEGINNING, FOREVER, to_datetime, to_micros

_HIT_IN_A_PAGE = 20_000  # a page ends early once its versions have hit so many, as each takes a walk
_CONSUMERS = tuple(kind for kind in Kind if kind != Kind.COLUMN)


class _Step(NamedTuple):
    time: int
    columns: Columns
    notes: list[Note]
    cause: tuple[int, bytes] | None = None  # the writer and origin of its event


def history(view: View, question: HistoryQuestion) -> dict[str, Any]:
    """The fields of `AssetHistory`, but for its summary. A global name stands for its primary."""
    found, column = find(view, question.start)
    if column is not None:
        start_of(view, question.start)  # which refuses a column that never was
    asset, since = found.assets[0], to_micros(question.since) if question.since else BEGINNING
    with naming(view) as namer:
        steps = _steps(view, namer, asset)
        ends = [*(step.time for step in steps[1:]), FOREVER]
        listed = [
            (number, step if column is None else _of_column(view, step, column), end)
            for number, (step, end) in enumerate(zip(steps, ends, strict=False), 1)
            if end > since
        ][::-1]
        listed = [it for it in listed if it[1].notes or (it[0] == 1 and it[1].columns)]
        versions: list[SchemaVersion] = []
        for number, step, end in question.page(listed):
            versions.append(_version(view, namer, question, number, step, end))
            if sum(it.hit_total for it in versions) > _HIT_IN_A_PAGE:
                break
    runs, end = _runs(view, asset, since), question.runs_offset + question.runs_limit
    times, following = [step.time for step in steps], question.offset + len(versions)
    return {
        "asset": view.ref(asset),
        "versions": tuple(versions),
        "total": len(listed),
        "next_offset": following if following < len(listed) else None,
        "runs": tuple(
            AssetRun(
                job=JobRef(*view.fold.writers.key(run.writer)),
                run=run.summary(),
                version=bisect_right(times, run.seen) or None,
            )
            for run in runs[question.runs_offset : end]
        ),
        "runs_total": len(runs),
        "next_runs_offset": end if end < len(runs) else None,
    }


def _steps(view: View, namer: Namer, asset: int) -> list[_Step]:
    """Oldest first. The drop or rename of an asset that is gone is its last."""
    window = Window.between(
        view, BEGINNING, view.snapshot.at, np.array([asset]), level=Level.COLUMN, net=False
    )
    steps = [
        _Step(
            version.time,
            version.columns,
            [note_of(window, asset, version, difference) for difference in version.differences or ()],
            (version.writer, version.origin),
        )
        for _, versions in versions_of(window, namer.db, window.names.tolist())
        for version in versions
    ]
    steps += [_Step(note.time, {}, [note]) for note in lifecycle_changes(window, namer.db)]
    return sorted(steps, key=lambda step: step.time)


def _of_column(view: View, step: _Step, column: str) -> _Step:
    """A struct's fields count as its own."""
    key, names = column_key(column), view.fold.columns.names

    def is_within(other: str) -> bool:
        return other == key or other.startswith(f"{key}.")

    notes = [
        it for it in step.notes if it.target & 0xFFFFFFFF == ASSET or is_within(names[it.target & 0xFFFFFFFF])
    ]
    return step._replace(
        columns={it: field for it, field in step.columns.items() if is_within(it)}, notes=notes
    )


def _version(
    view: View, namer: Namer, question: HistoryQuestion, number: int, step: _Step, end: int
) -> SchemaVersion:
    log = of_notes(step.notes)
    cause: Cause | None = namer.causes.of_event(*step.cause) if step.cause else namer.cause(log, 0)
    made, broken, hit = namer.provenance(cause), log.target[log.incompatible], None
    if len(broken):
        before = view.at(step.time - 1)
        broken = vertex(before.snapshot.shown_as.take(broken >> 32), column_of(broken))
        start = Start(broken, Level.COLUMN if column_of(broken).any() else Level.TABLE)
        hit = affected_from(
            before,
            start,
            AffectedQuestion(kind=_CONSUMERS, limit=question.hit_limit, offset=question.hit_offset),
        )
        view.gaps += before.gaps
    return SchemaVersion(
        number=number,
        since=moment(step.time),
        until=to_datetime(end),
        columns=tuple(Column(*msgspec.structs.astuple(field)) for field in step.columns.values()),
        job=made.get("job"),
        run=made.get("run"),
        changes=tuple(namer.change(log, row) for row in range(len(log))),
        incompatible=hit is not None,
        hit=hit["affected"] if hit else (),
        hit_total=hit["total"] if hit else 0,
    )


def _runs(view: View, asset: int, since: int) -> list[PastRun]:
    """Newest first. One that failed, or has begun, before naming any output counts for its job's."""
    names = set(view.every_name(asset))
    with run_history(view) as history:
        by_writer = history.between(history.jobs_of(np.array([asset]))[1], since)
    runs = (run for each in by_writer.values() for run in each)
    wrote = (
        it
        for it in runs
        if names.intersection(it.outputs) or (not it.outputs and (it.has_failed or not it.ended))
    )
    return sorted(wrote, key=lambda run: (run.seen, run.id), reverse=True)
