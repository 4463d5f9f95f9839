"""Copies a SQLite file's write-ahead log into it on a thread of its own, so that the writer need not wait.

A checkpoint of scattered pages spends most of its time waiting for the disk.
"""

import contextlib
import sqlite3
import threading
from pathlib import Path

from lineage_mesh.store.precedence import lower_priority
from lineage_mesh.store.sqlite import connect

# Short, so that each checkpoint is small and does not delay the journal's syncs.
_PAUSE_SECONDS = 0.25
_CROWDED_PAGES = 32_768


class Checkpoints:
    """The writer calls `committed` after each transaction, and `close` before it closes its connection."""

    def __init__(self, path: Path, writer: sqlite3.Connection) -> None:
        writer.execute("PRAGMA wal_autocheckpoint = 0")
        self._db = connect(path, cache_mib=1)
        self._lock = threading.Lock()
        self._is_crowded = False
        self._written = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="checkpoints", daemon=True)
        self._thread.start()

    def committed(self) -> None:
        """The log starts anew only when all of it is copied, which takes a pause in a steady writer."""
        if self._is_crowded:
            self._checkpoint()
            self._is_crowded = False
        self._written.set()

    def close(self) -> None:
        self._stopping.set()
        self._written.set()
        self._thread.join()
        self._db.close()

    def _run(self) -> None:
        lower_priority()
        while self._written.wait() and not self._stopping.wait(_PAUSE_SECONDS):
            self._written.clear()
            self._checkpoint()
            if self._stopping.is_set():
                return

    def _checkpoint(self) -> None:
        # What is not copied stays in the log, and the writer reports a disk that is full or failing.
        with self._lock, contextlib.suppress(sqlite3.Error):
            _, pages, copied = self._db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            self._is_crowded = pages > _CROWDED_PAGES and copied == pages
