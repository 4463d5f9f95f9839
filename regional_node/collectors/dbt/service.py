"""A node's dbt service: takes artifacts in, alone or together and in any order."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from lineage_mesh.api.access.visits import audited_changes, write_scope
from lineage_mesh.api.process import in_background
from lineage_mesh.api.queries import now
from lineage_mesh.model.answers import Gap, Problem
from lineage_mesh.model.errors import ForbiddenError, InvalidInputError
from lineage_mesh.store.graph import LiveGraph
from regional_node.collectors.collected import Remark, checked_text, clamp
from regional_node.collectors.dbt.artifacts import RunResults, read_artifact
from regional_node.collectors.dbt.changes import changed_projects
from regional_node.collectors.dbt.deployments import Deployment
from regional_node.collectors.dbt.notes import MANIFEST, Note, Notebook, note_of
from regional_node.collectors.dbt.outcomes import run_times
from regional_node.collectors.dbt.project import Project
from regional_node.collectors.dbt.upkeep import Upkeep
from regional_node.collectors.privacy import without_credentials
from regional_node.collectors.sql.recording import Commit
from regional_node.collectors.sql.service import SqlService

T = TypeVar("T")

_REST_SECONDS = 1.0
_PATIENCE_SECONDS = 5.0
# Under steady ingest, a review that is not quick may take no more than this share of the time.
_QUICK_SECONDS = 0.05
_SHARE = 0.05
_TO_BE_REMADE = b"?"  # the digest of no facts


class Stored(NamedTuple):
    accepted: int
    duplicates: int
    errors: list[Problem]
    warnings: list[Problem]


class DbtService:
    def __init__(self, graph: LiveGraph, commit: Commit, sql: SqlService) -> None:
        self._graph = graph
        # Raises if the caller may not change these.
        self.vet: Callable[[Sequence[tuple[Project, bool]]], Awaitable[None]] | None = None
        self._notebook = Notebook(graph.journal, commit)
        self._upkeep = Upkeep(graph, self._notebook, sql.pool, sql.schemas)
        self.previews, self.in_use = self._upkeep.previews, self._upkeep.in_use
        self._lock = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._review: asyncio.Task[None] | None = None
        self._regroup = True
        self._reviewed = -1  # the journal's position when the last finished review began
        self._rest_until = 0.0

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with in_background(self._watch):
                yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def ingest(
        self, artifacts: Sequence[bytes], namespace: str | None, job_namespace: str | None
    ) -> Stored:
        """If it raises, some may be stored; sending them again is harmless."""
        stated = {
            name: checked_text(without_credentials(value), name)
            for name, value in (("namespace", namespace), ("job_namespace", job_namespace))
            if value
        }
        read = await asyncio.to_thread(lambda: [_read(each) for each in artifacts])
        # A caller that gives up must not come between a commit and its note.
        return await asyncio.shield(self._spawn(self._store(artifacts, read, stated)))

    async def settled(self) -> list[Gap]:
        """Waits for what events and schemas that came after the artifacts make of them."""
        if (review := self._begin_review()) is None:
            return []
        await asyncio.wait([review], timeout=_PATIENCE_SECONDS)
        if review.done() and not review.cancelled() and review.exception() is None:
            return []
        return [Gap("sql_pending", "dbt artifacts have yet to be read with what came after them")]

    @contextlib.asynccontextmanager
    async def correcting(self, origins: Sequence[bytes]) -> AsyncIterator[None]:
        """Around a change in which are retracted. Those of them that are artifacts are then read again."""
        if self._notebook.notes.keys().isdisjoint(origins):
            yield
            return
        async with self._lock:
            self._regroup, self._reviewed = True, -1
            yield
            for note in filter(None, map(self._notebook.notes.get, origins)):
                if note.made_from:
                    await self._notebook.update(replace(note, made_from=b"", facts=_TO_BE_REMADE))
            await self._keep_up()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_REST_SECONDS)
            if review := self._begin_review():
                await asyncio.shield(review)

    def _begin_review(self) -> asyncio.Task[None] | None:
        if self._review is not None and not self._review.done():
            return self._review
        is_due = self._reviewed != self._graph.journal.position and time.monotonic() >= self._rest_until
        if not (is_due and self._notebook.notes) or self._lock.locked():
            return None
        self._review = self._spawn(self._review_alone())
        return self._review

    async def _review_alone(self) -> None:
        async with self._lock:
            await self._keep_up()

    async def _keep_up(self) -> dict[bytes, list[Remark]]:
        graph = self._graph
        position = graph.journal.position
        if graph.fold.position < position and not graph.failure:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(graph.reached(position)), _PATIENCE_SECONDS)
        position, began = min(position, graph.fold.position), time.monotonic()
        regroup, self._regroup = self._regroup, True  # and stays so should the pass fail
        remarks = await self._upkeep.run(regroup=regroup)
        spent = time.monotonic() - began
        self._regroup, self._reviewed = False, position
        if spent > _QUICK_SECONDS and not (remarks or regroup):
            self._rest_until = time.monotonic() + spent / _SHARE
        return remarks

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _store(
        self,
        raws: Sequence[bytes],
        read: Sequence[tuple[Note, list[Remark]] | InvalidInputError],
        stated: dict[str, str],
    ) -> Stored:
        errors, warnings, origins, duplicates = [], [], {}, 0
        async with self._lock:
            if self.vet and write_scope():
                if "namespace" not in stated:
                    raise ForbiddenError(
                        "is required of a caller whose grants are limited", field="namespace"
                    )
                new = [(it[0], raw) for it, raw in zip(read, raws, strict=True) if isinstance(it, tuple)]
                await self.vet(await asyncio.to_thread(changed_projects, self._notebook, new, stated))
            self._regroup = True
            for index, outcome in enumerate(read):
                if isinstance(outcome, InvalidInputError):
                    errors.append(Problem(index, outcome.field or "artifact", outcome.message))
                    continue
                origins[index] = outcome[0].origin
                if changes := audited_changes():
                    changes.name("projects", outcome[0].packages)
                duplicates += not await self._keep(outcome[0], raws[index], stated)
                warnings += [Problem(index, *remark) for remark in outcome[1]]
            remarks = await self._keep_up()
            for index, origin in list(origins.items()):
                if failure := self._upkeep.failures.get(origin):
                    errors.append(Problem(index, "artifact", failure))
                    del origins[index]
                else:
                    said = (*self._standing(self._notebook.notes[origin]), *remarks.get(origin, ()))
                    warnings += [Problem(index, *remark) for remark in said]
        return Stored(len(origins), min(duplicates, len(origins)), errors, warnings)

    async def _keep(self, note: Note, raw: bytes, stated: dict[str, str]) -> bool:
        """Tells whether it is news. An artifact that comes again with another namespace moves there."""
        held = self._notebook.notes.get(note.origin)
        if held is None:
            await self._notebook.add(replace(note, **stated), raw)
        elif (moved := replace(held, **stated)) != held:
            await self._notebook.update(moved)
        else:
            return False
        return True

    def _standing(self, note: Note) -> Iterator[Remark]:
        home = next((each for each in self._upkeep.deployments if each.holds(note)), None)
        if note.origin in self._graph.journal.retracted:
            yield Remark("artifact", "has been retracted, and counts again only if it is reprocessed")
        elif home is None and note.packages:
            yield Remark(
                "artifact", "is kept, and will count once a manifest of its project and target arrives"
            )
        elif home is not None and note.kind == MANIFEST and (reason := self._doubt(home)):
            yield Remark("namespace", reason)

    def _doubt(self, home: Deployment) -> str | None:
        namespace = home.place.namespace
        if home.namespace or namespace == "bigquery":
            return None
        if home.evidence:
            return f"was not given; {namespace} is used, where the node knows tables of this project"
        if rivals := self._upkeep.rivals.get(home.manifests[-1].origin):
            fitting = " or ".join(rivals[:5])
            return f"was not given, and could be {fitting}; {namespace} is used until you give one"
        return f"was not given; {namespace} is used until you give one or the node learns it"


def _read(raw: bytes) -> tuple[Note, list[Remark]] | InvalidInputError:
    remarks: list[Remark] = []
    try:
        artifact = read_artifact(raw)
        if isinstance(artifact, RunResults):
            run_times(artifact.results)
            if not artifact.results:
                remarks.append(
                    Remark("results", "hold no run; dbt compile and dbt docs generate replace a build's")
                )
        return note_of(artifact, clamp(artifact.time, now(), "metadata.generated_at", remarks)), remarks
    except InvalidInputError as error:
        return error.detached()
