"""Puts the guard before every HTTP route."""

import asyncio
import time
from contextlib import AsyncExitStack

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineage_mesh.api.access.guard import Guard
from lineage_mesh.api.access.rules import QUERIES
from lineage_mesh.api.access.visits import CANCELLED, OK, Visit, current_visit
from lineage_mesh.api.http import error_code, error_response
from lineage_mesh.model.errors import LineageError
from lineage_mesh.web.routes import route_of

CERTIFICATE = "certificate"  # the key, in a request's state, of the names in the client's


def guarded_app(app: ASGIApp, guard: Guard) -> ASGIApp:
    async def run(scope: Scope, receive: Receive, send: Send, operation: str, visit: Visit | None) -> None:
        async with AsyncExitStack() as held:
            try:
                if visit:
                    await guard.admit(visit)
                if operation in QUERIES:
                    await held.enter_async_context(guard.queries)
            except LineageError as error:
                guard.count_refusal(error.code)
                return await error_response(error)(scope, receive, send)
            return await app(scope, receive, send)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        operation, started, outcome = f"{scope['method']} {route_of(scope)}", time.monotonic(), OK
        visit = _visit(operation, scope) if guard.is_active else None

        async def send_noting_outcome(message: Message) -> None:
            nonlocal outcome
            if message["type"] == "http.response.start" and message["status"] >= 400:
                outcome = error_code(message["status"])
            await send(message)

        mark = current_visit.set(visit)
        try:
            if visit or operation in QUERIES:
                await run(scope, receive, send_noting_outcome, operation, visit)
            else:
                await app(scope, receive, send_noting_outcome)
        except BaseException as error:
            outcome = CANCELLED if isinstance(error, asyncio.CancelledError) else LineageError.code
            raise
        finally:
            current_visit.reset(mark)
            guard.meter.record(operation, outcome, started)
            if visit:
                if outcome != OK:  # GraphQL notes the errors that it sends with a 200
                    visit.outcome = outcome
                guard.record(visit)

    return serve


def _visit(operation: str, scope: Scope) -> Visit:
    authorization = next((value for name, value in scope["headers"] if name == b"authorization"), b"")
    return Visit(
        operation,
        scope["client"][0] if scope["client"] else "",
        authorization.decode("latin-1"),
        scope["state"].get(CERTIFICATE, ()),
        request=scope["query_string"],
    )
