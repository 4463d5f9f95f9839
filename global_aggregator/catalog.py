"""Keeps the aggregator's own log in step with the catalog file."""

import asyncio
from pathlib import Path

import structlog

from catalog_resolver.file import read_catalog
from lineage_mesh.api.queries import now
from lineage_mesh.model.errors import ConfigError, InvalidInputError, UnavailableError
from lineage_mesh.model.facts import CatalogEntry, Statement, encode
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import AGGREGATOR, Entry

_CATALOG = "file"
_POLL_SECONDS = 0.1

log = structlog.get_logger()


class CatalogWatcher:
    """Without a path, it withdraws whatever an earlier start's file said."""

    def __init__(self, path: Path | None, graph: LiveGraph) -> None:
        self._path = path
        self._graph = graph
        self._lock = asyncio.Lock()
        self._loaded: object = None
        self.failure: str | None = None

    async def start(self) -> None:
        """A wrong file stops a first start; later, the last good one stays in force."""
        try:
            await self.reload()
        except InvalidInputError as error:
            if not any(entry.statement for entry in self._latest().values()):
                raise ConfigError(str(error)) from None

    async def watch(self) -> None:
        seen = self._loaded
        while self._path is not None:
            await asyncio.sleep(_POLL_SECONDS)
            # Only a file that has stood still for a moment: an editor may be halfway through saving it.
            previous, seen = seen, self._signature()
            if seen == previous and seen != self._loaded:
                try:
                    await self.reload()
                except UnavailableError:
                    self._loaded = None
                except InvalidInputError:
                    pass  # logged, and shown among the problems

    async def reload(self) -> int:
        """Returns the number of changed entries, once queries see them."""
        async with self._lock:
            await self._folded()
            self._loaded = self._signature()
            try:
                entries = await asyncio.to_thread(lambda: self._changes(self._read()))
            except InvalidInputError as error:
                self.failure = str(error)
                log.error("catalog_refused", cause=self.failure)
                raise
            if entries:
                entry = Entry([encode(each) for each in entries], {}, None)
                await asyncio.to_thread(self._graph.journal.append, [entry])
                self._graph.notify()
                await self._folded()
                log.info("catalog_loaded", changes=len(entries))
            self.failure = None
            return len(entries)

    async def _folded(self) -> None:
        await asyncio.wrap_future(self._graph.reached(self._graph.journal.position))

    def _signature(self) -> object:
        try:
            status = self._path.stat() if self._path else None
        except OSError as error:
            return error.errno
        return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def _read(self) -> dict[str, Statement]:
        if self._path is None:
            return {}
        try:
            return read_catalog(self._path.read_bytes(), str(self._path))
        except OSError as error:
            raise InvalidInputError(f"cannot be read: {error.strerror}", field=str(self._path)) from None

    def _latest(self) -> dict[str, CatalogEntry]:
        entries = self._graph.fold.stitching.entries.copy()
        return {
            key[2]: versions[-1] for key, versions in entries.items() if key[:2] == (AGGREGATOR, _CATALOG)
        }

    def _changes(self, wanted: dict[str, Statement]) -> list[CatalogEntry]:
        latest = self._latest()
        # Later than every earlier version, even if the clock has gone back.
        at = max([now(), *(entry.time + 1 for entry in latest.values())])
        held = {key: entry.statement for key, entry in latest.items()}
        changed = (key for key in sorted({*wanted, *held}) if wanted.get(key) != held.get(key))
        return [CatalogEntry(_CATALOG, key, at, wanted.get(key)) for key in changed]
