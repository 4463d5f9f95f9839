"""Adds up the figures of each region and engine, and lists what lowers them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.quality.accuracy import (
    Comparisons,
    corrected_assets,
    describe_correction,
    disagreement,
)
from lineage_mesh.analysis.quality.completeness import Completeness
from lineage_mesh.analysis.quality.coverage import COVERED, Coverage, Lags
from lineage_mesh.analysis.quality.jobs import NEVER, Jobs
from lineage_mesh.analysis.quality.memory import Memory, memory_of
from lineage_mesh.analysis.quality.outputs import Outputs
from lineage_mesh.analysis.quality.reading import Reader
from lineage_mesh.analysis.quality.scores import REASONS, STATES, Figures
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import JobRef
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.quality import ENGINES, UNKNOWN_ENGINE, QualityGap, Reason
from lineage_mesh.model.times import to_datetime
from lineage_mesh.model.traits import Correction
from lineage_mesh.store.sqlite import connect

_NONE = -1


class Finding(NamedTuple):
    """A gap. Its text is made only for the page that shows it, by `describe(reader, subject)`.

    That must not refer to the survey: a cycle would keep old ones in memory until a full collection.
    """

    reason: int
    region: str
    name: str
    namespace: str
    engine: int
    expected: bool
    asset: int
    last_seen: int
    describe: Callable[[Reader, int], str]
    subject: int


@contextmanager
def _reading(view: View) -> Iterator[tuple[Reader, Memory]]:
    memory = memory_of(view.fold)
    with memory.lock, closing(connect(view.fold.path)) as db:
        yield Reader(view, db), memory


def survey(view: View, lags: Lags) -> "Survey":
    with _reading(view) as (reader, memory):
        return Survey(reader, memory, lags)


def blind_jobs(view: View) -> dict[str, dict[str, int]]:
    """By region and state, the number of jobs whose lineage is not known in full."""
    with _reading(view) as (reader, memory):
        jobs = Jobs(reader, memory, Traits(view))
        coverage = Coverage(reader, jobs, Outputs(view, jobs), memory.expected_jobs(view), {})
    own = np.flatnonzero(coverage.own & (coverage.state != COVERED)).tolist()
    found = [(jobs.regions[jobs.region[job]], coverage.state.item(job)) for job in own]
    found += ((each.job.region, each.state) for each in coverage.listed if each.state != COVERED)
    counts: dict[str, dict[str, int]] = {}
    for (region, state), count in sorted(Counter(found).items()):
        counts.setdefault(region, {})[STATES[state]] = count
    return counts


class Survey:
    """It holds no view, so it can serve later queries on the same fold."""

    def __init__(self, reader: Reader, memory: Memory, lags: Lags) -> None:
        view, traits = reader.view, Traits(reader.view)
        self.fold, self.position = view.fold, view.position
        self.figures: dict[tuple[str, str], Figures] = defaultdict(Figures)  # by region and engine
        self._findings: list[Finding] = []
        self._jobs = jobs = Jobs(reader, memory, traits)
        outputs = Outputs(view, jobs)
        self._coverage = Coverage(reader, jobs, outputs, memory.expected_jobs(view), lags)
        self._add_coverage()
        columns = Completeness(reader, memory, jobs, outputs, traits.corrections)
        self._add_ratio(("known_columns", "output_columns"), columns.job, columns.known, columns.total)
        lacking = np.flatnonzero(columns.known < columns.total)
        self._note(Reason.UNKNOWN_ORIGIN, columns.describe, lacking, columns.job, columns.asset)
        self._add_accuracy(reader, memory, outputs)
        self._add_corrections(view, outputs, traits.corrections)
        for (region, engine, reason), count in Counter(
            (it.region, it.engine, it.reason) for it in self._findings
        ).items():
            self.figures[region, ENGINES[engine]][REASONS[reason]] += count
        self.figures = {key: figures for key, figures in self.figures.items() if figures.total()}

    @cached_property
    def findings(self) -> list[Finding]:
        """In an order that does not depend on the server's ids."""
        shown = self.fold.assets.shown
        return sorted(self._findings, key=lambda it: (it[:4], shown(it.asset) if it.asset != _NONE else ()))

    def gaps(self, view: View, findings: list[Finding]) -> Iterator[QualityGap]:
        """It does not wait for a survey that is under way."""
        with closing(connect(view.fold.path)) as db:
            reader = Reader(view, db)
            for each in findings:
                view.check_cancelled()
                yield QualityGap(
                    reason=REASONS[each.reason],
                    region=each.region,
                    engine=ENGINES[each.engine],
                    job=JobRef(each.region, each.namespace, each.name) if each.name else None,
                    expected=each.expected,
                    asset=None if each.asset == _NONE else view.ref(each.asset),
                    detail=each.describe(reader, each.subject),
                    last_seen=to_datetime(each.last_seen),
                )

    def _add(self, figure: str, jobs: Ints, values: Ints | None = None) -> None:
        groups = self._jobs.region.take(jobs) * len(ENGINES) + self._jobs.engine.take(jobs)
        sums = np.bincount(groups, values)
        for group in np.flatnonzero(sums).tolist():
            region, engine = divmod(group, len(ENGINES))
            self.figures[self._jobs.regions[region], ENGINES[engine]][figure] += int(sums[group])

    def _add_ratio(self, figures: tuple[str, str], jobs: Ints, part: Ints, whole: Ints) -> None:
        self._add(figures[0], jobs, part)
        self._add(figures[1], jobs, whole)

    def _note(
        self,
        reason: Reason,
        describe: Callable[[Reader, int], str],
        subjects: Ints,
        jobs: Ints | None = None,
        assets: Ints | None = None,
    ) -> None:
        """The subjects are jobs, or else indices into `jobs` and `assets`."""
        known, number = self._jobs, REASONS.index(reason)
        jobs = subjects if jobs is None else jobs.take(subjects)
        assets = np.full(len(jobs), _NONE) if assets is None else assets.take(subjects)
        # A task in a state of its own is not what its list expects.
        is_expected = self._coverage.is_expected & (reason not in STATES)
        of_jobs = (each.take(jobs) for each in (known.engine, is_expected, known.last_seen))
        rows = zip(*(each.tolist() for each in (subjects, jobs, assets, *of_jobs)), strict=True)
        for subject, job, asset, engine, expected, last in rows:
            region, namespace, name = self.fold.writers.key(job)
            self._findings.append(
                Finding(number, region, name, namespace, engine, expected, asset, last, describe, subject)
            )

    def _add_coverage(self) -> None:
        coverage = self._coverage
        self._add_ratio(
            ("published_runs", "due_runs"), np.arange(self._jobs.count), coverage.published, coverage.runs
        )
        for state, name in enumerate(STATES):
            own = np.flatnonzero(coverage.own & (coverage.state == state))
            self._add(f"other {name}", own)
            if state != COVERED:
                self._note(REASONS[state], coverage.explain, own)
        describe = coverage.explain_listed
        for index, (job, engine, state, _, last, missed) in enumerate(coverage.listed):
            figures = self.figures[job.region, ENGINES[engine]]
            figures[f"expected {STATES[state]}"] += 1
            figures["due_runs"] += missed
            if state != COVERED:
                self._findings.append(
                    Finding(
                        state, job.region, job.name, job.namespace, engine, True, _NONE, last, describe, index
                    )
                )
        partly = np.flatnonzero((coverage.state == COVERED) & (coverage.published < coverage.runs))
        self._note(Reason.EMPTY_RUNS, coverage.explain_empty_runs, partly)

    def _add_accuracy(self, reader: Reader, memory: Memory, outputs: Outputs) -> None:
        figures, reviews = ("confirmed_edges", "checked_edges"), self._jobs.reviews
        checked, confirmed = np.zeros((2, self._jobs.count), np.int64)
        for job, review in reviews.items():
            if self._jobs.counted[job]:
                checked[job], confirmed[job] = review.checked, min(review.confirmed, review.checked)
        self._add_ratio(figures, np.arange(self._jobs.count), confirmed, checked)

        def describe(_: Reader, job: int) -> str:
            return disagreement(reviews[job].checked, reviews[job].confirmed, reviews[job].disputed)

        self._note(Reason.DISAGREEMENT, describe, np.flatnonzero(confirmed < checked))
        pairs = Comparisons(reader, memory, outputs, checked > 0)
        jobs, confirmed, checked = (
            it.take(pairs.chosen) for it in (pairs.job, pairs.confirmed, pairs.checked)
        )
        self._add_ratio(figures, jobs, confirmed, checked)
        self._note(
            Reason.DISAGREEMENT, pairs.describe, pairs.chosen[confirmed < checked], pairs.job, pairs.asset
        )

    def _add_corrections(self, view: View, outputs: Outputs, corrections: list[Correction]) -> None:
        """One counts against the job that it names, or else the first that writes its target."""
        writing = defaultdict(list)
        for row in np.flatnonzero(np.isin(outputs.asset, [each.target for each in corrections])).tolist():
            writing[outputs.asset.item(row)].append(outputs.job.item(row))
        listed: list[Correction] = []
        describe = partial(describe_correction, listed)
        for asset, said, standing in corrected_assets(view, corrections):
            named = (self._jobs.find(it.job.region, it.job.namespace, it.job.name) for it in said if it.job)
            job = min(
                [it for it in named if it is not None] or writing[asset],
                key=self.fold.writers.key,
                default=None,
            )
            region, namespace, name = (
                (self.fold.assets.shown(asset)[0], "", "") if job is None else self.fold.writers.key(job)
            )
            engine = UNKNOWN_ENGINE if job is None else self._jobs.engine.item(job)
            expected = job is not None and bool(self._coverage.is_expected[job])
            self.figures[region, ENGINES[engine]].update(
                confirmed_edges=standing, checked_edges=standing + len(said)
            )
            head = (REASONS.index(Reason.CORRECTED), region, name, namespace, engine, expected, asset, NEVER)
            for each in sorted(said, key=lambda it: it.note.id):
                self._findings.append(Finding(*head, describe, len(listed)))
                listed.append(each)
