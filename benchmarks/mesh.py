"""Three nodes, NATS and an aggregator, loaded with the warehouse through the public API."""

import asyncio
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count, cycle, islice
from pathlib import Path
from typing import NamedTuple

import uvloop
import zstandard

from benchmarks.report import memory, row
from benchmarks.traffic import BATCH, batches, post_all
from benchmarks.warehouse import REGIONS, Warehouse
from tests.support.processes import Mesh, Server


class Loading(NamedTuple):
    edges: int  # between columns
    started: float  # on time.monotonic, which processes share


def send_warehouse(warehouse: Warehouse, urls: Mapping[str, str]) -> Loading:
    """The events are made beforehand, and kept compressed, so that the servers have the cores."""
    edges = 0

    def events(region: str) -> Iterator[bytes]:
        nonlocal edges
        for job in warehouse.jobs(region):
            edges += len(job.edges) + len(job.influences) if job.mapped else 0
            yield warehouse.event(job)

    async def send() -> None:
        await asyncio.gather(
            *(post_all(url, BATCH, map(zstandard.decompress, bodies[it]), 1) for it, url in urls.items())
        )

    bodies = {it: [zstandard.compress(body, 1) for body in batches(events(it), 150)] for it in urls}
    started = time.monotonic()
    uvloop.run(send())
    return Loading(edges, started)


class LoadedMesh:
    def __init__(self, processes: Mesh, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.bus = processes.nats()
        self.nodes = {region: processes.node(region, self.bus, wait=False) for region in REGIONS}
        self.hub = processes.aggregator(self.bus, wait=False)
        for server in (*self.nodes.values(), self.hub):
            server.wait_until_ready()
        self.node = self.nodes[REGIONS[0]]
        # Run numbers go on from where an earlier use of the folder left off.
        self._runs = count(1 + self.node.positions()[REGIONS[0]])

    @property
    def urls(self) -> dict[str, str]:
        return {region: node.url for region, node in self.nodes.items()}

    @property
    def is_loaded(self) -> bool:
        return any(self.hub.positions().values())

    def load(self) -> None:
        if self.is_loaded:
            self.settle()
            return
        self.report_loading(*send_warehouse(self.warehouse, self.urls))

    def report_loading(self, edges: int, started: float) -> None:
        self.settle()
        seconds = time.monotonic() - started
        row(
            "New lineage, until the aggregator shows it",
            f"{edges / seconds:,.0f} edges/s ({edges:,} in {seconds:.0f} s)",
        )
        row("Aggregator memory after loading", memory(self.hub.process.pid))
        row("A node's memory after loading", memory(self.node.process.pid))

    def settle(self, *servers: Server) -> None:
        """Waits until the servers, by default all, show what the nodes have acknowledged."""
        for node in self.nodes.values():
            [region] = node.client.status().regions
            wanted = sum(log.head for log in region.logs)
            for server in servers or (node, self.hub):
                while (server is node or server is self.hub) and server.positions().get(
                    region.region, 0
                ) < wanted:
                    time.sleep(0.05)

    def reruns(self, total: int, jobs: int, skip: int = 0) -> list[bytes]:
        """Unchanged runs of some of the first region's jobs, in turn."""
        tables = range(self.warehouse.per_layer, self.warehouse.tables, 3)
        chosen = [self.warehouse.job(table) for table in islice(cycle(tables), skip, skip + jobs)]
        return [self.warehouse.event(job, next(self._runs)) for job in islice(cycle(chosen), total)]


@contextmanager
def running_mesh(folder: Path, warehouse: Warehouse) -> Iterator[LoadedMesh]:
    """It holds what the folder does, until `load` is called."""
    folder.mkdir(parents=True, exist_ok=True)
    with Mesh(folder) as processes:
        yield LoadedMesh(processes, warehouse)
