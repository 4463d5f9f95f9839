"""Runs retention when it is due, and says how it is going."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import TypeVar

import structlog
from prometheus_client import CollectorRegistry, Gauge

from lineage_mesh.api.queries import now
from lineage_mesh.api.retention_settings import RetentionSettings
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.history import ArchiveState, ArchiveTable, Retained
from lineage_mesh.model.times import DAY, to_datetime
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.retention import Retention

T = TypeVar("T")
_RETRY_SECONDS = 300.0
_RECALL_RETRY_SECONDS = 5.0
_REST_SECONDS = 0.25
_PATIENCE_SECONDS = 5.0
_CACHE_SECONDS = 60.0
_MOVING, _RECALLING = "old history stays in the data folder", "archived runs cannot be folded again"

log = structlog.get_logger()


class RetentionService:
    def __init__(
        self, settings: RetentionSettings, graph: LiveGraph, retention: Retention, registry: CollectorRegistry
    ) -> None:
        self._settings = settings
        self._graph = graph
        self._archive = graph.journal.archive
        self._retention = retention
        self._failures: dict[str, str] = {}  # causes by consequence
        self._damage: list[str] = []
        self._last_run: int | None = None
        self._awaited, self._recalled = asyncio.Event(), asyncio.Event()
        up = Gauge("lineage_archive_up", "0 while the archive cannot be used.", registry=registry)
        up.set_function(lambda: not self.problems())
        size = Gauge("lineage_archive_bytes", "The size of this server's segments.", registry=registry)
        size.set_function(lambda: sum(each.size for each in self._tables()))

    def problems(self) -> list[Gap]:
        found = [f"{consequence}: {cause}" for consequence, cause in self._failures.items()]
        if not self._settings.has_archive:
            try:
                self._archive.require_newest()
            except UnavailableError as error:
                found.append(str(error))
        return [Gap("archive_failing", each) for each in (*found, *self._damage)]

    async def run_now(self) -> Retained:
        settings = self._settings
        if not settings.has_archive:
            raise InvalidInputError(
                "no archive is configured: set retention.archive_dir or retention.archive_url"
            )
        hot, keep = int(settings.hot_days * DAY), int(settings.keep_days * DAY)
        done = await self._attempt(_MOVING, lambda: self._retention.run(now(), hot, keep))
        self._last_run = now()
        log.info(
            "retention_ran", events=done.events_archived, facts=done.facts_archived, runs=done.runs_pruned
        )
        return done

    async def run_when_due(self) -> None:
        interval = self._settings.every_hours * 3600
        while self._settings.has_archive:
            # A graph that is being built again is pruned once it is whole.
            while self._graph.rebuilding and not self._graph.failure:
                await asyncio.sleep(_REST_SECONDS)
            try:
                await self.run_now()
            except UnavailableError:
                await asyncio.sleep(min(interval, _RETRY_SECONDS))
            else:
                await asyncio.sleep(interval)

    async def recall_when_wanted(self) -> None:
        released = time.monotonic()
        while self._may_be_pruned():
            with contextlib.suppress(TimeoutError):
                rest = _RECALL_RETRY_SECONDS if _RECALLING in self._failures else _REST_SECONDS
                await asyncio.wait_for(self._awaited.wait(), rest)
            self._awaited.clear()
            recalled, self._recalled = self._recalled, asyncio.Event()
            if self._graph.fold.pruned.pending or _RECALLING in self._failures:
                with contextlib.suppress(UnavailableError):
                    await self._attempt(_RECALLING, self._retention.recall)
            recalled.set()
            if time.monotonic() - released > _CACHE_SECONDS:
                released = time.monotonic()
                self._archive.release_memory()

    async def settled(self) -> None:
        """Waits briefly for the pruned runs that what has been stored makes matter."""
        graph = self._graph
        if not self._may_be_pruned() or graph.failure or graph.rebuilding:
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                if graph.fold.position < graph.journal.position:
                    await asyncio.wrap_future(graph.reached(graph.journal.position))
                if graph.fold.pruned.pending and _RECALLING not in self._failures:
                    self._awaited.set()
                    await self._recalled.wait()

    async def state(self, *, check: bool) -> ArchiveState:
        if check:
            self._damage = await asyncio.to_thread(self._retention.check)
        events, facts, size = await asyncio.to_thread(self._retention.hot_use)
        return ArchiveState(
            location=self._archive.place.location if self._settings.has_archive else None,
            hot_days=self._settings.hot_days,
            keep_years=self._settings.keep_years,
            hot_events=events,
            hot_facts=facts,
            hot_bytes=size,
            tables=self._tables(),
            last_run=to_datetime(self._last_run),
            problems=tuple(each.subject for each in self.problems()),
        )

    def _may_be_pruned(self) -> bool:
        return self._settings.has_archive or bool(self._graph.fold.pruned.periods)

    def _tables(self) -> tuple[ArchiveTable, ...]:
        return tuple(
            ArchiveTable(
                str(table),
                len(segments),
                sum(each.rows for each in segments),
                sum(each.size for each in segments),
                to_datetime(min((each.oldest for each in segments), default=None)),
                to_datetime(max((each.newest for each in segments), default=None)),
            )
            for table, segments in self._archive.index.segments.items()
        )

    async def _attempt(self, consequence: str, work: Callable[[], T]) -> T:
        try:
            result = await asyncio.to_thread(work)
        except Exception as error:
            expected = isinstance(error, UnavailableError)
            cause = str(error) if expected else f"retention raised {type(error).__name__}"
            if self._failures.get(consequence) != cause:
                log.error("archive_failing", cause=cause, exc_info=None if expected else error)
            self._failures[consequence] = cause
            raise UnavailableError(cause) from None
        self._failures.pop(consequence, None)
        return result
