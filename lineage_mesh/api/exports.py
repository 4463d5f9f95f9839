"""Exports, as a gRPC stream and as an HTTP download."""

import threading
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing
from datetime import UTC, datetime

import msgspec
import zstandard
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from lineage_mesh.analysis.export.files import Writer, pieces, writer_of
from lineage_mesh.analysis.export.pages import pages_of
from lineage_mesh.analysis.export.source import Source
from lineage_mesh.api.grpc_services import Context, errors_as_statuses
from lineage_mesh.api.http import Error, documented
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.rest import summary_header, while_connected
from lineage_mesh.api.serving import parameters, question_in_message, question_in_url
from lineage_mesh.model.answers import Summary, summary_fields
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.exports import ExportFormat, ExportHead, ExportQuestion
from lineage_mesh.v1.exports_pb2 import ExportEnd, ExportRequest, ExportResponse
from lineage_mesh.v1.exports_pb2 import ExportHead as HeadMessage
from lineage_mesh.wire.messages import to_message

_ZSTD_LEVEL = -1  # rows repeat so much that it still leaves a twentieth


async def open_export(
    queries: Queries, question: ExportQuestion, *, compressed: bool = False
) -> tuple[Source, AsyncGenerator[bytes, None]]:
    """What can be refused is refused here, before the first byte."""
    write = await queries.in_thread(lambda: writer_of(question.format))
    summary, (view, level, pages) = await queries.ask(
        lambda it: (it, *pages_of(it, question)), question.edges
    )
    asked = msgspec.structs.replace(question, level=level)
    source = Source(view, ExportHead(**summary, question=asked, exported_at=datetime.now(UTC)), pages)

    return source, _sent(queries, source, _made(source, write, compressed))


def _made(source: Source, write: Writer, compressed: bool) -> Generator[bytes, None, None]:
    compressor = zstandard.ZstdCompressor(_ZSTD_LEVEL)
    for piece in pieces(write(source)):
        source.size += len(piece)
        yield compressor.compress(piece) if compressed else piece


async def _sent(
    queries: Queries, source: Source, made: Generator[bytes, None, None]
) -> AsyncGenerator[bytes, None]:
    """Close it: a broken call lingers in a cycle, and would keep a whole walk until a rare collection."""
    making = threading.Lock()

    def make() -> bytes | None:
        with making:
            return next(made, None)

    def let_go() -> None:
        with making:
            made.close()
            source.pages = iter(())

    try:
        async for piece in queries.stream(iter(make, None)):
            if queries.graph.fold is not source.view.fold:
                raise UnavailableError("the graph was built again during the export; try again")
            yield piece
    finally:
        threading.Thread(target=let_go, name="export").start()  # a piece may still be in the making


class _Download(StreamingResponse):
    body_iterator: AsyncGenerator[bytes, None]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self.body_iterator):
            await super().__call__(scope, receive, send)


class ExportService:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries

    async def Export(self, request: ExportRequest, context: Context) -> None:
        async with errors_as_statuses(context):
            compressed = request.zstd
            request.ClearField("zstd")
            question = question_in_message(ExportQuestion, request)
            source, data = await open_export(self._queries, question, compressed=compressed)
            await context.write(ExportResponse(head=to_message(source.head, HeadMessage())))
            async with aclosing(data):
                async for piece in data:
                    await context.write(ExportResponse(data=piece))
            await context.write(ExportResponse(end=ExportEnd(edges=source.edges, size=source.size)))


def export_routes(queries: Queries) -> APIRouter:
    router = APIRouter()
    file = {
        "description": "The file.",
        "headers": {
            "X-Lineage-Summary": {"description": "What it covers and lacks.", "schema": {"type": "string"}}
        },
        "content": {it.media_type: {"schema": {"type": "string", "format": "binary"}} for it in ExportFormat},
    }

    @router.get(
        "/v1/export",
        response_class=StreamingResponse,
        responses={200: file, "4XX": documented(Error)},
        openapi_extra={"parameters": parameters(ExportQuestion)},
    )
    async def export(request: Request) -> Response:
        """The whole graph as a file, or the walk from `dataset` in `direction`. Never cut."""
        source, data = await while_connected(
            request, open_export(queries, question_in_url(ExportQuestion, request))
        )
        head, asked = source.head, source.head.question
        name = f"lineage-{asked.direction or 'graph'}-{head.as_of:%Y%m%dT%H%M%SZ}{asked.format.suffix}"
        headers = {
            "Content-Disposition": f'attachment; filename="{name}"',
            "X-Content-Type-Options": "nosniff",
            **summary_header(Summary(**summary_fields(head))),  # type: ignore[arg-type]
        }
        return _Download(data, headers=headers, media_type=asked.format.media_type)

    return router
