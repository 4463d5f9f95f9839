"""GET and POST /graphql. There is no page to explore it with, as those load from a CDN."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from typing import Any, TypeVar

import msgspec
from fastapi import APIRouter, Request, Response

from lineage_mesh.api.access.settings import LimitSettings
from lineage_mesh.api.access.visits import current_visit
from lineage_mesh.api.graphql.messages import GraphqlRequest, GraphqlResponse, error_entry
from lineage_mesh.api.http import documented, json_response
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.rest import while_connected
from lineage_mesh.api.serving import json_body
from lineage_mesh.model.errors import InvalidInputError, LineageError, TooLargeError

T = TypeVar("T")
_THREADS = ThreadPoolExecutor(8, "graphql")
_FIELDS = ("query", "variables", "operationName")


def graphql_routes(queries: Queries, limits: LimitSettings) -> APIRouter:
    router = APIRouter()
    responses: dict[int | str, dict[str, Any]] = {it: documented(GraphqlResponse) for it in (200, "4XX")}

    async def answer(request: Request) -> Response:
        try:
            asked = await _read(request)
        except LineageError as error:
            return json_response(
                {"errors": [error_entry(error)]}, 413 if isinstance(error, TooLargeError) else 400
            )
        loop = asyncio.get_running_loop()
        response: Response = await while_connected(
            request, _apart(lambda: _execution().respond(asked, queries, limits, loop))
        )
        return response

    @router.post(
        "/graphql",
        responses=responses,
        openapi_extra={"requestBody": {**documented(GraphqlRequest), "required": True}},
    )
    async def post_graphql(request: Request) -> Response:
        """Assets, columns, jobs, runs and walks. `extensions` says what the answer covers and lacks."""
        return await answer(request)

    @router.get(
        "/graphql",
        responses=responses,
        openapi_extra={
            "parameters": [{"name": it, "in": "query", "schema": {"type": "string"}} for it in _FIELDS]
        },
    )
    async def get_graphql(request: Request) -> Response:
        """The same, with `variables` as JSON text. Without a `query`, the schema as plain text."""
        if "query" in request.query_params:
            return await answer(request)
        return Response(
            await queries.in_thread(lambda: _execution().SCHEMA.as_str() + "\n"), media_type="text/plain"
        )

    return router


def _execution() -> Any:
    return import_module(f"{__package__}.execution")


async def _read(request: Request) -> GraphqlRequest:
    given: dict[str, Any] = (
        await json_body(request) if request.method == "POST" else dict(request.query_params)
    )
    try:
        if isinstance(variables := given.get("variables"), str):
            given["variables"] = msgspec.json.decode(variables or "null")
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidInputError(f"is not JSON: {error}", field="variables") from None
    try:
        asked = msgspec.convert(given, GraphqlRequest)
    except msgspec.ValidationError as error:
        raise InvalidInputError(f'must be like {{"query": "{{ … }}"}}: {error}', field="request") from None
    if visit := current_visit.get():
        # Without its padding, which would push the rest out of the log.
        visit.request = {**msgspec.to_builtins(asked), "query": " ".join(asked.query[: 1 << 16].split())}
    return asked


async def _apart(start: Callable[[], Awaitable[T]]) -> T:
    """On a loop and a thread of its own: a large answer is seconds of Python, which must not stall others."""
    given_up: Future[None] = Future()

    async def run() -> T:
        work, watch = asyncio.ensure_future(start()), asyncio.wrap_future(given_up)
        watch.add_done_callback(lambda _: work.cancel())
        try:
            return await work
        finally:
            watch.cancel()  # while its loop is still open

    try:
        return await asyncio.wrap_future(
            _THREADS.submit(contextvars.copy_context().run, lambda: asyncio.run(run()))
        )
    finally:
        given_up.cancel()
