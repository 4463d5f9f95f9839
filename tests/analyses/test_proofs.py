from itertools import pairwise

import pytest

from lineage_mesh.analysis.lookup import find_start
from lineage_mesh.analysis.proofs import Proofs
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.edges import ASSET, UNKNOWN_COLUMNS
from lineage_mesh.model.requests import Direction, Selector
from tests.support.events import copy
from tests.support.graphs import Graph, short
from tests.support.random_jobs import COLUMNS, UNKNOWN, column_graph, random_jobs, uses


def prove(graph, table, column=None, direction=Direction.DOWNSTREAM):
    def work(view):
        start = find_start(view, Selector(table, column))
        reach = Walk(view, direction, start.level).run(start.vertices, None)
        proofs, names = Proofs(view, reach, direction), []
        for asset, key in (divmod(it, 2**32) for it in reach.vertex.tolist()):
            ending = {ASSET: "", UNKNOWN_COLUMNS: f".{UNKNOWN}"}.get(key, f".{view.column_name(asset, key)}")
            names.append(view.ref(asset).name + ending)
        kinds = [("copy", "filter", "possible")[it] for it in proofs.use]
        return dict(zip(names, zip(kinds, proofs.paths(range(len(names))), strict=True), strict=True))

    return graph.ask(graph.queries.ask(work))[1]


@pytest.mark.parametrize("seed", range(6))
def test_uses_and_paths_agree_with_networkx(graph, seed):
    jobs = random_jobs(seed)
    graph.add(*(job.event() for job in jobs))
    reference, makers = column_graph(jobs), {job.output: job for job in jobs}
    for table, column in ((it, column) for it in (jobs[0].inputs[0], "t2", "t3") for column in COLUMNS):
        proved = prove(graph, table, column)
        expected = uses(reference, f"{table}.{column}")
        assert {name: (use, len(path)) for name, (use, path) in proved.items()} == expected
        for name, (use, path) in proved.items():
            if path:
                assert short(path[0].source) == f"{table}.{column}"
                assert short(path[-1].target) in (name, name.partition(".")[0])
            for before, after in pairwise(path):
                assert short(before.target) in (short(after.source), after.source.name)
            for edge in path:
                job = makers[edge.target.name]
                assert edge.job.name == job.name and edge.source.name in job.inputs
                assert edge.possible or reference.has_edge(short(edge.source), short(edge.target))
            assert (use == "copy") == all(it.kind == "direct" and not it.possible for it in path)


def test_upstream_paths_follow_the_data_to_the_start(graph):
    jobs = random_jobs(3, blind_share=0)
    graph.add(*(job.event() for job in jobs))
    proved = prove(graph, "t13", "a", Direction.UPSTREAM)
    lengths = uses(column_graph(jobs).reverse(), "t13.a")
    columns = {name: (use, len(path)) for name, (use, path) in proved.items() if "." in name}
    assert columns == {name: it for name, it in lengths.items() if "." in name}
    assert {use for use, _ in columns.values()} == {"copy", "filter"}
    for name in set(columns) - {"t13.a"}:
        path = proved[name][1]
        assert (short(path[0].source), path[-1].target.name) == (name, "t13")


def test_the_path_does_not_depend_on_the_order_of_arrival(tmp_path):
    events = [copy(f"{a}-{b}", 1, a, b, "x") for a, b in ("sp", "sq", "pt", "qt")]
    for number, ordered in enumerate((events, events[::-1])):
        with Graph(tmp_path / str(number)) as graph:
            _, path = prove(graph.add(*ordered), "s", "x")["t.x"]
            assert [edge.job.name for edge in path] == ["s-p", "p-t"]
