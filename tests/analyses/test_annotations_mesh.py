"""`annotate` on real servers: who may, where it shows, and what it survives."""

import json
from types import SimpleNamespace

import pytest

from lineage_mesh.model.errors import ForbiddenError, InvalidInputError, NotFoundError
from lineage_mesh.store.backup import restore
from tests.cli.support import cli
from tests.security.support import audit_lines, bearer, client_of, tagged, token_of, write_tokens
from tests.support import spans
from tests.support.events import DB, copy, dataset, dataset_event
from tests.support.graphs import pairs
from tests.support.processes import eventually, wait_until_caught_up

HOLDERS = {
    "root": {"role": "admin"},
    "eva": {"role": "admin", "regions": ["eu"]},
    "uma": {"role": "admin", "regions": ["us"]},
    "analyst": [{"role": "read", "sensitivity": "internal"}, {"role": "ingest"}],
}


@pytest.fixture(scope="module")
def servers(shared_mesh):
    folder, bus = shared_mesh.folder, shared_mesh.nats()
    (folder / "mesh.toml").write_text('[retention]\narchive_dir = "archive"\nhot_days = 0')
    tokens, audit = ["--tokens-file", write_tokens(folder / "tokens.toml", **HOLDERS)], folder / "audit.jsonl"
    node = shared_mesh.node(
        "eu", bus, *tokens, "--audit-log", audit, "--config", folder / "mesh.toml", wait=False
    )
    hub = shared_mesh.aggregator(bus, None, *tokens, wait=False)
    return SimpleNamespace(
        node=as_root(node.wait_until_ready()), hub=as_root(hub.wait_until_ready()), audit=audit
    )


def as_root(server):
    server.client.close()
    server.client = client_of(server, "root")
    return server


def annotate(server, *flags, holder="root", status=0):
    result = cli("annotate", *flags, "--server", server.grpc, LINEAGE_MESH_TOKEN=token_of(holder))
    assert result.exit_code == status, result.output
    return result.stdout if status == 0 else result.stderr


def test_a_regions_admin_annotates_on_its_node_and_the_aggregator_follows(servers):
    node, hub = servers.node, servers.hub
    node.client.ingest([copy("load", 1, "orders", "sales", "id")])
    flags = ["sales", "--owner", "ann", "--tag", "tier=gold", "--sla", "05:00", "--reason", "asked"]
    assert "Would be: 3 added" in annotate(node, *flags, "--dry-run", holder="eva")
    assert not node.client.asset("sales").owners
    assert "3 added, 0 changed" in annotate(node, *flags, "--author", "forged", holder="eva")
    wait_until_caught_up(hub, node)
    shown = cli("show", "sales", "--server", hub.grpc, LINEAGE_MESH_TOKEN=token_of("root")).stdout.split()
    assert {"ann", "tier=gold"} <= set(shown)
    [owner] = json.loads(annotate(hub, "--list", "sales", "--kind", "owner", "--format", "json"))[
        "annotations"
    ]
    assert (owner["author"], owner["recorded_by"], owner["annotation"]["reason"]) == ("eva", "eu", "asked")
    [line] = eventually(lambda: [it for it in audit_lines(servers.audit) if it.get("added")])
    assert (line["caller"], f"add {owner['id']} owner sales (eu, {DB})" in line["annotations"]) == (
        "eva",
        True,
    )

    assert "stays in force on the node of eu" in annotate(hub, "--undo", owner["id"])
    assert (hub.client.asset("sales").owners, node.client.asset("sales").owners[0].name) == ((), "ann")
    assert "undone" in annotate(hub, "--history", "sales")


def test_only_an_admin_of_the_server_writes_and_a_node_keeps_to_its_region(servers):
    said = [{"kind": "owner", "asset": {"name": "far", "namespace": DB, "region": "us"}, "owners": ["me"]}]
    for server, holder in ((servers.node, "analyst"), (servers.node, "uma"), (servers.hub, "eva")):
        with client_of(server, holder) as client, pytest.raises(ForbiddenError):
            client.annotate(said)
    with pytest.raises(InvalidInputError, match="outside this node's region"):
        servers.node.client.annotate(said)
    posted = servers.hub.http.post("/v1/annotations", json={"annotations": said}, headers=bearer("root"))
    assert posted.json()["changes"][0]["remark"] == "far has not been seen yet"
    listed = servers.hub.http.get("/v1/annotations?region=us", headers=bearer("analyst")).json()
    assert [it["annotation"] for it in listed["annotations"]] == said


def test_an_operators_labels_decide_what_a_scope_shows(servers):
    node = servers.node
    node.client.ingest(
        [copy("pay", 1, "staff", "pay", "id"), dataset_event(1, dataset("menu", tags=tagged("restricted")))]
    )
    with client_of(node, "analyst") as analyst:

        def seen():
            return {name for name in ("staff", "menu") if analyst.search(name).total}

        assert seen() == {"staff"}
        annotate(node, "staff.id", "--tag", "pii", "--group", "labels")
        annotate(node, "menu", "--tag", "sensitivity=public", "--group", "labels")
        assert seen() == {"menu"}
        assert [it.annotation.asset.name for it in analyst.annotations(group="labels").annotations] == [
            "menu"
        ]
        with pytest.raises(NotFoundError):
            analyst.upstream("staff", as_of="2025-06-01")
        assert "2 undone" in annotate(node, "--group", "labels", "--replace")
        assert seen() == {"staff"}


def test_a_call_can_be_removed_and_an_endpoint_retired(servers):
    callee = spans.server("stock", "GET /stock", spans.sql("SELECT id FROM stock"))
    trace = spans.server("shop", "GET /cart", spans.client("GET http://stock/stock", callee))
    client = servers.node.client
    client.ingest_traces([spans.as_json(spans.request(spans.flat(trace)))])
    assert "GET /stock > GET /cart" in pairs(client.upstream("GET /cart").edges)
    assert "no such edge" not in annotate(servers.node, "GET /cart", "--remove-source", "GET /stock")
    assert not client.upstream("GET /cart").edges
    retiring = ["--job", "GET /st*", "--retire"]
    assert "0 added" in annotate(servers.node, *retiring, "--idle", "36000d")
    assert client.upstream("GET /stock").edges
    assert "last run" in annotate(servers.node, *retiring)
    assert not client.upstream("GET /stock").edges


def test_a_servers_objection_has_the_files_line(servers, tmp_path):
    (tmp_path / "a.yml").write_text("assets:\n- name: nowhere\n  owner: me\n")
    assert "a.yml:3: asset: no asset is named 'nowhere'" in annotate(
        servers.node, tmp_path / "a.yml", status=2
    )


def test_they_survive_reprocess_retention_repair_and_restore(servers, tmp_path):
    node, hub = servers.node, servers.hub
    node.client.ingest(
        [copy(job, day * 24, "t1", job, "x") for job in ("t2", "t3", "t4") for day in range(9)]
    )
    annotate(node, "--job", "t2", "--retire")
    annotate(node, "t3.x", "--remove-source", "t1.x", "--add-source", "t4.x")
    wait_until_caught_up(hub, node)
    annotate(hub, "t4", "--owner", "hub")

    def state(server):
        return pairs(server.client.downstream("t1", "x").edges), server.client.annotations(
            history=True
        ).annotations

    before, hubs = state(node), state(hub)
    assert before[0] == hubs[0] == ["t1.x > t4.x", "t4.x > t3.x"]
    hub.client.backup(tmp_path / "hub")
    node.client.reprocess(everything=True)
    node.client.run_retention()
    assert node.client.archive().hot_facts <= 1
    node.kill()
    for derived in node.data_dir.glob("graph.db*"):
        derived.unlink()
    assert state(as_root(node.start())) == before

    wait_until_caught_up(hub, node)
    for server in (node, hub):
        server.kill()
        server.lose_disk()
    restore(tmp_path / "hub", hub.data_dir)
    assert state(as_root(hub.start())) == hubs
    as_root(node.start())
    eventually(lambda: node.client.annotations(history=True).annotations == before[1])
    assert state(node) == before
