"""IngestService over gRPC."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

import msgspec

from lineage_mesh.api.grpc_services import Context, errors_as_statuses, fail, optional_time
from lineage_mesh.model.answers import Receipt
from lineage_mesh.v1 import ingest_pb2
from lineage_mesh.wire.messages import to_fields, to_message
from lineage_mesh.wire.scripts import from_script_message
from regional_node.ingest import Ingest, first_error


class IngestService:
    def __init__(self, ingest: Ingest) -> None:
        self._ingest = ingest

    async def IngestEvents(self, request: ingest_pb2.IngestEventsRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            receipt = await _unless_all_rejected(await self._store(request.events), context)
            return ingest_pb2.IngestEventsResponse(receipt=receipt)

    async def StreamEvents(
        self, requests: AsyncIterator[ingest_pb2.StreamEventsRequest], context: Context
    ) -> None:
        async with errors_as_statuses(context):
            async for request in requests:
                receipt = to_message(await self._store(request.events), ingest_pb2.Receipt())
                await context.write(ingest_pb2.StreamEventsResponse(receipt=receipt))

    async def DeclareEdges(self, request: ingest_pb2.DeclareEdgesRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            optional_time(request, "event_time")
            with self._ingest.intake.request() as reserve:
                reserve(request.ByteSize())
                raw = await self._ingest.offload(request.ByteSize() * 8, lambda: _as_json(request))
                receipt = await self._ingest.declare(raw)
            return ingest_pb2.DeclareEdgesResponse(receipt=await _unless_all_rejected(receipt, context))

    async def IngestSql(self, request: ingest_pb2.IngestSqlRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            with self._ingest.intake.request() as reserve:
                reserve(size := request.ByteSize())
                scripts = await self._ingest.offload(
                    size, lambda: list(map(from_script_message, request.scripts))
                )
                receipt = await self._ingest.sql.ingest(scripts)
            message = await asyncio.to_thread(to_message, receipt, ingest_pb2.SqlReceipt())
            return ingest_pb2.IngestSqlResponse(receipt=message)

    async def IngestDbt(self, request: ingest_pb2.IngestDbtRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            with self._ingest.intake.request() as reserve:
                artifacts = [text.encode() for text in request.artifacts]
                reserve(sum(map(len, artifacts)))
                receipt = await self._ingest.artifacts(artifacts, request.namespace, request.job_namespace)
            return ingest_pb2.IngestDbtResponse(receipt=to_message(receipt, ingest_pb2.Receipt()))

    async def IngestTraces(self, request: ingest_pb2.IngestTracesRequest, context: Context) -> Any:
        async with errors_as_statuses(context):
            with self._ingest.intake.request() as reserve:
                bodies = list(request.bodies)
                reserve(sum(map(len, bodies)))
                receipt = await self._ingest.traces.ingest(bodies, finish=request.finish)
            return ingest_pb2.IngestTracesResponse(receipt=to_message(receipt, ingest_pb2.Receipt()))

    async def _store(self, texts: Sequence[str]) -> Receipt:
        with self._ingest.intake.request() as reserve:
            events = [text.encode() for text in texts]
            reserve(sum(map(len, events)))
            return await self._ingest.events(events)


def _as_json(request: ingest_pb2.DeclareEdgesRequest) -> bytes:
    """The HTTP form, which is the one that the journal keeps."""
    fields = to_fields(request)
    if not fields["complete"]:
        del fields["complete"]  # so that one sent before there was such a field is still known again
    for edge in fields["edges"]:
        for end in ("source", "target"):
            edge.get(end, {}).pop("aliases", None)
    return msgspec.json.encode(fields, order="sorted")


async def _unless_all_rejected(receipt: Receipt, context: Context) -> ingest_pb2.Receipt:
    message = to_message(receipt, ingest_pb2.Receipt())
    if receipt.rejected and not receipt.accepted:
        await fail(context, first_error(receipt), message)
    return message
