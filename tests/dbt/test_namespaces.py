"""A manifest does not say where its tables are."""

import gzip
import json

import pytest

from mesh_cli.ingest.dbt_project import profile_namespace
from tests.support.dbt import catalog, lineage, manifest, node, results
from tests.support.events import DB, HIVE, dataset, run_event
from tests.support.processes import run_command, wait_until_caught_up

PEOPLE = node("source.crm.people", identifier="people_v2")
COPY = node("model.copy", "select id from dw.raw.people_v2", "source.crm.people")
PROJECT = manifest(1, PEOPLE, COPY)
OTHER_DB = "postgres://other:5432"
PROFILES = """\
shop:
  target: dev
  outputs:
    dev: {type: postgres, host: localhost, port: 5432, dbname: scratch, password: hunter2}
    prod:
      type: postgres
      host: "{{ env_var('SHOP_HOST') }}"
      port: "{{ env_var('SHOP_PORT', 5432) | as_number }}"
      dbname: dw
"""


def dbt_event(namespace=DB, hours=1.5):
    inputs, outputs = ([dataset(name, namespace)] for name in ("dw.raw.people", "dw.main.copy"))
    facets = {"jobType": {"integration": "DBT"}, "dbt_node": {"unique_id": "model.shop.copy"}}
    return run_event("dw.main.shop.copy.build.run", hours, inputs, outputs, **facets)


def places(server):
    edges = [edge for edge in server.client.edges() if edge.reported_by == "dbt"]
    return {(edge.source.namespace, edge.target.namespace, edge.job.namespace) for edge in edges}


@pytest.mark.parametrize("events_first", [True, False])
def test_events_give_the_namespaces_whenever_they_come(mesh, events_first):
    nats = mesh.nats()
    eu, aggregator = mesh.node("eu", nats), mesh.aggregator(nats)
    if not events_first:
        [warning] = eu.client.ingest_dbt(PROJECT, results(2, {"model.copy": "success"})).warnings
        assert (warning.field, places(eu)) == ("namespace", {("dbt://shop", "dbt://shop", "dbt")})
        eu.stop()
        eu.start()
    eu.client.ingest([dbt_event()])
    if events_first:
        assert eu.client.ingest_dbt(PROJECT).warnings == ()
    wait_until_caught_up(aggregator, eu)
    for server in (eu, aggregator):
        assert places(server) == {(DB, DB, "jobs")}
        assert [job.job.name for job in server.client.asset("copy").writers] == ["model.shop.copy"]
        # The events know the source by its name in the project, and give no columns.
        answer = server.client.upstream("copy", "id")
        assert ([each.column for each in answer.nodes], answer.gaps) == (["id", "id"], ())
        assert server.client.asset("people").asset == server.client.asset("people_v2").asset


def test_a_manifest_does_not_answer_for_much_later_runs(mesh):
    eu = mesh.node("eu")
    eu.client.ingest_dbt(PROJECT)
    eu.client.ingest([dbt_event(hours=26)])
    assert [gap.reason for gap in eu.client.upstream("copy", "id").gaps] == ["no_column_lineage"]


def test_known_tables_of_the_same_engine_are_evidence_unless_in_two_places(mesh):
    one, two = mesh.node("eu", name="one"), mesh.node("eu", name="two")
    loads = [run_event(each, 0, [], [dataset("dw.raw.people_v2", each)]) for each in (HIVE, DB, OTHER_DB)]
    one.client.ingest(loads[:2])
    assert f"{DB} is used" in one.client.ingest_dbt(PROJECT).warnings[0].reason
    one.client.ingest(loads[2:])
    assert places(one) == {(DB, DB, "dbt")}
    one.client.ingest([dbt_event(OTHER_DB)])
    assert places(one) == {(OTHER_DB, OTHER_DB, "jobs")}

    two.client.ingest(loads)
    assert f"{DB} or {OTHER_DB}" in two.client.ingest_dbt(PROJECT).warnings[0].reason
    assert places(two) == {("dbt://shop", "dbt://shop", "dbt")}
    for namespace in (OTHER_DB, DB):
        assert two.client.ingest_dbt(PROJECT, namespace=namespace).duplicates == 0
        assert places(two) == {(namespace, namespace, "dbt")}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "shop"
    files = {
        "dbt_project.yml": "profile: shop\ntarget-path: out",
        "profiles.yml": PROFILES,
        "models/copy.sql": "select id from {{ source('crm', 'people') }}",
        "out/manifest.json": json.dumps(PROJECT, indent=1),
        "out/catalog.json": json.dumps(catalog(1, (COPY, "id"))),
        "out/semantic_manifest.json": "{}",
        "out/run/shop/copy.sql": "create table dw.main.copy__dbt_tmp as select id from dw.raw.people_v2",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("argument", ["../shop", "out", "out/manifest.json", "out/*"])
def test_ingest_reads_the_profile_and_only_the_artifacts(mesh, project, argument):
    eu = mesh.node("eu")
    done = run_command("ingest", "--server", eu.grpc, *project.glob(argument), SHOP_HOST="db.example.com")
    assert done.returncode == 0, done.stderr
    assert "dbt artifact" in done.stdout
    assert "warning" not in done.stdout
    assert places(eu) == {(DB, DB, "dbt")}
    assert lineage(eu, reporter=None) == ["people_v2.id > copy.id"]


def test_a_flag_wins_and_a_project_needs_a_manifest(mesh, project):
    eu = mesh.node("eu")
    packed = project / "out" / "manifest.json.gz"
    packed.write_bytes(gzip.compress(json.dumps(PROJECT).encode("utf-16")))
    flags = ("--server", eu.grpc, "--namespace", OTHER_DB, "--job-namespace", "etl")
    assert run_command("ingest", *flags, packed, SHOP_HOST="db.example.com").returncode == 0
    assert places(eu) == {(OTHER_DB, OTHER_DB, "etl")}
    assert eu.client.ingest_dbt(packed).duplicates == 1

    (project / "dbt_project.yml").write_text("profile: shop")
    done = run_command("ingest", *flags, project)
    assert (done.returncode, "dbt compile" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("outputs", "target", "namespace"),
    [
        ("a: {type: snowflake, account: ab123}", None, "snowflake://ab123.us-west-1.aws"),
        ("a: {type: snowflake, account: ab123.eu-west-1}", None, "snowflake://ab123.eu-west-1.aws"),
        ("a: {type: snowflake, account: org-name.privatelink}", None, "snowflake://org-name"),
        ("a: {type: spark, method: thrift, host: h}", None, "spark://h:10001"),
        ("a: {type: duckdb, path: data/dw.db}, b: {type: duckdb, path: x.db}", None, "duckdb://data/dw.db"),
        ("a: {type: databricks, host: one}, b: {type: databricks, host: two}", None, None),
        ("a: {type: databricks, host: one}, b: {type: databricks, host: two}", "b", "databricks://two"),
        ("a: {type: databricks, host: one}, b: {type: databricks, host: '{{ var(1) }}'}", None, None),
        ("a: {type: databricks, host: one}, b: {type: databricks, host: two}", "", "databricks://one"),
        ("a: [", None, None),
    ],
)
def test_a_profile_counts_only_if_it_leaves_no_doubt(tmp_path, outputs, target, namespace):
    (tmp_path / "profiles.yml").write_text(f"shop: {{target: a, outputs: {{{outputs}}}}}")
    assert profile_namespace(tmp_path, None, {"dw"}, target) == namespace
