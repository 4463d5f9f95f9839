"""Finds the raw events that a correction is about, and what each says now."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import zstandard

from lineage_mesh.model.facts import Fact, JobDescription, Name, Observation, Retraction, Source
from lineage_mesh.model.history import Correction
from lineage_mesh.model.names import NamingRules
from lineage_mesh.model.times import BEGINNING, FOREVER, to_micros
from lineage_mesh.store.archive.segments import Segment
from lineage_mesh.store.journal import Journal, RawEvent
from lineage_mesh.store.scan import facts_between, raw_events, whole_fact, without_raw_events
from regional_node.raw_events import FORMATS, heading_of

# Each round reads through all facts once.
_ROUND_EVENTS = 50_000
_ROUND_BYTES = 128 << 20
# An OpenLineage event can have parsed facts too, so the first that applies counts.
_KINDS = {Source.EMITTER: "openlineage", Source.DBT: "dbt", Source.DECLARED: "declared", Source.PARSER: "sql"}


@dataclass
class Stored:
    raw: RawEvent
    generations: dict[Source, int] = field(default_factory=dict)
    said: dict[Source, list[Observation]] = field(default_factory=dict)  # by the generation that counts
    last_said: dict[Source, list[Observation]] = field(default_factory=dict)  # by the last that said anything
    first: Observation | None = None

    @property
    def is_lost(self) -> bool:
        """Whether only its facts are left, from which `raw` is made up."""
        return not self.raw.zstd

    def text(self) -> bytes:
        return zstandard.decompress(self.raw.zstd)

    @property
    def observations(self) -> list[Observation]:
        return [each for some in self.said.values() for each in some]

    def add(self, fact: Observation | Retraction) -> None:
        if fact.generation > self.generations.get(fact.source, -1):
            self.generations[fact.source], self.said[fact.source] = fact.generation, []
        if isinstance(fact, Observation):
            self.first = self.first or fact
            if fact.generation == self.generations[fact.source]:
                self.said[fact.source].append(fact)
            last = self.last_said.get(fact.source)
            if not last or fact.generation > last[0].generation:
                self.last_said[fact.source] = [fact]
            elif fact.generation == last[0].generation:
                last.append(fact)


class Selection:
    """It blocks."""

    def __init__(
        self, journal: Journal, rules: NamingRules, correction: Correction, check_stopped: Callable[[], None]
    ) -> None:
        self._journal = journal
        self._rules = rules
        self._correction = correction
        self._check_stopped = check_stopped
        self._since = to_micros(correction.since) if correction.since else BEGINNING
        self._until = to_micros(correction.until) if correction.until else FOREVER
        self._formats = [name for kind in correction.kinds or FORMATS for name in FORMATS[kind]]
        self._of_jobs: Collection[bytes] | None = None

    def rounds(self) -> Iterator[list[Stored]]:
        wanted = self._correction
        self._of_jobs = self._origins_of_jobs() if wanted.job or wanted.job_namespace else None
        seen: set[bytes] = set()
        yield from self._in_rounds(self._raw_events(seen))
        # Only a raw event names its producer.
        for lost in () if wanted.producer else self._in_rounds(self._lost_events(seen)):
            if chosen := [each for each in map(_described, lost) if self._still_counts(each)]:
                yield chosen

    def _in_rounds(self, raws: Iterable[RawEvent]) -> Iterator[list[Stored]]:
        chosen: dict[bytes, Stored] = {}
        size = 0
        for raw in raws:
            chosen[raw.origin] = Stored(raw)
            size += len(raw.zstd)
            if len(chosen) == _ROUND_EVENTS or size >= _ROUND_BYTES:
                yield self._with_facts(chosen)
                chosen, size = {}, 0
        if chosen:
            yield self._with_facts(chosen)

    def _raw_events(self, seen: set[bytes]) -> Iterator[RawEvent]:
        producer = self._correction.producer
        is_producer = _matcher(producer)
        for raw in raw_events(self._journal, self._formats, self._may_hold, self._is_wanted):
            if raw.origin in seen:
                continue
            if not producer or is_producer(heading_of(raw, Stored(raw).text()).producer or ""):
                seen.add(raw.origin)
                yield raw

    def _lost_events(self, seen: Collection[bytes]) -> Iterator[RawEvent]:
        """Those that have expired, went with a disk, or came to another of the region's nodes."""
        found: dict[bytes, RawEvent] = {}
        for fact in self._facts():
            if isinstance(fact, Observation) and fact.origin not in seen and fact.source in _KINDS:
                raw = _stand_in([fact])
                if raw.format in self._formats and self._is_wanted(raw):
                    found[raw.origin] = raw
        return map(found.__getitem__, without_raw_events(self._journal, found, self._check_stopped))

    def _still_counts(self, lost: Stored) -> bool:
        """Judged again, now by all of its facts."""
        matters = bool(lost.observations) or lost.raw.origin in self._journal.retracted
        return matters and lost.raw.format in self._formats and self._is_wanted(lost.raw)

    def _is_wanted(self, raw: RawEvent) -> bool:
        self._check_stopped()
        time = raw.recorded_time if self._correction.by_arrival else raw.event_time
        return self._since <= time < self._until and (self._of_jobs is None or raw.origin in self._of_jobs)

    def _may_hold(self, segment: Segment) -> bool:
        if self._correction.by_arrival:
            return segment.recorded >= self._since
        return segment.newest >= self._since and segment.oldest < self._until

    def _origins_of_jobs(self) -> Collection[bytes]:
        """By their facts, for only those know a logged query's job, or the models of an artifact."""
        is_name, is_namespace = _matcher(self._correction.job), _matcher(self._correction.job_namespace)
        names: dict[bytes | None, Name] = {}
        by_name, by_stable_name, origins = set(), set(), set()
        runs = set()  # the facet that gives a stable name may be on only some of a run's events
        for fact in self._facts():
            if isinstance(fact, JobDescription) and is_namespace(fact.name.namespace):
                names[fact.id] = fact.name
                if is_name(fact.name.name) or is_name(self._rules.job(fact.name.name)):
                    by_name.add(fact.id)
                elif fact.stable_name and is_name(fact.stable_name):
                    by_stable_name.add(fact.id)
            elif isinstance(fact, Observation) and (fact.job in by_name or fact.job in by_stable_name):
                origins.add(fact.origin)
                if fact.job in by_stable_name and fact.run_id:
                    runs.add((names[fact.job], fact.run_id))
        for fact in self._facts() if runs else ():
            if isinstance(fact, Observation) and (names.get(fact.job), fact.run_id) in runs:
                origins.add(fact.origin)
        return origins

    def _with_facts(self, chosen: dict[bytes, Stored]) -> list[Stored]:
        for fact in self._facts():
            if isinstance(fact, Observation | Retraction) and fact.origin in chosen:
                chosen[fact.origin].add(fact)
        return list(chosen.values())

    def _facts(self) -> Iterator[Fact | None]:
        for stored in facts_between(self._journal, 0, self._journal.position, self._check_stopped):
            yield whole_fact(self._journal, stored)[0]


def _stand_in(facts: list[Observation]) -> RawEvent:
    kind = next(kind for source, kind in _KINDS.items() if any(each.source == source for each in facts))
    times = min(each.event_time for each in facts), min(each.recorded_time for each in facts)
    return RawEvent(facts[0].origin, FORMATS[kind][0], *times, b"")


def _described(lost: Stored) -> Stored:
    assert lost.first is not None
    lost.raw = _stand_in([lost.first, *(each for some in lost.last_said.values() for each in some)])
    return lost


def _matcher(pattern: str | None) -> Callable[[str], bool]:
    """Only * is special, for names are full of brackets and question marks."""
    literal = re.sub(r"[?\[]", r"[\g<0>]", pattern or "*")
    return lambda text: fnmatchcase(text, literal)
