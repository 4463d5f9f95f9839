"""Real artifacts and events. They are not part of this project, so these tests skip without them."""

import json

import pytest

from tests.collectors.test_corpus import CORPUS
from tests.support.dbt import lineage
from tests.support.processes import run_command

DBT = CORPUS / "dbt"
pytestmark = pytest.mark.skipif(not DBT.is_dir(), reason="no corpus of real events; set LINEAGE_CORPUS")
PARTS = {
    "events": ["events"],
    "artifacts": ["manifest.json", "catalog.json", "run_results.json"],
    "failure": ["failed-run"],
}


def load(mesh, order):
    node = mesh.node("eu", name="-".join(order))
    for part in order:
        done = run_command("ingest", "--server", node.grpc, *(DBT / name for name in PARTS[part]))
        assert done.returncode == 0, done.stderr
    return node


def dependencies():
    """(parent, table, job) as the manifest has them, through its one layer of ephemeral models."""
    manifest = json.loads((DBT / "manifest.json").read_bytes())
    nodes = manifest["nodes"] | manifest["sources"]
    names = {
        key: each["relation_name"].replace('"', "") for key, each in nodes.items() if each["relation_name"]
    }
    return {
        (names[table], names[key], key)
        for key in names
        for parent in manifest["parent_map"][key]
        for table in ([parent] if parent in names else manifest["parent_map"][parent])
    }


@pytest.mark.parametrize("order", ["events", "artifacts", "artifacts failure", "artifacts events"])
def test_the_tables_and_jobs_are_those_of_the_manifest(mesh, order):
    node = load(mesh, order.split())
    edges = [edge for edge in node.client.edges() if edge.target.namespace != "dashboard://bikeshare"]
    found = {
        (edge.source.name, edge.target.name, edge.job.name) for edge in edges if edge.source != edge.target
    }
    assert found == dependencies()
    assert {edge.source.namespace for edge in edges} == {"duckdb://bikeshare.duckdb"}
    assert {node.client.asset(edge.target.name).writer_count for edge in edges} == {1}
    for phantom in ("__dbt_", "s.geo", "staging.int_trip_minutes", "dbt_test__audit", ".sql."):
        assert node.client.search(phantom).total == 0

    answer = node.client.downstream("raw.riders", "email")
    reached = {(each.name.rpartition(".")[2], each.column) for each in answer.nodes}
    assert {("rider_contacts", "email"), ("dim_riders", "email_hash")} <= reached
    if order != "events":
        assert [each for each in reached if each[1] is None] == [("revenue_dashboard", None)]
        assert {
            "stations.geo > stg_stations.latitude",
            "trips_us.ended_at > stg_trips.ended_at",
            "stg_trips.ended_at > fct_trips.fare",
            "plans.cents_per_minute > int_rider_plans.cents_per_minute",
            "riders.updated_at > riders_history.dbt_valid_from",
            "stg_stations.latitude > station_directory.latitude",
        } <= set(lineage(node))


def test_the_order_of_artifacts_and_events_does_not_matter(mesh):
    one, other = (load(mesh, order) for order in (list(PARTS), list(PARTS)[::-1]))
    for level in ("table", "column"):
        assert sorted(map(repr, one.client.edges(level))) == sorted(map(repr, other.client.edges(level)))
    for node in (one, other):
        runs = [node.client.asset(name).writers[0].last_run for name in ("stg_stations", "daily_revenue")]
        assert [run.state for run in runs] == ["failed", "aborted"]
        checks = node.client.asset("dim_riders").checks
        assert [(each.column, each.success) for each in checks] == [
            ("value_band", True),
            ("plan_name", False),
        ]
