"""The state of each job, seen or expected."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.quality.finder import Finder
from lineage_mesh.analysis.quality.jobs import NEVER, WINDOW, Jobs
from lineage_mesh.analysis.quality.outputs import Outputs
from lineage_mesh.analysis.quality.reading import Reader
from lineage_mesh.model.answers import JobRef
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.facts import OPAQUE
from lineage_mesh.model.quality import UNKNOWN_ENGINE, engine_number
from lineage_mesh.model.times import DAY, FOREVER
from lineage_mesh.model.traits import ExpectedJob
from lineage_mesh.store.fold.bindings import SOURCES_IN_DOUBT

# The first four are numbers in `Reason` too. Of a job's tasks, the one with the lowest speaks for it.
SILENT, UNPARSED, UNRESOLVED, NO_LINEAGE, COVERED = range(5)
_RANKS = {UNPARSED: 0, UNRESOLVED: 1, COVERED: 2, NO_LINEAGE: 3}
_QUIET_WITHOUT_RHYTHM = 35 * DAY
_LISTED = 3

Lags = Mapping[str, int]  # of stale regions, whose jobs may have run unheard for that long


class Listed(NamedTuple):
    """An expected job."""

    job: JobRef
    engine: int
    state: int
    speakers: list[int]  # the jobs, itself or its tasks, that give it that state
    last_seen: int
    missed_runs: int


class Coverage:
    """`state`, `runs` and `published` are by job. `own` are the jobs that no expected one speaks for."""

    def __init__(
        self, reader: Reader, jobs: Jobs, outputs: Outputs, expected: list[ExpectedJob], lags: Lags
    ) -> None:
        self._jobs, self._now, self._lags = jobs, reader.view.now, lags
        doubted = outputs.in_doubt()
        self._doubted_job, self._doubted = outputs.job[doubted], outputs.binding[doubted]
        self.state = np.where(jobs.published > 0, COVERED, NO_LINEAGE)
        self.state[self._doubted_job] = UNRESOLVED
        self.state[[job for job, review in jobs.reviews.items() if review.unparsed]] = UNPARSED
        # Only those that may hide sources can be opaque.
        suspects = (
            doubted & (outputs.traits & SOURCES_IN_DOUBT > 0) & (self.state.take(outputs.job) != UNPARSED)
        )
        for job, binding in zip(
            outputs.job[suspects].tolist(), outputs.binding[suspects].tolist(), strict=True
        ):
            reader.view.check_cancelled()
            if any(each.reason == OPAQUE for each in jobs.fold.bindings.doubts_of(reader.db, binding)):
                self.state[job] = UNPARSED

        self._tasks: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        for job, parent in jobs.parents.items():
            if jobs.exists[job] and parent != jobs.fold.writers.key(job)[1:]:
                self._tasks[jobs.regions[jobs.region[job]], *parent].append(job)
        # A DAG or a Spark application names no dataset itself: its tasks do.
        self._working = jobs.counted.copy()
        parents = [job for key in self._tasks if (job := jobs.find(*key)) is not None]
        self._working[parents] &= self.state[parents] != NO_LINEAGE
        self.runs = np.where(self._working, jobs.runs, 0)
        self.published = np.where(self._working & (self.state == COVERED), jobs.published, 0)
        self.own = self._working.copy()
        self.is_expected = np.zeros(jobs.count, bool)
        self.listed = list(self._match(reader, expected)) if expected else []

    def explain(self, reader: Reader, job: int) -> str:
        """Why it is not covered."""
        if self.state[job] == NO_LINEAGE:
            runs = self._jobs.runs.item(job)
            return f"its last {runs:,} runs named no dataset" if runs > 1 else "its last run named no dataset"
        review = self._jobs.reviews.get(job)
        if review and review.unparsed:
            return f"{review.unparsed} could not be parsed"
        rows = slice(*self._doubted_job.searchsorted([job, job + 1]))
        read = (self._jobs.fold.bindings.doubts_of(reader.db, it) for it in self._doubted[rows].tolist())
        doubts = sorted({(it.reason != OPAQUE, f"{it.reason}: {it.subject}") for each in read for it in each})
        more = f"; and {len(doubts) - _LISTED:,} more" * (len(doubts) > _LISTED)
        return "; ".join(text for _, text in doubts[:_LISTED]) + more

    def explain_listed(self, reader: Reader, index: int) -> str:
        listed = self.listed[index]
        if listed.state == SILENT:
            return "it has never been seen" if listed.last_seen == NEVER else "it is overdue"
        name = self._jobs.fold.writers.name
        first = min(listed.speakers, key=name.__getitem__)
        task = "" if name[first] == listed.job.name else f"{name[first]}: "
        more = f" (and {len(listed.speakers) - 1:,} more of its tasks)" * (len(listed.speakers) > 1)
        return f"{task}{self.explain(reader, first)}{more}"

    def explain_empty_runs(self, reader: Reader, job: int) -> str:
        runs = self.runs.item(job)
        return f"{runs - self.published.item(job):,} of its last {runs:,} runs named no dataset"

    def _match(self, reader: Reader, expected: list[ExpectedJob]) -> Iterator[Listed]:
        jobs, finder = self._jobs, Finder(self._jobs, self._tasks)
        # One by one, lists are several times faster than arrays.
        hidden, retired, working, declared, state, last_seen, engine, patience = (
            each.tolist()
            for each in (
                *(jobs.hidden, jobs.retired, self._working, jobs.declared),
                *(self.state, jobs.last_seen, jobs.engine, jobs.patience),
            )
        )
        clocks = dict(zip(jobs.regions, jobs.clock.tolist(), strict=True))
        spoken_for, matched, quiet = list[int](), list[int](), list[int]()
        taken = set[JobRef]()
        for number, entry in enumerate(reversed(expected)):  # of two lists with one job, the later counts
            if number % 1024 == 0:
                reader.view.check_cancelled()
            ref, members = finder.find(entry.job)
            if ref in taken:
                continue
            taken.add(ref)
            # One pass with no call in it, as a list may have every job of the mesh.
            last, rhythm, shown, verdict = NEVER, FOREVER, UNKNOWN_ENGINE, NO_LINEAGE
            is_hidden, is_retired, is_declared = False, bool(members), False
            for job in members:
                is_hidden |= hidden[job]
                is_retired &= retired[job]
                is_declared |= declared[job]
                shown = shown or engine[job]
                if last_seen[job] > last:
                    last = last_seen[job]
                if 0 < patience[job] < rhythm:
                    rhythm = patience[job]
                if working[job] and _RANKS[state[job]] < _RANKS[verdict]:
                    verdict = state[job]
            if is_hidden or is_retired:
                continue
            matched += members
            shown = shown or engine_number(entry.engine)
            if entry.every:
                waited, allowed = self._now - self._lags.get(ref.region, 0) - last, 2 * entry.every
            else:
                waited = clocks.get(ref.region, NEVER) - last
                allowed = _QUIET_WITHOUT_RHYTHM if rhythm == FOREVER else max(DAY, rhythm)
            if not members or (waited > allowed and not is_declared):
                spoken_for += members
                quiet += members
                missed = min(waited, WINDOW) // entry.every if entry.every else 1
                yield Listed(ref, shown, SILENT, [], last, max(1, missed))
            elif len(members) == 1:
                spoken_for += members
                yield Listed(ref, shown, verdict, members, last, 0)
            else:
                spoken_for += (it for it in members if state[it] in (verdict, COVERED))
                speakers = [it for it in members if working[it] and state[it] == verdict]
                yield Listed(ref, shown, verdict, speakers or members[:1], last, 0)
        self.own[spoken_for], self.is_expected[matched] = False, True
        # A job counts with its last run however old that is, unless it counts as silent.
        silent = np.array(quiet, np.intp)
        gone: Ints = silent[jobs.last_seen.take(silent) < jobs.clock.take(jobs.region.take(silent)) - WINDOW]
        self.runs[gone] = self.published[gone] = 0
