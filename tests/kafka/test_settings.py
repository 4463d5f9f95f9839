import pytest

from lineage_mesh.api.settings import load_settings
from regional_node.settings import NodeSettings
from tests.support.processes import run_command

FILE = """\
[node]
region = "eu"
data_dir = "eu"
[node.kafka]
brokers = ["a:9092", "b:9092"]
topics = "one, two"
properties_file = "client.properties"
[node.kafka.properties]
"sasl.username" = "toml"
sasl.password = "toml"
enable.ssl.certificate.verification = true
session.timeout.ms = 7000
"""
NOWHERE = ("--kafka-brokers", "127.0.0.1:1", "--kafka-topic", "events")


def start_node(folder, *flags, **environment):
    return run_command("node", "--region", "eu", "--data-dir", folder / "eu", *flags, **environment)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("secret", ["0.10", "null", '"quoted"', '{"a": 1}'])
def test_properties_come_from_a_file_the_settings_and_the_environment(
    tmp_path, monkeypatch, encoding, secret
):
    (tmp_path / "mesh.toml").write_text(FILE)
    lines = "# ours\r\n\r\nsecurity.protocol = SASL_SSL\r\nsasl.username=file\r\nssl.key.password=a=é#"
    (tmp_path / "client.properties").write_text(lines, encoding)
    monkeypatch.setenv("LINEAGE_MESH_KAFKA__PROPERTIES__SASL_PASSWORD", secret)
    kafka = load_settings(NodeSettings, tmp_path / "mesh.toml").kafka
    assert kafka.topics == ("one", "two")
    assert secret not in repr(kafka)
    assert {
        "bootstrap.servers": "a:9092,b:9092",
        "group.id": "lineage-mesh-eu",
        "security.protocol": "SASL_SSL",
        "sasl.username": "toml",
        "sasl.password": secret,
        "ssl.key.password": "a=é#",
        "enable.ssl.certificate.verification": "true",
        "session.timeout.ms": "7000",
        "enable.auto.commit": "false",
    }.items() <= kafka.client_properties("eu").items()


@pytest.mark.parametrize(
    ("flags", "properties", "cause"),
    [
        (NOWHERE[:2], "", "no topics: pass --kafka-topic"),
        (NOWHERE[2:], "", "no brokers: pass --kafka-brokers"),
        ((*NOWHERE, "--kafka-topic", "a b"), "", "'a b' is not a topic name"),
        (NOWHERE, "enable.auto.commit=true", "enable.auto.commit must stay false"),
        (NOWHERE, "sasl.pasword=hunter2", 'No such configuration property: "sasl.pasword"'),
        (NOWHERE, "\nhunter2", "line 2 of"),
        (NOWHERE, "security.protocol=ssl\nssl.ca.location=missing.pem", "ssl.ca.location failed"),
        (NOWHERE, None, "cannot read"),
    ],
)
def test_wrong_settings_say_what_to_fix_and_show_no_secret(tmp_path, flags, properties, cause):
    file = tmp_path / "client.properties"
    if properties is not None:
        file.write_text(properties)
    done = start_node(tmp_path, *flags, "--kafka-properties", file)
    assert done.returncode == 2
    assert cause in " ".join(done.stderr.split())
    assert "hunter2" not in done.stderr


def test_a_missing_client_is_named(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['confluent_kafka'] = None\n")
    done = start_node(tmp_path, *NOWHERE, PYTHONPATH=str(tmp_path))
    assert done.returncode == 2
    assert "needs the kafka extra" in done.stderr
