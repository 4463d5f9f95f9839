"""The record: ordered logs of facts, and a node's raw events. Everything else is a cursor on it."""

import secrets
import sqlite3
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from lineage_mesh.model.errors import ConfigError, UnavailableError
from lineage_mesh.model.facts import pieces
from lineage_mesh.model.replication import Delta, LogHead, Verdict, chain, judge
from lineage_mesh.store.archive.parquet import Table
from lineage_mesh.store.archive.places import Place
from lineage_mesh.store.archive.segments import Archive
from lineage_mesh.store.folder import JOURNAL_FILE, clear_scratch, lock_folder
from lineage_mesh.store.journal_schema import migrate
from lineage_mesh.store.records import Entry as Entry
from lineage_mesh.store.records import RawEvent as RawEvent
from lineage_mesh.store.records import StoredFact as StoredFact
from lineage_mesh.store.sqlite import connect, insert_rows, transaction

AGGREGATOR = ""  # the region of an aggregator's own logs

# Forgetting that a log has some content only makes it ship that content again.
_REMEMBERED_CONTENTS = 1_000_000


_RAW_COLUMNS = ", ".join(RawEvent._fields)


class Journal:
    """Thread-safe. Each opening writes to a new log, so a restored or cloned folder never reuses a number."""

    def __init__(self, folder: Path, region: str, archive: Place | None = None) -> None:
        self.region = region
        self.archive = Archive(archive)
        self.path = folder / JOURNAL_FILE
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        self._own_log = secrets.token_bytes(16)
        self._shipped: set[bytes] = set()
        self._growth = 0  # in facts, by the transaction under way
        self._lock_file = lock_folder(folder)
        try:
            clear_scratch(folder)
            self._open()
        except BaseException as error:
            self._lock_file.close()
            if isinstance(error, sqlite3.Error):
                raise ConfigError(f"cannot open {self.path}: {error}") from None
            raise

    def _open(self) -> None:
        self._writer = connect(self.path, synchronous="FULL")
        try:
            migrate(self._writer, self.path, self.region)
        except BaseException:
            self._writer.close()
            raise
        meta = dict(self._writer.execute("SELECT key, value FROM meta"))
        self.id: str = meta["id"]
        self.copy_id: str = meta.get("restored", self.id)  # tells a restored folder from its original
        self._discards = int(meta.get("discards", 0))
        self._reader = connect(self.path)
        self.archive.load(self._writer)
        self._load_heads()
        self.retracted: set[bytes] = {row[0] for row in self._writer.execute("SELECT origin FROM retracted")}

    def _load_heads(self) -> None:
        rows = self._writer.execute("SELECT id, region, log_id, head, digest FROM logs").fetchall()
        # A log keeps its number here even if its row is rolled back or discarded.
        self._rows: dict[bytes, int] = {row[2]: row[0] for row in rows}
        self.heads: Mapping[bytes, LogHead] = {row[2]: LogHead(*row[1:]) for row in rows}
        self.position = self._last_position()
        self.fact_count: int = sum(each.head for each in self.heads.values())

    def _last_position(self) -> int:
        query = "SELECT position FROM facts WHERE +log != 0 ORDER BY position DESC LIMIT 1"
        (hot,) = self._writer.execute(query).fetchone() or (0,)
        return max(int(hot), self.archive.index.position)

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

    @property
    def own_log(self) -> bytes:
        return self._own_log

    @property
    def edition(self) -> str:
        """What is derived from the journal holds only for as long as this stays the same."""
        return f"{self.id}.{self._discards}" if self._discards else self.id

    def discard(self, log_id: bytes) -> None:
        """Forgets another's log, so that it can be fetched anew. Stop the journal's cursors first."""
        with self._writing(reindex=True) as heads:
            row = self._rows[log_id]
            self._writer.execute("DELETE FROM archived_logs WHERE log_id = ?", (log_id,))
            self._writer.execute("DELETE FROM facts WHERE log = ?", (row,))
            self._writer.execute("DELETE FROM logs WHERE id = ?", (row,))
            self._writer.execute("REPLACE INTO meta VALUES ('discards', ?)", (self._discards + 1,))
            # Its rows may have been archived and not yet deleted.
            for segment in self.archive.index.segments[Table.FACTS][-1:]:
                reserve_positions(self._writer, segment.last)
            self._growth -= heads.pop(log_id).head
        self._discards += 1

    def read_after(self, position: int, limit: int, max_bytes: int) -> list[StoredFact]:
        """Facts of all logs in order of arrival."""
        query = (
            "SELECT position, region, log_id, sequence, facts.digest, body FROM facts "
            "JOIN logs ON logs.id = log WHERE position > ? AND position <= ? ORDER BY position LIMIT ?"
        )
        with self._reading(query, (position, self.position, limit)) as rows:
            # Asked only now: until the query began, rows could leave.
            if position >= self.archive.index.position:
                return _fitting((StoredFact(row[0], LogHead(*row[1:5]), row[5]) for row in rows), max_bytes)
        return _fitting(self.archive.facts_after(position, limit), max_bytes)

    def read_log(self, log_id: bytes, first: int, max_bytes: int, limit: int = -1) -> Delta | None:
        """As many facts from `first` on as fit, and at least one; None if there are none.

        It raises UnavailableError for facts that are in an archive which cannot be read.
        """
        held = self.heads.get(log_id)
        if held is None or not 1 <= first <= held.head:
            return None
        bodies: list[bytes] = []
        last_digest = b""
        with closing(self._log_rows(log_id, first)) as rows:
            for digest, body in rows if limit < 0 else islice(rows, limit):
                max_bytes -= len(body) + 5
                if max_bytes < 0 and bodies:
                    break
                bodies.append(body)
                last_digest = digest
        return Delta(held.region, log_id, first, bodies, last_digest)

    def _log_rows(self, log_id: bytes, first: int) -> Generator[tuple[bytes, bytes], None, None]:
        query = "SELECT digest, body FROM facts WHERE log = ? AND sequence >= ? ORDER BY sequence"
        while True:
            with self._reading(query, (self._rows.get(log_id), first)) as rows:
                if first > self.archive.head_of(log_id):
                    yield from rows
                    return
            archived = self.archive.log_from(log_id, first)
            yield from archived
            first += len(archived)

    def digest_at(self, position: int) -> bytes:
        """The running digest of the fact at a position; empty if there is none."""
        for (digest,) in self.select("SELECT digest FROM facts WHERE position = ? AND log != 0", (position,)):
            return bytes(digest)
        return self.archive.digest_at(position) if 0 < position <= self.archive.index.position else b""

    def last_raw_event(self) -> int:
        """Raw events are numbered from 1, in order of arrival."""
        with self._reading("SELECT coalesce(max(id), 0) FROM raw_events", ()) as rows:
            return int(rows.fetchone()[0])

    def raw_events_between(
        self, after: int, last: int, formats: Sequence[str], limit: int, max_bytes: int
    ) -> tuple[int, list[RawEvent]]:
        """Those of some formats, as many as fit, and the number up to which none is left out."""
        page = self.numbered_raw_events(after, last, formats, limit, max_bytes)
        is_full = len(page) == limit or sum(len(raw.zstd) for _, raw in page) >= max_bytes
        return page[-1][0] if is_full else last, [raw for _, raw in page]

    def numbered_raw_events(
        self, after: int, last: int, formats: Sequence[str], limit: int, max_bytes: int
    ) -> list[tuple[int, RawEvent]]:
        """Like the other calls for raw events, it leaves out those that are only in the archive."""
        query = (
            f"SELECT id, {_RAW_COLUMNS} FROM raw_events WHERE id > ? AND id <= ? "
            f"AND format IN ({','.join('?' * len(formats))}) ORDER BY id"
        )
        events = []
        with self._reading(query, (after, last, *formats)) as rows:
            for number, *fields in rows:
                events.append((number, RawEvent(*fields)))
                max_bytes -= len(fields[-1])
                if len(events) == limit or max_bytes <= 0:
                    break
        return events

    def raw_events(self, origins: Sequence[bytes]) -> list[RawEvent]:
        query = f"SELECT {_RAW_COLUMNS} FROM raw_events WHERE origin IN ({','.join('?' * len(origins))})"
        with self._reading(f"{query} ORDER BY id", origins) as rows:
            return [RawEvent(*row) for row in rows]

    def mark_retracted(self, origins: Sequence[bytes], retracted: bool) -> None:
        """Whoever makes facts from raw events must make none from those in `retracted`."""
        statement = (
            "REPLACE INTO retracted VALUES (?)" if retracted else "DELETE FROM retracted WHERE origin = ?"
        )
        with self._writing():
            self._writer.executemany(statement, zip(origins))
        (self.retracted.update if retracted else self.retracted.difference_update)(origins)

    def select(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._reading(query, parameters) as rows:
            return rows.fetchall()

    @contextmanager
    def changing(self, *, reindex: bool = False) -> Iterator[sqlite3.Connection]:
        """A transaction for the archive's upkeep. `reindex` says that it changes the archive's index."""
        with self._writing(reindex=reindex):
            yield self._writer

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
    def _writing(self, *, reindex: bool = False) -> Iterator[dict[bytes, LogHead]]:
        """Other threads see the new heads only once they are on disk."""
        with self._write_lock:
            heads, self._growth = dict(self.heads), 0
            try:
                with transaction(self._writer):
                    yield heads
                    position = self._last_position()
                if reindex:
                    self.archive.load(self._writer)
                    position = self._last_position()
            except BaseException as error:
                self._shipped.clear()
                if isinstance(error, sqlite3.OperationalError):
                    raise UnavailableError(f"cannot write to the journal: {error}") from error
                raise
            self.heads, self.position, self.fact_count = heads, position, self.fact_count + self._growth

    def _known_origins(self, origins: list[bytes]) -> set[bytes]:
        known: set[bytes] = set()
        for start in range(0, len(origins), 500):
            part = origins[start : start + 500]
            query = f"SELECT origin FROM raw_events WHERE origin IN ({','.join('?' * len(part))})"
            known.update(origin for (origin,) in self._writer.execute(query, part))
        return known

    def _extend(self, held: LogHead, bodies: list[bytes], digests: list[bytes]) -> LogHead:
        head = held._replace(head=held.head + len(bodies), digest=digests[-1])
        row = self._rows.get(held.log_id)
        if row is None:
            row = self._rows[held.log_id] = max(self._rows.values(), default=0) + 1
        self._writer.execute(
            "INSERT INTO logs (id, region, log_id, head, digest) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET head = excluded.head, digest = excluded.digest",
            (row, *head),
        )
        facts = zip(digests, bodies, strict=True)
        rows = [(row, sequence, *fact) for sequence, fact in enumerate(facts, held.head + 1)]
        insert_rows(self._writer, "INSERT INTO facts (log, sequence, digest, body)", rows)
        self._growth += len(bodies)
        return head


def reserve_positions(db: sqlite3.Connection, last: int) -> None:
    """Leaves a row of no log at the last archived position, so that SQLite gives out none twice."""
    db.execute("REPLACE INTO facts VALUES (?, 0, 0, x'', x'')", (last,))


def _fitting(facts: Iterable[StoredFact], max_bytes: int) -> list[StoredFact]:
    taken = []
    for fact in facts:
        taken.append(fact)
        max_bytes -= len(fact.body)
        if max_bytes <= 0:
            break
    return taken
