"""One real node, over HTTP and gRPC."""

import gzip
import json
import socket
import uuid

import grpc
import msgspec
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from openlineage.client import OpenLineageClient, event_v2
from openlineage.client.facet_v2 import column_lineage_dataset as lineage

from lineage_mesh.model.answers import Edge, Node
from lineage_mesh.model.errors import AmbiguousNameError, InvalidInputError, NotFoundError
from lineage_mesh.model.requests import Dataset, DeclaredEdge
from lineage_mesh.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc
from lineage_mesh.wire.messages import from_message
from tests.support.events import DB, at, copy, run_event
from tests.support.graphs import pairs
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def node(shared_mesh):
    return shared_mesh.node("eu", LINEAGE_MESH_MAX_PENDING_MIB="1")


@pytest.fixture
def channel(node):
    with grpc.insecure_channel(node.grpc) as opened:
        yield opened


def as_bytes(event):
    return json.dumps(event).encode()


@pytest.mark.parametrize("style", ["plain", "gzip", "chunked gzip", "bom"])
def test_an_acknowledged_event_is_in_the_next_answer(node, style):
    body = (b"\xef\xbb\xbf" if style == "bom" else b"") + as_bytes(
        copy(style, 1, f"{style} in", f"{style} out", "x")
    )
    headers = {"Content-Type": "application/json; charset=UTF-8"}
    if "gzip" in style:
        body, headers = gzip.compress(body), {**headers, "Content-Encoding": "gzip"}
    content = iter([body[:10], body[10:]]) if "chunked" in style else body
    assert node.http.post("/api/v1/lineage", content=content, headers=headers).json()["accepted"] == 1
    answer = node.http.get("/v1/lineage/upstream", params={"column_fqn": f"{style} out.x"}).json()
    assert [(each["name"], each["column"], each["depth"]) for each in answer["nodes"]] == [
        (f"{style} out", "x", 0), (f"{style} in", "x", 1),
    ]  # fmt: skip
    assert answer["edges"][0]["source"] == {
        "region": "eu",
        "namespace": DB,
        "name": f"{style} in",
        "column": "x",
    }
    assert (answer["scope"], answer["complete"], answer["gaps"]) == ("region:eu", True, [])
    assert {"region", "position", "lag_seconds", "stale", "logs"} <= set(answer["regions"][0])


def test_the_openlineage_client_works_with_only_its_url_changed(node, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", node.url)
    columns = lineage.ColumnLineageDatasetFacet({"y": lineage.Fields([lineage.InputField(DB, "ol.in", "x")])})
    OpenLineageClient().emit(
        event_v2.RunEvent(
            eventTime=at(1).isoformat(),
            eventType=event_v2.RunState.COMPLETE,
            run=event_v2.Run(str(uuid.uuid4())),
            job=event_v2.Job("jobs", "from the client"),
            inputs=[event_v2.InputDataset(DB, "ol.in")],
            outputs=[event_v2.OutputDataset(DB, "ol.out", facets={"columnLineage": columns})],
        )
    )
    assert pairs(node.client.upstream("ol.out", "y").edges) == ["ol.in.x > ol.out.y"]


@pytest.mark.parametrize("layout", ["array", "lines"])
def test_one_bad_event_does_not_sink_its_batch(node, layout):
    good = run_event(layout, 1, [f"{layout} a"], [f"{layout} b"])
    events = [good, {**good, "eventTime": "soon"}, good, 7]
    body = as_bytes(events) if layout == "array" else b"\r\n".join(map(as_bytes, events))
    answer = node.http.post("/api/v1/lineage/batch", content=body).json()
    assert (answer["status"], answer["duplicates"]) == ("partial_success", 1)
    assert answer["summary"] == {
        "received": 4,
        "successful": 2,
        "failed": 2,
        "retriable": 0,
        "non_retriable": 2,
    }
    assert [(each["index"], each["field"]) for each in answer["failed_events"]] == [
        (1, "eventTime"),
        (3, "event"),
    ]
    assert len(node.client.upstream(f"{layout} b").nodes) == 2


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "field"),
    [
        ("/api/v1/lineage", b"", {}, 400, "body"),
        ("/api/v1/lineage", b"[]", {}, 400, "body"),
        ("/api/v1/lineage", b"{}", {}, 400, "eventTime"),
        ("/api/v1/lineage", b"{}", {"Content-Encoding": "gzip"}, 400, "body"),
        ("/api/v1/lineage", b"{}", {"Content-Encoding": "br"}, 400, "Content-Encoding"),
        ("/api/v1/lineage", gzip.compress(b" " * (65 << 20), 1), {"Content-Encoding": "gzip"}, 413, "body"),
        ("/v1/lineage/events", b'{"edges": []}', {}, 400, "job"),
        ("/v1/lineage/upstream", None, {}, 400, "dataset"),
        ("/v1/lineage/upstream?dataset=t&depth=-1", None, {}, 400, "depth"),
        ("/v1/lineage/upstream?dataset=t&depth=deep", None, {}, 400, "depth"),
        ("/v1/lineage/upstream?dataset=t&as_of=soon", None, {}, 400, "as_of"),
        ("/v1/lineage/upstream?dataset=t&asof=2025-01-01", None, {}, 400, "asof"),
        ("/v1/lineage/upstream?dataset=never", None, {}, 404, "dataset"),
        ("/v1/lineage/path?source=never&target=never", None, {}, 404, "target"),
        ("/v1/lineage/edges?level=row", None, {}, 400, "level"),
        ("/v1/search?text=a&limit=0", None, {}, 400, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_field(node, path, body, headers, status, field):
    response = node.http.request("GET" if body is None else "POST", path, content=body, headers=headers)
    assert (response.status_code, response.json()["field"]) == (status, field)


def test_an_overloaded_node_asks_for_a_retry(node):
    event = run_event("later", 1)
    unfinished = (
        b"POST /api/v1/lineage HTTP/1.1\r\nHost: x\r\nContent-Length: 3000000\r\n\r\n" + b" " * 2_000_000
    )

    def refused_beside_a_slow_upload():
        with socket.create_connection(("127.0.0.1", int(node.url.rpartition(":")[2]))) as slow:
            slow.sendall(unfinished)
            # If a small request is under way as the upload passes the limit, the upload is the one refused.
            for _ in range(20):
                if (response := node.http.post("/api/v1/lineage", json=event)).status_code == 503:
                    return [response]
        return None

    [response] = eventually(refused_beside_a_slow_upload)
    assert response.headers["Retry-After"] == "1"
    assert node.client.ingest([event]).accepted == 1


def test_rest_rows_and_columns_give_one_answer(node, channel):
    odd = 'we"ird\\ \n\x00 🕷'
    node.client.ingest([copy("wide", 1, odd, "wide", *(f"c{number}" for number in range(600)))])
    columnar = node.client.upstream("wide", level="column", as_of="2025-01-01T03:00:00+02:00")
    rest = node.http.get(
        "/v1/lineage/upstream?dataset=wide&level=column&as_of=2025-01-01T03:00:00+02:00"
    ).json()
    request = query_pb2.WalkRequest(
        start={"dataset": "wide"}, direction="DIRECTION_UPSTREAM", level="LEVEL_COLUMN"
    )
    chunks = [response.chunk for response in query_pb2_grpc.QueryServiceStub(channel).Walk(request)]
    assert len(columnar.edges) == 600
    assert columnar.nodes[-1].name == odd
    for name, kind in (("nodes", Node), ("edges", Edge)):
        rows = [from_message(row, kind) for chunk in chunks for row in getattr(chunk, name)]
        assert list(getattr(columnar, name)) == msgspec.convert(rest[name], list[kind]) == rows
    listed = node.http.get("/v1/lineage/edges?level=column")
    assert json.loads(listed.headers["X-Lineage-Summary"])["complete"]
    assert msgspec.json.Decoder(Edge).decode_lines(listed.content) == list(node.client.edges("column"))


@pytest.mark.parametrize("column", [{}, {"column": "x"}])
def test_a_walk_stops_at_the_last_hop_within_max_edges_and_says_so(node, column):
    links = ["root a", "root b", "a c", "b d", "c e"]
    node.client.ingest([copy(f"fit {it}", 1, *(f"fit.{end}" for end in it.split()), "x") for it in links])

    def walk(max_edges, dataset="fit.root", **more):
        question = {"dataset": dataset, "max_edges": max_edges, **column, **more}
        answer = node.http.get("/v1/lineage/downstream", params=question).json()
        stops = [it["subject"] for it in answer["gaps"] if it["reason"] == "too_many_edges"]
        assert answer["complete"] == (not stops)
        return len(answer["edges"]), [it.partition(" lineage ")[2] for it in stops]

    assert walk(5) == (5, [])
    assert walk(4) == (4, ["downstream of fit.root stops after 2 hops"])
    assert walk(4, depth=2) == (4, [])
    assert walk(3) == walk(1) == (2, ["downstream of fit.root stops after 1 hop"])
    assert walk(1, depth=1) == (2, [])
    assert walk(1, "fit.c") == (1, [])
    assert node.http.get("/v1/lineage/downstream?dataset=fit.root&max_edges=0").status_code == 400


def test_other_queries_agree_over_rest_and_grpc(node):
    node.client.ingest([copy("both", 1, "one.both", "two.both", "x")])
    for path, answer in [
        ("/v1/asset?dataset=two.both", node.client.asset("two.both")),
        ("/v1/search?text=both", node.client.search("both")),
        ("/v1/search?text=both.x&columns=true", node.client.search("both.x", columns=True)),
        ("/v1/lineage/impact-report?dataset=one.both&column=x", node.client.impact("one.both", "x")),
        ("/v1/status", node.client.status()),
    ]:
        assert msgspec.json.decode(node.http.get(path).content, type=type(answer)) == answer
    assert len(node.http.get("/v1/lineage/path?source=one.both&target=two.both").json()["edges"]) == 1
    assert pairs(node.client.path("one.both", "two.both").edges) == ["one.both > two.both"]
    ambiguous = node.http.get("/v1/lineage/upstream?dataset=both")
    assert (ambiguous.status_code, len(ambiguous.json()["candidates"])) == (409, 2)
    for name, error in (("both", AmbiguousNameError), ("two.bothh", NotFoundError)):
        with pytest.raises(error) as raised:
            node.client.upstream(name)
        assert {"one.both", "two.both"} == {ref.name for ref in raised.value.candidates}


def test_grpc_ingest_unary_and_streaming(channel):
    stub, good = ingest_pb2_grpc.IngestServiceStub(channel), json.dumps(run_event("rpc", 1))
    receipt = stub.IngestEvents(ingest_pb2.IngestEventsRequest(events=["{}", good])).receipt
    assert (receipt.accepted, receipt.rejected, receipt.errors[0].field) == (1, 1, "eventTime")
    with pytest.raises(grpc.RpcError) as raised:
        stub.IngestEvents(ingest_pb2.IngestEventsRequest(events=["{}"]))
    assert (raised.value.code(), raised.value.details()) == (
        grpc.StatusCode.INVALID_ARGUMENT,
        "eventTime: is required",
    )
    replies = stub.StreamEvents(ingest_pb2.StreamEventsRequest(events=[text]) for text in ("{}", good))
    assert [(each.receipt.rejected, each.receipt.duplicates) for each in replies] == [(1, 0), (0, 1)]


def test_health_reflection_probes_and_openapi(node, channel):
    check = health_pb2_grpc.HealthStub(channel).Check
    assert check(health_pb2.HealthCheckRequest(service="lineage_mesh.v1.IngestService")).status == 1
    reflected = ProtoReflectionDescriptorDatabase(channel)
    assert {f"lineage_mesh.v1.{name}Service" for name in ("Ingest", "Query", "Admin")} < set(
        reflected.get_services()
    )
    assert (
        reflected.FindFileContainingSymbol("lineage_mesh.v1.QueryService").service[0].method[0].name == "Walk"
    )
    assert [node.http.get(path).status_code for path in ("/", "/healthz", "/readyz", "/metrics")] == [200] * 4
    assert {"Graph", "Edge", "Declaration"} < set(
        node.http.get("/openapi.json").json()["components"]["schemas"]
    )


def edge(source, target):
    return DeclaredEdge(*(Dataset(DB, *end.split("/")) for end in (source, target)))


def test_declared_edges_get_a_receipt_and_replace_earlier_ones(node):
    edges = msgspec.to_builtins(
        [edge("d1/x", "d2/x"), edge("d1/k", "d2"), edge("d1", "d2/x"), edge("d0", "d2")]
    )
    edges[0]["expression"], edges[3]["kynd"] = "x + 1", "direct"
    body = {"job": {"namespace": "jobs", "name": "declare"}, "edges": edges}
    receipt = node.http.post("/v1/lineage/events", json=body).json()
    assert (receipt["accepted"], receipt["rejected"]) == (2, 2)
    assert [each["field"] for each in receipt["errors"]] == ["edges[2].source.column", "edges[3].kynd"]
    assert [(e.kind, e.expression, e.reported_by) for e in node.client.upstream("d2", "x").edges] == [
        ("direct", "x + ?", "declared"), ("indirect", None, "declared"),
    ]  # fmt: skip
    for source in ("d3", "d4"):
        node.client.declare("jobs", "declare", [edge(source, "d2")], run_id="in two parts")
    assert pairs(node.client.upstream("d2").edges) == ["d3 > d2", "d4 > d2"]
    node.http.post("/v1/lineage/events", json=body)
    assert pairs(node.client.upstream("d2").edges) == ["d1 > d2"]


def test_a_declared_edge_may_not_close_a_column_cycle(node):
    node.client.ingest([copy("observed", 1, "c1", "c2", "x")])
    edges = [
        edge("c2/x", "c3/x"),
        edge("c3/x", "c1/x"),
        edge("c3/x", "c3/x"),
        edge("c3/x", "c1/y"),
        edge("c3", "c1"),
    ]
    receipt = node.client.declare("jobs", "cycle", edges)
    assert (receipt.accepted, [problem.index for problem in receipt.errors]) == (4, [1])
    assert "c3.x -> c1.x -> c2.x -> c3.x" in receipt.errors[0].reason
    with pytest.raises(InvalidInputError, match=r"c3\.x -> c1\.x -> c2\.x -> c3\.x"):
        node.client.declare("jobs", "other", [edge("c3/x", "c1/x")])
    # What a declaration replaces does not count against it.
    assert node.client.declare("jobs", "cycle", [edge("c9/x", "c3/x"), edge("c3/x", "c1/x")]).rejected == 0
    assert node.client.declare("jobs", "other", [edge("c2/x", "c3/x")], allow_cycles=True).accepted == 1
