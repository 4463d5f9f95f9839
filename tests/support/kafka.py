"""Writing to Kafka, and seeing what a node made of it."""

import json

from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from tests.support.events import run_event

# The environment of a node whose partitions move on soon after it is killed.
QUICK = {"LINEAGE_MESH_KAFKA__PROPERTIES": '{"session.timeout.ms": 3000, "heartbeat.interval.ms": 500}'}


def produce(brokers, topic, values):
    """A value is an event, bytes or None."""
    failures = []
    producer = Producer({"bootstrap.servers": brokers, "message.max.bytes": 30 << 20, "log_level": 0})
    for number, value in enumerate(values):
        data = json.dumps(value) if isinstance(value, dict) else value
        producer.produce(topic, data, f"key{number}", on_delivery=lambda error, _: failures.append(error))
    assert producer.flush(60) == 0
    assert not any(failures)


def loads(numbers):
    """An event for each number, with an edge of its own."""
    return [run_event(f"load{number}", 1, ["source"], [f"table{number}"]) for number in numbers]


def loaded(*nodes):
    """The numbers of the `loads` that these nodes have."""
    return {int(edge.target.name.removeprefix("table")) for node in nodes for edge in node.client.edges()}


def reading(brokers, *topics):
    return ["--kafka-brokers", brokers, *(word for topic in topics for word in ("--kafka-topic", topic))]


def metric(node, name, **labels):
    """The sum of the samples that have these labels; None if there are none."""
    values = [
        sample.value
        for family in text_string_to_metric_families(node.http.get("/metrics").text)
        for sample in family.samples
        if sample.name == f"lineage_kafka_{name}" and labels.items() <= sample.labels.items()
    ]
    return sum(values) if values else None


def problems(node):
    return {gap.reason: gap.subject for gap in node.client.problems()}
