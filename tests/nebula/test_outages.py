"""Real processes, with NebulaGraph or the node going away."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.requests import Dataset, DeclaredEdge
from lineage_mesh.model.times import LATEST
from tests.nebula.forwarder import Forwarder
from tests.security.support import client_of, node_in_thread, tagged, write_tokens
from tests.support.events import DB, copy, dataset, dataset_event, drop
from tests.support.graphs import pairs
from tests.support.nebula import SERVER, live, ngql, target_of, url_of
from tests.support.processes import eventually, free_port, run_command, wait_until_caught_up

# Commands that take graphd or storaged as one more argument.
KILL, START = (shlex.split(os.environ.get(f"NEBULA_{name}", "")) for name in ("KILL", "START"))
COLUMNS = [f"c{number}" for number in range(40)]


def metric(server, name):
    return float(re.search(rf"^{name} (.+)$", server.http.get("/metrics").text, re.MULTILINE)[1])


def tree(first, stop):
    """Table n is made from table n // 8."""
    return [copy(f"j{n}", 1, f"t{n // 8}", f"t{n}", *COLUMNS) for n in range(first, stop)]


def assert_whole(node, space, tables):
    eventually(lambda: metric(node, "lineage_store_lag_facts") == 0, 150)
    expected = sorted(f"t{n // 8}.{c} > t{n}.{c}" for n in range(1, tables) for c in COLUMNS)
    assert pairs(node.client.downstream("t0", level="column").edges) == expected
    assert pairs(node.client.edges("column")) == expected  # read upstream
    assert node.logged("nebula_refilling") == []
    assert node.stop() == 0
    assert (
        run_command("store", "check", "--data-dir", node.data_dir, "--store", url_of(space)).returncode == 0
    )


def test_a_node_starts_ingests_and_relays_without_nebulagraph(mesh):
    bus, address = mesh.nats(), f"127.0.0.1:{free_port()}"
    node = mesh.node("eu", bus, "--store", f"nebula://me:hunter2@{address}/eu", wait=False)
    hub = mesh.aggregator(bus, None, "--store", "embedded")
    assert node.wait_until_ready().client.ingest([copy("j", 1, "a", "b", "x")]).accepted == 1
    receipt = node.client.declare("jobs", "k", [DeclaredEdge(Dataset(DB, "b", "x"), Dataset(DB, "c", "x"))])
    assert (receipt.accepted, "without a check for cycles" in receipt.warnings[0].reason) == (1, True)
    eventually(lambda: pairs(hub.client.edges()) == ["a > b", "b > c"])

    for path in ("/v1/lineage/upstream?dataset=b", "/v1/lineage/edges"):
        refusal = node.http.get(path)
        assert (refusal.status_code, f"cannot reach NebulaGraph at {address}" in refusal.text) == (503, True)
    status = node.client.status()
    assert [gap.reason for gap in status.gaps] == ["store_behind", "store_unavailable"]
    assert (status.store, status.regions[0].position) == ("nebula", 0)
    assert (metric(node, "lineage_store_lag_facts"), metric(node, "lineage_store_up")) == (
        receipt.position,
        0,
    )
    assert node.stop() == 0
    assert "hunter2" not in node.log.read_text() + repr(status)


def test_limited_writers_whole_declarations_and_status_need_no_nebulagraph(tmp_path):
    holders = {"admin": {"role": "admin"}, "junior": {"role": "ingest", "sensitivity": "internal"}}
    auth = {"tokens_file": write_tokens(tmp_path / "tokens.toml", **holders)}

    def into(target):
        return [DeclaredEdge(Dataset(DB, "a"), Dataset(DB, target))]

    with (
        node_in_thread(tmp_path, auth=auth, store=f"nebula://me:x@127.0.0.1:{free_port()}/eu") as node,
        client_of(node, "admin") as admin,
        client_of(node, "junior") as junior,
    ):
        # Whether a dropped table keeps its edges is for the store to say.
        admin.ingest([copy("j", 1, "a", "gone", "x"), drop("gone", 2)])
        admin.ingest([dataset_event(1, dataset("wages", tags=tagged("confidential")))])
        receipt = junior.ingest([copy("k", 3, "a", "totals", "x"), copy("l", 3, "a", "wages", "x")])
        assert (receipt.accepted, [(it.index, it.field) for it in receipt.errors]) == (1, [(1, "scope")])
        for target in ("old", "new"):
            assert admin.declare("jobs", "m", into(target), complete=True).accepted == 1
        wide = copy("wide", 3, "a", "totals", *(f"c{number}" for number in range(3000)))
        admin.ingest([wide, dataset_event(4, dataset("latest"))])
        assert [it.name for it in admin.search("latest").results] == ["latest"]
        assert [gap.reason for gap in admin.problems()] == ["store_behind"]

    with node_in_thread(tmp_path) as node, LineageClient(node.grpc) as client:
        assert pairs(client.edges()) == ["a > new", "a > totals", "a > totals"]


def test_an_answer_says_that_the_store_fell_behind_while_it_was_made(graph, monkeypatch):
    graph.add(copy("j", 1, "a", "b", "x"))
    read = graph.live.read
    monkeypatch.setattr(graph.live, "read", lambda time: read(time)._replace(behind=int(time != LATEST)))
    summary, _ = graph.ask(graph.queries.ask(lambda view: view.at(0)))
    assert [gap.reason for gap in summary["gaps"]] == ["store_behind"]


@live
def test_an_aggregator_counts_only_what_its_store_holds(mesh, space):
    with Forwarder(target_of(space).addresses[0]) as front:
        bus = mesh.nats()
        url = f"{SERVER.rpartition('@')[0]}@{front.address}/{space}"
        node, hub = mesh.node("eu", bus, "--store", "embedded"), mesh.aggregator(bus, None, "--store", url)
        node.client.ingest(tree(1, 2))
        wait_until_caught_up(hub, node)
        before = hub.positions()

        front.cut()
        node.client.ingest(tree(2, 3))
        eventually(lambda: metric(hub, "lineage_store_lag_facts") and not metric(hub, "lineage_store_up"))
        assert hub.positions() == before != node.positions()
        assert "store_behind" in [gap.reason for gap in hub.client.search("t2").gaps]
        with pytest.raises(UnavailableError, match="cannot reach NebulaGraph"):
            hub.client.downstream("t0")

        front.open()
        wait_until_caught_up(hub, node)
        assert pairs(hub.client.downstream("t0").edges) == ["t0 > t1", "t0 > t2"]


@live
@pytest.mark.skipif(not (KILL and START), reason="set NEBULA_KILL and NEBULA_START")
@pytest.mark.parametrize("service", ["graphd", "storaged"])
def test_killing_a_service_in_mid_load_loses_nothing(mesh, space, service):
    node = mesh.node("eu", None, "--store", url_of(space))
    node.client.ingest(tree(1, 600))
    eventually(lambda: ngql(space, "GO FROM 0 OVER derives BIDIRECT YIELD dst(edge)"))
    try:
        subprocess.run([*KILL, service], check=True, timeout=60)
        assert node.client.ingest(tree(600, 700)).accepted == 100
        eventually(lambda: metric(node, "lineage_store_up") == 0)
        assert metric(node, "lineage_store_lag_facts") > 0
        with pytest.raises(UnavailableError, match="NebulaGraph"):
            node.client.downstream("t0")
    finally:
        subprocess.run([*START, service], check=True, timeout=150)
    assert_whole(node, space, 700)


@live
def test_killing_the_node_between_a_batch_and_its_cursor_loses_nothing(mesh, space):
    node = mesh.node("eu", None, "--store", url_of(space))
    node.client.ingest(tree(1, 20))
    eventually(lambda: metric(node, "lineage_store_lag_facts") == 0)
    node.stop()

    arguments = node.arguments
    node.arguments = [sys.executable, str(Path(__file__).with_name("dying_node.py")), *arguments[1:]]
    with contextlib.suppress(UnavailableError):  # it may die before it has answered
        node.start().client.ingest(tree(20, 40))
    assert node.process.wait(60) == -signal.SIGKILL
    node.stop()

    node.arguments = arguments
    assert_whole(node.start(), space, 40)
