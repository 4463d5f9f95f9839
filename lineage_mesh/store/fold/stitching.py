"""Gathers all evidence of identity: symlinks, worldwide namespaces, and what catalogs say."""

import sqlite3
from itertools import permutations
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Growing
from lineage_mesh.model.facts import (
    CatalogEntry,
    ExpectedRegions,
    GlobalTable,
    Home,
    Name,
    Same,
    Statement,
    decode,
    encode,
)
from lineage_mesh.model.identity import Evidence, Identity, Link, Standing, periods
from lineage_mesh.model.names import place_of
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.assets import SEEN, WRITTEN, Assets
from lineage_mesh.store.fold.symlinks import Symlinks
from lineage_mesh.store.sqlite import insert_rows

EntryKey = tuple[str, str, str]  # region of the log, catalog, key


class Copies(NamedTuple):
    """A global table during one period."""

    name: str
    primary: int | None
    members: tuple[int, ...]
    since: int
    until: int

    def flows(self) -> list[tuple[int, int]]:
        """(from, to): from the primary to each replica, or between all copies if there is no primary."""
        pairs = permutations(dict.fromkeys(self.members), 2)
        return [pair for pair in pairs if self.primary in (None, pair[0])]


class Stitching:
    def __init__(self, db: sqlite3.Connection, assets: Assets) -> None:
        self._db = db
        self._assets = assets
        self.identity = Identity()
        self.symlinks = Symlinks(db, self.identity)
        self.entries: dict[EntryKey, list[CatalogEntry]] = {}  # in order of time
        self._changed: set[EntryKey] = set()
        self._unsaved: list[tuple[str, bytes]] = []
        self._homes: dict[str, dict[EntryKey, list[tuple[int, int, str]]]] = {}
        self._new_copies: dict[EntryKey, tuple[Copies, ...]] = {}
        self._new_regions: dict[EntryKey, tuple[str, ...]] = {}
        self._new_histories: dict[int, list[Standing]] = {}

        # What queries read. Only `publish` changes it.
        self.shown_as = Growing(np.int32)
        self.next_name = Growing(np.int32)
        self.past: dict[int, list[Standing]] = {}  # only of names whose standing has changed over time
        self.copies: dict[EntryKey, tuple[Copies, ...]] = {}
        self.expected_regions: dict[EntryKey, tuple[str, ...]] = {}
        self.revision = 0
        self.relinked: set[int] | None = None  # a store that keeps links puts a set here, and empties it

        for region, body in db.execute("SELECT region, body FROM catalog"):
            entry = decode(body)
            assert isinstance(entry, CatalogEntry)
            self.add(region, entry)
        self._unsaved.clear()
        assets.unlinked = 0
        self.settle()

    def add(self, region: str, entry: CatalogEntry) -> None:
        key = (region, entry.catalog, entry.key)
        versions = self.entries.get(key, [])
        if entry not in versions:
            self.entries[key] = sorted([*versions, entry], key=lambda each: (each.time, encode(each)))
            self._changed.add(key)
            self._unsaved.append((region, encode(entry)))

    def settle(self) -> set[int]:
        """Returns the names whose identity may have changed."""
        insert_rows(self._db, "INSERT OR IGNORE INTO catalog", self._unsaved)
        self._unsaved.clear()
        self.symlinks.settle()
        while self._changed:
            self._apply(self._changed.pop())
        # Linking a name to its home can add a name.
        while self._assets.unlinked < len(self._assets):
            self._link_by_namespace(self._assets.unlinked)
            self._assets.unlinked += 1
        histories = self.identity.settle(self._choose_shown)
        self._new_histories.update(histories)
        return set(histories)

    def publish(self) -> bool:
        added = np.arange(len(self.shown_as), len(self._assets))
        self.shown_as.extend(added)
        self.next_name.extend(added)
        for name, history in self._new_histories.items():
            _, self.shown_as[name], self.next_name[name] = history[-1]
            if len(history) > 1:
                self.past[name] = history
            else:
                self.past.pop(name, None)
        if self.relinked is not None:
            self.relinked.update(self._new_histories)
        self.copies.update(self._new_copies)
        self.expected_regions.update(self._new_regions)
        changed = bool(len(added) or self._new_histories or self._new_copies)
        self.revision += bool(self._new_copies)
        for pending in (self._new_histories, self._new_copies, self._new_regions):
            pending.clear()
        return changed

    def unmatched_names(self) -> list[Name]:
        """What catalogs now list under `same` or as a primary, and no event has named. Thread-safe."""
        listed: list[Name] = []
        for versions in self.entries.copy().values():
            match versions[-1].statement:
                case Same(names):
                    listed += names
                case GlobalTable(_, Name() as primary, _):
                    listed.append(primary)

        found = (
            (name, self._assets.find(name.region, *self._assets.rules.asset(name)[:2])) for name in listed
        )
        return sorted({name for name, asset in found if asset is None or not self._is_attested(asset)})

    def _is_attested(self, name: int) -> bool:
        """Whether an event has named it, or has named what its namespace or a symlink ties it to."""
        ties = (link for link in self.identity.links(name, None) if link.evidence != Evidence.CATALOG)
        return any(
            self._assets.flags[each] & SEEN for each in (name, *(end for link in ties for end in link[:2]))
        )

    def _apply(self, key: EntryKey) -> None:
        versions = [(entry.time, entry.statement) for entry in self.entries[key]]
        spans: list[tuple[int, int, Statement]] = list(periods(versions))
        links, copies = [], []
        homes: dict[str, list[tuple[int, int, str]]] = {}
        regions: tuple[str, ...] = ()
        for since, until, statement in spans:
            match statement:
                case Same(names):
                    ids = [self._assets.intern(key[0], name) for name in names]
                    links += [Link(ids[0], other, Evidence.CATALOG, since, until) for other in ids[1:]]
                case GlobalTable(name, primary, replicas):
                    members = [self._assets.intern(key[0], each) for each in (primary, *replicas) if each]
                    copies.append(Copies(name, members[0] if primary else None, tuple(members), since, until))
                case Home(namespace, region):
                    homes.setdefault(place_of(namespace).namespace, []).append((since, until, region))
                case ExpectedRegions() if until == FOREVER:
                    regions = statement.regions
        self.identity.replace(key, links)
        if copies:
            self._new_copies[key] = tuple(copies)
        if regions or key in self.expected_regions:
            self._new_regions[key] = regions
        for namespace, held in homes.items():
            self._homes.setdefault(namespace, {})[key] = held
            for asset in self._assets.in_namespace(namespace):
                self._link_by_namespace(asset)

    def _link_by_namespace(self, asset: int) -> None:
        _, namespace, name = key = self._assets.key(asset)
        links = [
            Link(asset, self._assets.intern_key(region, namespace, name), Evidence.HOME, since, until)
            for held in self._homes.get(namespace, {}).values()
            for since, until, region in held
        ]
        if place_of(namespace).worldwide:
            for twin in self._assets.in_namespace(namespace, name):
                if twin < asset:
                    pair = (twin, asset) if self._assets.key(twin) < key else (asset, twin)
                    links.append(Link(*pair, Evidence.WORLDWIDE))
        if links:
            self.identity.replace(("namespace", asset), links)

    def _choose_shown(self, names: list[int], homes: set[int]) -> int:
        """The home region's name, else that of a region that writes it; a table's name before its path."""
        keys = {name: self._assets.key(name) for name in names}
        regions = {keys[name][0] for name in homes or names if homes or self._assets.flags[name] & WRITTEN}

        def rank(name: int) -> tuple[bool, bool, bool, bool, tuple[str, str, str]]:
            region, namespace, _ = keys[name]
            job_local = "#" in namespace
            unseen = not self._is_attested(name)
            return job_local, region not in regions, unseen, place_of(namespace).holds_paths, keys[name]

        return min(names, key=rank)
