"""Exports, until the file is on the client's disk, and GraphQL."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.mesh import LoadedMesh
from benchmarks.report import memory, milliseconds, row, timed
from lineage_mesh.model.exports import ExportFormat

_QUERIES = {
    "a page of the largest walk": """query($table: String!, $column: String!) {
        downstream(dataset: $table, column: $column) { edges(limit: 1000) { total items {
            source { asset { name } column { name } } target { asset { name } column { name } }
            job { name } run { state } } } } }""",
    "100 assets with columns, writers and last runs": """{ assets(limit: 100) { total items { name
        columns(limit: 40) { items { name type } }
        writers(limit: 5) { items { name lastRun { state } } } } } }""",
    "100 jobs with inputs and runs": """{ jobs(limit: 100, asOf: "2025-01-01T12:00") { total items { name
        inputs { items { name } } runs { items { id state } } } } }""",
}


def measure(mesh: LoadedMesh, scale: float) -> None:
    warehouse, client = mesh.warehouse, mesh.hub.client
    start = warehouse.selector(0, warehouse.hubs[0])
    walk = {"dataset": start, "direction": "downstream"}
    edges = len(client.downstream(start).edges)
    cases = [("the largest walk", kind, walk) for kind in ExportFormat]
    cases += [
        ("all tables", ExportFormat.CSV, {}),
        ("all columns", ExportFormat.PARQUET, {"level": "column"}),
    ]
    for what, kind, asked in cases:
        with tempfile.TemporaryDirectory() as folder:
            seconds, done = timed(partial(client.export, Path(folder, f"edges{kind.suffix}"), **asked))
        if asked is walk and done.edges != edges:
            raise RuntimeError(f"{kind} has {done.edges} edges, not {edges}")
        row(
            f"`export` of {what}, {kind}",
            f"{seconds:.1f} s ({done.edges:,} edges, {done.size / 1e6:,.0f} MB)",
        )
    row("Aggregator memory after these", memory(mesh.hub.process.pid))
    for what, query in _QUERIES.items():
        body = {"query": query, "variables": {"table": start.dataset, "column": start.column}}
        seconds, response = timed(partial(mesh.hub.http.post, "/graphql", json=body))
        if "errors" in response.json():
            raise RuntimeError(response.text[:1000])
        row(f"GraphQL: {what}", milliseconds(seconds))
