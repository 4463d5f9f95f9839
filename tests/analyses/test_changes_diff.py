import json

import pytest

from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from lineage_mesh.model.times import to_micros
from tests.support.changes import derive, diff, told, typed
from tests.support.events import HIVE, at, copy, dataset, dataset_event, drop, rename, run_event


def sql(query):
    return {"sql": {"query": query}}


def arriving(graph, hours, event):
    entry, _ = graph._collector.collect(json.dumps(event).encode(), to_micros(at(hours)))
    graph.add_facts([*entry.contents.values(), *entry.facts])


def test_an_edge_keeps_the_date_of_its_first_run_when_others_change(graph):
    graph.add(copy("j", 1, "a", "b", "x"), copy("j", 2, "a", "b", "x", "y"), copy("j", 3, "a", "b", "y", "z"))
    answer = diff(graph, 1, kinds="edge")
    assert told(answer.changes) == [
        "2 edge_added a.y > b.y",
        "3 edge_removed a.x > b.x",
        "3 edge_added a.z > b.z",
    ]
    assert [(it.job.name, it.run, it.edge.run) for it in answer.changes] == [
        ("j", "j@2", "j@2"),
        ("j", "j@3", "j@2"),
        ("j", "j@3", "j@3"),
    ]


def test_another_expression_is_one_change_and_an_undone_one_is_only_a_step(graph):
    graph.add(*(derive("j", hour, f"b.net = a.x {sign} a.y") for hour, sign in enumerate("-+*-", 1)))
    changes = diff(graph, 1, 3).changes
    assert told(changes) == ["3 edge_changed a.x > b.net", "3 edge_changed a.y > b.net"]
    assert (changes[0].before, changes[0].after) == ("transformation: a.x - a.y", "transformation: a.x * a.y")
    assert diff(graph, 1).total == 0
    assert diff(graph, 1, every_step=True).counts == {"edge_changed": 6}
    assert diff(graph, 1, 3, level="table").total == 0


def test_an_edge_is_dated_by_its_ends_whatever_its_expression_did(graph):
    sums = ["a.x + a.y", "a.x - a.y", "a.y - a.z", "a.y * a.z"]
    graph.add(*(derive("j", hour, f"b.net = {each}") for hour, each in enumerate(sums, 1)))
    changes = diff(graph, 1).changes
    assert told(changes) == [
        "3 edge_removed a.x > b.net",
        "3 edge_added a.z > b.net",
        "4 edge_changed a.y > b.net",
    ]
    assert [it.run for it in changes] == ["j@3", "j@3", "j@4"]


def test_schema_changes_have_types_and_say_what_breaks(graph):
    versions = [
        ("id int", "total decimal(10,2)", "note text"),
        ("id integer", "total decimal(12,2)", "note"),
        ("id text", "total decimal(12,2)", "tax int"),
    ]
    graph.add(*(run_event("j", hour, ["a"], [typed("b", *it)]) for hour, it in enumerate(versions, 1)))
    changes = diff(graph, 1).changes
    assert [
        (line, it.before, it.after, it.incompatible) for line, it in zip(told(changes), changes, strict=True)
    ] == [
        ("2 column_changed b.total", "decimal(10,2)", "decimal(12,2)", False),
        ("3 column_removed b.note", "text", None, True),
        ("3 column_added b.tax", None, "int", False),
        ("3 column_changed b.id", "integer", "text", True),
    ]
    assert [it.run for it in changes] == ["j@2", "j@3", "j@3", "j@3"]
    assert told(diff(graph, 1, dataset="b", column="total").changes) == ["2 column_changed b.total"]


def test_readers_tell_of_a_schema_only_where_nothing_else_does(graph):
    graph.add(dataset_event(0.5, typed("owned", "x int", "y int")))
    for hour, columns in enumerate([("x int", "y int"), ("x text",)], 1):
        graph.add(run_event("j", hour, [typed("owned", *columns), typed("outside", *columns)], ["b"]))
    assert told(diff(graph, 1).changes) == ["2 column_changed outside.x"]


def test_sql_changes_are_by_round_and_ignore_values(graph):
    scripts = [
        ("a WHERE day = 1", "b"),
        ("a WHERE day = 2", "b"),
        ("a WHERE day > 3", "b"),
        ("a WHERE day = 4", "b"),
    ]
    for hour, script in enumerate(scripts, 1):
        for step, tail in enumerate(script):
            query = sql(f"INSERT INTO c SELECT * FROM {tail}")
            graph.add(run_event("j", hour + step / 2, [tail[0]], ["c"], parent=f"p{hour}", **query))
    there, back = diff(graph, 1.9, every_step=True).changes
    assert told([there, back]) == ["3 sql_changed c", "4 sql_changed c"]
    assert (there.before, there.after, there.run) == (back.after, back.before, "j@3.0")
    assert diff(graph, 1.9).total == 0


def test_a_drop_names_its_run_and_a_nightly_rebuild_is_no_change(graph):
    graph.add(copy("keep", 1, "a", "kept", "x"), copy("old", 1, "a", "gone", "x"), drop("gone", 30))
    for hour in (1, 25, 49):
        graph.add(drop("kept", hour + 20), copy("keep", hour + 21, "a", "kept", "x"))
    changes = diff(graph, 2, every_step=True).changes
    assert told(changes) == ["30 edge_removed a.x > gone.x", "30 asset_dropped gone"]
    assert {(it.job.name, it.run) for it in changes} == {("drop", "drop gone@30")}


def test_a_rename_moves_edges(graph):
    graph.add(copy("j", 1, "a", "b", "x"), rename("b", "c", 2))
    changes = diff(graph, 1).changes
    assert told(changes) == ["2 asset_renamed b", "2 edge_removed a.x > b.x", "2 edge_added a.x > c.x"]
    assert (changes[0].before, changes[0].after) == ("b", "c")
    assert {it.run for it in changes} == {"rename b@2"}


def test_a_job_without_column_lineage_shows_at_column_level(graph):
    graph.add(run_event("j", 1, ["a"], ["c"]), run_event("j", 2, ["b"], ["c"]))
    assert told(diff(graph, 1).changes) == ["2 edge_removed a > c", "2 edge_added b > c"]


def test_writing_under_another_name_changes_nothing(graph):
    path = dataset("p", "s3://lake", symlink=(HIVE, "h"))
    graph.add(run_event("j", 1, ["a"], [path]), run_event("j", 2, ["a"], [dataset("h", HIVE)]))
    assert diff(graph, 1, every_step=True).total == 0


def test_replication_edges_end_with_their_catalog_entry(graph):
    graph.add(run_event("j", 1, ["a"], ["b"])).add(run_event("k", 1, ["c"], ["d"]), region="us")
    ends = [f"{{region: {it}, namespace: 'postgres://db.example.com:5432'," for it in ("eu", "us")]
    graph.catalog(
        f"global_tables: [{{name: g, primary: {ends[0]} name: b}}, replicas: [{ends[1]} name: c}}]}}]", 2
    )
    graph.catalog("regions: []", 5)
    answer = diff(graph, 3, dataset="d")
    assert told(answer.changes) == ["5 edge_removed b > c"]
    assert (answer.changes[0].edge.kind, [it.name for it in answer.left]) == ("replication", ["a", "b"])
    assert diff(graph, 3, region="eu").total == 0


def test_late_events_are_marked(graph):
    for hours, arrival, source in ((1, 1, "a"), (10, 10.1, "c"), (5, 30, "b"), (40, 45, "d")):
        arriving(graph, arrival, run_event("j", hours, [source], ["t"]))
    added = diff(graph, 0, every_step=True, kinds="edge_added").changes
    assert [(it.arrived, it.late, it.out_of_order) for it in added] == [
        (at(1), False, False),
        (at(30), True, True),
        (at(10.1), False, False),
        (at(45), True, False),
    ]
    patient = diff(graph, 0, every_step=True, kinds="edge_added", late_after_seconds=6 * 3600)
    assert [it.late for it in patient.changes] == [False, True, False, False]


def test_the_earlier_graph_has_the_runs_of_its_day(graph):
    graph.add(*(derive("j", hour, "b.y = a.x") for hour in (1, 2, 3)), derive("k", 1, "c.z = b.y"))
    answer = diff(graph, 2.5, dataset="c", column="z", graph=True)
    assert told(answer.graph) == ["1 edge_held b.y > c.z", "2 edge_held a.x > b.y"]
    assert [(it.run, it.edge.expression) for it in answer.graph] == [("k@1", "b.y"), ("j@2", "a.x")]
    first = diff(graph, 2.5, dataset="c", column="z", graph=True, limit=1)
    assert (first.graph, first.graph_total, first.next_offset) == (answer.graph[:1], 2, 1)


@pytest.mark.parametrize(
    ("options", "error", "field"),
    [
        ({"until": 0}, InvalidInputError, "until"),
        ({"kinds": "colour"}, InvalidInputError, "kinds"),
        ({"depth": 1}, InvalidInputError, "depth"),
        ({"graph": True}, InvalidInputError, "graph"),
        ({"dataset": "nothing"}, NotFoundError, "dataset"),
        ({"region": "mars"}, NotFoundError, "region"),
    ],
)
def test_bad_questions_name_their_fault(graph, options, error, field):
    with pytest.raises(error) as raised:
        diff(graph, 1, **options)
    assert raised.value.field == field


def test_operators_changes_have_their_times_and_authors(graph):
    graph.add(
        copy("j", 1, "a", "b", "x", "y"), copy("old", 1, "a", "c", "x"), copy("j", 4, "a", "b", "x", "y", "z")
    )
    graph.annotate({"kind": "remove_edge", "source": "a.x", "asset": "b.x"}, hours=2)
    graph.annotate({"kind": "retire", "job": "old"}, hours=3)
    graph.annotate({"kind": "add_edge", "source": "a.x", "asset": "b.x"}, hours=5)
    changes = diff(graph, 1, kinds="edge", every_step=True).changes
    assert told(changes[:3]) == [
        "2 edge_removed a.x > b.x",
        "3 edge_removed a.x > c.x",
        "4 edge_added a.z > b.z",
    ]
    assert set(told(changes[3:])) == {"5 edge_added a.x > b.x"}
    assert [bool(it.operator) for it in changes[:4]] == [True, True, False, True]
    assert told(diff(graph, 2.5, 4.5, kinds="edge").changes) == told(changes[1:3])
