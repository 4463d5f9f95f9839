"""The query routes. FastAPI reads their annotations to check parameters and to write the OpenAPI document."""

import asyncio
import json
import re
from collections.abc import Awaitable, Iterable, Iterator
from typing import Annotated, TypeVar

import msgspec
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from starlette.requests import ClientDisconnect

from lineage_mesh.api.http import answers, json_response
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.answers import (
    AssetDetails,
    Edge,
    Gap,
    IdentityProblems,
    Impact,
    Node,
    Refreshed,
    Resolution,
    SearchResults,
    Status,
    Summary,
    summary_fields,
)
from lineage_mesh.model.requests import Direction, EdgeFilter, Level, Selector
from lineage_mesh.model.subgraph import Lineage
from lineage_mesh.model.times import parse_time
from lineage_mesh.wire.json_rows import json_elements, json_lines

T = TypeVar("T")
_ROWS_PER_PIECE = 512
_JSON_LINES = "application/x-ndjson"


class Graph(Summary, frozen=True, kw_only=True):
    """Nodes in order of depth, the start included, and the edges between them."""

    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    dependencies: tuple[Edge, ...]


class Problems(msgspec.Struct):
    problems: list[Gap]


class Reloaded(msgspec.Struct):
    changes: int


def with_plus(time: str) -> str:
    """An unescaped + in a URL arrives as a space."""
    return re.sub(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)", r"\1+", time)


class _AsOf(BaseModel):
    model_config = ConfigDict(extra="forbid")

    as_of: str | None = Field(None, description="An ISO 8601 time; UTC unless it has a zone.")

    def edge_filter(self, *, indirect: bool = True, stale: bool = True, calls: bool = False) -> EdgeFilter:
        as_of = parse_time(with_plus(self.as_of), "as_of") if self.as_of else None
        return EdgeFilter(
            as_of=as_of, exclude_indirect=not indirect, exclude_stale=not stale, include_calls=calls
        )


class _Filtered(_AsOf):
    indirect: bool = Field(True, description="Whether to follow indirect edges.")
    stale: bool = Field(True, description="Whether to follow stale edges.")
    calls: bool = Field(False, description="Whether to follow calls that carry no known data.")

    @property
    def edges(self) -> EdgeFilter:
        return self.edge_filter(indirect=self.indirect, stale=self.stale, calls=self.calls)


class _Bounded(_Filtered):
    depth: Annotated[int | None, BeforeValidator(lambda text: None if text in ("", "all") else text)] = None


class AssetParameters(_AsOf):
    dataset: str | None = Field(None, description="A full name, the end of one, or a global name.")
    namespace: str | None = None
    region: str | None = None


class _Start(_Bounded, AssetParameters):
    column: str | None = None
    column_fqn: str | None = Field(None, description="DATASET.COLUMN, instead of those two.")

    @property
    def start(self) -> Selector:
        return Selector(self.dataset, self.column, self.namespace, self.region, self.column_fqn)


class WalkParameters(_Start):
    level: Level | None = None
    max_edges: int | None = Field(None, description="Stops at the last hop that fits, and reports a gap.")


class ImpactParameters(_Start):
    limit: int | None = None
    offset: int = 0


class PathParameters(_Bounded):
    source: str | None = None
    source_column: str | None = None
    source_namespace: str | None = None
    source_region: str | None = None
    source_column_fqn: str | None = None
    target: str | None = None
    target_column: str | None = None
    target_namespace: str | None = None
    target_region: str | None = None
    target_column_fqn: str | None = None

    def end(self, which: str) -> Selector:
        others = (getattr(self, f"{which}_{name}") for name in Selector.__struct_fields__[1:])
        return Selector(getattr(self, which), *others)


class EdgeParameters(_Filtered):
    level: Level = Level.TABLE


class SearchParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    columns: bool = Field(False, description="Finds the columns that have lineage instead.")
    region: str | None = None
    limit: int | None = None
    offset: int = 0


class ProblemParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    reason: str | None = None
    limit: int | None = None
    offset: int = 0


class RefreshParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    dataset: str | None = None
    namespace: str | None = None
    region: str | None = None


def query_routes(queries: Queries) -> APIRouter:
    router = APIRouter(prefix="/v1")

    def graph_response(answer: Lineage) -> Response:
        pieces = _graph_json(answer)
        if len(answer.edges) + len(answer.nodes) < _ROWS_PER_PIECE:
            return Response(b"".join(pieces), media_type="application/json")
        return StreamingResponse(queries.stream(pieces), media_type="application/json")

    async def walk(request: Request, direction: Direction, given: WalkParameters) -> Response:
        answer = queries.walk(given.start, direction, given.depth, given.level, given.edges, given.max_edges)
        return graph_response(await while_connected(request, answer))

    @router.get("/lineage/upstream", responses=answers(Graph))
    async def upstream(request: Request, given: Annotated[WalkParameters, Query()]) -> Response:
        """Everything that feeds an asset or column."""
        return await walk(request, Direction.UPSTREAM, given)

    @router.get("/lineage/downstream", responses=answers(Graph))
    async def downstream(request: Request, given: Annotated[WalkParameters, Query()]) -> Response:
        """Everything that an asset or column feeds."""
        return await walk(request, Direction.DOWNSTREAM, given)

    @router.get("/lineage/path", responses=answers(Graph))
    async def path(request: Request, given: Annotated[PathParameters, Query()]) -> Response:
        """A shortest path along the flow of data. It has no nodes if there is none."""
        answer = queries.path(given.end("source"), given.end("target"), given.depth, given.edges)
        return graph_response(await while_connected(request, answer))

    @router.get("/lineage/impact-report", responses=answers(Impact))
    async def impact_report(request: Request, given: Annotated[ImpactParameters, Query()]) -> Response:
        """Exact counts of what is downstream, and a page of the assets."""
        answer = queries.impact(given.start, given.depth, given.edges, given.limit, given.offset)
        return json_response(await while_connected(request, answer))

    @router.get("/lineage/edges", responses=answers(Edge, _JSON_LINES))
    async def edges(request: Request, given: Annotated[EdgeParameters, Query()]) -> Response:
        """Every edge, one to a line. The X-Lineage-Summary header says what the answer covers."""
        summary, pages = await while_connected(request, queries.edges(given.level, given.edges))
        lines = (piece for page in pages for piece in json_lines(page.edges, _ROWS_PER_PIECE))
        return StreamingResponse(
            queries.stream(lines), headers=summary_header(summary), media_type=_JSON_LINES
        )

    @router.get("/search", responses=answers(SearchResults))
    async def search(request: Request, given: Annotated[SearchParameters, Query()]) -> Response:
        """Assets and jobs whose names hold every word of a text."""
        answer = queries.search(given.text, given.region, given.limit, given.offset, columns=given.columns)
        return json_response(await while_connected(request, answer))

    @router.get("/asset", responses=answers(AssetDetails))
    async def asset(request: Request, given: Annotated[AssetParameters, Query()]) -> Response:
        """Names, schema, owners, tags, quality, writers and readers of an asset."""
        selector = Selector(given.dataset, None, given.namespace, given.region)
        return json_response(await while_connected(request, queries.asset(selector, given.edge_filter())))

    @router.get("/resolve", responses=answers(Resolution))
    async def resolve(request: Request, given: Annotated[AssetParameters, Query()]) -> Response:
        """Every name and copy of an asset, with the evidence."""
        selector = Selector(given.dataset, None, given.namespace, given.region)
        return json_response(await while_connected(request, queries.resolve(selector, given.edge_filter())))

    @router.get("/resolve/problems", responses=answers(IdentityProblems))
    async def identity_problems(request: Request, given: Annotated[ProblemParameters, Query()]) -> Response:
        """Conflicts, look-alikes that nothing joins, and inputs that nothing writes."""
        answer = queries.identity_problems(given.reason, given.limit, given.offset)
        return json_response(await while_connected(request, answer))

    @router.get("/status", responses=answers(Status))
    async def status() -> Response:
        """Every region's freshness."""
        return json_response(await queries.status())

    @router.get("/problems", responses=answers(Problems))
    async def problems() -> Response:
        """What needs an operator."""
        return json_response(Problems(await queries.problems()))

    @router.post("/catalog/reload", responses=answers(Reloaded))
    async def reload_catalog() -> Response:
        """Reads the catalog file now, and answers once queries see it."""
        return json_response(Reloaded(await queries.reload_catalog()))

    @router.post("/catalog/refresh", responses=answers(Refreshed))
    async def refresh_catalogs(given: Annotated[RefreshParameters, Query()]) -> Response:
        """Asks the live catalogs now, about one asset or everything, and answers once queries see it."""
        selector = Selector(given.dataset, None, given.namespace, given.region)
        return json_response(await queries.refresh_catalogs(None if selector == Selector() else selector))

    return router


async def while_connected(request: Request, answer: Awaitable[T]) -> T:
    """Cancels the query if the client hangs up."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    query, watch = asyncio.ensure_future(answer), asyncio.create_task(hang_up())
    try:
        await asyncio.wait([query, watch], return_when=asyncio.FIRST_COMPLETED)
        if not query.done():
            raise ClientDisconnect
        return query.result()
    finally:
        query.cancel()
        watch.cancel()


def _graph_json(answer: Lineage) -> Iterator[bytes]:
    yield msgspec.json.encode(summary_fields(answer))[:-1]
    tables: dict[bytes, Iterable[object]] = {
        b"nodes": answer.nodes,
        b"edges": answer.edges,
        b"dependencies": answer.dependencies,
    }
    for name, rows in tables.items():
        yield b',"%s":[' % name
        yield from json_elements(rows, _ROWS_PER_PIECE)
        yield b"]"
    yield b"}"


def summary_header(summary: Summary) -> dict[str, str]:
    """Short, and in ASCII with escapes, whatever the names in it hold."""
    fields = msgspec.to_builtins(summary)
    fields["gaps"] = [{**gap, "subject": gap["subject"][:100]} for gap in fields["gaps"][:8]]
    for region in fields["regions"]:
        del region["logs"]
    return {"X-Lineage-Summary": json.dumps(fields, separators=(",", ":")).replace("\x7f", "\\u007f")}
