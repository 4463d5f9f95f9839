"""Which writers' old runs are missing from the fold's file, and which of them are wanted back.

A pruned file is the fold of the facts less some runs that change nothing. A late fact may make such runs
matter, so it marks them as wanted; as order does not count, they can then be folded after it.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from lineage_mesh.model.times import BEGINNING, FOREVER
from lineage_mesh.store.sqlite import insert_rows

# Made on opening, so that a file from before pruning need not be built again.
_TABLES = (
    "pruned (writer INTEGER PRIMARY KEY, since INTEGER, until INTEGER, cut INTEGER, wanted INTEGER)",
    "thinned (writer INTEGER PRIMARY KEY, since INTEGER, until INTEGER)",
    "pruned_jobs (sent BLOB, writer INTEGER, job BLOB, PRIMARY KEY (sent, writer, job)) WITHOUT ROWID",
    "wanted_origins (region TEXT, origin BLOB, PRIMARY KEY (region, origin)) WITHOUT ROWID",
)
NEVER = (FOREVER, BEGINNING)
InRegion = tuple[str, bytes]


class Wanted(NamedTuple):
    writers: set[int]
    jobs: set[InRegion]  # the ids of the descriptions that their pruned events have
    origins: set[InRegion]  # corrected, and perhaps pruned under any writer


class Pruned:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        for table in _TABLES:
            db.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        self.cut: int  # no event from this time on has been pruned
        self._load()
        self.pending = False  # published: whether answers may be wrong until runs are folded again

    def publish(self) -> None:
        self.pending = bool(self._wanted) or self._wants_origins

    def touch(self, writer: int, time: int) -> None:
        """Says that what a writer did at a time is being looked at again."""
        if (period := self.periods.get(writer)) and time <= period[1]:
            self.want(writer)

    def lacks(self, writer: int, time: int) -> bool:
        """Whether the writer's last event before a time may be missing."""
        periods = (self.periods.get(writer, NEVER), self._thinned.get(writer, NEVER))
        return any(since <= time < until for since, until in periods)

    def want(self, writer: int) -> None:
        if writer in self.periods and writer not in self._wanted:
            self._wanted.add(writer)
            self._db.execute("UPDATE pruned SET wanted = 1 WHERE writer = ?", (writer,))

    def want_job(self, sent: bytes) -> None:
        for (writer,) in self._db.execute(
            "SELECT writer FROM pruned_jobs WHERE sent = ?", (sent,)
        ).fetchall():
            self.want(writer)

    def want_origin(self, region: str, origin: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO wanted_origins VALUES (?, ?)", (region, origin))
        self._wants_origins = True

    def note(
        self, writer: int, period: tuple[int, int], cut: int, jobs: Iterable[tuple[bytes, bytes]]
    ) -> None:
        """`period` is from the kept run before the pruned ones to the kept run after them."""
        self.periods[writer] = _spanning(self.periods.get(writer, period), period)
        self.cut = max(self.cut, cut)
        row = (writer, *self.periods[writer], self.cut, writer in self._wanted)
        self._db.execute("REPLACE INTO pruned VALUES (?, ?, ?, ?, ?)", row)
        insert_rows(
            self._db, "INSERT OR IGNORE INTO pruned_jobs", [(sent, writer, job) for sent, job in jobs]
        )

    def note_thinned(self, writer: int, period: tuple[int, int]) -> None:
        """Events have gone from within a run. Its rounds are whole, so it may go on without them."""
        self._thinned[writer] = _spanning(self._thinned.get(writer, period), period)
        self._db.execute("REPLACE INTO thinned VALUES (?, ?, ?)", (writer, *self._thinned[writer]))

    def wanted(self) -> Wanted:
        query = (
            "SELECT region, job FROM pruned_jobs JOIN pruned USING (writer) "
            "JOIN writers ON writers.id = writer WHERE wanted"
        )
        origins = set(self._db.execute("SELECT * FROM wanted_origins"))
        return Wanted(set(self._wanted), set(self._db.execute(query)), origins)

    def satisfy(self, wanted: Wanted, jobs: set[InRegion]) -> None:
        """The writers are whole again, and the origins turned out to be of these jobs."""
        query = "SELECT region, job, writer FROM pruned_jobs JOIN writers ON writers.id = writer"
        for region, job, writer in self._db.execute(query).fetchall() if jobs else ():
            if (region, job) in jobs:
                self.want(writer)
        self._db.executemany("DELETE FROM wanted_origins WHERE region = ? AND origin = ?", wanted.origins)
        self._db.executemany("DELETE FROM pruned WHERE writer = ?", zip(wanted.writers))
        for table in ("pruned_jobs", "thinned"):
            self._db.execute(f"DELETE FROM {table} WHERE writer NOT IN (SELECT writer FROM pruned)")
        self._load()

    def _load(self) -> None:
        rows = self._db.execute("SELECT * FROM pruned").fetchall()
        self.periods: dict[int, tuple[int, int]] = {row[0]: row[1:3] for row in rows}
        self._thinned: dict[int, tuple[int, int]] = {
            row[0]: row[1:] for row in self._db.execute("SELECT * FROM thinned")
        }
        self.cut = max((row[3] for row in rows), default=BEGINNING)
        self._wanted: set[int] = {row[0] for row in rows if row[4]}
        self._wants_origins = bool(self._db.execute("SELECT 1 FROM wanted_origins LIMIT 1").fetchone())


def _spanning(one: tuple[int, int], other: tuple[int, int]) -> tuple[int, int]:
    return min(one[0], other[0]), max(one[1], other[1])
