"""Input beyond a stated limit is refused with the limit's name, and costs the node nothing lasting."""

import json

import pytest

from tests.fuzz import samples
from tests.support import dbt
from tests.support.events import DB, dataset, field, run_event

TOO_LONG = "n" * 4097
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def node(shared_mesh):
    return shared_mesh.node("eu", LINEAGE_MESH_SQL='{"max_script_mib": 1}')


def _sql(node, text, dialect="ansi"):
    return node.http.post("/v1/lineage/sql", params={"namespace": DB, "dialect": dialect}, content=text)


def _sources(node, table):
    return {edge.source.name for edge in node.client.upstream(table).edges}


@pytest.mark.parametrize(
    ("route", "start"),
    [
        ("/api/v1/lineage", '{"eventTime": "2025-01-01", "producer": '),
        ("/api/v1/lineage/batch", '[{"eventTime": "2025-01-01", "producer": '),
        ("/v1/lineage/events", '{"job": {"namespace": "a", "name": "b"}, "edges": '),
        ("/v1/lineage/dbt", '{"args": {"a": '),
        ("/v1/lineage/sql", '{"scripts": '),
        ("/v1/traces", '{"unknown": '),
        ("/api/v2/spans", '[{"unknown": '),
    ],
)
def test_json_that_is_nested_too_deeply(node, route, start):
    end = "".join(
        {"[": "]", "{": "}"}[mark] for mark in reversed(start.replace('{"namespace', "")) if mark in "[{"
    )
    response = node.http.post(route, content=start + "[" * 100_000 + "]" * 100_000 + end, headers=JSON)
    assert response.status_code == 400
    assert "nested too deeply" in response.text


@pytest.mark.parametrize(
    "text",
    [
        "(" * 5000 + "x" + ")" * 5000,
        "CASE WHEN a THEN " * 5000 + "x" + " END" * 5000,
        "ARRAY[" * 5000 + "x" + "]" * 5000,
        "NOT " * 50_000 + "x",
    ],
    ids=lambda text: text[:4],
)
def test_sql_that_is_nested_too_deeply_spares_the_rest_of_its_script(node, text):
    receipt = _sql(
        node, f"INSERT INTO deep SELECT {text} FROM s; INSERT INTO after_deep SELECT x FROM s"
    ).json()
    assert (receipt["accepted"], receipt["rejected"]) == (1, 1)
    assert "nested" in receipt["errors"][0]["reason"]


def test_sql_that_is_too_large(node):
    response = _sql(node, "SELECT 1;" * 200_000)
    assert response.status_code == 400
    assert "1 MiB" in response.text


@pytest.mark.parametrize("join", ["JOIN", "INNER JOIN", "LEFT OUTER JOIN"])
def test_many_joins_without_conditions(node, join):
    joins = "".join(f" {join} s{number}" for number in range(60))
    table = join.replace(" ", "_").lower() + "ed"
    text = f"INSERT INTO {table} SELECT a.x FROM a{joins} JOIN b JOIN c ON b.k = c.k ON a.k = b.k"
    assert _sql(node, text, "hive").json()["errors"] == []
    assert _sources(node, table) == {
        f"default.{name}" for name in ("a", "b", "c", *(f"s{n}" for n in range(60)))
    }


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/api/v1/lineage", run_event(TOO_LONG, 1, ["a"], ["b"])),
        ("/api/v1/lineage", run_event("j", 1, [TOO_LONG], ["b"])),
        ("/v1/lineage/events", {**samples.DECLARATION, "job": {"namespace": "a", "name": TOO_LONG}}),
        ("/v1/lineage/sql", {"sql": f"INSERT INTO t SELECT {TOO_LONG}n FROM s"}),
        ("/v1/lineage/dbt", dbt.catalog(1, (dbt.node("model.m"), TOO_LONG))),
    ],
    ids=["job", "dataset", "declared", "sql", "dbt"],
)
def test_a_name_that_is_too_long(node, route, body):
    response = node.http.post(route, json=body)
    assert response.status_code == 400
    assert "4096" in response.text
    assert len(response.text) < 1000


def _nested(name, depth, width):
    fields = [{"name": str(number)} for number in range(width)]
    for _ in range(depth):
        fields = [{"name": name, "fields": fields}]
    return {"schema": {"fields": fields}}


@pytest.mark.parametrize(
    ("facets", "limit"),
    [
        (_nested("n" * 100, 50, 1), "4096 characters"),
        (_nested("n" * 100, 39, 10_000), "32 MiB"),
        (dataset("t", lineage={"x": [field(f"a.{TOO_LONG}")]})["facets"], "4096"),
    ],
    ids=["path", "schema", "lineage"],
)
def test_a_facet_with_overlong_columns_is_left_out(node, facets, limit):
    name = "long " + limit
    event = run_event(name, 1, ["a"], [{"namespace": DB, "name": name, "facets": facets}])
    [warning] = node.http.post("/api/v1/lineage", json=event).json()["warnings"]
    assert limit in warning["reason"]
    assert _sources(node, name) == {"a"}


def test_thousands_of_inputs_and_outputs_need_their_pairs_stated(node):
    names = [(f"in_{number}", f"out_{number}") for number in range(3200)]
    refused = node.http.post("/api/v1/lineage", json=run_event("sync", 1, *zip(*names, strict=True)))
    assert refused.status_code == 400
    assert "10,000,000 pairs" in refused.text
    entries = [{"namespace": DB, "name": b, "inputs": [{"namespace": DB, "name": a}]} for a, b in names]
    event = run_event("sync", 1, *zip(*names, strict=True), lineage={"entries": entries})
    assert node.http.post("/api/v1/lineage", content=json.dumps(event)).status_code == 200
    assert _sources(node, "out_7") == {"in_7"}


def test_a_dbt_owner_that_is_a_number_does_not_sink_its_manifest(node):
    source = dbt.node("source.raw.orders")
    model = dbt.node("model.owned", "select id from dw.raw.orders", "source.raw.orders", meta={"owner": 42})
    response = node.http.post(
        "/v1/lineage/dbt", params={"namespace": DB}, json=dbt.manifest(1, source, model)
    )
    assert response.json()["errors"] == []
    assert _sources(node, "owned") == {"dw.raw.orders"}
