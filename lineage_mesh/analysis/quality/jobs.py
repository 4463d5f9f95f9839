"""Every job's engine, parent and recent runs. Arrays are by job, whose number is its first writer's."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from lineage_mesh.analysis.quality.memory import Memory
from lineage_mesh.analysis.quality.reading import Reader
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.facts import JobDescription, Name, Source, SqlReview, decode
from lineage_mesh.model.quality import UNKNOWN_ENGINE, engine_number
from lineage_mesh.model.times import BEGINNING, DAY
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.runs import COMPLETE, FAILED, IS_EMPTY, OTHER
from lineage_mesh.store.fold.spans import STANDING
from lineage_mesh.store.fold.subjects import writers_of

WINDOW = 7 * DAY
NEVER = BEGINNING
_LAST = (
    "coalesce((SELECT max(seen) FROM runs INDEXED BY runs_by_time WHERE writer = value AND outcome = {}), "
    f"{NEVER})"
)
_HAS_EMPTY = f"EXISTS (SELECT 1 FROM runs INDEXED BY empty_runs WHERE writer = value AND {IS_EMPTY})"
_RECENT = (
    "(SELECT count(*) FROM runs INDEXED BY runs_by_time WHERE writer = value AND outcome = 1 AND seen >= {})"
)
_COUNT = (
    "(SELECT count(*) FROM runs INDEXED BY {} WHERE writer = json_extract(value, '$[0]') "
    "AND outcome = json_extract(value, '$[1]') AND seen >= json_extract(value, '$[2]') {})"
)
_OF_WRITER = "FROM sightings WHERE asset = -1 - f.writer AND role = 0 AND writer = f.writer"
# From one description to the next, so that the cost does not grow with the number of runs.
_DESCRIPTIONS = f"""WITH RECURSIVE f(writer, content) AS (
    SELECT value, 0 FROM json_each(:items) UNION ALL
    SELECT writer, (SELECT min(content) {_OF_WRITER} AND content > f.content) FROM f WHERE content >= 0)"""


def from_sources(sources: Ints, *wanted: Source) -> Flags:
    return np.isin(sources, [SOURCES.index(each) for each in wanted])


class Jobs:
    def __init__(self, reader: Reader, memory: Memory, traits: Traits) -> None:
        self._reader, self._memory = reader, memory
        view = reader.view
        self.fold, writers = view.fold, view.fold.writers
        self.count = count = view.fold.writer_count
        self.of_writer = memory.jobs(writers, count)
        self.source = writers.source.values[:count]
        places = [view.fold.places[place] for place in range(len(view.fold.places))]
        self.regions = sorted({region for region, _ in places})
        numbers = np.array([self.regions.index(region) for region, _ in places], np.int32)
        self.region = numbers.take(writers.place.values[:count])
        reporting = from_sources(self.source, Source.EMITTER, Source.PARSER, Source.DBT, Source.DECLARED)
        reporting[[each for each in writers.nameless if each < count]] = False
        self._writers = np.flatnonzero(reporting)
        self.exists = self._any(self._writers[writers.seen.values.take(self._writers)])
        self.hidden = ~view.shows_jobs(np.arange(count))
        self.patience = self._highest(self._writers, writers.patience.values.take(self._writers), 0)
        self._read_runs()
        self._read_descriptions()
        self.retired = np.zeros(count, bool)
        for job, note in traits.retired_jobs.items():
            if (number := self.find(job.region, job.namespace, job.name)) is not None:
                self.retired[number] = self.last_seen[number] <= note.since
        self.counted: Flags = self.exists & ~self.hidden & ~self.retired

    def find(self, region: str, namespace: str, name: str) -> int | None:
        found = [each for each in writers_of(self.fold, (region, namespace, name)) if each < self.count]
        return min(found, default=None)

    def _any(self, writers: Ints) -> Flags:
        flags = np.zeros(self.count, bool)
        flags[self.of_writer.take(writers)] = True
        return flags

    def _highest(self, writers: Ints, values: Ints, least: int) -> Ints:
        highest = np.full(self.count, least, np.int64)
        np.maximum.at(highest, self.of_writer.take(writers), values)
        return highest

    def _read_runs(self) -> None:
        """Two sources may report the same runs, so the one with the most counts."""
        reader, view, writers = self._reader, self._reader.view, self._writers
        lasts = (*(_LAST.format(outcome) for outcome in (COMPLETE, OTHER, FAILED)), _HAS_EMPTY)
        completed, other, failed, has_empty = reader.columns(lasts, "json_each(:items)", writers)
        self._last = np.maximum(completed, np.maximum(other, failed))
        self.last_seen = self._highest(writers, self._last, NEVER)
        self._declared_at = np.full(self.count, NEVER, np.int64)
        self._declared_at[writers] = other
        # A region's time is that of its newest run, so that a region which is cut off does not fall silent.
        self.clock = np.full(len(self.regions), NEVER + WINDOW, np.int64)
        shown = ~self.hidden.take(writers)
        np.maximum.at(self.clock, self.region.take(writers[shown]), completed[shown].clip(max=view.now))
        start = self.clock.take(self.region.take(writers)) - WINDOW

        runs = (self._last > NEVER).astype(np.int64)
        for first in distinct(start).tolist():
            recent = np.flatnonzero((start == first) & (completed >= first))
            (runs[recent],) = reader.columns(
                (_RECENT.format(first),), "json_each(:items)", writers.take(recent)
            )

        # Without a completed run, the last of any other outcome counts.
        outcome = np.where(completed > NEVER, COMPLETE, np.where(other >= failed, OTHER, FAILED))
        since = np.where(completed > NEVER, np.minimum(start, completed), self._last)
        doubted = np.flatnonzero(has_empty)
        counts = (_COUNT.format("runs_by_time", ""), _COUNT.format("empty_runs", f"AND {IS_EMPTY}"))
        periods = np.stack([writers, outcome, since], axis=1).take(doubted, axis=0)
        every, empty = reader.columns(counts, "json_each(:items)", periods)
        published = runs.copy()
        published[doubted] = np.minimum(runs.take(doubted), every - empty)
        self.runs, self.published = (self._highest(writers, each, 0) for each in (runs, published))

        bindings = np.flatnonzero(view.in_force)
        standing = bindings[
            view.fold.spans.flags.values.take(view.snapshot.slot.take(bindings)) & STANDING > 0
        ]
        declares = (
            (other > NEVER) & (published > 0) & ~from_sources(self.source.take(writers), Source.EMITTER)
        )
        self.declared = self._any(view.fold.bindings.writer.values.take(standing)) | self._any(
            writers[declares]
        )
        self.published[self.declared] = self.runs[self.declared]

    def _read_descriptions(self) -> None:
        memory = self._memory
        ends = (f"coalesce((SELECT {end}(content) {_OF_WRITER}), 0)" for end in ("min", "max"))
        every = "(SELECT value AS writer FROM json_each(:items)) f"
        first, last = self._reader.columns(tuple(ends), every, self._writers)
        # Most have one description, which is then as recent as their runs.
        single = (first == last) & (first > 0)
        wanted = ("writer", "content", f"(SELECT max(at) {_OF_WRITER} AND content = f.content)")
        several = self._reader.columns(
            wanted, "f WHERE content > 0", self._writers[first != last], _DESCRIPTIONS
        )
        rows = [
            np.append(it[single], more)
            for it, more in zip((self._writers, first, self._last), several, strict=True)
        ]
        self._learn(rows[1])
        engines = memory.engines.values.take(rows[1]) - 1
        order = np.lexsort((engines, rows[2]))  # so that the latest is written last below
        writers, contents, times, engines = (each.take(order) for each in (*rows, engines))
        jobs = self.of_writer.take(writers)

        self.engine = np.where(from_sources(self.source, Source.DECLARED), engine_number("declared"), 0)
        stated = engines != UNKNOWN_ENGINE
        self.engine[jobs[stated]] = engines[stated]

        self.parents: dict[int, tuple[str, str]] = {}  # namespace and name
        templated = cache(self.fold.assets.rules.job)
        for job, content in zip(jobs.tolist(), contents.tolist(), strict=True) if memory.parents else ():
            if parent := memory.parents.get(content):
                self.parents[job] = (parent.namespace, templated(parent.name))
        self.reviews = dict(self._current_reviews(writers, contents, times)) if memory.reviews else {}

    def _current_reviews(self, writers: Ints, contents: Ints, times: Ints) -> Iterator[tuple[int, SqlReview]]:
        """An event's holds while its job sends the same SQL, and a declaration's until the next."""
        memory, jobs = self._memory, self.of_writer.take(writers)
        fingerprints = memory.fingerprints.values.take(contents)
        emitted = from_sources(self.source.take(writers), Source.EMITTER)
        current = np.zeros(self.count, np.int64)
        current[jobs[emitted & (fingerprints != 0)]] = fingerprints[emitted & (fingerprints != 0)]
        of_events = ~emitted & (fingerprints != 0) & (fingerprints == current.take(jobs))
        of_declarations = ~emitted & (fingerprints == 0) & (times >= self._declared_at.take(writers))
        latest = dict(zip(jobs[of_events].tolist(), contents[of_events].tolist(), strict=True))
        declared = zip(jobs[of_declarations].tolist(), contents[of_declarations].tolist(), strict=True)
        for job, content in (*declared, *latest.items()):
            if content in memory.reviews:
                yield job, memory.reviews[content]

    def _learn(self, contents: Ints) -> None:
        memory = self._memory
        for array in (memory.engines, memory.fingerprints):
            array.grow_to(int(contents.max(initial=0)) + 1)
        new = distinct(contents[memory.engines.values.take(contents) == 0])
        shared: dict[Name, Name] = {}
        for content, body in zip(new.tolist(), self._reader.blobs("contents", "body", new), strict=True):
            job = decode(body)
            assert isinstance(job, JobDescription)
            if job.parent:
                memory.parents[content] = shared.setdefault(job.parent, job.parent)
            if job.review:
                memory.reviews[content] = job.review
            if job.sql_fingerprint:
                memory.fingerprints[content] = hash(job.sql_fingerprint)
            memory.engines[content] = engine_number(job.engine) + 1
