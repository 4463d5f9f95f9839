"""Repair and `verify` on real servers, which the tests share. `make chaos` has the slower faults."""

import json

import pytest

from lineage_mesh.model.errors import InvalidInputError
from tests.support.faults import forge, metric, restart_often, rot, write, written
from tests.support.processes import eventually, run_command

OLD = [f"old_{number:02}" for number in range(40)]


@pytest.fixture(scope="module")
def servers(shared_mesh):
    restart_often(shared_mesh.folder / "eu", "eu", OLD)
    bus = shared_mesh.nats()
    node = shared_mesh.node("eu", bus, wait=False, LINEAGE_MESH_HEARTBEAT_SECONDS="0.2")
    hub = shared_mesh.aggregator(bus, wait=False)
    return bus, node.wait_until_ready(), hub.wait_until_ready()


def test_verify_answers_alike_on_the_command_line_over_rest_and_in_python(servers):
    _, node, hub = servers
    write(node, "first")
    done = run_command("verify", "--deep", "--server", hub.grpc, "--format", "json")
    facts = node.positions()["eu"]
    region = {
        "region": "eu",
        "state": "ok",
        "detail": "",
        "nodes": 1,
        "logs": 41,
        "head": facts,
        "position": facts,
    }
    assert (done.returncode, json.loads(done.stdout)) == (0, {"ok": True, "deep": True, "regions": [region]})
    assert hub.http.get("/v1/verify?deep=true").json() == json.loads(done.stdout)
    assert hub.client.verify("eu").regions[0].head == facts
    assert written(hub) == ["first", *OLD]

    done = run_command("verify", "--region", "eu", "--region", "mars", "--timeout", 0.3, "--server", hub.grpc)
    assert (done.returncode, "missing" in done.stdout, "mars" in done.stdout.splitlines()[-1]) == (
        1,
        True,
        True,
    )


def test_verify_refuses_what_it_cannot_do(servers):
    _, node, hub = servers
    with pytest.raises(InvalidInputError, match="ask an aggregator"):
        node.client.verify()
    with pytest.raises(InvalidInputError, match="timeout: must be over 0"):
        hub.client.verify(timeout=float("nan"))
    refused = hub.http.get("/v1/verify?region=a.b")
    assert (refused.status_code, refused.json()["field"]) == (400, "region")


def test_a_diverged_log_is_fetched_again_and_the_graph_forgets_what_it_said(servers):
    bus, node, hub = servers
    write(node, "before")
    assert hub.client.verify().ok
    forge(bus.url, "eu", "forged")
    eventually(lambda: hub.logged("log_replaced"))
    write(node, "after")
    assert hub.client.verify(deep=True).ok
    assert written(hub) == written(node)
    assert "forged" not in written(hub)
    eventually(lambda: hub.client.downstream("source").complete)
    assert metric(hub, 'lineage_replaced_logs_total{region="eu"}') == 1
    assert metric(hub, 'lineage_diverged_logs{region="eu"}') == 0
    assert metric(hub, 'lineage_repaired_facts_total{region="eu"}') > 0


def test_a_deep_check_finds_damage_on_either_side_which_the_other_then_mends(servers):
    _, node, hub = servers
    assert hub.client.verify().ok
    for server, name, where in ((hub, "old_01", "the aggregator"), (node, "old_02", "node")):
        rot(server, name)
        assert hub.client.verify().ok
        [region] = hub.client.verify(deep=True).regions
        assert (region.state, f"at {where}" in region.detail) == ("damaged", True)
        eventually(lambda: hub.client.verify(deep=True).ok)
        eventually(lambda: written(hub) == written(node))
        assert name in written(server)


def test_a_silent_region_is_not_ok_and_a_node_that_lost_its_disk_gets_its_logs_back(servers):
    _, node, hub = servers
    assert hub.client.verify().ok
    before = written(node)
    node.kill()
    found = hub.client.verify(timeout=0.5)
    assert (found.ok, [each.state for each in found.regions]) == (False, ["silent"])
    node.lose_disk()
    write(node.start(), "new")
    assert hub.client.verify(deep=True).ok
    assert written(node) == written(hub) == sorted([*before, "new"])
    assert node.client.status().complete
    assert (
        metric(node, "lineage_recovered_facts_total")
        == metric(node, 'lineage_position_facts{region="eu"}') - 4
    )
