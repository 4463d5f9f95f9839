"""Whether heavy work holds up ingest, health checks or small queries."""

import contextlib
import random
import time
from collections.abc import Callable
from functools import partial

from benchmarks.ingest import STEADY_RATE, WORKING_SET
from benchmarks.mesh import LoadedMesh, send_warehouse
from benchmarks.report import percentiles, row, timed
from benchmarks.traffic import Sent
from benchmarks.walks import PAUSE_SECONDS, elsewhere, steady_ingest, typical_times
from benchmarks.warehouse import COLUMNS, REGIONS, Warehouse
from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import NotFoundError, UnavailableError
from lineage_mesh.model.requests import Selector
from lineage_mesh.store.derived import discard
from tests.support.processes import Server


def _walk_repeatedly(server: str, start: Selector, times: int) -> None:
    with LineageClient(server) as client:
        for _ in range(times):
            client.downstream(start)


def _health(server: Server) -> float:
    return timed(partial(server.http.get, "/healthz"))[0]


def _acknowledgements(sent: list[Sent]) -> str:
    return percentiles([each.answered - each.due for each in sent])


def beside_a_huge_walk(mesh: LoadedMesh, scale: float) -> None:
    """The largest chain is asked for again and again: of the aggregator, and then of a node."""
    hub, times, small, health = mesh.warehouse.selector(0, 0), typical_times(mesh), [], []
    with elsewhere(_walk_repeatedly, mesh.hub.grpc, hub, max(1, int(20 * scale))) as walking:
        while not small or not walking.done():
            small.append(next(times))
            health.append(_health(mesh.hub))
    row("Typical walk beside the largest", percentiles(small))
    row("Health check beside the largest", percentiles(health))
    events = mesh.reruns(int(10 * STEADY_RATE * scale), int(WORKING_SET * scale))
    with steady_ingest(mesh, events) as sending:
        while not sending.done():
            mesh.node.client.downstream(hub)
    row(
        f"Acknowledgement at {STEADY_RATE} events/s, beside the node's largest",
        _acknowledgements(sending.result()),
    )
    mesh.settle()


def _probe(server: Server, warehouse: Warehouse, done: Callable[[], bool], during: str) -> None:
    """Times health checks, and walks from the tables that are loaded first."""
    chance, small, health = random.Random(1), [], []
    with LineageClient(server.grpc, attempts=1) as client:
        while not (small and done()):
            start = warehouse.selector(
                warehouse.per_layer + 3 * chance.randrange(30), chance.randrange(COLUMNS)
            )
            with contextlib.suppress(NotFoundError, UnavailableError):
                small.append(timed(partial(client.upstream, start))[0])
            health.append(_health(server))
            time.sleep(5 * PAUSE_SECONDS)
    row(f"Small walk {during}", percentiles(small))
    row(f"Health check {during}", percentiles(health))


def during_a_rebuild(mesh: LoadedMesh, scale: float) -> None:
    """A node folds and indexes its whole journal again, as after an upgrade, while events arrive."""
    node, events = mesh.node, mesh.reruns(int(10 * STEADY_RATE * scale), int(WORKING_SET * scale))
    wanted = node.positions()[REGIONS[0]]
    node.stop()
    discard(node.data_dir / "graph.db")
    started = time.perf_counter()
    node.start()
    with steady_ingest(mesh, events) as sending:
        _probe(
            node, mesh.warehouse, lambda: node.positions()[REGIONS[0]] >= wanted, "during a node's rebuild"
        )
        seconds = time.perf_counter() - started
    row(f"Acknowledgement at {STEADY_RATE} events/s, meanwhile", _acknowledgements(sending.result()))
    row("That rebuild", f"{seconds:.0f} s")
    mesh.settle()


def load_while_probing(mesh: LoadedMesh) -> None:
    """Loading has the aggregator merge its indexes again and again, up to their full size."""
    if mesh.is_loaded:
        mesh.settle()
        return
    with elsewhere(send_warehouse, mesh.warehouse, mesh.urls) as sending:
        _probe(mesh.hub, mesh.warehouse, sending.done, "while the aggregator loads")
    mesh.report_loading(*sending.result())
