"""Runs the consumer for as long as the node does."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from prometheus_client import CollectorRegistry

from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import ConfigError
from regional_node.ingest import Ingest
from regional_node.settings import NodeSettings


@asynccontextmanager
async def consuming_kafka(
    settings: NodeSettings, ingest: Ingest, registry: CollectorRegistry
) -> AsyncIterator[Callable[[], list[Gap]]]:
    """Gives a function that lists the consumer's problems. It does not wait for a broker."""
    try:
        from regional_node.collectors.kafka.consumer import KafkaConsumer
    except ModuleNotFoundError as error:
        if error.name != "confluent_kafka":
            raise
        raise ConfigError(
            "reading from Kafka needs the kafka extra: run pip install '.[kafka]' in a clone, "
            "or pip install confluent-kafka"
        ) from None
    properties = settings.kafka.client_properties(settings.region)
    consumer = KafkaConsumer(properties, settings.kafka.topics, settings.data_dir, ingest, registry)
    consumer.start()
    try:
        yield consumer.problems
    finally:
        await consumer.stop()
