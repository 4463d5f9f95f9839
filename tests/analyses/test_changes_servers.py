"""The change stream on real servers: gRPC, REST, the command, NATS, and scopes."""

import asyncio
import json
from contextlib import closing

import msgspec
import nats
import pytest
from structlog.testing import capture_logs

from lineage_mesh.api.watching import feeds
from lineage_mesh.bus.jetstream import NatsBus
from lineage_mesh.bus.protocol import BusError
from lineage_mesh.client import LineageClient, _changes
from lineage_mesh.model.errors import CursorLostError, NotFoundError, UnauthenticatedError, UnavailableError
from lineage_mesh.model.watching import ChangePage
from regional_node.server import running_node
from regional_node.settings import NodeSettings
from tests.cli.support import cli
from tests.security.support import bearer, client_of, in_thread, node_in_thread, web_of, write_tokens
from tests.support import spans
from tests.support.changes import told, typed
from tests.support.events import DB, HIVE, dataset, run_event
from tests.support.processes import Nats, eventually, free_port


def until(pages, count):
    changes = []
    while len(changes) < count:
        changes += next(pages).changes
    return told(changes)


def test_a_watch_outlasts_its_server_and_misses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(_changes, "_RECONNECT_SECONDS", 0.05)
    settings = NodeSettings(
        region="eu", data_dir=tmp_path, grpc=f"127.0.0.1:{free_port()}", http="127.0.0.1:0"
    )
    breaks = []
    with (
        LineageClient(settings.grpc) as client,
        closing(client.watch(kinds="edge", on_break=breaks.append)) as pages,
    ):
        with in_thread(running_node(settings)):
            assert next(pages).changes == ()
            client.ingest([run_event("j", 1, ["a"], ["b"])])
            assert until(pages, 1) == ["1 edge_added a > b"]
        with in_thread(running_node(settings)):
            client.ingest([run_event("j", 2, ["c"], ["b"])])
            assert until(pages, 2) == ["2 edge_removed a > b", "2 edge_added c > b"]
    assert "the server is stopping" in str(breaks[0])


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    holders = {"admin": {"role": "admin"}, "narrow": {"role": "read", "namespaces": [DB]}}
    tokens = write_tokens(folder / "tokens.toml", **holders, leaving={"role": "read"})
    with (
        capture_logs(),
        node_in_thread(folder, auth={"tokens_file": tokens}, limits={"watchers": 2, "queries": 1}) as node,
        client_of(node, "admin") as admin,
        web_of(node, headers=bearer("admin")) as web,
    ):
        yield node, admin, web, lambda: write_tokens(tokens, **holders)


def test_rest_waits_for_changes_and_refuses_a_lost_cursor(guarded):
    _, admin, web, _ = guarded
    cursor = web.get("/v1/watch").json()["cursor"]
    admin.ingest([run_event("rest", 1, ["rest_a"], ["rest_b"])])
    page = web.get("/v1/watch", params={"cursor": cursor, "dataset": "rest_b", "wait_seconds": 30}).json()
    assert ([it["kind"] for it in page["changes"]], page["previous"]) == (
        ["edge_added", "run_completed"],
        cursor,
    )
    quiet = web.get("/v1/watch", params={"cursor": page["cursor"], "wait_seconds": 1}).json()
    assert (quiet["changes"], quiet["cursor"], quiet["caught_up"]) == ([], page["cursor"], True)
    lost = web.get("/v1/watch?cursor=1-00000000-00000000")
    assert (lost.status_code, lost.json()["error"]) == (410, "cursor_lost")
    with pytest.raises(CursorLostError):
        next(admin.watch(cursor="1-00000000-00000000"))
    with pytest.raises(NotFoundError):
        next(admin.watch("no_such_table"))
    assert "/v1/watch" in web.get("/openapi.json").json()["paths"]


def test_the_command_keeps_its_cursor_in_a_file(guarded, tmp_path):
    node, admin, _, _ = guarded
    environment = {
        "LINEAGE_MESH_SERVER": node.grpc,
        "LINEAGE_MESH_TOKEN": bearer("admin")["authorization"][7:],
    }

    def watch(*more):
        result = cli("watch", "--once", "--cursor-file", tmp_path / "cursor", *more, **environment)
        assert result.exit_code == 0, result.output
        return result.stdout

    assert watch() == ""
    admin.ingest([run_event("cli", 1, ["cli_a"], ["cli_b"])])
    assert "  + cli_a -> cli_b  direct" in watch().splitlines()
    assert json.loads(watch("--format", "json"))["changes"] == []
    (tmp_path / "cursor").write_text("1-00000000-00000000")
    lost = cli("watch", "--once", "--cursor-file", tmp_path / "cursor", **environment)
    assert (lost.exit_code, "To do so, delete" in " ".join(lost.output.split())) == (2, True)


def test_watchers_have_a_limit_of_their_own_and_end_with_their_token(guarded):
    node, admin, _, revoke = guarded
    with (
        client_of(node, "leaving") as leaving,
        closing(admin.watch()) as other,
        closing(leaving.watch()) as pages,
    ):
        next(other), next(pages)
        assert admin.status().complete
        with pytest.raises(UnavailableError, match=r"limits\.watchers"):
            next(admin.watch())
        revoke()
        eventually(lambda: web_status(node, "leaving") == 401)
        admin.ingest([run_event("after", 1, ["after_a"], ["after_b"])])
        with pytest.raises(UnauthenticatedError):
            next(pages)


def web_status(node, holder):
    with web_of(node, headers=bearer(holder)) as web:
        return web.get("/v1/status").status_code


def test_a_scope_hides_assets_jobs_and_sql(guarded):
    node, admin, web, _ = guarded
    cursor = eventually(lambda: web.get("/v1/watch").json().get("cursor"))
    for hour, (source, kind) in enumerate([("open_a", "int"), ("open_b", "text")], 1):
        inputs, outputs = [source, dataset(f"secret_{hour}", HIVE)], [typed("open_c", f"x {kind}")]
        query = {"query": f"SELECT x FROM {source}"}
        admin.ingest(
            [run_event("secret_job", hour, inputs, [*outputs, dataset("secret_out", HIVE)], sql=query)]
        )
    admin.annotate([{"kind": "owner", "asset": "secret_out", "owners": ["secret_team"]}])
    with client_of(node, "narrow") as narrow, closing(narrow.watch(cursor=cursor)) as pages:
        answers = next(pages), narrow.diff("open_c", since="2025-01-01T01:00:00Z", graph=True)
        history = narrow.history("open_c")
    assert b"secret" not in msgspec.json.encode([answers, history])
    assert (history.total, history.runs_total) == (2, 0)
    for answer in answers:
        assert {"2 column_changed open_c.x", "2 edge_added open_b > open_c"} <= set(told(answer.changes))
        assert "sql_changed" not in {it.kind for it in answer.changes}
        assert "restricted" in {gap.reason for gap in answer.gaps}
    assert "sql_changed" in admin.diff("open_c", since="2025-01-01T01:00:00Z").counts


def test_edges_from_traces_are_told_of_once(guarded):
    _, admin, web, _ = guarded
    cursor, seen = eventually(lambda: web.get("/v1/watch").json().get("cursor")), []
    for hours in (1, 2):
        stock = spans.server("stock", "GET /count", spans.sql("SELECT amount FROM shelves"))
        shop = spans.server("shop", "GET /price", spans.client("GET http://stock/count", stock))
        admin.ingest_traces([spans.as_json(spans.request(spans.flat(shop, hours=hours)))])
        page = web.get("/v1/watch", params={"cursor": cursor, "level": "table"}).json()
        cursor, edges = page["cursor"], [it["edge"] for it in page["changes"]]
        seen.append(
            [(it["source"]["name"].rpartition(".")[2], it["target"]["name"], it["kind"]) for it in edges]
        )
    assert sorted(seen[0]) == [("GET /count", "GET /price", "response"), ("shelves", "GET /count", "direct")]
    assert seen[1] == []


def messages(url, stream, count):
    async def read():
        client = await nats.connect(url)
        streams = client.jetstream()
        try:
            # nats-server 2.9.10 crashes if asked for a message of a stream that it is still making.
            if (await streams.stream_info(stream)).state.messages < count:
                return None
            stored = [await streams.get_msg(stream, number + 1) for number in range(count)]
        except nats.js.errors.NotFoundError:
            return None
        finally:
            await client.close()
        return [(it.subject, msgspec.json.decode(it.data, type=ChangePage)) for it in stored]

    return eventually(lambda: asyncio.run(read()))


def test_feeds_on_nats_go_on_after_an_outage_and_a_restart(mesh, tmp_path):
    bus = mesh.nats()
    watch = {"publish": True, "feeds": [{"name": "report", "dataset": "report", "kinds": ["edge"]}]}
    with node_in_thread(tmp_path, nats=bus.url, watch=watch) as node, LineageClient(node.grpc) as client:
        eventually(lambda: any("no asset is named 'report'" in it.subject for it in client.problems()))
        client.ingest([run_event("j", 1, ["a"], ["report"]), run_event("k", 1, ["a"], ["other"])])
        [cursor] = {page.cursor for _, page in messages(bus.url, "CHANGES_eu", 2)}
        eventually(
            lambda: all(it.read_text().startswith(cursor) for it in tmp_path.glob("eu/changes*.cursor"))
        )
        bus.stop()
        client.ingest([run_event("j", 2, ["b"], ["report"])])
    bus.start()
    with node_in_thread(tmp_path, nats=bus.url, watch=watch):
        published = messages(bus.url, "CHANGES_eu", 4)
    first, second = (page for subject, page in published if subject == "lineage.eu.changes.report")
    assert told(first.changes) == ["1 edge_added a > report"]
    assert told(second.changes) == ["2 edge_removed a > report", "2 edge_added b > report"]
    assert second.previous == first.cursor
    assert [len(page.changes) for subject, page in published if subject == "lineage.eu.changes"] == [4, 3]


def test_a_feed_that_has_lost_its_place_says_so(mesh, tmp_path, monkeypatch):
    monkeypatch.setattr(feeds, "_RETRY_SECONDS", 0.05)
    bus, places = mesh.nats(), {"gone": None, "damaged": "\0", "foreign": "x 1-00000000-00000000"}
    with node_in_thread(tmp_path) as node, LineageClient(node.grpc) as client:
        client.ingest([run_event("j", 1, ["a"], ["b"])])
    for name, place in places.items():
        if place:
            (tmp_path / "eu" / f"changes.{name}.cursor").write_text(place)
    watch = {"feeds": [{"name": name, "kinds": ["edge"]} for name in places]}
    with node_in_thread(tmp_path, nats=bus.url, watch=watch) as node, LineageClient(node.grpc) as client:
        messages(bus.url, "CHANGES_eu", 3)
        client.ingest([run_event("k", 2, ["a"], ["c"])])
        published = messages(bus.url, "CHANGES_eu", 6)
    for name in places:
        notice, page = (page for subject, page in published if subject == f"lineage.eu.changes.{name}")
        assert [it.kind for it in notice.changes] == ["lineage_revised"]
        assert (told(page.changes), page.previous) == (["2 edge_added a > c"], notice.cursor)


LOGIN = {"user": "a", "password": "b"}


@pytest.fixture
def refusing(mesh, tmp_path):
    """The URL of a server without JetStream, where LOGIN may not publish changes."""
    rights = 'permissions: { publish: { deny: "lineage.eu.changes" } }'
    bus = Nats(tmp_path / "plain", f"authorization {{ users: [{{ user: a, password: b, {rights} }}] }}")
    bus.arguments = bus.arguments[:-3]
    return mesh.start(bus).url


def test_no_refused_message_is_taken_for_published(refusing):
    async def publish():
        bus = NatsBus(refusing, "test", lambda: LOGIN)
        await bus.start()
        try:
            await asyncio.to_thread(eventually, lambda: bus.connected)
            for _ in range(300):  # the refusal races with the server's answer to a ping
                with pytest.raises(BusError, match="does not permit"):
                    await bus.publish_changes("eu", "lineage.eu.changes", "key", b"{}")
                await asyncio.sleep(0.002)
        finally:
            await bus.close()

    asyncio.run(publish())


def test_a_feed_that_nats_does_not_permit_is_blocked_and_keeps_its_place(refusing, tmp_path):
    settings = {"nats": refusing, "bus": LOGIN, "watch": {"publish": True}}
    with node_in_thread(tmp_path, **settings) as node, LineageClient(node.grpc) as client:
        place = (tmp_path / "eu" / "changes.cursor").read_text()
        client.ingest([run_event("j", 1, ["a"], ["b"])])
        refusal = "does not permit this server's user to publish to lineage.eu.changes"
        eventually(lambda: any(refusal in it.subject for it in client.problems()))
    assert (tmp_path / "eu" / "changes.cursor").read_text() == place


def test_without_jetstream_a_feed_reaches_those_who_listen(mesh, tmp_path):
    bus = Nats(tmp_path / "plain")
    bus.arguments = bus.arguments[:-3]
    mesh.start(bus)

    async def listen(client):
        connection = await nats.connect(bus.url)
        subscription = await connection.subscribe("lineage.eu.changes")
        await connection.flush()
        await asyncio.to_thread(client.ingest, [run_event("j", 1, ["a"], ["b"])])
        message = await subscription.next_msg(60)
        await connection.close()
        return msgspec.json.decode(message.data, type=ChangePage)

    with (
        node_in_thread(tmp_path, nats=bus.url, watch={"publish": True}) as node,
        LineageClient(node.grpc) as client,
    ):
        assert told(asyncio.run(listen(client)).changes) == ["1 edge_added a > b", "1 run_completed b"]
