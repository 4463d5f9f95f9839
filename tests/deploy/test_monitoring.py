"""The services of deploy/compose.yaml as processes, watched by a real Prometheus with the real rules."""

import json
import math
import re
import subprocess
import sys

import pytest
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.containers import DEPLOY, compose_containers, copy_with_secrets, read_yaml
from tests.deploy.prometheus import RULES, SPEED, hurried, promtool
from tests.deploy.stack import Stack
from tests.support import spans
from tests.support.events import copy
from tests.support.kafka import loads, produce
from tests.support.processes import eventually

DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/lineage-mesh.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
_CATALOGS = """
catalogs:
  - {name: lake, type: file, region: eu, namespace: "hive://lake:9083", path: tables.yaml, asked_by: node}
  - {name: mart, type: file, region: us, namespace: "hive://mart:9083", path: tables.yaml}
"""
_SPARK = {
    "jobType": {"processingType": "BATCH", "integration": "SPARK"},
    "sql": {"query": "INSERT INTO totals SELECT id, total FROM orders"},
}


@pytest.fixture(scope="module")
def stack(shared_mesh):
    deploy = copy_with_secrets(shared_mesh.folder)
    for path in (deploy / "prometheus").iterdir():
        path.write_text(hurried(path.read_text()))
    with (deploy / "config/catalog.yaml").open("a") as catalog:
        catalog.write(_CATALOGS)
    (deploy / "config/tables.yaml").write_text("- {name: dw.orders, columns: [id]}")
    kafka = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = kafka.list_topics(timeout=30).brokers.values()
    produce(f"{broker.host}:{broker.port}", "events", loads(range(3)))

    containers = compose_containers(deploy)
    del containers["grafana"]
    containers["eu-node"].environment |= {
        "LINEAGE_MESH_CATALOG": "/config/catalog.yaml",
        "LINEAGE_MESH_KAFKA__BROKERS": f"{broker.host}:{broker.port}",
        "LINEAGE_MESH_KAFKA__TOPICS": '["events"]',
    }
    started = Stack(shared_mesh, deploy, containers)
    for region in ("eu", "us"):
        runs = [copy("total", hour, "orders", "totals", "id", "total", **_SPARK) for hour in range(25)]
        node = started.client(f"{region}-node", f"{region}-ingest")
        assert node.ingest(runs).accepted == 25
    trace = spans.server("shop", "GET /pay", spans.client("POST https://bank.example.com/charges"))
    export = spans.request(spans.flat(trace))
    assert started.http("eu-node", "eu-ingest").post("/v1/traces", json=export).is_success
    yield started
    kafka.close()


@pytest.fixture(scope="module")
def prometheus(stack):
    return stack.processes["prometheus"]


@pytest.fixture(scope="module")
def use(stack):
    """Makes some requests, as a rate needs them."""
    node, hub = stack.http("eu-node", "eu-ingest"), stack.http("aggregator", "hub-read")
    reader = stack.http("eu-node", "eu-read")

    def requests():
        assert node.post("/api/v1/lineage", json=loads([0])[0]).is_success
        assert hub.get("/v1/status").is_success and reader.get("/v1/status").is_success

    return requests


def unanswered(prometheus, expressions):
    return [it for it in expressions if all(math.isnan(value) for _, value in prometheus.query(it))]


def answers_all(prometheus, use, expressions):
    """Also each metric that they name, so that an `or` hides no misspelling."""
    names = {name for each in expressions for name in re.findall(r"[\w:]*lineage_[\w:]+", each)}
    waiting = [*expressions, *names]

    def check():
        use()
        waiting[:] = unanswered(prometheus, waiting)
        assert waiting == []
        return True

    return eventually(check, pause=0.5)


def test_every_query_of_the_dashboard_returns_data(prometheus, use):
    assert len(QUERIES) > 30
    filled = [each.replace("$__rate_interval", "1m") for each in QUERIES]
    [variable] = [each for each in DASHBOARD["templating"]["list"] if each["name"] == "region"]
    for region in (variable["allValue"], "eu"):
        assert answers_all(prometheus, use, [each.replace("$region", region) for each in filled])
    source = re.fullmatch(r"label_values\((\w+), region\)", variable["query"])[1]
    assert set(prometheus.by_region(source)) == {"eu", "us"}


def test_every_query_of_the_rules_returns_data(prometheus, use):
    """With `bool` a comparison gives 0 where it would give nothing, so a quiet alert shows its input."""
    watched = [re.sub(r" (>=?|==|<) ", r" \1 bool ", hurried(rule["expr"])) for rule in RULES]
    assert answers_all(prometheus, use, watched)
    [group] = prometheus.http.get("/rules").json()["data"]["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(RULES)


def test_the_dashboard_takes_no_lag_from_a_node(prometheus):
    """A node's own is 0, which would be shown as healthy while the aggregator is down."""
    queries = [it for it in QUERIES if "lineage_replication_lag" in it]
    assert len(queries) == 3
    for query in queries:
        gone = query.replace("$region", ".+").replace('role="aggregator"', 'role="gone"')
        assert prometheus.query(gone) == []


def test_the_servers_pass_the_health_check_of_compose(stack):
    services = read_yaml(DEPLOY / "compose.yaml")["services"]
    _, _, flag, program = services["eu-node"]["healthcheck"]["test"]
    program = program.replace("localhost:5000", stack.addresses["eu-node:5000"])
    program = program.replace("/secrets/ca.pem", str(stack.ca_file))
    assert subprocess.run([sys.executable, flag, program]).returncode == 0


def test_the_metrics_pass_promtool_and_are_those_of_the_manual(stack, use):
    rows = re.findall(
        r"^\| `(lineage_\w+)(?:\{(.*?)\})?` \| (\w+) \| (\w+) \|",
        (DEPLOY.parent / "docs/metrics.md").read_text(),
        re.M,
    )
    use()
    for role, server in (("node", "eu-node"), ("aggregator", "aggregator")):
        web = stack.http(server)
        listed = {
            name: (kind, set(re.findall(r"\w+", labels)))
            for name, labels, kind, on in rows
            if on in (role, "both")
        }

        def matches(web=web, listed=listed):
            assert listed == {
                family.name + "_total" * (family.type == "counter"): (
                    family.type,
                    {label for sample in family.samples for label in sample.labels} - {"le"},
                )
                for family in text_string_to_metric_families(web.get("/metrics").text)
                if family.name.startswith("lineage_") and not family.name.endswith("_created")
            }
            return True

        eventually(matches, pause=0.5)
        promtool("check", "metrics", stdin=web.get("/metrics").text)


def test_each_server_says_when_its_certificate_ends(prometheus):
    def days_left():
        found = prometheus.query("ceil((lineage_certificate_expiry_timestamp_seconds - time()) / 86400)")
        return [days for _, days in found]

    assert eventually(lambda: days_left() == [365] * 3, pause=0.5)


def test_cutting_a_region_fires_the_lag_alert_and_healing_it_clears_it(stack, prometheus):
    lag = 'lineage_replication_lag_seconds and on (instance) lineage_server_info{role="aggregator"}'
    alerts = ("LineageReplicationLag", "LineageRegionSilent")

    def are_firing_for(*regions):
        assert [prometheus.firing(alert) for alert in alerts] == [{*regions}] * 2
        return True

    def is_fresh(region):
        lags = prometheus.by_region(lag)
        assert lags.get(region, math.inf) < 2  # a heartbeat a second, and it is idle
        return True

    eventually(lambda: is_fresh("eu") and is_fresh("us") and are_firing_for(), pause=0.5)
    stack.links["eu"].cut()
    assert stack.client("eu-node", "eu-ingest").ingest(loads([7])).accepted == 1

    eventually(lambda: are_firing_for("eu"), pause=0.5)
    eventually(lambda: prometheus.by_region(lag).get("eu", 0) > 300 / SPEED and is_fresh("us"), pause=0.5)
    hub = stack.client("aggregator", "hub-read")
    assert "table7" not in {edge.target.name for edge in hub.edges()}

    stack.links["eu"].heal()
    eventually(lambda: is_fresh("eu") and are_firing_for(), pause=0.5)
    assert "table7" in {edge.target.name for edge in hub.edges()}
    assert hub.verify().ok
