"""A query whose caller has gone stops working. The node runs in this process, where its work can be seen."""

import asyncio
import socket
import threading
from concurrent.futures import Future

import grpc
import pytest

from lineage_mesh.analysis.view import QueryCancelledError, View
from lineage_mesh.api.queries import Queries
from lineage_mesh.client import LineageClient
from lineage_mesh.v1 import query_pb2, query_pb2_grpc
from regional_node.server import running_node
from regional_node.settings import NodeSettings
from tests.support.events import run_event

START = {"dataset": "t0"}
CALLS = {
    "Walk": query_pb2.WalkRequest(start=START, direction="DIRECTION_DOWNSTREAM"),
    "FindPath": query_pb2.FindPathRequest(source=START, target={"dataset": "t9"}),
    "GetImpact": query_pb2.GetImpactRequest(start=START),
    "ListEdges": query_pb2.ListEdgesRequest(),
    "Search": query_pb2.SearchRequest(text="t"),
    "GetAsset": query_pb2.GetAssetRequest(asset=START),
}
PATHS = [
    "lineage/downstream?dataset=t0",
    "lineage/path?source=t0&target=t9",
    "lineage/impact-report?dataset=t0",
    "lineage/edges",
    "search?text=t",
    "asset?dataset=t0",
]


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    folder, listening, ending = tmp_path_factory.mktemp("node"), Future(), Future()

    async def serve():
        settings = NodeSettings(region="eu", data_dir=folder, grpc="127.0.0.1:0", http="127.0.0.1:0")
        async with running_node(settings) as addresses:
            listening.set_result(addresses)
            await asyncio.wrap_future(ending)

    thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
    thread.start()
    addresses = listening.result(60)
    with LineageClient(addresses.grpc) as client:
        client.ingest([run_event(f"j{n}", 1, [f"t{n}"], [f"t{n + 1}"]) for n in range(9)])
        yield addresses
        assert len(client.downstream("t0").nodes) == 10
    ending.set_result(None)
    thread.join()


class HeldQuery:
    """Holds a query's work at its first chance to stop, until the server has given it up."""

    def __init__(self, monkeypatch):
        self.held, self._outcome = threading.Event(), Future()
        ask, check = Queries.ask, View.check_cancelled

        def hold(view):
            if not self.held.is_set():
                self.held.set()
                view._cancelled.wait(20)
            check(view)

        def watch(work, view):
            try:
                result = work(view)
            except Exception as error:
                self._outcome.set_result(type(error))
                raise
            self._outcome.set_result("it ran to its end")
            return result

        monkeypatch.setattr(View, "check_cancelled", hold)
        monkeypatch.setattr(
            Queries, "ask", lambda own, work, *rest: ask(own, lambda view: watch(work, view), *rest)
        )

    def assert_stopped(self):
        assert self._outcome.result(60) is QueryCancelledError


@pytest.fixture
def query(node, monkeypatch):
    return HeldQuery(monkeypatch)


@pytest.mark.parametrize("how", ["cancel", "close"])
@pytest.mark.parametrize("method", CALLS)
def test_a_grpc_query_stops_when_its_caller_gives_up(node, query, method, how):
    with grpc.insecure_channel(node.grpc) as channel:
        stub = getattr(query_pb2_grpc.QueryServiceStub(channel), method)
        call = getattr(stub, "future", stub)(CALLS[method])
        assert query.held.wait(20)
        (call.cancel if how == "cancel" else channel.close)()
        query.assert_stopped()


def test_a_grpc_query_stops_at_its_deadline(node, query):
    with grpc.insecure_channel(node.grpc) as channel:
        call = query_pb2_grpc.QueryServiceStub(channel).Walk(CALLS["Walk"], timeout=2)
        query.assert_stopped()
        assert call.code() == grpc.StatusCode.DEADLINE_EXCEEDED


@pytest.mark.parametrize("path", PATHS)
def test_an_http_query_stops_when_its_client_hangs_up(node, query, path):
    with socket.create_connection(node.http.split(":")) as connection:
        connection.sendall(f"GET /v1/{path} HTTP/1.1\r\nHost: {node.http}\r\n\r\n".encode())
        assert query.held.wait(20)
    query.assert_stopped()
