"""The page's routes, and the headers that confine it."""

import asyncio
import re

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.datastructures import Headers
from starlette.types import Scope

from lineage_mesh.web import bundle

INDEX, ASSET = "/index.html", "/assets/{name}"
_METHODS = ("GET", "HEAD")
PAGE_OPERATIONS = tuple(f"{method} {path}" for method in _METHODS for path in (INDEX, ASSET))

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "worker-src 'self'",
    "style-src 'self'",
    "font-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "no-referrer",  # a view's URL holds names
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_TAKES_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))", re.IGNORECASE)


def route_of(scope: Scope) -> str:
    """The path that the access rules know. At `/`, where programs get JSON, a browser is led to the page."""
    path: str = scope["path"]
    if path == "/" and scope["method"] in _METHODS and "text/html" in Headers(scope=scope).get("accept", ""):
        path = scope["path"] = INDEX
    return ASSET if path.startswith("/assets/") else path


def page_routes() -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.api_route(INDEX, methods=list(_METHODS))
    async def index(request: Request) -> Response:
        return _respond(request, await asyncio.to_thread(bundle.index), "no-cache", "Accept, Accept-Encoding")

    @router.api_route(ASSET, methods=list(_METHODS))
    async def asset(request: Request, name: str) -> Response:
        if (file := await asyncio.to_thread(bundle.asset, name)) is None:
            raise HTTPException(404)
        # An asset's name holds a hash of its content.
        return _respond(request, file, "public, max-age=31536000, immutable", "Accept-Encoding")

    return router


def _respond(request: Request, file: bundle.File, caching: str, varies_by: str) -> Response:
    headers = {**_HEADERS, "Cache-Control": caching, "Vary": varies_by, "ETag": f'W/"{file.tag}"'}
    if file.tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if len(file.gzipped) < len(file.plain) and _TAKES_GZIP.search(request.headers.get("accept-encoding", "")):
        return Response(file.gzipped, 200, headers | {"Content-Encoding": "gzip"}, file.media_type)
    return Response(file.plain, 200, headers, file.media_type)
