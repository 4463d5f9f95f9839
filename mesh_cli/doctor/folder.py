"""The data folder and the archive."""

import fcntl
import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from lineage_mesh.api.settings import ServerSettings
from lineage_mesh.api.stores import archive_place
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.store.archive.parquet import pyarrow
from lineage_mesh.store.folder import JOURNAL_FILE, LOCK_FILE, RESTORING_PREFIX
from lineage_mesh.store.journal_schema import FORMAT_VERSION
from lineage_mesh.wire.files import newer_format
from mesh_cli.doctor.findings import Finding, failed, ok, skipped, warning

_FULL_MIB = 64
_LOW_MIB = 1024
_RESTORE = "restore a backup (lineage-mesh restore), or start on an empty folder to get the facts back"


class JournalHead(NamedTuple):
    region: str
    id: str
    version: int
    newest_segment: str | None


def read_only(path: Path) -> sqlite3.Connection:
    """A plain reader would make the write-ahead log's files, or mend them."""
    has_log = all(path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-shm"))
    mode = "readonly_shm=1" if has_log else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&{mode}", uri=True)


def journal_head(folder: Path) -> JournalHead | None:
    """None if there is no journal that can be read."""
    with suppress(sqlite3.Error, OSError, KeyError), closing(read_only(folder / JOURNAL_FILE)) as db:
        meta = dict(db.execute("SELECT key, value FROM meta"))
        (version,) = db.execute("PRAGMA user_version").fetchone()
        newest = "SELECT key FROM segments WHERE kind = 'facts' ORDER BY last DESC LIMIT 1"
        segment = db.execute(newest).fetchone() if 1 < version <= FORMAT_VERSION else None
        return JournalHead(meta["region"], meta["id"], version, segment and segment[0])
    return None


def is_in_use(folder: Path) -> bool:
    try:
        with (folder / LOCK_FILE).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def why_unwritable(path: Path, *, is_folder: bool) -> str | None:
    """What is missing of the path would be made."""
    path = path.absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if nearest.is_dir() != (is_folder or nearest != path):
        return f"{nearest} is {'a' if nearest.is_dir() else 'not a'} folder"
    needed = os.R_OK | os.W_OK | os.X_OK * nearest.is_dir()
    return None if os.access(nearest, needed) else f"this user cannot write {nearest}"


def check_folder(folder: Path, region: str, seconds: float) -> Iterator[Finding]:
    journal, graph = folder / JOURNAL_FILE, folder / "graph.db"
    files = (why_unwritable(each, is_folder=False) for each in (journal, graph, folder / LOCK_FILE))
    if cause := why_unwritable(folder, is_folder=True) or next(filter(None, files), None):
        yield failed(
            f"the data folder cannot be used: {cause}", "choose another data_dir, or change its owner"
        )
        return
    yield _free_space(folder)
    if not journal.exists():
        if any(folder.glob(f"{RESTORING_PREFIX}*")):
            yield failed(f"a restore into {folder} did not finish", "empty the folder and restore again")
        else:
            yield ok(f"{folder} has no journal yet; the first start makes one")
        return
    head = journal_head(folder)
    if head and head.version > FORMAT_VERSION:
        yield failed(newer_format(journal, head.version, FORMAT_VERSION), "run the release that wrote it")
    elif head and head.region != region:
        owner = f"the node of region {head.region}" if head.region else "an aggregator"
        yield failed(
            f"{folder} is the data folder of {owner}", "correct the region, or choose another data_dir"
        )
    yield _soundness(journal, seconds / 2, _RESTORE)
    if graph.exists():
        yield _soundness(graph, seconds / 2, "stop the server and delete it; the next start builds it again")


def _free_space(folder: Path) -> Finding:
    folder = folder.absolute()
    free = shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free >> 20
    message = f"the disk of {folder} has {free:,} MiB free"
    fix = "enlarge the disk, or set [retention] so that old history moves to an archive"
    return (
        failed(message, fix)
        if free < _FULL_MIB
        else warning(message, fix)
        if free < _LOW_MIB
        else ok(message)
    )


def _soundness(path: Path, seconds: float, fix: str) -> Finding:
    deadline = time.monotonic() + seconds
    try:
        with closing(read_only(path)) as db:
            db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            return skipped(
                f"{path} opens, and is too large to read in time", "raise --timeout to read it all"
            )
        verdict = str(error)
    if verdict == "ok":
        return ok(f"{path} is sound")
    return failed(f"{path} is damaged: {verdict.splitlines()[-1]}", fix)


def check_archive(settings: ServerSettings) -> Iterator[Finding]:
    place, head = archive_place(settings), journal_head(settings.data_dir)
    segment = head and head.newest_segment
    if place is None:
        if segment:
            yield failed(
                "part of the journal is in an archive, and none is configured",
                "set retention.archive_dir or retention.archive_url again",
            )
        return
    pyarrow()
    folder = settings.retention.archive_dir
    if folder and (cause := why_unwritable(folder, is_folder=True)):
        yield failed(
            f"the archive cannot be used: {cause}", "choose another archive_dir, or change its owner"
        )
        return
    if segment:
        place.require(segment)
    elif not folder:
        try:
            place.get("doctor")
        except UnavailableError as error:
            if "NoSuchKey" not in str(error):  # which only a bucket that is there says
                raise
    yield ok(f"the archive {place.location} {'has its newest segment' if segment else 'can be reached'}")
