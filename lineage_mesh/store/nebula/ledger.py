"""A local file of what the space holds, so that only differences are written. It holds no edges.

NebulaGraph has no transactions. A batch is therefore noted here as doubtful before it is sent, and
as written after its cursor. Losing the file costs a refill of the space.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import msgspec

from lineage_mesh.store.derived import discard
from lineage_mesh.store.nebula.subjects import Part, Topic, Values
from lineage_mesh.store.sqlite import connect, insert_rows, transaction

FILE_NAME = "nebula.db"
# Raise this whenever the rows that a subject becomes change.
_VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE subjects (topic INTEGER, id INTEGER, parts BLOB, PRIMARY KEY (topic, id)) WITHOUT ROWID;
CREATE TABLE stamps (stamp INTEGER PRIMARY KEY, incarnation TEXT, position INTEGER);
PRAGMA user_version = {_VERSION};
COMMIT;
"""

Held: TypeAlias = dict[Part, Values | None]  # None for a part that may be half written
Entry: TypeAlias = tuple[Topic, int, Held]

_decode_held = msgspec.msgpack.Decoder(Held).decode


class Origin(NamedTuple):
    """The state of the fold that ids come from."""

    incarnation: str
    position: int


class Ledger:
    def __init__(self, path: Path) -> None:
        self._db = _open(path)

    def close(self) -> None:
        self._db.close()

    def stamps(self) -> dict[int, Origin]:
        """The stamps that the cursor may have: the last confirmed, and those of later attempts."""
        return {stamp: Origin(*origin) for stamp, *origin in self._db.execute("SELECT * FROM stamps")}

    def held(self, topic: Topic, subject: int) -> Held:
        row = self._db.execute(
            "SELECT parts FROM subjects WHERE topic = ? AND id = ?", (topic, subject)
        ).fetchone()
        return _decode_held(row[0]) if row else {}

    def intend(self, stamp: int, origin: Origin, entries: Sequence[Entry]) -> None:
        with transaction(self._db):
            self._db.execute("INSERT INTO stamps VALUES (?, ?, ?)", (stamp, *origin))
            self._replace(entries)

    def confirm(self, stamp: int, entries: Sequence[Entry]) -> None:
        with transaction(self._db):
            self._db.execute("DELETE FROM stamps WHERE stamp != ?", (stamp,))
            self._replace(entries)

    def forget(self) -> None:
        with transaction(self._db):
            self._db.execute("DELETE FROM stamps")
            self._db.execute("DELETE FROM subjects")

    def _replace(self, entries: Sequence[Entry]) -> None:
        rows = [(topic, subject, msgspec.msgpack.encode(held)) for topic, subject, held in entries]
        insert_rows(self._db, "REPLACE INTO subjects", rows)


def _open(path: Path) -> sqlite3.Connection:
    db = None
    try:
        db = connect(path, synchronous="FULL", cache_mib=4)
        if db.execute("PRAGMA user_version").fetchone() == (_VERSION,):
            return db
    except sqlite3.DatabaseError:
        pass  # damaged
    if db is not None:
        db.close()
    discard(path)
    db = connect(path, synchronous="FULL", cache_mib=4)
    db.executescript(_SCHEMA)
    return db
