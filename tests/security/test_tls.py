"""TLS and mutual TLS, and what a client is told when they go wrong."""

import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
import trustme

from lineage_mesh.api.settings import load_settings
from lineage_mesh.client import Credentials, LineageClient
from lineage_mesh.emitter import Emitter
from lineage_mesh.model.errors import ConfigError, ForbiddenError, UnauthenticatedError
from regional_node.settings import NodeSettings
from tests.cli.support import cli
from tests.security.support import audit_lines, bearer, client_of, node_in_thread, write_tokens
from tests.support.events import DB, run_event
from tests.support.processes import eventually

HOST = "127.0.0.1"
LONG_AGO = {"not_before": datetime(2020, 1, 1, tzinfo=UTC), "not_after": datetime(2021, 1, 1, tzinfo=UTC)}


class Authority:
    def __init__(self, folder, name):
        self._ca, self._folder = trustme.CA(), folder
        self.file = folder / f"{name}.pem"
        self._ca.cert_pem.write_to_path(self.file)

    def issue(self, file, *names, **options):
        certificate = self._ca.issue_cert(*names, **options)
        files = {"cert_file": self._folder / f"{file}.pem", "key_file": self._folder / f"{file}.key"}
        certificate.cert_chain_pems[0].write_to_path(files["cert_file"])
        certificate.private_key_pem.write_to_path(files["key_file"])
        return files


@pytest.fixture(scope="module")
def ca(shared_mesh):
    return Authority(shared_mesh.folder, "ca")


@pytest.fixture(scope="module")
def other_ca(shared_mesh):
    return Authority(shared_mesh.folder, "other")


@pytest.fixture(scope="module")
def mutual(shared_mesh, ca):
    """A real process, which takes only certificates from `ca`."""
    own, folder = ca.issue("server", HOST, "eu.example.com"), shared_mesh.folder
    tokens = write_tokens(folder / "tokens.toml", writer={"role": "ingest"})
    for name, role in (("ops.example.com", "admin"), ("bi", "read")):
        tokens.write_text(
            f'{tokens.read_text()}[[certificates]]\nname = "{name}"\ngrants = [{{role = "{role}"}}]\n'
        )
    flags = ["--tls-cert", own["cert_file"], "--tls-key", own["key_file"], "--tls-client-ca", ca.file]
    return shared_mesh.node(
        "eu", None, *flags, "--tokens-file", tokens, "--audit-log", folder / "audit.jsonl"
    )


def https(address, authority, cert_file=None, key_file=None):
    context = ssl.create_default_context(cafile=authority.file)
    if cert_file:
        context.load_cert_chain(cert_file, key_file)
    base = f"https://{address.removeprefix('http://')}"
    return httpx.Client(base_url=base, verify=context, trust_env=False, timeout=60)


def status(address, **credentials):
    with LineageClient(address, attempts=1, credentials=Credentials(**credentials)) as client:
        return client.status()


def test_mutual_tls_serves_the_client_the_emitter_http_and_the_cli(mutual, ca, shared_mesh):
    ops = ca.issue("ops", "ops.example.com")
    with LineageClient(mutual.grpc, credentials=Credentials(ca_file=ca.file, **ops)) as client:
        with Emitter(client, "jobs").run("emitted") as run:
            run.reads(DB, "a")
            run.writes(DB, "b")
        with https(mutual.url, ca, **ops) as web:
            event = run_event("posted", 1, ["b"], ["c"], padding={"text": "x" * 3_000_000})
            assert web.post("/api/v1/lineage", json=event).status_code == 200
        assert len(client.upstream("c").edges) == 2
    flags = ["--ca-file", ca.file, "--cert-file", ops["cert_file"], "--key-file", ops["key_file"]]
    assert (
        cli(*flags, "--server-name", "eu.example.com", "upstream", "c", "--server", mutual.grpc).exit_code
        == 0
    )
    lines = eventually(lambda: audit_lines(shared_mesh.folder / "audit.jsonl"))
    assert (lines[0]["caller"], lines[0]["via"]) == ("ops.example.com", "certificate")


def test_a_certificate_has_the_grants_of_its_name_unless_a_token_comes_with_it(mutual, ca):
    reader, unlisted = ca.issue("bi", "x.example.com", common_name="bi"), ca.issue("who", "who.example.com")
    with LineageClient(mutual.grpc, credentials=Credentials(ca_file=ca.file, **reader)) as client:
        assert client.status().role == "node"
        with pytest.raises(ForbiddenError):
            client.ingest([run_event("j", 1)])
    with pytest.raises(UnauthenticatedError):
        status(mutual.grpc, ca_file=ca.file, **unlisted)
    with client_of(mutual, "writer", ca_file=ca.file, **unlisted) as client:
        assert client.ingest([run_event("j", 1)]).accepted == 1
    with https(mutual.url, ca, **reader) as known, https(mutual.url, ca, **unlisted) as unknown:
        assert [web.get("/v1/status").status_code for web in (known, unknown)] == [200, 401]
        assert known.get("/v1/status", headers=bearer("writer")).status_code == 403


def test_a_client_is_told_what_is_wrong(mutual, ca, other_ca):
    good = {"ca_file": ca.file, **ca.issue("ops", "ops.example.com")}
    cases = {
        "speaks TLS; give a CA file": {},
        "unable to get local issuer": {**good, "ca_file": other_ca.file},
        "not valid for 'us.example.com'": {**good, "server_name": "us.example.com"},
        "wants a client certificate": {"ca_file": ca.file},
        "refused the client certificate": {**good, **other_ca.issue("forged", "ops.example.com")},
        "expired at 2021-01-01": {**good, **ca.issue("old", "ops.example.com", **LONG_AGO)},
        "is not the key of": {**good, "key_file": ca.issue("second", "x.example.com")["key_file"]},
        "holds no certificate": {"ca_file": good["key_file"]},
        "cannot read": {"ca_file": ca.file.with_name("absent.pem")},
    }
    for cause, credentials in cases.items():
        with pytest.raises(ConfigError, match=cause):
            status(mutual.grpc, **credentials)
    result = cli("status", "--server", mutual.grpc)
    assert (result.exit_code, "speaks TLS" in result.stderr) == (2, True)


def test_http_explains_plain_text_and_logs_refused_certificates(mutual, ca, other_ca):
    response = mutual.http.post("/api/v1/lineage", content=b" " * 1_000_000)
    assert (response.status_code, response.json()["message"]) == (400, "this port speaks TLS; use https://")
    refused = {
        "did not return a certificate": {},
        "certificate has expired": ca.issue("old", "ops.example.com", **LONG_AGO),
        "unable to get local issuer": other_ca.issue("forged", "ops.example.com"),
    }
    for cause, identity in refused.items():
        with https(mutual.url, ca, **identity) as web, pytest.raises(httpx.TransportError):
            web.get("/healthz")
        eventually(lambda cause=cause: cause in str(mutual.logged("tls_handshake_failed")))


def test_tls_against_a_plain_server_is_explained(tmp_path, ca):
    with node_in_thread(tmp_path) as node, pytest.raises(ConfigError, match="not speak TLS"):
        status(node.grpc, ca_file=ca.file)


def test_a_certificate_that_expires_is_explained_and_replaced_without_a_restart(tmp_path, ca, other_ca):
    own = ca.issue("short", HOST, not_after=datetime.now(UTC) + timedelta(days=1))
    with node_in_thread(tmp_path, tls=own) as node:
        with LineageClient(node.grpc, credentials=Credentials(ca_file=ca.file)) as client:
            assert [each.reason for each in client.problems()] == ["certificate_expiring"]
            ca.issue("short", HOST, **LONG_AGO)
            eventually(lambda: "expired at 2021" in str(client.problems()))
            assert status(node.grpc, ca_file=ca.file).role == "node"
            other_ca.issue("short", HOST)
            eventually(lambda: not client.problems())
        assert status(node.grpc, ca_file=other_ca.file).role == "node"
        with https(node.http, other_ca) as web:
            assert web.get("/healthz").status_code == 200


def test_a_server_whose_certificate_has_expired_since_its_start_is_explained(tmp_path, ca, monkeypatch):
    class Then(datetime):
        now = staticmethod(lambda zone: datetime(2020, 6, 1, tzinfo=zone))

    monkeypatch.setattr("lineage_mesh.wire.certificates.datetime", Then)
    own = ca.issue("lapsed", HOST, **LONG_AGO)
    with (
        node_in_thread(tmp_path, tls=own) as node,
        pytest.raises(ConfigError, match="certificate has expired"),
    ):
        status(node.grpc, ca_file=ca.file)


def test_a_server_does_not_start_on_an_expired_certificate(tmp_path, ca):
    own = ca.issue("lapsed", HOST, **LONG_AGO)
    with pytest.raises(ConfigError, match=r"lapsed\.pem expired at 2021"), node_in_thread(tmp_path, tls=own):
        pass


@pytest.mark.parametrize("listener", ["grpc", "http"])
@pytest.mark.parametrize("address", ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "eu.example.com:1"])
def test_only_loopback_is_allowed_without_authentication(tmp_path, listener, address):
    """Settings alone: nothing listens."""

    def load(**flags):
        return load_settings(
            NodeSettings, None, region="eu", data_dir=tmp_path, **{listener: address}, **flags
        )

    for flags in ({}, {"tls": {"cert_file": "a.pem"}}, {"audit": {"log_file": "a"}}):
        with pytest.raises(ConfigError, match="is not a loopback address"):
            load(**flags)
    enough = [
        {"allow_unauthenticated": True},
        {"auth": {"tokens_file": "tokens.toml"}},
        {"tls": {"cert_file": "a.pem", "client_ca_file": "ca.pem"}},
    ]
    assert all(load(**flags).exposed_addresses == [address] for flags in enough)
    assert not NodeSettings(region="eu", data_dir=tmp_path).exposed_addresses
