"""What a scope may see of a snapshot."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.labels import Labels
from lineage_mesh.model.access import ANY_LEVEL, Scope
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.copies import Copies
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.global_tables import GlobalTables
from lineage_mesh.store.fold.snapshot import Snapshot

_REMEMBERED_SCOPES = 32


class Visible(NamedTuple):
    """An asset is visible if any of its names is, and is then shown under one of those."""

    shown: Snapshot  # knows only the visible names of an asset, and the visible copies of a table
    joined: Snapshot  # knows them all, for following edges
    names: Flags
    assets: Flags  # by any of their names
    known: Flags  # those of the assets whose labels have been read, or that can have none
    writers: Flags
    hides_any: bool
    scope: Scope


@dataclass(eq=False)
class _VisibleTables(GlobalTables):
    """One without a visible copy keeps its number, and has no members."""

    @cached_property
    def by_name(self) -> dict[str, Copies]:
        return {table.name: table for table in self.tables if table.members}


class _Remembered:
    """Of one scope: the parts that are slow to work out, and seldom change."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._places: list[tuple[int, bool]] = []
        self._tables: tuple[GlobalTables, Flags, GlobalTables] | None = None

    def places(self, fold: Fold) -> tuple[Ints, Flags]:
        """By place, the highest level that the scope covers there, and whether it covers the region."""
        new = map(fold.places.__getitem__, range(len(self._places), len(fold.places)))
        self._places += [(self.scope.ceiling(*place), self.scope.covers_region(place[0])) for place in new]
        ceilings, regions = np.array(self._places, np.int8).reshape(-1, 2).T
        return ceilings, regions > 0

    def tables(self, every: GlobalTables, assets: Flags) -> GlobalTables:
        kept = assets.take(every.members[:, 0])
        if self._tables is None or self._tables[0] is not every or not np.array_equal(self._tables[1], kept):
            tables, hidden = every.tables[:], set(every.members[~kept, 0].tolist())
            for number in set(every.members[~kept, 1].tolist()):
                table = tables[number]
                tables[number] = table._replace(
                    primaries=tuple(name for name in table.primaries if name not in hidden),
                    members=tuple(name for name in table.members if name not in hidden),
                )
            flows = every.flows[assets.take(every.flows[:, :2]).all(axis=1)]
            self._tables = (
                every,
                kept,
                _VisibleTables(tables, every.since, every.until, every.members[kept], flows),
            )
        return self._tables[2]


class Visibilities:
    """Thread-safe. It holds nothing, and the fold does nothing for it, until a scoped caller comes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._labels: Labels | None = None
        self._scopes: dict[Scope, _Remembered] = {}

    def of(self, snapshot: Snapshot, present: Snapshot, scope: Scope) -> Visible:
        """Today's labels count, whatever the snapshot's time."""
        with self._lock:
            labels = self._current_labels(snapshot.fold, scope)
            held = snapshot.memo.setdefault("visible", {})
            assert isinstance(held, dict)
            # A past snapshot is made again whenever the present one is.
            version, visible = held.pop(scope, (None, None))
            if version != (labels, labels.version):
                remembered = self._scopes.pop(scope, None) or _Remembered(scope)
                self._scopes[scope] = remembered
                levels = labels.levels(*dict.fromkeys([present, snapshot]))
                visible = _visible(snapshot, labels, levels, remembered)
            held[scope] = (labels, labels.version), visible
            for recent in (held, self._scopes):
                if len(recent) > _REMEMBERED_SCOPES:
                    del recent[next(iter(recent))]
            assert isinstance(visible, Visible)
            return visible

    def levels(self, present: Snapshot, scope: Scope) -> Ints:
        """By name."""
        with self._lock:
            labels = self._current_labels(present.fold, scope)
            held = present.memo.get("levels")
            if not isinstance(held, tuple) or held[0] != (labels, labels.version):
                held = present.memo["levels"] = (labels, labels.version), labels.levels(present)
            levels: Ints = held[1]
            return levels

    def _current_labels(self, fold: Fold, scope: Scope) -> Labels:
        labels, self._labels = self._labels, None  # and so it stays, if an update fails half way
        if labels is None or labels.fold is not fold or labels.sensitivity != scope.sensitivity:
            labels = Labels(fold, scope.sensitivity)
            self._scopes.clear()
        labels.update()
        self._labels = labels
        return labels


def _visible(snapshot: Snapshot, labels: Labels, levels: Ints, remembered: _Remembered) -> Visible:
    fold, count = snapshot.fold, len(snapshot.shown_as)
    ceilings, regions = remembered.places(fold)
    permitted = levels <= ceilings.take(fold.assets.place.values[: len(levels)])
    names = permitted[:count]
    assets = _shared(names, snapshot.shown_as)
    joined, shown = _snapshots(snapshot, names, assets, remembered.tables(snapshot.globals, assets))

    sighted = np.zeros(len(levels), bool)
    sighted[labels.names.values] = True
    known = _shared(sighted[:count], joined.shown_as) | (joined.global_table >= 0) | joined.calls.has_calls
    writers = _visible_writers(
        snapshot, labels, np.concatenate([assets, permitted[count:]]), ceilings, regions
    )
    hides_any = not (names.all() and writers.all())
    return Visible(shown, joined, names, assets, known & assets, writers, hides_any, remembered.scope)


def _shared(flags: Flags, groups: Ints) -> Flags:
    """Whether any of each one's group has the flag."""
    some = np.zeros(len(flags), bool)
    some[groups[flags]] = True
    return some.take(groups)


def _snapshots(
    snapshot: Snapshot, names: Flags, assets: Flags, tables: GlobalTables
) -> tuple[Snapshot, Snapshot]:
    own = np.arange(len(names), dtype=np.int32)
    following = np.where(assets, snapshot.next_name, own)
    pending = np.flatnonzero(assets)
    while len(pending := pending[~names.take(following.take(pending))]):
        following[pending] = snapshot.next_name.take(following.take(pending))
    shown_as = np.where(names, own, following).take(snapshot.shown_as)
    absent_since = snapshot.absent_since.take(snapshot.shown_as)
    joined = replace(snapshot, shown_as=shown_as, absent_since=absent_since, memo={})
    shown = replace(joined, next_name=np.where(names, following, own), globals=tables, memo={})
    for name in ("flags", "calls", "has_aliases"):
        setattr(shown, name, getattr(joined, name))
    return joined, shown


def _visible_writers(
    snapshot: Snapshot, labels: Labels, assets: Flags, ceilings: Ints, regions: Flags
) -> Flags:
    """A job's name, code and run ids may spell any of its assets, so it is visible only if they all are."""
    fold, jobs, count = snapshot.fold, labels.jobs.values, len(snapshot.slot)
    writers = np.concatenate([labels.writers.values, fold.bindings.writer.values[:count]])
    names = np.concatenate([labels.names.values, fold.bindings.output.values[:count]])
    has_assets, has_hidden = np.zeros((2, len(jobs)), bool)
    has_assets[writers[writers < len(jobs)]] = True
    has_hidden[writers[(writers < len(jobs)) & ~assets.take(names)]] = True
    places = fold.writers.place.values[: len(jobs)]
    is_covered = np.where(_shared(has_assets, jobs), regions.take(places), ceilings.take(places) == ANY_LEVEL)
    visible: Flags = is_covered & ~_shared(has_hidden, jobs)
    visible[[each for each in fold.writers.nameless if each < len(jobs)]] = True
    return visible
