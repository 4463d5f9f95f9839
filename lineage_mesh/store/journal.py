"""The record: ordered logs of facts, and a node's raw events. Everything else is a cursor on it."""

import fcntl
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lineage_mesh.model.errors import ConfigError, UnavailableError
from lineage_mesh.model.facts import pieces
from lineage_mesh.model.replication import Delta, LogHead, Verdict, chain, judge
from lineage_mesh.store.sqlite import connect, insert_rows, transaction

FORMAT_VERSION = 1
AGGREGATOR = ""  # the region of an aggregator's own logs

_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE logs (id INTEGER PRIMARY KEY, log_id BLOB NOT NULL UNIQUE, region TEXT NOT NULL,
        head INTEGER NOT NULL, digest BLOB NOT NULL, published INTEGER NOT NULL DEFAULT 0)""",
    """CREATE TABLE facts (position INTEGER PRIMARY KEY, log INTEGER NOT NULL, sequence INTEGER NOT NULL,
        digest BLOB NOT NULL, body BLOB NOT NULL, UNIQUE (log, sequence))""",
    """CREATE TABLE raw_events (id INTEGER PRIMARY KEY, origin BLOB NOT NULL UNIQUE, format TEXT NOT NULL,
        event_time INTEGER NOT NULL, recorded_time INTEGER NOT NULL, zstd BLOB NOT NULL)""",
)
# Forgetting that a log has some content only makes it ship that content again.
_REMEMBERED_CONTENTS = 1_000_000


class RawEvent(NamedTuple):
    origin: bytes
    format: str
    event_time: int
    recorded_time: int
    zstd: bytes


_RAW_COLUMNS = ", ".join(RawEvent._fields)


class Entry(NamedTuple):
    """Encoded facts, the content that they refer to by id, and the event that they came from."""

    facts: Sequence[bytes]
    contents: Mapping[bytes, bytes]
    raw: RawEvent | None


class StoredFact(NamedTuple):
    position: int
    log: LogHead  # with this fact as its head
    body: bytes


class Journal:
    """Thread-safe. Each opening writes to a new log, so a restored or cloned folder never reuses a number."""

    def __init__(self, folder: Path, region: str) -> None:
        self.region = region
        self.path = folder / "journal.db"
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        self._own_log = secrets.token_bytes(16)
        self._shipped: set[bytes] = set()
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._lock_file = (folder / "lock").open("w")
        except OSError as error:
            raise ConfigError(f"cannot use the data folder {folder}: {error.strerror}") from None
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._open()
        except BaseException as error:
            self._lock_file.close()
            if isinstance(error, BlockingIOError):
                raise ConfigError(f"another process is using the data folder {folder}") from None
            if isinstance(error, sqlite3.Error):
                raise ConfigError(f"cannot open {self.path}: {error}") from None
            raise

    def _open(self) -> None:
        self._writer = connect(self.path, synchronous="FULL")
        with transaction(self._writer):
            (version,) = self._writer.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise ConfigError(f"{self.path} has format {version}; this release reads {FORMAT_VERSION}")
            if version == 0:
                for statement in _SCHEMA:
                    self._writer.execute(statement)
                rows = [("region", self.region), ("id", secrets.token_hex(8))]
                insert_rows(self._writer, "INSERT INTO meta", rows)
                self._writer.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        meta = dict(self._writer.execute("SELECT key, value FROM meta"))
        if meta["region"] != self.region:
            owner = f"the node of region {meta['region']}" if meta["region"] else "an aggregator"
            raise ConfigError(f"{self.path.parent} is the data folder of {owner}")
        self.id: str = meta["id"]
        self._reader = connect(self.path)
        self._load_heads()

    def _load_heads(self) -> None:
        rows = self._writer.execute("SELECT id, region, log_id, head, digest FROM logs").fetchall()
        self._rows: dict[bytes, int] = {row[2]: row[0] for row in rows}
        self.heads: Mapping[bytes, LogHead] = {row[2]: LogHead(*row[1:]) for row in rows}
        self.position: int = self._writer.execute("SELECT coalesce(max(position), 0) FROM facts").fetchone()[
            0
        ]

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()
        self._lock_file.close()

    def append(self, entries: Sequence[Entry]) -> list[bool]:
        """Durably adds to this process's log. False for an entry whose raw event was already there."""
        with self._writing() as heads:
            known = self._known_origins([entry.raw.origin for entry in entries if entry.raw])
            fresh: list[bool] = []
            raws: list[RawEvent] = []
            bodies: list[bytes] = []
            for entry in entries:
                fresh.append(entry.raw is None or entry.raw.origin not in known)
                if not fresh[-1]:
                    continue
                if entry.raw:
                    known.add(entry.raw.origin)
                    raws.append(entry.raw)
                unshipped = [body for key, body in entry.contents.items() if key not in self._shipped]
                self._shipped.update(entry.contents)
                for body in (*unshipped, *entry.facts):
                    bodies.extend(pieces(body))
            insert_rows(self._writer, f"INSERT INTO raw_events ({_RAW_COLUMNS})", raws)
            if bodies:
                held = heads.get(self._own_log) or LogHead(self.region, self._own_log)
                heads[self._own_log] = self._extend(held, bodies, chain(held.digest, bodies))
            if len(self._shipped) > _REMEMBERED_CONTENTS:
                self._shipped.clear()
        return fresh

    def apply(self, deltas: Iterable[Delta]) -> list[Verdict]:
        """Durably adds what continues the logs of others. Facts and position commit together."""
        verdicts = []
        with self._writing() as heads:
            for delta in deltas:
                held = heads.get(delta.log_id) or LogHead(delta.region, delta.log_id)
                verdict, bodies, digests = judge(held, delta)
                if verdict == Verdict.APPLY:
                    heads[delta.log_id] = self._extend(held, bodies, digests)
                verdicts.append(verdict)
        return verdicts

    def read_after(self, position: int, limit: int, max_bytes: int) -> list[StoredFact]:
        """Facts of all logs in order of arrival."""
        query = (
            "SELECT position, region, log_id, sequence, facts.digest, body FROM facts "
            "JOIN logs ON logs.id = log WHERE position > ? AND position <= ? ORDER BY position LIMIT ?"
        )
        facts = []
        with self._reading(query, (position, self.position, limit)) as rows:
            for row in rows:
                facts.append(StoredFact(row[0], LogHead(*row[1:5]), row[5]))
                max_bytes -= len(row[5])
                if max_bytes <= 0:
                    break
        return facts

    def read_log(self, log_id: bytes, first: int, max_bytes: int, limit: int = -1) -> Delta | None:
        """As many facts from `first` on as fit, and at least one; None if there are none."""
        held = self.heads.get(log_id)
        if held is None or not 1 <= first <= held.head:
            return None
        query = "SELECT digest, body FROM facts WHERE log = ? AND sequence >= ? ORDER BY sequence LIMIT ?"
        bodies: list[bytes] = []
        last_digest = b""
        with self._reading(query, (self._rows[log_id], first, limit)) as rows:
            for digest, body in rows:
                max_bytes -= len(body) + 5
                if max_bytes < 0 and bodies:
                    break
                bodies.append(body)
                last_digest = digest
        return Delta(held.region, log_id, first, bodies, last_digest)

    def digest_at(self, position: int) -> bytes:
        """The running digest of the fact at a position; empty if there is none."""
        with self._reading("SELECT digest FROM facts WHERE position = ?", (position,)) as rows:
            return next((bytes(digest) for (digest,) in rows), b"")

    def last_raw_event(self) -> int:
        """Raw events are numbered from 1, in order of arrival."""
        with self._reading("SELECT coalesce(max(id), 0) FROM raw_events", ()) as rows:
            return int(rows.fetchone()[0])

    def raw_events_between(
        self, after: int, last: int, formats: Sequence[str], limit: int, max_bytes: int
    ) -> tuple[int, list[RawEvent]]:
        """Those of some formats, as many as fit, and the number up to which none is left out."""
        query = (
            f"SELECT id, {_RAW_COLUMNS} FROM raw_events WHERE id > ? AND id <= ? "
            f"AND format IN ({','.join('?' * len(formats))}) ORDER BY id"
        )
        events = []
        with self._reading(query, (after, last, *formats)) as rows:
            for number, *fields in rows:
                events.append(RawEvent(*fields))
                max_bytes -= len(events[-1].zstd)
                if len(events) == limit or max_bytes <= 0:
                    return number, events
        return last, events

    def raw_events(self, origins: Sequence[bytes]) -> list[RawEvent]:
        query = f"SELECT {_RAW_COLUMNS} FROM raw_events WHERE origin IN ({','.join('?' * len(origins))})"
        with self._reading(f"{query} ORDER BY id", origins) as rows:
            return [RawEvent(*row) for row in rows]

    def published(self) -> dict[bytes, int]:
        """How far the relay is known to have sent each log."""
        with self._reading("SELECT log_id, published FROM logs", ()) as rows:
            return dict(rows)

    def mark_published(self, positions: Mapping[bytes, int]) -> None:
        with self._writing():
            for log_id, sequence in positions.items():
                self._writer.execute("UPDATE logs SET published = ? WHERE log_id = ?", (sequence, log_id))

    @contextmanager
    def _reading(self, query: str, parameters: Sequence[object]) -> Iterator[sqlite3.Cursor]:
        with self._read_lock:
            cursor = self._reader.execute(query, parameters)
            try:
                yield cursor
            finally:
                cursor.close()

    @contextmanager
    def _writing(self) -> Iterator[dict[bytes, LogHead]]:
        """Other threads see the new heads only once they are on disk."""
        with self._write_lock:
            heads = dict(self.heads)
            try:
                with transaction(self._writer):
                    yield heads
                    (position,) = self._writer.execute("SELECT max(position) FROM facts").fetchone()
            except BaseException as error:
                self._shipped.clear()
                self._rows = {log_id: self._rows[log_id] for log_id in self.heads}
                if isinstance(error, sqlite3.OperationalError):
                    raise UnavailableError(f"cannot write to the journal: {error}") from error
                raise
            self.heads, self.position = heads, position or 0

    def _known_origins(self, origins: list[bytes]) -> set[bytes]:
        known: set[bytes] = set()
        for start in range(0, len(origins), 500):
            part = origins[start : start + 500]
            query = f"SELECT origin FROM raw_events WHERE origin IN ({','.join('?' * len(part))})"
            known.update(origin for (origin,) in self._writer.execute(query, part))
        return known

    def _extend(self, held: LogHead, bodies: list[bytes], digests: list[bytes]) -> LogHead:
        head = held._replace(head=held.head + len(bodies), digest=digests[-1])
        row = self._rows.setdefault(held.log_id, len(self._rows) + 1)
        self._writer.execute(
            "INSERT INTO logs (id, region, log_id, head, digest) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET head = excluded.head, digest = excluded.digest",
            (row, *head),
        )
        facts = zip(digests, bodies, strict=True)
        rows = [(row, sequence, *fact) for sequence, fact in enumerate(facts, held.head + 1)]
        insert_rows(self._writer, "INSERT INTO facts (log, sequence, digest, body)", rows)
        return head
