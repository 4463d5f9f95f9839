"""The same events and queries, sent to a running Marquez and to the mesh.

Marquez takes in a few events a second, so both get only what feeds a few tables of the warehouse.
"""

import statistics
from collections.abc import Callable
from functools import partial

import httpx
import uvloop

from benchmarks.mesh import LoadedMesh
from benchmarks.report import milliseconds, row, timed
from benchmarks.traffic import SINGLE, post_all
from benchmarks.warehouse import LAYERS, Job, Warehouse

_CONNECTIONS = 4
_LAYER = 7
_TABLES = 2
_COLUMNS = 5


def _feeding(warehouse: Warehouse, tables: list[int]) -> list[Job]:
    jobs: dict[int, Job] = {}
    while tables:
        jobs.update((table, warehouse.job(table)) for table in tables)
        read = {source for table in tables for source, _, _ in jobs[table].edges}
        tables = [table for table in read if table >= warehouse.per_layer]
    return [jobs[table] for table in sorted(jobs)]


def compare(mesh: LoadedMesh, url: str) -> None:
    """`mesh` is empty. The Marquez keeps what it is sent."""
    warehouse = mesh.warehouse
    tables = [_LAYER * warehouse.per_layer + number for number in range(_TABLES)]
    jobs = _feeding(warehouse, tables)
    row("Jobs and column edges", f"{len(jobs):,} and {sum(len(job.edges) for job in jobs):,}")
    _compare_ingest(mesh, url, "new lineage", [warehouse.event(job) for job in jobs])
    with httpx.Client(base_url=url, timeout=600, trust_env=False) as marquez:
        _compare_walks(mesh, marquez, [(table, column) for table in tables for column in range(_COLUMNS)])
    _compare_ingest(mesh, url, "unchanged runs", [warehouse.event(job, 1) for job in jobs])


def _compare_ingest(mesh: LoadedMesh, url: str, what: str, events: list[bytes]) -> None:
    def send(to: str) -> None:
        uvloop.run(post_all(to, SINGLE, events, _CONNECTIONS))

    theirs, _ = timed(partial(send, url))
    ours, _ = timed(lambda: (send(mesh.node.url), mesh.settle()))
    _report(what, theirs, ours, lambda seconds: f"{len(events) / seconds:,.1f} events/s")


def _compare_walks(mesh: LoadedMesh, marquez: httpx.Client, starts: list[tuple[int, int]]) -> None:
    """Each is asked twice, and the quicker counts."""
    theirs, ours = [], []
    for table, column in starts:
        namespace, name = mesh.warehouse.name(table)
        query = {"nodeId": f"datasetField:{namespace}:{name}:column_{column}", "depth": LAYERS}
        ask = partial(marquez.get, "/api/v1/column-lineage", params=query)
        (first, _), (second, response) = timed(ask), timed(ask)
        theirs.append(min(first, second))
        walk = partial(mesh.hub.client.upstream, mesh.warehouse.selector(table, column), depth=LAYERS)
        (first, _), (second, answer) = timed(walk), timed(walk)
        ours.append(min(first, second))
        their_edges = {
            (edge["origin"], edge["destination"])
            for node in response.raise_for_status().json()["graph"]
            for edge in node["outEdges"]
        }
        our_edges = {
            tuple(
                f"datasetField:{end.namespace}:{end.name}:{end.column}" for end in (edge.source, edge.target)
            )
            for edge in answer.edges
        }
        if their_edges != our_edges:
            raise RuntimeError(f"Marquez and the mesh disagree on what feeds {query['nodeId']}")
    what = f"a column's upstream (such as {len(our_edges)} edges)"
    _report(what, statistics.median(theirs), statistics.median(ours), milliseconds)


def _report(what: str, theirs: float, ours: float, show: Callable[[float], str]) -> None:
    row(f"Marquez and the mesh, {what}", f"{show(theirs)} and {show(ours)}: {theirs / ours:,.0f} times")
