"""Holds each kind of ingest to the scope of its caller's grants, and tells the audit log what it wrote."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from lineage_mesh.api.access.visits import Changes, write_scope
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.access import ANY_LEVEL, NO_LEVEL, Scope
from lineage_mesh.model.errors import SCOPE, ForbiddenError
from lineage_mesh.model.facts import AssetDescription, JobDescription, Name, Observation, Role, Tags, decode
from lineage_mesh.store.fold.run_outputs import SentRun, outputs_of
from lineage_mesh.store.journal import Entry
from regional_node.collectors.dbt.project import Project
from regional_node.collectors.sql.resolving import Outcome
from regional_node.collectors.traces import meanings

_REMEMBERED_BYTES = 16 << 10


class Written(NamedTuple):
    jobs: list[Name]
    assets: list[tuple[Name, Tags | None]]
    # Changed through what was stored before. The caller has not named them, so no refusal may.
    inherited: list[Name]


class _Description(NamedTuple):
    name: Name
    others: tuple[Name, ...] = ()
    tags: Tags | None = None
    says_more: bool = False  # than its name, kind and columns
    stable_name: str = ""


def _read(body: bytes) -> _Description:
    content = decode(body)
    if isinstance(content, JobDescription):
        return _Description(content.name, stable_name=content.stable_name)
    assert isinstance(content, AssetDescription)
    facets = (content.symlinks, content.description, content.owners, content.tags)
    others = tuple(link.name for link in content.symlinks or ())
    return _Description(content.name, others, content.tags, any(each is not None for each in facets))


_remembered = lru_cache(1024)(_read)


def _described(body: bytes) -> _Description:
    return _remembered(body) if len(body) < _REMEMBERED_BYTES else _read(body)


def written_by(facts: Iterable[object], contents: Mapping[bytes, bytes]) -> Written:
    """An input counts too if anything is said of it but its columns, as that changes what others see."""
    written = Written([], [], [])
    for fact in (each for each in facts if isinstance(each, Observation)):
        if fact.job:
            written.jobs.append(_described(contents[fact.job]).name)
        for use in fact.uses:
            asset = _described(contents[use.asset])
            is_changed = use.derivation or use.lifecycle or use.previous or use.statistics or use.assertions
            if use.role in (Role.WRITE, Role.DESCRIBED) or is_changed or asset.says_more:
                written.assets.extend((name, asset.tags) for name in (asset.name, *asset.others))
            if use.previous:
                written.assets.append((_described(contents[use.previous]).name, None))
    return written


def written_in(entry: Entry) -> Written:
    return written_by(map(decode, entry.facts), entry.contents)


def written_by_sql(outcome: Outcome) -> Written:
    written = written_by(outcome.made.observations, dict(outcome.made.contents))
    if file := outcome.work.file:  # one that says nothing still replaces the job's last
        written.jobs.append(Name(file.namespace, file.job))
    fed_before = {name for _, name in outcome.record.neighbours.fed_before}
    return written_with(written, fed_before - {name for _, name in outcome.made.fed})


def written_with(written: Written, inherited: Collection[Name]) -> Written:
    """Marks those of its assets that are there only because the job wrote them before."""
    own = [each for each in written.assets if each[0] not in inherited]
    return Written(written.jobs, own, [name for name, _ in written.assets if name in inherited])


def _run_of(entry: Entry) -> SentRun | None:
    for fact in map(decode, entry.facts):
        if isinstance(fact, Observation) and fact.job and fact.run_id:
            job = _described(entry.contents[fact.job])
            return SentRun(job.name, job.stable_name, fact.run_id)
    return None


def _written_by_project(project: Project, is_sent: bool) -> Written:
    """A manifest describes its sources too."""
    jobs = [Name(project.place.job_namespace, project.name)]
    names = [*project.tables.values(), *project.outputs.values()]
    return Written(jobs, [(name, None) for name in names], []) if is_sent else Written(jobs, [], names)


def note_entries(changes: Changes, entries: Sequence[Entry]) -> None:
    for entry in entries:
        if changes.is_full("jobs") and changes.is_full("assets"):
            return
        if entry.raw:
            _note(changes, written_in(entry))


def _note(changes: Changes, written: Written) -> None:
    changes.name("jobs", (f"{name.namespace} {name.name}" for name in written.jobs))
    changes.name("assets", (f"{name.namespace} {name.name}" for name, _ in written.assets))


class WriteScopes:
    """Each `vet` raises ForbiddenError, and does nothing for a caller without limits."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._region = queries.graph.journal.region

    def written_by_events(self, entries: Sequence[Entry]) -> list[Written]:
        """A run's events add up, so each changes what the others write. It reads the disk.

        It does not wait for the graph: nobody can have read the id of a run that is not there yet.
        """
        graph = self._queries.graph
        with graph.steady():
            outputs = outputs_of(graph.fold, self._region, list(map(_run_of, entries)))
        return [written_in(entry)._replace(inherited=it) for entry, it in zip(entries, outputs, strict=True)]

    async def refusals(self, scope: Scope, writes: Sequence[Written]) -> list[str | None]:
        names: set[Name] = set()
        for written in writes if scope.limits_levels else ():
            names.update(written.inherited, (name for name, _ in written.assets))
        levels = await self._queries.levels(list(names), scope) if names else {}
        return [self._refusal(scope, written, levels) for written in writes]

    async def vet(self, writes: Sequence[Written]) -> None:
        if (scope := write_scope()) and (
            refusal := next(filter(None, await self.refusals(scope, writes)), None)
        ):
            raise ForbiddenError(refusal, field=SCOPE)

    async def vet_sql(self, outcomes: Sequence[Outcome]) -> None:
        if write_scope():
            await self.vet(await asyncio.to_thread(lambda: list(map(written_by_sql, outcomes))))

    async def vet_projects(self, projects: Iterable[tuple[Project, bool]]) -> None:
        await self.vet([_written_by_project(*each) for each in projects])

    def vet_spans(self, scope: Scope, spans: Iterable[meanings.Meaning]) -> None:
        """Which assets a span touches is known only later, so a grant must cover their whole namespaces."""
        for meaning in spans:
            if not isinstance(meaning, meanings.Entry | meanings.Request | meanings.Data):
                continue
            namespaces = [meaning.service.namespace]
            if isinstance(meaning, meanings.Data):
                namespaces += (touch.asset.namespace for touch in meaning.touches if touch.writes)
                namespaces += [meaning.database.namespace] if meaning.sql and meaning.database else []
            for namespace in namespaces:
                if scope.ceiling(self._region, namespace) != ANY_LEVEL:
                    reason = (
                        f"the caller's grants do not cover all of the namespace {namespace!r}, as spans need"
                    )
                    raise ForbiddenError(reason, field=SCOPE)

    def _refusal(self, scope: Scope, written: Written, levels: Mapping[Name, int]) -> str | None:
        def covers(name: Name, tags: Tags | None) -> bool:
            given = [level for _, level in scope.sensitivity.labels(tags)]
            held = levels.get(name, 0 if given else scope.sensitivity.unlabelled)
            return max(held, *given, 0) <= scope.ceiling(name.region or self._region, name.namespace)

        for job in written.jobs:
            if scope.ceiling(self._region, job.namespace) == NO_LEVEL:
                return f"the caller's grants do not cover the job namespace {job.namespace!r}"
        for name, tags in written.assets:
            if not covers(name, tags):
                asset = f"{name.name!r} ({name.region or self._region}, {name.namespace})"
                return f"the caller's grants do not cover writing or describing {asset}"
        if not all(covers(name, None) for name in written.inherited):
            return (
                "the caller's grants do not cover an asset that this run, job or project has written before"
            )
        return None
