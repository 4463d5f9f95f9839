"""`sql.db`: which schemas each stored script was resolved with. It is derived from the journal."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from lineage_mesh.model.facts import digest, encode
from lineage_mesh.store.derived import open_in_step
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.sqlite import insert_rows, transaction
from regional_node.collectors.sql.schemas import History, Moment, history_digest, schema_digest
from regional_node.collectors.sql.work import Fed, FileVersion, Neighbours

_VERSION = 1
_SCHEMA = """
CREATE TABLE progress (recipe TEXT, position INTEGER, digest BLOB,
    cursor INTEGER DEFAULT 0, generation INTEGER DEFAULT 0);
CREATE TABLE scripts (origin BLOB PRIMARY KEY, facts BLOB, moment BLOB) WITHOUT ROWID;
CREATE TABLE watches (origin BLOB, name TEXT, history BLOB, schema BLOB,
    PRIMARY KEY (origin, name)) WITHOUT ROWID;
CREATE INDEX watches_by_name ON watches (name, history);
CREATE TABLE files (namespace TEXT, job TEXT, at INTEGER, arrival INTEGER, origin BLOB, content BLOB,
    fed BLOB, neighbours BLOB, PRIMARY KEY (namespace, job, at, arrival, origin)) WITHOUT ROWID;
CREATE TABLE outdated (origin BLOB PRIMARY KEY) WITHOUT ROWID;
"""
_OF_JOB = "FROM files WHERE namespace = ? AND job = ?"
_OTHER_HISTORY = """SELECT origin, schema, moment FROM watches INDEXED BY watches_by_name
    JOIN scripts USING (origin) WHERE name = ? AND history {} ? LIMIT 2000"""
_decode_moment = msgspec.msgpack.Decoder(Moment).decode
_decode_fed = msgspec.msgpack.Decoder(Fed).decode


class Watch(NamedTuple):
    """A name that was looked up, with digests of its history and of the schema that was taken from it."""

    name: str
    history: bytes
    schema: bytes


class Record(NamedTuple):
    origin: bytes
    facts: bytes  # a digest
    moment: Moment
    watches: Sequence[Watch]
    file: FileVersion | None
    arrival: int
    fed: Fed
    neighbours: Neighbours


class Ledger:
    """Thread-safe. Every raw event up to `cursor` has had its SQL resolved and noted."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._lock = threading.RLock()
        self._db = open_in_step(
            journal, journal.path.with_name("sql.db"), f"{_VERSION} {journal.edition}", _SCHEMA
        )
        self.cursor: int
        self.generation: int  # the highest given out
        self.cursor, self.generation = self._db.execute("SELECT cursor, generation FROM progress").fetchone()
        self.names: set[str] = {name for (name,) in self._db.execute("SELECT DISTINCT name FROM watches")}
        self.outdated_count = self._count_outdated()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def advance(self, cursor: int) -> None:
        with self._writing() as db:
            db.execute("UPDATE progress SET cursor = ?", (cursor,))
        self.cursor = cursor

    def facts_of(self, origins: Iterable[bytes]) -> dict[bytes, bytes]:
        query = "SELECT origin, facts FROM scripts WHERE origin = ?"
        with self._lock:
            return dict(row for origin in origins for row in self._db.execute(query, (origin,)))

    def outdated(self, limit: int) -> list[bytes]:
        with self._lock:
            return [origin for (origin,) in self._db.execute("SELECT origin FROM outdated LIMIT ?", (limit,))]

    def recognise(self, file: FileVersion, at: int, *, exactly: bool) -> bool:
        """Whether the version in force at a time has this content, and with `exactly`, this time.

        That version is then resolved again, as the node's limits or its resolver may have changed.
        """
        query = f"SELECT at, content, origin {_OF_JOB} AND at <= ? ORDER BY at DESC, arrival DESC LIMIT 1"
        with self._lock:
            row = self._db.execute(query, (file.namespace, file.job, at)).fetchone()
        if row is None or row[1] != file.content or (exactly and row[0] != at):
            return False
        with self._writing() as db:
            db.execute("INSERT OR IGNORE INTO outdated VALUES (?)", (row[2],))
        return True

    def neighbours(self, file: FileVersion, at: int, arrival: int) -> Neighbours:
        key = (file.namespace, file.job, at)
        with self._lock:
            query = f"SELECT fed {_OF_JOB} AND at < ? ORDER BY at DESC, arrival DESC LIMIT 1"
            before = self._db.execute(query, key).fetchone()
            (after,) = self._db.execute(f"SELECT min(at) {_OF_JOB} AND at > ?", key).fetchone()
            same = self._db.execute(f"SELECT origin {_OF_JOB} AND at = ? AND arrival < ?", (*key, arrival))
            return Neighbours(
                _decode_fed(before[0]) if before else Fed(), after, tuple(row[0] for row in same)
            )

    def record(self, records: Sequence[Record], generation: int) -> None:
        with self._writing() as db:
            self.generation = max(self.generation, generation)
            self._delete(("watches", "outdated", "scripts"), [each.origin for each in records])
            lasting = (each for each in records if each.watches or each.file)
            insert_rows(db, "REPLACE INTO scripts", [(r.origin, r.facts, encode(r.moment)) for r in lasting])
            insert_rows(
                db, "REPLACE INTO watches", [(r.origin, *each) for r in records for each in r.watches]
            )
            self.names.update(watch.name for each in records for watch in each.watches)
            for each in records:
                self._record_file(each)
            for each in records:
                self._review_versions(each)

    def is_replaced(self, file: FileVersion, at: int, arrival: int) -> bool:
        """Whether a version with the same time has arrived since."""
        query = f"SELECT 1 {_OF_JOB} AND at = ? AND arrival > ?"
        with self._lock:
            return bool(self._db.execute(query, (file.namespace, file.job, at, arrival)).fetchone())

    def file_versions(self) -> set[bytes]:
        with self._lock:
            return {origin for (origin,) in self._db.execute("SELECT origin FROM files")}

    def outdate(self, origins: Sequence[bytes]) -> None:
        """Has those that it knows resolved again."""
        with self._writing() as db:
            query = "INSERT OR IGNORE INTO outdated SELECT origin FROM scripts WHERE origin = ?"
            db.executemany(query, zip(origins))

    def forget(self, origins: Sequence[bytes]) -> None:
        """These no longer follow the schemas."""
        with self._writing():
            self._delete(("watches", "outdated", "scripts"), origins)

    def let_be(self, origins: Sequence[bytes]) -> None:
        """Leaves outdated scripts as they are until a schema next changes."""
        with self._writing():
            self._delete(("outdated",), origins)

    def review(self, name: str, history: History) -> None:
        """Marks the scripts that would now get another schema for a name."""
        current = history_digest(history)
        for comparison in "<>":
            while self._review_some(name, history, current, comparison):
                pass

    def _review_some(self, name: str, history: History, current: bytes, comparison: str) -> bool:
        with self._lock:
            rows = self._db.execute(_OTHER_HISTORY.format(comparison), (name, current)).fetchall()
            if not rows:
                return False
            with self._writing() as db:
                changed = [
                    (origin,)
                    for origin, schema, moment in rows
                    if schema != schema_digest(_decode_moment(moment).pick(history))
                ]
                insert_rows(db, "INSERT OR IGNORE INTO outdated", changed)
                reviewed = [(row[0], name, current, row[1]) for row in rows]
                insert_rows(db, "REPLACE INTO watches", reviewed)
        return True

    def _record_file(self, record: Record) -> None:
        if record.file is None:
            return
        key = (record.file.namespace, record.file.job, record.moment.time)
        for origin in record.neighbours.replaced:
            self._db.execute(f"DELETE {_OF_JOB} AND at = ? AND origin = ?", (*key, origin))
        self._delete(("watches", "outdated", "scripts"), record.neighbours.replaced)
        seen = _digest(record.neighbours._replace(replaced=()))
        row = (*key, record.arrival, record.origin, record.file.content, encode(sorted(record.fed)), seen)
        insert_rows(self._db, "REPLACE INTO files", [row])

    def _review_versions(self, record: Record) -> None:
        """A version is made with its neighbours in view, so they and it may now be out of date."""
        if record.file is None:
            return
        key = (record.file.namespace, record.file.job, record.moment.time)
        select = f"SELECT at, arrival, origin, neighbours {_OF_JOB} AND at"
        for rest in ("< ? ORDER BY at DESC LIMIT 1", "= ?", "> ? ORDER BY at LIMIT 1"):
            for at, arrival, origin, seen in self._db.execute(f"{select} {rest}", key).fetchall():
                if seen != _digest(self.neighbours(record.file, at, arrival)):
                    self._db.execute("INSERT OR IGNORE INTO outdated VALUES (?)", (origin,))

    def _delete(self, tables: Sequence[str], origins: Sequence[bytes]) -> None:
        for start in range(0, len(origins), 500):
            part = origins[start : start + 500]
            for table in tables:
                self._db.execute(f"DELETE FROM {table} WHERE origin IN ({','.join('?' * len(part))})", part)

    def _count_outdated(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM outdated").fetchone()[0])

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock, transaction(self._db):
            yield self._db
            position = self._journal.position
            progress = (position, self._journal.digest_at(position), self.generation)
            self._db.execute("UPDATE progress SET position = ?, digest = ?, generation = ?", progress)
            self.outdated_count = self._count_outdated()


def _digest(neighbours: Neighbours) -> bytes:
    return digest(encode((sorted(neighbours.fed_before), *neighbours[1:])))
