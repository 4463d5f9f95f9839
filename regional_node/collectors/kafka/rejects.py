"""Keeps the records that are not events, so that their offsets can be committed with nothing lost."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from lineage_mesh.api.queries import now
from lineage_mesh.model.answers import Problem
from lineage_mesh.model.times import to_datetime
from lineage_mesh.wire.files import sync_folder

FILE_NAME = "kafka-rejected.jsonl"


class Record(NamedTuple):
    topic: str
    partition: int
    offset: int
    key: bytes | None
    value: bytes


def set_aside(path: Path, rejected: Sequence[tuple[Record, Problem]]) -> None:
    """Durable on return. The file is opened each time, so it can be moved away while the node runs."""
    lines = b"".join(_line(record, problem) for record, problem in rejected)
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        size = file.tell()
        # A crash may have left half a line.
        torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
        file.write(b"\n" + lines if torn else lines)
        file.flush()
        os.fsync(file.fileno())
    if size == 0:
        sync_folder(path.parent)


def _line(record: Record, problem: Problem) -> bytes:
    place = {"topic": record.topic, "partition": record.partition, "offset": record.offset}
    cause = {"time": to_datetime(now()), "field": problem.field, "reason": problem.reason}
    content = _as_text("key", record.key) | _as_text("value", record.value)
    return msgspec.json.encode(place | cause | content) + b"\n"


def _as_text(name: str, data: bytes | None) -> dict[str, str | None]:
    if data is None:
        return {name: None}
    try:
        return {name: data.decode()}
    except UnicodeDecodeError:
        return {f"{name}_base64": base64.b64encode(data).decode()}
