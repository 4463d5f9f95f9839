"""The node's HTTP routes for taking lineage in."""

import codecs
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import islice

import msgspec
from fastapi import APIRouter, Request, Response

from lineage_mesh.api.http import answers, documented, json_response
from lineage_mesh.model.answers import Problem, Receipt, SqlReceipt
from lineage_mesh.model.errors import SCOPE, InvalidInputError, TooLargeError
from lineage_mesh.wire.documents import split_documents
from regional_node.collectors.declared import Declaration
from regional_node.http_bodies import raw_body
from regional_node.http_sql import SQL_REQUEST, read_scripts
from regional_node.ingest import Ingest, first_error

MAX_BATCH_EVENTS = 200_000
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])
_ANY_JSON = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}}
_DBT_PARAMETERS = ("namespace", "job_namespace")
_DBT_REQUEST = {
    **_ANY_JSON,
    "parameters": [{"name": name, "in": "query", "schema": {"type": "string"}} for name in _DBT_PARAMETERS],
}


class BatchSummary(msgspec.Struct):
    received: int
    successful: int
    failed: int
    retriable: int
    non_retriable: int


class FailedEvent(msgspec.Struct):
    index: int
    field: str
    reason: str
    retriable: bool = False


class BatchReceipt(msgspec.Struct):
    """OpenLineage's answer to a batch, with the fields of our receipt that it lacks."""

    status: str
    summary: BatchSummary
    failed_events: list[FailedEvent]
    duplicates: int
    warnings: tuple[Problem, ...]
    position: int


def ingest_routes(ingest: Ingest) -> APIRouter:
    router = APIRouter()

    @asynccontextmanager
    async def body_of(request: Request) -> AsyncIterator[bytes]:
        async with raw_body(ingest, request) as body:
            body = body.removeprefix(codecs.BOM_UTF8)
            if not body or body.isspace():
                raise InvalidInputError("is empty", field="body")
            yield body

    @router.post("/api/v1/lineage", responses=answers(Receipt), openapi_extra=_ANY_JSON)
    @router.post("/api/v1/lineage/", include_in_schema=False)
    async def event(request: Request) -> Response:
        """Stores one OpenLineage event."""
        async with body_of(request) as body:
            if body[:64].lstrip().startswith(b"["):
                raise InvalidInputError("is an array; send those to /api/v1/lineage/batch", field="body")
            receipt = await ingest.events([body])
        if receipt.rejected:
            raise first_error(receipt)
        return json_response(receipt)

    @router.post("/api/v1/lineage/batch", responses=answers(BatchReceipt), openapi_extra=_ANY_JSON)
    async def batch(request: Request) -> Response:
        """Stores a JSON array, or JSON Lines, of OpenLineage events. A bad event does not sink the others."""
        async with body_of(request) as body:
            receipt = await ingest.events(await ingest.offload(len(body), lambda: _split(body)))
        failed = [
            FailedEvent(each.index, each.field, f"{each.field}: {each.reason}") for each in receipt.errors
        ]
        summary = BatchSummary(receipt.accepted + len(failed), receipt.accepted, len(failed), 0, len(failed))
        status = "success" if not failed else "partial_success" if receipt.accepted else "failed"
        answer = BatchReceipt(status, summary, failed, receipt.duplicates, receipt.warnings, receipt.position)
        return json_response(answer, 200 if status != "failed" else 403 if failed[0].field == SCOPE else 400)

    @router.post(
        "/v1/lineage/events",
        responses=answers(Receipt),
        openapi_extra={"requestBody": documented(Declaration)},
    )
    async def declare(request: Request) -> Response:
        """Stores the edges that a job declares. The receipt comes with status 400 if none is accepted."""
        async with body_of(request) as body:
            receipt = await ingest.declare(body)
        return json_response(receipt, 400 if receipt.rejected and not receipt.accepted else 200)

    @router.post("/v1/lineage/sql", responses=answers(SqlReceipt), openapi_extra=SQL_REQUEST)
    async def sql(request: Request) -> Response:
        """Derives lineage from SQL. The receipt comes with status 400 if every statement is rejected."""
        async with body_of(request) as body:
            parameters = request.query_params.multi_items()
            scripts = await ingest.offload(len(body), lambda: read_scripts(body, parameters))
            receipt = await ingest.sql.ingest(scripts)
        return json_response(receipt, 400 if receipt.rejected and not receipt.accepted else 200)

    @router.post("/v1/lineage/dbt", responses=answers(Receipt), openapi_extra=_DBT_REQUEST)
    async def dbt(request: Request) -> Response:
        """Stores a manifest, catalog or run results, or an array of them. Status 400 if none is accepted."""
        given = request.query_params
        if unknown := sorted(given.keys() - _DBT_PARAMETERS):
            raise InvalidInputError("is not a parameter of this route", field=unknown[0][:100])
        async with body_of(request) as body:
            artifacts = await ingest.offload(len(body), lambda: list(map(bytes, _split(body))))
            receipt = await ingest.artifacts(artifacts, *map(given.get, _DBT_PARAMETERS))
        return json_response(receipt, 200 if receipt.accepted else 400)

    return router


def _split(body: bytes) -> Sequence[bytes | msgspec.Raw]:
    events: Sequence[bytes | msgspec.Raw]
    try:
        events = _ARRAY.decode(body)
    except (msgspec.DecodeError, RecursionError):
        events = [document.data for document in islice(split_documents([body]), MAX_BATCH_EVENTS + 1)]
    if len(events) > MAX_BATCH_EVENTS:
        raise TooLargeError(f"holds over {MAX_BATCH_EVENTS} events; send smaller batches", field="body")
    return events
