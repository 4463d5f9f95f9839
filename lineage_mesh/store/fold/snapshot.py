"""What is in force at one time: bindings, identity and copies. Made once and shared by queries."""

from collections.abc import Hashable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from lineage_mesh.model.arrays import Flags, Ints, concatenate
from lineage_mesh.model.ledger import Ledger
from lineage_mesh.model.times import FOREVER, LATEST
from lineage_mesh.store.fold.adjustments import (
    end_traffic_at_drops,
    superseded_under_an_alias,
    unconfirmed_mappings,
)
from lineage_mesh.store.fold.call_graph import CallGraph
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.global_tables import GlobalTables
from lineage_mesh.store.fold.removals import Removals, Retired, Retirements
from lineage_mesh.store.fold.spans import DROPPED, PROVISIONAL
from lineage_mesh.store.sqlite import connect


@dataclass(eq=False)
class Snapshot:
    """Arrays are by binding or by name. An asset's id is that of the name it is shown as."""

    fold: Fold
    at: int
    slot: Ints  # the span that speaks for each binding
    in_force: Flags
    lingering: Ints  # bindings ended by the drop of an asset that is still absent
    shown_as: Ints
    next_name: Ints
    absent_since: Ints  # FOREVER while it exists
    globals: GlobalTables
    ledger: Ledger
    retired: Retired
    kept_alive: Flags | None = None  # `in_force`, with the lingering bindings that a live asset needs
    memo: dict[Hashable, object] = field(default_factory=dict)  # results that depend only on this snapshot

    @cached_property
    def calls(self) -> CallGraph:
        return CallGraph(self.fold, self.in_force, self.shown_as, self.removals)

    @cached_property
    def removals(self) -> Removals:
        return Removals(self)

    @cached_property
    def has_aliases(self) -> bool:
        return bool(self._aliased.any())

    @cached_property
    def _aliased(self) -> Flags:
        aliased: Flags = self.next_name != np.arange(len(self.next_name), dtype=np.int32)
        return aliased

    @cached_property
    def flags(self) -> Ints:
        """By asset, the flags of all its names together."""
        flags = self.fold.assets.flags.values[: len(self.shown_as)].copy()
        names = self._aliased.nonzero()[0]
        np.bitwise_or.at(flags, self.shown_as.take(names), flags.take(names))
        return flags

    @cached_property
    def writes_to_alias(self) -> Flags:
        """By binding: whether its output is shown under another name."""
        outputs = self.fold.bindings.output.values[: len(self.slot)]
        moved: Flags = self.shown_as.take(outputs) != outputs
        return moved

    @cached_property
    def global_table(self) -> Ints:
        """By asset, its number in `globals.tables`, or -1."""
        numbers = np.full(len(self.shown_as), -1, np.int32)
        names, tables = self._by_precedence(self.globals.members)[::-1].T
        numbers[self.shown_as.take(names)] = tables
        return numbers

    def _by_precedence(self, rows: Ints) -> Ints:
        """Sorts rows that end in a table. Of the tables of one asset's names, the first by name counts."""
        names, tables = self.globals.members.T
        assets = self.shown_as.take(names)
        rivals = set(tables[np.bincount(assets).take(assets) > 1].tolist())
        rank = np.zeros(len(self.globals.tables), np.int32)
        rank[sorted(rivals, key=lambda it: self.globals.tables[it].name)] = np.arange(len(rivals))
        return rows.take(rank.take(rows[:, -1]).argsort(kind="stable"), axis=0)

    @cached_property
    def flows(self) -> tuple[Ints, Ints]:
        """Rows of (near asset, far asset, table) in order, downstream and upstream."""
        rows = self._by_precedence(self.globals.flows)
        rows[:, :2] = self.shown_as[rows[:, :2]]
        rows = rows[rows[:, 0] != rows[:, 1]]
        both = []
        for table in (rows, rows[:, [1, 0, 2]]):
            _, first = np.unique(table[:, 0].astype(np.int64) << 32 | table[:, 1], return_index=True)
            both.append(np.asfortranarray(table[first]))
        return both[0], both[1]

    def other_names(self, assets: Ints) -> tuple[Ints, Ints]:
        """The further names of assets, and for each the index of its asset."""
        names, owners = [], []
        owner: Ints = self._aliased.take(assets).nonzero()[0].astype(np.int32)
        assets = assets.take(owner)
        name = self.next_name.take(assets)
        while len(more := (name != assets).nonzero()[0]):
            name, owner, assets = name.take(more), owner.take(more), assets.take(more)
            names.append(name)
            owners.append(owner)
            name = self.next_name.take(name)
        return concatenate(names), concatenate(owners)

    def names(self, asset: int) -> list[int]:
        found = [asset]
        while (name := self.next_name.item(found[-1])) != asset:
            found.append(name)
        return found

    def global_name(self, asset: int) -> str | None:
        number = self.global_table.item(asset)
        return self.globals.tables[number].name if number >= 0 else None

    def copies(self, asset: int) -> list[int]:
        """All copies of the asset's global table, or just itself."""
        number = self.global_table.item(asset) if self.globals.tables else -1
        members = self.globals.tables[number].members if number >= 0 else (asset,)
        return list(dict.fromkeys(self.shown_as.item(member) for member in members))


class Snapshots:
    """Thread-safe. Keeps the few most recent."""

    def __init__(self, fold: Fold) -> None:
        self._fold = fold
        self._retirements = Retirements(fold)
        self._snapshots: dict[tuple[int, int], Snapshot] = {}
        self._globals: dict[tuple[int, int], GlobalTables] = {}

    def take(self, at: int) -> Snapshot:
        """The caller holds the fold's lock."""
        key = (self._fold.revision, at)
        if key not in self._snapshots:
            recent = [item for item in self._snapshots.items() if item[0][0] == key[0]][-3:]
            self._snapshots = {**dict(recent), key: self._build(at)}
        return self._snapshots[key]

    def _build(self, at: int) -> Snapshot:
        fold, spans = self._fold, self._fold.spans
        shown_as, next_name = fold.stitching.shown_as.values.copy(), fold.stitching.next_name.values.copy()
        if at < LATEST:
            for name, history in fold.stitching.past.items():
                _, shown_as[name], next_name[name] = next(each for each in history if at < each.until)
        binding, valid_to, flags = spans.binding.values, spans.valid_to.values, spans.flags.values
        slots = np.flatnonzero((valid_to > at) & (spans.valid_from.values <= at))
        # Where a binding has two spans at once, the one written last below speaks for it.
        if at < LATEST:
            slots = slots[np.lexsort((spans.valid_from.values[slots], valid_to[slots]))]
        unfinished = slots[flags.take(slots) & PROVISIONAL > 0]
        slot = np.full(fold.binding_count, -1, np.int32)
        settled = slots[flags.take(slots) & PROVISIONAL == 0] if len(unfinished) else slots
        if replaced := superseded_under_an_alias(fold, settled, shown_as, next_name, at):
            settled = settled[~np.isin(settled, replaced)]
        for chosen in (unconfirmed_mappings(fold, settled, at), unfinished, settled):
            slot[binding.take(chosen)] = chosen
        absent = end_traffic_at_drops(fold, slot, self._absences(at))
        in_force = slot >= 0

        absent_since = np.full(len(shown_as), FOREVER, np.int64)
        lingering = slots[:0]
        if absent:
            absent_since[list(absent)] = list(absent.values())
            ended = np.flatnonzero(flags & DROPPED)
            outputs = fold.bindings.output.values.take(binding.take(ended))
            ended = ended[valid_to.take(ended) == absent_since.take(outputs)]
            ended = ended[~in_force.take(binding.take(ended))]
            lingering = binding.take(ended)
            slot[lingering] = ended
            # An asset is absent only if all its names are.
            by_name = absent_since.copy()
            np.maximum.at(absent_since, shown_as, by_name)
        retired = self._retirements.end(slot, at)
        if len(retired.slots):
            in_force &= slot >= 0
            lingering = lingering[slot.take(lingering) >= 0]
        identity = (shown_as, next_name, absent_since, self._tables(at))
        return Snapshot(fold, at, slot, in_force, lingering, *identity, fold.annotations.ledger, retired)

    def _absences(self, at: int) -> dict[int, int]:
        if at == LATEST:
            return self._fold.lifecycle.absent_since
        query = (
            "SELECT asset, min(since) FROM absences "
            "WHERE since <= :at AND until > :at AND asset < :count GROUP BY asset"
        )
        with closing(connect(self._fold.path)) as db:
            return dict(db.execute(query, {"at": at, "count": len(self._fold.stitching.shown_as)}))

    def _tables(self, at: int) -> GlobalTables:
        key = (self._fold.stitching.copies.revision, at)
        if key not in self._globals:
            current = {old: tables for old, tables in self._globals.items() if old == (key[0], LATEST)}
            self._globals = {**current, key: self._fold.stitching.copies.in_force(at)}
        return self._globals[key]
