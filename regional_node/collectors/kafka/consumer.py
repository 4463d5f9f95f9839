"""Joins the reader to the node's ingest, and reports on both."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lineage_mesh.api.metrics import start_at_zero
from lineage_mesh.model.answers import Gap, Receipt
from regional_node.collectors.kafka import rejects
from regional_node.collectors.kafka.lag import LagWatcher
from regional_node.collectors.kafka.reader import Reader
from regional_node.collectors.kafka.rejects import Record
from regional_node.ingest import Ingest

# Leaving the group takes a broker, and there may be none.
_STOP_SECONDS = 5.0
_OUTCOMES = ("stored", "duplicate", "rejected")


class KafkaConsumer(Collector):
    def __init__(
        self,
        properties: Mapping[str, str],
        topics: Sequence[str],
        data_dir: Path,
        ingest: Ingest,
        registry: CollectorRegistry,
    ) -> None:
        self._ingest = ingest
        self._rejects = data_dir / rejects.FILE_NAME
        self._loop = asyncio.get_running_loop()
        self._reader = Reader(properties, topics, self._store)
        self._watcher = LagWatcher(properties, topics)
        self._records = Counter(
            "lineage_kafka_records", "Records read from Kafka.", ["topic", "outcome"], registry=registry
        )
        start_at_zero(self._records, topics, _OUTCOMES)
        registry.register(self)

    def start(self) -> None:
        self._reader.start()
        self._watcher.start()

    async def stop(self) -> None:
        threads = (self._reader, self._watcher)
        for thread in threads:
            thread.stopping.set()
        await asyncio.gather(*(asyncio.to_thread(thread.join, _STOP_SECONDS) for thread in threads))

    def problems(self) -> list[Gap]:
        causes = {
            "kafka_unavailable": self._watcher.failure or self._reader.refusal,
            "kafka_blocked": self._reader.blocked,
        }
        return [Gap(reason, cause) for reason, cause in causes.items() if cause]

    def collect(self) -> Iterator[Metric]:
        lag = GaugeMetricFamily(
            "lineage_kafka_lag_records",
            "Records past the group's committed offset.",
            labels=["topic", "partition"],
        )
        for (topic, partition), records in sorted(self._watcher.lag.items()):
            lag.add_metric([topic, str(partition)], records)
        yield lag
        up = self._watcher.up and not self.problems()
        yield GaugeMetricFamily("lineage_kafka_up", "0 while records cannot be read or stored.", up)
        yield GaugeMetricFamily(
            "lineage_kafka_assigned_partitions",
            "Partitions that this node reads.",
            len(self._reader.assigned),
        )

    def _store(self, batch: Sequence[Record]) -> None:
        """Runs on the reader's thread."""
        for topic in dict.fromkeys(record.topic for record in batch):
            records = [record for record in batch if record.topic == topic]
            receipt = asyncio.run_coroutine_threadsafe(self._submit(records), self._loop).result()
            if receipt.errors:
                rejects.set_aside(self._rejects, [(records[each.index], each) for each in receipt.errors])
            counts = (receipt.accepted - receipt.duplicates, receipt.duplicates, receipt.rejected)
            for outcome, count in zip(_OUTCOMES, counts, strict=True):
                self._records.labels(topic, outcome).inc(count)

    async def _submit(self, records: Sequence[Record]) -> Receipt:
        with self._ingest.intake.request() as reserve:
            reserve(sum(len(record.value) for record in records))
            return await self._ingest.events([record.value for record in records])
