"""What artifacts become, on a real node."""

from itertools import permutations

import pytest

from tests.support.dbt import INT, catalog, lineage, manifest, node, results
from tests.support.events import DB, at

PEOPLE = node(
    "source.crm.people", columns={"email": {"name": "email", "description": "Home.", "tags": ["pii"]}}
)
COPY = node("model.copy", "select * from dw.raw.people", "source.crm.people")
MAIL = node("model.mail", 'select lower(email) as mail from "dw"."main"."copy"', "model.copy")
CATALOG = catalog(1.5, (PEOPLE, "id", "email"), (COPY, "id", "email"))
COLUMNS = ["copy.email > mail.mail", "people.email > copy.email", "people.id > copy.id"]


@pytest.fixture
def eu(mesh):
    return mesh.node("eu")


def send(server, *artifacts, **options):
    receipt = server.client.ingest_dbt(*artifacts, **{"namespace": DB} | options)
    assert receipt.errors == ()
    return receipt


def last_run(server, table):
    [writer] = server.client.asset(table).writers
    return writer.last_run


def uncompiled(each):
    return {key: value for key, value in each.items() if key != "compiled_code"}


def test_artifacts_count_in_any_order_and_across_restarts(mesh):
    built = manifest(1, PEOPLE, COPY, MAIL)
    ran = results(1.2, {"model.copy": "success"}, invocation="call-1", adapter_response={"rows_affected": 3})
    for number, order in enumerate(permutations([built, CATALOG, ran])):
        server = mesh.node("eu", name=f"eu{number}")
        for step, artifact in enumerate(order):
            send(server, artifact)
            if step == number:
                server.kill()
                server.start()
        assert lineage(server) == COLUMNS
        run = last_run(server, "copy")
        assert (run.id, run.state, run.started, run.ended) == ("call-1", "complete", at(1.1), at(1.2))
        assert server.client.asset("copy").statistics == {"rows": 3}
        position = server.positions()
        assert (send(server, *order).duplicates, server.positions()) == (3, position)
        server.stop()


def test_a_star_waits_for_its_schema_from_anywhere(eu):
    send(eu, manifest(1, PEOPLE, COPY, MAIL))
    assert lineage(eu) == ["copy.email > mail.mail"]  # the documented columns are not all of them
    assert not eu.client.upstream("mail", "mail").complete
    table = "CREATE TABLE dw.raw.people (id int, email text)"
    eu.http.post("/v1/lineage/sql", params={"namespace": DB, "job": "ddl"}, content=table).raise_for_status()
    assert lineage(eu) == COLUMNS
    assert eu.client.upstream("mail", "mail").complete


def test_sql_that_is_missing_or_unreadable_leaves_table_lineage_and_a_gap(eu):
    broken = node("model.broken", "select 'secret' from from (", "model.mail")
    script = node("model.script", "import pandas", "model.broken", language="python")
    receipt = send(eu, manifest(1, PEOPLE, uncompiled(COPY), MAIL, broken, script))
    assert [each.field for each in receipt.warnings] == ["nodes.model.shop.broken", "nodes"]
    assert "model.shop.copy: no compiled SQL" in receipt.warnings[1].reason
    assert lineage(eu, "table") == ["broken > script", "copy > mail", "mail > broken", "people > copy"]
    answer = eu.client.downstream("people", "email")
    assert {each.name for each in answer.nodes} >= {"dw.main.mail", "dw.main.script"}
    assert "no_column_lineage" in {gap.reason for gap in answer.gaps}


def test_a_partial_run_keeps_what_has_not_changed_and_ends_what_has_gone(mesh):
    board = node("exposure.board", None, "model.mail", type="dashboard")
    changed = node("model.mail", "select id from dw.raw.people", "source.crm.people", compiled=False)
    history = [manifest(1, PEOPLE, COPY, MAIL, board), manifest(2, PEOPLE, uncompiled(COPY), changed)]
    for name, order in (("forwards", history), ("backwards", history[::-1])):
        server = mesh.node("eu", name=name)
        for artifact in (*order, CATALOG):
            send(server, artifact)
        assert lineage(server) == ["people.email > copy.email", "people.id > copy.id"]
        assert lineage(server, "table") == ["people > copy", "people > mail"]
        assert len(list(server.client.edges(as_of=at(1.9)))) == 3


def test_another_target_ends_nothing(eu):
    trial = node("model.copy", "select id from dw.raw.people", "source.crm.people", schema="trial")
    send(eu, manifest(1, PEOPLE, COPY, MAIL), manifest(2, PEOPLE, trial))
    assert {edge.target.name for edge in eu.client.edges()} == {
        "dw.main.copy",
        "dw.main.mail",
        "dw.trial.copy",
    }


def test_failed_and_skipped_models_retire_nothing(eu):
    send(eu, manifest(1, PEOPLE, COPY, MAIL), CATALOG)
    other = node("source.crm.other")
    rewired = node("model.copy", "select id from dw.raw.other", "source.crm.other")
    statuses = {"model.copy": "error", "model.mail": "skipped"}
    failure = results(2.5, statuses, invocation="call-2", message="Database Error in model copy\n  'secret'")
    send(eu, failure, manifest(2, PEOPLE, other, rewired, uncompiled(MAIL)))
    assert {(edge.source.name, edge.provisional) for edge in eu.client.edges()} == {
        ("dw.raw.people", False), ("dw.main.copy", False), ("dw.raw.other", True),
    }  # fmt: skip
    assert set(COLUMNS) < set(lineage(eu))
    send(
        eu,
        manifest(3, PEOPLE, other, rewired, MAIL),
        results(3.5, {"model.copy": "success"}, command="generate"),
    )
    runs = [last_run(eu, table) for table in ("copy", "mail")]
    assert [(run.state, run.error_class) for run in runs] == [
        ("failed", "DatabaseError"),
        ("aborted", "skipped"),
    ]


def test_descriptions_owners_tags_and_checks(eu):
    owned = COPY | {"description": "Everyone.", "tags": ["core"], "meta": {"owner": ["ann", "bo"], "tier": 1}}
    owned["config"] = {"materialized": "view", "group": "sales"}
    group = node("group.sales", owner={"email": "sales@example.com"})
    metric = node("metric.reach", None, "semantic_model.mails")
    semantic = node("semantic_model.mails", None, "model.mail")
    board = node("exposure.board", None, "metric.reach", type="dashboard", owner={"name": "Cy"})
    link = {"name": "relationships", "kwargs": {"model": "{{ get_where_subquery(source('crm', 'people')) }}"}}
    known = node("test.known", "", "model.copy", "source.crm.people", test_metadata=link, column_name="id")
    sane = node("test.sane", "", "model.copy", config={"severity": "WARN"})
    project = manifest(1, PEOPLE, owned, MAIL, group, metric, semantic, board, known, sane)
    send(eu, project, CATALOG, results(2, {"test.known": "pass", "test.sane": "warn"}))

    people, copy, dashboard = map(eu.client.asset, ("people", "copy", "board"))
    assert [(each.name, each.type, each.description) for each in people.columns] == [
        ("id", INT, None), ("email", INT, "Home."),
    ]  # fmt: skip
    assert [(tag.key, tag.column) for tag in people.tags] == [("pii", "email")]
    assert [(each.name, each.success, each.column) for each in people.checks] == [("known", True, "id")]
    assert (copy.kind, copy.description, copy.statistics) == ("view", "Everyone.", {"rows": 7})
    assert [owner.name for owner in copy.owners] == ["ann", "bo", "sales@example.com"]
    assert {tag.key: tag.value for tag in copy.tags} == {
        "core": "true",
        "tier": "1",
        "owner": '["ann", "bo"]',
    }
    assert [(each.name, each.success, each.severity) for each in copy.checks] == [("sane", False, "warn")]
    assert (dashboard.kind, dashboard.owners[0].name) == ("dashboard", "Cy")
    assert lineage(eu, "table") == ["copy > mail", "mail > board", "people > copy"]


def test_a_snapshot_that_checks_columns(eu):
    config = {"unique_key": "id || '-' || 'email'", "check_cols": ["email"]}
    config["snapshot_meta_column_names"] = {"dbt_valid_from": "since", "dbt_valid_to": None}
    past = node("snapshot.past", "select id, email from dw.raw.people", "source.crm.people", config=config)
    send(eu, manifest(1, PEOPLE, past))
    assert lineage(eu) == [
        "people.email > past.email",
        "people.email ~ past.dbt_updated_at",
        "people.email ~ past.dbt_valid_to",
        "people.email ~ past.since",
        "people.id > past.dbt_scd_id",
        "people.id > past.id",
        "people.id ~ past.dbt_valid_to",
    ]


def test_a_manifest_of_dbt_1_0_with_names_in_other_cases(eu):
    old = uncompiled(MAIL) | {
        "compiled_sql": "select EMAIL as mail from DW.MAIN.COPY, dw.raw.Unlisted u where u.x"
    }
    send(eu, manifest(1, PEOPLE, COPY, old, version=4), CATALOG)
    assert lineage(eu, "table") == ["copy > mail", "people > copy", "unlisted > mail"]
    assert eu.client.asset("mail").writers[0].parent.name == "dbt-run-shop"


def test_bad_artifacts_are_named_and_sink_no_others(eu):
    good = manifest(1, PEOPLE, COPY)
    bad = {
        "artifact.metadata": {"nodes": {}},
        "metadata.generated_at": good | {"metadata": good["metadata"] | {"generated_at": "today"}},
        "metadata.dbt_schema_version": manifest(1, version=3),
        "nodes.model.shop.copy.depends_on": manifest(1, COPY | {"depends_on": []}),
        "results.timing": results(1, {"model.copy": "success"}, timing=[{"started_at": "noon"}]),
        "artifact": b"{",
    }
    receipt = eu.client.ingest_dbt(*bad.values(), good, namespace="postgres://ann:secret@db.example.com")
    assert (receipt.accepted, [each.field for each in receipt.errors]) == (1, list(bad))
    assert {edge.target.namespace for edge in eu.client.edges()} == {"postgres://db.example.com"}


def test_rest_takes_one_artifact_or_several(eu):
    alone = eu.http.post("/v1/lineage/dbt", json=CATALOG).json()
    assert "once a manifest" in alone["warnings"][0]["reason"]
    both = [manifest(1, PEOPLE, COPY, MAIL), CATALOG]
    receipt = eu.http.post(
        "/v1/lineage/dbt", params={"namespace": DB, "job_namespace": "etl"}, json=both
    ).json()
    assert (receipt["accepted"], receipt["duplicates"], receipt["warnings"]) == (2, 0, [])
    assert lineage(eu) == COLUMNS
    assert {edge.job.namespace for edge in eu.client.edges()} == {"etl"}
    assert eu.http.post("/v1/lineage/dbt", json={}).status_code == 400
    assert eu.http.post("/v1/lineage/dbt?namespce=x", json=CATALOG).json()["field"] == "namespce"
