"""Nodes reading from a real Kafka broker."""

import json
import uuid
from datetime import UTC, datetime

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.transport.kafka import KafkaConfig, KafkaTransport

from tests.interop.broker import PASSWORD, USER
from tests.support.events import DB
from tests.support.kafka import QUICK, loaded, loads, metric, problems, produce, reading
from tests.support.processes import eventually


@pytest.fixture
def topic(kafka, request):
    return kafka.create(request.node.originalname + uuid.uuid4().hex[:6])


@pytest.fixture
def start_node(mesh, kafka, topic):
    def start(*flags, brokers=kafka.address, **options):
        return mesh.node(
            "eu", None, *reading(brokers, topic), "--kafka-group", topic, *flags, **QUICK | options
        )

    return start


def emit(kafka, topic, numbers):
    """The same edges as `loads`, through OpenLineage's own transport."""
    transport = KafkaTransport(KafkaConfig({"bootstrap.servers": kafka.address}, topic, flush=False))
    client = OpenLineageClient(transport=transport)
    for number in numbers:
        event = RunEvent(
            eventType=RunState.COMPLETE,
            eventTime=datetime.now(UTC).isoformat(),
            run=Run(str(uuid.uuid4())),
            job=Job("jobs", f"load{number}"),
            inputs=[InputDataset(DB, "source")],
            outputs=[OutputDataset(DB, f"table{number}")],
        )
        client.emit(event)
    assert transport.close(60)


def caught_up(count, *nodes):
    eventually(lambda: loaded(*nodes) == set(range(count)))
    eventually(lambda: metric(nodes[0], "lag_records") == 0)


def test_events_arrive_and_a_restart_reads_none_again(kafka, topic, start_node):
    emit(kafka, topic, range(20))
    [large] = loads([20])
    large["run"]["facets"]["plan"] = {"text": "x" * (20 << 20)}
    produce(kafka.address, topic, [b"<xml/>", large])
    node = start_node()
    caught_up(21, node)
    assert json.loads((node.data_dir / "kafka-rejected.jsonl").read_text())["value"] == "<xml/>"
    assert node.stop() == 0

    emit(kafka, topic, [21])
    caught_up(22, node.start())
    assert metric(node, "records_total") == 1


def test_a_topic_made_later_is_picked_up(kafka, topic, start_node):
    node = start_node("--kafka-topic", "later")
    emit(kafka, topic, [0])
    assert "topic later" in eventually(lambda: problems(node).get("kafka_unavailable"))
    caught_up(1, node)
    emit(kafka, kafka.create("later"), [1])
    caught_up(2, node)
    eventually(lambda: (metric(node, "up"), problems(node)) == (1, {}))


def test_a_killed_node_loses_nothing(kafka, topic, start_node):
    emit(kafka, topic, range(6000))
    node = start_node()
    for _ in range(2):
        eventually(lambda: metric(node, "records_total") or metric(node, "lag_records") == 0)
        node.kill()
        node.start()
    caught_up(6000, node)


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_partitions_move_between_nodes_with_nothing_lost(kafka, topic, start_node, protocol):
    timing = (
        {} if protocol == "classic" else {"LINEAGE_MESH_KAFKA__PROPERTIES": '{"group.protocol": "consumer"}'}
    )
    first = start_node(**timing)
    emit(kafka, topic, range(500))
    second = start_node(name="second", **timing)
    sent = 500

    def shared_under_traffic():
        nonlocal sent
        emit(kafka, topic, range(sent, sent := sent + 20))
        return all(metric(each, "assigned_partitions") == 2 for each in (first, second)) and loaded(second)

    eventually(shared_under_traffic)
    caught_up(sent, first, second)
    kept = loaded(second)
    assert second.stop() == 0
    emit(kafka, topic, range(sent, sent + 100))
    eventually(lambda: loaded(first) | kept == set(range(sent + 100)))
    assert metric(first, "assigned_partitions") == 4


def test_tls_and_a_password_from_a_file(kafka, topic, start_node, tmp_path):
    emit(kafka, topic, [0])
    properties, password = tmp_path / "client.properties", tmp_path / "password"
    properties.write_text(
        f"security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.username={USER}\n"
        f"ssl.ca.location={kafka.certificate}\n"
    )
    password.write_text("mistyped\n")
    node = start_node(
        "--kafka-properties",
        properties,
        brokers=kafka.secure,
        LINEAGE_MESH_KAFKA__PASSWORD_FILE=str(password),
    )
    eventually(lambda: "Invalid username or password" in problems(node).get("kafka_unavailable", ""))
    assert node.stop() == 0
    assert "mistyped" not in node.log.read_text()

    password.write_text(f"{PASSWORD}\n")
    caught_up(1, node.start())


def test_nodes_outlast_the_broker(kafka, topic, start_node):
    emit(kafka, topic, range(10))
    running, stopping = start_node(), start_node(name="stopping")
    caught_up(10, running, stopping)
    kafka.kill()
    try:
        eventually(lambda: "kafka_unavailable" in problems(running))
        assert (metric(running, "up"), running.client.ingest(loads([10])).accepted) == (0, 1)
        assert stopping.stop() == 0
        stopping.start()
    finally:
        kafka.start()
    emit(kafka, topic, range(11, 40))
    caught_up(40, running, stopping)
    eventually(lambda: metric(running, "up") == 1)
