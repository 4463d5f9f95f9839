import json
import socket
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
import trustme

from lineage_mesh.api.access.tokens import token_hash
from mesh_cli.doctor.examination import guess_roles
from tests.support.catalog_stubs import serving_http
from tests.support.leaves import Certificates
from tests.support.processes import free_port, run_command

SECRET = "hunter2-is-a-secret"


def test_the_text_for_a_file_with_both_roles(tmp_path):
    config = tmp_path / "mesh.toml"
    config.write_text(
        'grpc = "127.0.0.1:0"\nhttp = "127.0.0.1:0"\n'
        '[node]\nregion = "eu"\ndata_dir = "eu"\n[aggregator]\ndata_dir = "hub"\n'
    )
    done = run_command("doctor", "--config", config)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (1, "")
    assert lines[0] == "ok configuration the settings of the node of region eu are valid"
    assert lines[lines.index("failed nats an aggregator needs NATS") + 1] == "Fix: set `nats`"
    assert list(tmp_path.iterdir()) == [config]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("region = ", "is not valid TOML"),
        ("colour = 1", "colour is not a setting"),
        (f'store = "nebula://root:{SECRET}@"', "store: expected embedded or nebula://"),
        (f'nats = "http://a:{SECRET}@b/c"', "nats: expected nats://"),
        (f'[bus]\npassword = "{SECRET}"', "user goes with password"),
    ],
)
def test_wrong_settings(doctor, tmp_path, text, said):
    (config := tmp_path / "node.toml").write_text(text)
    report = doctor("--config", config)
    assert said in report.failure("configuration") and SECRET not in report.text


@pytest.mark.parametrize(
    ("text", "roles"), [('regoin = "eu"', ["aggregator"]), ('server = "hub:1"\n[client]\n', [])]
)
def test_only_a_clients_file_goes_unchecked(tmp_path, text, roles):
    (config := tmp_path / "mesh.toml").write_text(text)
    assert guess_roles(config, {}, {"token"}) == roles


def test_addresses(doctor):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"http cannot listen on {address}: Address already in use" in doctor(
            "--http", address
        ).failure("configuration")
    assert "are both" in doctor("--grpc", address, "--http", address).failure("configuration")


def test_an_open_server_fails_and_is_checked_all_the_same(doctor, tmp_path):
    report = doctor("--http", "0.0.0.0:0")
    assert "is not a loopback address" in report.failure("configuration") and report.of("ok", "store")
    (tokens := tmp_path / "tokens.toml").write_text("")
    warnings = doctor("--http", "0.0.0.0:0", "--tokens-file", tokens).of("warning", "configuration")
    assert "in plain text" in warnings[0] and "lets nobody in" in warnings[1]


def test_tokens_and_the_audit_log(doctor, tmp_path):
    tokens = tmp_path / "tokens.toml"
    assert "cannot read" in doctor("--tokens-file", tokens).failure("configuration")
    entry = f'[[tokens]]\nname = "ci"\nsha256 = "{token_hash("x")}"\ngrants = [{{role = "read"}}]\n'
    tokens.write_text(entry + "expires = 2020-01-01T00:00:00Z\n")
    assert "ci expired on 2020-01-01" in doctor("--tokens-file", tokens).of("warning", "configuration")[0]
    assert "is not a folder" in doctor("--audit-log", tokens / "audit.log").failure("configuration")
    assert not doctor("--audit-log", tmp_path / "logs" / "audit.log").of("failed")
    assert list(tmp_path.iterdir()) == [tokens]


def test_an_issuer(doctor, monkeypatch):
    monkeypatch.setattr("lineage_mesh.api.access.oidc.log", mock.Mock())
    answers = {"/good": (200, {"keys": [{"kid": "a"}]}), "/gone": (404, {})}
    with serving_http(lambda request: answers[request.path]) as url:

        def check(path):
            rules = [{"claim": "a", "value": "b", "grants": [{"role": "read"}]}]
            issuer = {"issuer": "idp", "audience": "mesh", "jwks_url": url + path, "rules": rules}
            return doctor(LINEAGE_MESH_AUTH__OIDC=json.dumps([issuer]))

        assert "the issuer idp gives its keys" in check("/good").of("ok", "configuration")[1]
        assert f"cannot be fetched: {url}/gone answered 404" in check("/gone").failure("configuration")


def test_certificates(doctor, tmp_path):
    own, other = Certificates(tmp_path / "own"), Certificates(tmp_path / "other")
    own.key.chmod(0o600)
    report = doctor("--tls-cert", own.cert, "--tls-key", own.key, "--tls-client-ca", own.ca)
    assert [each["status"] for each in report.checks if each["check"] == "certificates"] == ["ok", "ok"]

    def failure(*flags):
        return doctor("--tls-cert", own.cert, "--tls-key", own.key, *flags).failure("certificates")

    assert "is not the key of" in failure("--tls-key", other.key)
    assert "holds no certificate" in failure("--tls-cert", own.key)
    assert "cannot read" in failure("--tls-key", tmp_path / "lost.pem")
    assert "tls.client_ca_file" in failure("--tls-client-ca", own.key)

    def ending_in(days):
        now, path = datetime.now(UTC), tmp_path / "ending.pem"
        issued = trustme.CA().issue_cert(
            "a.example", not_before=now - timedelta(9), not_after=now + timedelta(days)
        )
        issued.private_key_and_cert_chain_pem.write_to_path(path)
        path.chmod(0o644)
        return path

    assert "expired" in doctor("--tls-cert", ending_in(-2)).failure("certificates")
    assert "expired" in failure("--tls-client-ca", ending_in(-2))
    soon, readable = doctor("--tls-cert", ending_in(5)).of("warning", "certificates")
    assert "under 5 days from now => renew it" in soon and "chmod o-r" in readable


def test_catalogs(doctor, tmp_path):
    catalog = tmp_path / "catalog.yaml"

    def check(entry, *flags):
        catalog.write_text(f"catalogs:\n  - {{name: lake, region: eu, {entry}}}\n")
        return doctor("--catalog", catalog, *flags)

    assert "cannot be read" in doctor("--catalog", catalog).failure("catalogs")
    assert "catalog.yaml:2" in check("type: oracle").failure("catalogs")
    listed = "type: file, namespace: 'hive://m', path: tables.yaml"
    assert "tables.yaml: cannot be read" in check(listed).failure("catalogs")
    (tmp_path / "tables.yaml").write_text("- {name: dw.orders}\n")
    assert "answers, with 1 database" in check(listed).of("ok", "catalogs")[1]
    assert "none is chosen" in check(listed + ", databases: [sales]").of("warning", "catalogs")[0]
    down = f"type: hive, uri: 'thrift://127.0.0.1:{free_port()}'"
    assert "catalog lake" in check(down, "--timeout", 0.5).failure("catalogs")
    (tmp_path / "token").write_text(SECRET)
    with serving_http(lambda it: (401, {"error": {"message": f"{SECRET} is revoked"}})) as url:
        report = check(f"type: iceberg, uri: '{url}', token_file: token")
    assert "401" in report.failure("catalogs") and SECRET not in report.text


def test_kafka(doctor):
    from confluent_kafka import Producer

    flags = ("--kafka-topic", "lineage", "--kafka-topic", "lost", "--kafka-brokers")
    report = doctor(*flags, f"127.0.0.1:{free_port()}", "--timeout", 0.5)
    assert "Connection refused" in report.failure("kafka")
    cluster = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = cluster.list_topics("lineage", 10).brokers.values()
    report = doctor(*flags, f"{broker.host}:{broker.port}")
    assert (
        "topic lineage" in report.of("ok", "kafka")[0] and "no topic lost" in report.of("warning", "kafka")[0]
    )
