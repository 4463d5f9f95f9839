"""Settings that would otherwise be ignored, or mean less than they seem to."""

import pytest

from lineage_mesh.api.settings import load_settings
from lineage_mesh.model.access import AccessRole, Grant
from lineage_mesh.model.errors import ConfigError
from regional_node.settings import NodeSettings


def loaded(folder, text=""):
    (folder / "mesh.toml").write_text(text)
    return load_settings(NodeSettings, folder / "mesh.toml", region="eu", data_dir=folder)


@pytest.mark.parametrize(
    ("mistaken", "meant"),
    [
        ("TOKENS_FILE", "AUTH__TOKENS_FILE"),
        ("AUTH_TOKENS_FILE", "AUTH__TOKENS_FILE"),
        ("TLS_CLIENT_CA", "TLS__CLIENT_CA_FILE"),
        ("AUDIT_LOG", "AUDIT__LOG_FILE"),
    ],
)
def test_a_variable_named_after_a_flag_stops_a_start(tmp_path, monkeypatch, mistaken, meant):
    monkeypatch.setenv(f"LINEAGE_MESH_{mistaken}", "file")
    with pytest.raises(ConfigError, match=f"use LINEAGE_MESH_{meant}"):
        loaded(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[server.auth]\ntokens_file = "t"', "server.auth is not a setting"),
        ('[client]\nca_file = "ca"\nauth.tokens_file = "t"', "client.auth is not a setting"),
        ('[auth.sensitivity]\nlevels = ["internal", "high"]', "sensitivity.implied.pii 'confidential'"),
    ],
)
def test_a_misplaced_setting_is_named(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=cause):
        loaded(tmp_path, text)


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("postgres://*.example.com", "postgres://db.example.com:5432", "postgres://db.example.com:6000"),
        ("postgresql://sales-*", "postgres://sales-1:5432", "postgres://hr:5432"),
        ("s3a://sales-*", "s3://sales-eu", "s3://hr"),
        ("postgres://*", "postgres://db:6000", "mysql://db"),
    ],
)
def test_a_pattern_means_what_the_same_namespace_would(pattern, inside, outside):
    grant = Grant(AccessRole.READ, namespaces=(pattern,))
    assert (grant.covers("eu", inside), grant.covers("eu", outside)) == (True, False)
