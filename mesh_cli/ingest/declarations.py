"""Sends declarations: the edges of one run of a job."""

import re
import uuid

import msgspec

from lineage_mesh.client import LineageClient
from lineage_mesh.model.answers import Problem
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.requests import DeclaredEdge
from mesh_cli.ingest.kinds import Kind
from mesh_cli.ingest.report import Finding, Origin, Report


class _Job(msgspec.Struct, forbid_unknown_fields=True):
    namespace: str
    name: str
    region: str = ""


class _Declaration(msgspec.Struct, forbid_unknown_fields=True):
    job: _Job
    edges: list[msgspec.Raw]  # read one by one, so that a bad edge does not sink the others
    run_id: str | None = None
    event_time: str | None = None
    allow_cycles: bool = False
    complete: bool = False


def send_declaration(client: LineageClient, report: Report, origin: Origin, text: str) -> None:
    try:
        declaration = msgspec.json.decode(text, type=_Declaration)
    except (msgspec.DecodeError, RecursionError) as error:
        report.reject(origin, *_reason_and_field(error, ""))
        return
    edges = _read_edges(declaration, report, origin)
    if declaration.edges and not edges:
        return
    places = list(edges)
    try:
        receipt = client.declare(
            declaration.job.namespace,
            declaration.job.name,
            edges.values(),
            run_id=declaration.run_id or _stable_run_id(declaration, edges),
            event_time=declaration.event_time,
            allow_cycles=declaration.allow_cycles,
            complete=declaration.complete,
            region=declaration.job.region,
        )
    except InvalidInputError as error:
        report.reject(origin, error.message, _renumbered(error.field or "", places), items=len(edges) or 1)
        return
    report.count(receipt, Kind.DECLARATION)
    report.errors += (_finding(origin, problem, places) for problem in receipt.errors)
    report.warnings += (_finding(origin, problem, places) for problem in receipt.warnings)


def _read_edges(declaration: _Declaration, report: Report, origin: Origin) -> dict[int, DeclaredEdge]:
    edges = {}
    for place, raw in enumerate(declaration.edges):
        try:
            edges[place] = msgspec.json.decode(raw, type=DeclaredEdge)
        except msgspec.DecodeError as error:
            report.reject(origin, *_reason_and_field(error, f"edges[{place}]"))
    return edges


def _stable_run_id(declaration: _Declaration, edges: dict[int, DeclaredEdge]) -> str | None:
    """A declaration with a time of its own is the same run however often its file is sent."""
    content = msgspec.json.encode((declaration.job, declaration.event_time, list(edges.values())))
    return str(uuid.uuid5(uuid.NAMESPACE_OID, content.decode())) if declaration.event_time else None


def _reason_and_field(error: Exception, parent: str) -> tuple[str, str | None]:
    reason, _, path = str(error).partition(" - at `$")
    return reason, (parent + path.removesuffix("`")).removeprefix(".") or None


def _finding(origin: Origin, problem: Problem, places: list[int]) -> Finding:
    field = problem.field
    if not field.startswith("edges["):
        field = f"edges[{problem.index}].{field}".removesuffix(".")
    return Finding(*origin, _renumbered(field, places), problem.reason)


def _renumbered(field: str, places: list[int]) -> str | None:
    """The node numbers the edges that it was sent; the user knows them by their place in the file."""
    return re.sub(r"^edges\[(\d+)\]", lambda match: f"edges[{places[int(match[1])]}]", field) or None
