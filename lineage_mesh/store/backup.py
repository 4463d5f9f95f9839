"""Copies a data folder at one instant, and makes one from such a copy."""

import contextlib
import secrets
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Generator
from datetime import UTC, datetime
from pathlib import Path

from lineage_mesh import __version__
from lineage_mesh.model.errors import ConfigError, InvalidInputError, UnavailableError
from lineage_mesh.model.history import Backup
from lineage_mesh.store.folder import (
    JOURNAL_FILE,
    KEPT_FILES,
    LOCK_FILE,
    RESTORING_PREFIX,
    SCRATCH_PREFIX,
    lock_folder,
    require_journal,
)
from lineage_mesh.store.journal_schema import FORMAT_VERSION
from lineage_mesh.wire import backups
from lineage_mesh.wire.files import newer_format, sync_folder

# A backup must not fill the disk under the server that it is of.
_SPARE_BYTES = 64 << 20
_STEPS_BETWEEN_CHECKS = 1_000_000
_IGNORED = {LOCK_FILE, "lost+found"}


def backup_chunks(folder: Path, stopped: threading.Event | None = None) -> Generator[bytes, None, None]:
    """The caller holds the folder's lock. The copy is staged first, so a slow reader holds up no writer."""
    paths = [path for pattern in KEPT_FILES for path in sorted(folder.glob(pattern)) if path.is_file()]
    try:
        needed, free = sum(path.stat().st_size for path in paths), shutil.disk_usage(folder).free
        if free < needed + _SPARE_BYTES:
            raise UnavailableError(
                f"a backup is staged in the data folder, and needs {(needed + _SPARE_BYTES) >> 20:,} MiB "
                f"there; {free >> 20:,} MiB are free"
            )
        with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=folder) as name:
            staged = Path(name)
            for path in paths:
                _stage(path, staged / path.name, stopped or threading.Event())
            yield from backups.packed(_describe(staged), staged)
    except (OSError, sqlite3.Error) as error:
        raise UnavailableError(f"cannot copy the data folder: {error}") from None


def back_up_folder(folder: Path, path: Path, *, overwrite: bool = False) -> Backup:
    """For a stopped server. Its journal is not migrated, so the release that wrote it can restore it."""
    require_journal(folder)
    with lock_folder(folder), contextlib.closing(backup_chunks(folder)) as chunks:
        return backups.save(chunks, path, overwrite=overwrite)


def _stage(path: Path, copy: Path, stopped: threading.Event) -> None:
    if path.suffix != ".db":
        with contextlib.suppress(FileNotFoundError):  # logs may be moved away at any time
            shutil.copyfile(path, copy)
        return
    try:
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.set_progress_handler(stopped.is_set, _STEPS_BETWEEN_CHECKS)
            db.execute("PRAGMA synchronous = OFF")
            db.execute("VACUUM INTO ?", (str(copy),))
    except sqlite3.DatabaseError as error:
        if path.name == JOURNAL_FILE or isinstance(error, sqlite3.OperationalError):
            raise
        copy.unlink(missing_ok=True)  # damaged, but derived


def _describe(staged: Path) -> Backup:
    with contextlib.closing(sqlite3.connect(staged / JOURNAL_FILE)) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise ConfigError(newer_format(JOURNAL_FILE, version, FORMAT_VERSION))
        (region,) = db.execute("SELECT value FROM meta WHERE key = 'region'").fetchone()
        positions = dict(db.execute("SELECT region, sum(head) FROM logs WHERE region != '' GROUP BY region"))
        (segments,) = db.execute("SELECT count(*) FROM segments").fetchone() if version > 1 else (0,)
    return Backup(
        format=backups.FORMAT_VERSION,
        release=__version__,
        created=datetime.now(UTC),
        region=region or None,
        journal_format=version,
        positions=positions,
        segments=segments,
        files=tuple(map(backups.describe_file, sorted(staged.iterdir()))),
    )


def check_backup(path: Path, into: Path | None = None) -> Backup:
    backup = backups.unpack(path, into)
    if backup.journal_format > FORMAT_VERSION:
        raise InvalidInputError(newer_format(f"the journal in {path}", backup.journal_format, FORMAT_VERSION))
    if JOURNAL_FILE not in (each.name for each in backup.files):
        raise InvalidInputError(f"{path} is damaged: it has no {JOURNAL_FILE}")
    return backup


def restore(path: Path, folder: Path) -> Backup:
    """The folder must be empty or absent, and is left so if this fails. It may be a mount point."""
    existed, had_lock = folder.exists(), (folder / LOCK_FILE).exists()
    with lock_folder(folder):
        try:
            if held := sorted({each.name for each in folder.iterdir()} - _IGNORED):
                raise ConfigError(
                    f"{folder} is not empty (it has {held[0]}); restore into a new or empty folder"
                )
            return _fill(folder, path)
        except BaseException as error:
            if not had_lock:
                (folder / LOCK_FILE).unlink()
            if not existed:
                folder.rmdir()
            if isinstance(error, OSError):
                raise ConfigError(f"cannot write to {folder}: {error.strerror}") from None
            raise


def _fill(folder: Path, path: Path) -> Backup:
    with tempfile.TemporaryDirectory(prefix=RESTORING_PREFIX, dir=folder) as staged:
        backup = check_backup(path, Path(staged))
        _mark_restored(Path(staged, JOURNAL_FILE))
        names = sorted((each.name for each in backup.files), key=lambda name: name == JOURNAL_FILE)
        try:
            for name in names:
                Path(staged, name).rename(folder / name)
            sync_folder(folder)
        except BaseException:
            for name in names:
                (folder / name).unlink(missing_ok=True)
            raise
    return backup


def _mark_restored(journal: Path) -> None:
    try:
        with contextlib.closing(sqlite3.connect(journal)) as db, db:
            db.execute("REPLACE INTO meta VALUES ('restored', ?)", (secrets.token_hex(8),))
    except sqlite3.Error as error:
        raise ConfigError(f"cannot write to the restored journal: {error}") from None
