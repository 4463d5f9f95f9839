"""What all HTTP routes share: JSON answers, errors, and the OpenAPI document."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from lineage_mesh import __version__
from lineage_mesh.model.answers import Ref
from lineage_mesh.model.errors import (
    AmbiguousNameError,
    CursorLostError,
    ForbiddenError,
    InvalidInputError,
    LineageError,
    NotFoundError,
    RateLimitedError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)

_STATUSES = {
    InvalidInputError.code: 400,
    NotFoundError.code: 404,
    AmbiguousNameError.code: 409,
    CursorLostError.code: 410,
    TooLargeError.code: 413,
    UnauthenticatedError.code: 401,
    ForbiddenError.code: 403,
    RateLimitedError.code: 429,
    UnavailableError.code: 503,
}
_CODES = {status: code for code, status in _STATUSES.items()} | {499: "cancelled"}
_SCHEMA_PATH = "#/components/schemas/{name}"
_documented: set[type] = set()


class Error(msgspec.Struct):
    error: str
    message: str
    field: str | None = None
    candidates: tuple[Ref, ...] = ()


def json_response(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def documented(kind: type, media_type: str = "application/json") -> dict[str, Any]:
    """An OpenAPI response or request body that holds a struct."""
    _documented.add(kind)
    schema = {"$ref": _SCHEMA_PATH.format(name=kind.__name__)}
    return {"description": kind.__doc__ or kind.__name__, "content": {media_type: {"schema": schema}}}


def answers(kind: type, media_type: str = "application/json") -> dict[int | str, dict[str, Any]]:
    return {200: documented(kind, media_type), "4XX": documented(Error)}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        _, schemas = msgspec.json.schema_components(sorted(_documented, key=str), ref_template=_SCHEMA_PATH)
        document.setdefault("components", {}).setdefault("schemas", {}).update(schemas)
        document["components"]["securitySchemes"] = {"bearer": {"type": "http", "scheme": "bearer"}}
        document["security"] = [{"bearer": []}, {}]
        return document


def new_app() -> FastAPI:
    # No docs pages, as they load from a CDN; no redirects, as a client may follow one with a bodiless GET.
    app = _App(
        title="lineage-mesh", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False
    )
    for kind in (LineageError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, _on_error)
    return app


def with_shortcuts(app: FastAPI, routers: Sequence[APIRouter]) -> ASGIApp:
    """Calls the routers' POST endpoints, which take only the request, past FastAPI's layers.

    Those are a noticeable part of what an event costs.
    """
    routes = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
    endpoints = {route.path: route.endpoint for route in routes if route.methods == {"POST"}}

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        endpoint = endpoints.get(scope["path"]) if scope.get("method") == "POST" else None
        if endpoint is None:
            return await app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await endpoint(request)
        except (LineageError, ClientDisconnect) as error:
            response = await _on_error(request, error)
        await response(scope, receive, send)
        return None

    return serve


def error_response(error: LineageError) -> Response:
    body = Error(error.code, str(error), error.field, error.candidates)
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, UnauthenticatedError) else None
    if isinstance(error, UnavailableError):
        headers = {"Retry-After": str(math.ceil(error.retry_seconds))}
    return json_response(body, _STATUSES.get(error.code, 500), headers)


def error_code(status: int) -> str:
    return _CODES.get(status, InvalidInputError.code if status < 500 else LineageError.code)


async def _on_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        reason = (
            "is not a parameter of this route" if problem["type"] == "extra_forbidden" else problem["msg"]
        )
        error = InvalidInputError(reason, field=str(problem["loc"][-1]))
    if isinstance(error, LineageError):
        return error_response(error)
    if isinstance(error, HTTPException):
        code = NotFoundError.code if error.status_code == 404 else InvalidInputError.code
        message = (
            f"{request.method} {request.url.path}: {error.detail}; /openapi.json lists this server's routes"
        )
        return json_response(Error(code, message), error.status_code, error.headers)
    return Response(status_code=499)  # the client has gone
