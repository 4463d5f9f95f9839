"""The data folder: who may open it, and which of its files cannot be derived."""

import fcntl
import shutil
from pathlib import Path
from typing import IO

from lineage_mesh.model.errors import ConfigError

JOURNAL_FILE = "journal.db"
LOCK_FILE = "lock"
SCRATCH_PREFIX = "staged-backup-"
RESTORING_PREFIX = "unfinished-restore-"
# Globs, in the order in which a backup copies them. sql.db is derived, but to make it again gives all SQL
# a new generation; it goes first because it must not be ahead of the journal.
KEPT_FILES = ("sql.db", JOURNAL_FILE, "kafka-rejected.jsonl", "last-good-catalog.yaml", "audit*")


def lock_folder(folder: Path) -> IO[str]:
    """Makes the folder if need be. It is this process's until the result is closed, or the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = (folder / LOCK_FILE).open("w")
    except OSError as error:
        raise ConfigError(f"cannot use the data folder {folder}: {error.strerror}") from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        lock.close()
        if isinstance(error, BlockingIOError):
            raise ConfigError(f"another process is using the data folder {folder}") from None
        raise ConfigError(f"cannot lock the data folder {folder}: {error.strerror}") from None
    return lock


def require_journal(folder: Path) -> Path:
    path = folder / JOURNAL_FILE
    if not path.is_file():
        raise ConfigError(f"{folder} is not a data folder: it has no {path.name}")
    return path


def clear_scratch(folder: Path) -> None:
    """Removes what a killed backup left. A killed restore must not pass for a new, empty server."""
    unfinished = list(folder.glob(f"{RESTORING_PREFIX}*"))
    if unfinished and not (folder / JOURNAL_FILE).exists():
        raise ConfigError(f"a restore into {folder} did not finish; empty the folder and restore again")
    for path in (*unfinished, *folder.glob(f"{SCRATCH_PREFIX}*")):
        shutil.rmtree(path, ignore_errors=True)
