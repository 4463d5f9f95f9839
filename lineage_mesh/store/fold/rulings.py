"""An operator's latest word on each origin, from which a node that lost its own notes learns it again."""

import sqlite3

from lineage_mesh.model.facts import Retraction

_TABLE = """CREATE TABLE IF NOT EXISTS rulings (region TEXT, origin BLOB, generation INTEGER,
    retracted INTEGER, PRIMARY KEY (region, origin)) WITHOUT ROWID"""
_ADD = """INSERT INTO rulings VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET generation = excluded.generation, retracted = excluded.retracted
    WHERE (excluded.generation, excluded.retracted) > (generation, retracted)"""


class Rulings:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute(_TABLE)
        self.revision = int(bool(db.execute("SELECT 1 FROM rulings LIMIT 1").fetchone()))

    def add(self, region: str, fact: Retraction) -> None:
        if fact.lasting is not None:
            self._db.execute(_ADD, (region, fact.origin, fact.generation, fact.lasting))
            self.revision += 1


def rulings_in(db: sqlite3.Connection, region: str) -> dict[bytes, bool]:
    """By origin, whether it is retracted."""
    rows = db.execute("SELECT origin, retracted FROM rulings WHERE region = ?", (region,))
    return {origin: bool(retracted) for origin, retracted in rows}
