"""Asks one live catalog, in its own thread: about everything at intervals, and about new names at once."""

import contextlib
import queue
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import structlog

from catalog_resolver.descriptions import Describer, Said
from catalog_resolver.protocol import Catalog, CatalogError, CatalogSettings, Table
from catalog_resolver.recorder import BATCH, Recorder, StoppedError
from catalog_resolver.registry import backend
from lineage_mesh.api.queries import now
from lineage_mesh.model.batching import batched
from lineage_mesh.model.errors import LineageError
from lineage_mesh.model.facts import Alias, CatalogHealth, CatalogTable, Name
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.precedence import give_way, lower_priority

_NEW_NAMES_SECONDS = 0.2
_LONGEST_BACKOFF_SECONDS = 60.0
_HEALTH_MICROSECONDS = 60_000_000
# A cause may name hosts and accounts, which stay in their region.
_SHIPPED_FAILURE = "it fails; the status of its region's node has the cause"

log = structlog.get_logger()


@dataclass
class Outcome:
    changes: int = 0
    failures: list[str] = field(default_factory=list)

    @property
    def failure(self) -> str:
        more = f"; and {len(self.failures) - 1} more" * (len(self.failures) > 1)
        return self.failures[0] + more if self.failures else ""


class Poller:
    def __init__(self, settings: CatalogSettings, graph: LiveGraph, recorder: Recorder) -> None:
        self.settings = settings
        self.failures = 0
        self._graph = graph
        self._recorder = recorder
        self._describer = Describer(settings, graph.fold.assets.rules)
        self._requests: queue.SimpleQueue[tuple[Sequence[Name] | None, Future[Outcome]]] = queue.SimpleQueue()
        self._awaiting_refresh: list[Future[Outcome]] = []
        self._closing = contextlib.ExitStack()
        self._due = 0.0
        self._backoff = 0.0  # not zero while the whole catalog fails
        # Each of the graph's names is asked about once, and then at each refresh. So misses are cached too.
        self._known_names = 0
        self._databases: set[str] = set()
        self._looked_up: set[str] = set()  # during this refresh, so that its scan does not undo them
        recorded = recorder.health() or CatalogHealth("", "")
        self.health = CatalogHealth(settings.region, settings.type, recorded.tables, recorded.answered)

    def start(self) -> None:
        # A daemon, as a call to a silent catalog must not keep the process from ending.
        threading.Thread(target=self._run, name=f"catalog {self.settings.name}", daemon=True).start()

    def stop(self) -> None:
        self._recorder.stop()

    def ask(self, names: Sequence[Name] | None) -> Future[Outcome]:
        """About these names, or about everything. Done once the answers are folded."""
        future: Future[Outcome] = Future()
        future.set_running_or_notify_cancel()
        self._requests.put((names, future))
        if self._recorder.stopped.is_set():
            self._refuse_requests()
        return future

    @cached_property
    def _catalog(self) -> Catalog:
        """Made where it is first used, so that a plug-in which cannot start is only a failing catalog."""
        return self._closing.enter_context(contextlib.closing(backend(self.settings.type)(self.settings)))

    def _run(self) -> None:
        lower_priority()
        with contextlib.suppress(StoppedError), self._closing:
            while not self._recorder.stopped.is_set():
                self._recorder.catch_up()
                if self._awaiting_refresh or time.monotonic() >= self._due:
                    self._refresh()
                else:
                    self._serve_urgent(min(_NEW_NAMES_SECONDS, self._due - time.monotonic()))
        for future in self._awaiting_refresh:
            self._requests.put((None, future))
        self._refuse_requests()

    def _refuse_requests(self) -> None:
        with contextlib.suppress(queue.Empty):
            while True:
                self._requests.get_nowait()[1].set_result(
                    Outcome(0, ["its settings have changed; ask again"])
                )

    def _serve_urgent(self, patience: float = 0.0) -> None:
        with contextlib.suppress(queue.Empty):
            while True:
                names, future = self._requests.get(timeout=max(0.0, patience))
                patience = 0.0
                if names is None:
                    self._awaiting_refresh.append(future)
                    continue
                outcome = Outcome()
                try:
                    self._look_up_now(names, outcome)
                finally:
                    future.set_result(outcome)
        if not self._backoff:
            self._look_up_now(self._new_names(), Outcome())

    def _look_up_now(self, names: Iterable[Name], outcome: Outcome) -> None:
        try:
            self._look_up(names, outcome)
        except StoppedError:
            raise
        except Exception as error:
            outcome.failures.append(self._cause(error))
            self._back_off()
            self._report(outcome.failure)
        else:
            if outcome.changes:
                self.health = msgspec.structs.replace(self.health, tables=self._recorder.table_count())
        self.failures += bool(outcome.failures)

    def _refresh(self) -> None:
        began, outcome, awaited = now(), Outcome(), len(self._awaiting_refresh)
        self._report(self.health.failure)  # so that the aggregator knows of it before its first answer
        try:
            self._read_everything(outcome)
        except StoppedError:
            raise
        except Exception as error:
            outcome.failures.insert(0, self._cause(error))
            self._back_off()
        else:
            self._backoff, self._due = 0.0, time.monotonic() + self.settings.refresh_seconds
        self.failures += bool(outcome.failures)
        self._report(outcome.failure, None if outcome.failures else began)
        if outcome.changes:
            log.info("catalog_changed", catalog=self.settings.name, changes=outcome.changes)
        for _ in range(awaited):
            self._awaiting_refresh.pop(0).set_result(outcome)

    def _read_everything(self, outcome: Outcome) -> None:
        held = self._recorder.held()
        outcome.changes += self._recorder.forget(
            [key for key, it in held.items() if not self._describer.covers(it)]
        )
        self._looked_up.clear()
        self._known_names = 0
        databases = [each for each in self._catalog.databases() if self.settings.selects(each.name)]
        self._databases = {each.name for each in databases}
        gone = dict.fromkeys(key for key, statement in held.items() if isinstance(statement, Alias))
        outcome.changes += self._recorder.record({**gone, **self._describer.links(databases)})
        if self.settings.scan:
            self._known_names = len(self._graph.fold.stitching.shown_as)
        unseen, named = self._held_tables(), list(self._new_names())
        for database in databases if self.settings.scan else ():
            with self._database(database.name, outcome):
                described = self._described(database.name, self._catalog.scan(database.name))
                for batch in batched(described, BATCH):
                    fresh = {key: said for key, said in batch if key not in self._looked_up}
                    outcome.changes += self._recorder.record(fresh)
                    for key, _ in batch:
                        unseen.pop(key, None)
                    self._serve_urgent()
        # A listing may skip a table while others come and go, so only a lookup can tell that it is gone.
        self._look_up([*unseen.values(), *named], outcome)

    def _look_up(self, names: Iterable[Name], outcome: Outcome) -> None:
        by_database: dict[str, dict[str, str]] = {}
        for name in names:
            if found := self._split(name):
                by_database.setdefault(found[0], {}).setdefault(self._describer.key(*found), found[1])
        for database, tables in by_database.items():
            with self._database(database, outcome):
                for batch in batched(tables, BATCH):
                    answers: dict[str, Said | None] = dict.fromkeys(batch)
                    asked = [tables[key] for key in batch]
                    answers.update(self._described(database, self._catalog.lookup(database, asked)))
                    outcome.changes += self._recorder.record(answers)
                    self._looked_up.update(batch)

    def _split(self, name: Name) -> tuple[str, str] | None:
        """A known table is asked for as the catalog spells it, or the answer might be that it is gone."""
        held = self._recorder.statement(self._describer.key_of(name))
        if isinstance(held, CatalogTable):
            respelled = Name(name.namespace, held.name.name, name.region)
            return self._describer.split(respelled, [held.database])
        return self._describer.split(name, self._databases)

    def _described(self, database: str, tables: Iterable[Table]) -> Iterator[tuple[str, Said]]:
        for table in tables:
            give_way()
            if self._recorder.stopped.is_set():
                raise StoppedError
            if said := self._describer.table(database, table):
                yield self._describer.key(database, table.name), said

    @contextlib.contextmanager
    def _database(self, name: str, outcome: Outcome) -> Iterator[None]:
        """One that cannot be read keeps its last answers, and does not stop the others."""
        try:
            yield
        except CatalogError as error:
            if error.transient:
                raise
            if (failure := f"database {name}: {error}") not in outcome.failures:
                outcome.failures.append(failure)

    def _held_tables(self) -> dict[str, Name]:
        return {key: it.name for key, it in self._recorder.held().items() if isinstance(it, CatalogTable)}

    def _new_names(self) -> Iterator[Name]:
        fold = self._graph.fold
        first, self._known_names = self._known_names, len(fold.stitching.shown_as)
        for asset in range(first, self._known_names):
            region, namespace, name = fold.assets.key(asset)
            if not self._recorder.statement(name):
                yield Name(namespace, name, region)

    def _back_off(self) -> None:
        self._backoff = min(2 * self._backoff or 1.0, _LONGEST_BACKOFF_SECONDS, self.settings.refresh_seconds)
        self._due = time.monotonic() + self._backoff

    def _cause(self, error: Exception) -> str:
        if isinstance(error, LineageError):
            return str(error)
        log.exception("catalog_backend_raised", catalog=self.settings.name)
        return f"its back end raised {type(error).__name__}: {error}"

    def _report(self, failure: str, answered: int | None = None) -> None:
        if failure != self.health.failure:
            report = log.warning if failure else log.info
            report(
                "catalog_failing" if failure else "catalog_recovered",
                catalog=self.settings.name,
                cause=failure,
            )
        replace, tables = msgspec.structs.replace, self._recorder.table_count()
        self.health = replace(
            self.health, tables=tables, answered=answered or self.health.answered, failure=failure
        )
        shipped = replace(self.health, failure=failure and _SHIPPED_FAILURE)
        recorded = self._recorder.health()
        is_recent = recorded and (shipped.answered or 0) - (recorded.answered or 0) < _HEALTH_MICROSECONDS
        if not (recorded and is_recent and replace(recorded, answered=shipped.answered) == shipped):
            with contextlib.suppress(LineageError):  # a full disk is reported elsewhere
                self._recorder.record_health(shipped)
