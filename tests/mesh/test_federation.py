"""Real nodes, a real nats-server and a real aggregator."""

import json
import secrets
import shutil

from lineage_mesh.model.answers import Gap
from tests.support.events import HIVE, copy
from tests.support.faults import on_bus, write, written
from tests.support.graphs import pairs
from tests.support.processes import eventually, wait_until_caught_up

CATALOG = f"""\
global_tables:
  - name: orders
    primary: {{region: eu, namespace: "{HIVE}", name: dw.orders}}
    replicas: [{{region: us, namespace: "{HIVE}", name: dw.orders}}]
"""


def test_the_catalog_joins_and_parts_two_regions_without_a_restart(mesh, tmp_path):
    catalog = tmp_path / "catalog.yaml"
    catalog.write_text("regions: [eu, us]\n")
    bus = mesh.nats()
    started = [
        mesh.node("eu", bus, wait=False),
        mesh.node("us", bus, wait=False),
        mesh.aggregator(bus, catalog, wait=False),
    ]
    eu, us, hub = (server.wait_until_ready() for server in started)
    eu.client.ingest([copy("load", 1, "raw.orders", "dw.orders", "total", namespace=HIVE)])
    us.client.ingest([copy("report", 1, "dw.orders", "bi.report", "total", namespace=HIVE)])
    wait_until_caught_up(hub, eu, us)

    def regions():
        return [node.region for node in hub.client.upstream("bi.report", "total").nodes]

    assert regions() == ["us", "us"]
    catalog.write_text(CATALOG)
    eventually(lambda: regions() == ["us", "us", "eu", "eu"])
    answer = hub.client.upstream("bi.report", "total")
    assert (answer.scope, answer.complete) == ("global", True)
    assert [edge.kind for edge in answer.edges if edge.crosses_regions] == ["replication"]

    catalog.write_text(CATALOG + "sane: []\n")
    [problem] = eventually(hub.client.problems)
    assert (problem.reason, f"{catalog}:5" in problem.subject) == ("catalog_refused", True)
    assert hub.stop() == 0
    hub.start()
    assert regions() == ["us", "us", "eu", "eu"]

    catalog.write_text("regions: [eu, us, apac]\n")
    eventually(lambda: regions() == ["us", "us"])
    wait_until_caught_up(hub, eu, us)
    assert hub.client.problems() == [Gap("missing_region", "apac")]
    assert 'lineage_replication_lag_seconds{region="apac"}' in hub.http.get("/metrics").text


def test_a_region_stands_alone_and_the_aggregator_catches_up_by_itself(mesh):
    bus = mesh.nats()
    bus.stop()
    node, hub = mesh.node("eu", bus), mesh.aggregator(bus, LINEAGE_MESH_STALE_AFTER_SECONDS="2")
    write(node, "a")
    bus.start()
    wait_until_caught_up(hub, node)

    bus.kill()
    write(node, "b")
    assert written(node) == ["a", "b"]
    eventually(lambda: hub.client.downstream("source").gaps == (Gap("stale_region", "eu"),))
    assert (written(hub), node.client.status().bus) == (["a"], "disconnected")
    assert [problem.reason for problem in node.client.problems()] == ["relay_blocked"]
    bus.start()
    wait_until_caught_up(hub, node)
    assert written(hub) == ["a", "b"]

    # The bus comes back without its disk, and without a delta that the aggregator never fetched.
    hub.kill()
    write(node, "c")
    eventually(lambda: "lineage_outbox_facts 0.0" in node.http.get("/metrics").text)
    bus.kill()
    shutil.rmtree(bus.store)
    bus.start()
    write(node, "d")
    wait_until_caught_up(hub.start(), node)
    assert written(hub) == ["a", "b", "c", "d"]
    assert hub.logged("repaired")


def test_acknowledged_events_survive_kill_and_a_restored_backup_reuses_nothing(mesh, tmp_path):
    bus = mesh.nats()
    node = mesh.node("eu", bus)
    write(node, "a")
    node.kill()
    shutil.copytree(node.data_dir, tmp_path / "backup")
    write(node.start(), "b")
    assert written(node) == ["a", "b"]
    assert node.stop() == 0
    assert [json.loads(line)["event"] for line in node.log.read_text().splitlines()][-1] == "stopped"

    # With the node down, the aggregator has only the stream to go by.
    hub = mesh.aggregator(bus)
    eventually(lambda: written(hub) == ["a", "b"])
    assert hub.client.status().gaps == (Gap("stale_region", "eu"),)

    shutil.rmtree(node.data_dir)
    shutil.copytree(tmp_path / "backup", node.data_dir)
    write(node.start(), "c")
    eventually(lambda: written(hub) == ["a", "b", "c"])
    assert len(hub.client.status().regions[0].logs) == 3


def test_big_facts_and_bad_deltas_on_a_small_bus(mesh):
    bus = mesh.nats("max_payload: 65536")
    node, hub = mesh.node("eu", bus), mesh.aggregator(bus)
    write(node, "a")
    wait_until_caught_up(hub, node)

    async def spoil(connection):
        streams = connection.jetstream()
        genuine = (await streams.get_msg("LINEAGE_eu", 1)).data
        await streams.add_stream(name="LINEAGE_us", subjects=["lineage.us.delta"])
        for region, data in (("eu", b"rubbish"), ("eu", genuine), ("us", genuine)):
            await streams.publish(f"lineage.{region}.delta", data)

    on_bus(bus.url, spoil)
    columns = [secrets.token_hex(40) for _ in range(3000)]
    node.client.ingest([copy("wide", 1, "a", "wide", *columns)])
    wait_until_caught_up(hub, node)
    assert pairs(hub.client.edges("column")) == sorted(f"a.{column} > wide.{column}" for column in columns)
    eventually(lambda: sorted(record["region"] for record in hub.logged("delta_dropped")) == ["eu", "us"])
    assert (hub.positions(), hub.logged("repaired")) == (node.positions(), [])
