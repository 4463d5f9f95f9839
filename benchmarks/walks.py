"""How fast the aggregator answers, measured at the Python client. Large answers are checked too."""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

import uvloop

from benchmarks.expected import count_downstream, count_mixed_impact
from benchmarks.ingest import STEADY_RATE, WORKING_SET
from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, memory, milliseconds, percentiles, row, timed
from benchmarks.traffic import BATCH, SINGLE, Sent, batches, post_all
from benchmarks.warehouse import BEFORE_REWIRING, COLUMNS, LAYERS

T = TypeVar("T")
PAUSE_SECONDS = 0.01


def _send_steadily(url: str, events: list[bytes]) -> list[Sent]:
    return uvloop.run(post_all(url, SINGLE, events, 32, STEADY_RATE))


@contextmanager
def elsewhere(work: Callable[..., T], *arguments: object) -> Iterator[Future[T]]:
    """Runs work in another process, so that it does not compete for the measuring client's GIL."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(memory, 0).result()  # its start is not to be measured
        working = pool.submit(work, *arguments)
        yield working
        working.result()


def typical_times(mesh: LoadedMesh) -> Iterator[float]:
    """Walks of 100 to 1,000 nodes, both ways, from random columns."""
    warehouse, client, chance = mesh.warehouse, mesh.hub.client, random.Random(1)
    # Joins and filters make a walk grow faster with each layer.
    up, down = ([4, 5, 6], 6) if warehouse.mixed else ([6, 7, 8], 5)
    while True:
        walk, layer = chance.choice([(client.upstream, chance.choice(up)), (client.downstream, down)])
        table = layer * warehouse.per_layer + chance.randrange(warehouse.per_layer)
        seconds, answer = timed(
            partial(walk, warehouse.selector(table, chance.randrange(COLUMNS)), depth=LAYERS)
        )
        if 100 <= len(answer.nodes) <= 1000:
            yield seconds
        time.sleep(PAUSE_SECONDS)


@contextmanager
def steady_ingest(mesh: LoadedMesh, events: list[bytes]) -> Iterator[Future[list[Sent]]]:
    def held() -> int:
        return sum(log.head for log in mesh.node.client.status().regions[0].logs)

    before = held()
    with elsewhere(_send_steadily, mesh.node.url, events) as sending:
        while held() == before and not sending.done():
            time.sleep(0.05)
        yield sending


def typical(mesh: LoadedMesh, scale: float) -> None:
    times = typical_times(mesh)
    row(
        "Typical walk (100 to 1,000 nodes), idle", percentiles([next(times) for _ in range(int(300 * scale))])
    )
    jobs = int(WORKING_SET * scale)
    uvloop.run(post_all(mesh.node.url, BATCH, batches(mesh.reruns(jobs, jobs), 150), 1))
    mesh.settle()
    with steady_ingest(mesh, mesh.reruns(int(30 * STEADY_RATE * scale), jobs)) as sending:
        busy = [next(times), *(next(times) for _ in iter(sending.done, True))]
    row(f"The same, while {STEADY_RATE} events/s arrive", percentiles(busy))


def largest(mesh: LoadedMesh, scale: float) -> None:
    warehouse, client = mesh.warehouse, mesh.hub.client
    for label, as_of in (("", None), (", with as_of", BEFORE_REWIRING)):
        edges = warehouse.edges(first_version=True) if as_of else warehouse.current_edges
        chains, impacts, repeats, sizes = [], [], [], []
        for hub in warehouse.hubs:
            start, expected = warehouse.selector(0, hub), count_downstream(edges, warehouse.vertex(0, hub))
            seconds, answer = timed(partial(client.downstream, start, as_of=as_of))
            chains.append(seconds)
            sizes.append((len(answer.nodes), len(answer.edges), answer.nodes[-1].depth))
            for times in (impacts, repeats):
                seconds, impact = timed(partial(client.impact, start, as_of=as_of))
                times.append(seconds)
                if (impact.counts.columns + 1, len(answer.edges)) != expected or sizes[-1][:2] != expected:
                    raise RuntimeError(f"{start} gave {sizes[-1]} and {impact.counts}, not {expected}")
        row(
            f"Largest chains{label}: nodes, edges, hops", "; ".join(f"{n:,}, {e:,}, {d}" for n, e, d in sizes)
        )
        row(f"Largest chain received{label}", median_and_worst(chains))
        row(
            f"Its impact summary{label}",
            f"{median_and_worst(impacts)}; repeated {milliseconds(max(repeats))}",
        )
    seconds, answer = timed(partial(client.downstream, warehouse.selector(0, warehouse.fan_out), depth=1))
    row(f"One hop with a fan-out of {len(answer.edges):,}", milliseconds(seconds))
    row("Aggregator memory after these", memory(mesh.hub.process.pid))


def largest_mixed(mesh: LoadedMesh, scale: float) -> None:
    warehouse, client = mesh.warehouse, mesh.hub.client
    chains, impacts, sizes = [], [], []
    for hub, expected in zip(warehouse.hubs, count_mixed_impact(warehouse), strict=True):
        start = warehouse.selector(0, hub)
        seconds, answer = timed(partial(client.downstream, start))
        chains.append(seconds)
        sizes.append(f"{len(answer.nodes):,}, {len(answer.edges):,}")
        seconds, impact = timed(partial(client.impact, start))
        impacts.append(seconds)
        if (impact.counts.columns, impact.counts.assets) != expected:
            raise RuntimeError(f"{start} gave {impact.counts}, not {expected}")
    row("Largest chains: nodes, edges", "; ".join(sizes))
    row("Largest chain received", median_and_worst(chains))
    row("Its impact summary", median_and_worst(impacts))
    row("Aggregator memory after these", memory(mesh.hub.process.pid))


def restart(mesh: LoadedMesh, scale: float) -> None:
    mesh.hub.stop()
    row("Aggregator restart to ready", f"{timed(mesh.hub.start)[0]:.1f} s")
    row("Aggregator memory after restart", memory(mesh.hub.process.pid))
    disk = {path.name: path.stat().st_size for path in mesh.hub.data_dir.glob("*.db")}
    row("Aggregator disk", ", ".join(f"{name} {size / 1e6:,.0f} MB" for name, size in sorted(disk.items())))
