"""What the journal stores and gives back."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lineage_mesh.model.replication import LogHead


class RawEvent(NamedTuple):
    origin: bytes
    format: str
    event_time: int
    recorded_time: int
    zstd: bytes


class Entry(NamedTuple):
    """Encoded facts, the content that they refer to by id, and the event that they came from."""

    facts: Sequence[bytes]
    contents: Mapping[bytes, bytes]
    raw: RawEvent | None


class StoredFact(NamedTuple):
    position: int
    log: LogHead  # with this fact as its head
    body: bytes
