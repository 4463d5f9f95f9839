"""What a server reads from: live catalogs, and Kafka."""

import logging
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from catalog_resolver.protocol import CatalogSettings
from catalog_resolver.registry import backend
from mesh_cli.doctor.findings import Finding, failed, ok, warning
from mesh_cli.output.labels import counted
from regional_node.settings import NodeSettings


def check_catalog(settings: CatalogSettings, seconds: float) -> Iterator[Finding]:
    hurried = settings.model_copy(update={"timeout_seconds": min(settings.timeout_seconds, seconds)})
    subject = f"catalog {settings.name}"
    with closing(backend(settings.type)(hurried)) as catalog:
        databases = list(catalog.databases())
        chosen = [each for each in databases if settings.selects(each.name)]
        if not chosen:
            yield warning(
                f"{subject} lists {counted(len(databases), 'database')}, and none is chosen",
                "correct its `databases` and `exclude_databases`, or the rights of its user",
            )
            return
        if settings.scan:  # the right to list databases is not the right to read tables
            list(islice(catalog.scan(chosen[0].name), 1))
    yield ok(f"{subject} answers, with {counted(len(chosen), 'database')} to read")


def check_kafka(settings: NodeSettings, seconds: float) -> Iterator[Finding]:
    """As an administrator's client, which joins no group and makes no topic."""
    properties = settings.kafka.client_properties(settings.region)
    try:
        from confluent_kafka import KafkaException
        from confluent_kafka.admin import AdminClient
    except ImportError:
        yield failed("reading from Kafka needs the kafka extra", "pip install '.[kafka]' in a clone")
        return
    from regional_node.collectors.kafka.client import explained

    errors: list[str] = []
    quiet: dict[str, Any] = {
        "error_cb": lambda error: errors.append(error.str()),
        "logger": logging.Logger("kafka", 100),
    }
    client = None
    try:
        client = AdminClient({**properties, **quiet})
        known = client.list_topics(timeout=seconds).topics
    except KafkaException as error:
        if client is not None:
            client.poll(0)  # hands over the errors, which say more
        cause = (errors or [explained(error)])[0]
        yield failed(f"Kafka: {cause}", "start the brokers, or correct kafka.brokers and its properties")
        return
    for topic in settings.kafka.topics:
        if topic in known:
            yield ok(f"Kafka has the topic {topic}")
        else:
            yield warning(f"Kafka shows no topic {topic}", "create it, or let this user describe and read it")
