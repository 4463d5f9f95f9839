"""Walks, paths and impact."""

import pytest

from lineage_mesh.model.answers import Gap, JobRef
from tests.support.events import DB, copy, dataset, field, run_event
from tests.support.graphs import depths, pairs, short


@pytest.fixture
def shop(graph):
    """orders -> paid (filtered on status) -> report, and paid -> export with no column lineage -> sheet."""
    status = field("orders.status", "INDIRECT/FILTER", expression="status = 'paid'")
    paid = {
        "id": [field("orders.id", "DIRECT/IDENTITY"), status],
        "total": [field("orders.cents", "DIRECT/TRANSFORMATION", expression="cents / 100"), status],
    }
    return graph.add(
        run_event(
            "pay",
            1,
            [dataset("orders", schema=["id", "cents", "status", "note"])],
            [dataset("paid", lineage=paid)],
        ),
        copy("report", 2, "paid", "report", "total"),
        run_event("export", 3, ["report"], ["export"]),
        copy("sheet", 4, "export", "sheet", "total"),
    )


def test_table_walks_and_depth(shop):
    assert depths(shop.down("orders")) == {"orders": 0, "paid": 1, "report": 2, "export": 3, "sheet": 4}
    limited = shop.up("export", depth=2)
    assert pairs(limited.edges) == ["paid > report", "report > export"]
    assert limited.complete
    assert depths(shop.up("export", depth=0)) == {"export": 0}


def test_an_edge_says_what_made_it(shop):
    [edge] = shop.up("paid", "total", indirect=False).edges
    assert (edge.job, edge.run, edge.reported_by) == (JobRef("eu", "jobs", "pay"), "pay@1", "emitter")
    assert (edge.kind, edge.subtypes, edge.expression) == ("direct", ("transformation",), "cents / ?")


def test_a_filter_is_one_edge_into_the_table_and_feeds_every_column(shop):
    answer = shop.up("report", "total")
    assert pairs(answer.edges) == [
        "orders.cents > paid.total",
        "orders.status > paid",
        "paid.total > report.total",
    ]
    assert answer.complete
    assert depths(shop.down("orders", "status", depth=2)) == {
        "orders.status": 0, "paid": 1, "paid.id": 1, "paid.total": 1, "report.total": 2,
    }  # fmt: skip
    assert depths(shop.down("orders", "status", indirect=False)) == {"orders.status": 0}


def test_a_table_edge_is_indirect_only_if_all_its_column_edges_are(graph):
    lineage = {"x": ["a.x", field("a.k", "INDIRECT/JOIN"), field("b.k", "INDIRECT/JOIN")]}
    graph.add(run_event("j", 1, ["a", "b"], [dataset("t", lineage=lineage)]))
    assert {edge.source.name: edge.kind for edge in graph.edges()} == {"a": "direct", "b": "indirect"}
    assert pairs(graph.up("t", indirect=False).edges) == ["a > t"]


def test_a_column_walk_goes_on_at_asset_level_where_column_lineage_stops(shop):
    answer = shop.down("orders", "cents")
    assert [(short(node), node.possible) for node in answer.nodes] == [
        ("orders.cents", False), ("paid.total", False), ("report.total", False),
        ("export", True), ("sheet", True),
    ]  # fmt: skip
    assert pairs(edge for edge in answer.edges if edge.possible) == [
        "export > sheet",
        "report.total > export",
    ]
    assert (answer.complete, answer.gaps) == (
        False,
        (Gap("no_column_lineage", "export (eu), written by export"),),
    )
    assert depths(shop.up("sheet", "total", depth=3)) == {
        "sheet.total": 0,
        "export.total": 1,
        "report": 2,
        "paid": 3,
    }


def test_an_unused_column_has_a_complete_and_empty_answer(shop):
    answer = shop.down("orders", "note")
    assert (depths(answer), answer.complete) == ({"orders.note": 0}, True)


def test_columns_that_the_lineage_leaves_out_are_possible_not_absent(graph):
    output = dataset("t", schema=["double", "x", "one"], lineage={"double": ["a.y"], "one": []})
    graph.add(run_event("j", 1, [dataset("a", schema=["x", "y", "z"])], [output]))
    assert [depths(answer) for answer in (graph.down("a", "x"), graph.up("t", "x"))] == [
        {"a.x": 0, "t": 1}, {"t.x": 0, "a": 1},
    ]  # fmt: skip
    assert [graph.down("a", "z").complete, graph.up("t", "one").complete, graph.up("t", "x").complete] == [
        True,
        True,
        False,
    ]


def test_without_a_schema_a_column_that_is_read_later_shows_the_lineage_to_be_partial(graph):
    source = dataset("a", schema=["id", "email", "unused"])
    graph.add(
        run_event("j", 1, [source], [dataset("b", lineage={"id": ["a.id"]})]),
        copy("k", 2, "b", "c", "email", "id"),
    )
    assert depths(graph.down("a", "email")) == {"a.email": 0, "b": 1, "c": 2}
    assert [graph.down("a", column).complete for column in ("email", "id", "unused")] == [False, True, True]


def test_a_star_is_not_a_column(graph):
    output = dataset("b", lineage={"*": ["a.*"], "y": ["a.x"], "n": ["a.*"]})
    graph.add(run_event("j", 1, [dataset("a", schema=["id", "x"])], [output]))
    assert graph.columns() == ["a.x > b.y"]
    assert depths(graph.down("a", "id")) == {"a.id": 0, "b": 1}


def test_a_struct_and_its_fields_share_their_edges_but_two_fields_do_not(graph):
    def part(name):
        return {"namespace": DB, "name": "b", "field": name}

    parts = {"lat": [part("geo.lat")], "both": [part("geo.lat"), part("geo.lon")], "lon": [part("geo.lon")]}
    graph.add(
        run_event("j", 1, ["a"], [dataset("b", lineage={"geo": ["a.g"]})]),
        run_event("k", 1, ["b"], [dataset("c", lineage=parts)]),
    )
    assert pairs(graph.down("a", "g").edges) == [
        "a.g > b.geo",
        "b.geo > c.both",
        "b.geo > c.lat",
        "b.geo > c.lon",
    ]
    assert depths(graph.up("c", "lat")) == {"c.lat": 0, "b.geo.lat": 1, "a.g": 2}
    assert set(depths(graph.down("b", "geo.lat"))) == {"b.geo.lat", "c.lat", "c.both"}


def test_an_incremental_job_that_lists_its_own_output_is_not_a_gap(graph):
    graph.add(run_event("j", 1, ["a", "t"], [dataset("t", lineage={"x": ["a.x"]})]))
    assert graph.down("a", "x").complete
    assert graph.tables() == ["a > t", "t > t"]


def test_an_asset_reached_both_ways_is_one_certain_node(graph):
    filtered = dataset("t", lineage={"y": ["b.y", field("a.x", "INDIRECT/FILTER")]})
    graph.add(run_event("one", 1, ["a", "b"], [filtered]), run_event("two", 1, ["a"], ["t"]))
    assert [(short(node), node.possible) for node in graph.down("a", "x").nodes] == [
        ("a.x", False), ("t", False), ("t.y", False),
    ]  # fmt: skip


def test_an_asset_that_is_both_certain_and_possible_shows_its_edges_once(graph):
    filtered = dataset("t", lineage={"y": ["b.y", field("a.x", "INDIRECT/FILTER")]})
    graph.add(run_event("one", 1, ["a", "b"], [filtered]), run_event("two", 1, ["a"], ["t"]))
    graph.add(run_event("three", 1, ["t"], ["u"]))
    shown = [(short(edge.source), short(edge.target)) for edge in graph.down("a", "x").edges]
    assert shown.count(("t", "u")) == 1


def test_cycles_are_walked_once_with_all_their_edges(graph):
    graph.add(*(copy(a + b, 1, a, b, "x") for a, b in ("ab", "bc", "ca")))
    answer = graph.down("a", "x")
    assert depths(answer) == {"a.x": 0, "b.x": 1, "c.x": 2}
    assert pairs(answer.edges) == ["a.x > b.x", "b.x > c.x", "c.x > a.x"]


def test_a_column_level_walk_from_a_table_starts_at_all_its_columns(shop):
    assert depths(shop.up("paid", level="column", indirect=False)) == {
        "paid.id": 0, "paid.total": 0, "orders.id": 1, "orders.cents": 1,
    }  # fmt: skip


def test_columns_match_without_case_and_keep_each_assets_spelling(graph):
    graph.add(
        run_event("one", 1, ["a"], [dataset("b", lineage={"UserId": ["a.USERID"]})]),
        run_event("two", 1, ["b"], [dataset("c", lineage={"userid": ["b.userid"]})]),
    )
    assert (
        graph.columns()
        == pairs(graph.down("a", "userID").edges)
        == ["a.USERID > b.UserId", "b.UserId > c.userid"]
    )


def test_explicit_lineage_is_preferred_and_can_name_jobs_and_columns(graph):
    def named(name, **more):
        return {"namespace": DB, "name": name, "type": "DATASET", **more}

    entries = [
        named("t", fields={"x": {"inputs": [named("a", field="x")]}}, inputs=[named("a", field="k")]),
        named("seed", inputs=[]),
        {"type": "JOB", "namespace": "jobs", "name": "next", "inputs": [{"type": "JOB"}]},
    ]
    graph.add(run_event("j", 0, ["b"], ["seed"]))
    outputs = [dataset("t", lineage={"x": ["b.x"]}), "seed", "unlisted"]
    graph.add(run_event("j", 1, ["a", "b"], outputs, lineage={"entries": entries}))
    assert graph.tables() == ["a > t", "j > next"]
    assert graph.columns() == ["a.k > t", "a.x > t.x"]
    assert {node.kind for node in graph.up("next").nodes} == {"job"}


def test_the_shortest_path_is_chosen_by_name_among_equals(graph):
    graph.add(*(copy(a + b, 1, a, b, "x") for a, b in ("sz", "zt", "sm", "mt", "sl", "lk", "kt")))
    assert [short(node) for node in graph.path("s", "t").nodes] == ["s", "m", "t"]
    assert pairs(graph.path(("s", "x"), ("t", "x")).edges) == ["m.x > t.x", "s.x > m.x"]
    assert list(graph.path("t", "s").nodes) == list(graph.path("s", "t", depth=1).nodes) == []
    assert [short(node) for node in graph.path("s", "s").nodes] == ["s"]


def test_a_path_can_pass_through_a_filter_or_a_gap(shop):
    filtered = shop.path(("orders", "status"), ("report", "total"))
    assert [short(node) for node in filtered.nodes] == ["orders.status", "paid", "paid.total", "report.total"]
    assert filtered.complete
    unsure = shop.path(("paid", "total"), ("sheet", "total"))
    assert [short(node) for node in unsure.nodes] == ["paid.total", "report.total", "export", "sheet"]
    assert not unsure.complete


def test_impact_counts_are_exact_paged_and_never_out_of_date(shop):
    first = shop.impact("orders", "cents", limit=3)
    counts = first.counts
    assert (counts.columns, counts.assets, counts.jobs, counts.possible_assets) == (2, 4, 4, 2)
    assert ([node.name for node in first.assets], first.next_offset) == (["paid", "report", "export"], 3)
    rest = shop.impact("orders", "cents", limit=3, offset=3)
    assert ([node.name for node in rest.assets], rest.next_offset, rest.gaps) == (["sheet"], None, first.gaps)
    assert shop.impact("orders").counts.columns == 3
    shop.add(copy("more", 5, "paid", "more", "total"))
    assert shop.impact("orders", "cents").counts.assets_by_region == {"eu": 5}
    assert shop.impact("orders", "cents", as_of=1).counts.assets == 1


def test_a_wide_graph_built_in_many_steps_is_whole(graph):
    """Enough edges for the store's indexes to be merged several times over."""
    columns = [f"c{number}" for number in range(700)]
    for step in range(60):
        graph.add(copy(f"j{step}", 1, f"t{step}", f"t{step + 1}", *columns))
        assert len(graph.up(f"t{step + 1}", "c7").nodes) == step + 2
    answer = graph.down("t0", level="column")
    assert (len(answer.nodes), len(answer.edges)) == (61 * 700, 60 * 700)
