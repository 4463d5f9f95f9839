"""Carries out a correction, a batch of events at a time. One that is cut short can simply be run again."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence

import structlog
from msgspec.structs import replace

from lineage_mesh.api.process import in_background
from lineage_mesh.api.queries import Queries, now
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.facts import Derived, Retraction, Source, encode
from lineage_mesh.model.history import Corrected, Correction
from lineage_mesh.store.fold.content_reader import ContentReader
from lineage_mesh.store.fold.rulings import rulings_in
from lineage_mesh.store.journal import Entry
from lineage_mesh.store.sqlite import connect
from regional_node.corrections.remaking import Remade, Remaker
from regional_node.corrections.report import Report
from regional_node.corrections.selection import Selection, Stored
from regional_node.ingest import Ingest
from regional_node.raw_events import KINDS

_BATCH = 256
_REST_SECONDS = 1.0
_OF_MANY_JOBS = "speaks for all of its project's models; to retract it, also choose the kind dbt"

log = structlog.get_logger()


class Corrections:
    def __init__(self, queries: Queries, ingest: Ingest) -> None:
        self._queries = queries
        self._graph = queries.graph
        self._journal = queries.graph.journal
        self._ingest = ingest
        self._lock = asyncio.Lock()

    async def run(self, correction: Correction) -> Corrected:
        correction.check()
        stopped = threading.Event()

        def check_stopped() -> None:
            if stopped.is_set():
                raise UnavailableError("the correction was called off")

        # A caller that gives up stops it between two batches, not between facts and the notes about them.
        task = asyncio.create_task(self._run(correction, check_stopped))
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        try:
            return await asyncio.shield(task)
        finally:
            stopped.set()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with in_background(self._follow_rulings):
                yield
        finally:
            async with self._lock:
                pass

    async def _follow_rulings(self) -> None:
        """A restored node gets the retractions that came after its backup as facts, from an aggregator."""
        followed: object = None
        while True:
            rulings = self._graph.fold.rulings
            if rulings.revision and followed != (rulings, rulings.revision) and not self._graph.rebuilding:
                async with self._lock:
                    revision = rulings.revision
                    await asyncio.wrap_future(self._graph.reached(self._journal.position))
                    for retracted, origins in enumerate(await asyncio.to_thread(self._unheeded)):
                        if origins:
                            await self._write(origins, [], retract=bool(retracted))
                followed = (rulings, revision)
            await asyncio.sleep(_REST_SECONDS)

    def _unheeded(self) -> tuple[list[bytes], list[bytes]]:
        """The origins that are wrongly marked as retracted, and those that are wrongly not."""
        with contextlib.closing(connect(self._graph.fold.path)) as db:
            rulings, marked = rulings_in(db, self._journal.region), self._journal.retracted
        wrong = [origin for origin, retracted in rulings.items() if retracted != (origin in marked)]
        return [each for each in wrong if each in marked], [each for each in wrong if each not in marked]

    async def _run(self, correction: Correction, check_stopped: Callable[[], None]) -> Corrected:
        async with self._lock:
            await self._catch_up()
            rules, region = self._graph.fold.assets.rules, self._journal.region
            with contextlib.closing(ContentReader(self._graph.fold.path)) as contents:
                report = Report(region, rules, contents)
                remaker = Remaker(region, contents, self._ingest.sql, self._ingest.dbt)
                rounds = Selection(self._journal, rules, correction, check_stopped).rounds()
                while chosen := await asyncio.to_thread(next, rounds, None):
                    for batch in _batches(chosen):
                        check_stopped()
                        await self._correct(correction, batch, remaker, report)
        done = report.finish(dry_run=correction.dry_run, position=self._journal.fact_count)
        counts = {name: getattr(done, name) for name in ("selected", "changed", "retracted", "restored")}
        log.info("reprocessed", dry_run=done.dry_run, **counts)
        return done

    async def _catch_up(self) -> None:
        if gaps := await self._ingest.settled() + await self._queries.catch_up():
            raise UnavailableError(f"the graph is behind the journal: {gaps[0].subject}")

    async def _correct(
        self, correction: Correction, batch: list[Stored], remaker: Remaker, report: Report
    ) -> None:
        remade = await self._remake(correction, batch, remaker)
        outcomes = await asyncio.to_thread(self._outcomes, correction, remade)
        await asyncio.to_thread(report.add, outcomes)
        affected = [each for each, outcome in outcomes if outcome not in ("skipped", "unchanged")]
        if affected and not correction.dry_run:
            await self._write(
                [each.stored.raw.origin for each in affected], affected, retract=correction.retract
            )

    async def _remake(self, correction: Correction, batch: list[Stored], remaker: Remaker) -> list[Remade]:
        if correction.retract:
            by_job = correction.job and "dbt" not in correction.kinds
            return [
                Remade(each, refusal=_OF_MANY_JOBS if by_job and KINDS[each.raw.format] == "dbt" else "")
                for each in batch
            ]
        retracted = {each.raw.origin for each in batch} & self._journal.retracted
        if not correction.keep_retracted:
            return await remaker.remake(batch, retracted)
        kept = [Remade(each, each.said) for each in batch if each.raw.origin in retracted]
        return kept + await remaker.remake(
            [each for each in batch if each.raw.origin not in retracted], set()
        )

    def _outcomes(self, correction: Correction, batch: list[Remade]) -> list[tuple[Remade, str]]:
        def outcome(remade: Remade) -> str:
            was_retracted = remade.stored.raw.origin in self._journal.retracted
            if remade.refusal:
                return "skipped"
            if correction.retract:
                return "unchanged" if was_retracted and not remade.changed_sources() else "retracted"
            if was_retracted and not correction.keep_retracted:
                return "restored"
            return "changed" if remade.changed_sources() else "unchanged"

        return [(each, outcome(each)) for each in batch]

    async def _write(self, origins: Sequence[bytes], batch: Sequence[Remade], *, retract: bool) -> None:
        """Of the origins, those that are not in the batch are left to their collectors to make again."""
        sql, dbt, marked = self._ingest.sql, self._ingest.dbt, self._journal.retracted
        highest = max((each for remade in batch for each in remade.stored.generations.values()), default=0)

        def entries(generation: int) -> list[Entry]:
            ruled = (retract or each.stored.raw.origin in marked for each in batch)
            return [
                _entry(each, generation, retract if it else None)
                for each, it in zip(batch, ruled, strict=True)
            ]

        async with dbt.correcting(origins), sql.recorder.correcting(highest) as (generation, note):
            await self._ingest.commit(await asyncio.to_thread(entries, generation))
            await asyncio.to_thread(self._journal.mark_retracted, origins, retract)
            await note([each.sql for each in batch if each.sql], origins if retract or not batch else ())


def _batches(chosen: list[Stored]) -> Iterator[list[Stored]]:
    """Artifacts depend on each other, so they go together."""
    rest = [each for each in chosen if KINDS[each.raw.format] != "dbt"]
    yield from (rest[start : start + _BATCH] for start in range(0, len(rest), _BATCH))
    if artifacts := [each for each in chosen if KINDS[each.raw.format] == "dbt"]:
        yield artifacts


def _entry(remade: Remade, generation: int, lasting: bool | None) -> Entry:
    """An artifact's own facts are written by the dbt service, with its note, unless the artifact is lost."""
    stored, recorded = remade.stored, now()
    sources = {*stored.said, *remade.said} - (set() if stored.is_lost else {Source.DBT})
    # Any kind of event can go without parsed facts, so their source carries the operator's ruling.
    if lasting is not None:
        sources.add(Source.PARSER)
    facts: list[Derived] = []
    for source in sorted(sources):
        new, old = remade.said.get(source, []), stored.said.get(source, [])
        began = min((each.event_time for each in old), default=stored.raw.event_time)
        ruling = lasting if source == Source.PARSER else None
        if ruling is not None or all(each.event_time > began for each in new):
            facts.append(Retraction(stored.raw.origin, source, generation, recorded, began, ruling))
        facts += [replace(each, generation=generation, recorded_time=recorded) for each in new]
    return Entry([encode(fact) for fact in facts], remade.contents if facts else {}, None)
