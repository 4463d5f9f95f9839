"""Puts a server's services on gRPC and HTTP."""

import asyncio
import contextlib
import socket
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import NamedTuple

import grpc
import structlog
from fastapi import APIRouter, Response
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from starlette.types import ASGIApp

from lineage_mesh.api.access.grpc_gate import GrpcGate
from lineage_mesh.api.access.guard import Guard
from lineage_mesh.api.access.http_gate import guarded_app
from lineage_mesh.api.analyses import OPERATIONS
from lineage_mesh.api.exports import ExportService, export_routes
from lineage_mesh.api.graph_metrics import GraphMetrics
from lineage_mesh.api.graphql.routes import graphql_routes
from lineage_mesh.api.grpc_services import AdminService, QueryService
from lineage_mesh.api.http import json_response, new_app, with_shortcuts
from lineage_mesh.api.http_server import GRACE_SECONDS, serving_http
from lineage_mesh.api.process import in_background
from lineage_mesh.api.quality_metrics import QualityMetrics
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.rest import query_routes
from lineage_mesh.api.serving import operation_routes, operation_services
from lineage_mesh.api.settings import ServerSettings, split_address
from lineage_mesh.api.surveys import surveys_of
from lineage_mesh.api.tls import ServerTls
from lineage_mesh.api.watching.serving import WatchService
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.v1 import admin_pb2_grpc, exports_pb2_grpc, query_pb2_grpc
from lineage_mesh.web.routes import page_routes

MAX_BODY_BYTES = 64 << 20
_STREAM_WINDOW_BYTES = 1 << 20

AddService = Callable[[grpc.aio.Server], None]

log = structlog.get_logger()


class Listening(NamedTuple):
    """Addresses as HOST:PORT, with the ports that were really bound."""

    grpc: str
    http: str


@contextlib.asynccontextmanager
async def listening(
    settings: ServerSettings,
    queries: Queries,
    registry: CollectorRegistry,
    *,
    services: Mapping[str, AddService] | None = None,
    routers: Sequence[APIRouter] = (),
) -> AsyncIterator[Listening]:
    """On leaving, requests under way get a few seconds to finish."""
    app = new_app()
    shared = query_routes(queries), operation_routes(queries, OPERATIONS), _probe_routes(queries, registry)
    for router in (*routers, *shared, export_routes(queries), graphql_routes(queries, settings.limits)):
        app.include_router(router)
    every: dict[str, AddService] = {
        "QueryService": lambda to: query_pb2_grpc.add_QueryServiceServicer_to_server(
            QueryService(queries), to
        ),
        "AdminService": lambda to: admin_pb2_grpc.add_AdminServiceServicer_to_server(
            AdminService(queries), to
        ),
        "ExportService": lambda to: exports_pb2_grpc.add_ExportServiceServicer_to_server(
            ExportService(queries), to
        ),
        **operation_services(queries, OPERATIONS),
        **(services or {}),
    }
    tls = ServerTls(settings.tls.cert_file, settings.tls) if settings.tls.cert_file else None
    if tls:
        meaning = "When the certificate in force ends."
        expiry = Gauge("lineage_certificate_expiry_timestamp_seconds", meaning, registry=registry)
        expiry.set_function(lambda: tls.expires.timestamp())
    elif settings.auth.enabled and settings.exposed_addresses:
        log.warning("tokens_travel_in_plain_text", advice="pass --tls-cert, unless a proxy ends TLS")
    guard = Guard(settings, queries.graph.journal.region or None, registry)
    watches = WatchService(queries, guard)
    app.include_router(watches.routes())
    app.include_router(page_routes())
    every["WatchService"] = watches.add_to
    queries.sensitivity = settings.auth.sensitivity.rules
    queries.host_problems = lambda: [*guard.problems(), *(tls.problems() if tls else ())]
    with contextlib.closing(guard), contextlib.closing(queries):
        async with (
            contextlib.aclosing(surveys_of(queries)),
            _serving_grpc(settings.grpc, every, guard, tls) as rpc,
            _serving_http(settings.http, with_shortcuts(app, routers), guard, tls) as http,
        ):
            with contextlib.closing(watches):
                yield Listening(rpc, http)


def _probe_routes(queries: Queries, registry: CollectorRegistry) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    sizes = GraphMetrics(queries)
    registry.register(sizes)
    surveys = surveys_of(queries)
    registry.register(QualityMetrics(surveys))

    @router.get("/")
    async def index() -> Response:
        """For programs: a browser gets the page."""
        links = {
            "status": "/v1/status",
            "openapi": "/openapi.json",
            "graphql": "/graphql",
            "metrics": "/metrics",
        }
        about = {"service": "lineage-mesh", "role": queries.role.name, **links}
        return json_response(about, headers={"Vary": "Accept"})

    @router.get("/healthz")
    async def alive() -> Response:
        return json_response({"status": "alive"})

    @router.get("/readyz")
    async def readiness() -> Response:
        """Whatever the bus and other regions are doing: a server answers, and says what it lacks."""
        return json_response({"status": "ready"})

    @router.get("/metrics")
    async def metrics() -> Response:
        await asyncio.gather(sizes.refresh(), surveys.refresh(queries))
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router


def _bind(flag: str, address: str) -> socket.socket:
    try:
        family, *_, target = socket.getaddrinfo(*split_address(address), type=socket.SOCK_STREAM)[0]
        return socket.create_server(target, family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise ConfigError(f"{flag}: cannot listen on {address}: {cause}") from None


def _with_port(address: str, port: int) -> str:
    return f"{address.rpartition(':')[0]}:{port}"


@contextlib.asynccontextmanager
async def _serving_grpc(
    address: str, services: Mapping[str, AddService], guard: Guard, tls: ServerTls | None
) -> AsyncIterator[str]:
    _bind("grpc", address).close()  # gRPC would not say why it cannot
    options = {
        "grpc.so_reuseport": 0,  # else two servers could share a port and each get half the calls
        "grpc.max_receive_message_length": MAX_BODY_BYTES,
        # A call that is not being read holds this much at most. Probing would let that grow.
        "grpc.http2.lookahead_bytes": _STREAM_WINDOW_BYTES,
        "grpc.http2.bdp_probe": 0,
    }
    gate = GrpcGate(guard)
    server = grpc.aio.server(options=list(options.items()), interceptors=[gate])
    for add in services.values():
        add(server)
    names = [name if "." in name else f"lineage_mesh.v1.{name}" for name in services]
    checks = health.aio.HealthServicer()
    for name in names:
        await checks.set(name, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    try:
        port = (
            server.add_secure_port(address, tls.grpc_credentials())
            if tls
            else server.add_insecure_port(address)
        )
    except RuntimeError:
        raise ConfigError(f"grpc: cannot listen on {address}") from None
    await server.start()
    try:
        async with in_background(gate.end_stalled):
            yield _with_port(address, port)
    finally:
        await checks.enter_graceful_shutdown()
        await server.stop(GRACE_SECONDS)


@contextlib.asynccontextmanager
async def _serving_http(
    address: str, app: ASGIApp, guard: Guard, tls: ServerTls | None
) -> AsyncIterator[str]:
    with _bind("http", address) as listener:
        async with serving_http(listener, guarded_app(app, guard), guard.limits, tls):
            yield _with_port(address, listener.getsockname()[1])
