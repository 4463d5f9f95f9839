"""Keeps the fold and a graph store following the journal, and hands out consistent views of them."""

import contextlib
import dataclasses
import sqlite3
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import NamedTuple

import structlog

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.snapshot import Snapshot, Snapshots
from lineage_mesh.store.journal import Journal, StoredFact
from lineage_mesh.store.precedence import lower_priority
from lineage_mesh.store.protocol import GraphStore, Progress
from lineage_mesh.store.waiters import Waiters

_BATCH_FACTS = 1024
_BATCH_BYTES = 4 << 20
_RETRY_SECONDS = 2.0
# A batch costs less for each fact than a trickle does, so the fold rests unless someone is waiting.
_REST_SECONDS = 0.05
_STORE_PATIENCE_SECONDS = 2.0
_REBUILD_FACTS = 20_000

log = structlog.get_logger()


class Reading(NamedTuple):
    """One moment of the graph, and the facts that it reflects."""

    snapshot: Snapshot
    store: GraphStore
    position: int
    applied: Mapping[bytes, tuple[str, int]]
    behind: int = 0  # facts that the snapshot reflects and the store's edges do not


class LiveGraph:
    def __init__(self, journal: Journal, rules: NamingRules, store: GraphStore) -> None:
        self.journal = journal
        self.store = store
        self._rules = rules
        self.failure: str | None = None  # why the fold is not advancing
        self._wake = threading.Event()
        self._awaited = threading.Event()
        self._stopping = threading.Event()
        self._waiters = Waiters()
        self._thread = threading.Thread(target=self._run, name="fold", daemon=True)
        self._open()
        # From a start far behind the journal until it has caught up. Nothing should wait for that.
        self.rebuilding = journal.position - self.fold.position > _REBUILD_FACTS

    @property
    def fold(self) -> Fold:
        return self._current[0]

    @property
    def progress(self) -> Progress:
        if self.store.cursor is None:
            return Progress(self.fold.position, self.fold.applied, self.failure)
        progress = self.store.cursor.progress
        return progress._replace(failure=self.failure or progress.failure)

    def start(self) -> None:
        self._wake.set()
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join()
        self.store.close()
        self.fold.close()

    def notify(self) -> None:
        """Says that the journal has grown."""
        self._wake.set()

    def reached(self, position: int) -> Future[None]:
        """Done once the journal is folded up to `position`. The caller may cancel it."""
        self._awaited.set()
        future = self._waiters.add(position)
        self._waiters.release(self.fold.position)
        return future

    def shown(self, position: int) -> Future[None]:
        """Like `reached`, but also waits for the store, unless that is failing."""
        self._awaited.set()
        cursor = self.store.cursor
        return self.reached(position) if cursor is None else cursor.reached(position)

    def read(self, at: int) -> Reading:
        fold, snapshots = self._current
        with fold.lock:
            reading = Reading(snapshots.take(at), self.store, fold.position, fold.applied)
        cursor = self.store.cursor
        if cursor is None or cursor.progress.position >= reading.position:
            return reading
        stored = cursor.reached(reading.position)
        with contextlib.suppress(TimeoutError):
            stored.result(_STORE_PATIENCE_SECONDS)
        stored.cancel()
        position, applied, _ = cursor.progress
        if position >= reading.position:
            return reading
        # What is worked out from too few edges must not be remembered for later queries.
        private = dataclasses.replace(reading.snapshot, kept_alive=None, memo={})
        return Reading(private, self.store, position, applied, reading.position - position)

    def catch_up(self, stopped: Callable[[], bool] = lambda: False) -> None:
        """Folds all that the journal holds. For the fold's thread, or instead of it."""
        wanted = self.journal.position
        while not stopped() and self.fold.position < wanted:
            batch = self.journal.read_after(self.fold.position, _BATCH_FACTS, _BATCH_BYTES)
            self._apply_or_isolate(batch)
            if self.journal.position - self.fold.position < _BATCH_FACTS:
                self.rebuilding = False
            self._waiters.release(self.fold.position)
            if self.store.cursor is not None:
                self.store.cursor.notify()

    def _open(self) -> None:
        fold = Fold(self.journal, self._rules)
        self.store.follow(fold)
        self._current = (fold, Snapshots(fold))

    def _reopen(self) -> None:
        self.fold.close()
        self._open()

    def _apply_or_isolate(self, batch: list[StoredFact]) -> None:
        """A fact that breaks the fold is found by halving, and quarantined."""
        try:
            self.fold.apply(batch)
        except (sqlite3.OperationalError, MemoryError):
            raise  # the machine's trouble, not the fact's
        except Exception as error:
            if type(error) is sqlite3.DatabaseError:
                raise
            log.exception("fold_failed", first=batch[0].position, last=batch[-1].position)
            self._reopen()
            if len(batch) > 1:
                self._apply_or_isolate(batch[: len(batch) // 2])
                self._apply_or_isolate(batch[len(batch) // 2 :])
                return
            self.fold.apply(batch, refuse=f"folding it raised {type(error).__name__}")
        self.store.follow(self.fold)
        self.fold.publish()

    def _run(self) -> None:
        lower_priority()
        # Asked before each wait, as the call to wake from `close` may have been cleared below.
        while not self._stopping.is_set():
            self._wake.wait()
            if self._stopping.is_set():
                return
            self._awaited.wait(_REST_SECONDS)
            self._awaited.clear()
            self._wake.clear()
            try:
                if self.failure:
                    self._reopen()
                self.catch_up(self._stopping.is_set)
                self.failure = None
            except (sqlite3.Error, OSError, MemoryError, UnavailableError) as error:
                self.failure = str(error) or type(error).__name__
                log.error("fold_stalled", cause=self.failure)
                self._stopping.wait(_RETRY_SECONDS)
                self._wake.set()
