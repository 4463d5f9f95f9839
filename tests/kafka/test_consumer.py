"""Real nodes and the real client, on the broker that librdkafka has built in. tests/interop runs Kafka."""

import base64
import json
import socket

import pytest
from confluent_kafka import Producer

from tests.support.kafka import QUICK, loaded, loads, metric, problems, produce, reading
from tests.support.processes import eventually, free_port


@pytest.fixture
def brokers():
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = host.list_topics(timeout=30).brokers.values()
    yield f"{broker.host}:{broker.port}"
    host.close()


def set_aside(node):
    return [json.loads(line) for line in (node.data_dir / "kafka-rejected.jsonl").read_text().splitlines()]


def overload(node):
    """An unfinished upload that holds all the node's room, unless the probe got the upload refused."""
    slow = socket.create_connection(("127.0.0.1", int(node.url.rpartition(":")[2])))
    slow.sendall(b"POST /api/v1/lineage HTTP/1.1\r\nHost: x\r\nContent-Length: 3000000\r\n\r\n")
    slow.sendall(b" " * 2_000_000)
    if any(node.http.post("/api/v1/lineage", json=loads([0])[0]).status_code == 503 for _ in range(20)):
        return slow
    return slow.close()


def test_events_are_stored_and_other_records_set_aside(mesh, brokers):
    timeless = {key: value for key, value in loads([9])[0].items() if key != "eventTime"}
    produce(brokers, "one", [*loads([0, 1]), b"not json", b"\x00\xff\xfe", timeless, None, *loads([1])])
    produce(brokers, "two", loads([2]))
    node = mesh.node("eu", None, *reading(brokers, "one", "two"))

    eventually(lambda: metric(node, "lag_records") == 0)
    assert loaded(node) == {0, 1, 2}
    outcomes = ("stored", "duplicate", "rejected")
    assert [metric(node, "records_total", topic="one", outcome=each) for each in outcomes] == [2, 1, 4]
    assert [metric(node, "records_total", topic="two", outcome=each) for each in outcomes] == [1, 0, 0]
    assert (metric(node, "up"), problems(node)) == (1, {})

    kept = {record["key"]: record for record in set_aside(node)}
    assert {record["topic"] for record in kept.values()} == {"one"}
    assert kept["key2"]["value"] == "not json"
    assert "is not valid JSON" in kept["key2"]["reason"]
    assert base64.b64decode(kept["key3"]["value_base64"]) == b"\x00\xff\xfe"
    assert (kept["key4"]["field"], json.loads(kept["key4"]["value"])) == ("eventTime", timeless)
    assert kept["key5"]["value"] == ""


def test_a_record_is_not_passed_until_it_can_be_set_aside(mesh, brokers):
    produce(brokers, "events", [b"bad"])
    in_the_way = mesh.folder / "eu" / "kafka-rejected.jsonl"
    in_the_way.mkdir(parents=True)
    node = mesh.node("eu", None, *reading(brokers, "events"))
    assert "kafka-rejected.jsonl" in eventually(lambda: problems(node).get("kafka_blocked"))
    eventually(lambda: (metric(node, "lag_records"), metric(node, "up")) == (1, 0))

    torn = mesh.folder / "torn"
    torn.write_text('{"topic": "ev')
    in_the_way.rmdir()
    eventually(lambda: metric(node, "lag_records") == 0)
    assert [record["value"] for record in set_aside(node)] == ["bad"]

    torn.replace(in_the_way)
    produce(brokers, "events", [b"worse"])
    eventually(lambda: metric(node, "records_total", outcome="rejected") == 2)
    assert json.loads(in_the_way.read_text().splitlines()[1])["value"] == "worse"


def test_records_that_an_overloaded_node_holds_outlive_it(mesh, brokers):
    produce(brokers, "events", loads([0]))
    node = mesh.node("eu", None, *reading(brokers, "events"), LINEAGE_MESH_MAX_PENDING_MIB="1", **QUICK)
    eventually(lambda: metric(node, "lag_records") == 0)
    with eventually(lambda: overload(node)):
        produce(brokers, "events", loads(range(1, 6)))
        assert "overloaded" in eventually(lambda: problems(node).get("kafka_blocked"))
        eventually(lambda: metric(node, "lag_records") == 5)
        assert loaded(node) == {0}
        node.kill()

    node.start()
    eventually(lambda: metric(node, "lag_records") == 0)
    assert loaded(node) == set(range(6))


def test_a_node_serves_and_stops_with_no_broker(mesh):
    node = mesh.node("eu", None, *reading(f"127.0.0.1:{free_port()}", "events"))
    assert node.client.ingest(loads([0])).accepted == 1
    assert "Connection refused" in eventually(lambda: problems(node).get("kafka_unavailable"))
    assert metric(node, "up") == 0
    assert node.stop() == 0
    assert all(json.loads(line) for line in node.log.read_text().splitlines())
