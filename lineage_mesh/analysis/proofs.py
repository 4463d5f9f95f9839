"""Why a walk reached what it did: which nodes hold the start's values, and one path to each."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import assemble
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Edge
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, distinct, occurring, ranges
from lineage_mesh.model.edges import (
    ASSET,
    FIRST_COLUMN,
    REQUEST,
    UNKNOWN_COLUMNS,
    Shape,
    asset_of,
    column_of,
)
from lineage_mesh.model.requests import Direction

# How a node depends on the start, the strongest first.
COPY, FILTER, POSSIBLE = range(3)
_UNREACHED = -2  # not -1, which is one step before the start


class _Links(NamedTuple):
    near: Ints
    far: Ints
    edge: Ints  # its number in the reach

    def where(self, keep: Flags) -> "_Links":
        return self if keep.all() else _Links(*(values[keep] for values in self))


_NO_LINKS = _Links(NO_INTS, NO_INTS, NO_INTS)


class _Index:
    """Finds rows by a node number."""

    def __init__(self, nodes: Ints, size: int) -> None:
        packed = nodes.astype(np.int64) << 32 | np.arange(len(nodes))
        packed.sort()  # several times faster than argsort
        self._rows = packed.astype(np.int32)
        self._offsets = np.zeros(size + 1, np.int32)
        np.cumsum(np.bincount(nodes, minlength=size), out=self._offsets[1:])

    def of_all(self, nodes: Ints) -> Ints:
        return self._rows.take(ranges(self._offsets.take(nodes), self._offsets.take(nodes + 1))[0])

    def of(self, node: int) -> list[int]:
        rows: list[int] = self._rows[self._offsets.item(node) : self._offsets.item(node + 1)].tolist()
        return rows


class _Search:
    """Distances from the starts. `free` links cost nothing: they join an asset's rows and its columns."""

    def __init__(self, view: View, size: int, starts: Ints, links: _Links, free: _Links) -> None:
        self.links, self.free = links, free
        self.distance = distance = np.full(size, _UNREACHED, np.int32)
        onward, beside = _Index(links.near, size), _Index(free.near, size)

        def enter(nodes: Ints, steps: int) -> Ints:
            new = distinct(nodes[distance.take(nodes) == _UNREACHED])
            distance[new] = steps
            return new

        steps, frontier = 0, starts
        while len(frontier := enter(frontier, steps)):
            view.check_cancelled()
            frontier = np.concatenate([frontier, enter(free.far.take(beside.of_all(frontier)), steps)])
            steps, frontier = steps + 1, links.far.take(onward.of_all(frontier))

    def before(self, node: int) -> list[tuple[int, int]]:
        """The last steps of the shortest paths to a node: where from, and by which edge (-1 for none)."""
        for links, index in self._last_steps:
            if rows := index.of(node):
                return [(links.near.item(row), links.edge.item(row)) for row in rows]
        raise LookupError(f"no edge of the walk leads to node {node}")

    @cached_property
    def _last_steps(self) -> list[tuple[_Links, _Index]]:
        tight = [
            links.where(self.distance.take(links.near) + cost == self.distance.take(links.far))
            for links, cost in ((self.links, 1), (self.free, 0))
        ]
        return [(links, _Index(links.far, len(self.distance))) for links in tight]


class Proofs:
    """For the reach of a walk that kept its edges. Nodes are numbers in `reach`; those at depth 0 are starts.

    A copy is reached by direct edges alone, be they transformations, replication or calls. Every path to any
    other node has a filter, join or other influence in it, or a job without column lineage.
    """

    def __init__(self, view: View, reach: Reach, direction: Direction = Direction.DOWNSTREAM) -> None:
        self._view, self._reach = view, reach
        self._is_downstream = direction == Direction.DOWNSTREAM
        edges = reach.edges
        near, far = (edges.source, edges.target) if self._is_downstream else (edges.target, edges.source)
        self._links = _Links(near, far, np.arange(len(near), dtype=np.int32))
        self._starts = np.flatnonzero(reach.depth == 0)
        self._twinned = NO_INTS
        if view.snapshot.calls:
            self._part_callers()
        self._size = len(reach.vertex) + len(self._twinned)
        self._chosen: dict[tuple[bool, int], tuple[int, int]] = {}

    @cached_property
    def use(self) -> Ints:
        """By node: COPY, FILTER or POSSIBLE."""
        use = np.full(len(self._reach.vertex), FILTER, np.int8)
        use[self._direct.distance[: len(use)] >= 0] = COPY
        use[column_of(self._reach.vertex) == UNKNOWN_COLUMNS] = POSSIBLE
        return use

    @cached_property
    def edge_use(self) -> Ints:
        """By edge: the use of the paths that end with it."""
        edges = self._reach.edges
        own = self._view.fold.labels.indirect.values.take(edges.label).astype(np.int8)  # COPY or FILTER
        own[edges.possible > 0] = POSSIBLE
        use: Ints = np.maximum(own, self.use.take(edges.source if self._is_downstream else edges.target))
        return use

    def best_of_assets(self) -> Ints:
        """For each asset, in order of id, its node with the strongest use; of those the nearest."""
        reach = self._reach
        assets, columns = asset_of(reach.vertex), column_of(reach.vertex)
        names = self._view.fold.columns.names
        used = sorted(occurring(columns, len(names)).tolist(), key=names.__getitem__)
        by_name = np.zeros(max(used, default=0) + 1, np.int64)
        by_name[used] = np.arange(len(used))
        ranks = self.use.astype(np.int64) << 60 | reach.depth.astype(np.int64) << 32 | by_name.take(columns)
        least = np.full(len(self._view.snapshot.shown_as), 2**63 - 1, np.int64)
        np.minimum.at(least, assets, ranks)
        best = np.flatnonzero(ranks == least.take(assets))
        return best.take(assets.take(best).argsort())

    def route(self, node: int) -> list[int]:
        """The numbers of the edges between a start and the node, in the order in which data flows.

        It is a shortest path; for a copy, a shortest one of direct edges. Names decide between equals.
        """
        is_copy = self._direct.distance.item(node) >= 0
        search, edges = self._direct if is_copy else self._any, []
        while search.distance.item(node) > 0:
            if (is_copy, node) not in self._chosen:
                steps = search.before(node)
                self._chosen[is_copy, node] = min(steps, key=self._preference) if steps[1:] else steps[0]
            node, edge = self._chosen[is_copy, node]
            if edge >= 0:
                edges.append(edge)
        return edges[::-1] if self._is_downstream else edges

    def route_through(self, edges: list[int]) -> list[int]:
        """A route whose last step is one of these edges."""
        links = self._links

        def preference(edge: int) -> tuple[object, ...]:
            return self._preference((links.near.item(edge), edge)), self._preference(
                (links.far.item(edge), -1)
            )

        edge = min(edges, key=preference)
        before = self.route(links.near.item(edge))
        return [*before, edge] if self._is_downstream else [edge, *before]

    def paths(self, nodes: Iterable[int]) -> list[tuple[Edge, ...]]:
        """Each node's `route`, with names and jobs. A start's is empty."""
        return self.named([self.route(int(node)) for node in nodes])

    def named(self, routes: list[list[int]]) -> list[tuple[Edge, ...]]:
        """An edge that ends at a whole asset affects each of its columns, and the next may leave from one."""
        numbers = sorted({edge for route in routes for edge in route})
        edges = self._reach.edges.take(np.array(numbers, np.int32))
        # With ends of its own, no edge is taken for another's repeat.
        ends = self._reach.vertex.take(np.concatenate([edges.source, edges.target]))
        ends[column_of(ends) == UNKNOWN_COLUMNS] -= UNKNOWN_COLUMNS
        sources, targets = np.arange(len(ends), dtype=np.int32).reshape(2, -1)
        apart = Reach(ends, np.zeros(len(ends), np.int16), edges._replace(source=sources, target=targets))
        made = dict(zip(numbers, assemble(self._view, apart).edges, strict=True)) if numbers else {}
        return [tuple(map(made.__getitem__, route)) for route in routes]

    @cached_property
    def _direct(self) -> _Search:
        edges = self._reach.edges
        is_direct = ~self._view.fold.labels.indirect.values.take(edges.label) & (edges.possible == 0)
        links = self._links.where(is_direct.take(self._links.edge))
        return _Search(self._view, self._size, self._starts, links, _NO_LINKS)

    @cached_property
    def _any(self) -> _Search:
        vertices = self._reach.vertex
        columns = column_of(vertices)
        whole = np.flatnonzero(columns == ASSET)
        node_of = np.full(len(self._view.snapshot.shown_as), -1, np.int32)
        node_of[asset_of(vertices.take(whole))] = whole
        assets = node_of.take(asset_of(vertices))
        members = np.flatnonzero((assets >= 0) & (columns >= FIRST_COLUMN)).astype(np.int32)
        near, far = (
            (assets.take(members), members) if self._is_downstream else (members, assets.take(members))
        )
        free = _Links(near, far, np.full(len(members), -1, np.int32))
        return _Search(self._view, self._size, self._starts, self._links, free)

    def _part_callers(self) -> None:
        """Keeps a path that has gone down to a callee from coming back up to another of its callers.

        Calls are climbed only from an endpoint's twin, which is reached as it is, but never from a caller.
        """
        labels, links = self._view.fold.labels, self._links
        calls = np.flatnonzero(labels.shape.values.take(self._reach.edges.label) == Shape.CALL)
        kinds = [labels.all[label].kind for label in self._reach.edges.label.take(calls).tolist()]
        descends = np.array([kind == REQUEST for kind in kinds], bool) == self._is_downstream
        ascents, count = calls[~descends], len(self._reach.vertex)
        if not len(ascents):
            return
        self._twinned = distinct(links.near.take(ascents))
        twin = np.full(count, -1, np.int32)
        twin[self._twinned] = count + np.arange(len(self._twinned))
        links = links._replace(near=links.near.copy())
        links.near[ascents] = twin.take(links.near.take(ascents))
        frees = twin.take(links.far) >= 0
        frees[calls[descends]] = False
        more = links.where(frees)
        more = more._replace(far=twin.take(more.far))
        self._links = _Links(*(np.concatenate(both) for both in zip(links, more, strict=True)))
        twins = twin.take(self._starts)
        self._starts = np.concatenate([self._starts, twins[twins >= 0]])

    def _preference(self, step: tuple[int, int]) -> tuple[object, ...]:
        """Ids play no part: they depend on the order of arrival."""
        fold, reach = self._view.fold, self._reach
        node, edge = step
        if node >= len(reach.vertex):
            node = self._twinned.item(node - len(reach.vertex))
        asset, column = divmod(reach.vertex.item(node), 2**32)
        place = (fold.assets.key(asset), fold.columns.names[column], column)
        if edge < 0:
            return place
        label, maker = reach.edges.label.item(edge), reach.edges.maker.item(edge)
        writer = fold.bindings.writer[maker] if maker < len(self._view.in_force) else -1
        is_shown = writer >= 0 and self._view.shows_job(writer)
        job = (*fold.writers.key(writer), fold.writers.source[writer]) if is_shown else ()
        return fold.labels.indirect[label], *place, not job, job, fold.labels.all[label]
