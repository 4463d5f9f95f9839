import asyncio
import socketserver
from datetime import UTC, datetime, timedelta

import nats
import pytest
import trustme

from mesh_cli.nats_server import find_nats_server
from tests.support.catalog_stubs import serving
from tests.support.leaves import Certificates, Leaves
from tests.support.processes import Nats, free_port, wait_until_caught_up

PASSWORD = "correct-horse-battery"


def test_a_plain_server_passes_and_gains_no_stream(mesh, doctor):
    server = mesh.nats()
    report = doctor("--nats", server.url)
    assert not report.of("failed") and "has JetStream" in report.of("ok", "nats")[1]

    async def streams():
        async with await nats.connect(server.url) as client:
            return await client.jetstream().streams_info()

    assert asyncio.run(streams()) == []
    report = doctor("--nats", server.url, "--timeout", 1, region=None)
    assert "no region's heartbeat" in report.of("warning", "nats")[0]


def test_each_address_that_is_down_is_named_without_its_password(mesh, doctor):
    down = f"127.0.0.1:{free_port()}"
    report = doctor("--nats", f"nats://node:{PASSWORD}@{down},{mesh.nats().url}")
    assert f"cannot reach NATS at {down}: Connection refused => start nats-server" in report.failure("nats")
    assert PASSWORD not in report.text


@pytest.mark.parametrize("greeting", [b"HTTP/1.1 400 Bad Request\r\n", b"INFO 7\r\n", b""])
def test_a_server_that_is_not_nats(doctor, greeting):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(greeting)
            self.rfile.read()

    with serving(Handler) as port:
        assert "is not a NATS server" in doctor("--nats", f"127.0.0.1:{port}", "--timeout", 0.3).failure(
            "nats"
        )


def test_an_aggregator_needs_nats_and_a_node_does_not(doctor):
    assert "needs NATS" in doctor(region=None).failure("nats")
    assert "publishing changes needs NATS" in doctor("--publish-changes").failure("nats")
    assert "stands alone" in doctor().of("skipped", "nats")[0]


def test_a_server_without_jetstream(mesh, doctor):
    server = Nats(mesh.folder / "bare")
    server.arguments = [str(find_nats_server()), "-a", "127.0.0.1", "-p", server.url.rpartition(":")[2]]
    assert "no JetStream" in doctor("--nats", mesh.start(server).url, "--timeout", 2).failure("nats")


def test_a_payload_limit_that_no_fact_fits(mesh, doctor):
    assert "max_payload" in doctor("--nats", mesh.nats("max_payload: 8192").url).failure("nats")


def test_logins_and_permissions(mesh, doctor, tmp_path):
    server = mesh.nats(f"""accounts {{
        A {{ jetstream: enabled, users: [
            {{user: good, password: {PASSWORD}}}
            {{user: deaf, password: {PASSWORD}, permissions {{ subscribe: ["_INBOX.>"] }} }} ] }}
        B {{ users: [{{user: plain, password: {PASSWORD}}}] }} }}""")

    def as_user(user, password=PASSWORD):
        report = doctor(
            "--nats", server.url, LINEAGE_MESH_BUS__USER=user, LINEAGE_MESH_BUS__PASSWORD=password
        )
        assert password not in report.text
        return report

    assert not as_user("good").of("failed")
    assert "refuses the login: 'Authorization Violation' => set bus.user" in as_user(
        "good", "wrong-horse"
    ).failure("nats")
    assert "refuses the login" in doctor("--nats", server.url).failure("nats")
    assert "no JetStream for this user" in as_user("plain").failure("nats")
    assert "lineage.eu.repair" in as_user("deaf").of("failed", "nats")[0]
    lost = {"LINEAGE_MESH_BUS__USER": "good", "LINEAGE_MESH_BUS__PASSWORD_FILE": str(tmp_path / "lost")}
    assert "bus.password_file: cannot read" in doctor("--nats", server.url, **lost).failure("nats")
    assert "does not offer TLS" in doctor("--nats", server.url, LINEAGE_MESH_BUS__TLS="true").failure("nats")


@pytest.mark.parametrize(
    ("days", "status", "said"), [(-1, "failed", "expired"), (3, "warning", "under 3 days")]
)
def test_the_end_of_the_servers_certificate(mesh, doctor, tmp_path, days, status, said):
    authority, now = trustme.CA(), datetime.now(UTC)
    issued = authority.issue_cert("127.0.0.1", not_before=now - timedelta(9), not_after=now + timedelta(days))
    issued.private_key_and_cert_chain_pem.write_to_path(both := tmp_path / "server.pem")
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    server = mesh.nats(f'tls {{ cert_file: "{both}", key_file: "{both}" }}')
    (found,) = doctor("--nats", server.url, LINEAGE_MESH_BUS__TLS_CA_FILE=str(trusted)).of(status, "nats")
    assert said in found and "renew that server's certificate" in found


def test_the_hub_and_leaves_of_deploy(mesh, doctor, tmp_path):
    leaves = Leaves(mesh)
    node = leaves.node("eu")
    aggregator = leaves.aggregator()
    wait_until_caught_up(aggregator, node)
    url, login = leaves.leaves["eu"].url, node.environment
    report = doctor("--nats", url, **login)
    assert len(report.of("ok", "nats")) == 3 and not report.of("failed") + report.of("warning", "nats")
    assert "domain eu" in doctor("--nats", url, region="us", **login).of("warning", "nats")[0]

    def with_bus(**changes):
        changed = {f"LINEAGE_MESH_BUS__{name}": value and str(value) for name, value in changes.items()}
        return doctor("--nats", url, **login | changed).failure("nats")

    other = Certificates(tmp_path / "other")
    assert "=> set bus.tls_ca_file" in with_bus(TLS_CA_FILE=other.ca)
    assert "bus.tls_server_name" in with_bus(TLS_SERVER_NAME="elsewhere.example")
    assert "=> set bus.tls_cert_file" in with_bus(TLS_CERT_FILE=None, TLS_KEY_FILE=None)
    assert "=> set bus.tls_cert_file" in with_bus(TLS_CERT_FILE=other.cert, TLS_KEY_FILE=other.key)

    (catalog := tmp_path / "catalog.yaml").write_text("regions: [eu, us]\n")
    report = doctor("--nats", leaves.hub.url, "--catalog", catalog, region=None, **aggregator.environment)
    assert "region eu is heard, and its JetStream answers" in report.of("ok", "nats")[-1]
    assert "expected region us" in report.of("warning", "nats")[0] and not report.of("failed")
