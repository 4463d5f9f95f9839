"""A node's SQL service: takes scripts in, and keeps their lineage in step with the schemas."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from prometheus_client import CollectorRegistry, Gauge

from lineage_mesh.api.access.visits import note_receipt
from lineage_mesh.api.process import in_background
from lineage_mesh.api.queries import now
from lineage_mesh.model.answers import SqlReceipt
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.requests import SqlScript
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import RawEvent
from regional_node.collectors.collected import Remark
from regional_node.collectors.sql.facets import Facet
from regional_node.collectors.sql.follower import Follower
from regional_node.collectors.sql.graph_schemas import GraphSchemas
from regional_node.collectors.sql.ledger import Ledger
from regional_node.collectors.sql.pool import ParserPool
from regional_node.collectors.sql.receipts import Tally, outcome_of
from regional_node.collectors.sql.recording import Commit, Recorder
from regional_node.collectors.sql.resolving import Outcome, Resolving
from regional_node.collectors.sql.scripts import Script
from regional_node.collectors.sql.settings import SqlSettings

_SLICE_SCRIPTS = 1024
_FOLD_SECONDS = 2.0


class SqlService:
    """Other collectors may use `pool`, and `schemas`, for SQL of their own."""

    def __init__(
        self, settings: SqlSettings, graph: LiveGraph, commit: Commit, registry: CollectorRegistry
    ) -> None:
        self._graph = graph
        self.parses_facets = settings.parse_facets
        # Raises if the caller may not store these.
        self.vet: Callable[[Sequence[Outcome]], Awaitable[None]] | None = None
        self.pool = ParserPool(settings, registry)
        self.schemas = GraphSchemas(graph)
        self.ledger = Ledger(graph.journal)
        self.resolving = Resolving(self.pool, self.schemas, self.ledger)
        self.recorder = Recorder(graph.journal, self.ledger, commit)
        parts = (self.schemas, self.ledger, self.resolving, self.recorder)
        self.follower = Follower(graph, *parts, self._count, parse_facets=settings.parse_facets)
        backlog = Gauge("lineage_sql_backlog", "Stored scripts that wait to be resolved.", registry=registry)
        backlog.set_function(lambda: self.follower.backlog)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with in_background(self.follower.run):
                yield
        finally:
            await self.pool.close()
            async with self.recorder.lock:
                self.ledger.close()
                self.schemas.close()

    def facets_stored(self, count: int) -> None:
        self.follower.unparsed += count * self.parses_facets

    async def ingest(self, scripts: Sequence[SqlScript | InvalidInputError]) -> SqlReceipt:
        """If it raises, some may be stored. An error in the list stands for a script that was unreadable."""
        tally, arrival = Tally(), now()
        accepted = await asyncio.to_thread(self._check, scripts, arrival, tally)
        outcomes: list[Outcome] = []
        repeats: set[bytes] = set()
        for start in range(0, len(accepted), _SLICE_SCRIPTS):
            part = [script for _, script in accepted[start : start + _SLICE_SCRIPTS]]
            outcomes += await self._store(part, repeats)
        if any(each.made.teaches for each in outcomes):
            await self._update(outcomes)
        self._count(outcomes, "request")
        seen: set[bytes] = set()
        for (index, script), outcome in zip(accepted, outcomes, strict=True):
            is_repeat = script.origin in repeats or script.origin in seen
            tally.add(index, script.statements(outcome.parsed), script.setup_lines, is_repeat=is_repeat)
            seen.add(script.origin)
        receipt = tally.receipt(self._graph.journal.fact_count)
        note_receipt(receipt.accepted, receipt.rejected)
        return receipt

    async def preview(self, events: Sequence[RawEvent]) -> list[Outcome]:
        """What the SQL in these events would yield, were they stored."""
        return await self.follower.resolve(events) if events and self.parses_facets else []

    async def let_schemas_catch_up(self) -> None:
        """Waits briefly for the graph to show what has been stored."""
        graph = self._graph
        if graph.fold.position < graph.journal.position and not graph.failure:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(
                    asyncio.wrap_future(graph.reached(graph.journal.position)), _FOLD_SECONDS
                )

    def _check(
        self, scripts: Sequence[SqlScript | InvalidInputError], arrival: int, tally: Tally
    ) -> list[tuple[int, Script]]:
        accepted, versions = [], set()
        for index, given in enumerate(scripts):
            remarks: list[Remark] = []
            try:
                if isinstance(given, InvalidInputError):
                    raise given
                self.pool.check_size(len(given.sql) + len(given.setup))
                script = Script.received(given, arrival, index, remarks)
                if script.file:
                    version = (*script.file[:2], script.raw.event_time)
                    if version in versions:
                        raise InvalidInputError("is an earlier script's too, with the same time", field="job")
                    versions.add(version)
            except InvalidInputError as error:
                tally.refuse(index, error.detached())
            else:
                accepted.append((index, script))
                tally.remark(index, remarks)
        return accepted

    async def _store(self, scripts: Sequence[Script], repeats: set[bytes]) -> list[Outcome]:
        # A schema that the graph does not show yet only makes the script be resolved again.
        await self.let_schemas_catch_up()
        # A file that is not recognised becomes a new version, even of one that has been retracted.
        may_repeat = self._graph.journal.retracted and any(each.file for each in scripts)
        if may_repeat and self.follower.is_catching_up and (gaps := await self.follower.settled()):
            raise UnavailableError(gaps[0].subject)
        repeats.update(await asyncio.to_thread(self._unchanged, scripts))
        outcomes = await self.resolving.resolve(scripts)
        if self.vet:
            await self.vet(outcomes)
        new = {
            each.work.origin: each
            for each in outcomes
            if each.work.origin not in repeats and (each.made.observations or each.work.file)
        }
        fresh = await self.recorder.add(list(new.values()))
        repeats.update(origin for origin, is_fresh in zip(new, fresh, strict=True) if not is_fresh)
        return outcomes

    def _unchanged(self, scripts: Sequence[Script]) -> list[bytes]:
        return [
            each.origin
            for each in scripts
            if each.file and self.ledger.recognise(each.file, each.raw.event_time, exactly=each.is_timed)
        ]

    async def _update(self, outcomes: list[Outcome]) -> None:
        """So that the receipt does not list as unresolved what a schema later in the request has settled."""
        doubted = [
            index
            for index, each in enumerate(outcomes)
            if any(outcome_of(statement) == "unresolved" for statement in each.parsed.lineage.statements)
        ]
        if doubted and not await self.follower.settled():
            again = await self.resolving.resolve([outcomes[index].work for index in doubted])
            for index, outcome in zip(doubted, again, strict=True):
                outcomes[index] = outcome

    def _count(self, outcomes: Sequence[Outcome], cause: str) -> None:
        sources = (it for it in outcomes if not (isinstance(it.work, Facet) and it.work.only_checks))
        self.pool.count(cause, (each.parsed.lineage for each in sources))
