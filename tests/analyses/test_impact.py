import pytest

from lineage_mesh.model.errors import NotFoundError
from tests.support.events import copy, dataset, drop, run_event
from tests.support.graphs import Graph, short
from tests.support.impact import affected, backfill, name_of, seeing_only
from tests.support.random_jobs import COLUMNS, UNKNOWN, column_graph, random_jobs, uses

STRENGTH = ["copy", "filter", "possible"]
LAKE = "s3://lake"


def owned(*names):
    return {"ownership": {"owners": [{"name": name} for name in names]}}


def found(answer):
    return {(row.kind, name_of(row)): row.use for row in answer.affected}


@pytest.mark.parametrize("seed", range(6))
def test_assets_columns_and_jobs_agree_with_networkx(graph, seed):
    jobs = random_jobs(seed)
    graph.add(*(job.event() for job in jobs))
    reference = column_graph(jobs)
    for table, column in ((it, column) for it in (jobs[0].inputs[0], "t3") for column in COLUMNS):
        reached, expected = uses(reference, f"{table}.{column}"), {}
        for node, (use, length) in reached.items():
            name, _, part = node.partition(".")
            claims = [("table", name, use)] * (name != table)
            claims += [("column", node, use)] * (bool(length) and part not in ("", UNKNOWN))
            for _, target, edge in reference.out_edges(node, data=True):
                own = "possible" if target.endswith(UNKNOWN) else "copy" if edge["direct"] else "filter"
                claims += [("job", edge["job"], max(use, own, key=STRENGTH.index))] * bool(edge["job"])
            for *key, claimed in claims:
                expected[tuple(key)] = min(claimed, expected.get(tuple(key), claimed), key=STRENGTH.index)
        answer = affected(graph, table, column, limit=1000)
        assert found(answer) == expected
        counts = graph.impact(table, column).counts
        summary = {"table": counts.assets, "job": counts.jobs, "column": counts.columns}
        assert answer.kinds == {kind: count for kind, count in summary.items() if count}
        for row in answer.affected:
            assert short(row.path[0].source) == f"{table}.{column}"
            assert (row.path[-1].job == row.job) if row.job else (row.path[-1].target.name == row.asset.name)
        pages = (affected(graph, table, column, limit=7, offset=it) for it in range(0, answer.total, 7))
        assert [row for page in pages for row in page.affected] == list(answer.affected)


@pytest.fixture(scope="module")
def estate(tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("estate")) as graph:
        shared = dataset(
            "shared",
            LAKE,
            lineage={"x": [{"namespace": LAKE, "name": "raw", "field": "x"}]},
            **owned("team:lake"),
        )
        graph.add(run_event("publish", 1, [dataset("raw", LAKE)], [shared]))
        graph.add(run_event("peek", 1, [dataset("raw", LAKE)]))
        graph.add(
            run_event("secret_job", 1, [dataset("shared", LAKE)], ["secret"], **owned("ann", "bob")),
            region="us",
        )
        graph.annotate({"kind": "sla", "asset": "secret", "max_age": "6h"})
        yield graph


def test_counts_by_use_region_and_owner(estate):
    answer = affected(estate, "raw", "x")
    tallies = {it.name: (it.kinds, it.sla) for it in (*answer.by_use, *answer.by_owner)}
    copied, theirs = ({"path": 1, "job": 1, "column": 1}, 0), ({"table": 1, "job": 1}, 1)
    assert tallies == {
        "copy": copied,
        "possible": ({"table": 1, "job": 1, "reader": 1}, 1),
        "team:lake": copied,
        "ann": theirs,
        "bob": theirs,
        "none": ({"reader": 1}, 0),
    }
    assert {it.name: it.kinds for it in answer.by_region}["us"] == theirs[0]
    assert (answer.total, answer.sla) == (6, 1)


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"sla": True}, ["secret"]),
        ({"owner": ["LAKE"], "kind": ["job", "column"]}, ["publish", "shared.x"]),
        ({"owner": "none"}, ["peek"]),
        ({"in_region": "us", "use": "possible"}, ["secret", "secret_job"]),
        ({"depth": 1, "kind": ["table", "path"]}, ["shared"]),
    ],
)
def test_filters(estate, filters, names):
    answer = affected(estate, "raw", "x", paths=False, **filters)
    assert ([name_of(it) for it in answer.affected], answer.total) == (names, len(names))
    assert not any(it.path for it in answer.affected)


@pytest.mark.parametrize("ask", [affected, backfill])
def test_a_misspelt_region_is_not_an_empty_one(estate, ask):
    with pytest.raises(NotFoundError, match="nothing is known in 'US'; the regions: eu, us"):
        ask(estate, "raw", in_region="US")
    with seeing_only("eu"):
        assert ask(estate, "raw", in_region="US") == ask(estate, "raw", in_region="us")


def test_a_whole_table_reaches_its_columns_copies_and_its_readers(estate):
    listed = found(affected(estate, "raw"))
    assert (listed["column", "shared.x"], listed["reader", "peek"], listed["table", "secret"]) == (
        "copy",
    ) * 3


def test_any_sla_tag_counts(graph):
    graph.add(copy("load", 1, "a", "b", "x"), copy("more", 1, "a", "c", "x"))
    graph.annotate(
        *(
            {"kind": "tag", "asset": it, "tag": "SLA", "value": value}
            for it, value in (("b", "gold"), ("c", "none"))
        )
    )
    assert [(name_of(it), it.sla) for it in affected(graph, "a", sla=True).affected] == [("b", True)]


def test_a_scope_hides_names_owners_and_counts(graph):
    graph.add(copy("load", 1, "a", "b", "x", namespace=LAKE), copy("home", 1, "b", "c", "x", namespace=LAKE))
    graph.add(run_event("secret_job", 1, [dataset("b", LAKE)], ["secret"], **owned("ann")), region="us")
    graph.add(run_event("secret_query", 1, [dataset("b", LAKE)]), region="us")
    graph.catalog('namespaces: [{namespace: "s3://lake", home: eu}]', 0)
    assert "secret_query" in repr(affected(graph, "a", "x"))
    with seeing_only("eu"):
        answer = affected(graph, "a", "x")
    assert "secret" not in repr(answer) and "ann" not in repr(answer)
    assert (answer.kinds["path"], [gap.reason for gap in answer.gaps]) == (2, ["restricted"])


def test_a_reader_stands_until_it_reads_otherwise_or_is_retired(graph):
    graph.add(
        *(run_event(job, 1, ["t"]) for job in ("moved", "steady", "retired", "failed_since")),
        run_event("moved", 2, ["u"]),
        run_event("failed_since", 2, ["u"], kind="FAIL"),
        run_event("script", 1, ["t"], parent="p"),
        run_event("script", 2, ["u"], parent="p"),
        copy("rewired", 1, "t", "out", "x"),
        copy("rewired", 2, "u", "out", "x"),
        copy("scratch", 1, "t", "tmp", "x"),
        drop("tmp", 2),
    )
    graph.annotate({"kind": "retire", "job": "retired"}, hours=3)
    assert [name_of(it) for it in affected(graph, "t").affected] == ["failed_since", "script", "steady"]
    graph.add(run_event("retired", 4, ["t"]))
    assert ("reader", "retired") in found(affected(graph, "t"))
