"""All that is known of one asset."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import msgspec
import numpy as np

from lineage_mesh.analysis import overrides
from lineage_mesh.analysis.assemble import asset_kinds, report_conflicts
from lineage_mesh.analysis.descriptions import D, Said, latest, said_of, schema_of
from lineage_mesh.analysis.evidence import copies_of, links_of, lookalikes
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotations import Kind
from lineage_mesh.model.answers import (
    Check,
    Column,
    Gap,
    JobRef,
    JobSummary,
    Ref,
    RunSummary,
)
from lineage_mesh.model.edges import column_of
from lineage_mesh.model.facts import Assertion, AssetDescription, JobDescription, Name, Role, Source, State
from lineage_mesh.model.ledger import Key
from lineage_mesh.model.names import ASSET_KINDS, column_key
from lineage_mesh.model.times import to_datetime
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.runs import OUTCOMES, decode_run, run_id
from lineage_mesh.store.fold.sightings import ATTEMPTED, CHECK, job_subject, latest_measures
from lineage_mesh.store.sqlite import connect

_LISTED_JOBS = 100


def describe(view: View, asset: int) -> dict[str, Any]:
    """The fields of `AssetDetails`, but for its summary."""
    snapshot = view.snapshot
    names = view.every_name(asset)
    report_conflicts(view, np.array([asset]))
    with closing(connect(view.fold.path)) as db:
        db.execute("BEGIN")
        said = said_of(view, db, names, AssetDescription)
        writers, writer_count = _jobs(view, db, said, {Role.WRITE, ATTEMPTED})
        readers, reader_count = _jobs(view, db, said, {Role.READ, Role.CITED})
        measures = sorted(each for name in names for each in _measures(view, db, name))
    if any(view.fold.pruned.lacks(each.seen.writer, snapshot.at) for each in said):
        view.gaps.append(
            Gap("archived_runs", "last runs, times and checks are those of the nearest run not archived")
        )
    checks, statistics = _quality(measures)
    return {
        "asset": view.ref(asset),
        "kind": ASSET_KINDS[asset_kinds(view, np.array([asset])).item()],
        **outline(view, asset, said),
        "dropped_at": to_datetime(snapshot.absent_since.item(asset)),
        "global_name": snapshot.global_name(asset),
        "copies": copies_of(view, asset),
        "links": links_of(view, snapshot.names(asset)),
        "lookalikes": tuple(
            Ref(*name) for name in sorted(map(view.fold.assets.shown, lookalikes(view, asset)))
        ),
        "writers": writers,
        "readers": readers,
        "writer_count": writer_count,
        "reader_count": reader_count,
        "checks": checks,
        "statistics": statistics,
    }


def outline(view: View, asset: int, said: list[Said[AssetDescription]]) -> dict[str, Any]:
    reported = [each for each in said if SOURCES[each.source] != Source.OPERATOR]
    return {
        **_common(view, asset, said),
        "columns": _columns(view, asset, said),
        "first_seen": to_datetime(min((each.seen.first for each in reported), default=None)),
        "last_seen": to_datetime(reported[-1].seen.last if reported else None),
    }


def _common(view: View, subject: int | Key, said: list[Said[D]]) -> dict[str, Any]:
    """Of an asset or a job."""
    owners = tuple(owner for owners in latest(said, lambda each: each.owners) for owner in owners)
    tags = tuple(tag for tags in latest(said, lambda each: each.tags) for tag in tags)
    if isinstance(subject, tuple):
        named, stated = overrides.job_owners(view, subject, owners), overrides.job_tags(view, subject, tags)
    else:
        named, stated = (
            overrides.asset_owners(view, subject, owners),
            overrides.asset_tags(view, subject, tags),
        )
    return {
        "description": next(filter(None, latest(said, lambda each: each.description)), None),
        "owners": named,
        "tags": tuple(each.tag for each in stated),
    }


def _columns(view: View, asset: int, said: list[Said[AssetDescription]]) -> tuple[Column, ...]:
    schema = schema_of(said)
    columns = [Column(*msgspec.structs.astuple(field)) for field in schema.fields]
    if not schema.whole:
        listed = {column_key(column.name) for column in columns}
        keys = column_of(view.with_edges(view.columns_ever(np.array([asset], np.int32)))).tolist()
        names = sorted(view.column_name(asset, key) for key in keys)
        columns += [Column(name) for name in names if column_key(name) not in listed]
    return tuple(columns)


def _measures(view: View, db: sqlite3.Connection, name: int) -> Iterator[tuple[int, str, bytes]]:
    """A check may be named after another of its job's assets."""
    query = "SELECT writer FROM measures WHERE asset = ? AND name = ? AND at = ?"
    for at, measure, body in latest_measures(db, name, view.snapshot.at):
        is_doubted = view.is_scoped and measure.startswith(CHECK)
        if not is_doubted or all(view.shows_job(it) for (it,) in db.execute(query, (name, measure, at))):
            yield at, measure, body


def _quality(measures: list[tuple[int, str, bytes]]) -> tuple[tuple[Check, ...], dict[str, int]]:
    checks: dict[str, Check] = {}
    statistics: dict[str, int] = {}
    for at, name, body in measures:
        if name.startswith(CHECK):
            assertion = msgspec.msgpack.decode(body, type=Assertion)
            checks[name] = Check(*msgspec.structs.astuple(assertion), to_datetime(at))  # type: ignore[call-arg]
        else:
            statistics.update(msgspec.msgpack.decode(body))
    return tuple(checks[name] for name in sorted(checks)), statistics


def _jobs(
    view: View, db: sqlite3.Connection, said: list[Said[AssetDescription]], roles: set[int]
) -> tuple[tuple[JobSummary, ...], int]:
    writers = view.fold.writers
    jobs: dict[tuple[str, str, str], dict[int, int]] = {}
    read: dict[tuple[str, str, str], tuple[str, ...]] = {}
    for each in said:
        if each.seen.role in roles and writers.name[each.seen.writer] and view.shows_job(each.seen.writer):
            job = writers.key(each.seen.writer)
            jobs.setdefault(job, {})[each.seen.writer] = each.seen.last
            if each.seen.role == Role.READ and SOURCES[each.source] == Source.PARSER:
                read[job] = tuple(field.path for field in each.description.columns or ())
    retired = {it.job for it in view.snapshot.ledger.in_force(Kind.RETIRE, view.snapshot.at, jobs)}
    jobs = {job: seen for job, seen in jobs.items() if job not in retired}
    recent = sorted(jobs, key=lambda job: (-max(jobs[job].values()), job))[:_LISTED_JOBS]
    listed = tuple(summarise_job(view, db, JobRef(*job), jobs[job], read.get(job, ())) for job in recent)
    return listed, len(jobs)


def summarise_job(
    view: View, db: sqlite3.Connection, job: JobRef, last_seen: dict[int, int], columns: tuple[str, ...]
) -> JobSummary:
    said = said_of(view, db, map(job_subject, last_seen), JobDescription)
    parent = next(iter(latest(said, lambda each: each.parent)), None)
    return JobSummary(
        job=job,
        parent=_parent(view, job.region, parent) if parent else None,
        engine=next(iter(latest(said, lambda each: each.engine)), None),
        last_seen=to_datetime(max(last_seen.values())),
        last_run=_last_run(db, list(last_seen), view.snapshot.at),
        columns=columns,
        **_common(view, (job.region, job.namespace, job.name), said),
    )


def _parent(view: View, region: str, sent: Name) -> JobRef | None:
    key = (region, sent.namespace, view.fold.assets.rules.job(sent.name))
    writers = (view.fold.writers.find(*key, source) for source in SOURCES)
    is_shown = not view.is_scoped or any(writer is not None and view.shows_job(writer) for writer in writers)
    return JobRef(*key) if is_shown else None


def _last_run(db: sqlite3.Connection, writers: list[int], at: int) -> RunSummary | None:
    query = (
        "SELECT seen, run, state FROM runs INDEXED BY runs_by_time WHERE writer = ? AND outcome = ? "
        "AND seen <= ? ORDER BY seen DESC, parent DESC LIMIT 1"
    )
    rows = [row for writer in writers for done in OUTCOMES for row in db.execute(query, (writer, done, at))]
    if not rows:
        return None
    # A declaration is no run, so it does not hide how the last one went.
    _, key, state = max(rows, key=lambda row: (decode_run(row[2]).state != State.DECLARED, row))
    run = decode_run(state)
    ended = None if run.state == State.RUNNING else to_datetime(run.end[0])
    return RunSummary(
        run_id(key), run.state.name.lower(), to_datetime(run.started), ended, run.end[2] or None
    )
