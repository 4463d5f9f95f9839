"""JWTs, against an issuer of our own on loopback."""

import time

import pytest

from lineage_mesh.api.settings import load_settings
from lineage_mesh.client import Credentials, LineageClient
from lineage_mesh.model.errors import ConfigError, NotFoundError
from regional_node.settings import NodeSettings
from tests.security.issuers import new_key, serving_issuer
from tests.security.support import audit_lines, node_in_thread, web_of
from tests.support.events import HIVE, dataset, run_event
from tests.support.processes import eventually

RULES = [
    {"claim": "groups", "value": "analysts", "grants": [{"role": "read", "namespaces": ["hive://*"]}]},
    {"claim": "realm_access.roles", "value": "ops", "grants": [{"role": "admin"}]},
    {"claim": "scope", "value": "lineage.write", "grants": [{"role": "ingest"}]},
]
OPS = {"realm_access": {"roles": ["ops"]}}


@pytest.fixture(scope="module")
def issuer():
    with serving_issuer() as server:
        yield server


def trusting(issuer, /, **more):
    return {"oidc": [{"issuer": issuer.url, "audience": "mesh", "rules": RULES, "leeway_seconds": 0, **more}]}


@pytest.fixture(scope="module")
def node(issuer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("oidc")
    audit = {"log_file": folder / "audit.jsonl"}
    with node_in_thread(folder, auth=trusting(issuer), audit=audit) as addresses, web_of(addresses) as web:
        web.grpc, web.audit = addresses.grpc, audit["log_file"]
        yield web


def ask(web, token, path="/v1/status"):
    return web.get(path, headers={"authorization": f"Bearer {token}"})


def test_claims_become_grants(node, issuer):
    def client(**claims):
        return LineageClient(node.grpc, credentials=Credentials(token=issuer.token(**claims)))

    with client(scope="openid lineage.write") as writer, client(groups=["all", "analysts"]) as reader:
        writer.ingest([run_event("j", 1, ["elsewhere"], [dataset("dw.t", HIVE)])])
        assert reader.asset("dw.t").asset.namespace == HIVE
        with pytest.raises(NotFoundError):
            reader.asset("elsewhere")
    assert ask(node, issuer.token("rsa", "RS256", **OPS), "/v1/asset?dataset=elsewhere").status_code == 200
    for claims in ({}, {"groups": "analysts of old"}, {"scope": "lineage.write"}, {"realm_access": "ops"}):
        assert ask(node, issuer.token(**claims)).status_code == 403
    line = eventually(lambda: audit_lines(node.audit))[0]
    assert (line["caller"], line["via"]) == ("ann", issuer.url)


@pytest.mark.parametrize(
    ("cause", "how"),
    [
        ("expired", {"exp": 1}),
        ("exp", {"exp": None}),
        ("not yet valid", {"nbf": 2**33}),
        ("Audience", {"aud": "another service"}),
        ("aud", {"aud": None}),
        ("sub", {"sub": None}),
        ("issuer is not one", {"iss": "http://127.0.0.1:1"}),
        ("signature", {"key": new_key()}),
        ("signature", {"kid": "rsa", "key": new_key()}),
        ("no such key", {"kid": "unheard-of", "key": new_key()}),
        ("algorithm is not RS256 or ES256", {"algorithm": "none"}),
        ("algorithm", {"algorithm": "HS256", "key": "a shared secret of thirty-two bytes"}),
        ("algorithm", {"algorithm": "PS256", "kid": "rsa"}),
    ],
)
def test_a_wrong_token_is_refused_with_the_cause(node, issuer, cause, how):
    response = ask(node, issuer.token(**OPS, **how))
    assert (response.status_code, cause in response.json()["message"]) == (401, True), response.text


@pytest.mark.parametrize("token", ["a.b.c", "..", "e30.e30.", "e30.W10.", "e30.eyJpc3MiOltdfQ.", "plain"])
def test_a_malformed_token_is_refused(node, token):
    assert ask(node, token).status_code == 401


def test_a_token_that_was_accepted_still_expires(node, issuer):
    def accepted_before_its_end():
        token = issuer.token(**OPS, exp=int(time.time()) + 1)
        return ask(node, token).status_code == 200 and token

    token = eventually(accepted_before_its_end)
    eventually(lambda: "expired" in ask(node, token).text)


def test_unknown_keys_do_not_flood_the_issuer(node, issuer, monkeypatch):
    monkeypatch.setattr("lineage_mesh.api.access.oidc._REST_SECONDS", 300)
    before = issuer.fetches
    assert {ask(node, issuer.token(f"k{n}", key=new_key())).status_code for n in range(20)} == {401}
    assert issuer.fetches - before <= 1


def test_a_new_key_is_fetched_when_a_token_names_it(node, issuer, monkeypatch):
    monkeypatch.setattr("lineage_mesh.api.access.oidc._REST_SECONDS", 0)
    assert ask(node, issuer.token(**OPS)).status_code == 200
    monkeypatch.setitem(issuer.keys, "next", new_key())
    assert ask(node, issuer.token("next", **OPS)).status_code == 200


def test_keys_outlast_an_outage_and_a_withdrawn_one_stops_working(issuer, tmp_path, monkeypatch):
    monkeypatch.setitem(issuer.keys, "old", new_key())
    old, current = issuer.token("old", **OPS), issuer.token(**OPS)
    auth = trusting(issuer, jwks_url=f"{issuer.url}/keys", refresh_seconds=0.05)
    with node_in_thread(tmp_path, auth=auth) as addresses, web_of(addresses) as web:
        monkeypatch.setattr(issuer, "is_up", False)
        response = ask(web, old)
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        issuer.is_up = True
        eventually(lambda: ask(web, old).status_code == 200)
        issuer.is_up = False
        eventually(lambda: "issuer_unavailable" in ask(web, old, "/v1/problems").text)
        issuer.is_up = True
        issuer.keys.pop("old")
        eventually(lambda: ask(web, old).status_code == 401)
        assert ask(web, current).status_code == 200
        issuer.keys["old"] = None


def test_discovery_that_names_another_issuer_is_not_trusted(issuer, tmp_path, monkeypatch):
    monkeypatch.setattr(issuer, "name", "https://other.example.com")
    with node_in_thread(tmp_path, auth=trusting(issuer)) as addresses, web_of(addresses) as web:
        assert ask(web, issuer.token(**OPS)).status_code == 503


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"issuer": "http://login.example.com"}, "https"),
        ({"jwks_url": "http://login.example.com/keys"}, "https"),
        ({"algorithms": ["HS256"]}, "algorithms"),
        ({"rules": [{"claim": "a", "value": "b", "grants": [{"role": "read", "regions": []}]}]}, "regions"),
    ],
)
def test_unsafe_settings_are_refused(issuer, tmp_path, wrong, cause):
    with pytest.raises(ConfigError, match=cause):
        load_settings(NodeSettings, None, region="eu", data_dir=tmp_path, auth=trusting(issuer, **wrong))
