"""NebulaGraph as a cursor on the fold. Its own thread writes, so an outage holds up nothing else."""

import contextlib
import threading
import time
from concurrent.futures import Future
from typing import Self

import structlog
from tenacity import RetryCallState, Retrying, stop_when_event_set, wait_exponential

from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.nebula.changes import Changes
from lineage_mesh.store.nebula.errors import NebulaError, PassingError
from lineage_mesh.store.nebula.ledger import FILE_NAME, Ledger, Origin
from lineage_mesh.store.nebula.mirror import Mirror
from lineage_mesh.store.nebula.reader import NebulaReader
from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.space import Space
from lineage_mesh.store.protocol import GraphReader, Progress
from lineage_mesh.store.waiters import Waiters

_VERIFY_SECONDS = 2.0
_CLOSE_SECONDS = 5.0
_BACKOFF = wait_exponential(0.1, max=3.0)
_OPERATOR_SECONDS = 10.0  # between tries, for a failure that will not pass by itself
_EVERYONE = 2**63
_NOTHING = Progress(0, {})

log = structlog.get_logger()


class NebulaStore:
    name = "nebula"

    def __init__(self, sessions: Sessions, journal: Journal) -> None:
        self.progress = _NOTHING
        self._sessions = sessions
        self._ledger = Ledger(journal.path.with_name(FILE_NAME))
        self._mirror = Mirror(Space(sessions), self._ledger, journal.id)
        self._fold: Fold | None = None
        self._changes: Changes | None = None
        # Stands for one filling of the space; None until that is whole enough to answer from.
        self._filling: object | None = None
        self._lock = threading.Lock()
        self._waiters = Waiters()
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="nebula", daemon=True)

    @property
    def cursor(self) -> Self:
        return self

    def follow(self, fold: Fold) -> None:
        previous = self._fold
        if fold is previous:
            return
        self._fold = fold
        if previous is None:
            self._thread.start()
        elif not fold.incarnations.continues(previous.incarnations.current, previous.position):
            self._withdraw()
        self.notify()

    def notify(self) -> None:
        self._wake.set()

    def reached(self, position: int) -> Future[None]:
        future = self._waiters.add(position)
        self._release_waiters()
        return future

    def reader(self) -> GraphReader:
        filling, verified = self._filling, False

        def vouch() -> None:
            """An emptied space would answer without an error, and say that nothing depends on anything."""
            nonlocal verified
            if filling is None or filling is not self._filling:
                space = self._mirror.space.name
                raise NebulaError(
                    self.progress.failure or f"NebulaGraph space {space} is being brought up to date"
                )
            if not verified:
                self._mirror.verify()
                verified = True

        return NebulaReader(self._sessions, vouch)

    def close(self) -> None:
        self._stopping.set()
        self._wake.set()
        self._sessions.close()
        if self._fold is None:
            self._ledger.close()
        else:
            # It may be waiting for a server that hangs. Stopping at any point is safe.
            self._thread.join(_CLOSE_SECONDS)

    def _run(self) -> None:
        retrying = Retrying(
            stop=stop_when_event_set(self._stopping),
            wait=self._delay,
            sleep=self._pause,
            before_sleep=self._report,
            retry_error_callback=lambda _: None,
        )
        with contextlib.closing(self._ledger):
            retrying(self._keep_up)
        if self._changes is not None:
            self._changes.close()

    def _keep_up(self) -> None:
        attached = None
        verified_at = time.monotonic()
        while not self._stopping.is_set():
            self._wake.clear()
            changes = self._current_changes()
            progress = changes.look()
            incarnations = changes.fold.incarnations
            origin = Origin(incarnations.current, progress.position)
            if attached is not changes:
                self._mirror.attach(origin, incarnations.continues, self._start_over)
                attached = changes
            elif time.monotonic() - verified_at >= _VERIFY_SECONDS:
                self._mirror.verify()
                verified_at = time.monotonic()
            for _ in self._mirror.write(changes.subjects(), changes, origin):
                self._set_failure(None)
            changes.written()
            self._advance(changes.fold, progress)
            self._wake.wait(_VERIFY_SECONDS)

    def _current_changes(self) -> Changes:
        fold, old = self._fold, self._changes
        assert fold is not None
        if old is not None and old.fold is fold:
            return old
        self._changes = Changes(fold)
        if old is not None:
            old.close()
        return self._changes

    def _start_over(self) -> None:
        self._withdraw()
        self._current_changes().start_over()

    def _withdraw(self) -> None:
        with self._lock:
            self._filling = None
            self.progress = _NOTHING._replace(failure=self.progress.failure)

    def _advance(self, fold: Fold, progress: Progress) -> None:
        self._set_failure(None)
        with self._lock:
            if fold is self._fold:
                self._filling = self._filling or object()
                self.progress = progress
        self._release_waiters()

    def _report(self, state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        cause = str(error) if isinstance(error, NebulaError) else f"{type(error).__name__}: {error}"
        if cause != self.progress.failure:
            log.error(
                "store_stalled", cause=cause, exc_info=None if isinstance(error, NebulaError) else error
            )
        self._set_failure(cause)

    def _set_failure(self, cause: str | None) -> None:
        if cause is None and self.progress.failure is not None:
            log.info("store_resumed")
        with self._lock:
            self.progress = self.progress._replace(failure=cause)
        self._release_waiters()

    def _release_waiters(self) -> None:
        position, _, failure = self.progress
        self._waiters.release(_EVERYONE if failure else position)

    def _delay(self, state: RetryCallState) -> float:
        if self.progress.failure is None:
            state.attempt_number = 1  # it had recovered since the last failure
        passing = state.outcome is not None and isinstance(state.outcome.exception(), PassingError)
        return _BACKOFF(state) if passing else _OPERATOR_SECONDS

    def _pause(self, seconds: float) -> None:
        self._stopping.wait(seconds)
