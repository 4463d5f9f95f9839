"""QueryService and AdminService over gRPC."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any, TypeAlias

import grpc
import msgspec
from google.protobuf.message import Message

from lineage_mesh.api.access.visits import rpc_failure
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.answers import Summary, summary_fields
from lineage_mesh.model.errors import InvalidInputError, LineageError
from lineage_mesh.model.requests import Direction, EdgeFilter, Level, Selector
from lineage_mesh.model.subgraph import Lineage, Subgraph
from lineage_mesh.v1 import admin_pb2, query_pb2
from lineage_mesh.v1.graph_pb2 import ENCODING_COLUMNS, GraphChunk
from lineage_mesh.wire.graphs import column_chunks, row_chunks
from lineage_mesh.wire.messages import to_message
from lineage_mesh.wire.statuses import to_status

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

_DIRECTIONS = {
    query_pb2.DIRECTION_UPSTREAM: Direction.UPSTREAM,
    query_pb2.DIRECTION_DOWNSTREAM: Direction.DOWNSTREAM,
}
_LEVELS = {query_pb2.LEVEL_TABLE: Level.TABLE, query_pb2.LEVEL_COLUMN: Level.COLUMN}
_CHEAP_EDGES = 20_000


async def abort(context: Context, status: grpc.Status) -> None:
    await context.abort(status.code, status.details or "", status.trailing_metadata)


async def fail(context: Context, error: LineageError, extra: Message | None = None) -> None:
    rpc_failure.set(error.code)
    await abort(context, to_status(error, extra))


@asynccontextmanager
async def errors_as_statuses(context: Context) -> AsyncIterator[None]:
    try:
        yield
    except LineageError as error:
        await fail(context, error)


def optional(message: Any, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def optional_time(message: Any, field: str) -> datetime | None:
    try:
        return getattr(message, field).ToDatetime(UTC) if message.HasField(field) else None
    except (ValueError, OverflowError):
        raise InvalidInputError("is out of range", field=field) from None


def _selector(message: query_pb2.Selector) -> Selector:
    return Selector(**{name: getattr(message, name) or None for name in Selector.__struct_fields__})


def _level(request: query_pb2.WalkRequest | query_pb2.ListEdgesRequest) -> Level | None:
    if request.level and request.level not in _LEVELS:
        raise InvalidInputError("must be LEVEL_TABLE or LEVEL_COLUMN", field="level")
    return _LEVELS.get(request.level)


def _filter(message: query_pb2.EdgeFilter) -> EdgeFilter:
    return EdgeFilter(
        as_of=optional_time(message, "as_of"),
        exclude_indirect=message.exclude_indirect,
        exclude_stale=message.exclude_stale,
        include_calls=message.include_calls,
    )


def _summary(answer: Summary) -> query_pb2.Summary:
    return query_pb2.Summary(**msgspec.to_builtins(summary_fields(answer), builtin_types=[datetime]))


def _chunks(graph: Subgraph, encoding: int, *, with_nodes: bool = True) -> Iterator[GraphChunk]:
    return column_chunks(graph) if encoding == ENCODING_COLUMNS else row_chunks(graph, with_nodes=with_nodes)


class QueryService:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    async def Walk(self, request: query_pb2.WalkRequest, context: Context) -> None:
        async with errors_as_statuses(context):
            if request.direction not in _DIRECTIONS:
                raise InvalidInputError(
                    "must be DIRECTION_UPSTREAM or DIRECTION_DOWNSTREAM", field="direction"
                )
            answer = await self._queries.walk(
                _selector(request.start),
                _DIRECTIONS[request.direction],
                optional(request, "depth"),
                _level(request),
                _filter(request.filter),
            )
            await self._send(context, query_pb2.WalkResponse, answer, request.encoding)

    async def FindPath(self, request: query_pb2.FindPathRequest, context: Context) -> None:
        async with errors_as_statuses(context):
            ends = _selector(request.source), _selector(request.target)
            answer = await self._queries.path(*ends, optional(request, "depth"), _filter(request.filter))
            await self._send(context, query_pb2.FindPathResponse, answer, request.encoding)

    async def ListEdges(self, request: query_pb2.ListEdgesRequest, context: Context) -> None:
        async with errors_as_statuses(context):
            level = _level(request) or Level.TABLE
            summary, pages = await self._queries.edges(level, _filter(request.filter))
            await context.write(query_pb2.ListEdgesResponse(summary=_summary(summary)))
            chunks = (chunk for page in pages for chunk in _chunks(page, request.encoding, with_nodes=False))
            async for chunk in self._queries.stream(chunks):
                await context.write(query_pb2.ListEdgesResponse(chunk=chunk))

    async def GetImpact(self, request: query_pb2.GetImpactRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            depth, limit = optional(request, "depth"), optional(request, "limit")
            start, edges = _selector(request.start), _filter(request.filter)
            answer = await self._queries.impact(start, depth, edges, limit, request.offset)
            return to_message(answer, query_pb2.GetImpactResponse())

    async def Search(self, request: query_pb2.SearchRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            limit = optional(request, "limit")
            answer = await self._queries.search(
                request.text, request.region, limit, request.offset, columns=request.columns
            )
            return to_message(answer, query_pb2.SearchResponse())

    async def GetAsset(self, request: query_pb2.GetAssetRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            edges = EdgeFilter(as_of=optional_time(request, "as_of"))
            return to_message(
                await self._queries.asset(_selector(request.asset), edges), query_pb2.GetAssetResponse()
            )

    async def Resolve(self, request: query_pb2.ResolveRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            edges = EdgeFilter(as_of=optional_time(request, "as_of"))
            answer = await self._queries.resolve(_selector(request.asset), edges)
            return to_message(answer, query_pb2.ResolveResponse())

    async def ListIdentityProblems(
        self, request: query_pb2.ListIdentityProblemsRequest, context: Context
    ) -> Any:
        async with errors_as_statuses(context):
            limit = optional(request, "limit")
            answer = await self._queries.identity_problems(request.reason, limit, request.offset)
            return to_message(answer, query_pb2.ListIdentityProblemsResponse())

    async def GetStatus(self, request: query_pb2.GetStatusRequest, context: Context) -> Any:
        return to_message(await self._queries.status(), query_pb2.GetStatusResponse())

    async def _send(self, context: Context, response: Any, answer: Lineage, encoding: int) -> None:
        first = response(summary=_summary(answer))
        for call in answer.dependencies:
            to_message(call, first.dependencies.add())
        await context.write(first)
        cheap = encoding == ENCODING_COLUMNS and len(answer.graph.edge_source) < _CHEAP_EDGES
        messages = (response(chunk=chunk) for chunk in _chunks(answer.graph, encoding))
        async for message in self._queries.stream(messages, cheap=cheap):
            await context.write(message)


class AdminService:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    async def ListProblems(self, request: admin_pb2.ListProblemsRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            return to_message({"problems": await self._queries.problems()}, admin_pb2.ListProblemsResponse())

    async def ReloadCatalog(self, request: admin_pb2.ReloadCatalogRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            return admin_pb2.ReloadCatalogResponse(changes=await self._queries.reload_catalog())

    async def RefreshCatalogs(self, request: admin_pb2.RefreshCatalogsRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            selector = _selector(request.asset) if request.HasField("asset") else None
            return to_message(
                await self._queries.refresh_catalogs(selector), admin_pb2.RefreshCatalogsResponse()
            )
