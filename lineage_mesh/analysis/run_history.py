"""The runs of many jobs and assets at once, as they stood at a view's time.

Jobs are writers here, and assets are those that a view shows. A declaration is no run.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from statistics import median_low
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Gap, RunSummary
from lineage_mesh.model.arrays import NO_INTS, Ints, distinct
from lineage_mesh.model.facts import Role, State
from lineage_mesh.model.runs import Lane
from lineage_mesh.model.times import BEGINNING, FOREVER, to_datetime
from lineage_mesh.store.fold.runs import COMPLETE, FAILED, OTHER, OUTCOMES, decode_run, run_id
from lineage_mesh.store.fold.sightings import ATTEMPTED, STATISTICS
from lineage_mesh.store.sqlite import connect

WRITING = (int(Role.WRITE), ATTEMPTED)
READING = (int(Role.READ), int(Role.CITED))
ARCHIVED = Gap("archived_runs", "some runs of that time are in the archive, and are not counted")
_AT_ONCE = 4096
_TIMED_RUNS = 5
_DECLARATIONS = 4  # they share an outcome with unfinished runs, which they must not crowd out
_WITHOUT_DATA = ("alter", "truncate")

_BY_TIME = "runs INDEXED BY runs_by_time"
_OF_JOB = "writer = job.value AND outcome = ending.value"
_RUNS = f"""SELECT writer, run, state FROM json_each(:keys) job CROSS JOIN json_each(:outcomes) ending
    CROSS JOIN {_BY_TIME} WHERE {_OF_JOB}"""
_LATEST = f"""{_RUNS} AND seen <= :until AND seen >= coalesce((SELECT seen FROM {_BY_TIME}
    WHERE {_OF_JOB} AND seen <= :until ORDER BY seen DESC LIMIT 1 OFFSET :skipped), {BEGINNING})"""
_BETWEEN = f"{_RUNS} AND seen BETWEEN :since AND :until"
_WITH_ID = """SELECT writer, run, state FROM json_each(:keys) job CROSS JOIN runs
    WHERE writer = job.value AND run >= :run AND run < :run || ' '"""
_NEXT = f"""{_RUNS} AND seen = (SELECT min(seen) FROM {_BY_TIME} WHERE {_OF_JOB} AND seen > :until)"""
_IN_ROLE = "FROM sightings s WHERE s.asset = value AND role = :role"
_FIRST_AND_LAST_USER = f"""SELECT value, (SELECT min(writer) {_IN_ROLE}), (SELECT max(writer) {_IN_ROLE})
    FROM json_each(:keys) WHERE EXISTS (SELECT 1 {_IN_ROLE} AND at <= :until)"""
# Skips from one job to the next, so the cost does not grow with the number of runs.
_USERS = f"""WITH RECURSIVE users(value, job) AS (SELECT value, -1 FROM json_each(:keys) UNION ALL
    SELECT value, (SELECT min(writer) {_IN_ROLE} AND writer > job) FROM users WHERE job IS NOT NULL)
    SELECT value, job FROM users WHERE EXISTS (SELECT 1 {_IN_ROLE} AND writer = job AND at <= :until)"""
_TIMELINE = "asset = pair.value >> 32 AND rounds.writer = pair.value & 0xffffffff AND lane = :lane"
_ROUNDS = f"""rounds CROSS JOIN runs WHERE {_TIMELINE} AND at <= :until
    AND runs.writer = rounds.writer AND run = tie AND outcome = {COMPLETE}
    AND at >= coalesce((SELECT at FROM rounds
        WHERE {_TIMELINE} AND at <= :until ORDER BY at DESC LIMIT 1 OFFSET :skipped), {BEGINNING})"""
_LANDINGS = f"SELECT pair.value, (SELECT group_concat(at) FROM {_ROUNDS}) FROM json_each(:keys) pair"
_LANDINGS_WITH_RUNS = f"SELECT pair.value, at, state FROM json_each(:keys) pair CROSS JOIN {_ROUNDS}"
_WRITTEN = f"""SELECT asset, m.writer, (SELECT min(seen) FROM {_BY_TIME} WHERE writer = m.writer
        AND outcome IN {OUTCOMES} AND seen >= at), body
    FROM json_each(:keys) wanted CROSS JOIN measures m WHERE asset = wanted.value
    AND name = '{STATISTICS}{Role.WRITE}' AND at BETWEEN :since AND :until ORDER BY asset, at"""
_decode_figures = msgspec.msgpack.Decoder(list[tuple[str, int]]).decode


class _Times(msgspec.Struct, array_like=True, gc=False):
    """The first fields of a `Run`, which are quicker to read alone."""

    started: int
    seen: int
    end: tuple[int, int, str]


_decode_times = msgspec.msgpack.Decoder(_Times).decode


class PastRun(NamedTuple):
    """Runs sort by when they were last heard of."""

    seen: int
    id: str
    writer: int
    state: State
    started: int
    ended: int | None
    error_class: str | None
    streaming: bool
    inputs: tuple[int, ...]  # names, which `snapshot.shown_as` turns into assets
    outputs: tuple[int, ...]

    @property
    def duration(self) -> int | None:
        """None while it runs, and if only its end was reported."""
        return self.ended - self.started if self.ended is not None and self.ended > self.started else None

    @property
    def has_failed(self) -> bool:
        return self.state >= State.ABORTED

    def summary(self) -> RunSummary:
        times = to_datetime(self.started), to_datetime(self.ended)
        return RunSummary(self.id, self.state.name.lower(), *times, self.error_class)


class Landings(NamedTuple):
    """When batch runs finished writing assets, in order of these fields."""

    asset: Ints
    writer: Ints  # hidden ones too, as an edge's times show though its job does not
    time: Ints


@contextmanager
def run_history(view: View) -> Iterator["RunHistory"]:
    with closing(connect(view.fold.path)) as db:
        db.execute("BEGIN")
        yield RunHistory(view, db)


class RunHistory:
    """A job that is hidden, or has no such runs, is missing from the dictionaries."""

    def __init__(self, view: View, db: sqlite3.Connection) -> None:
        self._view = view
        self._db = db
        self._at = view.snapshot.at
        self._last_users: dict[int, tuple[Ints, Ints]] = {}

    def latest(self, writers: Ints, count: int = 1) -> dict[int, list[PastRun]]:
        """Each job's last runs, newest first. One that ended after the view's time is still running."""
        writers = self._shown(writers, self._at, self._at)
        runs = self._runs(_LATEST, writers, (FAILED, COMPLETE), skipped=count - 1)
        runs += self._runs(_LATEST, writers, (OTHER,), skipped=count - 1 + _DECLARATIONS)
        runs += self._begun(writers, self._at)
        return {writer: found[:count] for writer, found in _by_writer(runs).items()}

    def unsuccessful(self, writers: Ints, count: int) -> dict[int, list[PastRun]]:
        """Each job's last failed runs, and its last unfinished or streaming ones, newest first."""
        writers = self._shown(writers, self._at, self._at)
        runs = self._runs(_LATEST, writers, (FAILED, OTHER), skipped=count - 1)
        runs += [it for it in self._begun(writers, self._at) if it.state != State.COMPLETE or it.streaming]
        return _by_writer(runs)

    def failures(self, writers: Ints, since: int, until: int) -> dict[int, list[PastRun]]:
        """Each job's batch runs that failed in a period, newest first."""
        until = min(until, self._at)
        writers = self._shown(writers, since, until)
        return _by_writer(self._runs(_BETWEEN, writers, (FAILED,), since=since, until=until))

    def between(
        self, writers: Ints, since: int = BEGINNING, until: int = FOREVER
    ) -> dict[int, list[PastRun]]:
        """Each job's runs that overlap a period, newest first."""
        until = min(until, self._at)
        writers = self._shown(writers, since, until)
        runs = self._runs(_BETWEEN, writers, OUTCOMES, since=since, until=until)
        return _by_writer(runs + self._begun(writers, until))

    def with_id(self, writers: Ints, run: str) -> PastRun | None:
        runs = self._runs(_WITH_ID, self._shown(writers, self._at, self._at), OUTCOMES, run=run)
        found = (it for it in runs if it.id == run and it.started <= self._at)
        return max(found, key=lambda it: it.seen, default=None)

    def durations(self, writers: Ints) -> dict[int, int]:
        """How long each job usually takes: the median of its last successful runs."""
        writers = self._shown(writers, self._at, self._at)
        timed: dict[int, list[int]] = defaultdict(list)
        for writer, _, stored in self.rows(
            _LATEST, writers, outcomes=f"[{COMPLETE}]", skipped=_TIMED_RUNS - 1
        ):
            run = _decode_times(stored)
            if run.end[0] > run.started:
                timed[writer].append(run.end[0] - run.started)
        return {writer: median_low(times) for writer, times in timed.items()}

    def run_time(self, writers: Ints, since: int = BEGINNING) -> dict[int, int]:
        """The time that each job's runs have taken in all, failed ones too."""
        totals: dict[int, int] = defaultdict(int)
        for start in range(0, len(writers), _AT_ONCE):
            for writer, runs in self.between(writers[start : start + _AT_ONCE], since).items():
                totals[writer] = sum(run.seen - max(run.started, since) for run in runs)
        return dict(totals)

    def jobs_of(self, assets: Ints, roles: Iterable[int] = WRITING) -> tuple[Ints, Ints]:
        """Pairs of an asset and a job that has named it in those roles, under any of its names."""
        found, writers = self._users(assets, roles)
        shown = self._view.shows_jobs(writers) & ~np.isin(writers, self._view.fold.writers.nameless)
        pairs = distinct(
            self._view.snapshot.shown_as.take(found[shown]).astype(np.int64) << 32 | writers[shown]
        )
        return pairs >> 32, pairs & 0xFFFFFFFF

    def landings(self, assets: Ints, count: int, until: int = FOREVER) -> Landings:
        """The last `count` by each job, up to a time. Its runs under one parent run are one landing."""
        limits = {"skipped": count - 1, "until": min(until, self._at)}
        names, writers = self._users(assets, (Role.WRITE,))
        self._note_archive(writers, limits["until"], limits["until"])
        pairs = names << 32 | writers
        series = [row for row in self.rows(_LANDINGS, pairs, lane=Lane.SETTLED, **limits) if row[1]]
        # A write with no inputs may have changed only the table's form.
        for pair, at, state in self.rows(_LANDINGS_WITH_RUNS, pairs, lane=Lane.BARE, **limits):
            output = decode_run(state).outputs.get(pair >> 32)
            if output and output.lifecycle[1] not in _WITHOUT_DATA:
                series.append((pair, str(at)))
        counts = np.array([listed.count(",") + 1 for _, listed in series], np.intp)
        pairs = np.array([pair for pair, _ in series], np.int64).repeat(counts)
        times = np.array(msgspec.json.decode(f"[{','.join(listed for _, listed in series)}]"), np.int64)
        found, writers = self._view.snapshot.shown_as.take(pairs >> 32), pairs & 0xFFFFFFFF
        order = np.lexsort((times, writers, found))
        return Landings(found.take(order), writers.take(order), times.take(order))

    def written(self, assets: Ints, figure: str = "bytes", since: int = BEGINNING) -> dict[int, int]:
        """The `bytes`, `rows` or `files` that runs have put into each asset. A run's last report counts."""
        by_run: dict[tuple[int, int, int], int] = {}
        for name, writer, run, body in self.rows(_WRITTEN, self.names(assets), since=since):
            if (value := dict(_decode_figures(body)).get(figure)) is not None:
                by_run[self._view.snapshot.shown_as.item(name), writer, run] = value
        totals: dict[int, int] = defaultdict(int)
        for (asset, _, _), value in by_run.items():
            totals[asset] += value
        return dict(totals)

    def names(self, assets: Ints) -> Ints:
        """All that the assets are stored under."""
        view, assets = self._view, distinct(assets)
        if not view.is_scoped:
            return np.concatenate([assets, view.snapshot.other_names(assets)[0]])
        return np.array([name for asset in assets.tolist() for name in view.every_name(asset)], np.int32)

    def _users(self, assets: Ints, roles: Iterable[int]) -> tuple[Ints, Ints]:
        names = self.names(assets)
        found = [NO_INTS, *(self._in_role(names, int(role)) for role in roles)]
        pairs = distinct(np.concatenate(found).astype(np.int64))
        pairs = pairs[pairs & 0xFFFFFFFF < len(self._view.fold.writers.name)]  # the others are not published
        return pairs >> 32, pairs & 0xFFFFFFFF

    def _in_role(self, names: Ints, role: int) -> Ints:
        """Each a name and a writer. The last answer is kept, as the next question is often the same."""
        asked, pairs = self._last_users.get(role, (None, NO_INTS))
        if asked is None or not np.array_equal(asked, names):
            used, first, last = np.fromiter(
                self.rows(_FIRST_AND_LAST_USER, names, role=role), (np.int64, 3)
            ).T
            shared, writers = np.fromiter(self.rows(_USERS, used[first != last], role=role), (np.int64, 2)).T
            pairs = np.concatenate([(used << 32 | first)[first == last], shared << 32 | writers])
            self._last_users[role] = names, pairs
        return pairs

    def _shown(self, writers: Ints, since: int, until: int) -> Ints:
        writers = distinct(writers[self._view.shows_jobs(writers)])
        self._note_archive(writers, since, until)
        return writers

    def _note_archive(self, writers: Ints, since: int, until: int) -> None:
        view = self._view
        if (periods := view.fold.pruned.periods) and ARCHIVED not in view.gaps:
            pruned = filter(None, map(periods.get, writers.tolist()))
            if any(first <= until and since < last for first, last in pruned):
                view.gaps.append(ARCHIVED)

    def _begun(self, writers: Ints, until: int) -> list[PastRun]:
        """The runs that were under way at a time, and have been heard of since."""
        if until >= FOREVER - 1:
            return []
        return [run for run in self._runs(_NEXT, writers, OUTCOMES, until=until) if run.started <= until]

    def _runs(self, query: str, writers: Ints, outcomes: tuple[int, ...], **values: object) -> list[PastRun]:
        at, runs = self._at, []
        for writer, key, stored in self.rows(query, writers, outcomes=_listed(outcomes), **values):
            run = decode_run(stored)
            ended, state, error = run.end
            if state == State.DECLARED:
                continue
            assets = tuple(run.inputs), tuple(run.outputs)
            if state != State.RUNNING and ended <= at:
                head = (ended, run_id(key), writer)
                runs.append(PastRun(*head, state, run.started, ended, error or None, run.streaming, *assets))
            else:
                head = (min(run.seen, at), run_id(key), writer)
                runs.append(PastRun(*head, State.RUNNING, run.started, None, None, run.streaming, *assets))
        return runs

    def rows(self, query: str, keys: Ints, **values: object) -> Iterator[Any]:
        """Of a query that takes `:keys` as a JSON list, and perhaps the view's time as `:until`."""
        for start in range(0, len(keys), _AT_ONCE):
            self._view.check_cancelled()
            listed = _listed(keys[start : start + _AT_ONCE].tolist())
            yield from self._db.execute(query, {"until": self._at, **values, "keys": listed}).fetchall()


def _listed(values: object) -> str:
    return msgspec.json.encode(values).decode()


def _by_writer(runs: list[PastRun]) -> dict[int, list[PastRun]]:
    found: dict[int, list[PastRun]] = {}
    for run in runs:
        found.setdefault(run.writer, []).append(run)
    for each in found.values():
        each.sort(key=lambda run: run[:2], reverse=True)
    return found
