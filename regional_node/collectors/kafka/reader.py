"""Reads records in batches, and commits a batch's offsets only once it is on the node's disk."""

import time
from collections.abc import Callable, Mapping, Sequence

import structlog
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from regional_node.collectors.kafka.client import ClientThread, explained
from regional_node.collectors.kafka.rejects import Record

_BATCH_RECORDS = 2000
_BATCH_BYTES = 4 << 20
_POLL_SECONDS = 0.2
_RETRY_SECONDS = 0.5
_RECOMMIT_SECONDS = 2.0

log = structlog.get_logger()


class Reader(ClientThread):
    """`store` returns once the records are durable, and is called again if it raises."""

    def __init__(
        self, properties: Mapping[str, str], topics: Sequence[str], store: Callable[[Sequence[Record]], None]
    ) -> None:
        super().__init__("kafka-reader", {**properties, "on_commit": self._on_commit})
        self._topics = topics
        self._store = store
        # By topic and partition, the offset after the last stored record, until the broker has it.
        self._unconfirmed: dict[tuple[str, int], int] = {}
        self._last_commit = 0.0
        self.blocked: str | None = None  # why the node cannot store what was read
        self.refusal: str | None = None  # why the brokers will not let it read
        self.assigned: set[tuple[str, int]] = set()

    def work(self, client: Consumer) -> None:
        client.subscribe(list(self._topics), on_assign=self._on_assign, on_revoke=self._on_revoke)
        while not self.stopping.is_set():
            batch = self._read(client)
            if batch and not self._keep(batch):
                return
            self._unconfirmed.update({(each.topic, each.partition): each.offset + 1 for each in batch})
            if batch or time.monotonic() - self._last_commit > _RECOMMIT_SECONDS:
                self._commit(client)

    def _read(self, client: Consumer) -> list[Record]:
        batch: list[Record] = []
        size = 0
        while len(batch) < _BATCH_RECORDS and size < _BATCH_BYTES:
            message = client.poll(0 if batch else _POLL_SECONDS)
            if message is None:
                break
            if error := message.error():
                self.on_error(error)
                self._refused(error)
                break
            topic, partition, offset = message.topic(), message.partition(), message.offset()
            assert topic is not None and partition is not None and offset is not None
            batch.append(Record(topic, partition, offset, message.key(), message.value() or b""))
            size += len(batch[-1].value)
            self.refusal = None
        return batch

    def _refused(self, error: KafkaError) -> None:
        if error.str() != self.refusal:
            log.warning("kafka_read_failed", cause=error.str())
        # The lag watcher reports a missing topic, and knows when it has come.
        if error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
            self.refusal = error.str()

    def _keep(self, batch: Sequence[Record]) -> bool:
        """Does not poll meanwhile, so a node that stays stuck loses its partitions to one that is not."""
        while not self.stopping.is_set():
            try:
                self._store(batch)
            except Exception as error:
                cause = str(error) or type(error).__name__
                if self.blocked != cause:
                    log.warning("kafka_blocked", cause=cause)
                self.blocked = cause
                self.stopping.wait(_RETRY_SECONDS)
            else:
                self.blocked = None
                return True
        return False

    def _commit(self, client: Consumer) -> None:
        """A commit that fails only makes records come again, and the journal knows them."""
        self._last_commit = time.monotonic()
        # Committing for a partition that has moved would set its new reader back.
        self._unconfirmed = {at: offset for at, offset in self._unconfirmed.items() if at in self.assigned}
        if offsets := [TopicPartition(*place, offset) for place, offset in self._unconfirmed.items()]:
            try:
                client.commit(offsets=offsets, asynchronous=True)
            except KafkaException as error:
                log.warning("kafka_commit_failed", cause=explained(error))

    def _on_commit(self, error: KafkaError | None, partitions: list[TopicPartition]) -> None:
        if error:
            log.debug("kafka_commit_failed", cause=error.str())
            return
        for each in partitions:
            if not each.error and self._unconfirmed.get((each.topic, each.partition)) == each.offset:
                del self._unconfirmed[each.topic, each.partition]

    def _on_assign(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self.assigned |= {(each.topic, each.partition) for each in partitions}
        self.refusal = None
        log.info("kafka_assigned", partitions=[f"{each.topic}/{each.partition}" for each in partitions])

    def _on_revoke(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self.assigned -= {(each.topic, each.partition) for each in partitions}
