"""The journal's tables, as the steps from each version to the next."""

import secrets
import sqlite3
from pathlib import Path

from lineage_mesh.model.errors import ConfigError
from lineage_mesh.store.sqlite import insert_rows, transaction
from lineage_mesh.wire.files import newer_format

# Only ever add a step, and a journal of the last version to tests/formats/.
_STEPS = (
    (
        "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE logs (id INTEGER PRIMARY KEY, log_id BLOB NOT NULL UNIQUE, region TEXT NOT NULL,
            head INTEGER NOT NULL, digest BLOB NOT NULL, published INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE facts (position INTEGER PRIMARY KEY, log INTEGER NOT NULL, sequence INTEGER NOT NULL,
            digest BLOB NOT NULL, body BLOB NOT NULL, UNIQUE (log, sequence))""",
        """CREATE TABLE raw_events (id INTEGER PRIMARY KEY, origin BLOB NOT NULL UNIQUE, format TEXT NOT NULL,
            event_time INTEGER NOT NULL, recorded_time INTEGER NOT NULL, zstd BLOB NOT NULL)""",
    ),
    (
        "CREATE TABLE retracted (origin BLOB PRIMARY KEY) WITHOUT ROWID",
        """CREATE TABLE segments (key TEXT PRIMARY KEY, kind TEXT NOT NULL, first INTEGER NOT NULL,
            last INTEGER NOT NULL, rows INTEGER NOT NULL, size INTEGER NOT NULL, sha256 BLOB NOT NULL,
            oldest INTEGER NOT NULL, newest INTEGER NOT NULL, recorded INTEGER NOT NULL) WITHOUT ROWID""",
        """CREATE TABLE archived_logs (log_id BLOB NOT NULL, last INTEGER NOT NULL, first INTEGER NOT NULL,
            position INTEGER NOT NULL, digest BLOB NOT NULL, PRIMARY KEY (log_id, last)) WITHOUT ROWID""",
    ),
)
FORMAT_VERSION = len(_STEPS)


def migrate(db: sqlite3.Connection, path: Path, region: str) -> None:
    """All steps or none. A journal that is newer, or another server's, is refused unchanged."""
    with transaction(db):
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise ConfigError(newer_format(path, version, FORMAT_VERSION))
        for step in _STEPS[version:]:
            for statement in step:
                db.execute(statement)
        if version == 0:
            insert_rows(db, "INSERT INTO meta", [("region", region), ("id", secrets.token_hex(8))])
        (held,) = db.execute("SELECT value FROM meta WHERE key = 'region'").fetchone()
        if held != region:
            owner = f"the node of region {held}" if held else "an aggregator"
            raise ConfigError(f"{path.parent} is the data folder of {owner}")
        if version < FORMAT_VERSION:
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
