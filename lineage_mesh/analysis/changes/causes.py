"""The run behind a change, and when its event reached the node."""

import sqlite3
from typing import NamedTuple

from lineage_mesh.analysis.view import View
from lineage_mesh.model.facts import Observation, State, decode
from lineage_mesh.model.runs import Lane
from lineage_mesh.store.fold.runs import COMPLETE, OTHER

_EVENTS_READ = 64  # a streaming run has no end of them
_OF_RUN = f"SELECT id, body FROM events WHERE writer = ? AND run = ? ORDER BY id LIMIT {_EVENTS_READ}"
_LATER_RUN = """SELECT run FROM runs INDEXED BY runs_by_time
    WHERE writer = ? AND outcome = ? AND seen > ? ORDER BY seen {} LIMIT 1"""


class Cause(NamedTuple):
    writer: int
    key: str  # of the run
    row: int = 0  # of its event in the fold's file, which counts in order of arrival
    event_time: int | None = None
    arrived: int | None = None


class Causes:
    def __init__(self, view: View, db: sqlite3.Connection) -> None:
        self._view = view
        self._db = db
        self._of_runs: dict[tuple[int, str], Cause] = {}
        self._overtaken: dict[Cause, bool] = {}

    def of_event(self, writer: int, origin: bytes) -> Cause:
        query = "SELECT id, writer, run, body FROM events WHERE origin = ? ORDER BY id"
        for row, its_writer, key, body in self._db.execute(query, (origin,)):
            if self._view.fold.writers.key(its_writer) == self._view.fold.writers.key(writer):
                fact = _observation(body)
                return Cause(its_writer, key, row, fact.event_time, fact.recorded_time)
        return Cause(writer, "")

    def of_run(self, writer: int, key: str) -> Cause:
        """By the event that ended the run, or by its first."""
        if (writer, key) not in self._of_runs:
            events = [(row, _observation(body)) for row, body in self._db.execute(_OF_RUN, (writer, key))]
            ends = [(row, fact) for row, fact in events if fact.state != State.RUNNING]
            causes = (Cause(writer, key, row, it.event_time, it.recorded_time) for row, it in ends or events)
            self._of_runs[writer, key] = next(causes, Cause(writer, key))
        return self._of_runs[writer, key]

    def of_edge(self, asset: int, writer: int, time: int, run: str = "") -> Cause | None:
        """What wrote, dropped or renamed an asset at an instant. `run` is the writer's, if known."""
        names = self._view.every_name(asset)
        for name in names:
            query = "SELECT tie FROM rounds WHERE (asset, writer, lane, at) = (?, ?, ?, ?) ORDER BY tie DESC"
            for (key,) in self._db.execute(query, (name, writer, Lane.SETTLED, time)):
                if (
                    self.of_run(writer, key).row and (cause := self.of_run(writer, run or key)).row
                ):  # not moved
                    return cause
        for name in names:
            query = "SELECT writer, tie FROM marks WHERE asset = ? AND at = ? ORDER BY tie DESC"
            for mark in self._db.execute(query, (name, time)):
                return self.of_run(*mark)
        return self.of_run(writer, run) if run else None

    def was_overtaken(self, cause: Cause) -> bool:
        """Whether the job's next run, or its latest, had arrived before it."""
        if cause.arrived is None:
            return False
        if cause not in self._overtaken:
            later = {
                key
                for order in ("ASC", "DESC")
                for outcome in (COMPLETE, OTHER)
                for (key,) in self._db.execute(
                    _LATER_RUN.format(order), (cause.writer, outcome, cause.event_time)
                )
            }
            others = (self.of_run(cause.writer, key) for key in later - {cause.key})
            self._overtaken[cause] = any(
                it.arrived is not None and it.arrived < cause.arrived for it in others
            )
        return self._overtaken[cause]


def _observation(body: bytes) -> Observation:
    fact = decode(body)
    assert isinstance(fact, Observation)
    return fact
