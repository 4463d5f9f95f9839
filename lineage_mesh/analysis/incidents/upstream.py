"""All that an asset or a column depends on, and the paths from there."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.changes.cones import Cone
from lineage_mesh.analysis.incidents.forecast import flagged
from lineage_mesh.analysis.proofs import Proofs
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.answers import Edge
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.edges import UNKNOWN_COLUMNS, asset_of, column_of, vertex
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.requests import Direction, Level

ENDPOINT = ASSET_KINDS.index("endpoint")


class Upstream:
    def __init__(self, view: View, start: Ints, level: Level) -> None:
        self._view, self.level = view, level
        self._reach = Walk(view, Direction.UPSTREAM, level).run(start, None)
        self._proofs = Proofs(view, self._reach, Direction.UPSTREAM)
        self.assets = distinct(asset_of(self._reach.vertex))

    def holds(self, vertices: Ints) -> Flags:
        """Whether what happens to these columns, or to these assets as a whole, can reach the start."""
        return self._cone.holds(vertices)

    def node(self, wanted: int) -> int | None:
        """The vertex's own, else the one of its asset that the start most depends on."""
        exact, of_asset = self._nodes
        return exact.get(wanted, of_asset.get(wanted >> 32))

    def paths(self, nodes: list[int]) -> list[tuple[Edge, ...]]:
        return self._proofs.paths(nodes)

    def along(self, assets: list[int]) -> tuple[Edge, ...]:
        """At table level: an edge from each asset to the next, the one last confirmed."""
        nodes = [self._nodes[1][asset] for asset in assets]
        edges = self._reach.edges
        steps = [
            np.flatnonzero((edges.source == a) & (edges.target == b)).tolist() for a, b in pairwise(nodes)
        ]
        return tuple(
            max(step, key=lambda it: (str(it.last_seen or ""), str(it.job)))
            for step in self._proofs.named(steps)
        )

    def origin(self, node: int) -> tuple[list[int], tuple[Edge, ...]]:
        """The assets and edges before a node: from the nearest service that writes, else from a source."""
        view, reach, edges = self._view, self._reach, self._reach.edges
        assets = asset_of(reach.vertex)
        is_endpoint = asset_kinds(view, assets) == ENDPOINT
        writes = np.zeros(len(assets), bool)
        writes[edges.source[is_endpoint.take(edges.source) & ~is_endpoint.take(edges.target)]] = True
        is_fed = np.isin(
            assets, assets.take(edges.target[assets.take(edges.source) != assets.take(edges.target)])
        )
        from_node = reach._replace(depth=(np.arange(len(assets)) != node).astype(np.int16))
        proofs = Proofs(view, from_node, Direction.UPSTREAM)

        def preference(each: int) -> tuple[object, ...]:
            depth, column = (
                reach.depth.item(each),
                view.fold.columns.names[reach.vertex.item(each) & 0xFFFFFFFF],
            )
            nearness = depth if writes[each] else -depth
            return (
                not writes[each],
                proofs.use.item(each),
                nearness,
                view.fold.assets.shown(assets.item(each)),
                column,
            )

        for each in [] if writes[node] else sorted(np.flatnonzero(writes | ~is_fed).tolist(), key=preference):
            if route := proofs.route(each):
                return assets.take(edges.source.take(route)).tolist(), proofs.named([route])[0]
        return [], ()

    def assets_between(self, node: int) -> list[int]:
        """Those on the path from a node to the start."""
        route, reach = self._proofs.route(node), self._reach
        nodes = [node, *(reach.edges.target.item(edge) for edge in route)]
        return [reach.vertex.item(each) >> 32 for each in nodes]

    @cached_property
    def _cone(self) -> Cone:
        reached, relatives = self._reach.vertex, self._view.fold.columns.relatives
        size, keys = len(self._view.snapshot.shown_as), column_of(reached)
        assets = flagged(size, self.assets)
        if self.level == Level.TABLE:
            return Cone(assets, assets)
        related = [
            place >> 32 << 32 | key
            for place in reached[np.isin(keys, list(relatives))].tolist()
            for key in relatives[place & 0xFFFFFFFF]
        ]
        columns = np.union1d(reached, np.array(related, np.int64))
        return Cone(assets, flagged(size, asset_of(reached[keys == UNKNOWN_COLUMNS])), columns)

    @cached_property
    def _nodes(self) -> tuple[dict[int, int], dict[int, int]]:
        vertices, best = self._reach.vertex, self._proofs.best_of_assets()
        columns = np.flatnonzero(column_of(vertices) > UNKNOWN_COLUMNS)
        exact = dict(zip(vertices.take(columns).tolist(), columns.tolist(), strict=True))
        return exact, dict(zip(asset_of(vertices.take(best)).tolist(), best.tolist(), strict=True))


def as_seen_by(view: View, vertices: Ints) -> Ints:
    """Names may be joined differently at another time."""
    return vertex(view.snapshot.shown_as.take(asset_of(vertices)), column_of(vertices))
