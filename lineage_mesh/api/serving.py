"""Turns operations into gRPC handlers and HTTP routes."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import grpc
import msgspec
from fastapi import APIRouter, Request, Response
from google.protobuf.message import Message
from msgspec import inspect

from lineage_mesh.api.grpc_services import Context, errors_as_statuses
from lineage_mesh.api.http import answers, documented, json_response
from lineage_mesh.api.operations import Operation, Q
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.rest import while_connected, with_plus
from lineage_mesh.model.errors import InvalidInputError, TooLargeError
from lineage_mesh.model.questions import Question
from lineage_mesh.wire.messages import to_fields, to_message
from lineage_mesh.wire.questions import fields_of, to_question

MAX_QUESTION_BYTES = 16 << 20


def question_in_message(kind: type[Q], message: Message) -> Q:
    if message.ByteSize() > MAX_QUESTION_BYTES:
        raise _too_large()
    try:
        fields = to_fields(message)
    except Exception:  # protobuf has no one error for a time out of range
        raise InvalidInputError("a time or a number is out of range") from None
    return to_question(kind, fields)


def question_in_url(kind: type[Q], request: Request) -> Q:
    values: dict[str, Any] = {}
    for name, value in request.query_params.multi_items():
        if name in fields_of(kind, inspect.VarTupleType):
            values.setdefault(name, []).append(value)
        elif value and (name, value) != ("depth", "all"):
            values[name] = with_plus(value) if name in fields_of(kind, inspect.DateTimeType) else value
    return to_question(kind, values)


async def json_body(request: Request) -> dict[str, Any]:
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_QUESTION_BYTES:
            raise _too_large()
    try:
        return msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidInputError(f"is not a JSON object: {error}", field="body") from None


def _too_large() -> TooLargeError:
    return TooLargeError(f"is over {MAX_QUESTION_BYTES >> 20} MiB", field="body")


def parameters(kind: type[Question]) -> list[dict[str, Any]]:
    """For the OpenAPI document."""
    listed = []
    for field in msgspec.structs.fields(kind):
        schema = _inlined(msgspec.json.schema(field.type))
        if isinstance(field.default, str | int | float):
            schema["default"] = field.default
        listed.append({"name": field.name, "in": "query", "required": field.required, "schema": schema})
    return listed


def _inlined(schema: dict[str, Any]) -> dict[str, Any]:
    """Without null, which a URL cannot say, and without references, which only an enum brings."""
    definitions = schema.pop("$defs", {})

    def inline(part: dict[str, Any]) -> dict[str, Any]:
        if "anyOf" in part:
            return inline(next(each for each in part.pop("anyOf") if each != {"type": "null"})) | part
        if "items" in part:
            part["items"] = inline(part["items"])
        return definitions[part.pop("$ref").rpartition("/")[2]] | part if "$ref" in part else part

    return inline(schema)


def operation_routes(queries: Queries, operations: Iterable[Operation[Any]]) -> APIRouter:
    router = APIRouter()
    for operation in operations:
        verb, path = operation.route.split()
        request: dict[str, Any] = (
            {"parameters": parameters(operation.question)}
            if verb == "GET"
            else {"requestBody": {**documented(operation.question), "required": True}}
        )
        router.add_api_route(
            path,
            _endpoint(queries, operation),
            methods=[verb],
            name=re.sub("(?<=.)(?=[A-Z])", "_", operation.rpc.name).lower(),
            description=operation.run.__doc__,
            responses=answers(operation.answer),
            openapi_extra=request,
        )
    return router


def _endpoint(queries: Queries, operation: Operation[Any]) -> Callable[..., Any]:
    async def endpoint(request: Request) -> Response:
        if request.method == "GET":
            question = question_in_url(operation.question, request)
        else:
            question = to_question(operation.question, await json_body(request))
        answer = operation.run(queries, question)
        return json_response(await (answer if operation.writes else while_connected(request, answer)))

    return endpoint


def operation_services(
    queries: Queries, operations: Iterable[Operation[Any]]
) -> dict[str, Callable[[grpc.aio.Server], None]]:
    services: dict[str, dict[str, Any]] = {}
    for operation in operations:
        services.setdefault(operation.rpc.service, {})[operation.rpc.name] = _handler(queries, operation)

    def adder(service: str) -> Callable[[grpc.aio.Server], None]:
        handlers = [grpc.method_handlers_generic_handler(service, services[service])]
        return lambda server: server.add_generic_rpc_handlers(handlers)

    return {service: adder(service) for service in services}


def _handler(queries: Queries, operation: Operation[Any]) -> Any:
    rpc = operation.rpc

    async def serve(request: Message, context: Context) -> Any:
        async with errors_as_statuses(context):
            answer = await operation.run(queries, question_in_message(operation.question, request))
            return await queries.in_thread(lambda: to_message(answer, rpc.response()))

    return grpc.unary_unary_rpc_method_handler(serve, rpc.request.FromString, rpc.response.SerializeToString)
