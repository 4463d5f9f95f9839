"""Moves the journal's old rows to the archive: write, read back, list in the index, and only then delete."""

import hashlib
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

import zstandard

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.facts import Observation, Retraction, Role, Traffic
from lineage_mesh.model.times import DAY, FOREVER
from lineage_mesh.store.archive import parquet
from lineage_mesh.store.archive.parquet import Table
from lineage_mesh.store.archive.segments import Segment, Stretch
from lineage_mesh.store.fold.content_reader import ContentReader
from lineage_mesh.store.journal import Journal, reserve_positions
from lineage_mesh.store.records import RawEvent, StoredFact
from lineage_mesh.store.scan import facts_between, whole_fact
from lineage_mesh.store.sqlite import insert_rows

SEGMENT_ROWS = 100_000
SEGMENT_BYTES = 32 << 20
# Ingest waits for each of these deletions.
_DELETED_AT_ONCE = 500
_PAGE = 256
_DISCARDS = "SELECT value FROM meta WHERE key = 'discards'"


class Heading(NamedTuple):
    """What a raw event says of itself."""

    producer: str | None = None
    job_namespace: str | None = None
    job_name: str | None = None
    run_id: str | None = None
    event_type: str | None = None


class RawEvents(Protocol):
    """What a node's collectors know of their raw events."""

    formats: Sequence[str]  # those that move

    def heading(self, raw: RawEvent, text: bytes) -> Heading: ...

    def read_through(self) -> int:
        """The number up to which no raw event waits to be read."""

    def in_use(self) -> Collection[bytes]:
        """The origins that stay in the journal too."""

    def release(self, origins: Sequence[bytes]) -> None:
        """Says that these are about to leave the journal."""


class _Part(NamedTuple):
    table: Table
    rows: Sequence[Sequence[object]]
    times: Sequence[tuple[int, int]]  # event and recorded


class Mover:
    """For one run of retention. Rows leave in order of arrival, up to the first that is not yet due."""

    def __init__(self, journal: Journal, now: int, cut: int, check_stopped: Callable[[], None]) -> None:
        self._journal = journal
        self._archive = journal.archive
        self._now, self._cut = now, cut
        self._check_stopped = check_stopped
        self._discards = journal.select(_DISCARDS)

    def move_events(self, source: RawEvents) -> int:
        moved, readable = 0, source.read_through()
        while True:
            self._delete_events(source, min(readable, self._archive.index.events))
            after = self._archive.index.events
            due = list(self._due_events(source, after, min(readable, self._planned(Table.EVENTS))))
            if not due:
                self._drop_plan(Table.EVENTS)
                return moved
            times = [(raw.event_time, raw.recorded_time) for _, raw, _ in due]
            rows = [self._event_row(source, *each) for each in due]
            self._store([_Part(Table.EVENTS, rows, times)], after + 1, due[-1][0], ())
            moved += len(rows)

    def move_facts(self, contents: ContentReader, folded: int) -> int:
        moved = 0
        while True:
            segments = self._archive.index.segments[Table.FACTS]
            after = segments[-1].last if segments else 0
            self._delete_facts(after)
            facts, times, runs, run_times = [], [], [], []
            for stored, fact, time in self._due_facts(after, min(folded, self._planned(Table.FACTS))):
                facts.append(stored)
                times += [time] if time else []
                if time and isinstance(fact, Observation | Retraction) and not _restores(fact):
                    runs.append(_run_row(contents, stored.log.region, fact))
                    run_times.append(time)
            if not times and not _is_full(len(facts), sum(len(each.body) for each in facts)):
                self._drop_plan(Table.FACTS)
                return moved
            rows = [(each.position, *each.log, each.body) for each in facts]
            parts = [
                _Part(Table.FACTS, rows, times or [(self._now, self._now)]),
                _Part(Table.RUNS, runs, run_times),
            ]
            self._store(
                [part for part in parts if part.rows], after + 1, facts[-1].position, _stretches(facts)
            )
            moved += len(rows)

    def expire(self, before: int) -> int:
        """Facts stay: a log can be verified, fetched and folded only from its start."""
        segments = self._archive.index.segments
        due = [
            each for table in (Table.EVENTS, Table.RUNS) for each in segments[table] if each.recorded < before
        ]
        for segment in due:
            self._check_stopped()
            self._archive.place.delete(segment.key)
            with self._journal.changing(reindex=True) as db:
                db.execute("DELETE FROM segments WHERE key = ?", (segment.key,))
        return len(due)

    def _is_due(self, event_time: int, recorded_time: int) -> bool:
        # What a wrong clock has dated years ahead must not hold up all that came after it.
        return not self._cut <= min(event_time, recorded_time) <= self._now + DAY

    def _due_events(self, source: RawEvents, after: int, last: int) -> Iterator[tuple[int, RawEvent, bytes]]:
        rows = size = 0
        decompress = zstandard.ZstdDecompressor().decompress
        while page := self._journal.numbered_raw_events(
            after, last, source.formats, _PAGE, SEGMENT_BYTES // 16
        ):
            self._check_stopped()
            for number, raw in page:
                if not self._is_due(raw.event_time, raw.recorded_time):
                    return
                text = decompress(raw.zstd)
                yield number, raw, text
                rows, size = rows + 1, size + len(text)
                if _is_full(rows, size):
                    return
            after = page[-1][0]

    def _due_facts(
        self, after: int, last: int
    ) -> Iterator[tuple[StoredFact, object, tuple[int, int] | None]]:
        """Facts without a time of their own, such as content, go with their neighbours."""
        size = 0
        for rows, stored in enumerate(facts_between(self._journal, after, last, self._check_stopped), 1):
            fact, _ = whole_fact(self._journal, stored)
            time = _times(fact)
            if time and not self._is_due(*time):
                return
            yield stored, fact, time
            size += len(stored.body)
            if _is_full(rows, size):
                return

    def _event_row(self, source: RawEvents, number: int, raw: RawEvent, data: bytes) -> tuple[object, ...]:
        try:
            body: tuple[str | None, bytes | None] = (data.decode(), None)
        except UnicodeDecodeError:
            body = (None, data)
        head = (number, self._journal.region, raw.origin.hex(), raw.format, raw.event_time, raw.recorded_time)
        return (*head, *source.heading(raw, data), *body)

    def _planned(self, table: Table) -> int:
        """After a crash the same rows are written under the same name, so that none is there twice."""
        rows = self._journal.select("SELECT value FROM meta WHERE key = ?", (f"archiving {table}",))
        return int(rows[0][0]) if rows else FOREVER

    def _drop_plan(self, table: Table) -> None:
        if self._planned(table) != FOREVER:
            with self._journal.changing() as db:
                _forget_plan(db, table)

    def _store(self, parts: Sequence[_Part], first: int, last: int, stretches: Sequence[Stretch]) -> None:
        table = parts[0].table
        with self._journal.changing() as db:
            db.execute("REPLACE INTO meta VALUES (?, ?)", (f"archiving {table}", last))
        segments = [self._write(part, first, last) for part in parts]
        with self._journal.changing(reindex=True) as db:
            if db.execute(_DISCARDS).fetchall() != self._discards:
                raise UnavailableError("a log was discarded while it was being archived")
            insert_rows(db, "INSERT INTO segments", segments)
            insert_rows(db, "INSERT INTO archived_logs", stretches)
            _forget_plan(db, table)
            if table == Table.EVENTS:
                db.execute("REPLACE INTO meta VALUES ('archived events', ?)", (last,))

    def _write(self, part: _Part, first: int, last: int) -> Segment:
        journal, data = self._journal, parquet.encode(part.table, part.rows)
        checksum = hashlib.sha256(data).digest()
        # Named by its bytes, so that no clone or restored copy of this folder can replace it with others.
        server = journal.region or f"aggregator.{journal.id}"
        key = f"{part.table}/server={server}/{first:012}-{last:012}-{checksum.hex()[:16]}.parquet"
        happened, recorded = zip(*part.times, strict=True)
        times = (min(happened), max(happened), min(max(recorded), self._now))
        segment = Segment(key, part.table, first, last, len(part.rows), len(data), checksum, *times)
        self._archive.place.put(key, data)
        self._archive.fetch(segment)
        return segment

    def _delete_facts(self, last: int) -> None:
        query = "SELECT 1 FROM facts WHERE position <= ? AND +log != 0 LIMIT 1"
        while self._journal.select(query, (last,)):
            self._check_stopped()
            with self._journal.changing() as db:
                db.execute(
                    "DELETE FROM facts WHERE position IN "
                    "(SELECT position FROM facts WHERE position <= ? ORDER BY position LIMIT ?)",
                    (last, _DELETED_AT_ONCE),
                )
                reserve_positions(db, last)

    def _delete_events(self, source: RawEvents, last: int) -> None:
        kept, after = source.in_use(), 0
        query = (
            "SELECT id, origin FROM raw_events WHERE id > ? AND id <= ? "
            f"AND format IN ({','.join('?' * len(source.formats))}) ORDER BY id LIMIT {_DELETED_AT_ONCE}"
        )
        while rows := self._journal.select(query, (after, last, *source.formats)):
            self._check_stopped()
            after = rows[-1][0]
            if leaving := {number: origin for number, origin in rows if origin not in kept}:
                source.release(list(leaving.values()))
                with self._journal.changing() as db:
                    numbers = ",".join(map(str, leaving))
                    db.execute(f"DELETE FROM raw_events WHERE id IN ({numbers}) OR origin = x''")
                    # A row of no format, so that SQLite gives out no number twice.
                    newest = self._archive.index.events
                    db.execute("INSERT OR IGNORE INTO raw_events VALUES (?, x'', '', 0, 0, x'')", (newest,))


def _is_full(rows: int, size: int) -> bool:
    return rows >= SEGMENT_ROWS or size >= SEGMENT_BYTES


def _forget_plan(db: sqlite3.Connection, table: Table) -> None:
    db.execute("DELETE FROM meta WHERE key = ?", (f"archiving {table}",))


def _times(fact: object) -> tuple[int, int] | None:
    if isinstance(fact, Observation | Retraction):
        return (fact.recorded_time if fact.event_time is None else fact.event_time), fact.recorded_time
    if isinstance(fact, Traffic) and fact.tallies:
        latest = max(each.last for each in fact.tallies)
        return latest, latest
    return None


def _restores(fact: Observation | Retraction) -> bool:
    return isinstance(fact, Retraction) and fact.lasting is False


def _stretches(facts: Sequence[StoredFact]) -> list[Stretch]:
    firsts = {each.log.log_id: each.log.head for each in reversed(facts)}
    lasts = {each.log.log_id: each for each in facts}
    return [
        Stretch(log_id, last.log.head, firsts[log_id], last.position, last.log.digest)
        for log_id, last in lasts.items()
    ]


def _run_row(contents: ContentReader, region: str, fact: Observation | Retraction) -> tuple[object, ...]:
    head = (region, fact.origin.hex(), str(fact.source), fact.generation, fact.recorded_time, fact.event_time)
    if isinstance(fact, Retraction):
        return (*head, "retracted", None, None, None, None, None, [], [])
    job = contents.name(region, fact.job)
    named = [(use.role, name) for use in fact.uses if (name := contents.name(region, use.asset))]
    return (
        *head,
        fact.state.name.lower(),
        job and job.namespace,
        job and job.name,
        fact.run_id or None,
        fact.parent_run or None,
        fact.error_class,
        [(name.namespace, name.name) for role, name in named if role in (Role.READ, Role.CITED)],
        [(name.namespace, name.name) for role, name in named if role in (Role.WRITE, Role.DESCRIBED)],
    )
