"""What to read from Kafka, and how to connect."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from lineage_mesh.api.settings import read_text
from lineage_mesh.model.errors import ConfigError

_DEFAULTS = {
    "client.id": "lineage-mesh",
    "auto.offset.reset": "earliest",
    "queued.max.messages.kbytes": "16384",
    # How soon a new topic or partition is noticed.
    "topic.metadata.refresh.interval.ms": "10000",
}
# How long the partitions of a killed node lie idle. Under the newer group protocol the broker decides.
_SESSION_TIMEOUT = {"session.timeout.ms": "10000"}
_FIXED = {"enable.auto.commit": "false", "enable.auto.offset.store": "false", "enable.partition.eof": "false"}


def _topics(topics: tuple[str, ...]) -> tuple[str, ...]:
    names = [name.strip() for each in topics for name in each.split(",")]
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name):
            raise ValueError(f"{name!r} is not a topic name")
    return tuple(dict.fromkeys(names))


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """TOML reads a dotted key as nested tables, and a variable's name cannot hold a dot."""
    # The environment's spelling goes last, so that it wins.
    for key, value in sorted(table.items(), key=lambda item: "_" in item[0]):
        name = prefix + key.replace("_", ".")
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}.")
        else:
            yield name, str(value).lower() if isinstance(value, bool) else str(value)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _joined(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _dotted(value: Any) -> Any:
    return dict(_flattened(value)) if isinstance(value, dict) else value


class KafkaSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    brokers: Annotated[str | None, BeforeValidator(_joined)] = None
    topics: Annotated[tuple[str, ...], BeforeValidator(_listed), AfterValidator(_topics)] = ()
    group: str | None = None
    properties: Annotated[dict[str, str], BeforeValidator(_dotted)] = Field(default={}, repr=False)
    properties_file: Path | None = None
    password_file: Path | None = None

    @model_validator(mode="after")
    def _brokers_have_topics(self) -> Self:
        if self.brokers and not self.topics:
            raise ValueError("brokers are given but no topics: pass --kafka-topic")
        return self

    def client_properties(self, region: str) -> dict[str, str]:
        """For librdkafka. Reads the files, and raises ConfigError."""
        given = _read_properties(self.properties_file) if self.properties_file else {}
        given |= self.properties
        if self.password_file:
            given["sasl.password"] = read_text(self.password_file).rstrip("\r\n")
        for name, value in (("bootstrap.servers", self.brokers), ("group.id", self.group)):
            if value:
                given[name] = value
        if not given.get("bootstrap.servers"):
            raise ConfigError("kafka: topics are given but no brokers: pass --kafka-brokers")
        for name, value in _FIXED.items():
            if given.get(name, value).lower() != value:
                raise ConfigError(f"kafka: {name} must stay {value}, as the node commits offsets itself")
        timeout = {} if given.get("group.protocol") == "consumer" else _SESSION_TIMEOUT
        return {"group.id": f"lineage-mesh-{region}", **_DEFAULTS, **timeout, **given, **_FIXED}


def _read_properties(path: Path) -> dict[str, str]:
    properties = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip()[:1] in ("", "#", "!"):
            continue
        name, equals, value = line.partition("=")
        if not equals:
            # The line is not shown: it may be a secret.
            raise ConfigError(f"kafka: line {number} of {path} is not NAME=VALUE")
        properties[name.strip()] = value.strip()
    return properties
