"""A real Spark job in local mode, and the Java client whose transports Spark's listener uses."""

import json
import os
from pathlib import Path

import pytest

from tests.interop.java import NotServedError, classpath, java, run
from tests.support.events import HIVE
from tests.support.graphs import pairs
from tests.support.kafka import reading
from tests.support.processes import eventually, run_command

PROGRAMS = Path(__file__).with_name("programs")
SCRIPT = PROGRAMS / "loans.sql"
DIRECT_EDGES = [
    "default.loans.days > default.totals.days",
    "default.members.email > default.totals.member",
    "default.totals.days > default.report.days",
    "default.totals.days > default.report.weeks",
    "default.totals.member > default.report.member",
]
_OPENED = (
    "java.lang",
    "java.lang.invoke",
    "java.net",
    "java.nio",
    "java.security",
    "java.util",
    "sun.nio.ch",
)
_LOCAL = {
    "master": "local[1]",
    "app.name": "loans",
    "driver.host": "127.0.0.1",
    "ui.enabled": "false",
    "sql.shuffle.partitions": "1",
}


def run_spark(folder, *jars, **settings):
    """Returns the columns of each table, as Spark has them."""
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED]
    options = [f"-Dspark.{name}={value}" for name, value in (_LOCAL | settings).items()]
    command = java(["spark", *jars], *opens, *options, PROGRAMS / "SparkScript.java", SCRIPT)
    done = run(command, cwd=folder, env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"})
    tables = (line.split() for line in done.stdout.splitlines() if line.startswith("default."))
    return {name: columns for name, *columns in tables}


def direct_edges(node):
    return sorted(set(pairs(edge for edge in node.client.edges("column") if edge.kind == "direct")))


def test_the_listener_reports_column_lineage(mesh, tmp_path):
    try:
        classpath("openlineage-spark")
    except NotServedError as error:
        pytest.skip(f"the Spark listener was NOT tested: the Maven repository does not serve {error}")
    node = mesh.node("eu")
    listener = {
        "extraListeners": "io.openlineage.spark.agent.OpenLineageSparkListener",
        "openlineage.transport.type": "http",
        "openlineage.transport.url": node.url,
    }
    run_spark(tmp_path, "openlineage-spark", **listener)
    assert direct_edges(node) == DIRECT_EDGES
    assert node.logged("input_rejected") == []


def test_a_script_read_by_the_node_has_the_tables_that_spark_made(mesh, tmp_path):
    tables = run_spark(tmp_path)
    node = mesh.node("eu")
    done = run_command("ingest", "--server", node.grpc, "--dialect", "spark", "--namespace", HIVE, SCRIPT)
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(tables) == 4
    assert {name: [column.name for column in node.client.asset(name).columns] for name in tables} == tables
    assert direct_edges(node) == DIRECT_EDGES


@pytest.mark.parametrize("kind", ["http", "kafka"])
def test_the_java_client_is_understood(mesh, kafka, tmp_path, kind):
    if kind == "http":
        node = mesh.node("eu")
        transport = {"url": node.url, "compression": "gzip"}
    else:
        node = mesh.node("eu", None, *reading(kafka.address, kafka.create("java")))
        text = "org.apache.kafka.common.serialization.StringSerializer"
        properties = {"bootstrap.servers": kafka.address, "key.serializer": text, "value.serializer": text}
        transport = {"topicName": "java", "properties": properties}
    config = tmp_path / "openlineage.yml"
    config.write_text(json.dumps({"transport": {"type": kind, **transport}}))
    sql = "INSERT INTO dw.b (total) SELECT sum(price) FROM dw.a"
    command = java(["openlineage-java", "kafka"], PROGRAMS / "EmitRun.java", HIVE, "dw.a", "dw.b", sql)
    run(command, env=os.environ | {"OPENLINEAGE_CONFIG": str(config)})
    eventually(lambda: pairs(node.client.edges()) == ["dw.a > dw.b"])
    eventually(lambda: direct_edges(node) == ["dw.a.price > dw.b.total"])
