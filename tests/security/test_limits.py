"""Overload, sizes and rates: each gets a quick refusal that says what to do."""

import asyncio
import gc
import gzip
import json
import queue
import socket
import tracemalloc
from contextlib import ExitStack, contextmanager

import grpc
import httpx
import pytest

from lineage_mesh.api.access.limits import Rates
from lineage_mesh.api.access.rules import RULES, Need
from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import RateLimitedError, TooLargeError, UnavailableError
from lineage_mesh.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, query_pb2_grpc
from lineage_mesh.wire.statuses import from_rpc_error
from tests.security.support import bearer, client_of, node_in_thread, web_of, write_tokens
from tests.support.events import copy, dataset, run_event
from tests.support.processes import eventually, wait_until_caught_up

MIB = 1 << 20
INGEST = "/lineage_mesh.v1.IngestService/IngestEvents"
OTLP = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
POST = b"POST /api/v1/lineage HTTP/1.1\r\nHost: x\r\n"
EDGES = b"GET /v1/lineage/edges?level=column HTTP/1.1\r\nHost: x\r\n\r\n"


@contextmanager
def sending(address, data):
    host, port = address.removeprefix("http://").split(":")
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(60)
        connection.connect((host, int(port)))
        connection.sendall(data)
        yield connection


@pytest.fixture(scope="module")
def servers(shared_mesh):
    bus = shared_mesh.nats()
    started = shared_mesh.node("eu", bus, wait=False), shared_mesh.aggregator(bus, wait=False)
    return [server.wait_until_ready() for server in started]


def test_an_event_of_25_mb_is_accepted_and_reaches_the_aggregator(servers):
    node, hub = servers
    fields = [{"name": f"c{n}", "description": f"{n:05}" * 5000} for n in range(1000)]
    for way, send in {
        "http": lambda event: node.http.post("/api/v1/lineage", content=event).raise_for_status(),
        "grpc": lambda event: node.client.ingest([event]),
    }.items():
        output = dataset(f"by_{way}")
        output["facets"]["schema"] = {"fields": fields}
        event = json.dumps(run_event("large", 1, ["source"], [output]))
        assert len(event) > 25_000_000
        send(event)
    wait_until_caught_up(hub, node)
    assert len(hub.client.downstream("source").edges) == 2
    assert hub.client.asset("by_http").columns[-1].description == fields[-1]["description"]


def test_a_body_over_64_mib_is_refused_however_it_comes(servers):
    node, over = servers[0], b" " * (64 * MIB + 1)
    with sending(node.url, POST + b"Content-Length: %d\r\n\r\n" % len(over)) as announced:
        assert announced.recv(12) == b"HTTP/1.1 413"
    packed = {"content": gzip.compress(over, 1), "headers": {"content-type": "application/json"}}
    for path, body in (("/api/v1/lineage", {"content": iter([over])}), ("/v1/traces", packed)):
        response = node.http.post(path, **body)
        assert (response.status_code, "over 64 MiB" in response.text) == (413, True)
    with grpc.insecure_channel(node.grpc) as channel:
        for method, compression in ((INGEST, None), (OTLP, grpc.Compression.Gzip)):
            with pytest.raises(grpc.RpcError) as raised:
                channel.unary_unary(method)(over, 60, compression=compression)
            assert isinstance(from_rpc_error(raised.value, ""), TooLargeError), raised.value
    with pytest.raises(TooLargeError):
        node.client.ingest([over])
    assert node.client.ingest([run_event("after", 1)]).accepted == 1


def test_endless_headers_and_a_garbled_message_are_refused(servers):
    with sending(servers[0].url, POST + b"X-Padding: ") as connection:
        connection.setblocking(False)

        def answer():
            try:
                return connection.recv(12)
            except BlockingIOError:
                connection.send(b"x" * 40_000)

        assert eventually(answer) == b"HTTP/1.1 431"
    with grpc.insecure_channel(servers[0].grpc) as channel, pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary(INGEST)(b"\xff\xff", 60)
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_refused_body_is_freed_without_waiting_for_a_collection(tmp_path):
    body = json.dumps({"padding": "x" * 4 * MIB}).encode()
    paths = [it.split()[1] for it, need in RULES.items() if need == Need.INGEST and " " in it]
    with node_in_thread(tmp_path) as node, grpc.insecure_channel(node.grpc) as channel, ExitStack() as stack:
        gc.disable()
        stack.callback(gc.enable)
        tracemalloc.start()
        stack.callback(tracemalloc.stop)
        for _ in range(3):
            for path in paths:
                head = f"POST {path} HTTP/1.1\r\nContent-Type: application/json\r\n"
                head += f"Content-Length: {len(body) - 1}"
                with sending(node.http, f"{head}\r\n\r\n".encode() + body[:-1]) as connection:
                    assert connection.recv(12) == b"HTTP/1.1 400"
            for method in (OTLP, INGEST):
                assert channel.unary_unary(method).future(body).code().name == "INVALID_ARGUMENT"
        eventually(lambda: tracemalloc.get_traced_memory()[0] < 3 * len(body), 10)


def test_a_rate_allows_a_burst_and_then_its_pace(monkeypatch):
    clock, rates = [100.0], Rates(burst_seconds=2)
    monkeypatch.setattr(
        "lineage_mesh.api.access.limits.time", type("Time", (), {"monotonic": lambda: clock[0]})
    )

    def admitted(caller):
        for count in range(100):
            try:
                rates.spend(("token", caller), 4)
            except RateLimitedError:
                return count
        return None

    assert (admitted("a"), admitted("a"), admitted("b")) == (8, 0, 8)
    clock[0] += 0.5
    assert admitted("a") == 2
    clock[0] += 60
    assert admitted("a") == 8


def test_each_caller_has_a_rate_of_its_own_over_both_transports(tmp_path):
    tokens = write_tokens(
        tmp_path / "tokens.toml", a={"role": "read"}, b={"role": "read"}, c={"role": "read"}
    )
    tokens.write_text(tokens.read_text() + "requests_per_second = 1000\n")
    settings = {
        "auth": {"tokens_file": tokens},
        "limits": {"requests_per_second": 0.002, "burst_seconds": 1000},
    }
    with node_in_thread(tmp_path, **settings) as node, web_of(node) as web, client_of(node, "a") as client:
        client.status()
        codes = [web.get("/v1/status", headers=bearer(holder)).status_code for holder in "aabccc"]
        assert codes == [200, 429, 200, 200, 200, 200]
        assert 400 < int(web.get("/v1/status", headers=bearer("a")).headers["retry-after"]) <= 500
        with pytest.raises(RateLimitedError, match="a is over its limit"):
            client.status()
        assert web.get("/healthz").status_code == 200
        assert (
            'lineage_refused_requests_total{error="rate_limited"} 3'
            in web.get("/metrics", headers=bearer("c")).text
        )


def test_without_authentication_the_rate_is_by_address(tmp_path):
    with node_in_thread(tmp_path, limits={"requests_per_second": 0.001}) as node, web_of(node) as web:
        assert [web.get("/v1/status").status_code for _ in "ab"] == [200, 429]
        with LineageClient(node.grpc, attempts=1) as client, pytest.raises(RateLimitedError):
            client.status()


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """A node with room for one of each, and an answer too long for the buffers on its way."""
    limits = {"queries": 1, "grpc_uploads": 1, "grpc_streams": 1, "http_connections": 4}
    limits["query_wait_seconds"] = 0.05
    with node_in_thread(tmp_path_factory.mktemp("strict"), limits=limits) as node, web_of(node) as web:
        event = copy("wide", 1, "a" * 4000, "b" * 4000, *(f"c{number}" for number in range(3000)))
        web.post("/api/v1/lineage", json=event).raise_for_status()
        yield node, web


@contextmanager
def impatient(monkeypatch):
    """A server asks its settings each time, so their class can answer for them."""
    with monkeypatch.context() as patch:
        brief = property(lambda _: 0.1, lambda *_: None)
        patch.setattr("lineage_mesh.api.access.settings.LimitSettings.transfer_seconds", brief, raising=False)
        yield


@contextmanager
def unread_rpc(node):
    with grpc.insecure_channel(node.grpc, [("grpc.http2.bdp_probe", 0)]) as channel:
        call = query_pb2_grpc.QueryServiceStub(channel).ListEdges(
            query_pb2.ListEdgesRequest(level="LEVEL_COLUMN")
        )
        next(call)
        yield call


def test_queries_beyond_the_limit_are_told_to_retry_while_ingest_goes_on(strict, monkeypatch):
    node, web = strict
    with sending(node.http, EDGES) as unread, LineageClient(node.grpc, attempts=1) as client:
        assert unread.recv(12) == b"HTTP/1.1 200"
        response = web.get("/v1/status")
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        with pytest.raises(UnavailableError, match=r"overloaded, with limits\.queries at 1"):
            client.status()
        assert client.ingest([run_event("beside", 1)]).accepted == 1
        assert web.get("/metrics").status_code == 200
        with impatient(monkeypatch):
            eventually(lambda: web.get("/v1/status").status_code == 200)


def test_an_rpc_whose_answer_is_not_read_gives_up_its_place(strict, monkeypatch):
    node, web = strict
    eventually(lambda: web.get("/v1/status").status_code == 200)
    with unread_rpc(node):
        assert web.get("/v1/status").status_code == 503
    eventually(lambda: web.get("/v1/status").status_code == 200)
    with impatient(monkeypatch), unread_rpc(node) as call:
        eventually(lambda: web.get("/v1/status").status_code == 200)
        with pytest.raises(grpc.RpcError):
            list(call)


def test_a_slow_request_is_ended(strict, monkeypatch):
    starts = [b"", POST, POST + b"Content-Length: 9\r\n\r\n{"]
    with impatient(monkeypatch), ExitStack() as stack:
        connections = [stack.enter_context(sending(strict[0].http, start)) for start in starts]
        assert [each.recv(12) for each in connections] == [b"", b"HTTP/1.1 408", b"HTTP/1.1 408"]


def test_an_rpc_whose_request_does_not_come_is_ended(strict, monkeypatch):
    never = queue.Queue()
    with impatient(monkeypatch), grpc.insecure_channel(strict[0].grpc) as channel:
        call = channel.stream_unary(INGEST).future(iter(never.get, None), 60)
        assert (call.code().name, "took over 0.1 s" in call.details()) == ("UNAVAILABLE", True)
        never.put(None)


def test_connections_beyond_the_limit_are_told_to_retry(strict):
    with ExitStack() as stack:
        probes = (sending(strict[0].http, b"GET /healthz HTTP/1.1\r\n\r\n") for _ in range(5))
        answers = [stack.enter_context(probe).recv(1000) for probe in probes]
    assert answers[-1].startswith(b"HTTP/1.1 503")
    assert b"retry-after: 1" in answers[-1]


@pytest.mark.parametrize("method", [INGEST, "/lineage_mesh.v1.IngestService/StreamEvents"])
def test_grpc_uploads_beyond_the_limit_are_told_to_retry(strict, monkeypatch, method):
    monkeypatch.setattr("lineage_mesh.api.access.limits._QUEUE_SECONDS", 0.01)
    request = ingest_pb2.IngestEventsRequest(events=[json.dumps(run_event("j", 1))]).SerializeToString()
    with grpc.insecure_channel(strict[0].grpc) as channel:

        def code():
            return channel.unary_unary(method).future(request, 60).code().name

        def refused_beside_a_slow_one():
            never = queue.Queue()
            slow = channel.stream_stream(method)(iter(never.get, None))
            try:
                return any(code() == "UNAVAILABLE" for _ in range(20))
            finally:
                slow.cancel()
                never.put(None)

        eventually(refused_beside_a_slow_one)
        eventually(lambda: code() == "OK")


def test_streams_that_stay_open_do_not_shut_out_others(strict):
    request = ingest_pb2.StreamEventsRequest(events=[json.dumps(run_event("j", 1))])
    with grpc.insecure_channel(strict[0].grpc) as channel, ExitStack() as stack:
        for _ in range(3):
            requests = queue.Queue()
            stack.callback(requests.put, None)
            requests.put(request)
            receipts = ingest_pb2_grpc.IngestServiceStub(channel).StreamEvents(iter(requests.get, None))
            stack.callback(receipts.cancel)
            assert next(receipts).receipt.accepted == 1


def test_a_burst_of_queries_waits_its_turn(tmp_path):
    async def over_http(node):
        async with httpx.AsyncClient(base_url=f"http://{node.http}", trust_env=False, timeout=60) as web:
            return await asyncio.gather(*(web.get("/v1/search?text=a") for _ in range(30)))

    with node_in_thread(tmp_path, limits={"queries": 1}) as node, grpc.insecure_channel(node.grpc) as channel:
        search = query_pb2_grpc.QueryServiceStub(channel).Search
        calls = [search.future(query_pb2.SearchRequest(text="a"), 60) for _ in range(30)]
        assert {response.status_code for response in asyncio.run(over_http(node))} == {200}
        assert {call.code().name for call in calls} == {"OK"}
