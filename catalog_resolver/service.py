"""Keeps a server's own log in step with its catalog file, and with the live catalogs that the file names."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import structlog

from catalog_resolver.descriptions import Said
from catalog_resolver.file import CatalogFile
from catalog_resolver.poller import Poller
from catalog_resolver.recorder import Recorder, StoppedError
from catalog_resolver.watched import WatchedFile
from lineage_mesh.api.process import in_background
from lineage_mesh.model.answers import Gap, Refreshed
from lineage_mesh.model.errors import ConfigError, InvalidInputError, UnavailableError
from lineage_mesh.model.facts import CatalogHealth, Name
from lineage_mesh.store.fold.catalog_entries import FILE
from lineage_mesh.store.graph import LiveGraph

_POLL_SECONDS = 0.1

log = structlog.get_logger()


class CatalogService:
    """Without a path, it withdraws whatever an earlier start's file and catalogs said."""

    def __init__(self, path: Path | None, graph: LiveGraph) -> None:
        self._file = WatchedFile(path, graph.journal.path.parent, graph.journal.region)
        self._graph = graph
        self._lock = asyncio.Lock()
        self._pollers: dict[str, Poller] = {}
        self._unapplied: CatalogFile | None = None
        self._on_write: Callable[[], None] = lambda: None
        self.has_file = path is not None
        self.refusal: str | None = None

    @contextlib.asynccontextmanager
    async def running(
        self, *, wait: bool, on_write: Callable[[], None] = lambda: None
    ) -> AsyncIterator[None]:
        """With `wait`, the file is in force on entering. A wrong file stops only a first start."""
        self._on_write = partial(_soon, asyncio.get_running_loop(), on_write)
        try:
            try:
                self._unapplied = await self._read()
            except InvalidInputError as error:
                self._unapplied = await asyncio.to_thread(self._file.last_good)
                if self._unapplied is None and not await self._recording(FILE, _holds_anything):
                    raise ConfigError(str(error)) from None
            if wait:
                await self._apply()
            async with in_background(self._watch):
                yield
        finally:
            for poller in self._pollers.values():
                poller.stop()

    @property
    def pollers(self) -> list[Poller]:
        return list(self._pollers.values())

    def health(self) -> Mapping[str, CatalogHealth]:
        return {name: poller.health for name, poller in self._pollers.copy().items()}

    async def reload(self) -> int:
        """Returns the number of changed entries, once queries see them."""
        async with self._lock:
            self._unapplied = await self._read()
            return await self._apply()

    async def refresh(self, names: Sequence[Name] | None) -> Refreshed:
        async with self._lock:
            asked = {name: poller.ask(names) for name, poller in self._pollers.items()}
        outcomes = {name: await asyncio.wrap_future(future) for name, future in asked.items()}
        failures = (
            Gap("catalog_failing", f"{name}: {it.failure}") for name, it in outcomes.items() if it.failure
        )
        return Refreshed(sum(each.changes for each in outcomes.values()), tuple(failures))

    async def _watch(self) -> None:
        while self.has_file or self._unapplied:
            # A refusal is logged, and shown among the problems. What could not be written is tried again.
            with contextlib.suppress(InvalidInputError, UnavailableError):
                async with self._lock:
                    await self._apply()
                if self._file.has_changed():
                    await self.reload()
            await asyncio.sleep(_POLL_SECONDS)

    async def _read(self) -> CatalogFile:
        try:
            file = await asyncio.to_thread(self._file.read)
        except InvalidInputError as error:
            self.refusal = str(error)
            log.error("catalog_refused", cause=self.refusal)
            raise
        self.refusal = None
        return file

    async def _apply(self) -> int:
        if (file := self._unapplied) is None:
            return 0
        changes = await self._recording(FILE, partial(_record_file, file))
        for name, poller in list(self._pollers.items()):
            if poller.settings != file.catalogs.get(name):
                await asyncio.to_thread(self._pollers.pop(name).stop)
        for name in file.catalogs.keys() - self._pollers.keys():
            recorder = Recorder(self._graph, name, self._on_write)
            self._pollers[name] = Poller(file.catalogs[name], self._graph, recorder)
            self._pollers[name].start()
            changes += 1
        for name in self._graph.fold.stitching.entries.live_catalogs(self._graph.journal.region):
            if name not in file.catalogs:
                await self._recording(name, Recorder.forget_all)
                changes += 1
        self._unapplied = None
        if changes:
            log.info("catalog_loaded", changes=changes)
        return changes

    async def _recording(self, catalog: str, work: Callable[[Recorder], int]) -> int:
        recorder = Recorder(self._graph, catalog, self._on_write)

        def run() -> int:
            with contextlib.suppress(StoppedError):
                recorder.catch_up()
                return work(recorder)
            return 0

        try:
            return await asyncio.to_thread(run)
        finally:
            recorder.stop()


def _soon(loop: asyncio.AbstractEventLoop, call: Callable[[], None]) -> None:
    with contextlib.suppress(RuntimeError):  # the server has stopped
        loop.call_soon_threadsafe(call)


def _holds_anything(recorder: Recorder) -> int:
    return len(recorder.held())


def _record_file(file: CatalogFile, recorder: Recorder) -> int:
    held = recorder.held()
    changed = {key: Said(it) for key, it in file.statements.items() if held.pop(key, None) != it}
    return recorder.record({**dict.fromkeys(held), **changed})
