"""That the figures at /metrics are right. tests/deploy holds their names to the manual and the dashboard."""

import json
import math
import re
import sqlite3
from contextlib import closing

import grpc
import pytest

from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.requests import Level
from lineage_mesh.v1.ingest_pb2 import StreamEventsRequest
from lineage_mesh.v1.ingest_pb2_grpc import IngestServiceStub
from tests.support import spans
from tests.support.events import DB, copy, dataset, drop, run_event
from tests.support.faults import metric
from tests.support.kafka import loads
from tests.support.processes import eventually, wait_until_caught_up

SIZES = (
    'assets{region="eu"}',
    'jobs{region="eu"}',
    'edges{level="table",region="eu"}',
    'edges{level="column",region="eu"}',
)


@pytest.fixture(scope="module")
def servers(shared_mesh):
    nats, catalog = shared_mesh.nats(), shared_mesh.folder / "catalog.yaml"
    catalog.write_text(
        "regions: [eu, us, mars]\n"
        "catalogs: [{name: lake, type: file, region: us, namespace: 'hive://lake', path: none.yaml}]"
    )
    quick = {"LINEAGE_MESH_TRACES__PAIRING_SECONDS": "0.2"}
    nodes = [shared_mesh.node(region, nats, wait=False, **quick) for region in ("eu", "us")]
    hub = shared_mesh.aggregator(nats, catalog)
    return *(node.wait_until_ready() for node in nodes), hub


def shows(server, samples, *values):
    def check():
        text = server.http.get("/metrics").text
        found = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
        assert [float(found.get(each, "nan")) for each in samples] == list(values)
        return True

    return eventually(check)


def test_sizes_follow_the_graph_and_a_repeated_run_adds_no_edge(servers):
    eu, _, hub = servers
    sizes = [f"lineage_graph_{each}" for each in SIZES]
    added = ['lineage_edges_added_total{level="column",region="eu"}']
    assert shows(eu, sizes + added, 0, 0, 0, 0, 0)

    eu.client.ingest([copy("a", 1, "raw", "clean", "id", "total"), copy("b", 1, "clean", "mart", "id")])
    eu.client.ingest([copy("a", 2, "raw", "clean", "id", "total")])
    assert [len(list(eu.client.edges(level=level))) for level in (Level.TABLE, Level.COLUMN)] == [2, 3]
    assert shows(eu, sizes + added, 3, 2, 2, 3, 3)

    eu.client.ingest([copy("a", 3, "raw", "clean", "id"), drop("mart", 4)])
    for server in (eu, hub):
        assert shows(server, sizes + added, 2, 3, 1, 1, 4)

    # A second name adds no asset, and a restart no edge.
    eu.client.ingest(
        [run_event("a", 5, [dataset("/clean", "s3://lake", symlink=(DB, "clean"))], kind="START")]
    )
    eu.stop()
    eu.start()
    assert shows(eu, [sizes[0], sizes[3], *added], 2, 1, 0)


def test_regions_and_paths_that_callers_make_up_add_no_series(servers):
    _, us, _ = servers

    def series_after(numbers):
        edges = [
            {
                "source": {"region": f"r{it}", "namespace": DB, "name": "s"},
                "target": {"namespace": DB, "name": "t"},
            }
            for it in numbers
        ]
        declared = {"job": {"namespace": "jobs", "name": f"job{numbers[0]}"}, "edges": edges}
        assert us.http.post("/v1/lineage/events", json=declared).is_success
        assert {us.http.get(f"/v1/{it}").status_code for it in numbers} == {404}
        assert shows(us, ['lineage_graph_assets{region="(other)"}'], numbers[-1] + 1)
        lines = us.http.get("/metrics").text.splitlines()
        return {
            line.rpartition(" ")[0]
            for line in lines
            if "(other)" in line or '"other"' in line or "r1" in line
        }

    assert series_after(range(1)) == series_after(range(1, 20))


def test_requests_are_counted_by_their_outcomes_on_both_transports(servers):
    _, us, _ = servers

    def counted(kind, operation, *outcomes):
        labels = f'kind="{kind}",operation="{operation}"'
        totals = (f'lineage_requests_total{{{labels},outcome="{outcome}"}}' for outcome in outcomes)
        return [*totals, f"lineage_request_duration_seconds_count{{{labels}}}"]

    for body in (run_event("c", 1, ["x"], ["y"]), {}, {}):
        us.http.post("/api/v1/lineage", json=body)
    assert shows(us, counted("ingest", "POST /api/v1/lineage", "ok", "invalid_input", "internal"), 1, 2, 0, 3)

    us.client.upstream("y")
    with pytest.raises(NotFoundError):
        us.client.upstream("nothing")
    assert shows(us, counted("query", "lineage_mesh.v1.QueryService/Walk", "ok", "not_found"), 1, 1, 2)

    with grpc.insecure_channel(us.grpc) as channel:
        batches = (StreamEventsRequest(events=[json.dumps(it)]) for it in loads(range(3)))
        assert len(list(IngestServiceStub(channel).StreamEvents(batches))) == 3
    assert shows(us, counted("ingest", "lineage_mesh.v1.IngestService/StreamEvents", "ok"), 3, 3)
    assert us.http.get("/healthz").is_success
    assert not re.search("healthz|GET /metrics", us.http.get("/metrics").text)


def test_a_watch_that_its_caller_ends_is_no_query_and_no_failure(servers):
    _, us, _ = servers
    with closing(us.client.watch()) as pages, us.http.stream("GET", "/v1/watch") as response:
        assert next(pages) and next(response.iter_lines())

    def outcomes():
        return re.findall(
            r'lineage_requests_total\{kind="watch",.*outcome="(\w+)"\} 1', us.http.get("/metrics").text
        )

    eventually(lambda: len(outcomes()) == 2)
    assert set(outcomes()) <= {"ok", "cancelled"}


def test_a_call_is_unstitched_until_its_other_half_comes(servers):
    eu, us, hub = servers
    callee = spans.server("stock", "GET /stock", spans.sql("SELECT ((("))
    calls = (
        spans.client("GET http://stock.example.com/stock", callee),
        spans.client("GET http://bank.example.com/"),
    )
    trace = spans.flat(spans.server("shop", "GET /cart", *calls))
    samples = [f'lineage_{name}_calls{{region="eu"}}' for name in ("graph", "unstitched")]

    assert eu.http.post("/v1/traces", json=spans.request(trace, "shop")).is_success
    assert shows(hub, samples, 2, 2)
    assert us.http.post("/v1/traces", json=spans.request(trace, "stock")).is_success
    assert shows(hub, samples, 2, 1) and shows(eu, samples, 2, 2)
    assert shows(us, ['lineage_sql_statements_total{cause="span",outcome="failed"}'], 1)


def test_a_missing_region_and_a_failing_catalog_show(servers):
    eu, us, hub = servers
    wait_until_caught_up(hub, eu, us)
    assert metric(hub, 'lineage_heartbeat_age_seconds{region="mars"}') == math.inf
    assert metric(hub, 'lineage_heartbeat_age_seconds{region="us"}') < math.inf
    eventually(lambda: metric(hub, 'lineage_catalog_failures_total{catalog="lake",region="us"}') > 0)
    (hub.data_dir.parent / "catalog.yaml").write_text("regions: [")
    assert shows(hub, ["lineage_catalog_file_refused"], 1)


def test_lag_in_facts_is_what_is_announced_and_cannot_be_stored(servers):
    _, us, hub = servers
    wait_until_caught_up(hub, us)
    lacking, before = ['lineage_replication_lag_facts{region="us"}'], us.positions()["us"]
    with closing(sqlite3.connect(hub.data_dir / "journal.db", timeout=30)) as journal:
        journal.execute("BEGIN IMMEDIATE")
        written = us.client.ingest(loads([9])).position - before
        assert written and shows(hub, lacking, written)
    assert shows(hub, lacking, 0)
