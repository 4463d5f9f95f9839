"""The sql facet of OpenLineage events."""

import json
import signal

import pytest

from tests.sql_ingest.support import Place, arrow, doubts, metric, reached
from tests.support.events import at, dataset, dataset_event, job_event, run_event
from tests.support.processes import eventually

COPY = "INSERT INTO t (x) SELECT upper(x) FROM s"


def run(place, query, hours=1, inputs=("db.dw.s",), outputs=("db.dw.t",), kind="COMPLETE", **more):
    sides = [
        [dataset(e, place.namespace) if isinstance(e, str) else e for e in side] for side in (inputs, outputs)
    ]
    facets = {"sql": {"query": query}} if query else {}
    return run_event(place.host, hours, *sides, kind, **facets, **more)


def test_names_bind_to_the_runs_datasets_and_the_gap_closes(place):
    place.emit(run(place, COPY))
    lineage = place.upstream("db.dw.t", "x")
    [edge] = lineage.edges
    assert (arrow(edge), edge.reported_by, edge.job.name) == ("db.dw.s.x > db.dw.t.x", "parser", place.host)
    assert lineage.complete
    assert [each.reported_by for each in place.edges("table")] == ["emitter"]


def test_it_adds_to_the_emitters_column_lineage(place):
    output = dataset("t", place.namespace, schema=["a", "b"], lineage={"a": ["s.a"]})
    source = dataset("s", place.namespace, schema=["a", "c"])
    place.emit(run(place, "INSERT INTO t SELECT * FROM s", inputs=[source], outputs=[output]))
    edges = sorted((arrow(edge), edge.reported_by) for edge in place.edges("column"))
    assert edges == [("s.a > t.a", "emitter"), ("s.c > t.b", "parser")]
    assert place.upstream("t", "b").complete


def test_an_event_that_covers_its_columns_takes_no_lineage_from_its_sql(place):
    before = metric(place.node, "lineage_sql_statements_total")
    output = dataset("t", place.namespace, schema=["x"], lineage={"x": ["s.x"]})
    place.emit(run(place, COPY, inputs=["s"], outputs=[output]))
    assert place.columns() == ["s.x > t.x"]
    assert metric(place.node, "lineage_sql_statements_total") == before


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("end", "edges"), [("COMPLETE", [False]), ("FAIL", [])])
def test_the_edges_share_their_runs_outcome(place, order, end, edges):
    for event in [run(place, COPY, kind="START", run="r"), run(place, None, 2, (), (), end, run="r")][
        ::order
    ]:
        place.emit(event)
    assert [edge.provisional for edge in place.edges("column")] == edges


def test_a_later_run_replaces_them_and_a_repeat_parses_nothing(place):
    place.emit(run(place, COPY))
    assert place.columns() == ["db.dw.s.x > db.dw.t.x"]
    misses = metric(place.node, 'lineage_sql_cache_lookups_total{result="miss"')
    place.emit(run(place, COPY, 2))
    assert [(edge.valid_from, edge.last_seen) for edge in place.edges("column")] == [(at(1), at(2))]
    assert metric(place.node, 'lineage_sql_cache_lookups_total{result="miss"') == misses
    output = dataset("db.dw.t", place.namespace, schema=["x"], lineage={"x": ["db.dw.s.y"]})
    place.emit(run(place, None, 3, outputs=[output]))
    assert place.columns() == ["db.dw.s.y > db.dw.t.x"]


def test_a_job_event_is_parsed_too(place):
    event = job_event(place.host, 1, [dataset("s", place.namespace)], [dataset("t", place.namespace)])
    event["job"]["facets"]["sql"] = {"query": COPY}
    place.emit(event)
    assert (place.columns(), len(place.edges("table"))) == (["s.x > t.x"], 1)


def test_a_run_keeps_its_stable_name_when_its_sql_is_resolved_again(place):
    node_id = {"unique_id": f"model.{place.host}"}
    place.emit(run(place, None, 1, ["s"], ["t"], "START", run="r"))
    place.emit(run(place, COPY, 2, ["s"], ["t"], run="r", dbt_node=node_id))
    assert place.columns() == ["s.x > t.x"]
    place.emit(dataset_event(0, dataset("s", place.namespace, schema=["y"])))
    assert {edge.job.name for edge in place.edges("table")} == {node_id["unique_id"]}


def test_symlinks_and_a_late_schema_serve(place):
    def path(table):
        return dataset(
            f"data/{table}-1", f"s3://{place.host}", symlink=(f"hive://{place.host}", f"dw.{table}")
        )

    sql = "CREATE TABLE dw.t AS SELECT * FROM dw.s"
    place.emit(run(place, sql, inputs=[path("s")], outputs=[path("t")], jobType={"integration": "SPARK"}))
    assert place.columns() == []
    place.emit(dataset_event(0, dataset("dw.s", f"hive://{place.host}", schema=["x"])))
    assert place.columns() == ["dw.s.x > dw.t.x"]


def test_a_programs_temporary_view_is_not_made_an_asset(place):
    sql = "INSERT INTO dw.t (x) SELECT x FROM prepared"
    place.emit(run(place, sql, inputs=["dw.s"], outputs=["dw.t"], jobType={"integration": "SPARK"}))
    lineage = place.upstream("dw.t", "x")
    assert (place.tables(), reached(lineage)) == (["dw.s > dw.t"], ["dw.s?"])
    assert [each.partition(":")[0] for each in doubts(lineage)] == ["unknown_table"]


def test_an_input_that_the_sql_does_not_name_stays_in_doubt(place):
    place.emit(run(place, COPY, inputs=["db.dw.s", "db.dw.other"]))
    assert place.downstream("db.dw.s", "x").complete
    assert reached(place.downstream("db.dw.other", "z")) == ["db.dw.t?"]


@pytest.mark.parametrize(
    "facet", [{"query": "not SQL ("}, {"query": 7}, {"query": COPY[:20], "dialect": "?"}, {}]
)
def test_an_unusable_facet_leaves_the_event_as_it_is(place, facet):
    event = run(place, None)
    event["job"]["facets"]["sql"] = facet
    assert place.node.client.ingest([event]).accepted == 1
    assert (place.tables(), place.columns()) == (["db.dw.s > db.dw.t"], [])


def test_a_facet_that_was_only_acknowledged_is_parsed_after_a_crash(mesh):
    place = Place(mesh.node("eu"))
    place.emit(run(place, COPY))
    assert place.node.stop(signal.SIGKILL)  # before a parsing process can have started
    place.node = mesh.node("eu")
    assert eventually(place.columns) == ["db.dw.s.x > db.dw.t.x"]


def test_dbts_stars_are_filled_in_and_its_partial_schemas_not_trusted(place):
    def model(name, query, hours, source):
        partial = dataset(source, place.namespace, schema=["id"])
        partial["facets"]["schema"]["fields"] = [{"name": "id"}]
        event = run(place, query, hours, [partial], [name], jobType={"integration": "DBT"})
        return json.dumps(event).replace(f'"name": "{place.host}"', f'"name": "{place.host}.{name}"')

    place.emit(model("db.dw.b", "select * from db.dw.a", 2, "db.dw.a"))
    assert place.columns() == []
    place.emit(model("db.dw.a", "select id, email from db.raw.seed", 1, "db.raw.seed"))
    assert reached(place.upstream("db.dw.b", "email")) == ["db.dw.a.email", "db.raw.seed.email"]
