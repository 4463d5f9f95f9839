"""Where queries start."""

from typing import Any

import strawberry

from lineage_mesh.analysis import browsing
from lineage_mesh.analysis.browsing import Criteria
from lineage_mesh.analysis.lookup import find, find_start, start_at
from lineage_mesh.analysis.view import View
from lineage_mesh.api.graphql import batches
from lineage_mesh.api.graphql.cost import DEFAULT_LIMIT, SCAN
from lineage_mesh.api.graphql.objects import (
    Asset,
    Column,
    Info,
    Job,
    Run,
    asset_of,
    asset_page,
    job_of,
    job_page,
    lookup,
)
from lineage_mesh.api.graphql.values import AsOf, Freshness, Page, freshness_of
from lineage_mesh.api.graphql.walks import Walk, walk
from lineage_mesh.model.edges import FIRST_COLUMN, column_of
from lineage_mesh.model.errors import InvalidInputError, LineageError
from lineage_mesh.model.questions import Paged
from lineage_mesh.model.requests import Direction, EdgeFilter, Level, Selector


def _walk_field(direction: Direction) -> Any:
    async def resolve(
        info: Info,
        dataset: str,
        column: str | None = None,
        namespace: str | None = None,
        region: str | None = None,
        depth: int | None = None,
        level: Level | None = None,
        as_of: AsOf = None,
        indirect: bool = True,
        stale: bool = True,
        calls: bool = False,
    ) -> Walk | None:
        info.context.names.append(dataset)
        start = Selector(dataset, column, namespace, region)
        edges = EdgeFilter(
            as_of=as_of, exclude_indirect=not indirect, exclude_stale=not stale, include_calls=calls
        )
        return await walk(info.context, lambda view: find_start(view, start, level), direction, depth, edges)

    return lookup(
        f"All that is {direction} of an asset or column. A global name starts from all copies.", SCAN
    )(resolve)


async def _job(info: Info, name: str, namespace: str | None, region: str | None, as_of: AsOf) -> Job:
    info.context.names.append(name)
    found = await info.context.read(lambda view: browsing.find_job(view, name, namespace, region), as_of)
    return job_of(found, as_of)


@strawberry.type
class Query:
    upstream = _walk_field(Direction.UPSTREAM)
    downstream = _walk_field(Direction.DOWNSTREAM)

    @lookup("What every answer lacks at present. The response's `extensions` has the gaps of all its parts.")
    async def freshness(self, info: Info) -> Freshness:
        return freshness_of((await info.context.ask(lambda view: None, EdgeFilter()))[0])

    @lookup("By a full name or the end of one. A global name stands for its primary.", SCAN)
    async def asset(
        self,
        info: Info,
        name: str,
        namespace: str | None = None,
        region: str | None = None,
        as_of: AsOf = None,
    ) -> Asset | None:
        def work(view: View) -> browsing.NamedAsset:
            try:
                found, _ = find(view, Selector(name, None, namespace, region))
            except LineageError as error:
                error.field = "name"
                raise
            return browsing.name_assets(view, found.assets[:1])[0]

        info.context.names.append(name)
        _require(name, "name")
        return asset_of(await info.context.read(work, as_of), as_of)

    @lookup(
        "By name, without dropped ones. `search` is words that one of an asset's names must all hold.",
        10 * SCAN,
    )
    async def assets(
        self,
        info: Info,
        search: str | None = None,
        namespace: str | None = None,
        region: str | None = None,
        kind: str | None = None,
        as_of: AsOf = None,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
    ) -> Page[Asset] | None:
        paged, criteria = Paged(limit=limit, offset=offset), Criteria(search or "", region, namespace)
        found = await info.context.read(
            lambda view: batches.listing(view, browsing.list_assets(view, criteria, kind), paged), as_of
        )
        return asset_page(found, paged, as_of)

    @lookup(cost=SCAN)
    async def column(
        self,
        info: Info,
        dataset: str,
        name: str,
        namespace: str | None = None,
        region: str | None = None,
        as_of: AsOf = None,
    ) -> Column | None:
        def work(view: View) -> Column:
            found, _ = find(view, Selector(dataset, None, namespace, region))
            asset, key = (
                found.assets[0],
                column_of(start_at(view, found, name, None, "name").vertices).item(0),
            )
            spelled = view.column_name(asset, key) if key >= FIRST_COLUMN else name
            return Column(asset=asset_of(browsing.name_assets(view, [asset])[0], as_of), name=spelled)

        info.context.names.append(dataset)
        _require(dataset, "dataset")
        _require(name, "name")
        return await info.context.read(work, as_of)

    @lookup(cost=SCAN)
    async def job(
        self,
        info: Info,
        name: str,
        namespace: str | None = None,
        region: str | None = None,
        as_of: AsOf = None,
    ) -> Job | None:
        return await _job(info, name, namespace, region, as_of)

    @lookup("By name. `search` is words that the name must all hold.", 10 * SCAN)
    async def jobs(
        self,
        info: Info,
        search: str | None = None,
        namespace: str | None = None,
        region: str | None = None,
        as_of: AsOf = None,
        limit: int = DEFAULT_LIMIT,
        offset: int = 0,
    ) -> Page[Job] | None:
        paged, criteria = Paged(limit=limit, offset=offset), Criteria(search or "", region, namespace)
        return job_page(
            await info.context.read(lambda view: browsing.list_jobs(view, criteria), as_of), paged, as_of
        )

    @lookup("Null if the job has none with that id. The namespace and region are the job's.", SCAN)
    async def run(
        self,
        info: Info,
        job: str,
        id: str,
        namespace: str | None = None,
        region: str | None = None,
        as_of: AsOf = None,
    ) -> Run | None:
        return await (await _job(info, job, namespace, region, as_of)).run_with_id(info, id)


def _require(text: str, field: str) -> None:
    if not text:
        raise InvalidInputError("is empty", field=field)
