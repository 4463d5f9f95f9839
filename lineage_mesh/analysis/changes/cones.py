"""The part of the graph whose changes are asked for."""

from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.changes.log import NONE, ChangeLog
from lineage_mesh.analysis.changes.starts import start_of
from lineage_mesh.analysis.lookup import nothing_in
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, distinct
from lineage_mesh.model.changes import AboutChanges
from lineage_mesh.model.edges import ASSET, UNKNOWN_COLUMNS, asset_of, column_of, vertex
from lineage_mesh.model.names import place_of
from lineage_mesh.model.requests import Direction, Level


class Cone(NamedTuple):
    assets: Flags  # by shown asset
    whole: Flags  # those of which every column counts
    columns: Ints = NO_INTS  # the vertices of the others', in order

    def holds(self, vertices: Ints) -> Flags:
        assets = asset_of(vertices)
        held: Flags = self.whole.take(assets) | (self.assets.take(assets) & (column_of(vertices) == ASSET))
        if len(self.columns):
            held |= self.columns.take(self.columns.searchsorted(vertices), mode="clip") == vertices
        return held

    def union(self, other: "Cone") -> "Cone":
        columns = distinct(np.concatenate([self.columns, other.columns]))
        return Cone(self.assets | other.assets, self.whole | other.whole, columns)

    def candidates(self, question: AboutChanges) -> Ints | None:
        """The assets whose changes may count. Downstream, an edge that has gone may have led anywhere."""
        is_open = question.direction == Direction.DOWNSTREAM and question.depth is None
        return None if is_open else np.flatnonzero(self.assets)

    def sift(self, log: ChangeLog, question: AboutChanges) -> ChangeLog:
        """Upstream the edges into the cone count, and downstream those out of it."""
        if question.direction != Direction.DOWNSTREAM:
            return log.where(self.holds(log.target))
        kept = self.holds(np.where(log.source == NONE, log.target, log.source))
        return log.where(kept if question.depth is None else kept & self.assets.take(log.asset))


def walked(
    view: View, question: AboutChanges, level: Level | None = None, *, keep_edges: bool = False
) -> Reach:
    assert question.start is not None
    start = start_of(view, question.start, level)
    walk = Walk(view, question.direction or Direction.UPSTREAM, start.level, keep_edges=keep_edges)
    return walk.run(start.vertices, question.depth)


def cone_of(view: View, question: AboutChanges, then: View | None = None) -> Cone:
    """In the ids of `view`, along the edges of `then`."""
    shown_as = view.snapshot.shown_as
    if question.start is None:
        chosen = _in_place(view, question.region, question.namespace)
        return Cone(chosen, chosen)
    reached = walked(then or view, question).vertex
    reached = reached[asset_of(reached) < len(shown_as)]
    assets, columns = shown_as.take(asset_of(reached)), column_of(reached)
    held, whole = np.zeros((2, len(shown_as)), bool)
    held[assets] = True
    if not _names_column(question):
        return Cone(held, held)
    whole[assets[columns == UNKNOWN_COLUMNS]] = True
    vertices, relatives = vertex(assets, columns), view.fold.columns.relatives
    nested = vertices[np.isin(columns, list(relatives))].tolist() if relatives else ()
    more = [each >> 32 << 32 | relative for each in nested for relative in relatives[each & 0xFFFFFFFF]]
    return Cone(held, whole, distinct(np.concatenate([vertices, np.array(more, np.int64)])))


def _names_column(question: AboutChanges) -> bool:
    return bool(question.column or question.column_fqn)


def _in_place(view: View, region: str | None, namespace: str | None) -> Flags:
    """By shown asset: whether one of its names is there."""
    shown_as, places = view.snapshot.shown_as, view.fold.places
    if not (region or namespace):
        return np.ones(len(shown_as), bool)
    normal = namespace and place_of(namespace).namespace
    fits = [
        region in (None, "", its_region) and normal in (None, "", its_namespace.partition("#")[0])
        for its_region, its_namespace in map(places.__getitem__, range(len(places)))
    ]
    names = np.flatnonzero(np.array(fits, bool).take(view.fold.assets.place.values[: len(shown_as)]))
    if view.is_scoped:
        names = np.array(list(filter(view.shows, names.tolist())), np.intp)
    if not len(names):
        raise nothing_in("asset", region, namespace)
    chosen = np.zeros(len(shown_as), bool)
    chosen[shown_as.take(names)] = True
    return chosen
