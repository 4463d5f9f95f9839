"""A Kafka client on a thread of its own, because librdkafka's calls block."""

import threading
from collections.abc import Mapping
from typing import Any

import structlog
from confluent_kafka import Consumer, KafkaError, KafkaException

from lineage_mesh.model.errors import ConfigError

_RESTART_SECONDS = 1.0

log = structlog.get_logger()


class _Logger:
    """Takes librdkafka's own lines, which it would else print among our JSON."""

    def log(self, level: int, template: str, *values: object) -> None:
        log.debug("kafka_client", line=template % values)


def explained(error: KafkaException) -> str:
    cause = error.args[0]
    return cause.str() if isinstance(cause, KafkaError) else str(cause)


class ClientThread:
    """Calls `work` until told to stop, with a new client after each failure."""

    def __init__(self, name: str, properties: Mapping[str, Any]) -> None:
        self._properties = {**properties, "logger": _Logger(), "error_cb": self.on_error}
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.stopping = threading.Event()
        try:
            self._first = Consumer(self._properties)
        except KafkaException as error:
            raise ConfigError(f"kafka: {explained(error)}") from None

    def work(self, client: Consumer) -> None:
        raise NotImplementedError

    def on_error(self, error: KafkaError) -> None:
        """The client recovers by itself from all but a fatal error."""
        if error.fatal():
            raise KafkaException(error)

    def start(self) -> None:
        self._thread.start()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self) -> None:
        client: Consumer | None = self._first
        while client is not None or not self.stopping.wait(_RESTART_SECONDS):
            try:
                client = client or Consumer(self._properties)
                try:
                    self.work(client)
                finally:
                    client.close()
            except Exception:
                log.exception("kafka_client_failed")
            client = None
