"""The change stream over gRPC and REST."""

from contextlib import aclosing
from typing import Any

import grpc
from fastapi import APIRouter, Request, Response
from msgspec.structs import replace

from lineage_mesh.api.access.guard import Guard
from lineage_mesh.api.access.limits import Slots
from lineage_mesh.api.access.visits import current_visit
from lineage_mesh.api.grpc_services import Context, errors_as_statuses
from lineage_mesh.api.http import answers, json_response
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.rest import while_connected
from lineage_mesh.api.serving import parameters, question_in_message, question_in_url
from lineage_mesh.api.watching.stream import ChangeStream
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.watching import ChangePage, PollQuestion, WatchQuestion
from lineage_mesh.v1.watch_pb2 import WatchRequest, WatchResponse
from lineage_mesh.v1.watch_pb2_grpc import add_WatchServiceServicer_to_server
from lineage_mesh.wire.messages import to_message

_HEARTBEAT_SECONDS = 15.0


class WatchService:
    """Watchers wait for long, so they have a limit of their own and take no query's turn."""

    def __init__(self, queries: Queries, guard: Guard) -> None:
        self._queries = queries
        self._stream = ChangeStream(queries, self._readmit)
        self._guard = guard
        self._watchers = Slots(guard.limits.watchers, "watchers")

    def close(self) -> None:
        """Ends every watch, or the server would wait for them."""
        self._stream.closing.set()

    def add_to(self, server: grpc.aio.Server) -> None:
        add_WatchServiceServicer_to_server(self, server)

    async def Watch(self, request: WatchRequest, context: Context) -> None:
        async with errors_as_statuses(context):
            question = question_in_message(WatchQuestion, request)
            with self._watchers:
                async with aclosing(self._stream.pages(question, _HEARTBEAT_SECONDS)) as pages:
                    async for page in pages:
                        messages = (to_message(piece, WatchResponse()) for piece in page.pieces())
                        async for message in self._queries.stream(messages):
                            await context.write(message)
            raise UnavailableError("the server is stopping; resume from the last cursor")

    def routes(self) -> APIRouter:
        router = APIRouter()
        documented: dict[str, Any] = {"parameters": parameters(PollQuestion)}

        @router.get("/v1/watch", responses=answers(ChangePage), openapi_extra=documented)
        async def watch(request: Request) -> Response:
            """The changes after `cursor`, or after now. It waits up to `wait_seconds` for some."""
            question = question_in_url(PollQuestion, request)
            with self._watchers:
                return json_response(await while_connected(request, self._poll(question)))

        return router

    async def _poll(self, question: PollQuestion) -> ChangePage:
        async with aclosing(self._stream.pages(question, question.wait_seconds)) as pages:
            first = await anext(pages)
            if first.changes or not question.wait_seconds:
                return first
            return replace(await anext(pages, first), previous=first.previous)

    async def _readmit(self) -> None:
        """A watch may outlast its token, or its grants."""
        if visit := current_visit.get():
            await self._guard.confirm(visit)
