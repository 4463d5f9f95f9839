"""Follows one tag down direct edges, and notes the edges that it does not pass."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.proofs import COPY, Proofs
from lineage_mesh.analysis.tags.barriers import NO_BARRIER, Barriers
from lineage_mesh.analysis.trail import Edges, Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.answers import Edge
from lineage_mesh.model.arrays import Flags, Ints, concatenate
from lineage_mesh.model.edges import asset_of
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.store.protocol import Hops


class Steps(NamedTuple):
    """Edges out of the nodes of a flow."""

    node: Ints
    target: Ints  # a vertex
    label: Ints
    maker: Ints
    possible: Ints
    barrier: Ints

    def take(self, rows: Ints) -> "Steps":
        return Steps(*(values[rows] for values in self))


class Flow:
    """`within` flags the assets that matter, if not all do."""

    def __init__(self, view: View, origins: Ints, barriers: Barriers, within: Flags | None = None) -> None:
        self._view, self._origins, self._barriers, self._within = view, origins, barriers, within
        self._unfollowed: list[Steps] = []
        self.reach = Walk(view, Direction.DOWNSTREAM, Level.COLUMN, sift=self._sift).run(origins, None)
        self.proofs = Proofs(view, self.reach)
        # Those with no barrier are filters, joins and other influences.
        self.unfollowed = Steps(*(concatenate([it[n] for it in self._unfollowed]) for n in range(6)))
        self.carries = ~self._is_exempt(self.reach.vertex)

    @cached_property
    def is_certain(self) -> Flags:
        is_certain: Flags = self.proofs.use == COPY
        return is_certain

    def followed(self, edges: Ints) -> Steps:
        some = self.reach.edges.take(edges)
        targets = self.reach.vertex.take(some.target)
        return Steps(some.source, targets, *some[2:], np.full(len(edges), NO_BARRIER))

    def paths_through(self, steps: Steps) -> list[tuple[Edge, ...]]:
        ends = np.concatenate([self.reach.vertex.take(steps.node), steps.target])
        sources, targets = np.arange(len(ends), dtype=np.int32).reshape(2, -1)
        edges = Edges(sources, targets, steps.label, steps.maker, steps.possible)
        apart = Proofs(self._view, Reach(ends, np.zeros(len(ends), np.int16), edges))
        last = apart.named([[edge] for edge in range(len(sources))])
        return [before + step for before, step in zip(self.proofs.paths(steps.node), last, strict=True)]

    def _is_exempt(self, vertices: Ints) -> Flags:
        """A block on a column holds against a tag on its whole table, but not against one on itself."""
        exempt: Flags = self._barriers.blocking(vertices) != NO_BARRIER
        if exempt.any():
            exempt[exempt] = ~np.isin(vertices[exempt], self._origins)
        return exempt

    def _sift(self, hops: Hops, possible: bool, vertices: Ints) -> Hops:
        view = self._view
        if self._barriers.all:
            hops = hops.where(~self._is_exempt(vertices.take(hops.owner)))
        targets = view.vertices.vertices(hops.neighbour)
        if self._within is not None:
            matters = self._within.take(asset_of(targets))
            hops, targets = hops.where(matters), targets[matters]
        indirect = view.fold.labels.indirect.values.take(hops.label)
        barriers = self._barriers.stopping(hops, targets, possible)
        barriers[indirect] = NO_BARRIER
        ends = indirect | (barriers != NO_BARRIER)
        if ends.any():
            possibly = np.full(len(ends), possible, np.int8)
            steps = Steps(hops.owner, targets, hops.label, hops.binding, possibly, barriers)
            self._unfollowed.append(steps.take(ends))
        return hops.where(~ends)
