"""Consumers that no edge shows: queries, and jobs that read an asset and write nothing from it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np

from lineage_mesh.analysis.asset_graph import job_numbers
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import JobRef
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.edges import ASSET, vertex
from lineage_mesh.model.facts import AssetDescription, Role, Source, decode
from lineage_mesh.model.requests import Direction
from lineage_mesh.model.traits import Note
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.runs import COMPLETE, OTHER, SIBLINGS, decode_run
from lineage_mesh.store.sqlite import connect

_AT_ONCE = 4096
_RUNS_CONSULTED = 8
_PARSER, _TRACE = SOURCES.index(Source.PARSER), SOURCES.index(Source.TRACE)
# Each skips from one key to the next, so the cost does not grow with the number of runs.
_WRITERS = f"""WITH RECURSIVE found(name, writer) AS (SELECT value, -1 FROM json_each(:keys) UNION ALL
    SELECT name, (SELECT min(s.writer) FROM sightings s
        WHERE asset = name AND role = {Role.READ} AND s.writer > found.writer)
    FROM found WHERE writer NOT NULL)
    SELECT name, writer FROM found WHERE writer >= 0"""
_OF_PAIR = f"asset = pair >> 32 AND role = {Role.READ} AND writer = pair & 0xffffffff"
_CONTENTS = f"""WITH RECURSIVE found(pair, said) AS (SELECT value, -1 FROM json_each(:keys) UNION ALL
    SELECT pair, (SELECT min(content) FROM sightings WHERE {_OF_PAIR} AND content > said)
    FROM found WHERE said NOT NULL)
    SELECT pair, said, (SELECT max(at) FROM sightings WHERE {_OF_PAIR} AND content = said AND at <= :until)
    FROM found WHERE said >= 0"""
_LAST_RUNS = f"""SELECT state FROM runs INDEXED BY runs_by_time WHERE writer = ? AND outcome = ?
    AND seen BETWEEN ? AND ? ORDER BY seen DESC LIMIT {_RUNS_CONSULTED}"""


class Reading(NamedTuple):
    asset: int
    job: int  # as `job_numbers` gives it
    columns: tuple[int, ...] | None  # keys; None if it does not say
    last: int


def readings_of(view: View, traits: Traits, assets: Ints) -> list[Reading]:
    """One stands until its job succeeds with other inputs or another text, or is retired and stops."""
    with closing(connect(view.fold.path)) as db:
        db.execute("BEGIN")
        return list(_Readings(view, db).of(assets, traits.retired_jobs))


class Readers:
    """`readings_of`, for a query that asks about the same assets many times."""

    def __init__(self, view: View, traits: Traits) -> None:
        self._view, self._traits = view, traits
        self._is_known = np.zeros(len(view.snapshot.shown_as), bool)
        self._found: dict[int, list[Reading]] = {}

    def of(self, assets: Ints) -> list[Reading]:
        if len(new := assets[~self._is_known.take(assets)]):
            for reading in readings_of(self._view, self._traits, new):
                self._found.setdefault(reading.asset, []).append(reading)
            self._is_known[new] = True
        return [reading for asset in assets.tolist() for reading in self._found.get(asset, ())]


class _Readings:
    def __init__(self, view: View, db: sqlite3.Connection) -> None:
        self._view, self._db = view, db
        self._jobs = job_numbers(view)
        self._columns = cache(self._read_columns)

    def of(self, assets: Ints, retired: dict[JobRef, Note]) -> Iterator[Reading]:
        view, fold = self._view, self._view.fold
        names = np.concatenate([assets, view.snapshot.other_names(assets)[0]])
        if view.is_scoped:
            names = np.array([name for asset in assets.tolist() for name in view.every_name(asset)], np.int64)
        names, writers = np.fromiter(self._rows(_WRITERS, names), (np.int64, 2)).T
        known = writers < len(self._jobs)
        names, writers = names[known], writers[known]
        jobs, sources = self._jobs.take(writers), fold.writers.source.values.take(writers)
        has_edge = self._have_edges(assets, view.snapshot.shown_as.take(names), jobs)
        wanted = (jobs >= 0) & (sources != _TRACE)
        wanted &= ~has_edge | (sources == _PARSER)
        pairs = names << 32 | writers
        with_edge = set(pairs[wanted & has_edge].tolist())
        feeding, shown = (self._with_any(it) for it in (view.snapshot.in_force, view.in_force))
        for pair, content, last in self._rows(_CONTENTS, pairs[wanted]):
            name, writer = divmod(pair, 2**32)
            columns = self._columns(content) if fold.writers.source[writer] == _PARSER else None
            is_filtered_out = feeding[writer] and not shown[writer]
            if last is None or is_filtered_out or (pair in with_edge and not columns):
                continue
            if (note := retired.get(JobRef(*fold.writers.key(writer)))) and (last <= note.since):
                continue
            if self._stands(name, writer, last, even_if_it_wrote=bool(columns or feeding[writer])):
                yield Reading(view.snapshot.shown_as.item(name), self._jobs.item(writer), columns, last)

    def _have_edges(self, every: Ints, assets: Ints, jobs: Ints) -> Flags:
        """Whether each job has an edge from its asset."""
        hops = self._view.hops(vertex(every, ASSET), Direction.DOWNSTREAM)
        makers = self._jobs.take(self._view.fold.bindings.writer.values.take(hops.binding))
        return np.isin(vertex(assets, jobs), vertex(every.take(hops.owner), makers), kind="sort")

    def _with_any(self, bindings: Flags) -> Flags:
        writers = np.zeros(len(self._jobs), bool)
        writers[self._view.fold.bindings.writer.values[: len(bindings)][bindings]] = True
        return writers

    def _stands(self, name: int, writer: int, last: int, *, even_if_it_wrote: bool) -> bool:
        """A run that wrote something, which has since been dropped, has had its say in edges."""
        period = (last, self._view.snapshot.at)
        for outcome in (COMPLETE, OTHER):
            for (state,) in self._db.execute(_LAST_RUNS, (writer, outcome, *period)).fetchall():
                run = decode_run(state)
                if not run.succeeded or not run.inputs:
                    continue
                if run.started <= last:
                    if name in run.inputs and run.outputs and not even_if_it_wrote:
                        return False
                elif not self._has_sibling_by(writer, run.parent, last):
                    return False
        return True

    def _has_sibling_by(self, writer: int, parent: str, time: int) -> bool:
        """One job's runs under one parent run add up."""
        rows = self._db.execute(f"SELECT state {SIBLINGS}", (writer, parent)).fetchall() if parent else ()
        return any(decode_run(state).started <= time for (state,) in rows)

    def _read_columns(self, content: int) -> tuple[int, ...] | None:
        [(body,)] = self._db.execute("SELECT body FROM contents WHERE id = ?", (content,))
        description = decode(body)
        assert isinstance(description, AssetDescription)
        keys = (self._view.fold.columns.find_key(field.path) for field in description.columns or ())
        return tuple(filter(None, keys)) or None

    def _rows(self, query: str, keys: Ints) -> Iterator[tuple[int, ...]]:
        for start in range(0, len(keys), _AT_ONCE):
            self._view.check_cancelled()
            listed = msgspec.json.encode(keys[start : start + _AT_ONCE].tolist()).decode()
            yield from self._db.execute(query, {"keys": listed, "until": self._view.snapshot.at}).fetchall()
