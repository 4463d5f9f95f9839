"""How fast runs go in, and what they cost the bus."""

import asyncio
import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor

import nats
import uvloop

from benchmarks.mesh import LoadedMesh
from benchmarks.report import percentiles, row, timed
from benchmarks.traffic import BATCH, SINGLE, batches, post_all
from benchmarks.warehouse import REGIONS, Job

WORKING_SET = 1000
STEADY_RATE = 500


def rate(mesh: LoadedMesh, path: str, events: list[bytes], connections: int) -> float:
    """Events a second, until the node's own queries show them. The aggregator follows meanwhile."""
    bodies = list(batches(events, 150)) if path == BATCH else events
    seconds, _ = timed(
        lambda: (uvloop.run(post_all(mesh.node.url, path, bodies, connections)), mesh.settle(mesh.node))
    )
    mesh.settle()
    return len(events) / seconds


def throughput(mesh: LoadedMesh, scale: float) -> None:
    total, jobs = int(20_000 * scale), int(WORKING_SET * scale)
    unseen = mesh.reruns(total // 4, total // 4, skip=jobs)
    row("Event size", f"{sum(map(len, unseen)) / len(unseen):,.0f} bytes")
    row("Unchanged runs in batches, each of another job", f"{rate(mesh, BATCH, unseen, 2):,.0f}/s")
    rate(mesh, BATCH, mesh.reruns(jobs, jobs), 2)
    row(
        f"Unchanged runs of {jobs:,} jobs, in batches",
        f"{rate(mesh, BATCH, mesh.reruns(total, jobs), 2):,.0f}/s",
    )
    row(
        "The same, one to a request, 32 connections",
        f"{rate(mesh, SINGLE, mesh.reruns(total // 2, jobs), 32):,.0f}/s",
    )


def cold_throughput(mesh: LoadedMesh, scale: float) -> None:
    """After a start, a node has to read every facet, and to ship all content once more."""
    total = int(5000 * scale)
    mesh.node.stop()
    mesh.node.start()
    events = mesh.reruns(total, total, skip=2 * total)
    row(
        "Unchanged runs in batches, each its job's first since the node started",
        f"{rate(mesh, BATCH, events, 2):,.0f}/s",
    )


def latency(mesh: LoadedMesh, scale: float) -> None:
    jobs = int(WORKING_SET * scale)
    rate(mesh, BATCH, mesh.reruns(jobs, jobs), 2)
    events = mesh.reruns(int(20 * STEADY_RATE * scale), jobs)
    times, positions = [], []
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(uvloop.run, post_all(mesh.node.url, SINGLE, events, 32, STEADY_RATE))
        while (
            not sending.done()
            or not positions
            or positions[-1] < max(each.position for each in sending.result())
        ):
            positions.append(mesh.hub.positions()[REGIONS[0]])
            times.append(time.monotonic())
            time.sleep(0.02)
    sent = sending.result()
    row(
        f"Acknowledgement at {STEADY_RATE} events/s", percentiles([each.answered - each.due for each in sent])
    )
    visible = [times[bisect_left(positions, each.position)] - each.due for each in sent]
    row("Visibility at the aggregator, meanwhile", percentiles(visible))


def bus_bytes(mesh: LoadedMesh, scale: float) -> None:
    """The worst case: each run travels in a delta of its own."""

    async def stream_bytes() -> int:
        async with await nats.connect(mesh.bus.url) as connection:
            return (await connection.jetstream().stream_info(f"LINEAGE_{REGIONS[0]}")).state.bytes

    rate(mesh, SINGLE, mesh.reruns(10, 10), 1)
    events, before = mesh.reruns(10, 10), asyncio.run(stream_bytes())
    for event in events:
        rate(mesh, SINGLE, [event], 1)
    used = asyncio.run(stream_bytes()) - before
    row(
        "Bus bytes for an unchanged run, sent alone",
        f"{used / 10:.0f} ({used / sum(map(len, events)):.1%} of the event)",
    )


def long_history(mesh: LoadedMesh, scale: float) -> None:
    job = Job(f"frequent_{time.time_ns():x}", mesh.warehouse.tables + 3000, [(3, 0, 0)], 1)
    step = int(10_000 * scale)
    rates = [
        rate(mesh, BATCH, [mesh.warehouse.event(job, run) for run in range(start, start + step)], 2)
        for start in range(0, 10 * step, step)
    ]
    row(
        f"One small job's first and last {step:,} of {10 * step:,} runs",
        f"{rates[0]:,.0f}/s and {rates[-1]:,.0f}/s",
    )
