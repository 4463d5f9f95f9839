"""What the collector refuses, what it tolerates, and what it keeps at home."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_mesh.model import facts
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.times import to_micros
from regional_node.collectors.openlineage.events import OpenLineageCollector
from regional_node.collectors.privacy import (
    fingerprint,
    without_credentials,
    without_literals,
    without_values,
)
from tests.support.events import DB, HIVE, at, copy, dataset, field, run_event

NOW = to_micros(at(1000))
GOOD = copy("j", 1, "a", "t", "x")


def collect(event):
    raw = event if isinstance(event, bytes) else json.dumps(event).encode()
    entry, remarks = OpenLineageCollector().collect(raw, NOW)
    return facts.decode(entry.facts[0]), remarks, entry


@pytest.mark.parametrize(
    ("event", "field", "cause"),
    [
        (b"{nope", "event", "not valid JSON"),
        (b'"text"', "event", "expected object"),
        (
            b'{"eventTime": "2025-01-01", "job": {"namespace": "n", "name": "\xff"}}',
            "event",
            "not valid JSON",
        ),
        (b'{"x": ' + b"[" * 100_000, "event", "nested too deeply"),
        ({k: v for k, v in GOOD.items() if k != "eventTime"}, "eventTime", "is required"),
        ({**GOOD, "eventTime": "yesterday"}, "eventTime", "not an ISO 8601 time"),
        ({**GOOD, "eventTime": 5}, "eventTime", "expected string, got int"),
        ({**GOOD, "eventType": "DONE"}, "eventType", "not one of START"),
        ({**GOOD, "job": None}, "job", "required with a run"),
        ({"eventTime": "2025-01-01"}, "job", "unless the event has a dataset"),
        ({**GOOD, "job": {"namespace": "n", "name": " "}}, "job.name", "is empty"),
        ({**GOOD, "run": {}}, "run.runId", "is required"),
        ({**GOOD, "inputs": [dataset("a"), {"name": "b"}]}, "inputs[1].namespace", "is required"),
        ({**GOOD, "outputs": [dataset("x" * 5000)]}, "outputs[0].name", "longer than 4096"),
    ],
)
def test_a_refusal_names_the_field_and_the_cause(event, field, cause):
    with pytest.raises(InvalidInputError) as raised:
        collect(event)
    assert raised.value.field == field
    assert cause in raised.value.message


@pytest.mark.parametrize(
    "text",
    [
        "2025-01-01T01:00:00Z",
        "2025-01-01T01:00:00",
        "2025-01-01 11:00:00.000000000+10:00",
        "2025-01-01T02:00+01:00[Europe/Paris]",
    ],
)
def test_times_are_instants(text):
    assert collect({**GOOD, "eventTime": text})[0].event_time == to_micros(at(1))


def test_a_far_future_time_is_clamped_and_reported():
    fact, [remark], _ = collect({**GOOD, "eventTime": "2099-01-01T00:00:00Z"})
    assert (fact.event_time, remark.field) == (NOW, "eventTime")


def test_a_malformed_facet_is_reported_every_time_and_costs_only_itself():
    event = copy("j", 1, "a", "t", "x")
    event["outputs"][0]["facets"].update(schema={"fields": "x"}, tags=None, custom=float("nan"))
    collector = OpenLineageCollector()
    for _ in range(2):
        entry, [remark] = collector.collect(json.dumps(event).encode(), NOW)
        assert remark.field == "outputs[0].facets.schema.fields"
        assert facts.decode(entry.facts[0]).uses[-1].derivation


def test_an_event_is_recognised_however_it_is_laid_out():
    layouts = [
        json.dumps(GOOD, **style).encode() for style in ({}, {"indent": 2}, {"separators": (",", ":")})
    ]
    assert len({collect(layout)[0].origin for layout in layouts}) == 1


def test_names_in_the_column_facet_are_bound_to_the_runs_inputs(graph):
    lineage = {"x": ["public.a.x"], "y": [field("dw.b.y", namespace=HIVE)], "z": ["unlisted.z"]}
    inputs = ["shop.public.a", dataset("b", "s3://lake", symlink=(HIVE, "dw.b"))]
    graph.add(run_event("j", 1, inputs, [dataset("t", lineage=lineage)]))
    assert graph.tables() == ["dw.b > t", "shop.public.a > t", "unlisted > t"]


def test_dbts_struct_access_is_a_column_and_its_model_one_job(graph):
    def model(name, hour):
        output = dataset("db.s.out", lineage={"lat": ["r.geo.lat"]})
        facets = {"jobType": {"integration": "DBT"}, "dbt_node": {"unique_id": "model.p.out"}}
        return run_event(
            name, hour, ["db.s.raw"], [output], sql={"query": "select r.geo.lat from db.s.raw r"}, **facets
        )

    [edge] = graph.add(model("p.out", 1), model("p.out.build.run", 2)).edges("column")
    assert (edge.source.name, edge.source.column, edge.job.name) == ("db.s.raw", "geo", "model.p.out")


def test_a_facet_under_the_wrong_key_still_counts(graph):
    event = copy("j", 1, "a", "t", "x")
    event["outputs"][0]["outputFacets"] = event["outputs"][0].pop("facets")
    assert graph.add(event).columns() == ["a.x > t.x"]


def test_legacy_transformation_fields_are_read(graph):
    column = {
        "inputFields": [field("a.x")],
        "transformationType": "MASKED",
        "transformationDescription": "md5(x)",
    }
    [edge] = graph.add(
        run_event("j", 1, ["a"], [dataset("t", columnLineage={"fields": {"x": column}})])
    ).edges("column")
    assert (edge.kind, edge.masking, edge.expression) == ("direct", True, "md5(x)")


def test_no_literal_credential_or_error_text_becomes_a_fact():
    secret = "hunter2"
    namespace = f"mysql://app:{secret}@db:3306?password={secret}"
    lineage = {
        "x": [field("a.x", "DIRECT/TRANSFORMATION", namespace=namespace, expression=f"x || '{secret}'")]
    }
    run_facets = {"errorMessage": {"message": f"KeyError: {secret}"}, "debezium": {"password": secret}}
    output = dataset(f"file.csv?sig={secret}", "s3://b", lineage=lineage, dataSource={"uri": secret})
    event = run_event(
        "j",
        1,
        [dataset("a", namespace)],
        [output],
        "FAIL",
        run_facets=run_facets,
        sql={"query": f"select '{secret}'"},
    )
    fact, _, entry = collect(event)
    assert fact.error_class == "KeyError"
    assert secret.encode() not in b"".join([*entry.facts, *entry.contents.values()])


@pytest.mark.parametrize(
    ("expression", "masked"),
    [
        ("CASE WHEN t1.age > 17.5 THEN 'it''s' END", "CASE WHEN t1.age > ? THEN ? END"),
        ('"Email" = "bob" -- ask ann', '"Email" = ?'),
        ("a = $$x$$ AND b = $t$ y $t$ AND c = $1 /* z */", "a = ? AND b = ? AND c = $1"),
        (r"a = 'C:\' AND b = 'secret'", "a = ?"),
        ("a = q'[it's]' # ask ann", "a = ?"),
        ("a = 'never closed", "a = ?"),
        ("`col 1` + 0x1F", "`col 1` + ?"),
    ],
)
def test_literals_are_masked(expression, masked):
    assert without_literals(expression, {"email"}) == masked


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("postgres://u:p@ss@db:5432", "postgres://db:5432"),
        ("postgres://u:p/w@db:5432", "postgres://db:5432"),
        ("sqlserver://db:1433;user=u;password=p", "sqlserver://db:1433"),
        ("jdbc:oracle:thin:u/p@db:1521", "jdbc:oracle:thin:db:1521"),
        ("abfss://container@account.dfs.core.windows.net", "abfss://container@account.dfs.core.windows.net"),
        ("postgres://u:123/x@db:5432", "postgres://db:5432"),
        ("u:p@tcp(db:3306)", "tcp(db:3306)"),
        ("host=db user=u password='p w' port=1", "host=db user=u port=1"),
        ("jdbc:db2://db:50000/d:password=p;", "jdbc:db2://db:50000/d"),
        (DB, DB),
    ],
)
def test_credentials_are_removed(sent, kept):
    assert without_credentials(sent) == kept


@pytest.mark.parametrize(
    ("namespace", "sent", "kept"),
    [
        ("https://api.example.com", "/v1/users/8812345/orders?abc", "/v1/users/{id}/orders"),
        (DB, "(select * from t where email = 'ann') x", "(select * from t where email = ?) x"),
        ("s3://b", "a.csv?X-Amz-Date=1&X-Amz-Signature=s", "a.csv"),
        ("s3://b", "faq?lang=de/a.csv", "faq?lang=de/a.csv"),
    ],
)
def test_values_are_removed_from_names(namespace, sent, kept):
    assert without_values(sent, namespace) == kept


def test_a_fingerprint_ignores_values_but_not_names():
    assert fingerprint("SELECT a FROM t WHERE x IN (1, 2) -- hi") == fingerprint(
        "select a from t\nwhere x in (3)"
    )
    assert fingerprint('select "a" from t1') not in (
        fingerprint('select "b" from t1'),
        fingerprint('select "a" from t2'),
    )


def _paths(value, path=()):
    yield path
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield from _paths(child, (*path, key))


RICH = run_event(
    "j",
    1,
    [
        {
            **dataset("a", schema=["x"], symlink=(HIVE, "h")),
            "inputFacets": {"dataQualityMetrics": {"rowCount": 1}},
        }
    ],
    [
        dataset(
            "t",
            schema=["x"],
            lineage={"x": [field("a.x", "INDIRECT/JOIN")]},
            renamed="old",
            tags={"tags": [{"key": "k"}]},
        )
    ],
    parent="p",
    run_facets={"nominalTime": {"nominalStartTime": "2025-01-01"}, "errorMessage": {"message": "m"}},
    lineage={"entries": [{"type": "JOB", "inputs": [{"namespace": DB, "name": "a", "type": "DATASET"}]}]},
    jobType={"integration": "DBT"},
    sql={"query": "select 1"},
)


@settings(max_examples=400)
@given(
    st.sampled_from(list(_paths(RICH))[1:]),
    st.sampled_from([None, "", "\x00", -1, 1e400, 10**30, True, [], [None], {}, "\ud83d"]),
)
def test_any_damage_gives_a_refusal_or_readable_facts(path, value):
    event = holder = json.loads(json.dumps(RICH))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    try:
        _, _, entry = collect(event)
    except InvalidInputError as error:
        assert error.field
    else:
        assert all(facts.decode(body).id == key for key, body in entry.contents.items())
