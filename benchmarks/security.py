"""What authentication, scopes, TLS and the audit log cost, and what memory a flood takes."""

import asyncio
import json
import socket
import ssl
import time
import zlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import grpc
import httpx
import trustme
import uvloop
from prometheus_client import CollectorRegistry

from benchmarks.mesh import send_warehouse
from benchmarks.report import heading, memory, milliseconds, row, timed
from benchmarks.traffic import SINGLE, post_all
from benchmarks.warehouse import REGIONS, Warehouse
from lineage_mesh.api.access.guard import Guard
from lineage_mesh.api.access.http_gate import guarded_app
from lineage_mesh.api.access.visits import audited_changes
from lineage_mesh.api.queries import now
from lineage_mesh.client import Credentials, LineageClient
from regional_node.collectors.openlineage.events import OpenLineageCollector
from regional_node.settings import NodeSettings
from regional_node.write_scopes import note_entries
from tests.security.issuers import serving_issuer
from tests.security.support import client_of, tagged, token_of, write_tokens
from tests.support.events import dataset, dataset_event
from tests.support.processes import Mesh, Server

_ROUNDS = 9
_FLOOD = 200
_MIB = 1 << 20
_HOLDERS = {
    "admin": {"role": "admin"},
    "team": [{"role": role, "namespaces": ["*"]} for role in ("ingest", "read")],
    "analyst": {"role": "read", "sensitivity": "internal"},
}


def measure(folder: Path, edges: int, scale: float) -> None:
    with Mesh(folder) as mesh:
        tokens = write_tokens(folder / "tokens.toml", **_HOLDERS)
        _guard_alone(folder, tokens, max(100, int(3000 * scale)))
        _requests(mesh, tokens, max(10, int(300 * scale)))
        _scoped_reads(mesh, tokens, Warehouse(edges))
        _floods(mesh, max(4, int(_FLOOD * scale)))


def _processor_seconds(server: Server) -> float:
    """Linux only."""
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9


def _guard_alone(folder: Path, tokens: Path, size: int) -> None:
    """Around a route that does nothing. The least of several rounds, as the machine only ever adds."""
    heading("The check and the audit line alone, for one request")
    warehouse = Warehouse(100_000)
    entry, _ = OpenLineageCollector().collect(warehouse.event(next(iter(warehouse.jobs(REGIONS[0])))), now())

    async def route(scope: dict, receive: None, send: Callable) -> None:
        if changes := audited_changes():
            note_entries(changes, [entry])
        await send({"type": "http.response.start", "status": 200})

    async def send(message: dict) -> None:
        assert message["status"] == 200

    async def cost(operation: str, token: str, **tables: object) -> float:
        settings = NodeSettings(region=REGIONS[0], data_dir=folder, **tables)
        method, path, query = (*operation.split(), "")[:3]
        scope = {"method": method, "path": path, "query_string": query.encode(), "state": {}, "client": None}
        scope["headers"] = [(b"authorization", f"Bearer {token}".encode())]
        with closing(Guard(settings, REGIONS[0], CollectorRegistry())) as guard:
            app, times = guarded_app(route, guard), []
            for _ in range(_ROUNDS):
                before = time.process_time()
                for _ in range(size):
                    await app(scope, None, send)
                times.append(time.process_time() - before)
        return min(times) / size

    with serving_issuer() as issuer:
        rules = [{"claim": "sub", "value": "ann", "grants": [{"role": "admin"}]}]
        oidc = {"oidc": [{"issuer": issuer.url, "audience": "mesh", "rules": rules}]}
        token, auth, audit = token_of("admin"), {"tokens_file": tokens}, {"log_file": folder / "alone.jsonl"}
        for title, given, tables in (
            ("Nothing", "", {}),
            ("A token", token, {"auth": auth}),
            ("A JWT that has been seen before", issuer.token("rsa", "RS256"), {"auth": oidc}),
            ("A token, and audit", token, {"auth": auth, "audit": audit}),
        ):
            operations = (f"POST {SINGLE}", "GET /v1/lineage/upstream dataset=dw.orders&column=total")
            event, query = (asyncio.run(cost(each, given, **tables)) * 1e6 for each in operations)
            row(title, f"an event {event:.1f} µs, a query {query:.1f} µs")


def _set_ups(mesh: Mesh, tokens: Path) -> dict[str, tuple[Server, Path | None]]:
    """Each with its authority if it has TLS."""
    authority, ca_file, cert_file = trustme.CA(), mesh.folder / "ca.pem", mesh.folder / "server.pem"
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(cert_file)
    start, flags = partial(mesh.node, REGIONS[0], None), ["--tokens-file", tokens, "--audit-log"]
    secured = start(*flags, mesh.folder / "tls.jsonl", "--tls-cert", cert_file, name="secured")
    return {
        "Nothing": (start(name="open"), None),
        "A token with a scope, and audit": (start(*flags, mesh.folder / "audit.jsonl", name="audited"), None),
        "The same, over TLS": (secured, ca_file),
    }


def _requests(mesh: Mesh, tokens: Path, size: int) -> None:
    """The set-ups take turns, so that the machine's moods fall on all alike."""
    heading("The node's processor time for one request")
    warehouse, runs = Warehouse(100_000), count(1)
    job = next(iter(warehouse.jobs(REGIONS[0])))
    name = json.loads(warehouse.event(job))["outputs"][0]["name"]

    def post(web: httpx.Client) -> None:
        web.post(SINGLE, content=warehouse.event(job, next(runs))).raise_for_status()

    set_ups, token = _set_ups(mesh, tokens), token_of("team")
    with ExitStack() as stack:
        works: dict[tuple[str, str], Callable[[], object]] = {}
        for title, (node, ca_file) in set_ups.items():
            web = httpx.Client(
                base_url=node.url.replace("http", "https") if ca_file else node.url,
                headers={"authorization": f"Bearer {token}"},
                verify=ssl.create_default_context(cafile=ca_file),
                trust_env=False,
            )
            client = LineageClient(node.grpc, credentials=Credentials(token=token, ca_file=ca_file))
            works[title, "HTTP event"] = partial(post, stack.enter_context(web))
            works[title, "gRPC walk"] = partial(stack.enter_context(client).upstream, name, depth=1)
        costs: dict[tuple[str, str], list[float]] = {key: [] for key in works}
        for _ in range(_ROUNDS):
            for key, work in works.items():
                work()
                before = _processor_seconds(node := set_ups[key[0]][0])
                for _ in range(size):
                    work()
                costs[key].append((_processor_seconds(node) - before) / size)
        for title in set_ups:
            figures = (
                f"{kind} {median(it) * 1e6:,.0f} µs" for (its, kind), it in costs.items() if its == title
            )
            row(title, ", ".join(figures))
    for title, (node, ca_file) in set_ups.items():
        if not ca_file:
            events = [warehouse.event(job, next(runs)) for _ in range(20 * size)]
            sending = post_all(node.url, SINGLE, events, 32, token=token)
            row(
                f"{title}: one event a request, 32 connections",
                f"{len(events) / timed(partial(uvloop.run, sending))[0]:,.0f}/s",
            )
        node.stop()


def _scoped_reads(mesh: Mesh, tokens: Path, warehouse: Warehouse) -> None:
    node = mesh.node(REGIONS[0], None, name="loaded")
    edges = send_warehouse(warehouse, dict.fromkeys(REGIONS, node.url)).edges
    tables = [json.loads(warehouse.event(job))["outputs"][0] for job in warehouse.jobs(REGIONS[0])]
    labels = (dataset(it["name"], it["namespace"], tags=tagged("restricted")) for it in tables[1::10])
    node.client.ingest(dataset_event(1, each) for each in labels)
    while node.client.status().gaps:
        time.sleep(0.1)
    node.stop()
    node = mesh.node(REGIONS[0], None, "--tokens-file", tokens, name="loaded")
    heading(f"Reads limited by sensitivity, among {edges:,} edges")
    start = {"dataset": tables[0]["name"], "namespace": tables[0]["namespace"], "level": "column"}
    with client_of(node, "admin") as admin, client_of(node, "analyst") as analyst:
        admin.downstream(**start)
        row("The first since the start", milliseconds(timed(lambda: analyst.downstream(**start, depth=1))[0]))
        for title, client in (("without", admin), ("with", analyst)):
            near, far = (
                [timed(partial(client.downstream, **start, depth=depth)) for _ in range(_ROUNDS)]
                for depth in (2, None)
            )
            changed = []
            for number in range(_ROUNDS):
                admin.ingest([dataset_event(1, dataset(f"new {title} {number}"))])
                admin.status()
                changed.append(timed(partial(client.downstream, **start, depth=2)))
            for what, times in (("A walk", near), ("After a change", changed), ("A long walk", far)):
                figure = milliseconds(median(seconds for seconds, _ in times))
                row(f"{what}, {title} a scope", f"{figure}, for {len(times[0][1].nodes):,} nodes")
    node.stop()


def _floods(mesh: Mesh, senders: int) -> None:
    heading(f"A node's memory under {senders} requests at once")
    body = b'{"padding": "' + b"x" * (60 * _MIB) + b'"}'
    packer = zlib.compressobj(wbits=31)
    bomb = b"".join([*(packer.compress(bytes(_MIB)) for _ in range(senders)), packer.flush()])

    def post(node: Server, data: bytes, _: int) -> str:
        with socket.create_connection(("127.0.0.1", int(node.url.rpartition(":")[2]))) as connection:
            connection.sendall(f"POST {SINGLE} HTTP/1.1\r\nContent-Length: {len(data)}\r\n\r\n".encode())
            connection.sendall(data)
            return connection.recv(12)[9:].decode()

    def call(node: Server, data: bytes, _: int) -> str:
        with grpc.insecure_channel(node.grpc, [("grpc.use_local_subchannel_pool", 1)]) as channel:
            export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
            return str(export.future(data).code().name)

    for number, (title, send, data, total) in enumerate(
        [
            ("HTTP bodies of 60 MiB", post, body, senders),
            (f"HTTP bodies that unpack to {senders} MiB", post, bomb, senders),
            ("gRPC messages of 60 MiB, a quarter as many", call, body, senders // 4),
        ]
    ):
        node = mesh.node(REGIONS[0], None, name=f"flooded-{number}")
        with ThreadPoolExecutor(total) as pool:
            answers = Counter(pool.map(partial(send, node, data), range(total)))
        row(title, f"{memory(node.process.pid)}; answers: {dict(answers)}")
        node.stop()
