"""The files of deploy/, each held against what reads it."""

import json
import os
import re
import shutil
import tomllib
from urllib.parse import urlsplit

import httpx
import pytest
from cryptography import x509

from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api.access.tokens import token_hash
from lineage_mesh.api.settings import load_settings
from mesh_cli import token_file
from regional_node.settings import NodeSettings
from tests.deploy.containers import (
    DEPLOY,
    compose_containers,
    copy_with_secrets,
    kubernetes_containers,
    kustomized,
    make_secrets,
    read_yaml,
)
from tests.deploy.prometheus import ALERTS, promtool
from tests.deploy.stack import Stack
from tests.support.kafka import loads
from tests.support.processes import eventually

SITES = ("hub", "eu", "us")


@pytest.fixture(scope="module")
def deploy(tmp_path_factory):
    return copy_with_secrets(tmp_path_factory.mktemp("copy"))


@pytest.fixture
def own_deploy(deploy, tmp_path):
    return shutil.copytree(deploy, tmp_path / "deploy")


def in_kubernetes(deploy):
    return {name: each for site in SITES for name, each in kubernetes_containers(deploy, site).items()}


def hosts_of(folder):
    certificate = x509.load_pem_x509_certificate((folder / "cert.pem").read_bytes())
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return {str(name.value) for name in names}


def test_the_rules_pass_their_tests():
    promtool("check", "rules", "--lint-fatal", DEPLOY / "prometheus/rules.yml")
    promtool("test", "rules", DEPLOY / "prometheus/rules.test.yml")


def test_each_alert_is_tested_both_ways_and_has_an_entry_in_the_runbook():
    tests = read_yaml(DEPLOY / "prometheus/rules.test.yml")["tests"]
    checked = {(it["alertname"], bool(it["exp_alerts"])) for test in tests for it in test["alert_rule_test"]}
    assert checked == {(alert, fires) for alert in ALERTS for fires in (True, False)}
    assert re.findall(r"^## (Lineage\w+)$", (DEPLOY.parent / "docs/runbook.md").read_text(), re.M) == [
        *ALERTS
    ]
    for name, alert in ALERTS.items():
        assert alert["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"


def test_no_two_panels_overlap_or_share_an_id():
    panels = json.loads((DEPLOY / "grafana/dashboards/lineage-mesh.json").read_text())["panels"]
    places = (panel["gridPos"] for panel in panels)
    cells = [(it["x"] + x, it["y"] + y) for it in places for x in range(it["w"]) for y in range(it["h"])]
    assert len(set(cells)) == len(cells) and max(cells)[0] < 24
    assert len({panel["id"] for panel in panels}) == len(panels)


@pytest.mark.parametrize("read", [compose_containers, in_kubernetes])
@pytest.mark.parametrize("name", ["aggregator", "eu-node", "us-node"])
def test_a_server_gets_settings_that_load(deploy, read, name, tmp_path, monkeypatch):
    containers = read(deploy)
    (role, _, config), environment = containers[name].unpacked(tmp_path)
    kind = {"node": NodeSettings, "aggregator": AggregatorSettings}[role]
    monkeypatch.setattr(os, "environ", environment)
    settings = load_settings(kind, tmp_path / config)

    # A variable that names no setting would be ignored.
    assert {it.removeprefix("LINEAGE_MESH_").partition("__")[0].lower() for it in environment} <= {
        *kind.model_fields
    }
    assert settings.auth.enabled and settings.tls.cert_file.exists()
    assert settings.data_dir == tmp_path / "data"
    site = getattr(settings, "region", "hub")
    assert name in ("aggregator", f"{site}-node")
    assert urlsplit(settings.nats).hostname in hosts_of(containers[f"{site}-nats"].mounts["/secrets"])


@pytest.mark.parametrize("read", [compose_containers, in_kubernetes])
def test_nats_runs_on_the_files_that_the_tests_run_and_is_dialled_by_a_certified_name(deploy, read):
    containers = read(deploy)
    hub = containers["hub-nats"]
    for site in SITES:
        server, name = containers[f"{site}-nats"], "hub.conf" if site == "hub" else "region.conf"
        assert server.arguments[:2] == ["--config", f"/config/{name}"]
        assert (server.mounts["/config"] / name).read_text() == (DEPLOY / "nats" / name).read_text()
    for region in SITES[1:]:
        url = urlsplit(json.loads(containers[f"{region}-nats"].environment["HUB_URL"]))
        assert url.hostname in hosts_of(hub.mounts["/secrets"])
        assert f"{url.hostname}:{url.port}" == json.loads(hub.environment["LEAF_ADVERTISE"])


def test_each_service_of_compose_can_reach_what_it_dials(deploy):
    services = read_yaml(deploy / "compose.yaml")["services"]
    services |= read_yaml(deploy / "nebula.compose.yaml")["services"]
    [job] = read_yaml(deploy / "prometheus/prometheus.yml")["scrape_configs"]
    targets = [each.partition(":")[0] for each in job["static_configs"][0]["targets"]]
    containers = compose_containers(deploy)
    dialled = [
        (name, host)
        for name, container in containers.items()
        for host in re.findall(r"[/@]([\w-]+):\d+[/\"\s]", " ".join([*container.environment.values(), ""]))
    ]
    assert len(dialled) == 6
    for pair in [*dialled, *(("prometheus", target) for target in targets)]:
        assert set.intersection(*({*services[name].get("networks", ["default"])} for name in pair)), pair
    assert all(target in hosts_of(containers[target].mounts["/secrets"]) for target in targets)
    assert all(port.startswith("127.0.0.1:") for each in services.values() for port in each.get("ports", ()))


def test_the_pods_of_kubernetes_make_a_mesh_and_pass_their_probes(deploy, mesh):
    stack = Stack(mesh, deploy, in_kubernetes(deploy))
    for number, region in enumerate(SITES[1:]):
        assert stack.client(f"{region}-node", f"{region}-ingest").ingest(loads([number])).accepted == 1
    hub = stack.client("aggregator", "hub-read")
    eventually(lambda: {edge.target.region for edge in hub.edges()} == {"eu", "us"}, pause=0.2)
    assert stack.http("eu-node", "us-admin").get("/v1/status").status_code == 401

    plain = mesh.enter(httpx.Client(timeout=60, trust_env=False))
    for site in SITES:
        objects, _ = kustomized(deploy / "kubernetes" / site)
        for pod in (each["spec"]["template"] for each in objects if "template" in each["spec"]):
            [container] = pod["spec"]["containers"]
            name = "aggregator" if container["name"] == "aggregator" else f"{site}-{container['name']}"
            ports = {each["name"]: each["containerPort"] for each in container["ports"]}
            for kind in ("startup", "readiness", "liveness"):
                probe = container[f"{kind}Probe"]["httpGet"]
                web = stack.http(name) if probe.get("scheme") == "HTTPS" else plain
                address = stack.addresses[f"{name}:{ports[probe['port']]}"]
                url = f"{probe.get('scheme', 'http').lower()}://{address}{probe['path']}"
                assert web.get(url).status_code == 200, url


def test_secrets_are_kept_and_only_what_is_missing_is_made(own_deploy):
    deploy = own_deploy
    secrets = deploy / "secrets"

    def contents():
        return {str(it.relative_to(secrets)): it.read_text() for it in secrets.rglob("*") if it.is_file()}

    assert [it.stat().st_mode & 0o77 for it in (secrets, secrets / "ca.key", deploy / ".env")] == [0, 0, 0]
    before = contents()
    (secrets / "eu/node/cert.pem").unlink()
    assert make_secrets(deploy, HUB_HOST="192.0.2.1", REGIONS="eu us ap-south").returncode == 0
    after = contents()
    renewed = {f"{folder}/{name}.pem" for folder in ("eu/node", "hub/nats") for name in ("cert", "key")}
    assert {name for name in before if before[name] != after[name]} == {*renewed, "regions", "hub-host"}
    assert "192.0.2.1" in hosts_of(secrets / "hub/nats")
    assert f"AP_SOUTH_PASSWORD={after['ap-south/nats/hub-password']}\n" in (deploy / ".env").read_text()

    for name, value in (("REGIONS", "eu ../x"), ("REGIONS", "hub"), ("HUB_HOST", "hub.example.com:7422")):
        refused = make_secrets(deploy, **{name: value})
        assert refused.returncode == 2 and name in refused.stderr
    assert make_secrets(deploy).returncode == 0
    assert contents() == after


def test_a_renewed_token_ends_the_old_one_and_a_revoked_one_stays_revoked(own_deploy):
    tokens, file = own_deploy / "secrets/tokens", own_deploy / "secrets/eu/node/tokens.toml"
    old = (tokens / "eu-ingest").read_text()
    (tokens / "eu-ingest").unlink()
    token_file.remove(file, "eu-admin")
    file.write_text(file.read_text().replace('role = "ingest"', 'role = "ingest", regions = ["eu"]'))

    assert make_secrets(own_deploy).returncode == 0

    entries = token_file.read(file).tokens
    assert [(each.name, each.sha256) for each in entries] == [
        (name, token_hash((tokens / name).read_text())) for name in ("eu-ingest", "eu-read")
    ]
    assert entries[0].sha256 != token_hash(old) and entries[0].grants[0].regions == ("eu",)


def test_the_files_of_another_authority_are_never_replaced(own_deploy):
    secrets = own_deploy / "secrets"
    (secrets / "ca.key").unlink()
    for path in secrets.rglob("*.pem"):
        path.write_text("theirs")

    refused = make_secrets(own_deploy, REGIONS="eu us apac")

    assert refused.returncode == 2 and "secrets/apac/nats needs a certificate" in refused.stderr
    assert {path.read_text() for path in secrets.rglob("*.pem")} == {"theirs"}
    for server in ("nats", "node"):
        shutil.copytree(secrets / "eu/nats", secrets / "apac" / server, dirs_exist_ok=True)
    assert make_secrets(own_deploy).returncode == 0
    assert {path.read_text() for path in secrets.rglob("*.pem")} == {"theirs"}
    assert "APAC_PASSWORD=" in (own_deploy / ".env").read_text()


def test_the_image_is_given_all_of_the_wheel_and_runs_as_no_root():
    build = tomllib.loads((DEPLOY.parent / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    wheel = build["targets"]["wheel"]
    given = re.findall(r"^!(.+)", (DEPLOY.parent / ".dockerignore").read_text(), re.M)
    assert {*wheel["packages"], *wheel["force-include"], build["hooks"]["custom"]["path"], "web"} <= {*given}
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert int(re.findall(r"^USER (\w+)", last_stage, re.M)[-1]) > 0
