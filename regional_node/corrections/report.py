"""Adds up what a correction changes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from lineage_mesh.model.facts import (
    AssetDescription,
    Derivation,
    Fact,
    JobDescription,
    Name,
    Observation,
    Role,
    decode,
)
from lineage_mesh.model.history import Corrected, JobChange
from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.fold.content_reader import ContentReader
from regional_node.corrections.remaking import Remade, column_edges

_LISTED_JOBS = 100
_LISTED = 20
_Job = tuple[str, str]


@dataclass
class _Change:
    events: int = 0
    before: set[str] = field(default_factory=set)
    after: set[str] = field(default_factory=set)


class Report:
    def __init__(self, region: str, rules: NamingRules, contents: ContentReader) -> None:
        self._region = region
        self._rules = rules
        self._contents = contents
        self._counts: Counter[str] = Counter()
        self._reasons: list[str] = []
        self._jobs: dict[_Job, _Change] = defaultdict(_Change)

    def add(self, outcomes: Iterable[tuple[Remade, str]]) -> None:
        """Each event comes with the name of the count that it is in."""
        stated: dict[object, tuple[_Job, set[str]]] = {}  # most runs repeat another
        for remade, outcome in outcomes:
            self._counts[outcome] += 1
            raw = remade.stored.raw
            if remade.refusal and len(self._reasons) < _LISTED:
                self._reasons.append(f"{raw.format} {raw.origin.hex()}: {remade.refusal}")
            if outcome in ("skipped", "unchanged"):
                continue
            jobs = set()
            for is_new, facts in enumerate((remade.stored.observations, remade.observations)):
                for fact in facts:
                    key = (
                        fact.job,
                        fact.explicit,
                        *((use.asset, use.role, use.derivation) for use in fact.uses),
                    )
                    job, edges = stated.get(key) or stated.setdefault(
                        key, self._stated(fact, remade.contents)
                    )
                    (self._jobs[job].after if is_new else self._jobs[job].before).update(edges)
                    jobs.add(job)
            for job in jobs:
                self._jobs[job].events += 1

    def finish(self, *, dry_run: bool, position: int) -> Corrected:
        listed = sorted(self._jobs.items(), key=lambda item: (-item[1].events, item[0]))[:_LISTED_JOBS]
        names = ("unchanged", "changed", "retracted", "restored", "skipped")
        return Corrected(
            dry_run=dry_run,
            selected=self._counts.total(),
            **{name: self._counts[name] for name in names},
            reasons=tuple(self._reasons),
            jobs=tuple(_job_change(*each) for each in listed),
            job_count=len(self._jobs),
            position=position,
        )

    def _stated(self, fact: Observation, new: Mapping[bytes, bytes]) -> tuple[_Job, set[str]]:
        def content(content_id: bytes | None) -> Fact | None:
            body = content_id and new.get(content_id)
            return decode(body) if body else self._contents.content(self._region, content_id)

        names = [
            (use, each.name) for use in fact.uses if isinstance(each := content(use.asset), AssetDescription)
        ]
        inputs = [] if fact.explicit else [name for use, name in names if use.role == Role.READ]
        edges: set[str] = set()
        for use, output in names:
            sources = inputs if use.role == Role.WRITE else []
            if isinstance(derivation := content(use.derivation), Derivation):
                sources = [*derivation.sources, *(() if derivation.exclusive else sources)]
                edges.update(self._arrow(*edge) for edge in column_edges(derivation))
            edges.update(self._arrow(source, "", output, "") for source in sources)
        if isinstance(job := content(fact.job), JobDescription):
            return (job.name.namespace, job.stable_name or self._rules.job(job.name.name)), edges
        return ("", ""), edges

    def _arrow(self, source: Name, left: str, target: Name, right: str) -> str:
        ends = ((self._rules.asset(source)[1], left), (self._rules.asset(target)[1], right))
        return " -> ".join(f"{name}.{column}" if column else name for name, column in ends)


def _job_change(job: _Job, change: _Change) -> JobChange:
    added, removed = sorted(change.after - change.before), sorted(change.before - change.after)
    return JobChange(
        *job, change.events, len(added), len(removed), tuple(added[:_LISTED]), tuple(removed[:_LISTED])
    )
