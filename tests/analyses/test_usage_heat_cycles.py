"""What counts towards heat, and which loops are real cycles."""

from lineage_mesh.analysis.view import RESTRICTED
from tests.security.support import tagged
from tests.security.test_visibility import reading
from tests.support.events import at, dataset, dataset_event
from tests.support.usage import ago, calls, cleanup, cycles, global_table, heat, ran, touches, trace

SECRET = dataset_event(1, dataset("secret", tags=tagged("restricted")))


def scores(answer):
    return {it.asset.name: it.score for it in answer.assets}


def groups(answer):
    return [(it.kind, " ".join(step.source.name for step in it.loop)) for it in answer.groups]


def test_an_empty_graph_has_empty_answers(graph):
    assert (heat(graph).total, cycles(graph).total, cleanup(graph, days=36_500).unused) == (0, 0, ())
    assert heat(graph, as_of="0001-01-01").since.year == 1


def test_runs_queries_and_spans_of_the_period_count(graph):
    graph.add(*ran("export", [100, 3, 2, 1], ["t"]), *ran("query.ab", [5], ["t"]))
    trace(graph, touches("GET /t", "t"), times=2000, first=180)
    [entry] = heat(graph).assets
    assert (entry.runs, entry.queries, 998 < entry.spans <= 1000) == (3, 1, True)
    assert [(it.kind, round(it.points)) for it in entry.consumers] == [
        ("service", 10),
        ("job", 2),
        ("query", 1),
    ]
    [cut] = heat(graph, listed=1, days=4).assets
    assert (len(cut.consumers), cut.consumer_count, cut.queries) == (1, 2, 0)
    assert heat(graph, as_of=at(ago(50))).assets[0].runs == 1


def test_copies_count_once_and_so_does_a_reader_of_several(graph):
    graph.add(*ran("both", [1], ["a", "a_copy"]), *ran("sync", [3, 2, 1], ["a"], ["a_copy"]))
    graph.add(*ran("far", [1], ["a_us"]), region="us")
    graph.catalog(global_table("g", ("eu", "a"), ("eu", "a_copy"), ("us", "a_us")), 0)
    [entry] = heat(graph).assets
    assert (entry.asset.name, entry.global_name, len(entry.copies), entry.score) == ("a", "g", 2, 2)
    assert heat(graph, "a_us").assets == heat(graph, region="us").assets == (entry,)


def test_upstreams_lack_an_owner_an_sla_or_both(graph):
    graph.add(*ran("join", [1], ["owned", "promised", "safe"], ["t"]), *ran("load", [1], ["raw"], ["safe"]))
    graph.annotate(
        *({"kind": "owner", "asset": name, "owners": ["ann"]} for name in ("owned", "safe")),
        *({"kind": "sla", "asset": name, "max_age": "1d"} for name in ("promised", "safe")),
    )
    [entry] = heat(graph, "t").assets
    assert [(it.asset.name, it.depth, it.lacks_owner, it.lacks_sla) for it in entry.unprotected] == [
        ("owned", 1, False, True),
        ("promised", 1, True, False),
        ("raw", 2, True, True),
    ]
    assert (entry.rank, entry.upstream_count) == (5, 4)


def test_hidden_use_moves_no_score_and_a_hidden_asset_breaks_a_cycle(graph):
    graph.add(SECRET, *ran("out", [1], ["a"], ["b"]))
    with reading(sensitivity="internal"):
        before = heat(graph)
    graph.add(*ran("in", [3, 2, 1], ["b"], ["secret"]), *ran("back", [1], ["secret"], ["a"]))
    with reading(sensitivity="internal"):
        assert (heat(graph).assets, scores(before)) == (before.assets, {"a": 1, "b": 0})
        assert (cycles(graph).total, cycles(graph).gaps) == (0, (RESTRICTED,))
    assert groups(cycles(graph)) == [("cycle", "a b secret")]


def test_loops_that_are_meant_are_told_from_cycles(graph):
    graph.add(
        *ran("top up", [1], ["log", "new"], ["log"]),
        *ran("swap", [2], ["main"], ["spare"], parent="p"),
        *ran("swap", [1], ["spare"], ["main"], parent="p"),
        *ran("there", [200, 199, 198, 197], ["x"], ["y"]),
        *ran("back", [1], ["y"], ["x"]),
    )
    graph.catalog(global_table("g", ("eu", "left"), ("us", "right"), primary=False), 0)
    answer = cycles(graph)
    assert groups(answer) == [
        ("cycle", "x y"),
        ("replication", "left right"),
        ("incremental", "main spare"),
        ("incremental", "log"),
    ]
    assert [(it.job.name, it.stale) for it in answer.groups[0].loop] == [("there", True), ("back", False)]
    assert groups(cycles(graph, "y")) == [("cycle", "y x")]
    only = cycles(graph, kind="replication", stale=False)
    assert (only.total, only.counts) == (1, {"cycle": 0, "service": 0, "replication": 1, "incremental": 2})

    graph.add(*ran("derive", [1], ["left"], ["sum"]), *ran("feed", [1], ["sum"], ["left"]))
    assert groups(cycles(graph, "g")) == [("cycle", "left sum")]


def test_a_job_from_a_primary_to_its_replica_closes_no_cycle(graph):
    graph.add(*ran("read", [1], ["main"], ["staged"]), *ran("write", [1], ["staged"], ["copy"]))
    graph.catalog(global_table("g", ("eu", "main"), ("eu", "copy")), 0)
    assert groups(cycles(graph)) == []


def test_a_service_loops_only_through_a_table(graph):
    for relation in (touches("store", "in"), touches("store", "out", writes=True), calls("page", "store")):
        trace(graph, relation)
    assert groups(cycles(graph)) == []
    graph.add(*ran("refill", [1], ["out"], ["in"]))
    assert groups(cycles(graph)) == [("service", "in store out")]
