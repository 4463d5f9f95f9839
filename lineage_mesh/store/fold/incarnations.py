"""Tells whether ids that the fold once gave out still mean the same.

They do not after its file was made again, restored, or lost its last commits in a power cut.
"""

import secrets
import sqlite3


class Incarnations:
    """Each opening of the file is one, and begins at the position that the file then had."""

    def __init__(self, db: sqlite3.Connection, position: int) -> None:
        self.current = secrets.token_hex(8)
        self._ends: dict[str, int] = {}
        db.execute("INSERT INTO incarnations VALUES (?, ?)", (self.current, position))
        end = position
        for name, start in db.execute("SELECT name, position FROM incarnations ORDER BY rowid DESC"):
            self._ends[name], end = end, start

    def continues(self, incarnation: str, position: int) -> bool:
        """Whether the file still holds what that incarnation had folded at that position."""
        return incarnation == self.current or position <= self._ends.get(incarnation, -1)
