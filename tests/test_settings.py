import pytest

from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api.settings import load_settings
from lineage_mesh.model.errors import ConfigError
from regional_node.settings import NodeSettings

FILE = """\
nats = "nats://127.0.0.1:4222"
grpc = "127.0.0.1:1"
http = "127.0.0.1:1"
[naming]
exclude_jobs = ["adhoc"]
[node]
region = "file"
data_dir = "node"
[aggregator]
data_dir = "hub"
catalog = "catalog.yaml"
"""


def test_flags_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    config = tmp_path / "mesh.toml"
    config.write_text(FILE.replace("\n", "\r\n"), encoding="utf-8-sig")
    monkeypatch.setenv("LINEAGE_MESH_GRPC", "127.0.0.1:2")
    monkeypatch.setenv("LINEAGE_MESH_REGION", "environment")
    monkeypatch.setenv("LINEAGE_MESH_NAMING__BUILTIN_TEMPLATES", "false")
    node = load_settings(NodeSettings, config, region="flag", http=None)
    assert (node.region, node.grpc, node.http, node.data_dir) == (
        "flag",
        "127.0.0.1:2",
        "127.0.0.1:1",
        tmp_path / "node",
    )
    assert (node.naming.builtin_templates, node.naming.exclude_jobs) == (False, ("adhoc",))
    assert load_settings(AggregatorSettings, config).catalog == tmp_path / "catalog.yaml"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "region is required: pass --region"),
        ("region = 'e.u'", "region: 'e.u' is not a region name"),
        ("region = 'eu'\nnats_url = 'x'", "nats_url is not a setting"),
        ("region = 'eu'\ngrpc = '50051'", "grpc: '50051' is not HOST:PORT"),
        ("region = 'eu'\nhttp = '0.0.0.0:5000'", "pass --allow-unauthenticated"),
        ("region = 'eu'\nnaming.exclude_assets = ['(']", "is not a regular expression"),
        ("region = eu", "line 1"),
    ],
)
def test_wrong_settings_say_what_to_fix(tmp_path, text, cause):
    (tmp_path / "mesh.toml").write_text(text)
    with pytest.raises(ConfigError) as raised:
        load_settings(NodeSettings, tmp_path / "mesh.toml", data_dir=tmp_path)
    assert cause in str(raised.value)
