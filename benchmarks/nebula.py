"""The NebulaGraph store against bare nebula3-python sending the very same statements.

LINEAGE_MESH_TEST_NEBULA=nebula://USER:PASSWORD@HOST:PORT python -m benchmarks.nebula [--edges N]
"""

import argparse
import asyncio
import json
import os
import statistics
import tempfile
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from nebula3.gclient.net.Connection import Connection

from benchmarks.expected import count_downstream
from benchmarks.report import median_and_worst, memory, milliseconds, row, timed
from benchmarks.warehouse import COLUMNS, LAYERS, Warehouse
from lineage_mesh.api.process import configure_logging
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.batching import batched
from lineage_mesh.model.names import NamingRules
from lineage_mesh.model.requests import Direction, EdgeFilter
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.nebula.channel import GraphdChannel
from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.space import Space
from lineage_mesh.store.nebula.store import NebulaStore
from lineage_mesh.store.nebula.target import Address, Target
from lineage_mesh.store.rebuild import rebuild
from regional_node.server import NodeRole
from tests.support.nebula import SERVER, spaces, target_of
from tests.support.processes import Mesh

REGION = "eu"
Note = Callable[[str], object]


class Tapped(GraphdChannel):
    """Passes on the statements that move lineage. The cursor's are the store's own overhead."""

    def __init__(self, note: Note, target: Target, address: Address) -> None:
        super().__init__(target, address)
        self._note = note

    def execute(self, statement: str) -> bytes:
        if statement.startswith(("INSERT", "DELETE", "GO")) and "mesh_cursor" not in statement[:40]:
            self._note(statement)
        return super().execute(statement)


class Bare:
    def __init__(self, target: Target) -> None:
        self._connection = Connection()
        self._connection.open(*target.addresses[0], 0)
        self._session = self._connection.authenticate(target.user, target.password).get_session_id()
        self.send([f"USE {target.space}"])

    def send(self, statements: Iterable[str]) -> None:
        for statement in statements:
            [status] = json.loads(self._connection.execute_json(self._session, statement.encode()))["errors"]
            assert status["code"] == 0, status

    def close(self) -> None:
        self._connection.signout(self._session)
        self._connection.close()


def new_space() -> Target:
    target = target_of(spaces.new_name(), partitions=Target.partitions, timeout_seconds=120)
    with closing(Sessions(target)) as sessions:
        space = Space(sessions)
        space.create()
        space.survey()
        space.create_schema()
        space.await_schema()
    return target


def write_journal(folder: Path, warehouse: Warehouse) -> Path:
    """In another process, so that this one's memory is the store's."""
    with Mesh(folder) as mesh:
        node = mesh.node(REGION, None, "--store", "embedded")
        for batch in batched(map(warehouse.event, warehouse.jobs()), 200):
            node.http.post("/api/v1/lineage/batch", content=b"\n".join(batch)).raise_for_status()
        node.stop()
        return Path(node.data_dir)


def load(journal: Journal, target: Target, edges: int) -> None:
    sizes: dict[int, str] = {}

    def sample(done: int, total: int) -> None:
        if (quarter := 4 * done // total) not in sizes:
            sizes[quarter] = memory(os.getpid()).partition(" (")[0]

    with tempfile.TemporaryFile("w+", encoding="utf-8") as sent:
        sessions = Sessions(target, partial(Tapped, partial(print, file=sent)))
        ours, _ = timed(lambda: rebuild(journal, NamingRules(), NebulaStore(sessions, journal), sample))
        row("Memory at each quarter of the load", ", ".join(sizes.values()))
        row("Loading from the journal", f"{edges / ours:,.0f} column edges/s ({edges:,} in {ours:.0f} s)")
        sent.seek(0)
        with closing(Bare(new_space())) as bare:
            theirs, _ = timed(lambda: bare.send(sent))
    row("The same writes, bare", f"{edges / theirs:,.0f} column edges/s; the store has {theirs / ours:.0%}")


def walk(journal: Journal, target: Target, warehouse: Warehouse) -> None:
    sent: list[str] = []
    store = NebulaStore(Sessions(target, partial(Tapped, sent.append)), journal)
    with (
        closing(LiveGraph(journal, NamingRules(), store)) as graph,
        closing(Queries(graph, NodeRole(journal, None), None)) as queries,
        closing(Bare(target)) as bare,
    ):
        row("Checking the space at a restart", f"{timed(graph.shown(journal.position).result)[0]:.1f} s")
        hub = warehouse.vertex(0, warehouse.hubs[0])
        for start, repeats in ((_reaching(warehouse, 1000), 11), (hub, 1)):
            selector = warehouse.selector(*warehouse.table_and_column(start))
            expected = count_downstream(warehouse.current_edges, start)
            ours, theirs = [], []
            for _ in range(repeats):
                sent.clear()
                asked = queries.walk(selector, Direction.DOWNSTREAM, None, None, EdgeFilter())
                seconds, answer = timed(partial(asyncio.run, asked))
                assert (len(answer.nodes), len(answer.edges), answer.complete) == (*expected, True)
                ours.append(seconds)
                theirs.append(timed(lambda: bare.send(sent))[0])
            row("Walk of {:,} nodes and {:,} edges".format(*expected), median_and_worst(ours))
            share = statistics.median(theirs) / statistics.median(ours)
            figure = f"{milliseconds(statistics.median(theirs))}; the store has {share:.0%}"
            row(f"The same {len(sent)} reads, bare", figure)


def _reaching(warehouse: Warehouse, nodes: int) -> int:
    """Of a fixed sample of columns, the one with the smallest walk of at least that many nodes."""
    random = np.random.default_rng(1)
    tables = random.integers(warehouse.per_layer, warehouse.per_layer * LAYERS // 3, 300).tolist()
    starts = [warehouse.vertex(table, table % COLUMNS) for table in tables]
    sizes = {start: count_downstream(warehouse.current_edges, start)[0] for start in starts}
    return min(sizes, key=lambda start: (sizes[start] < nodes, abs(sizes[start] - nodes)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=float, default=1e6, help="about how many column edges")
    options = parser.parse_args()
    if not SERVER:
        parser.error("set LINEAGE_MESH_TEST_NEBULA")
    configure_logging("warning")
    warehouse = Warehouse(int(options.edges))
    edges = sum(len(job.edges) for job in warehouse.jobs())
    print("| Measure | Figure |\n|---|---|")
    try:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Journal(write_journal(Path(folder), warehouse), REGION)) as journal,
        ):
            target = new_space()
            load(journal, target, edges)
            walk(journal, target, warehouse)
    finally:
        spaces.drop_all()


if __name__ == "__main__":
    main()
