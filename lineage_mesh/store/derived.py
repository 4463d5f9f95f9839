"""SQLite files that are derived from the journal. Any doubt about one is settled by starting again."""

import sqlite3
from collections.abc import Callable
from pathlib import Path

from lineage_mesh.store.journal import Journal
from lineage_mesh.store.sqlite import connect, is_machine_trouble


def discard(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def open_in_step(
    journal: Journal,
    path: Path,
    recipe: str,
    schema: str,
    open_file: Callable[[Path], sqlite3.Connection] = connect,
) -> sqlite3.Connection:
    """Replaces the file with an empty one, unless `recipe` made it and the journal holds all it has seen.

    The schema must have a table `progress` with the columns recipe, position and digest.
    """
    db = progress = None
    try:
        db = open_file(path)
        progress = db.execute("SELECT position, digest FROM progress WHERE recipe = ?", (recipe,)).fetchone()
    except sqlite3.DatabaseError as error:
        # Anything else means that the file is new, half made or damaged.
        if is_machine_trouble(error):
            if db is not None:
                db.close()
            raise
    if db is not None:
        # A journal restored from a backup is behind the file.
        if progress and (
            progress[0] < journal.archive.index.position or progress[1] == journal.digest_at(progress[0])
        ):
            return db
        db.close()
    discard(path)
    db = open_file(path)
    db.executescript(f"BEGIN; {schema} COMMIT;")
    db.execute("INSERT INTO progress (recipe, position, digest) VALUES (?, 0, x'')", (recipe,))
    return db
