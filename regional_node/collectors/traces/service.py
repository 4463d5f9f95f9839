"""A node's trace receiver. Spans are acknowledged from memory, and what they show is stored soon after."""

import asyncio
import contextlib
import re
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge

from lineage_mesh.api.access.visits import audited_changes, note_receipt, write_scope
from lineage_mesh.api.metrics import start_at_zero
from lineage_mesh.api.process import in_background
from lineage_mesh.api.queries import now
from lineage_mesh.model.access import Scope
from lineage_mesh.model.answers import Problem, Receipt
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.facts import digest
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.precedence import give_way
from regional_node.collectors.sql.recording import Commit
from regional_node.collectors.sql.service import SqlService
from regional_node.collectors.traces.assembly import Assembler
from regional_node.collectors.traces.batch import BAD_IDS, Batch
from regional_node.collectors.traces.counts import Counts
from regional_node.collectors.traces.decoded import Reader
from regional_node.collectors.traces.decoder import Decoder
from regional_node.collectors.traces.interpreter import Interpreter
from regional_node.collectors.traces.meanings import Ignored, Meaning
from regional_node.collectors.traces.otlp_json import read_json
from regional_node.collectors.traces.otlp_protobuf import read_protobuf
from regional_node.collectors.traces.problems import Problems
from regional_node.collectors.traces.settings import TraceSettings
from regional_node.collectors.traces.statements import Statements
from regional_node.collectors.traces.window import Window
from regional_node.collectors.traces.zipkin import read_zipkin

T = TypeVar("T")

_TICK_SECONDS = 0.25
_REPORT_SECONDS = 1.0
_RELATIONS_PER_SECOND = 500
_LONGEST_DELAY_SECONDS = 5
_REMEMBERED_REQUESTS = 50_000
_JSON = re.compile(rb"""(?:\xef\xbb\xbf)?\s*(?:\{\s*["}]|\[\s*[\[{\]])""")

log = structlog.get_logger()


class Taken(NamedTuple):
    accepted: int
    rejected: int
    duplicates: int


class TraceService:
    def __init__(
        self,
        settings: TraceSettings,
        graph: LiveGraph,
        commit: Commit,
        sql: SqlService,
        registry: CollectorRegistry,
    ) -> None:
        self._graph = graph
        self._commit = commit
        # Raises if a scope does not cover these.
        self.vet: Callable[[Scope, Iterable[Meaning]], None] | None = None
        self.problems = Problems()
        self._interpreter = Interpreter(settings, self.problems, self._known_endpoints)
        self._window = Window(
            settings.pairing_seconds, settings.window_seconds, int(settings.window_mib * 2**20)
        )
        self._counts = Counts(settings.report_seconds)
        self._assembler = Assembler(self._window, self._counts, self.problems)
        self._statements = Statements(sql, self.problems)
        # It alone touches all of the above.
        self._thread = ThreadPoolExecutor(1, "traces")
        self._tasks = 0  # that it has yet to finish
        self._decoder = Decoder()
        self._reporting = asyncio.Lock()
        self._has_spans = asyncio.Event()
        # By their hashes, so that one sent again is not counted again once its spans have left the window.
        self._requests: dict[bytes, Taken] = {}
        self._older_requests: dict[bytes, Taken] = {}
        self._spans = Counter("lineage_spans", "Spans received.", ["outcome"], registry=registry)
        self._unused = Counter(
            "lineage_spans_unused",
            "Accepted spans that would have given lineage.",
            ["reason"],
            registry=registry,
        )
        start_at_zero(self._spans, ("accepted", "duplicate", "rejected", "unreadable_request"))
        start_at_zero(self._unused, ("failed", "no_endpoint", "expired", "evicted"))
        size = Gauge("lineage_span_window_bytes", "Of the spans that are being assembled.", registry=registry)
        size.set_function(lambda: self._window.size)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with in_background(self._keep_assembling, self._keep_reporting):
                yield
        finally:
            with contextlib.suppress(UnavailableError):
                await self.finish()
            self._thread.shutdown()
            await asyncio.to_thread(self._decoder.close)

    async def take(self, body: bytes, read: Reader) -> Taken:
        """Raises InvalidInputError for a body that cannot be read at all."""
        if self._tasks or self._decoder.is_busy:
            read = await self._decoder.reader_for(body, read, now())
        self._has_spans.set()
        read = self._for_caller(read)
        taken = await self._in_thread(lambda: self._take(body, read))
        note_receipt(taken.accepted, taken.rejected)
        return taken

    async def ingest(self, bodies: Sequence[bytes], *, finish: bool) -> Receipt:
        """Of any of the formats."""
        errors: list[Problem] = []
        read = self._for_caller(lambda body, batch: _reader_of(body)(body, batch))

        def take(index: int, body: bytes) -> Taken:
            try:
                taken = self._take(body, read)
            except InvalidInputError as error:
                errors.append(Problem(index, error.field or "body", error.message))
                return Taken(0, 1, 0)
            if taken.rejected:
                errors.append(Problem(index, "spans", f"{taken.rejected} rejected: {BAD_IDS}"))
            return taken

        self._has_spans.set()
        taken = await self._in_thread(lambda: [take(*each) for each in enumerate(bodies)])
        for each in taken:
            note_receipt(each.accepted, each.rejected)
        if finish:
            await self.finish()
        return Receipt(
            **{name: sum(getattr(each, name) for each in taken) for name in Taken._fields},
            errors=tuple(errors),
            warnings=(),
            position=self._graph.journal.fact_count,
        )

    async def finish(self) -> None:
        await self._in_thread(self._window.finish)
        await self._report(everything=True)

    def _for_caller(self, read: Reader) -> Reader:
        scope, changes = write_scope(), audited_changes()

        def read_and_vet(body: bytes, batch: Batch) -> None:
            read(body, batch)
            meanings = dict.fromkeys(span.meaning for _, span in batch.spans)
            if scope and self.vet:
                self.vet(scope, meanings)
            if changes:
                known = (each for each in meanings if each and not isinstance(each, Ignored))
                changes.name("services", (each.service.name for each in known))

        return read_and_vet if scope or changes else read

    def _take(self, body: bytes, read: Reader) -> Taken:
        key = digest(body)
        if known := self._requests.get(key) or self._older_requests.get(key):
            taken = known._replace(duplicates=known.accepted)
        else:
            give_way()
            interpreter, arrived = self._interpreter, time.monotonic()
            batch, characters = Batch(interpreter, arrived, now()), interpreter.new_characters
            try:
                read(body, batch)
            except InvalidInputError:
                self._spans.labels("unreadable_request").inc()
                raise
            repeats = self._window.add(batch.spans, arrived, interpreter.new_characters - characters)
            self._window.shrink()
            if len(self._requests) >= _REMEMBERED_REQUESTS:
                self._older_requests, self._requests = self._requests, {}
            taken = self._requests[key] = Taken(len(batch.spans), batch.rejected, repeats)
        outcomes = {
            "accepted": taken.accepted - taken.duplicates,
            "duplicate": taken.duplicates,
            "rejected": taken.rejected,
        }
        for outcome, count in outcomes.items():
            if count:
                self._spans.labels(outcome).inc(count)
        return taken

    async def _keep_assembling(self) -> None:
        await self._has_spans.wait()
        while True:
            await self._in_thread(lambda: self._window.advance(time.monotonic()))
            await asyncio.sleep(_TICK_SECONDS)

    async def _keep_reporting(self) -> None:
        await self._has_spans.wait()
        while True:
            await asyncio.sleep(_REPORT_SECONDS)
            # Each report costs for every relation that has had a span, so a busy node makes fewer.
            await asyncio.sleep(min(len(self._counts) // _RELATIONS_PER_SECOND, _LONGEST_DELAY_SECONDS))
            try:
                # Shielded, so that counts which are stored are never taken for unreported.
                await asyncio.shield(self._report(everything=False))
            except UnavailableError as error:
                log.warning("traces_not_stored", cause=str(error))

    async def _report(self, *, everything: bool) -> None:
        async with self._reporting:
            await self._statements.resolve(await self._in_thread(self._counts.statements), time.monotonic())
            report = await self._in_thread(lambda: self._counts.due(time.monotonic(), everything=everything))
            await self._commit(report.entries)
            await self._in_thread(report.stored)
            await self._in_thread(self._count_unused)

    def _count_unused(self) -> None:
        while self._assembler.unused:
            reason, count = self._assembler.unused.popitem()
            if count:
                self._unused.labels(reason).inc(count)

    def _known_endpoints(self, namespace: str) -> set[object]:
        assets = self._graph.fold.assets
        return {assets.name[each] for each in assets.in_namespace(namespace)}

    async def _in_thread(self, work: Callable[[], T]) -> T:
        self._tasks += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        finally:
            self._tasks -= 1


def _reader_of(body: bytes) -> Reader:
    """A protobuf request starts with a line feed, and its next byte may be any."""
    if not _JSON.match(body) or (body[:1] == b"\n" and b"\0" in body):
        return read_protobuf
    return read_json if b'"resourceSpans"' in body else read_zipkin
