"""Scoped callers, and planted secrets, on a real node, bus and aggregator."""

import asyncio
import json

import grpc
import nats
import pytest
from google.protobuf import descriptor_pool, json_format, message_factory

from lineage_mesh.api.access.rules import RULES, Need
from lineage_mesh.api.analyses import OPERATIONS
from lineage_mesh.emitter import Emitter
from lineage_mesh.model.errors import ForbiddenError
from lineage_mesh.model.requests import Dataset, DeclaredEdge, SqlScript
from lineage_mesh.wire.deltas import decode_delta
from tests.security.support import bearer, client_of, tagged, token_of, write_tokens
from tests.support import dbt, spans
from tests.support.events import DB, HIVE, dataset, dataset_event, field, run_event
from tests.support.processes import eventually, wait_until_caught_up

MARKER, ORDERS = "zebra", "shop.public.orders"
VAULT, OWN = f"s3://{MARKER}-vault", "postgres://team:5432"
HOLDERS = {
    "admin": {"role": "admin"},
    "analyst": {"role": "read", "namespaces": [DB, "hive://*", "service://shop"], "sensitivity": "internal"},
    "team": {"role": "ingest", "namespaces": ["jobs", "dbt", "postgres://team", "service://team"]},
    "junior": {"role": "ingest", "sensitivity": "internal"},
}
CATALOG = f"""
global_tables:
  - name: everywhere
    primary: {{region: eu, namespace: "{DB}", name: shop.public.orders}}
    replicas: [{{region: us, namespace: "{VAULT}", name: {MARKER}_copy}}]
same:
  - - {{region: eu, namespace: "{VAULT}", name: {MARKER}_unmatched}}
    - {{region: eu, namespace: "{DB}", name: report}}
vetoes:
  - asset: {{region: eu, namespace: "{VAULT}", name: {MARKER}_out}}
    is_not: {{region: eu, namespace: "{DB}", name: report}}
"""


@pytest.fixture(scope="module")
def servers(shared_mesh):
    folder, bus = shared_mesh.folder, shared_mesh.nats()
    (folder / "catalog.yaml").write_text(CATALOG)
    flags = ["--tokens-file", write_tokens(folder / "tokens.toml", **HOLDERS), "--log-level", "debug"]
    node = shared_mesh.node("eu", bus, *flags, "--audit-log", folder / "audit.jsonl", wait=False)
    hub = shared_mesh.aggregator(bus, folder / "catalog.yaml", *flags, wait=False)
    for server in (node, hub):
        server.wait_until_ready().client.close()
        server.client = client_of(server, "admin")
    node.bus, node.audit = bus, folder / "audit.jsonl"
    return node, hub


@pytest.fixture(scope="module")
def node(servers):
    return servers[0]


def plant(node):
    """The marker is in every sort of thing that an answer can show, next to assets that are visible."""
    orders, secret = ORDERS, f"shop.public.{MARKER}"
    mixed = [
        field(f"{it}.id", "DIRECT/TRANSFORMATION", expression=f"id + {MARKER}.id") for it in (orders, secret)
    ]
    checks = {"assertions": [{"assertion": f"ids_are_in_{MARKER}", "success": True}]}
    events = [
        dataset_event(1, dataset(secret, schema=["id", f"{MARKER}_pay"], tags=tagged("restricted"))),
        run_event(f"join {MARKER}", 1, [orders, secret], [dataset("report", lineage={"id": mixed})]),
        run_event(f"blind {MARKER}", 1, [orders, secret], ["opaque"]),
        run_event(f"export {MARKER}", 1, [orders], [dataset(f"{MARKER}_out", VAULT)]),
        run_event("back", 1, [dataset(f"{MARKER}_out", VAULT)], ["beyond"]),
        run_event(f"check {MARKER}", 1, [dataset(orders, dataQualityAssertions=checks), secret]),
        run_event("round", 1, [dataset(f"{MARKER}_out", VAULT)], [orders]),
        run_event(f"join {MARKER}", 2, [orders, secret], ["report"], "FAIL"),
        run_event("twin", 1, [dataset(f"{MARKER}/orders", VAULT), dataset(f"{MARKER}.report", VAULT)]),
        *(dataset_event(1, dataset(f"{MARKER}_{n}", VAULT, symlink=(HIVE, "dw.claimed"))) for n in "ab"),
        dataset_event(1, dataset(f"{MARKER}_home", VAULT, symlink=(HIVE, "dw.aliased"))),
        run_event("load", 1, [orders], [dataset("dw.aliased", HIVE), dataset("dw.claimed", HIVE)]),
    ]
    assert node.client.ingest(events).accepted == len(events)
    sql = f"INSERT INTO parsed SELECT o.id, x, u.* FROM orders o, {MARKER} z, {MARKER}_unknown u"
    labelled = dataset(f"{secret}_unknown", tags=tagged("restricted"))
    node.client.ingest([dataset_event(1, labelled)])
    node.client.ingest_sql(SqlScript(sql, f"{MARKER}.sql", f"{DB}/shop"))
    callee = spans.server(MARKER, f"GET /{MARKER}", spans.sql("SELECT id FROM orders"))
    bare = spans.server(MARKER, f"GET /{MARKER}/ping")
    local = spans.sql(f"SELECT 1 FROM {MARKER}_local", **{"server.address": "localhost"})
    calls = [spans.client(f"GET http://{MARKER}/{MARKER}", it) for it in (callee, bare)]
    trace = spans.server("shop", "GET /orders", *calls, spans.sql(f"SELECT id FROM {MARKER}, orders"))
    traces = spans.flat(trace, spans.server(MARKER, "GET /local", local))
    node.client.ingest_traces([spans.as_json(spans.request(traces))])
    unseen = {"name": f"{MARKER}_soon", "namespace": DB}
    node.client.annotate(
        [
            {"kind": "owner", "asset": secret, "owners": MARKER},
            {"kind": "owner", "job": f"join {MARKER}", "owners": MARKER},
            {"kind": "deprecate", "asset": "beyond", "successor": secret},
            {"kind": "add_edge", "source": secret, "asset": "beyond"},
            {"kind": "tag", "asset": orders, "tag": "tier"},
            {"kind": "tag", "asset": secret, "tag": MARKER},
            {"kind": "sla", "asset": secret, "max_age": "1h"},
            {"kind": "sla", "asset": "report", "max_age": "1h"},
            {"kind": "tag", "asset": unseen, "tag": "sensitivity", "value": "restricted"},
        ]
    )


STARTS = [
    ORDERS,
    "report",
    "opaque",
    "beyond",
    "parsed",
    "dw.aliased",
    "dw.claimed",
    "everywhere",
    "GET /orders",
]
WATCHES = ("GET /v1/watch", "lineage_mesh.v1.WatchService/Watch")
ALIKE_OVER_GRPC = {it.names[1] for it in OPERATIONS}  # so one server is enough
NEAR_MISSES = ["zebr", "zebre_out", "shop.public.zebre"]


def questions():
    """For each operation that reads, its parameters or request messages."""
    named = [{"dataset": name} for name in (*STARTS, *NEAR_MISSES)]
    starts = [*named, *({"dataset": name, "column": "id"} for name in STARTS[:5])]
    ends = [(ORDERS, "beyond"), (ORDERS, "report"), (ORDERS, "GET /orders")]
    texts = [{"text": text} for text in ("e", "r")]
    rpc = "lineage_mesh.v1.QueryService/"
    return {
        "GET /v1/lineage/upstream": [*starts, {"dataset": "GET /orders", "calls": "true"}],
        "GET /v1/lineage/downstream": [*starts, {"dataset": ORDERS, "as_of": "2025-06-01"}],
        "GET /v1/lineage/impact-report": starts,
        "GET /v1/lineage/path": [{"source": a, "target": b} for a, b in ends],
        "GET /v1/lineage/edges": [{"level": "table"}, {"level": "column"}],
        "GET /v1/search": [*texts, *({"text": text, "columns": "true"} for text in ("i", "e", "r id"))],
        "GET /v1/asset": named,
        "GET /v1/resolve": named,
        **{
            f"GET {it}": [{}]
            for it in ("/v1/resolve/problems", "/v1/status", "/v1/problems", "/metrics", "/v1/verify")
        },
        rpc + "Walk": [
            {"start": it, "direction": way, "encoding": "ENCODING_COLUMNS"} for it in starts for way in (1, 2)
        ],
        rpc + "FindPath": [{"source": {"dataset": a}, "target": {"dataset": b}} for a, b in ends],
        rpc + "ListEdges": [
            {"level": level, "encoding": encoding} for level in (1, 2) for encoding in (1, 2)
        ],
        rpc + "GetImpact": [{"start": it} for it in starts],
        rpc + "Search": texts,
        rpc + "GetAsset": [{"asset": it} for it in named],
        rpc + "Resolve": [{"asset": it} for it in named],
        rpc + "ListIdentityProblems": [{}],
        rpc + "GetStatus": [{}],
        "lineage_mesh.v1.AdminService/ListProblems": [{}],
        "lineage_mesh.v1.ReplicationService/Verify": [{}],
        **analyses(named, starts),
    }


def analyses(named, starts):
    """REST and gRPC take the same fields."""
    since, until = {"since": "2024-01-01T00:00:00Z"}, {"until": "2025-06-01T00:00:00Z"}
    soon = {"as_of": "2025-01-02T00:00:00Z"}
    drops = [{"action": "drop_column" if "column" in it else "drop_table", **it} for it in starts]
    script = {"sql": "ALTER TABLE orders DROP COLUMN id", "default_db": "shop"}
    asked = {
        "GET /v1/annotations": [{"history": True}, *named],
        "GET /v1/diff": [since, *({**since, **it, "graph": True} for it in starts)],
        "GET /v1/history": named,
        "GET /v1/dependents": [{"region": "eu"}, {"region": "us"}],
        "GET /v1/lineage/impact": starts,
        "GET /v1/lineage/backfill": [{**it, **since, **until} for it in starts],
        "POST /v1/check": [
            {"scripts": [script], "namespace": DB},
            *({"changes": [it], "markdown": True} for it in drops),
        ],
        "GET /v1/why": [*named, *({**it, **since, **soon} for it in starts)],
        "GET /v1/slas": [{}, *({**it, "sla": "1h"} for it in named)],
        "GET /v1/quality": [{}],
        "GET /v1/tags": [{}],
        "GET /v1/tags/trace": [{}, {"tag": "tier"}, {"tag": "zebre"}, *starts],
        "GET /v1/heat": [soon, *named],
        "GET /v1/cleanup": [{}, soon, *named],
        "GET /v1/cleanup/readers": [{**it, **soon} for it in named],
        "GET /v1/cycles": [{}, *named],
    }
    exports = [{"format": it} for it in ("csv", "jsonl", "mermaid", "dot", "openlineage")]
    exports += [{**it, "direction": way} for it in starts[:3] for way in ("upstream", "downstream")]
    graphql = [{"query": "{ assets { items { name } } jobs { items { name } } }"}]
    return {
        **{name: asked[it.route] for it in OPERATIONS if not it.writes for name in it.names},
        **dict.fromkeys(("GET /v1/export", "lineage_mesh.v1.ExportService/Export"), exports),
        **dict.fromkeys(("GET /graphql", "POST /graphql"), graphql),
        **dict.fromkeys(WATCHES, ({"cursor": "start"},)),
    }


def told(server, channel, operation, question, holder):
    """All the bytes of the answer or the error."""
    if " " in operation:
        verb, path = operation.split()
        given = {"params" if verb == "GET" else "json": question}
        with server.http.stream(verb, path, headers=bearer(holder), **given) as response:
            assert response.status_code not in (400, 401, 500), response.read()
            if operation in WATCHES:
                return "".join(until_caught_up(response.iter_lines(), '"caught_up":true')).encode()
            return response.read() + str(response.headers).encode()
    method = descriptor_pool.Default().FindMethodByName(operation.replace("/", "."))
    request = json_format.ParseDict(question, message_factory.GetMessageClass(method.input_type)())
    call = channel.unary_stream(f"/{operation}")(
        request.SerializeToString(), 60, tuple(bearer(holder).items())
    )
    try:
        if operation in WATCHES:
            answers = map(message_factory.GetMessageClass(method.output_type).FromString, call)
            return "".join(until_caught_up(map(str, answers), "caught_up: true")).encode()
        return b"".join(call)
    except grpc.RpcError as error:
        assert error.code().name in ("NOT_FOUND", "INVALID_ARGUMENT", "UNIMPLEMENTED")
        return str(error.trailing_metadata()).encode()
    finally:
        call.cancel()


def until_caught_up(texts, sign):
    for text in texts:
        yield text
        if sign in text:
            return


def test_no_read_tells_a_scoped_caller_of_what_is_hidden(servers):
    node, hub = servers
    plant(node)
    node.client.status()
    wait_until_caught_up(hub, node)
    asked = questions()
    assert asked.keys() == {operation for operation, need in RULES.items() if need == Need.READ}
    telling = set()
    for server in servers:
        with grpc.insecure_channel(server.grpc) as channel:
            for operation, every in asked.items():
                if operation in ALIKE_OVER_GRPC and server is node:
                    continue
                # The whole answer first, so that whatever is remembered of it could show.
                if any(MARKER.encode() in told(server, channel, operation, it, "admin") for it in every):
                    telling.add(operation)
                for question in every:
                    answer = told(server, channel, operation, question, "analyst")
                    assert MARKER.encode() not in answer.lower(), (operation, question)
    assert not {
        it for it in asked.keys() - telling if not it.lower().endswith(("status", "metrics", "verify"))
    }
    with client_of(hub, "analyst") as analyst:
        answer = analyst.downstream(ORDERS)
    assert {"report", "dw.aliased", "GET /orders"} <= {each.name for each in answer.nodes}
    assert (answer.complete, "restricted" in [gap.reason for gap in answer.gaps]) == (False, True)


def test_verify_keeps_its_details_from_a_scoped_caller(servers):
    url = "/v1/verify?region=nowhere&timeout=0.01"
    answers = [
        servers[1].http.get(url, headers=bearer(it)).json()["regions"][0] for it in ("admin", "analyst")
    ]
    assert [(it["state"], bool(it["detail"])) for it in answers] == [("missing", True), ("missing", False)]


def own(name, **facets):
    return dataset(name, OWN, **facets)


def exists(node, name):
    return bool(node.client.search(name).total)


SIDE_WRITE = {"query": "INSERT INTO theirs SELECT * FROM evil_x; INSERT INTO mine SELECT * FROM theirs"}
OUTSIDE = {
    "an output": run_event("evil", 1, [own("a")], ["evil"]),
    "a description": dataset_event(1, dataset("evil", schema=["x"])),
    "a label on an input": run_event("evil", 1, [dataset("evil", tags=tagged("public"))], [own("b")]),
    "an alias": run_event("evil", 1, [], [own("evil", symlink=(HIVE, "dw.theirs"))]),
    "another's job": run_event("evil", 1, [], [own("b")]) | {"job": {"namespace": "theirs", "name": "evil"}},
    "a rename": run_event("evil", 1, [], [own("b", lifecycleStateChange={
        "lifecycleStateChange": "RENAME", "previousIdentifier": {"namespace": DB, "name": "theirs"}})]),
    "a table that its SQL fills": run_event("evil", 1, ["theirs"], [own("mine")], sql=SIDE_WRITE),
}  # fmt: skip


@pytest.mark.parametrize("what", OUTSIDE)
def test_an_event_that_writes_outside_the_scope_is_refused(node, what):
    for path, body in (("", OUTSIDE[what]), ("/batch", [OUTSIDE[what]])):
        response = node.http.post(f"/api/v1/lineage{path}", json=body, headers=bearer("team"))
        assert (response.status_code, "grants do not cover" in response.text) == (403, True)
    assert not exists(node, "evil")


def test_a_batch_keeps_its_events_that_are_in_scope_whatever_they_read(node):
    good = run_event("good", 1, [dataset("theirs", schema=["x"])], [own("good")])
    with client_of(node, "team") as team:
        receipt = team.ingest(["{}", OUTSIDE["an output"], good])
    assert (receipt.accepted, [it.index for it in receipt.errors], receipt.errors[1].field) == (
        1,
        [0, 1],
        "scope",
    )
    assert len(node.client.upstream("good").edges) == 1


def test_declared_edges_sql_dbt_and_spans_are_held_to_the_scope(node):
    def edge(namespace, name, region=""):
        return [DeclaredEdge(Dataset(DB, "theirs"), Dataset(namespace, name, region=region))]

    def traced(service, *children):
        return [spans.as_json(spans.request(spans.flat(spans.server(service, "GET /evil", *children))))]

    theirs = dbt.manifest(1, dbt.node("model.their_model", "select 1 as x"), invocation="theirs")
    node.client.ingest_dbt(theirs, namespace=DB)
    node.client.declare("jobs", "shared", edge(DB, "their_target"))
    evil = dbt.manifest(2, dbt.node("model.evil", "select 1 as x", schema="other"))
    options = "'connector'='kafka', 'topic'='evil', 'properties.bootstrap.servers'='broker'"
    to_kafka = f"CREATE TABLE evil (x INT) WITH ({options})"
    with client_of(node, "team") as team:
        refused = [
            lambda: team.declare("jobs", "evil", edge(DB, "evil")),
            lambda: team.declare("jobs", "shared", edge(OWN, "evil"), complete=True),
            lambda: team.ingest_sql(SqlScript("CREATE TABLE evil (x int)", namespace=DB)),
            lambda: team.ingest_sql(SqlScript(to_kafka, namespace=OWN, dialect="flink")),
            lambda: team.ingest_dbt(evil),
            lambda: team.ingest_dbt(evil, namespace=DB),
            lambda: team.ingest_dbt(theirs, namespace=OWN),
            lambda: team.ingest_dbt(
                dbt.results(3, {"model.their_model": "error"}, invocation="theirs"), namespace=OWN
            ),
            lambda: team.ingest_traces(traced("shop")),
            lambda: team.ingest_traces(traced("team", spans.sql("DELETE FROM evil"))),
            lambda: team.ingest_traces(traced("team", spans.producer("evil"))),
        ]
        for attempt in refused:
            with pytest.raises(ForbiddenError):
                attempt()
        as_otlp = {**bearer("team"), "content-type": "application/json"}
        assert node.http.post("/v1/traces", content=traced("shop")[0], headers=as_otlp).status_code == 403
        node.client.ingest_traces([])
        assert not exists(node, "evil")
        assert node.client.asset("their_model").asset.namespace == DB

        team.declare("jobs", "fine", edge(OWN, "fine_declared"))
        team.ingest_sql(SqlScript("CREATE TABLE fine_sql (x int)", namespace=OWN))
        team.ingest_dbt(
            dbt.manifest(2, dbt.node("model.fine_dbt", "select 1 as x", schema="own")), namespace=OWN
        )
        statement = spans.sql("DELETE FROM fine_traced", **{"server.address": "team"})
        team.ingest_traces(
            [spans.as_json(spans.request(spans.flat(spans.server("team", "GET /", statement))))]
        )
    assert all(exists(node, f"fine_{kind}") for kind in ("declared", "sql", "dbt", "traced"))


@pytest.mark.parametrize("holder", ["team", "junior"])
def test_an_event_cannot_join_a_run_that_writes_outside_the_scope(node, holder):
    target = dataset(f"okapi_of_{holder}", tags=tagged("restricted"))
    node.client.ingest([run_event(holder, 1, ["fair"], [target], run="r")])
    node.client.status()
    joining = [run_event(holder, 2, ["evil"], run="r"), run_event(holder, 3, kind="FAIL", run="r")]
    with client_of(node, holder) as writer:
        receipt = writer.ingest([*joining, run_event(holder, 2, ["fair"], [own("apart")])])
    assert [(it.index, it.field) for it in receipt.errors] == [(0, "scope"), (1, "scope")]
    assert "okapi" not in str(receipt)
    assert [it.source.name for it in node.client.upstream(target["name"]).edges] == ["fair"]


def test_a_refusal_names_nothing_that_the_writer_did_not(node):
    name = "okapi"
    models = [dbt.node(f"model.{name}", "select 1 as x", schema="kept")]
    node.client.ingest([dataset_event(1, dataset(f"shop.public.{name}", tags=tagged("restricted")))])
    node.client.ingest_sql(SqlScript(f"INSERT INTO {name} SELECT * FROM a", "kept.sql", f"{DB}/shop"))
    node.client.declare("jobs", "kept", [DeclaredEdge(Dataset(DB, "a"), Dataset(DB, name))])
    node.client.ingest_dbt(dbt.manifest(7, *models, invocation="kept"), namespace=DB)
    results = dbt.results(8, {f"model.{name}": "error"}, invocation="kept")
    with client_of(node, "team") as team, client_of(node, "junior") as junior:
        for attempt in (
            lambda: junior.ingest_sql(SqlScript("SELECT 1", "kept.sql", f"{DB}/shop")),
            lambda: team.declare("jobs", "kept", [], complete=True),
            lambda: team.ingest_dbt(results, namespace=OWN),
        ):
            with pytest.raises(ForbiddenError, match="has written before") as raised:
                attempt()
            assert name not in str(raised.value)


def test_the_emitter_tells_a_refusal_from_a_bad_event(node):
    with client_of(node, "team") as team, pytest.raises(ForbiddenError, match="do not cover"):
        Emitter(team, "theirs").run("evil").start()


def test_a_writer_cannot_touch_or_relabel_what_is_above_its_level(node):
    node.client.ingest([dataset_event(1, dataset("wages", tags=tagged("confidential")))])
    events = [
        run_event("j", 2, [], ["wages"]),
        dataset_event(2, dataset("wages", tags=tagged("public"))),
        dataset_event(2, dataset("new wages", tags=tagged("restricted"))),
        run_event("j", 2, ["wages"], ["totals"]),
    ]
    with client_of(node, "junior") as junior:
        assert [(it.index, it.field) for it in junior.ingest(events).errors] == [
            (n, "scope") for n in range(3)
        ]


def test_a_cycle_is_not_spelled_through_what_the_caller_cannot_read(node):
    a, b, *hidden = (Dataset(OWN, name, "x") for name in ("ring_a", "ring_b", f"{MARKER}_1", f"{MARKER}_2"))
    node.client.declare("jobs", "ring", map(DeclaredEdge, [a, *hidden], [*hidden, b]))
    closing = {"job": {"namespace": "jobs", "name": "closing"}, "edges": [{
        end: {"namespace": OWN, "name": it.name, "column": "x"} for end, it in (("source", b), ("target", a))
    }]}  # fmt: skip
    reasons = [
        node.http.post("/v1/lineage/events", json=closing, headers=bearer(it)).text
        for it in ("admin", "team")
    ]
    assert MARKER in reasons[0]
    assert "ring_b.x -> ring_a.x -> ... -> ring_b.x" in reasons[1]


PASSWORD, LITERAL = "hunter2Pw", "4111-literal"


def send_secrets(node):
    url, kept = f"postgres://app:{PASSWORD}@planted:5432", "SELECT id FROM planted_in"
    query = f"SELECT concat(id, '{LITERAL}') AS id FROM planted_in WHERE card = '{LITERAL}'"
    broken = f"SELEKT '{LITERAL}' FROM (; CREATE USER app PASSWORD '{PASSWORD}'; LOCK '{LITERAL}' ODDLY"
    lineage = {"id": [field("planted_in.id", "DIRECT/TRANSFORMATION", namespace=url, expression=query)]}
    failure = {"errorMessage": {"message": f"ValueError: {url} {query}", "programmingLanguage": "python"}}
    inputs = [dataset("planted_in", url, dataSource={"uri": url}), dataset(f"({query}) q", f"jdbc:{url}")]
    events = [
        run_event(
            "planted", 1, inputs, [dataset("planted_event", url, lineage=lineage)], sql={"query": query}
        ),
        run_event(
            "planted sql",
            1,
            inputs[:1],
            [dataset("planted_facet", url)],
            sql={"query": f"INSERT INTO planted_facet {query}"},
        ),
        run_event("planted", 2, inputs, [], "FAIL", run_facets=failure, sql={"query": broken}),
        dataset_event(1, dataset(f"planted?X-Amz-Signature={PASSWORD}", f"s3://key:{PASSWORD}@bucket")),
    ]
    assert node.client.ingest(events).accepted == len(events)
    for wrong in ({"eventTime": f"{url} {LITERAL}"}, {"eventType": LITERAL}, {"inputs": [{"name": LITERAL}]}):
        node.client.ingest([run_event("planted", 3) | wrong])
    ends = Dataset(url, "planted_in", "id"), Dataset(url, "planted_declared", "id")
    node.client.declare(url, "planted", [DeclaredEdge(*ends, expression=query), DeclaredEdge(*ends, LITERAL)])
    copying = f"COPY planted_copy FROM 's3://bucket/a' CREDENTIALS 'aws_secret_access_key={PASSWORD}'"
    scripts = [
        f"INSERT INTO planted_sql {query}",
        broken,
        copying,
        f"INSERT INTO planted_sql {kept} WHERE a = '${{v}}'",
    ]
    node.client.ingest_sql(SqlScript(it, namespace=url, variables={"v": LITERAL}) for it in scripts)
    node.http.post(
        "/v1/lineage/sql",
        params={"namespace": url, "var": f"v={LITERAL}"},
        content=scripts[3],
        headers=bearer("admin"),
    )
    models = [
        dbt.node("model.planted_dbt", query, schema="planted"),
        dbt.node("model.bad", broken, schema="planted"),
    ]
    results = dbt.results(5, {"model.planted_dbt": "error"}, message=f"{url} {query}")
    node.client.ingest_dbt(dbt.manifest(5, *models), results, namespace=url)
    call = spans.client(f"GET https://app:{PASSWORD}@api.example.com/planted?card={LITERAL}")
    statements = [spans.sql(it, **{"db.connection_string": url}) for it in (query, broken)]
    trace = spans.server(
        "planted", "GET /planted_span", call, *statements, **{"url.query": f"card={LITERAL}"}
    )
    node.client.ingest_traces([spans.as_json(spans.request(spans.flat(trace)))])
    node.http.get(
        "/v1/asset", params={"dataset": "x", "namespace": url, "token": PASSWORD}, headers=bearer("admin")
    )
    node.http.get("/v1/search?text=the-last-request", headers={"authorization": f"Bearer {PASSWORD}"})


async def on_the_bus(url):
    """Every delta in the stream, as sent and decompressed."""
    async with await nats.connect(url) as connection:
        stream = connection.jetstream()
        state = (await stream.stream_info("LINEAGE_eu")).state
        sent = [
            (await stream.get_msg("LINEAGE_eu", n)).data for n in range(state.first_seq, state.last_seq + 1)
        ]
    return b"".join([*sent, *(fact for data in sent for fact in decode_delta("eu", data).facts)])


def test_a_password_and_a_literal_reach_neither_the_bus_nor_a_log(servers):
    node, hub = servers
    send_secrets(node)
    node.client.status()
    wait_until_caught_up(hub, node)

    def shipped():
        facts = asyncio.run(on_the_bus(node.bus.url)).decode("latin-1")
        assert all(
            f"planted_{kind}" in facts for kind in ("event", "facet", "declared", "sql", "dbt", "span")
        )
        return facts

    eventually(lambda: "the-last-request" in node.audit.read_text())
    logs = {path.name: path.read_text() for path in (node.log, hub.log, node.audit)}
    for where, text in {"bus": eventually(shipped), **logs}.items():
        for secret in (PASSWORD, LITERAL, token_of("admin")):
            assert secret.lower() not in text.lower(), (where, text[text.find(secret) - 200 :][:300])
    assert node.logged("input_rejected")
    assert all(json.loads(line) for text in logs.values() for line in text.splitlines())
