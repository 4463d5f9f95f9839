"""Writes what a catalog says to the server's own log, where it differs from what is there."""

import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import wait

from catalog_resolver.descriptions import Said, emptied
from lineage_mesh.api.queries import now
from lineage_mesh.model.batching import batched
from lineage_mesh.model.facts import (
    HEALTH,
    AssetDescription,
    CatalogEntry,
    CatalogHealth,
    CatalogTable,
    Observation,
    Retraction,
    Role,
    Source,
    State,
    Statement,
    Use,
    decode,
    digest,
    encode,
)
from lineage_mesh.store.fold.catalog_entries import CatalogEntries, Versions
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import Entry

BATCH = 100  # so that deltas and events never queue behind much of a catalog
_STOP_CHECK_SECONDS = 0.1


class StoppedError(Exception):
    pass


class Recorder:
    """One thread records, and waits until each write is folded. Any may call `stop`."""

    def __init__(self, graph: LiveGraph, catalog: str, on_write: Callable[[], None]) -> None:
        self._graph = graph
        self._on_write = on_write
        self._catalog = graph.journal.region, catalog
        self._writing = threading.Lock()
        self.stopped = threading.Event()

    def stop(self) -> None:
        """Nothing is written after it returns."""
        with self._writing:
            self.stopped.set()

    def catch_up(self) -> None:
        """Only then is it known what the log holds."""
        folded = self._graph.reached(self._graph.journal.position)
        while not wait([folded], _STOP_CHECK_SECONDS).done:
            if self.stopped.is_set():
                folded.cancel()
                raise StoppedError

    def held(self) -> dict[str, Statement]:
        return self._entries.in_force(*self._catalog)

    def table_count(self) -> int:
        return self._entries.table_counts[self._catalog]

    def statement(self, key: str) -> Statement | None:
        versions = self._versions(key)
        return versions[-1].statement if versions else None

    def health(self) -> CatalogHealth | None:
        entry = self._entries.health.get(self._catalog)
        return entry.statement if entry and isinstance(entry.statement, CatalogHealth) else None

    def record(self, answers: Mapping[str, Said | None]) -> int:
        """None withdraws a key. Returns the number of changes."""
        entries, at = [], now()
        for key, said in answers.items():
            versions = self._versions(key)
            old, new = versions[-1].statement if versions else None, said.statement if said else None
            if old == new:
                continue
            version = self._version(key, versions, at, new)
            description = said.description if said else None
            if isinstance(old, CatalogTable):
                is_same = description and description.id == old.description
                description = None if is_same else description or emptied(old)
            entries.append(_entry(version, description))
        for batch in batched(entries, BATCH):
            self._write(batch)
        return len(entries)

    def record_health(self, health: CatalogHealth | None) -> None:
        last = self._entries.health.get(self._catalog)
        self._write([_entry(self._version(HEALTH, (last,) if last else (), now(), health), None)])

    def forget(self, keys: Collection[str]) -> int:
        """Withdraws entries, and takes back their descriptions, so that tables which no job names go too."""
        for batch in batched(keys, BATCH):
            facts: list[object] = []
            at = now()
            for key in batch:
                versions = self._versions(key)
                if versions[-1].statement:
                    facts.append(self._version(key, versions, at, None))
                facts += (Retraction(_origin(each), Source.CATALOG, 1, at) for each in versions)
            self._write([Entry([encode(each) for each in facts], {}, None)])
        return len(keys)

    def forget_all(self) -> int:
        """Health goes last, as it is what tells a later start that there is something to forget."""
        count = self.forget(self._entries.keys(*self._catalog))
        self.record_health(None)
        return count

    @property
    def _entries(self) -> CatalogEntries:
        return self._graph.fold.stitching.entries

    def _versions(self, key: str) -> Versions:
        return self._entries.versions(*self._catalog, key)

    def _version(self, key: str, versions: Versions, at: int, statement: Statement | None) -> CatalogEntry:
        """Later than every earlier one, even if the clock has gone back."""
        return CatalogEntry(
            self._catalog[1], key, max(at, versions[-1].time + 1 if versions else 0), statement
        )

    def _write(self, entries: list[Entry]) -> None:
        with self._writing:
            if self.stopped.is_set():
                raise StoppedError
            if not entries:
                return
            self._graph.journal.append(entries)
        self._graph.notify()
        self._on_write()
        self.catch_up()


def _origin(version: CatalogEntry) -> bytes:
    return digest(encode((version.catalog, version.key, version.time)))


def _entry(version: CatalogEntry, description: AssetDescription | None) -> Entry:
    # A plug-in's values of the wrong type raise here, and are not stored.
    for fact in filter(None, (version, description)):
        decode(encode(fact))
    if description is None:
        return Entry([encode(version)], {}, None)
    uses, at = (Use(description.id, Role.DESCRIBED),), version.time
    seen = Observation(_origin(version), Source.CATALOG, 0, at, at, State.DECLARED, uses=uses, explicit=True)
    return Entry([encode(seen), encode(version)], {description.id: encode(description)}, None)
