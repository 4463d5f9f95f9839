"""Removes old runs, and old events of long runs, that only repeat the one before and the one after."""

import sqlite3
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from operator import lt

from msgspec.structs import replace

from lineage_mesh.model.facts import Observation, encode
from lineage_mesh.model.identity import Identity
from lineage_mesh.model.runs import Lane, Run
from lineage_mesh.model.times import BEGINNING, FOREVER
from lineage_mesh.store.fold.events import Events, job_as_sent
from lineage_mesh.store.fold.pruned import NEVER, Pruned
from lineage_mesh.store.fold.rounds import Rounds
from lineage_mesh.store.fold.runs import COMPLETE, OTHER, OUTCOMES, RHYTHM_RUNS, SIBLINGS, Event, decode_run
from lineage_mesh.store.fold.spans import Timeline
from lineage_mesh.store.precedence import give_way

_STEP_RUNS = 256
_STEP_EVENTS = 1024
_RUNS_FROM = (
    "SELECT seen, run, parent, state FROM runs INDEXED BY runs_by_time "
    "WHERE writer = ? AND outcome = ? AND seen >= ? AND seen < ? ORDER BY seen LIMIT ?"
)
_RHYTHM_START = f"""SELECT min(seen) FROM (SELECT seen FROM runs INDEXED BY runs_by_time
    WHERE writer = ? AND outcome = {COMPLETE} ORDER BY seen DESC LIMIT {RHYTHM_RUNS})"""


@dataclass
class _Turn:
    """A run, or a job's runs under one parent."""

    runs: dict[str, Run]
    start: int
    end: int
    events: list[tuple[int, Event]] = field(default_factory=list)  # with their rows
    shape: list[bytes] = field(default_factory=list)  # all that it says but for when; empty if it must stay
    times: list[int] = field(default_factory=list)
    rounds: dict[Timeline, tuple[int, int, str]] = field(default_factory=dict)  # index, time and tie


class Pruner:
    """What it removes leaves the spans, and the first and last time of every sighting, as they are."""

    def __init__(
        self, db: sqlite3.Connection, events: Events, rounds: Rounds, identity: Identity, pruned: Pruned
    ) -> None:
        self._db = db
        self._events = events
        self._rounds = rounds
        self._identity = identity
        self._pruned = pruned
        self._reviewed: dict[int, int] = {}  # by writer, the time before which nothing more can go
        self._unthinned: dict[
            int, list[tuple[str, int]]
        ] = {}  # its long runs, each with a row to go on after

    def start_over(self, writers: set[int]) -> None:
        for writer in writers:
            self._reviewed.pop(writer, None)
            self._unthinned.pop(writer, None)

    def step(self, writer: int, cut: int) -> tuple[int, int, bool]:
        """Returns how much it looked at, how many runs it removed, and whether the writer is done."""
        if writer not in self._unthinned:
            looked, removed, done = self._prune_runs(writer, cut)
            if done:
                self._unthinned[writer] = self._long_runs(writer, cut)
            return looked, removed, False
        if not (runs := self._unthinned[writer]):
            del self._unthinned[writer]
            return 0, 0, True
        key, after = runs.pop()
        looked, row = self._thin(writer, key, after, cut)
        runs += [] if row is None else [(key, row)]
        return looked, 0, False

    def _prune_runs(self, writer: int, cut: int) -> tuple[int, int, bool]:
        # The latest runs give the job's rhythm.
        (rhythm,) = self._db.execute(_RHYTHM_START, (writer,)).fetchone()
        limit, count = cut if rhythm is None else min(cut, rhythm), _STEP_RUNS
        while True:
            turns, done = self._turns(writer, self._reviewed.get(writer, BEGINNING), limit, count)
            if done or len({each.end for each in turns}) > 3:
                break
            count *= 2
        if len(turns) < 3:
            return len(turns), 0, True
        for turn in turns:
            self._describe(writer, turn)
        pinned = self._place_rounds(writer, turns)
        repeats = [
            index for index in range(1, len(turns) - 1) if _repeats(turns[index - 1 : index + 2], pinned)
        ]
        if repeats:
            period = (turns[repeats[0] - 1].start, turns[repeats[-1] + 1].end)
            self._remove(writer, [turns[index] for index in repeats], period, cut)
        # The last turn is yet to be judged, against the one that now comes before it.
        self._reviewed[writer] = turns[max(set(range(len(turns) - 1)).difference(repeats))].end
        removed = sum(len(turns[index].runs) for index in repeats)
        return sum(len(each.runs) for each in turns), removed, done

    def _turns(self, writer: int, since: int, limit: int, count: int) -> tuple[list[_Turn], bool]:
        """Those that end in a period, which is cut short after about `count` runs."""
        pages = [
            self._db.execute(_RUNS_FROM, (writer, each, since, limit, count)).fetchall() for each in OUTCOMES
        ]
        end = min([limit, *(page[-1][0] for page in pages if len(page) == count)])
        rows = [row for page in pages for row in page]
        groups = [{key: decode_run(state)} for _, key, parent, state in rows if not parent]
        for parent in {row[2] for row in rows} - {""}:
            siblings = self._db.execute(f"SELECT run, state {SIBLINGS}", (writer, parent))
            groups.append({key: decode_run(state) for key, state in siblings})
        turns = (
            _Turn(runs, min(run.started for run in runs.values()), max(run.seen for run in runs.values()))
            for runs in groups
        )
        ordered = sorted(
            (each for each in turns if each.end < end), key=lambda each: (each.end, min(each.runs))
        )
        return ordered, end == limit

    def _describe(self, writer: int, turn: _Turn) -> None:
        give_way()
        if any(next(run.changes(), None) for run in turn.runs.values()):
            return
        said = []
        for number, key in enumerate(sorted(turn.runs, key=lambda key: (turn.runs[key].seen, key))):
            events = self._events.of_run(writer, key)
            turn.events += events
            # A run may report the same thing any number of times.
            times = defaultdict(list)
            for _, event in events:
                times[_timeless(event.fact)].append(event.fact.event_time)
            said += [(number, shape, end(times[shape])) for shape in sorted(times) for end in (min, max)]
            said.append((number, bytes([turn.runs[key].state]), turn.runs[key].seen))
        turn.shape = [encode(each[:2]) for each in said]
        turn.times = [each[2] for each in said]

    def _place_rounds(self, writer: int, turns: list[_Turn]) -> list[int]:
        """Returns the times, in order, at which the nearest round gives some span its end."""
        start, end = min(each.start for each in turns), turns[-1].end
        by_key = {key: turn for turn in turns for key in turn.runs}
        outputs = {asset for turn in turns for run in turn.runs.values() for asset in run.outputs}
        pinned = []
        for asset in sorted(outputs):
            for name in self._identity.names(asset, None):
                query = "SELECT at FROM marks WHERE asset = ? AND at BETWEEN ? AND ?"
                pinned += [at for (at,) in self._db.execute(query, (name, start, end))]
            for each in self._rounds.around(Timeline(asset, writer, Lane.PROVISIONAL), BEGINNING, end)[1]:
                pinned += [each.at, *(member.seen for member in each.members)]
            for lane in (Lane.SETTLED, Lane.BARE):
                timeline = Timeline(asset, writer, lane)
                for index, each in enumerate(self._rounds.around(timeline, start, end)[1]):
                    if turn := by_key.get(each.tie):
                        if timeline in turn.rounds or not turn.shape:
                            turn.shape = []
                            continue
                        turn.rounds[timeline] = (index, each.at, each.tie)
                        members = sorted((member.binding, member.standing) for member in each.members)
                        turn.shape.append(encode((timeline, members)))
        return sorted(pinned)

    def _remove(self, writer: int, turns: list[_Turn], period: tuple[int, int], cut: int) -> None:
        self._forget(writer, [each for turn in turns for each in turn.events], period, cut)
        for turn in turns:
            for key in turn.runs:
                self._db.execute("DELETE FROM runs WHERE writer = ? AND run = ?", (writer, key))
            for timeline, (_, at, tie) in turn.rounds.items():
                self._rounds.forget(timeline, (at, tie))

    def _forget(
        self, writer: int, events: list[tuple[int, Event]], period: tuple[int, int], cut: int
    ) -> None:
        for row, event in events:
            give_way()
            self._events.forget(row, writer, event)
        region, samples = self._events.region_of(writer), {event.fact.job: event for _, event in events}
        jobs = [(job_as_sent(region, event), job) for job, event in samples.items() if job]
        self._pruned.note(writer, period, cut, jobs)

    def _long_runs(self, writer: int, cut: int) -> list[tuple[str, int]]:
        rows = self._db.execute(_RUNS_FROM, (writer, OTHER, BEGINNING, FOREVER, -1))
        return [(key, 0) for seen, key, _, state in rows if decode_run(state).started < min(seen, cut)]

    def _thin(self, writer: int, key: str, after: int, cut: int) -> tuple[int, int | None]:
        """Removes the repeated reports of a run that goes on, as a streaming job's does.

        Returns how many events it looked at, and the row to go on after.
        """
        page = self._events.of_run(writer, key, after, _STEP_EVENTS)
        old = [each for each in page if each[1].fact.event_time < cut]
        old.sort(key=lambda each: (each[1].fact.source, each[1].fact.event_time))
        facts = [event.fact for _, event in old]
        shapes = [(_timeless(each), each.parent_run) for each in facts]
        repeats = [
            index
            for index in range(1, len(old) - 1)
            if shapes[index - 1] == shapes[index] == shapes[index + 1]
            and facts[index - 1].event_time < facts[index].event_time < facts[index + 1].event_time
        ]
        if repeats:
            self._forget(writer, [old[index] for index in repeats], NEVER, cut)
            times = [facts[index + step].event_time for index in repeats for step in (-1, 1)]
            self._pruned.note_thinned(writer, (min(times), max(times)))
        return len(page), page[-1][0] if old and len(page) == _STEP_EVENTS else None


def _timeless(fact: Observation) -> bytes:
    """Less what differs from run to run. Of a measure only the latest counts, so only its name is left."""
    uses = [
        (
            replace(use, statistics=(), assertions=(), partitions=()),
            bool(use.statistics),
            [(each.name, each.column) for each in use.assertions],
        )
        for use in fact.uses
    ]
    return encode((fact.job, fact.source, fact.state, fact.explicit, bool(fact.amends), uses))


def _repeats(three: list[_Turn], pinned: list[int]) -> bool:
    before, turn, after = three
    if not turn.shape or not before.shape == turn.shape == after.shape:
        return False
    if not all(map(lt, before.times + turn.times, turn.times + after.times)):
        return False
    for timeline, (index, _, _) in turn.rounds.items():
        if (before.rounds[timeline][0], after.rounds[timeline][0]) != (index - 1, index + 1):
            return False
    return bisect_left(pinned, before.start) == bisect_left(pinned, after.end + 1)
