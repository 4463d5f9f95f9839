"""What the journal and the fold share of SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path

_ROWS_PER_STATEMENT = 256
_MACHINE_TROUBLE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_BUSY)


def is_machine_trouble(error: Exception) -> bool:
    """Whether SQLite failed for no fault of the file's or the statement's."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _MACHINE_TROUBLE


def connect(
    path: Path, *, synchronous: str = "NORMAL", cache_mib: int = 16, page_bytes: int = 4096
) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, cached_statements=512)
    try:
        connection.execute(f"PRAGMA page_size = {page_bytes}")  # only a new file heeds it
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute(f"PRAGMA synchronous = {synchronous}")
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute(f"PRAGMA cache_size = -{cache_mib * 1024}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def insert_rows(
    connection: sqlite3.Connection, statement: str, rows: Sequence[Sequence[object]], suffix: str = ""
) -> None:
    """Like executemany, but gives up the GIL once for many rows: winning it back can take milliseconds."""
    start = 0
    while start < len(rows):
        # Powers of two keep the number of distinct statements small.
        count = min(_ROWS_PER_STATEMENT, 1 << (len(rows) - start).bit_length() - 1)
        parameters = list(chain.from_iterable(rows[start : start + count]))
        connection.execute(_with_values(statement, count, len(rows[0]), suffix), parameters)
        start += count


@lru_cache(512)
def _with_values(statement: str, rows: int, width: int, suffix: str) -> str:
    values = ",".join(["(" + ",".join("?" * width) + ")"] * rows)
    return f"{statement} VALUES {values} {suffix}"
