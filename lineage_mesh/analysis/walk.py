"""Breadth-first walks, a whole frontier at a time.

A column walk has three sorts of node. A column. An asset, reached by an influence on its rows:
downstream that affects all its columns. And an asset's unknown columns, reached through a job that
gave no column lineage, from where the walk goes on at asset level and what it finds is only possible.
An endpoint has no columns, and takes part as an asset.
"""

from collections.abc import Callable, Iterator

import numpy as np

from lineage_mesh.analysis.calls import CallSteps
from lineage_mesh.analysis.manifests import unless_in_manifest
from lineage_mesh.analysis.trail import Reach, Trail
from lineage_mesh.analysis.unknowns import Unknowns
from lineage_mesh.analysis.view import COLUMN_SHAPES, TABLE_SHAPES, UNMAPPED_SHAPES, View, shapes
from lineage_mesh.model.arrays import Flags, Ints, join, occurring
from lineage_mesh.model.edges import ASSET, FIRST_COLUMN, UNKNOWN_COLUMNS, Shape, asset_of, column_of, vertex
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.store.fold.assets import READ_UNMAPPED, WRITTEN_UNMAPPED
from lineage_mesh.store.fold.bindings import EXACT, SCHEMA_UNKNOWN
from lineage_mesh.store.fold.spans import PROVISIONAL
from lineage_mesh.store.protocol import NO_HOPS, Hops, merge_hops

# A large frontier is expanded in parts that fit the processor's cache.
_PART = 32_768
_SPREAD_PART = 1024  # assets, each with all its columns
_BLIND = shapes(Shape.BLIND)
_MAPPED_IN_PART = shapes(Shape.COVERED, Shape.OPAQUE)
_COVERED = shapes(Shape.COVERED)
_COLUMN = shapes(Shape.COLUMN)
_INFLUENCE = shapes(Shape.INFLUENCE)
_NAMESAKE = shapes(Shape.NAMESAKE)
_OPAQUE = shapes(Shape.OPAQUE)
_DOUBTED = shapes(Shape.DOUBTED)

# Hops whose owners are node numbers, and whether they are only possible.
Found = Iterator[tuple[Hops, bool]]
# Given such hops and the vertex of each node, keeps those that the walk may follow.
Sift = Callable[[Hops, bool, Ints], Hops]


def _from(nodes: Ints, hops: Hops) -> Hops:
    if not len(hops.owner):
        return hops
    return Hops(nodes.take(hops.owner), *hops[1:])


def _spread_over(table_hops: Hops, vertices: Ints, owners: Ints) -> Hops:
    """Gives each vertex the table hops that its asset owns."""
    if not len(table_hops.owner) or not len(owners):
        return NO_HOPS
    has_hops = np.zeros(table_hops.owner.max() + 2, bool)
    has_hops[table_hops.owner] = True
    chosen = has_hops.take(asset_of(vertices), mode="clip").nonzero()[0]
    order = table_hops.owner.argsort()
    rows, places = join(table_hops.owner.take(order), asset_of(vertices[chosen]))
    rows = order.take(rows)
    return Hops(owners[chosen].take(places), *(part.take(rows) for part in table_hops[1:]))


def _unless_explained(table_hops: Hops, vertices: Ints, column_hops: Hops) -> Hops:
    """Gives each vertex its asset's table hops, but for those of a binding that has an edge into it."""
    spread = _spread_over(table_hops, vertices, np.arange(len(vertices), dtype=np.int32))
    if not len(spread.owner):
        return spread
    wanted, explained = (each.owner.astype(np.int64) << 32 | each.binding for each in (spread, column_hops))
    return spread.where(~np.isin(wanted, explained))


class Walk:
    def __init__(
        self,
        view: View,
        direction: Direction,
        level: Level,
        *,
        keep_edges: bool = True,
        sift: Sift | None = None,
    ) -> None:
        self._view = view
        self._sift = sift
        self._direction = direction
        self._level = level
        self._keep_edges = keep_edges
        self._trail = Trail(view, direction)
        self._depth = 0
        self._influenced = np.zeros(len(view.snapshot.shown_as), bool)
        self._unknowns = Unknowns(view)
        # Which makers' edges were followed, where the edges themselves are not kept.
        self.makers = np.zeros(len(view.in_force) + len(view.snapshot.globals.tables), bool)

    def run(self, start: Ints, depth: int | None, stop: Callable[[Ints], bool] | None = None) -> Reach:
        """Adds its gaps to the view. `stop` sees each layer's vertices and can end the walk."""
        trail = self._trail
        trail.visit(self._view.vertices.handles(start), 0)
        calls = (
            CallSteps(self._view, self._direction, trail, self._sifted) if self._view.snapshot.calls else None
        )
        first = 0
        while first < len(trail) or (calls and calls.has_more):
            if self._level == Level.COLUMN and self._direction == Direction.DOWNSTREAM:
                self._spread(trail.vertices.values[first:])
            if self._depth == depth or (stop and stop(trail.vertices.values[first:])):
                break
            last = len(trail)
            for hops, possible in calls.layer(first, last) if calls else ():
                self._follow(hops, possible)
            for part in range(first, last, _PART):
                for found, possible in self._expand(part, min(part + _PART, last)):
                    hops = self._sifted(found, possible)
                    self._follow(hops, possible)
                    if calls:
                        calls.note(hops)
            first = len(trail)
            self._depth += 1
            trail.visit_reached(self._depth)
        reach = trail.finish()
        self._unknowns.report(self._direction, reach)
        return reach

    def _sifted(self, hops: Hops, possible: bool) -> Hops:
        if self._sift is None or not len(hops.owner):
            return hops
        return self._sift(hops, possible, self._trail.vertices.values)

    def _follow(self, hops: Hops, possible: bool) -> None:
        if not len(hops.owner):
            return
        self._trail.reach(hops.neighbour)
        if self._keep_edges:
            self._trail.add_edges(hops, possible=possible)
        else:
            self.makers[hops.binding.astype(np.intp)] = True

    def _spread(self, vertices: Ints) -> None:
        assets = asset_of(vertices[column_of(vertices) == ASSET])
        view, trail = self._view, self._trail
        for start in range(0, len(assets), _SPREAD_PART):
            handles = trail.unvisited(
                view.vertices.handles(view.columns_ever(assets[start : start + _SPREAD_PART]))
            )
            trail.visit(
                handles.compress(view.have_edges(view.vertices.vertices(handles), handles)), self._depth
            )

    def _expand(self, first: int, last: int) -> Found:
        view, direction = self._view, self._direction
        vertices, handles = self._trail.vertices.values[first:last], self._trail.handles.values[first:last]
        nodes: Ints = np.arange(first, last, dtype=np.int32)
        if self._level == Level.TABLE:
            yield _from(nodes, view.shaped(view.hops(vertices, direction, handles), TABLE_SHAPES)), False
            yield _from(nodes, view.replication(vertices, direction)), False
            return
        unknown = column_of(vertices) == UNKNOWN_COLUMNS
        if unknown.any():
            hops = view.shaped(view.hops(vertices[unknown] - UNKNOWN_COLUMNS, direction), TABLE_SHAPES)
            yield self._unknowns.go_on(_from(nodes[unknown], hops)), True
            yield _from(nodes[unknown], view.replication(vertices[unknown], direction)), True
            known = np.flatnonzero(~unknown)
            vertices, handles, nodes = vertices.take(known), handles.take(known), nodes.take(known)
        yield _from(nodes, view.replication(vertices, direction)), False
        step = self._downstream if direction == Direction.DOWNSTREAM else self._upstream
        if len(vertices):
            yield from step(vertices, handles, nodes)

    def _downstream(self, vertices: Ints, handles: Ints, nodes: Ints) -> Found:
        view = self._view
        # At an asset's own vertex this finds its table edges, which the shapes below leave out.
        hops = self._column_hops(vertices, handles)
        mapped = view.shaped(hops, COLUMN_SHAPES)
        yield _from(nodes, mapped), False
        if mapped is not hops:
            yield self._unknowns.give_up(_from(nodes, view.shaped(hops, _NAMESAKE))), True
        table_hops = self._table_hops(self._flagged(asset_of(vertices), READ_UNMAPPED))
        if len(table_hops.owner):
            yield self._fall_back(self._shaped(table_hops, UNMAPPED_SHAPES), vertices, nodes), True
            yield self._namesakes(table_hops, vertices, nodes), True

    def _column_hops(self, vertices: Ints, handles: Ints) -> Hops:
        """A struct shares the edges of the fields within it, and a field those of its struct."""
        view, relatives = self._view, self._view.fold.columns.relatives
        hops = view.hops(vertices, self._direction, handles)
        if not relatives:
            return hops
        columns = column_of(vertices)
        used = occurring(columns, len(view.fold.columns.names)).tolist()
        pairs = [
            (column, relative) for column in used if column in relatives for relative in relatives[column]
        ]
        if not pairs:
            return hops
        nested, related = np.array(pairs, np.int32).T
        rows, owners = join(nested, columns)
        more = view.hops(vertex(asset_of(vertices.take(owners)), related.take(rows)), self._direction)
        view.met_structs |= bool(len(more.owner))
        return merge_hops([hops, _from(owners, more)])

    def _namesakes(self, table_hops: Hops, vertices: Ints, nodes: Ints) -> Hops:
        """An output that came without a schema may still have a column of this name, of unstated origin."""
        view = self._view
        doubtful = view.fold.bindings.traits.values.take(table_hops.binding) & SCHEMA_UNKNOWN > 0
        if not doubtful.any():
            return NO_HOPS
        indices = np.flatnonzero(is_column(vertices))
        hops = _spread_over(view.shaped(table_hops.where(doubtful), _COVERED), vertices[indices], indices)
        twins = view.vertices.vertices(hops.neighbour) + column_of(vertices.take(hops.owner))
        unexplained = np.zeros(len(twins), bool)
        unexplained[view.shaped(view.hops(twins, Direction.DOWNSTREAM), COLUMN_SHAPES).owner] = True
        read = np.flatnonzero(unexplained)
        unexplained[read.take(view.with_any_hop(twins.take(read), Direction.UPSTREAM))] = False
        return self._unknowns.give_up(_from(nodes, hops.where(unexplained)))

    def _upstream(self, vertices: Ints, handles: Ints, nodes: Ints) -> Found:
        view = self._view
        hops = self._column_hops(vertices, handles)
        mapped = view.shaped(hops, _COLUMN)
        yield _from(nodes, mapped), False
        if mapped is not hops:
            yield (
                self._unknowns.give_up(_from(nodes, view.shaped(unless_in_manifest(view, hops), _DOUBTED))),
                True,
            )
        unexplained = np.ones(len(vertices), bool)
        unexplained[hops.owner] = False
        if view.is_scoped:
            unexplained[view.with_any_hop(vertices, Direction.UPSTREAM)] = False
        assets = asset_of(vertices)
        table_hops = self._table_hops(
            np.concatenate([self._flagged(assets, WRITTEN_UNMAPPED), assets[unexplained]])
        )
        if not len(table_hops.owner):
            return
        yield self._influences(view.shaped(table_hops, _INFLUENCE)), False
        yield self._fall_back(self._shaped(table_hops, _BLIND), vertices, nodes), True
        exact = view.fold.bindings.traits.values.take(table_hops.binding) & EXACT > 0
        if exact.any():
            opaque = self._shaped(table_hops.where(exact), _OPAQUE)
            yield self._unknowns.give_up(_from(nodes, _unless_explained(opaque, vertices, hops))), True
            table_hops = table_hops.where(~exact)
        if unexplained.any():
            partial = self._shaped(table_hops, _MAPPED_IN_PART)
            yield self._fall_back(partial, vertices[unexplained], nodes[unexplained]), True

    def _flagged(self, assets: Ints, flag: int) -> Ints:
        return assets[self._view.snapshot.flags.take(assets) & flag > 0]

    def _table_hops(self, assets: Ints) -> Hops:
        """The hops at the assets' own vertices, with the assets as their owners."""
        if not len(assets):
            return NO_HOPS
        assets = occurring(assets, len(self._influenced))
        hops = _from(assets, self._view.hops(vertex(assets, ASSET), self._direction))
        return unless_in_manifest(self._view, hops)

    def _influences(self, hops: Hops) -> Hops:
        """Influences end at the asset, which joins the layer of its columns."""
        hops = hops.where(~self._influenced.take(hops.owner))
        if not len(hops.owner):
            return hops
        self._influenced[hops.owner] = True
        handles = self._view.vertices.handles(vertex(hops.owner, ASSET))
        self._trail.visit(handles, self._depth)
        return hops._replace(owner=self._trail.numbers(handles))

    def _shaped(self, table_hops: Hops, wanted: Flags) -> Hops:
        """Table hops that give real cause for doubt."""
        view, fold = self._view, self._view.fold
        hops = view.shaped(table_hops, wanted)
        if not len(hops.owner):
            return hops
        # An incremental job lists its output among its inputs; its column lineage is whole without it.
        loops = asset_of(view.vertices.vertices(hops.neighbour)) == hops.owner
        hops = hops.where(~loops | (fold.labels.shape.values.take(hops.label) == Shape.BLIND))
        # A run that has only started says less than its job's last finished one.
        if (unfinished := self._unfinished(hops)).any():
            settled = set(self._identities(table_hops.where(~self._unfinished(table_hops))))
            repeats = np.fromiter((each in settled for each in self._identities(hops)), bool)
            hops = hops.where(~(unfinished & repeats))
        return hops

    def _unfinished(self, hops: Hops) -> Flags:
        slots = self._view.snapshot.slot.take(hops.binding)
        return self._view.fold.spans.flags.values.take(slots) & PROVISIONAL > 0

    def _identities(self, hops: Hops) -> Iterator[tuple[int, int, int]]:
        writers = self._view.fold.bindings.writer.values.take(hops.binding)
        return zip(hops.owner.tolist(), hops.neighbour.tolist(), writers.tolist(), strict=True)

    def _fall_back(self, table_hops: Hops, vertices: Ints, nodes: Ints) -> Hops:
        return self._unknowns.give_up(_spread_over(table_hops, vertices, nodes))


def is_column(vertices: Ints) -> Flags:
    return column_of(vertices) >= FIRST_COLUMN
