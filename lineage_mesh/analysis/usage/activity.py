"""When each job ran, and when it named each asset, for all of them at once."""

import sqlite3
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.facts import State
from lineage_mesh.model.runs import Run
from lineage_mesh.model.times import BEGINNING, LATEST
from lineage_mesh.store.fold.runs import COMPLETE, OTHER, OUTCOMES, SIBLINGS, decode_run

_AT_ONCE = 8192
_SKIPPING_PAYS = 4  # events for each job
_SCANNED = """SELECT asset, role, writer, at AS first, at AS last FROM sightings
    WHERE asset >= :first AND asset < :stop AND at <= :until"""
# From one distinct key to the next, so that the cost does not grow with the number of runs.
_SKIPPED = """
    WITH RECURSIVE found(asset, role, writer, content, at) AS (
        VALUES (:first - 1, 99, 0, 0, NULL)
        UNION ALL
        SELECT s.asset, s.role, s.writer, s.content, s.at FROM found f, sightings s
        WHERE s.asset < :stop AND (s.asset, s.role, s.writer, s.content, s.at, s.origin) = (
            SELECT asset, role, writer, content, at, origin FROM sightings
            WHERE (asset, role, writer, content) >= (f.asset, f.role, f.writer, f.content + 1)
            ORDER BY asset, role, writer, content, at, origin LIMIT 1))
    SELECT asset, role, writer, at AS first, (SELECT max(at) FROM sightings WHERE at <= :until
        AND (asset, role, writer, content) = (f.asset, f.role, f.writer, f.content)) AS last
    FROM found f WHERE at <= :until"""
_RUNS = """SELECT writer, outcome, count(*) FILTER (WHERE seen BETWEEN :since AND :until) AS runs
    FROM runs INDEXED BY runs_by_time WHERE writer >= :first AND writer < :stop GROUP BY writer, outcome"""
_LATEST_RUN = """SELECT seen, run, state FROM runs INDEXED BY runs_by_time
    WHERE writer = ? AND outcome = ? AND seen <= ? ORDER BY seen DESC, parent DESC LIMIT 1"""
_NEXT_RUN = """SELECT seen, run, state FROM runs INDEXED BY runs_by_time
    WHERE writer = ? AND outcome = ? AND seen > ? ORDER BY seen LIMIT 1"""


class Sighted(NamedTuple):
    """An asset, a role and a writer may have several rows."""

    asset: Ints
    role: Ints
    writer: Ints
    first: Ints
    last: Ints


class RunCounts(NamedTuple):
    """By writer. A declaration, a stream and an unfinished run are open."""

    finished: Ints  # in the period
    open: Ints  # likewise
    was_ever_open: Flags


class Turn(NamedTuple):
    """A job's latest run, with the others under its parent."""

    inputs: set[int]  # assets
    started: int
    is_declared: bool
    is_streaming: bool  # and has not stopped


def sighted(view: View, db: sqlite3.Connection, writer_count: int) -> Sighted:
    snapshot = view.snapshot
    (events,) = db.execute("SELECT coalesce(max(id), 0) FROM events").fetchone()
    query = _SKIPPED if events > _SKIPPING_PAYS * writer_count else _SCANNED
    rows = _in_ranges(
        view, db, query, "asset role writer first last", len(snapshot.shown_as), until=snapshot.at
    )
    name, role, writer, first, last = rows[rows[:, 2] < writer_count].T
    if snapshot.at < LATEST and view.fold.pruned.periods:
        # Its runs of that time are in the archive, and were like those around them.
        lacking = [it for it in list(view.fold.pruned.periods) if view.fold.pruned.lacks(it, snapshot.at)]
        last = np.where(np.isin(writer, lacking), snapshot.at, last)
    return Sighted(snapshot.shown_as.take(name), role, writer, first, last)


def run_counts(view: View, db: sqlite3.Connection, writer_count: int, since: int) -> RunCounts:
    writer, outcome, count = _in_ranges(
        view, db, _RUNS, "writer outcome runs", writer_count, since=since, until=view.snapshot.at
    ).T
    is_open = outcome == OTHER
    finished, still_open = (np.bincount(writer[it], count[it], writer_count) for it in (~is_open, is_open))
    return RunCounts(finished, still_open, np.bincount(writer[is_open], minlength=writer_count) > 0)


def latest_turn(view: View, db: sqlite3.Connection, writer: int) -> Turn:
    """Failed and unfinished batch runs do not count: they may not have named all their inputs."""
    at, shown_as = view.snapshot.at, view.snapshot.shown_as
    rows = [row for outcome in (COMPLETE, OTHER) for row in db.execute(_LATEST_RUN, (writer, outcome, at))]
    rows += db.execute(_NEXT_RUN, (writer, OTHER, at)) if at < LATEST else ()
    runs = (decode_run(state) for _, _, state in sorted(rows, reverse=True))
    counted = (
        run for run in runs if run.started <= at and (run.streaming or (run.succeeded and run.seen <= at))
    )
    latest = next(counted, None)
    if latest is None:
        return Turn(set(), BEGINNING, False, False)
    turn: list[Run] = [latest]
    turn += (
        decode_run(state) for (state,) in db.execute(f"SELECT state {SIBLINGS}", (writer, latest.parent))
    )
    return Turn(
        {shown_as.item(name) for run in turn for name in run.inputs if name < len(shown_as)},
        min(run.started for run in turn),
        latest.state == State.DECLARED,
        latest.streaming and (latest.state == State.RUNNING or latest.end[0] > at),
    )


def read_across(view: View, db: sqlite3.Connection, writer: int, since: int) -> dict[int, int]:
    """The inputs of runs that began before `since` and went on after it, and until when they did."""
    shown_as, until = view.snapshot.shown_as, view.snapshot.at
    rows = (row for outcome in OUTCOMES for row in db.execute(_NEXT_RUN, (writer, outcome, since - 1)))
    runs = (decode_run(state) for _, _, state in sorted(rows))
    return {
        shown_as.item(name): min(run.seen, until)
        for run in runs
        if run.started < since
        for name in run.inputs
        if name < len(shown_as)
    }


def _in_ranges(
    view: View, db: sqlite3.Connection, query: str, columns: str, count: int, **values: int
) -> Ints:
    """Rows of integers. Each column comes as one text, which is twice as fast as an object for each row."""
    names = columns.split()
    packed = f"SELECT {', '.join(f'group_concat({name})' for name in names)} FROM ({query})"
    parts = [np.empty((len(names), 0), np.int64)]
    for first in range(0, count, _AT_ONCE):
        view.check_cancelled()
        texts = db.execute(
            packed, {**values, "first": first, "stop": min(first + _AT_ONCE, count)}
        ).fetchone()
        if texts[0]:
            parts.append(np.array([np.fromstring(text, np.int64, sep=",") for text in texts]))
    return np.concatenate(parts, axis=1).T
