"""Serves HTTP with uvicorn, and adds what that lacks: bounds on clients, and TLS that explains itself."""

import asyncio
import contextlib
import socket
import time
from collections.abc import AsyncIterator, Callable, Iterator
from http import HTTPStatus
from typing import Any

import msgspec
import structlog
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from lineage_mesh.api.access.http_gate import CERTIFICATE
from lineage_mesh.api.access.limits import overloaded
from lineage_mesh.api.access.settings import LimitSettings
from lineage_mesh.api.http import Error
from lineage_mesh.api.process import in_background
from lineage_mesh.api.tls import ServerTls
from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.model.errors import InvalidInputError, LineageError, TooLargeError, UnavailableError

GRACE_SECONDS = 5
_HEAD_BYTES = 64 << 10
_HANDSHAKE_SECONDS = 10
_TLS_RECORD = b"\x16"

log = structlog.get_logger()


def _last_words(status: int, error: LineageError) -> bytes:
    body = msgspec.json.encode(Error(error.code, str(error)))
    retry = "retry-after: 1\r\n" if isinstance(error, UnavailableError) else ""
    head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\ncontent-type: application/json\r\n{retry}"
    return f"{head}content-length: {len(body)}\r\nconnection: close\r\n\r\n".encode() + body


class _Connection(HttpToolsProtocol):
    limits: LimitSettings
    _unbodied = 0  # bytes since the last of a body or the start of a request
    _is_surplus = False
    _stall: tuple[object, float] | None = None  # what it was last seen waiting for, and since when

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._is_surplus = len(self.connections) > self.limits.http_connections
        if certificate := transport.get_extra_info("peercert"):
            common = (value for part in certificate["subject"] for key, value in part if key == "commonName")
            names = (*(value for _, value in certificate.get("subjectAltName", ())), *common)
            self.app_state = {CERTIFICATE: tuple(map(str, names))}

    def data_received(self, data: bytes) -> None:
        if self._is_surplus:
            return self._refuse(503, overloaded("http_connections", self.limits.http_connections))
        self._unbodied += len(data)
        HttpToolsProtocol.data_received(self, data)
        if self._unbodied > _HEAD_BYTES:
            self._refuse(431, TooLargeError(f"are over {_HEAD_BYTES >> 10} KiB", field="headers"))
        return None

    def on_message_begin(self) -> None:
        self._unbodied = 0
        HttpToolsProtocol.on_message_begin(self)

    def on_body(self, body: bytes) -> None:
        self._unbodied = 0
        HttpToolsProtocol.on_body(self, body)

    def end_if_stalled(self, now: float) -> None:
        """Looked at from time to time, so that no request pays for a timer."""
        awaited = self._awaited()
        if awaited is None or self._stall is None or self._stall[0] != awaited:
            self._stall = None if awaited is None else (awaited, now)
        elif now - self._stall[1] > (seconds := self.limits.transfer_seconds):
            if self.scope is not None and not self.flow.write_paused:
                self._refuse(408, UnavailableError(f"the request took over {seconds:g} s to arrive"))
            self.transport.abort()

    def _awaited(self) -> tuple[object, ...] | None:
        """What the client is keeping it waiting for."""
        cycle = self.cycle
        if self.flow.write_paused or self.transport.is_closing():
            return "reading", cycle, self.transport.get_write_buffer_size()
        if cycle is None or cycle.scope is not self.scope:
            return "head", cycle
        is_idle = cycle.response_complete and self.timeout_keep_alive_task is not None
        return ("body", cycle) if (cycle.more_body or cycle.response_complete) and not is_idle else None

    def _refuse(self, status: int, error: LineageError) -> None:
        cycle = self.cycle
        is_answered = cycle is not None and cycle.scope is self.scope and cycle.response_started
        if not (is_answered or self.transport.is_closing()):
            self.transport.write(_last_words(status, error))
        self.transport.close()


class _Uvicorn(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the process's business."""
        yield


class _TlsDoor:
    """Looks at a connection's first byte, so that a client without TLS is told so."""

    def __init__(self, tls: ServerTls, new_protocol: Callable[[], Any], limit: int) -> None:
        self._tls = tls
        self._new_protocol = new_protocol
        self._room = asyncio.Semaphore(limit)
        self._greetings: set[asyncio.Task[None]] = set()

    async def accept(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        try:
            while True:
                async with self._room:
                    connection, peer = await asyncio.get_running_loop().sock_accept(listener)
                await self._room.acquire()
                task = asyncio.create_task(self._greet(connection, peer[0]))
                self._greetings.add(task)
                task.add_done_callback(self._greetings.discard)
        finally:
            await cancel_all(list(self._greetings))

    async def _greet(self, connection: socket.socket, peer: str) -> None:
        loop = asyncio.get_running_loop()
        try:
            with connection:
                async with asyncio.timeout(_HANDSHAKE_SECONDS):
                    if (first := await _first_byte(connection)) == _TLS_RECORD:
                        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        context = self._tls.http_context()
                        await loop.connect_accepted_socket(self._new_protocol, connection.dup(), ssl=context)
                    elif first:
                        refusal = InvalidInputError("this port speaks TLS; use https://")
                        await loop.sock_sendall(connection, _last_words(400, refusal))
                        connection.shutdown(socket.SHUT_WR)
                        while await loop.sock_recv(connection, 1 << 16):
                            pass  # closing on unread data would reset the connection, and lose the answer
        except OSError as error:
            log.warning("tls_handshake_failed", peer=peer, cause=str(error) or type(error).__name__)
        finally:
            self._room.release()


async def _first_byte(connection: socket.socket) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection.fileno(), readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(connection.fileno())
    return connection.recv(1, socket.MSG_PEEK)


@contextlib.asynccontextmanager
async def serving_http(
    listener: socket.socket, app: ASGIApp, limits: LimitSettings, tls: ServerTls | None
) -> AsyncIterator[None]:
    protocol: type[_Connection] = type("Connection", (_Connection,), {"limits": limits})
    config = uvicorn.Config(
        app,
        http=protocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        # Longer than clients keep a connection, so that none sends an event down one that is closing.
        timeout_keep_alive=620,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Uvicorn(config)

    async def end_stalled() -> None:
        while True:
            await asyncio.sleep(limits.patrol_seconds)
            for connection in list(server.server_state.connections):
                if isinstance(connection, _Connection):
                    connection.end_if_stalled(time.monotonic())

    async def accept_tls() -> None:
        if tls:
            door = _TlsDoor(tls, lambda: protocol(config, server.server_state, {}), limits.http_connections)
            await door.accept(listener)

    serving = asyncio.create_task(server.serve([] if tls else [listener.dup()]))
    try:
        async with in_background(end_stalled, accept_tls):
            yield
    finally:
        server.should_exit = True
        await serving
