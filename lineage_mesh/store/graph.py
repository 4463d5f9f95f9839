"""Keeps the fold and a graph store following the journal, and hands out consistent views of them."""

import contextlib
import dataclasses
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

import structlog

from lineage_mesh.model.errors import NotFoundError, UnavailableError
from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.snapshot import Snapshot, Snapshots
from lineage_mesh.store.journal import Journal, StoredFact
from lineage_mesh.store.precedence import lower_priority
from lineage_mesh.store.protocol import GraphStore, Progress
from lineage_mesh.store.waiters import Waiters

T = TypeVar("T")
_BATCH_FACTS = 2048
_BATCH_BYTES = 4 << 20
_RETRY_SECONDS = 2.0
# A batch costs less for each fact than a trickle does, so the fold rests unless someone is waiting.
_REST_SECONDS = 0.05
_STORE_PATIENCE_SECONDS = 2.0
_REBUILD_FACTS = 20_000
_EVERYONE = 2**63

log = structlog.get_logger()


class Reading(NamedTuple):
    """One moment of the graph, and the facts that it reflects."""

    snapshot: Snapshot
    store: GraphStore
    position: int
    applied: Mapping[bytes, tuple[str, int]]
    behind: int = 0  # facts that the answer should reflect and does not


class LiveGraph:
    def __init__(self, journal: Journal, rules: NamingRules, store: GraphStore) -> None:
        self.journal = journal
        self._rules = rules
        self.failure: str | None = None  # why the fold is not advancing
        self._wake = threading.Event()
        self._awaited = threading.Event()
        self._stopping = threading.Event()
        self._waiters = Waiters()
        self._thread = threading.Thread(target=self._run, name="fold", daemon=True)
        self._discards: deque[tuple[bytes, Future[None]]] = deque()
        self._amendments: deque[tuple[Fold, Callable[[], Any], Future[Any]]] = deque()
        self._editions = 0  # odd while the fold's file may be replaced
        self._open(Fold(journal, rules), store)
        # From a start far behind the journal until it has caught up. Nothing should wait for that.
        self.rebuilding = journal.position - self.fold.position > _REBUILD_FACTS

    @property
    def fold(self) -> Fold:
        return self._current[0]

    @property
    def store(self) -> GraphStore:
        return self._current[2]

    @property
    def progress(self) -> Progress:
        if self.store.cursor is None:
            fold = self.fold
            return Progress(fold.position, fold.applied, self.failure)
        progress = self.store.cursor.progress
        return progress._replace(failure=self.failure or progress.failure)

    @property
    def awaits_archive(self) -> bool:
        """Whether answers may be wrong until pruned runs have been folded again."""
        return self.fold.pruned.pending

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
        self._release_waiters()
        return future

    def shown(self, position: int) -> Future[None]:
        """Like `reached`, but also waits for the store, unless that is failing."""
        self._awaited.set()
        cursor = self.store.cursor
        return self.reached(position) if cursor is None else cursor.reached(position)

    def discard(self, log_id: bytes) -> Future[None]:
        """Drops a log from the journal, and folds the rest from the start."""
        done: Future[None] = Future()
        self._discards.append((log_id, done))
        self._wake.set()
        return done

    def amend(self, fold: Fold, work: Callable[[], T]) -> Future[T]:
        """Has the fold's thread change that fold between two batches. Without the thread, does so at once."""
        done: Future[T] = Future()
        self._amendments.append((fold, work, done))
        self._awaited.set()
        self._wake.set()
        if self._thread.ident is None:
            self._amend_next()
        return done

    @contextlib.contextmanager
    def steady(self) -> Iterator[None]:
        """Around a query, so that a graph which is being built again is not taken for the whole."""
        edition, partial = self._editions, self.rebuilding
        try:
            yield
        except NotFoundError as error:
            if partial:
                raise UnavailableError(f"the graph is being built again, and so far {error}") from None
            if (cause := self.failure) and self.fold.position < self.journal.position:
                raise UnavailableError(f"the graph is behind, and so far {error}; {cause}") from None
            raise
        finally:
            if edition % 2 or edition != self._editions:
                cause = f": {self.failure}" if self.failure else "; try again shortly"
                raise UnavailableError(f"the graph is being built again{cause}")

    def snapshot(self, at: int) -> Snapshot:
        """For what needs no edges: it does not wait for the store."""
        fold, snapshots, _ = self._current
        with fold.lock:
            return snapshots.take(at)

    def read(self, at: int) -> Reading:
        fold, snapshots, store = self._current
        with fold.lock:
            reading = Reading(snapshots.take(at), store, fold.position, fold.applied)
            if self.rebuilding:
                reading = reading._replace(behind=max(0, self.journal.position - fold.position))
        cursor = store.cursor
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
        return Reading(private, store, position, applied, reading.position - position)

    def catch_up(self, stopped: Callable[[], bool] = lambda: False) -> None:
        """Folds all that the journal holds. For the fold's thread, or instead of it."""
        wanted = self.journal.position
        while not stopped() and self.fold.position < wanted:
            batch = self.journal.read_after(self.fold.position, _BATCH_FACTS, _BATCH_BYTES)
            self._apply_or_isolate(batch)
            if self.fold.position >= wanted > self.journal.position - _BATCH_FACTS:
                self.rebuilding = False
            self._release_waiters()
            if self.store.cursor is not None:
                self.store.cursor.notify()

    def _release_waiters(self) -> None:
        """A discard can leave the journal shorter than what someone waits for."""
        position = self.fold.position
        shrunk = self._editions and position >= self.journal.position
        self._waiters.release(_EVERYONE if shrunk else position)

    def _open(self, fold: Fold, store: GraphStore) -> None:
        store.follow(fold)
        self._current = (fold, Snapshots(fold), store)

    def _reopen(self) -> None:
        """If the file has been started anew, its ids mean other things than the store's do."""
        old, store = self.fold, self.store
        old.close()
        fold = Fold(self.journal, self._rules)
        if not fold.incarnations.continues(old.incarnations.current, old.position):
            self._editions |= 1
            self.rebuilding = self.journal.position > 0
            if isinstance(store, EmbeddedStore):
                store.close()
                store = EmbeddedStore()
        self._open(fold, store)
        self._editions += self._editions % 2
        self._release_waiters()

    def _amend_next(self) -> None:
        fold, work, done = self._amendments.popleft()
        if not done.set_running_or_notify_cancel():
            return
        if fold is not self.fold:
            done.set_exception(UnavailableError("the graph has been opened again meanwhile"))
            return
        try:
            result = work()
            self.store.follow(fold)
            fold.publish()
        except Exception as error:
            done.set_exception(error)
            self._reopen()
        else:
            done.set_result(result)
        if self.store.cursor is not None:
            self.store.cursor.notify()

    def _discard_next(self) -> None:
        log_id, done = self._discards.popleft()
        if not done.set_running_or_notify_cancel():
            return
        try:
            if log_id in self.journal.heads:
                # A graph that is wrong in one log is better than none.
                self.journal.archive.require_newest()
                self.journal.discard(log_id)
                self._editions |= 1
        except Exception as error:
            done.set_exception(error)
        else:
            done.set_result(None)

    def _apply_or_isolate(self, batch: list[StoredFact]) -> None:
        """A fact that breaks the fold is found by halving, and quarantined."""
        try:
            self.fold.apply(batch)
        except (sqlite3.OperationalError, MemoryError, UnavailableError):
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
                while self._discards:
                    self._discard_next()
                if self.failure or self._editions % 2:
                    self._reopen()
                self.catch_up(lambda: self._stopping.is_set() or bool(self._discards))
                if self.failure:
                    log.info("fold_resumed")
                self.failure = None
                for _ in range(len(self._amendments)):
                    self._amend_next()
            except (sqlite3.Error, OSError, MemoryError, UnavailableError) as error:
                if (cause := str(error) or type(error).__name__) != self.failure:
                    log.error("fold_stalled", cause=cause)
                self.failure = cause
                self._stopping.wait(_RETRY_SECONDS)
                self._wake.set()
