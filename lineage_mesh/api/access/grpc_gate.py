"""Puts the guard before every RPC.

gRPC would read a whole message before its handler ran. So each RPC is served as a stream, whose
messages are read only once the caller is admitted and there is room for them.
"""

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote

import grpc
import structlog
from google.protobuf.message import DecodeError

from lineage_mesh.api.access.guard import Guard
from lineage_mesh.api.access.limits import Slots, Turns
from lineage_mesh.api.access.rules import QUERIES, RULES, Need
from lineage_mesh.api.access.visits import CANCELLED, OK, Visit, current_visit, rpc_failure
from lineage_mesh.api.grpc_services import Context, fail
from lineage_mesh.model.errors import InvalidInputError, LineageError, UnavailableError

T = TypeVar("T")
_NO_LIMIT = nullcontext()
_SMALL_BYTES = 1 << 20

log = structlog.get_logger()


class _StalledError(Exception):
    """Passes the handler by, so that its answer and its place are freed before the client is told."""


class _Waits:
    """For clients. They are looked at from time to time, so that no call pays for a timer."""

    def __init__(self) -> None:
        self._since: dict[asyncio.Task[Any] | None, float] = {}

    async def on(self, client: Awaitable[T]) -> T:
        task = asyncio.current_task()
        self._since[task] = time.monotonic()
        try:
            return await client
        except asyncio.CancelledError:
            if task and task not in self._since and not task.uncancel():
                raise _StalledError from None
            raise
        finally:
            self._since.pop(task, None)

    def end_those_over(self, seconds: float) -> None:
        for task, since in list(self._since.items()):
            if task and time.monotonic() - since > seconds:
                del self._since[task]
                task.cancel()


class _Impatient:
    """A context that gives up on a client which does not read, so that its answer is not held for ever."""

    def __init__(self, context: Context, waits: _Waits) -> None:
        self._context = context
        self._waits = waits

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def write(self, message: object) -> Awaitable[None]:
        return self._waits.on(self._context.write(message))


class _Timing:
    """Of a call, or of the latest message in a stream of requests."""

    def __init__(self, operation: str) -> None:
        self.operation = operation
        self.started = time.monotonic()
        self.awaits_next = False  # every message so far has been counted


class GrpcGate(grpc.aio.ServerInterceptor):
    def __init__(self, guard: Guard) -> None:
        limits = guard.limits
        self._guard = guard
        self._waits = _Waits()
        self._handlers: dict[str, Any] = {}
        # By need, so that callers of one kind cannot crowd out the others.
        self._calls = {need: Slots(limits.grpc_calls, "grpc_calls") for need in (*Need, None)}
        self._uploads = {need: Turns(limits.grpc_uploads, "grpc_uploads") for need in (*Need, None)}
        self._streams = {need: Turns(limits.grpc_streams, "grpc_streams") for need in (*Need, None)}

    async def end_stalled(self) -> None:
        while True:
            await asyncio.sleep(self._guard.limits.patrol_seconds)
            self._waits.end_those_over(self._guard.limits.transfer_seconds)

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        method = handler_call_details.method
        if method not in self._handlers:
            if (handler := await continuation(handler_call_details)) is None:
                return None
            self._handlers[method] = self._guarded(method.removeprefix("/"), handler)
        return self._handlers[method]

    def _guarded(self, operation: str, handler: Any) -> Any:
        serve = partial(self._serve_noting_outcome, operation, handler)

        async def behaviour(_: object, context: Context) -> Any:
            try:
                return await serve(context)
            except (grpc.aio.BaseError, asyncio.CancelledError) as error:
                # gRPC keeps it in a cycle, where its frames would keep the request until a rare collection.
                error.__traceback__ = error.__context__ = None
                raise

        kind = grpc.stream_stream_rpc_method_handler
        if not handler.response_streaming:
            kind = grpc.stream_unary_rpc_method_handler
        return kind(behaviour, response_serializer=handler.response_serializer)

    async def _serve_noting_outcome(self, operation: str, handler: Any, context: Context) -> Any:
        visit = _visit(operation, context) if self._guard.is_active else None
        current_visit.set(visit)  # each call has a task of its own
        timing, outcome = _Timing(operation), OK
        try:
            return await self._serve(timing, handler, context, visit)
        except BaseException as error:
            outcome = CANCELLED if isinstance(error, asyncio.CancelledError) else LineageError.code
            raise
        finally:
            outcome = rpc_failure.get() or outcome
            if not timing.awaits_next or outcome not in (OK, CANCELLED):
                self._guard.meter.record(operation, outcome, timing.started)
            if visit:
                visit.outcome = outcome
                self._guard.record(visit)

    async def _serve(self, timing: _Timing, handler: Any, context: Context, visit: Visit | None) -> Any:
        operation = timing.operation
        need, is_query = RULES.get(operation), operation in QUERIES
        try:
            if visit:
                await self._guard.admit(visit)
            with self._calls[need]:
                if handler.request_streaming:
                    return await _call(handler, self._each_request(timing, handler, context, visit), context)
                async with self._guard.queries if is_query else _NO_LIMIT:
                    # A message's size is not known until it is all here, so only so many are read at once.
                    async with self._uploads[need]:
                        request = _decoded(handler, await self._waits.on(context.read()))
                    if visit and need != Need.INGEST:
                        visit.request = request
                    return await _call(
                        handler, request, _Impatient(context, self._waits) if need == Need.READ else context
                    )
        except LineageError as error:
            refusal = error.detached()
        except _StalledError:
            seconds = self._guard.limits.transfer_seconds
            refusal = UnavailableError(f"the client took over {seconds:g} s to send or to read a message")
        except grpc.aio.BaseError:
            raise
        except NotImplementedError:
            return await context.abort(grpc.StatusCode.UNIMPLEMENTED)
        except Exception as error:  # gRPC would send its message, which may name anything
            log.exception("rpc_failed", operation=operation)
            refusal = LineageError(f"the server failed ({type(error).__name__}); its log says where")
        self._guard.count_refusal(refusal.code)
        return await fail(context, refusal)

    async def _each_request(
        self, timing: _Timing, handler: Any, context: Context, visit: Visit | None
    ) -> AsyncIterator[Any]:
        """Each is admitted and recorded by itself, as a stream may outlast a token.

        A stream of small messages takes no turn, or emitters that keep one open would shut out the rest.
        """
        need, may_be_large = RULES.get(timing.operation), True
        while True:
            async with self._streams[need] if may_be_large else _NO_LIMIT:
                data = await context.read()
            if not isinstance(data, bytes):
                return
            timing.started, timing.awaits_next = time.monotonic(), False
            may_be_large = len(data) > _SMALL_BYTES
            if visit and visit.is_recorded:
                visit.begin_again()
                await self._guard.admit(visit)
            yield _decoded(handler, data)
            self._guard.meter.record(timing.operation, OK, timing.started)
            timing.awaits_next = True
            if visit:
                self._guard.record(visit)


def _decoded(handler: Any, data: object) -> Any:
    if not isinstance(data, bytes):
        raise InvalidInputError("is missing", field="request")
    try:
        return handler.request_deserializer(data) if handler.request_deserializer else data
    except DecodeError:
        raise InvalidInputError("is not the protobuf message that this call takes", field="request") from None


async def _call(handler: Any, request: Any, context: "Context | _Impatient") -> Any:
    behaviour = handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream
    result = behaviour(request, context)
    if not inspect.isasyncgen(result):
        return await result
    async for response in result:
        await context.write(response)
    return None


def _visit(operation: str, context: Context) -> Visit:
    metadata: Any = context.invocation_metadata() or ()
    authorization = next((value for key, value in metadata if key == "authorization"), "")
    peer = unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
    proven = context.auth_context()
    names = (*proven.get("x509_subject_alternative_name", ()), *proven.get("x509_common_name", ()))
    return Visit(operation, peer, authorization, tuple(name.decode(errors="replace") for name in names))
