import random

import networkx as nx
import numpy as np
import pytest

from lineage_mesh.analysis.asset_graph import EdgeKind, asset_graph, job_ref, one_for_copies
from lineage_mesh.analysis.ordering import dependency_order, reached_from
from tests.support.events import HIVE, dataset, drop, run_event
from tests.support.graphs import Graph

COPIES = f"""
global_tables:
  - name: orders
    primary: {{region: us, namespace: "{HIVE}", name: orders}}
    replicas: [{{region: eu, namespace: "{HIVE}", name: orders_copy}}]
"""


@pytest.mark.parametrize("seed", range(30))
def test_groups_layers_and_reach_agree_with_networkx(seed):
    rng = random.Random(seed)
    size = rng.randrange(40)
    edges = [(rng.randrange(size), rng.randrange(size)) for _ in range(rng.randrange(2 * size + 1))]
    source, target = np.array(edges, np.int32).reshape(-1, 2).T
    reference = nx.DiGraph(edges)
    reference.add_nodes_from(range(size))
    condensed = nx.condensation(reference)

    order = dependency_order(size, source, target)
    for layer, groups in enumerate(nx.topological_generations(condensed)):
        for members in (condensed.nodes[each]["members"] for each in groups):
            assert set(np.flatnonzero(order.group == order.group[min(members)])) == members
            assert {(order.layer[it], order.in_cycle[it]) for it in members} == {(layer, len(members) > 1)}
    assert (order.group[source] <= order.group[target]).all()
    assert (np.diff(order.layer[order.nodes()]) >= 0).all()

    origin = reached_from(np.arange(size) < 2, source, target)
    distances = [nx.shortest_path_length(reference, start) for start in range(min(size, 2))]
    for node in range(size):
        nearest = min((each[node] for each in distances if node in each), default=None)
        assert (None if origin[node] < 0 else distances[origin[node]][node]) == nearest


def test_a_long_loop_needs_no_recursion():
    nodes = np.arange(20_000)
    assert dependency_order(len(nodes), nodes, np.roll(nodes, 1)).in_cycle.all()


def test_the_graph_has_jobs_and_copies_that_fold_into_their_primary(tmp_path):
    def work(view):
        name = view.fold.assets.shown_name
        whole = asset_graph(view)
        return [
            (
                {name[it] for it in np.flatnonzero(each.exists & ~each.dropped)},
                {
                    (
                        name[source],
                        name[target],
                        EdgeKind(kind).name,
                        job_ref(view, job) and job_ref(view, job).name,
                    )
                    for source, target, kind, job in zip(
                        each.source, each.target, each.kind, each.job, strict=True
                    )
                },
            )
            for each in (whole, whole.folded(one_for_copies(view)))
        ]

    with Graph(tmp_path) as graph:
        assert graph.ask(graph.queries.ask(work))[1] == [(set(), set())] * 2
        graph.add(run_event("sum", 1, [dataset("orders_copy", HIVE), "totals"], ["totals"]), drop("old", 1))
        graph.catalog(COPIES, 0)
        whole, folded = graph.ask(graph.queries.ask(work))[1]
    loop = ("totals", "totals", "DIRECT", "sum")
    assert whole == (
        {"orders", "orders_copy", "totals"},
        {("orders", "orders_copy", "REPLICATION", None), ("orders_copy", "totals", "DIRECT", "sum"), loop},
    )
    assert folded == ({"orders", "totals"}, {("orders", "totals", "DIRECT", "sum"), loop})
