"""The SQL work that no request waits for: facets, and scripts whose schemas have changed."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Sequence

import structlog
import zstandard

from lineage_mesh.model.answers import Gap
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import RawEvent
from regional_node.collectors.openlineage import events
from regional_node.collectors.sql import scripts
from regional_node.collectors.sql.facets import Facet
from regional_node.collectors.sql.graph_schemas import GraphSchemas
from regional_node.collectors.sql.ledger import Ledger
from regional_node.collectors.sql.recording import Recorder
from regional_node.collectors.sql.resolving import Outcome, Resolving
from regional_node.collectors.sql.work import Work

_REST_SECONDS = 0.25
_PATIENCE_SECONDS = 5.0
_BATCH = 512
_BATCH_BYTES = 2 << 20
_SPARE_RENEWALS = 8

log = structlog.get_logger()


class Follower:
    """A cursor on the journal's raw events, so what it has yet to do survives a crash."""

    def __init__(
        self,
        graph: LiveGraph,
        schemas: GraphSchemas,
        ledger: Ledger,
        resolving: Resolving,
        recorder: Recorder,
        count: Callable[[Sequence[Outcome], str], None],
        *,
        parse_facets: bool,
    ) -> None:
        self._graph = graph
        self._journal = graph.journal
        self._schemas = schemas
        self._ledger = ledger
        self._resolving = resolving
        self._recorder = recorder
        self._count = count
        self._formats = (scripts.FORMAT, events.WITH_SQL) if parse_facets else (scripts.FORMAT,)
        self._collector = events.OpenLineageCollector()
        self._inherited = self._journal.last_raw_event()  # these may have facts that the ledger lacks
        self._fold: Fold | None = None
        self._settled = -1  # the journal's position when the last finished pass began its last round
        self._began: float | None = None
        self._failure = ""
        self._awaited = asyncio.Event()
        self._next_pass = asyncio.Event()
        self.unparsed = 0  # facets that have come since the start

    @property
    def backlog(self) -> int:
        return self.unparsed + self._ledger.outdated_count

    @property
    def is_catching_up(self) -> bool:
        """Whether the ledger may lack scripts that were stored before the start."""
        return self._ledger.cursor < self._inherited

    async def settled(self) -> list[Gap]:
        """Waits for what the journal's present content leads to, or says that it is not done."""
        could_be_work = self.backlog or self._ledger.names or self.is_catching_up
        if not could_be_work or (self._settled == self._journal.position and not self.backlog):
            return []
        spent = 0.0 if self._began is None else time.monotonic() - self._began
        if spent < _PATIENCE_SECONDS and not self._failure:
            self._awaited.set()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._next_pass.wait(), _PATIENCE_SECONDS)
                return []
        cause = f": {self._failure}" if self._failure else ""
        return [Gap("sql_pending", f"{self.backlog or 'some'} stored scripts have yet to be resolved{cause}")]

    async def run(self) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._awaited.wait(), _REST_SECONDS)
            if not self._awaited.is_set() and self._settled == self._journal.position and not self.backlog:
                continue
            self._awaited.clear()
            this_pass, self._next_pass = self._next_pass, asyncio.Event()
            self._began = time.monotonic()
            try:
                await self._pass()
            except Exception as error:
                self._failure = str(error) or type(error).__name__
                raise
            self._began, self._failure = None, ""
            this_pass.set()

    async def _pass(self) -> None:
        await self._read_journal()
        renewals: Counter[bytes] = Counter()
        while True:
            position = self._journal.position
            await self._review()
            if not self._ledger.outdated_count:
                self._settled = position
                return
            await self._renew_outdated(renewals)

    async def _read_journal(self) -> None:
        async with self._recorder.lock:
            end = await asyncio.to_thread(self._journal.last_raw_event)
        while self._ledger.cursor < end:
            start = self._ledger.cursor
            first = start >= self._inherited
            stop = min(end if first else self._inherited, start + 16 * _BATCH)
            cursor, raws = await asyncio.to_thread(
                self._journal.raw_events_between, start, stop, self._formats, _BATCH, _BATCH_BYTES
            )
            noted = self._recorder.noted
            if wanted := [raw for raw in raws if raw.origin not in noted]:
                await self._folded()
                outcomes = await self.resolve(wanted)
                # A script was stored with facts of its own, and a pass that failed may have left some.
                facets_only = all(raw.format != scripts.FORMAT for raw in wanted)
                await self._recorder.renew(outcomes, first=first and facets_only and not self._failure)
                self._count(outcomes, "facet")
            await asyncio.to_thread(self._ledger.advance, cursor)
            noted.difference_update(raw.origin for raw in raws)
            self.unparsed -= first * sum(raw.format != scripts.FORMAT for raw in raws)

    async def _review(self) -> None:
        """Finds the scripts that would now be given other schemas."""
        if not self._ledger.names:
            return
        names, self._recorder.unreviewed = self._recorder.unreviewed, set()
        await self._folded()
        fold, self._fold = self._fold, None  # should this fail, all are reviewed next time

        def review() -> None:
            known, changed = self._ledger.names, self._schemas.changed()
            for name in names | (changed & known) if fold is self._graph.fold else list(known):
                self._ledger.review(name, self._schemas.history_by_key(name))

        await asyncio.to_thread(review)
        self._fold = self._graph.fold

    async def _renew_outdated(self, renewals: Counter[bytes]) -> None:
        origins = await asyncio.to_thread(self._ledger.outdated, _BATCH)
        # Without a cycle, a script changes at most once for each other one that does.
        limit = len(renewals) + _SPARE_RENEWALS
        restless = {origin for origin in origins if renewals[origin] > limit}
        if restless:
            log.warning("sql_schemas_do_not_settle", scripts=len(restless))
        raws = await asyncio.to_thread(self._journal.raw_events, [o for o in origins if o not in restless])
        outcomes = await self.resolve(raws)
        renewals.update(await self._recorder.renew(outcomes, known=True))
        self._count(outcomes, "again")
        if left := set(origins).difference(each.work.origin for each in outcomes):
            await asyncio.to_thread(self._ledger.let_be, list(left))

    async def resolve(self, raws: Sequence[RawEvent]) -> list[Outcome]:
        return await self._resolving.resolve(await asyncio.to_thread(self._works, raws))

    def _works(self, raws: Sequence[RawEvent]) -> list[Work]:
        decompressor = zstandard.ZstdDecompressor()
        works: list[Work] = []
        for raw in raws:
            try:
                text = decompressor.decompress(raw.zstd)
                is_script = raw.format == scripts.FORMAT
                works.append(
                    scripts.Script.stored(raw, text) if is_script else Facet(self._collector, raw, text)
                )
            except Exception:
                log.exception("stored_sql_unreadable", origin=raw.origin.hex())
        return works

    async def _folded(self) -> None:
        if self._graph.fold.position < self._journal.position:
            await asyncio.wrap_future(self._graph.reached(self._journal.position))
