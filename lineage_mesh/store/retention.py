"""One server's retention: archives, prunes and expires what is due, and brings pruned runs back."""

import contextlib
import sqlite3
import threading
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import TypeVar

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.facts import Observation
from lineage_mesh.model.history import Retained
from lineage_mesh.store.archive import parquet
from lineage_mesh.store.archive.mover import Mover, RawEvents
from lineage_mesh.store.fold.content_reader import ContentReader
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.pruned import InRegion, Wanted
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.records import StoredFact
from lineage_mesh.store.scan import facts_between, whole_fact
from lineage_mesh.store.sqlite import connect

T = TypeVar("T")
_RECALLED_AT_ONCE = 512
_POLL_SECONDS = 0.2
_LISTED_FAULTS = 20


class Retention:
    """Its calls block, and may come from any thread. They raise UnavailableError, having lost nothing."""

    def __init__(self, graph: LiveGraph, raw_events: RawEvents | None = None) -> None:
        self._graph = graph
        self._journal = graph.journal
        self._raw_events = raw_events
        self._moving, self._pruning = threading.Lock(), threading.Lock()
        self._stopping = threading.Event()

    def stop(self) -> None:
        """Returns once no call is under way."""
        self._stopping.set()
        with self._moving, self._pruning:
            pass

    def run(self, now: int, hot: int, keep: int) -> Retained:
        """`hot` and `keep` are lengths of time."""
        with self._moving:
            self._check_stopped()
            parquet.pyarrow()
            self._journal.archive.require_newest()
            mover, fold = Mover(self._journal, now, now - hot, self._check_stopped), self._graph.fold
            try:
                events = mover.move_events(self._raw_events) if self._raw_events else 0
                with contextlib.closing(ContentReader(fold.path)) as contents:
                    facts = mover.move_facts(contents, fold.position)
                return Retained(events, facts, self.prune(now - hot), mover.expire(now - keep))
            except sqlite3.Error as error:
                raise UnavailableError(f"cannot change the data folder: {error}") from None

    def check(self) -> list[str]:
        """Reads every segment, and says what is wrong."""
        archive, faults = self._journal.archive, []
        with self._moving:
            for segment in chain.from_iterable(archive.index.segments.values()):
                self._check_stopped()
                try:
                    archive.fetch(segment)
                except UnavailableError as error:
                    faults.append(str(error))
                    if len(faults) == _LISTED_FAULTS:
                        break
        return list(dict.fromkeys(faults))

    def hot_use(self) -> tuple[int, int, int]:
        """The raw events, facts and bytes in the data folder."""
        journal = self._journal
        with contextlib.closing(connect(journal.path)) as db:
            (events,) = db.execute("SELECT count(*) FROM raw_events WHERE origin != x''").fetchone()
            (facts,) = db.execute("SELECT count(*) FROM facts WHERE log != 0").fetchone()
        return events, facts, sum(path.stat().st_size for path in journal.path.parent.glob("*.db*"))

    def prune(self, cut: int) -> int:
        removed = writer = 0
        fold = self._graph.fold
        while writer < fold.writer_count and not self._graph.rebuilding:
            self.recall()
            with self._pruning:
                count, writer = self._amend(fold, partial(fold.prune, writer, cut))
            removed += count
        return removed

    def recall(self) -> None:
        """Folds the pruned runs that late facts have made matter, until none is wanted."""
        with self._pruning:
            while (fold := self._graph.fold).pruned.pending:
                self._recall(fold, self._amend(fold, fold.pruned.wanted))

    def _recall(self, fold: Fold, wanted: Wanted) -> None:
        batch: list[tuple[StoredFact, Observation, bytes]] = []
        corrected: set[InRegion] = set()
        for stored in facts_between(self._journal, 0, fold.position, self._check_stopped):
            fact, body = whole_fact(self._journal, stored)
            if isinstance(fact, Observation) and fact.job:
                job = (stored.log.region, fact.job)
                if job in wanted.jobs:
                    batch.append((stored, fact, body))
                if (job[0], fact.origin) in wanted.origins:
                    corrected.add(job)
            if len(batch) == _RECALLED_AT_ONCE:
                self._amend(fold, partial(fold.recall, batch))
                batch = []
        self._amend(fold, partial(fold.recall, batch))
        self._amend(fold, partial(fold.finish_recall, wanted, corrected))

    def _amend(self, fold: Fold, work: Callable[[], T]) -> T:
        self._check_stopped()
        done = self._graph.amend(fold, work)
        while True:
            with contextlib.suppress(TimeoutError):
                return done.result(_POLL_SECONDS)
            if (self._graph.failure or self._stopping.is_set()) and done.cancel():
                raise UnavailableError(self._graph.failure or "the server is stopping")

    def _check_stopped(self) -> None:
        if self._stopping.is_set():
            raise UnavailableError("the server is stopping")
