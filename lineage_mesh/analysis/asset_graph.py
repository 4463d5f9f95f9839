"""The whole table-level graph of a view, in arrays. Nodes are the ids of assets, as they are shown."""

from copy import copy
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from lineage_mesh.analysis.calls import call_hops
from lineage_mesh.analysis.ordering import Adjacency
from lineage_mesh.analysis.view import TABLE_SHAPES, View
from lineage_mesh.model.answers import JobRef
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, renumber
from lineage_mesh.model.edges import ASSET, asset_of, vertex
from lineage_mesh.model.requests import Direction
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.assets import SEEN, USED
from lineage_mesh.store.protocol import merge_hops

NO_JOB = -1
_PAGE_ASSETS = 8192


class EdgeKind(IntEnum):
    DIRECT = 0
    INDIRECT = 1
    REPLICATION = 2
    REQUEST = 3
    RESPONSE = 4
    CALL = 5


@dataclass(frozen=True, eq=False)
class AssetGraph:
    """Two jobs between the same assets are two edges, and self-loops are kept. Do not change the arrays."""

    # By node. The id of an alias, or of a hidden asset, has no edges and does not exist.
    exists: Flags
    dropped: Flags
    # By edge.
    source: Ints
    target: Ints
    kind: Ints  # an EdgeKind
    label: Ints
    binding: Ints  # as in `Hops`: one past the fold's last stands for a global table
    job: Ints  # as `job_numbers` gives it

    @property
    def size(self) -> int:
        return len(self.exists)

    @cached_property
    def out_of(self) -> Adjacency:
        return Adjacency(self.size, self.source)

    @cached_property
    def into(self) -> Adjacency:
        return Adjacency(self.size, self.target)

    def where(self, keep: Flags) -> "AssetGraph":
        """With only some of its edges."""
        edges = (self.source, self.target, self.kind, self.label, self.binding, self.job)
        return AssetGraph(self.exists, self.dropped, *(each[keep] for each in edges))

    def folded(self, onto: Ints) -> "AssetGraph":
        """With each asset replaced by `onto` it, and no edges between those that became one."""
        source, target = onto.take(self.source), onto.take(self.target)
        exists, live = np.zeros((2, self.size), bool)
        exists[onto[self.exists]] = live[onto[self.exists & ~self.dropped]] = True
        moved = replace(self, exists=exists, dropped=exists & ~live, source=source, target=target)
        return moved.where((source != target) | (self.source == self.target))


def asset_graph(view: View, *, into_dropped: bool = False) -> AssetGraph:
    """What a table-level walk would follow: the view's time, filter and scope apply.

    `into_dropped` adds the edges that a drop has ended, whose bindings are not in force.
    """
    snapshot = view.snapshot
    into_dropped = into_dropped and len(snapshot.lingering) > 0
    if into_dropped:
        view = copy(view)
        view.in_force = view.in_force.copy()
        view.in_force[snapshot.lingering] = True
    # Gaps are found on the way, and what is stale depends on the clock.
    may_have_gaps = view.is_scoped or len(snapshot.retired.revived(view.fold, snapshot.at)) > 0
    if may_have_gaps or view.filter.exclude_stale:
        source, target, kind, label, binding = _edges(view)
    else:
        key = ("asset graph", view.filter.exclude_indirect, view.filter.include_calls, into_dropped)
        held = snapshot.memo.get(key)
        if not isinstance(held, tuple):
            held = snapshot.memo[key] = _edges(view)
        source, target, kind, label, binding = held
    job = np.full(len(binding), NO_JOB, np.int32)
    stored = binding < len(view.in_force)
    job[stored] = job_numbers(view).take(view.fold.bindings.writer.values.take(binding[stored]))
    exists = _existing(view)
    exists[source] = exists[target] = True
    return AssetGraph(exists, exists & _dropped(view, exists), source, target, kind, label, binding, job)


def one_for_copies(view: View) -> Ints:
    """By asset, the one that stands for all the copies of its global table: the primary, if it has one."""
    snapshot = view.snapshot
    onto = np.arange(len(snapshot.shown_as), dtype=np.int32)
    if snapshot.globals.tables:
        names, tables = snapshot.globals.members.T  # each table's in order, its primaries first
        assets = snapshot.shown_as.take(names)
        own = snapshot.global_table.take(assets) == tables
        assets, tables = assets[own], tables[own]
        _, first, numbers = np.unique(tables, return_index=True, return_inverse=True)
        onto[assets] = assets.take(first).take(numbers)
    return onto


def job_numbers(view: View) -> Ints:
    """By writer, the lowest writer of the same job, whatever its source; NO_JOB if nameless or hidden."""
    writers = view.fold.writers
    count = len(writers.name)
    numbers = view.snapshot.memo.get("job numbers")
    if not isinstance(numbers, np.ndarray) or len(numbers) != count:
        first: dict[tuple[int, str], int] = {}
        keys = zip(writers.place.values[:count].tolist(), writers.name, strict=False)
        numbers = view.snapshot.memo["job numbers"] = np.array(
            [first.setdefault(key, writer) if key[1] else NO_JOB for writer, key in enumerate(keys)], np.int32
        )
    return np.where(view.shows_jobs(np.arange(count)), numbers, NO_JOB)


def job_ref(view: View, job: int) -> JobRef | None:
    return None if job == NO_JOB else JobRef(*view.fold.writers.key(job))


def _edges(view: View) -> tuple[Ints, ...]:
    shown_as = view.snapshot.shown_as
    assets = np.flatnonzero(shown_as == np.arange(len(shown_as))).astype(np.int32)
    pages = [(NO_INTS,) * 4]
    for start in range(0, len(assets), _PAGE_ASSETS):
        page = assets[start : start + _PAGE_ASSETS]
        targets = vertex(page, ASSET)
        parts = [
            view.shaped(view.hops(targets, Direction.UPSTREAM), TABLE_SHAPES),
            view.replication(targets, Direction.UPSTREAM),
        ]
        if view.snapshot.calls:
            flows = view.snapshot.calls.upstream
            parts.append(call_hops(view, flows, targets, ~flows.is_bare | view.filter.include_calls))
        hops = merge_hops(parts)
        sources = asset_of(view.vertices.vertices(hops.neighbour))
        pages.append((sources, page.take(hops.owner), hops.label, hops.binding))
    source, target, label, binding = (
        np.concatenate(parts).astype(np.int32) for parts in zip(*pages, strict=True)
    )
    labels = view.fold.labels.all
    used, numbers = renumber(label, len(labels))
    kinds = [EdgeKind.__members__.get(labels[each].kind.upper(), EdgeKind.DIRECT) for each in used.tolist()]
    return source, target, np.array(kinds, np.int8).take(numbers), label, binding


def _existing(view: View) -> Flags:
    snapshot = view.snapshot
    exists: Flags = (snapshot.flags & SEEN > 0) | (snapshot.global_table >= 0) | snapshot.calls.has_calls
    exists &= snapshot.shown_as == np.arange(len(exists))
    if view.is_scoped:
        exists[exists] = [view.exists(asset) for asset in np.flatnonzero(exists).tolist()]
    return exists


def _dropped(view: View, exists: Flags) -> Flags:
    dropped: Flags = view.snapshot.absent_since != FOREVER
    if view.fold.stitching.tables.current:
        only_listed = np.flatnonzero(exists & (view.snapshot.flags & USED == 0))
        dropped[only_listed] = [view.dropped(asset) for asset in only_listed.tolist()]
    return dropped
