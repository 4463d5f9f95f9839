"""Takes events in, whatever their transport: collect, commit in groups, and answer with a receipt."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import compress
from typing import NamedTuple, TypeVar

import msgspec
import structlog
from prometheus_client import CollectorRegistry, Counter

from lineage_mesh.analysis import admission
from lineage_mesh.analysis.view import View
from lineage_mesh.api.access.visits import audited_changes, note_receipt, read_scope, write_scope
from lineage_mesh.api.metrics import start_at_zero
from lineage_mesh.api.queries import Queries, now
from lineage_mesh.api.redaction import without_quotations
from lineage_mesh.model.access import Scope
from lineage_mesh.model.answers import Gap, Problem, Receipt
from lineage_mesh.model.errors import SCOPE, ForbiddenError, InvalidInputError, LineageError, UnavailableError
from lineage_mesh.model.facts import Name
from lineage_mesh.store.journal import Entry
from regional_node.collectors import declared
from regional_node.collectors.dbt.service import DbtService
from regional_node.collectors.openlineage.events import WITH_SQL, OpenLineageCollector
from regional_node.collectors.sql.service import SqlService
from regional_node.collectors.sql.settings import SqlSettings
from regional_node.collectors.traces.service import TraceService
from regional_node.collectors.traces.settings import TraceSettings
from regional_node.write_scopes import WriteScopes, note_entries, written_by_sql, written_in, written_with

T = TypeVar("T")

# Less than this is quicker to read on the event loop than to hand to a thread.
_INLINE_BYTES = 64 << 10
_SLICE_BYTES = 2 << 20
_SLICE_EVENTS = 512
# Ingest pauses briefly when the graph is this many facts behind, so that queries need not wait long.
_BACKLOG_FACTS = 4096
_BACKLOG_SECONDS = 1.0
_LISTED_WARNINGS = 1000

log = structlog.get_logger()


class _Collected(NamedTuple):
    entries: list[Entry]
    errors: list[Problem]
    warnings: list[Problem]


class Intake:
    """Bounds the memory that requests hold at once."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._held = 0

    @contextlib.contextmanager
    def request(self) -> Iterator[Callable[[int], None]]:
        """Gives a function that reserves more bytes. A lone request is never refused."""
        own = 0

        def reserve(size: int) -> None:
            nonlocal own
            if self._held + size > self._limit and self._held > own:
                raise UnavailableError("the node is overloaded; try again shortly")
            own += size
            self._held += size

        try:
            yield reserve
        finally:
            self._held -= own


class Ingest:
    def __init__(
        self,
        queries: Queries,
        registry: CollectorRegistry,
        max_pending: int,
        on_commit: Callable[[], None],
        sql: SqlSettings | None = None,
        traces: TraceSettings | None = None,
    ) -> None:
        self._queries = queries
        self._graph = queries.graph
        self._journal = queries.graph.journal
        self._on_commit = on_commit
        self.intake = Intake(max_pending)
        self._collector = OpenLineageCollector(checks_sql=True)
        self._parser = ThreadPoolExecutor(2, "collect")
        self._writer = ThreadPoolExecutor(1, "journal")
        self._waiting: list[tuple[Sequence[Entry], asyncio.Future[list[bool]]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._declaring = asyncio.Lock()
        self._items = Counter(
            "lineage_ingested_items",
            "Events and declared edges received.",
            ["kind", "outcome"],
            registry=registry,
        )
        start_at_zero(self._items, ("openlineage", "dbt", "declared"), ("stored", "duplicate", "rejected"))
        self.sql = SqlService(sql or SqlSettings(), self._graph, self.commit, registry)
        self.dbt = DbtService(self._graph, self.commit, self.sql)
        self.traces = TraceService(traces or TraceSettings(), self._graph, self.commit, self.sql, registry)
        self._scopes = WriteScopes(queries)
        self.sql.vet, self.dbt.vet = self._scopes.vet_sql, self._scopes.vet_projects
        self.traces.vet = self._scopes.vet_spans

    async def close(self) -> None:
        if self._committing is not None:
            await self._committing
        self._parser.shutdown()
        self._writer.shutdown()

    async def offload(self, size: int, work: Callable[[], T]) -> T:
        """Does work on `size` bytes without holding up the event loop."""
        return work() if size < _INLINE_BYTES else await asyncio.wrap_future(self._parser.submit(work))

    async def events(self, events: Sequence[bytes | msgspec.Raw]) -> Receipt:
        """Stores OpenLineage events. If it raises, some may be stored; sending them again is harmless."""
        errors: list[Problem] = []
        warnings: list[Problem] = []
        fresh: list[bool] = []
        for indices, size in _slices(events):
            collected = await self.offload(size, partial(self._collect, events, indices))
            if scope := write_scope():
                collected = await self._within(scope, collected, indices)
            fresh += await self.commit(collected.entries)
            errors += collected.errors
            warnings += collected.warnings[: _LISTED_WARNINGS - len(warnings)]
        return self._receipt("openlineage", len(fresh), fresh.count(False), errors, warnings)

    async def artifacts(
        self, artifacts: Sequence[bytes], namespace: str | None, job_namespace: str | None
    ) -> Receipt:
        """Stores dbt's artifacts. If it raises, some may be stored; sending them again is harmless."""
        accepted, duplicates, errors, warnings = await self.dbt.ingest(artifacts, namespace, job_namespace)
        return self._receipt("dbt", accepted, duplicates, errors, warnings[:_LISTED_WARNINGS])

    async def settled(self) -> list[Gap]:
        """Waits for the facts that acknowledged input has yet to yield, or says that they are missing."""
        return await self.dbt.settled() + await self.sql.follower.settled()

    async def declare(self, raw: bytes) -> Receipt:
        """Stores declared edges, but for those that are malformed or would close a cycle."""
        request = await self.offload(len(raw), lambda: declared.read(raw, self._journal.region, now()))
        warnings = [Problem(0, *remark) for remark in request.remarks]
        # One at a time, or two declarations could each close half of a cycle.
        async with self._declaring:
            try:
                cycles = {} if request.allow_cycles else await self._cycles(request)
            except UnavailableError as error:
                if self._graph.store.cursor is None:
                    raise
                # Ingest does not depend on a graph database being up.
                cycles = {}
                warnings.append(Problem(0, "edges", f"stored without a check for cycles: {error}"))
            admitted = [index for index in request.edges if index not in cycles]
            fresh = True
            if admitted or (request.complete and not request.edges and not request.errors):
                ended = await self._declared_targets(request) if request.complete else []
                entry = await self.offload(
                    len(raw), lambda: declared.to_journal(request, admitted, now(), ended)
                )
                if write_scope():
                    written = await self.offload(len(raw), lambda: written_in(entry))
                    await self._scopes.vet([written_with(written, set(ended))])
                [fresh] = await self.commit([entry])
        refusals = [
            Problem(index, f"edges[{index}]", f"would close the cycle {cycle}; set allow_cycles to accept it")
            for index, cycle in cycles.items()
        ]
        errors = sorted(request.errors + refusals, key=lambda problem: problem.index)
        if errors and admitted:
            reason = (
                "the accepted edges replace this job's earlier ones into their targets, so send all again"
            )
            warnings.append(Problem(errors[0].index, "edges", reason))
        return self._receipt("declared", len(admitted), 0 if fresh else len(admitted), errors, warnings)

    async def _within(self, scope: Scope, collected: _Collected, indices: range) -> _Collected:
        """Rejects the events that write outside the scope, be it by the SQL in their facets."""
        entries, errors, warnings = collected
        writes = await asyncio.to_thread(self._scopes.written_by_events, entries)
        with_sql = [entry.raw for entry in entries if entry.raw and entry.raw.format == WITH_SQL]
        parsed = {each.work.origin: written_by_sql(each) for each in await self.sql.preview(with_sql)}
        for entry, written in zip(entries, writes, strict=True):
            if entry.raw and entry.raw.origin in parsed:
                written.assets.extend(parsed[entry.raw.origin].assets)
        refusals = await self._scopes.refusals(scope, writes)
        read = sorted({*indices} - {problem.index for problem in errors})
        errors += [Problem(index, SCOPE, it) for index, it in zip(read, refusals, strict=True) if it]
        kept = [entry for entry, refusal in zip(entries, refusals, strict=True) if not refusal]
        return _Collected(kept, sorted(errors, key=lambda problem: problem.index), warnings)

    async def _declared_targets(self, request: declared.Declared) -> list[Name]:
        targets = partial(admission.declared_targets, region=self._journal.region, job=request.job)
        try:
            await self._queries.require_caught_up()
            return await self._queries.ask_unscoped(lambda view: targets(view.fold, view.in_force))
        except UnavailableError:
            if self._graph.store.cursor is None:
                raise
            # Only the store knows which dropped targets still have their edges, so those are kept.
            return await self._queries.ask_fold(lambda snapshot: targets(snapshot.fold, snapshot.in_force))

    async def _cycles(self, request: declared.Declared) -> dict[int, str]:
        indices = [
            index for index, edge in request.edges.items() if edge.source.column and edge.target.column
        ]
        if not indices:
            return {}
        await self._queries.require_caught_up()
        region = self._journal.region

        discreet = read_scope() is not None

        def find(view: View) -> dict[int, str]:
            targets = None if request.complete else [edge.target for edge in request.edges.values()]
            admission.forget_replaced(view, region, request.job, request.run_id, targets)
            return admission.find_cycles(
                view, region, [request.edges[index] for index in indices], discreet=discreet
            )

        cycles = await self._queries.ask_unscoped(find)
        return {indices[number]: cycle for number, cycle in cycles.items()}

    def _collect(self, events: Sequence[bytes | msgspec.Raw], indices: range) -> _Collected:
        collected, arrival = _Collected([], [], []), now()
        for index in indices:
            try:
                entry, remarks = self._collector.collect(bytes(events[index]), arrival)
            except InvalidInputError as error:
                collected.errors.append(Problem(index, error.field or "event", error.message))
            except Exception as error:
                log.exception("collector_failed")
                collected.errors.append(
                    Problem(index, "event", f"could not be read ({type(error).__name__})")
                )
            else:
                collected.entries.append(entry)
                collected.warnings.extend(Problem(index, *remark) for remark in remarks)
        return collected

    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        if not entries:
            return []
        if changes := audited_changes():
            note_entries(changes, entries)
        done: asyncio.Future[list[bool]] = asyncio.get_running_loop().create_future()
        self._waiting.append((entries, done))
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._commit_groups())
        return await done

    async def _commit_groups(self) -> None:
        """Whatever arrives during one fsync shares the next."""
        while self._waiting:
            await self._let_graph_catch_up()
            group, self._waiting = self._waiting, []
            entries = [entry for some, _ in group for entry in some]
            try:
                fresh = iter(await asyncio.wrap_future(self._writer.submit(self._journal.append, entries)))
            except Exception as error:
                log.error("journal_write_failed", cause=str(error))
                for _, done in group:
                    if not done.done():
                        done.set_exception(error)
                continue
            for some, done in group:
                result = [next(fresh) for _ in some]
                stored = (entry.raw for entry in compress(some, result))
                self.sql.facets_stored(sum(raw.format == WITH_SQL for raw in stored if raw))
                if not done.done():
                    done.set_result(result)
            self._graph.notify()
            self._on_commit()

    async def _let_graph_catch_up(self) -> None:
        wanted = self._journal.position - _BACKLOG_FACTS
        if self._graph.rebuilding:
            return
        if wanted - 4 * _BACKLOG_FACTS < self._graph.fold.position < wanted and not self._graph.failure:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(self._graph.reached(wanted)), _BACKLOG_SECONDS)

    def _receipt(
        self, kind: str, accepted: int, duplicates: int, errors: list[Problem], warnings: list[Problem]
    ) -> Receipt:
        note_receipt(accepted, len(errors), (problem.field == SCOPE for problem in errors))
        for outcome, count in (
            ("stored", accepted - duplicates),
            ("duplicate", duplicates),
            ("rejected", len(errors)),
        ):
            if count:
                self._items.labels(kind, outcome).inc(count)
        for event, problems in (("input_rejected", errors), ("input_partly_used", warnings)):
            if problems:
                log.warning(
                    event,
                    kind=kind,
                    count=len(problems),
                    field=problems[0].field,
                    reason=without_quotations(problems[0].reason),
                )
        return Receipt(
            accepted=accepted,
            rejected=len(errors),
            duplicates=duplicates,
            errors=tuple(errors),
            warnings=tuple(warnings),
            position=self._journal.fact_count,
        )


def _slices(events: Sequence[bytes | msgspec.Raw]) -> Iterator[tuple[range, int]]:
    start = size = 0
    for stop, event in enumerate(events, 1):
        size += len(event)
        if size >= _SLICE_BYTES or stop - start >= _SLICE_EVENTS or stop == len(events):
            yield range(start, stop), size
            start, size = stop, 0


def first_error(receipt: Receipt) -> LineageError:
    problem = receipt.errors[0]
    more = f" (and {receipt.rejected - 1} more rejected)" if receipt.rejected > 1 else ""
    kind = ForbiddenError if problem.field == SCOPE else InvalidInputError
    return kind(problem.reason + more, field=problem.field)
