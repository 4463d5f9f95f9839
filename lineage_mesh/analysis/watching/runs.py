"""The changes that new events have made."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

import numpy as np

from lineage_mesh.analysis.changes import changes_in
from lineage_mesh.analysis.changes.causes import Cause
from lineage_mesh.analysis.changes.log import NONE, ChangeLog
from lineage_mesh.analysis.changes.naming import Namer
from lineage_mesh.analysis.changes.window import Window, names_of
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.watching.arrivals import Arrival
from lineage_mesh.analysis.watching.halves import completions
from lineage_mesh.analysis.watching.news import News, Notice
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.facts import Source, State
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import LATEST
from lineage_mesh.model.watching import NoticeKind
from lineage_mesh.store.fold.lifecycle import MarkKind
from lineage_mesh.store.fold.runs import COMPLETE, decode_run

_SCHEMA_KINDS = (ChangeKind.COLUMN_ADDED, ChangeKind.COLUMN_REMOVED, ChangeKind.COLUMN_CHANGED)
_RENAMED_TO = f"SELECT other FROM marks WHERE asset = ? AND at >= ? AND kind = {MarkKind.RENAMED_AWAY}"
_LAST_SUCCESS = f"""SELECT state FROM runs INDEXED BY runs_by_time
    WHERE writer = ? AND outcome = {COMPLETE} AND seen <= ? ORDER BY seen DESC LIMIT 1"""


def window_from(view: View, since: int, wanted: Flags, level: Level) -> Window:
    return Window(view, since, LATEST, None, view, wanted, level, bridges=False)


class RunNews:
    def __init__(self, view: View, namer: Namer, level: Level, told: Container[int]) -> None:
        self._view, self._namer, self._db = view, namer, namer.db
        self._level = level
        self._told = told

    def add(self, news: News, arrivals: list[Arrival]) -> None:
        if not arrivals:
            return
        news.rows.update(row for arrival in arrivals for row in arrival.events)
        writing: dict[int, list[Arrival]] = defaultdict(list)
        naming: dict[int, list[Arrival]] = defaultdict(list)
        for arrival in arrivals:
            for asset in self._assets(self._with_later_names(arrival) if arrival.counts else ()):
                writing[asset].append(arrival)
            for asset in self._assets(arrival.named):
                naming[asset].append(arrival)
        since = min(arrival.run.started for arrival in arrivals) - 1
        written, named = (names_of(self._view, np.array(list(it), np.intp)) for it in (writing, naming))
        window = window_from(self._view, since, written, self._level)
        log = changes_in(window, self._db, replace(window, wanted=named))
        news.logs.append(log.where(self._caused(log, writing, naming)))
        for arrival in arrivals:
            news.logs += completions(
                window, self._namer, arrival, lambda it: it in news.rows or it in self._told
            )
            news.notices += self._notices(arrival)

    def _assets(self, names: Iterable[int]) -> list[int]:
        shown_as = self._view.snapshot.shown_as
        known = np.array([name for name in names if name < len(shown_as)], np.intp)
        return sorted(set(shown_as.take(known[self._view.shows_assets(known)]).tolist()))

    def _with_later_names(self, arrival: Arrival) -> set[int]:
        """A rename that arrived before the write moves the write's edges all the same."""
        names = arrival.written
        if self._view.fold.lifecycle.absent_since:
            since = arrival.run.started
            names |= {other for name in names for (other,) in self._db.execute(_RENAMED_TO, (name, since))}
        return names

    def _caused(
        self, log: ChangeLog, writing: dict[int, list[Arrival]], naming: dict[int, list[Arrival]]
    ) -> Flags:
        """The changes that the runs made, and the later ones of their assets that had been told already.

        A late event changes what those start from. Told again, they leave the reader at the present.
        """
        is_schema = log.are(*_SCHEMA_KINDS)
        steps = zip(
            log.asset.tolist(), log.writer.tolist(), log.time.tolist(), is_schema.tolist(), strict=True
        )
        verdicts: dict[tuple[int, int, int, bool], bool] = {}
        kept = np.zeros(len(log), bool)
        for row, step in enumerate(steps):
            if step not in verdicts:
                asset, _, _, of_schema = step
                arrivals = (naming if of_schema else writing)[asset]
                verdicts[step] = any(self._is_due(log, row, of_schema, it) for it in arrivals)
            kept[row] = verdicts[step]
        return kept

    def _is_due(self, log: ChangeLog, row: int, of_schema: bool, arrival: Arrival) -> bool:
        time, writer, run = log.time.item(row), log.writer.item(row), arrival.run
        if time < run.started or writer == NONE:
            return False
        if not of_schema and writer == arrival.writer and time <= run.seen:
            return True
        cause = self._namer.cause(log, row)
        if cause is None or not cause.row:
            return False
        if cause.row in arrival.events:
            return True
        is_bound_up = of_schema or arrival.writer == writer or cause.writer != writer or any(run.changes())
        is_known = cause.row < min(arrival.events) and (cause.writer, cause.key) != (
            arrival.writer,
            arrival.key,
        )
        return is_bound_up and is_known

    def _notices(self, arrival: Arrival) -> Iterator[Notice]:
        run, outputs = arrival.run, self._assets(arrival.run.outputs)
        revised = outputs if arrival.revises else []
        for row, fact in arrival.events.items():
            cause = Cause(arrival.writer, arrival.key, row, fact.event_time, fact.recorded_time)
            if fact.generation and fact.source in (Source.DBT, Source.PARSER):
                revised = [*revised, *self._assets(self._outputs_of_former_bindings(arrival.writer))]
            elif fact.generation:
                yield Notice(fact.recorded_time, NoticeKind.LINEAGE_REVISED)
            is_first_word = not fact.amends and (not fact.generation or fact.source == Source.DBT)
            if (
                fact.state >= State.COMPLETE
                and is_first_word
                and self._view.fold.writers.name[arrival.writer]
            ):
                yield from self._endings(arrival, cause, fact.state, fact.error_class)
        yield from (Notice(run.seen, NoticeKind.LINEAGE_REVISED, it << 32) for it in dict.fromkeys(revised))

    def _endings(self, arrival: Arrival, cause: Cause, state: State, error: str | None) -> Iterator[Notice]:
        """One for each output. A run that fails before it names any stands for those of its job."""
        assert cause.event_time is not None
        view, names = self._view, set(arrival.run.outputs)
        is_shown, kind = view.shows_job(arrival.writer), NoticeKind.RUN_COMPLETED
        if state != State.COMPLETE:
            kind, names = NoticeKind.RUN_FAILED, names or self._usual_outputs(arrival)
        targets = [asset << 32 for asset in self._assets(names)]
        for target in targets or [NONE] * is_shown:
            yield Notice(cause.event_time, kind, target, error if is_shown else None, cause)

    def _usual_outputs(self, arrival: Arrival) -> set[int]:
        """A job that reads nothing known, as one that loads a source, has outputs but no edges."""
        bindings, view = self._bindings(arrival.writer), self._view
        names = set(view.fold.bindings.output.values.take(bindings[view.in_force[bindings]]).tolist())
        for (state,) in self._db.execute(_LAST_SUCCESS, (arrival.writer, arrival.run.seen)):
            names.update(decode_run(state).outputs)
        return names

    def _bindings(self, writer: int) -> Ints:
        query = "SELECT id FROM bindings WHERE writer = ? AND id < ?"
        return np.array(
            [it for (it,) in self._db.execute(query, (writer, len(self._view.in_force)))], np.intp
        )

    def _outputs_of_former_bindings(self, writer: int) -> Iterator[int]:
        """Of those that a correction has taken out of history."""
        query = "SELECT 1 FROM spans WHERE asset = ? AND writer = ? AND binding = ?"
        for binding in self._bindings(writer).tolist():
            output = self._view.fold.bindings.output[binding]
            if not self._db.execute(query, (output, writer, binding)).fetchone():
                yield output
