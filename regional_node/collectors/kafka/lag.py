"""Asks the brokers how far the group is behind, with its own client, so as to go on when reading is stuck."""

from collections.abc import Mapping, Sequence

import structlog
from confluent_kafka import OFFSET_BEGINNING, OFFSET_END, Consumer, KafkaError, KafkaException, TopicPartition

from regional_node.collectors.kafka.client import ClientThread, explained

_INTERVAL_SECONDS = 2.0
_TIMEOUT_SECONDS = 3.0

log = structlog.get_logger()

Offsets = dict[tuple[str, int], int]  # by topic and partition


class LagWatcher(ClientThread):
    def __init__(self, properties: Mapping[str, str], topics: Sequence[str]) -> None:
        # It never joins the group, so it must not claim the reader's place in it.
        super().__init__("kafka-lag", {k: v for k, v in properties.items() if k != "group.instance.id"})
        self._topics = topics
        self._skips_old = properties["auto.offset.reset"] in ("latest", "largest", "end")
        self._connection_error: str | None = None
        self.lag: Offsets = {}  # as last known
        self.failure: str | None = None
        self.up = False

    def on_error(self, error: KafkaError) -> None:
        super().on_error(error)
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._connection_error = error.str()

    def work(self, client: Consumer) -> None:
        while not self.stopping.is_set():
            try:
                failure = self._measure(client)
                self._connection_error = None
            except KafkaException as error:
                failure = explained(error)
            client.poll(0)  # serves on_error, which hears the cause behind a timeout
            self._report(failure and (self._connection_error or failure))
            self.stopping.wait(_INTERVAL_SECONDS)

    def _report(self, failure: str | None) -> None:
        if failure and not self.failure:
            log.warning("kafka_unavailable", cause=failure)
        elif not failure and not self.up:
            log.info("kafka_connected", topics=self._topics)
        self.failure, self.up = failure, not failure

    def _measure(self, client: Consumer) -> str | None:
        """Tells what is wrong with a topic, if anything is."""
        failure = None
        places: list[tuple[str, int]] = []
        for name in self._topics:
            topic = client.list_topics(name, _TIMEOUT_SECONDS).topics[name]
            if topic.error:
                failure = f"topic {name}: {topic.error.str()}"
            places += [(name, partition) for partition in topic.partitions]
        if places:
            committed = _offsets(client.committed([TopicPartition(*at) for at in places], _TIMEOUT_SECONDS))
            first, end = (_edges(client, places, edge) for edge in (OFFSET_BEGINNING, OFFSET_END))
            start = end if self._skips_old else first
            self.lag = {
                at: max(0, end[at] - max(first[at], committed.get(at, start[at])))
                for at in end.keys() & first
            }
        return failure


def _edges(client: Consumer, places: list[tuple[str, int]], edge: int) -> Offsets:
    return _offsets(client.offsets_for_times([TopicPartition(*at, edge) for at in places], _TIMEOUT_SECONDS))


def _offsets(partitions: list[TopicPartition]) -> Offsets:
    return {(each.topic, each.partition): each.offset for each in partitions if each.offset >= 0}
