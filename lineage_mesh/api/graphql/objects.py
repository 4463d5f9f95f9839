"""The schema's objects. They refer to each other in a ring, so they share a module."""

from collections.abc import Callable
from datetime import datetime
from enum import Enum
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import strawberry
from strawberry import Private

from lineage_mesh.analysis import browsing
from lineage_mesh.analysis.browsing import NamedAsset
from lineage_mesh.analysis.lookup import Found, start_at
from lineage_mesh.analysis.run_history import PastRun
from lineage_mesh.api.graphql import batches
from lineage_mesh.api.graphql.cost import COST, DEFAULT_LIMIT, LOOKUP, SCAN
from lineage_mesh.api.graphql.session import Session
from lineage_mesh.api.graphql.values import (
    Alias,
    Owner,
    Page,
    Tag,
    Time,
    each_as,
    page_of,
)
from lineage_mesh.model.answers import JobRef, JobSummary
from lineage_mesh.model.names import column_key
from lineage_mesh.model.questions import Paged
from lineage_mesh.model.requests import Direction, EdgeFilter, Level
from lineage_mesh.model.times import BEGINNING, FOREVER, to_datetime, to_micros

if TYPE_CHECKING:
    from lineage_mesh.api.graphql.walks import Walk

Info: TypeAlias = strawberry.Info[Session, None]


def lookup(description: str | None = None, cost: int = LOOKUP) -> Callable[[Callable[..., Any]], Any]:
    """A field that reads the graph."""
    return lambda resolve: strawberry.field(resolve, description=description, metadata={COST: cost})


def _walk_field(direction: Direction) -> Any:
    async def resolve(
        root: "Asset | Column",
        info: Info,
        depth: int | None = None,
        level: Level | None = None,
        indirect: bool = True,
        stale: bool = True,
        calls: bool = False,
    ) -> Annotated["Walk", strawberry.lazy("lineage_mesh.api.graphql.walks")]:
        from lineage_mesh.api.graphql.walks import walk  # which leads back to these types

        asset, column = (root.asset, root.name) if isinstance(root, Column) else (root, None)
        edges = EdgeFilter(
            as_of=asset.as_of, exclude_indirect=not indirect, exclude_stale=not stale, include_calls=calls
        )
        found = Found((asset.id,))
        return await walk(
            info.context, lambda view: start_at(view, found, column, level), direction, depth, edges
        )

    return lookup(f"All that is {direction} of it, or within `depth` hops.", SCAN)(resolve)


def _of_asset(name: str, kind: Any, part: type | None = None) -> Any:
    async def resolve(root: "Asset", info: Info) -> Any:
        value = (await root.outline(info))[name]
        return each_as(part, value) if part else value

    return strawberry.field(resolve, graphql_type=kind, metadata={COST: LOOKUP})


def _of_job(name: str, kind: Any, part: type | None = None) -> Any:
    async def resolve(root: "Job", info: Info) -> Any:
        value = getattr(await root.outline(info), name)
        return each_as(part, value) if part else value

    return strawberry.field(resolve, graphql_type=kind, metadata={COST: LOOKUP})


def _of_column(name: str, kind: Any) -> Any:
    async def resolve(root: "Column", info: Info) -> Any:
        known = (await root.asset.outline(info))["columns"].get(column_key(root.name))
        return known and getattr(known, name)

    return strawberry.field(resolve, graphql_type=kind, metadata={COST: LOOKUP})


@strawberry.type(description="A table, view, topic, path, dashboard, model or endpoint.")
class Asset:
    id: Private[int]
    as_of: Private[datetime | None]
    region: str
    namespace: str
    name: str
    kind: str
    aliases: list[Alias]
    global_name: str | None
    dropped: bool
    description = _of_asset("description", str | None)
    owners = _of_asset("owners", list[Owner], Owner)
    tags = _of_asset("tags", list[Tag], Tag)
    first_seen = _of_asset("first_seen", Time | None)
    last_seen = _of_asset("last_seen", Time | None)
    upstream = _walk_field(Direction.UPSTREAM)
    downstream = _walk_field(Direction.DOWNSTREAM)

    async def outline(self, info: Info) -> dict[str, Any]:
        return await info.context.load(batches.outlines, self.id, self.as_of)

    @lookup()
    async def columns(self, info: Info, limit: int = DEFAULT_LIMIT, offset: int = 0) -> "Page[Column]":
        paged, listed = (
            Paged(limit=limit, offset=offset),
            list((await self.outline(info))["columns"].values()),
        )
        return page_of(listed, paged, [Column(asset=self, name=it.name) for it in paged.page(listed)])

    @lookup("The other copies of its global table.")
    async def copies(self, info: Info) -> "list[Asset]":
        return [
            asset_of(it, self.as_of) for it in await info.context.load(batches.copies, self.id, self.as_of)
        ]

    @lookup("The jobs that have written it, or tried to.")
    async def writers(self, info: Info, limit: int = DEFAULT_LIMIT, offset: int = 0) -> "Page[Job]":
        paged = Paged(limit=limit, offset=offset)
        return job_page(await info.context.load(batches.writers, self.id, self.as_of), paged, self.as_of)

    @lookup("The jobs that have read it.")
    async def readers(self, info: Info, limit: int = DEFAULT_LIMIT, offset: int = 0) -> "Page[Job]":
        paged = Paged(limit=limit, offset=offset)
        return job_page(await info.context.load(batches.readers, self.id, self.as_of), paged, self.as_of)


@strawberry.type
class Column:
    asset: Asset
    name: str
    type = _of_column("type", str | None)
    description = _of_column("description", str | None)
    nullable = _of_column("nullable", bool | None)
    upstream = _walk_field(Direction.UPSTREAM)
    downstream = _walk_field(Direction.DOWNSTREAM)

    @lookup()
    async def tags(self, info: Info) -> list[Tag]:
        every = (await self.asset.outline(info))["tags"]
        return each_as(Tag, [it for it in every if column_key(it.column or "") == column_key(self.name)])


@strawberry.enum
class RunState(Enum):
    RUNNING = "running"
    COMPLETE = "complete"
    ABORTED = "aborted"
    FAILED = "failed"


@strawberry.type
class Job:
    ref: Private[JobRef]
    as_of: Private[datetime | None]
    region: str
    namespace: str
    name: str
    engine = _of_job("engine", str | None)
    description = _of_job("description", str | None)
    owners = _of_job("owners", list[Owner], Owner)
    tags = _of_job("tags", list[Tag], Tag)
    last_seen = _of_job("last_seen", Time | None)

    async def outline(self, info: Info) -> JobSummary:
        return await info.context.load(browsing.outline_jobs, self.ref, self.as_of)

    @lookup()
    async def parent(self, info: Info) -> "Job | None":
        parent = (await self.outline(info)).parent
        return job_of(parent, self.as_of) if parent else None

    @lookup("What its edges come from, and what its last run read.")
    async def inputs(self, info: Info, limit: int = DEFAULT_LIMIT, offset: int = 0) -> Page[Asset]:
        paged = Paged(limit=limit, offset=offset)
        found = await info.context.load(batches.job_ends, (self.ref, False, paged), self.as_of)
        return asset_page(found, paged, self.as_of)

    @lookup("What its edges go to, and what its last run wrote.")
    async def outputs(self, info: Info, limit: int = DEFAULT_LIMIT, offset: int = 0) -> Page[Asset]:
        paged = Paged(limit=limit, offset=offset)
        found = await info.context.load(batches.job_ends, (self.ref, True, paged), self.as_of)
        return asset_page(found, paged, self.as_of)

    @lookup()
    async def last_run(self, info: Info) -> "Run | None":
        found = await info.context.load(batches.last_runs, self.ref, self.as_of)
        return found and _run_of(found, self)

    @lookup("Null if it has none with that id.")
    async def run(self, info: Info, id: str) -> "Run | None":
        return await self.run_with_id(info, id)

    async def run_with_id(self, info: Info, run: str) -> "Run | None":
        found = await info.context.load(batches.runs_by_id, (self.ref, run), self.as_of)
        return found and _run_of(found, self)

    @lookup("Those that overlap the period, newest first.", 10 * LOOKUP)
    async def runs(
        self,
        info: Info,
        since: Time | None = None,
        until: Time | None = None,
        state: RunState | None = None,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
    ) -> "Page[Run]":
        period = to_micros(since) if since else BEGINNING, to_micros(until) if until else FOREVER
        wanted = batches.RunsWanted(
            self.ref, *period, state.value if state else None, Paged(limit=limit, offset=offset)
        )
        rows, found = await info.context.load(batches.run_pages, wanted, self.as_of)
        return page_of(rows, wanted.paged, [_run_of(it, self) for it in found])


@strawberry.type
class Run:
    past: Private[PastRun]
    id: str
    job: Job
    state: RunState
    started: Time | None
    ended: Time | None
    duration_seconds: float | None
    error_class: str | None

    @lookup()
    async def inputs(self, info: Info, limit: int = DEFAULT_LIMIT, offset: int = 0) -> Page[Asset]:
        paged, as_of = Paged(limit=limit, offset=offset), self.job.as_of
        return asset_page(
            await info.context.load(batches.run_ends, (self.past.inputs, paged), as_of), paged, as_of
        )

    @lookup()
    async def outputs(self, info: Info, limit: int = DEFAULT_LIMIT, offset: int = 0) -> Page[Asset]:
        paged, as_of = Paged(limit=limit, offset=offset), self.job.as_of
        return asset_page(
            await info.context.load(batches.run_ends, (self.past.outputs, paged), as_of), paged, as_of
        )


def asset_of(named: NamedAsset, as_of: datetime | None) -> Asset:
    ref = named.ref
    return Asset(
        id=named.id,
        as_of=as_of,
        region=ref.region,
        namespace=ref.namespace,
        name=ref.name,
        kind=named.kind,
        aliases=each_as(Alias, ref.aliases),
        global_name=named.global_name,
        dropped=named.dropped,
    )


def asset_page(found: batches.Listing, paged: Paged, as_of: datetime | None) -> Page[Asset]:
    return page_of(found.rows, paged, [asset_of(it, as_of) for it in found.page])


def job_of(ref: JobRef, as_of: datetime | None) -> Job:
    return Job(ref=ref, as_of=as_of, region=ref.region, namespace=ref.namespace, name=ref.name)


def job_page(jobs: list[JobRef], paged: Paged, as_of: datetime | None) -> Page[Job]:
    return page_of(jobs, paged, [job_of(it, as_of) for it in paged.page(jobs)])


def _run_of(past: PastRun, job: Job) -> Run:
    started, ended = (
        Time(moment) if moment else None for moment in map(to_datetime, (past.started, past.ended))
    )
    return Run(
        past=past,
        id=past.id,
        job=job,
        state=RunState[past.state.name],
        started=started,
        ended=ended,
        duration_seconds=past.duration and past.duration / 1e6,
        error_class=past.error_class,
    )
