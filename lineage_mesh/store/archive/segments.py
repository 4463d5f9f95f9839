"""The journal's index of its archive, and reading what that lists."""

import hashlib
import sqlite3
import threading
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import zstandard

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.replication import LogHead
from lineage_mesh.store.archive import parquet
from lineage_mesh.store.archive.parquet import Table
from lineage_mesh.store.archive.places import Place
from lineage_mesh.store.records import RawEvent, StoredFact

_CACHED_SEGMENTS = 2
_HEAD = ("origin", "format", "event_time", "recorded_time")
_last, _position = attrgetter("last"), attrgetter("position")


class Segment(NamedTuple):
    key: str
    kind: str
    first: int  # positions of facts, or numbers of raw events
    last: int
    rows: int
    size: int
    sha256: bytes
    oldest: int  # event times
    newest: int
    recorded: int  # the latest arrival


class Stretch(NamedTuple):
    """What one segment holds of one log, with the position and digest of its last fact."""

    log_id: bytes
    last: int
    first: int
    position: int
    digest: bytes


class Index(NamedTuple):
    segments: Mapping[Table, Sequence[Segment]]
    stretches: Mapping[bytes, Sequence[Stretch]]
    position: int  # of the last archived fact whose log has not been discarded since
    events: int  # the number of the last archived raw event


class Archive:
    """Thread-safe. Rows leave the journal only after the index here lists them."""

    def __init__(self, place: Place | None) -> None:
        self._place = place
        self.index = Index({}, {}, 0, 0)
        self._lock = threading.Lock()
        self._facts = lru_cache(_CACHED_SEGMENTS)(self._read_facts)

    @property
    def place(self) -> Place:
        if self._place is None:
            raise UnavailableError(
                "part of the journal is in an archive, and none is configured: "
                "set retention.archive_dir or retention.archive_url again"
            )
        return self._place

    def load(self, db: sqlite3.Connection) -> None:
        segments: dict[Table, list[Segment]] = {table: [] for table in Table}
        for segment in map(Segment._make, db.execute("SELECT * FROM segments ORDER BY last")):
            segments[Table(segment.kind)].append(segment)
        stretches = defaultdict(list)
        for stretch in map(Stretch._make, db.execute("SELECT * FROM archived_logs ORDER BY log_id, last")):
            stretches[stretch.log_id].append(stretch)
        (events,) = db.execute("SELECT value FROM meta WHERE key = 'archived events'").fetchone() or (0,)
        position = max((each[-1].position for each in stretches.values()), default=0)
        self.index = Index(segments, dict(stretches), position, int(events))
        self._facts.cache_clear()

    def release_memory(self) -> None:
        self._facts.cache_clear()
        parquet.release_memory()

    def head_of(self, log_id: bytes) -> int:
        stretches = self.index.stretches.get(log_id)
        return stretches[-1].last if stretches else 0

    def digest_at(self, position: int) -> bytes:
        """Only a position other than the last takes a segment to be read."""
        for stretches in self.index.stretches.values():
            if stretches[-1].position == position:
                return stretches[-1].digest
        found = self.facts_after(position - 1, 1)
        return found[0].log.digest if found and found[0].position == position else b""

    def facts_after(self, position: int, limit: int) -> list[StoredFact]:
        segments = self.index.segments[Table.FACTS]
        for segment in segments[bisect_right(segments, position, key=_last) :]:
            facts = self._cached_facts(segment)
            start = bisect_right(facts, position, key=_position)
            if start < len(facts):
                return facts[start : start + limit]
        return []

    def log_from(self, log_id: bytes, first: int) -> list[tuple[bytes, bytes]]:
        """(digest, body) of a log's facts, to the end of the segment that has `first`."""
        index = self.index
        stretches, segments = index.stretches[log_id], index.segments[Table.FACTS]
        position = stretches[bisect_left(stretches, first, key=_last)].position
        facts = self._cached_facts(segments[bisect_left(segments, position, key=_last)])
        return [(log.digest, body) for _, log, body in facts if log.log_id == log_id and log.head >= first]

    def raw_events(self, segment: Segment, is_wanted: Callable[[RawEvent], bool]) -> Iterator[RawEvent]:
        """`is_wanted` sees each without its text, for most of the cost is in that."""
        file = self.fetch(segment)
        heads = (RawEvent._make((bytes.fromhex(row[0]), *row[1:], b"")) for row in file.rows(_HEAD))
        wanted = {index: head for index, head in enumerate(heads) if is_wanted(head)}
        texts = file.rows(("body", "body_bytes"), list(wanted)) if wanted else ()
        compress = zstandard.ZstdCompressor(1).compress
        for head, (text, data) in zip(wanted.values(), texts, strict=True):
            # Copied, as the compressor's result holds on to room for the whole text.
            yield head._replace(zstd=bytes(memoryview(compress(data or text.encode()))))

    def find_raw_event(self, origin: bytes, event_time: int) -> RawEvent | None:
        for segment in self.index.segments[Table.EVENTS]:
            if segment.oldest <= event_time <= segment.newest:
                for raw in self.raw_events(segment, lambda each: each.origin == origin):
                    return raw
        return None

    def fetch(self, segment: Segment) -> parquet.Reader:
        data, subject = self.place.get(segment.key), f"{self.place.location}/{segment.key}"
        if hashlib.sha256(data).digest() != segment.sha256:
            raise UnavailableError(f"{subject} is damaged: it is not what was written")
        return parquet.Reader(Table(segment.kind), data, subject)

    def require_newest(self) -> None:
        """So that a volume that is not mounted, or a wrong address, is not taken for an empty archive."""
        for segment in self.index.segments[Table.FACTS][-1:]:
            self.place.require(segment.key)

    def _cached_facts(self, segment: Segment) -> list[StoredFact]:
        with self._lock:
            return self._facts(segment, self._held_logs(segment))

    def _held_logs(self, segment: Segment) -> frozenset[bytes]:
        """Not those that have been discarded since, even if they were then fetched anew."""
        return frozenset(
            log_id
            for log_id, stretches in self.index.stretches.items()
            if stretches[0].position <= segment.last
        )

    def _read_facts(self, segment: Segment, logs: frozenset[bytes]) -> list[StoredFact]:
        return [
            StoredFact(row[0], LogHead(*row[1:5]), row[5])
            for row in self.fetch(segment).rows()
            if row[2] in logs
        ]
