"""Walks the routes and RPCs that running servers have, so that a new one without a rule fails here."""

import re
from contextlib import ExitStack
from typing import NamedTuple

import grpc
import pytest
from fastapi.routing import iter_route_contexts
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from global_aggregator.server import running_aggregator
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api import hosting
from lineage_mesh.api.access import rules
from lineage_mesh.api.access.rules import RULES, Need
from lineage_mesh.bus.memory import MemoryBus
from lineage_mesh.client import Credentials, Endpoint
from tests.security.support import (
    ANY_PORTS,
    bearer,
    in_thread,
    node_in_thread,
    token_of,
    web_of,
    write_tokens,
)

HOLDERS = {
    "nobody": [],
    "writer": {"role": "ingest"},
    "reader": {"role": "read"},
    "admin": {"role": "admin"},
    "abroad": {"role": "admin", "regions": ["us"]},
}
REFUSALS = {401: 401, 403: 403, grpc.StatusCode.UNAUTHENTICATED: 401, grpc.StatusCode.PERMISSION_DENIED: 403}


class Served(NamedTuple):
    role: str
    web: object
    channel: grpc.Channel
    operations: list


def rpcs_of(address):
    with Endpoint(address, Credentials(token=token_of("nobody"))).channel([]) as channel:
        database = ProtoReflectionDescriptorDatabase(channel)
        services = map(DescriptorPool(database).FindServiceByName, database.get_services())
        return [f"{service.full_name}/{method.name}" for service in services for method in service.methods]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder, apps, new_app = tmp_path_factory.mktemp("routes"), [], hosting.new_app
    auth = {"tokens_file": write_tokens(folder / "tokens.toml", **HOLDERS)}
    hub = AggregatorSettings(data_dir=folder / "hub", auth=auth, **ANY_PORTS)
    starts = {
        "node": node_in_thread(folder, auth=auth),
        "aggregator": in_thread(running_aggregator(hub, MemoryBus())),
    }
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setattr(hosting, "new_app", lambda: apps.append(new_app()) or apps[-1])
        served = []
        for role, start in starts.items():
            addresses = stack.enter_context(start)
            routes = [
                f"{verb} {it.path}" for it in iter_route_contexts(apps[-1].routes) for verb in it.methods
            ]
            ways = map(stack.enter_context, (web_of(addresses), grpc.insecure_channel(addresses.grpc)))
            served.append(Served(role, *ways, routes + rpcs_of(addresses.grpc)))
        yield served


def refusal(server, operation, headers):
    """401 or 403; None if the call was let in, and then found its request to be wrong, as most will."""
    if " " in operation:
        return REFUSALS.get(
            server.web.request(*operation.split(), params={"timeout": 0}, headers=headers).status_code
        )
    call = server.channel.stream_stream(f"/{operation}")(iter([b"\xff"]), 60, tuple(headers.items()))
    try:
        next(call, None)
        call.cancel()
    except grpc.RpcError as error:
        return REFUSALS.get(error.code())
    return None


def test_every_route_and_rpc_has_a_rule_and_every_rule_serves_one(servers):
    assert {operation for server in servers for operation in server.operations} == set(RULES)


def test_only_probes_and_the_page_are_open_and_nothing_that_writes_is_a_read():
    harmless = re.compile(r"healthz|readyz|Health/|^(GET|HEAD) /(index\.html|assets/\{name\})$")
    assert all(harmless.search(it) for it, need in RULES.items() if need == Need.NOTHING)
    changing = re.compile(
        "^(POST|PUT|DELETE) |Ingest|TraceService|/(Reload|Refresh|Backup|Reprocess|Run|Annotate)"
    )
    only_asking = ("POST /v1/check", "POST /graphql")
    needs = {need for it, need in RULES.items() if changing.search(it) and it not in only_asking}
    assert needs == {"ingest", "admin"}


@pytest.mark.parametrize("headers", [{}, bearer("stranger"), {"authorization": "Basic YTpi"}])
def test_without_a_known_token_only_probes_and_the_page_answer(servers, headers):
    for server in servers:
        for operation in server.operations:
            expected = None if RULES[operation] == Need.NOTHING else 401
            assert refusal(server, operation, headers) == expected, operation


@pytest.mark.parametrize(
    ("holder", "on_node", "on_aggregator"),
    [
        ("nobody", "", ""),
        ("writer", "ingest", "ingest"),
        ("reader", "read", "read"),
        ("admin", "ingest read admin", "ingest read admin"),
        ("abroad", "", "read"),
    ],
)
def test_each_role_opens_its_own_operations_and_no_others(servers, holder, on_node, on_aggregator):
    for server, needs in zip(servers, (on_node, on_aggregator), strict=True):
        for operation in server.operations:
            is_allowed = RULES[operation] in ("nothing", "identity", *needs.split())
            assert refusal(server, operation, bearer(holder)) == (None if is_allowed else 403), operation


@pytest.mark.parametrize("operation", ["GET /v1/status", "lineage_mesh.v1.QueryService/GetStatus"])
def test_an_operation_without_a_rule_is_closed_even_to_an_admin(servers, monkeypatch, operation):
    monkeypatch.delitem(rules.RULES, operation)
    assert [refusal(server, operation, bearer("admin")) for server in servers] == [403, 403]


def test_a_failure_does_not_tell_the_caller_what_it_was_about(servers, monkeypatch):
    monkeypatch.setattr("lineage_mesh.analysis.search.search", lambda *_: {}["hidden name"])
    with pytest.raises(grpc.RpcError) as raised:
        search = servers[0].channel.unary_unary("/lineage_mesh.v1.QueryService/Search")
        search(b"", 60, tuple(bearer("reader").items()))
    assert raised.value.details() == "the server failed (KeyError); its log says where"
    response = servers[0].web.get("/v1/search?text=a", headers={**bearer("reader"), "connection": "close"})
    assert (response.status_code, "hidden" in response.text) == (500, False)


def test_a_refusal_says_what_is_needed(servers):
    web = servers[0].web
    response = web.get("/v1/status")
    assert (response.json()["error"], response.headers["www-authenticate"]) == ("unauthenticated", "Bearer")
    message = web.get("/v1/status", headers=bearer("writer")).json()["message"]
    assert message == "writer does not have the role read in region eu"
