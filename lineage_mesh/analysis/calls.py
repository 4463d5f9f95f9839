"""The part of a walk that follows calls between endpoints."""

from collections.abc import Callable, Iterator

import numpy as np

from lineage_mesh.analysis.trail import Reach, Trail
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints, concatenate, distinct, join
from lineage_mesh.model.edges import ASSET, UNKNOWN_COLUMNS, asset_of, column_of, vertex
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.fold.call_graph import Flows
from lineage_mesh.store.protocol import Hops


def flows_of(view: View, direction: Direction) -> Flows:
    calls = view.snapshot.calls
    return calls.upstream if direction == Direction.UPSTREAM else calls.downstream


def call_hops(view: View, flows: Flows, vertices: Ints, wanted: Flags) -> Hops:
    """What is only possible at an endpoint stays so at the next."""
    rows, owners = join(flows.near, asset_of(vertices))
    kept = wanted.take(rows) & view.in_force.take(flows.binding.take(rows))
    rows, owners = rows[kept], owners[kept]
    columns = np.where(column_of(vertices.take(owners)) == UNKNOWN_COLUMNS, UNKNOWN_COLUMNS, ASSET)
    handles = view.vertices.handles(vertex(flows.far.take(rows), columns))
    return view.without_hidden(
        vertices, Hops(owners, handles, flows.label.take(rows), flows.binding.take(rows))
    )


class CallSteps:
    """A walk that has gone down to a callee does not come back up to another of its callers.

    So an endpoint's callers are reached only once the endpoint has been reached in some other way: as the
    start, from a callee of its own, or from a stored asset. That may be layers after it was first reached.
    """

    def __init__(
        self, view: View, direction: Direction, trail: Trail, sift: Callable[[Hops, bool], Hops]
    ) -> None:
        self._view = view
        self._sift = sift
        self._calls = view.snapshot.calls
        self._trail = trail
        self._flows = flows = flows_of(view, direction)
        walked = ~flows.is_bare | view.filter.include_calls
        self._down, self._up = walked & flows.descends, walked & ~flows.descends
        self._freed: list[Ints] = [trail.handles.values]
        self._climbed: set[int] = set()

    @property
    def has_more(self) -> bool:
        return bool(self._freed)

    def note(self, hops: Hops) -> None:
        """Takes each of the walk's other hops."""
        touches = self._calls.touches_endpoint
        of_copies = hops.binding >= len(touches)
        if len(handles := hops.neighbour[touches.take(hops.binding, mode="clip") | of_copies]):
            self._freed.append(handles)

    def layer(self, first: int, last: int) -> list[tuple[Hops, bool]]:
        """Hops from nodes, and whether they are only possible. Call it before `note` for the layer."""
        vertices = self._trail.vertices.values
        freed = [it for it in distinct(concatenate(self._freed)).tolist() if it not in self._climbed]
        self._climbed.update(freed)
        ascents = list(self._hops(self._trail.numbers(np.array(freed, np.int32)), self._up))
        self._freed = [hops.neighbour for hops, _ in ascents]
        new = first + np.flatnonzero(self._calls.has_calls.take(asset_of(vertices[first:last])))
        return [*ascents, *self._hops(new, self._down)]

    def _hops(self, nodes: Ints, wanted: Flags) -> Iterator[tuple[Hops, bool]]:
        vertices = self._trail.vertices.values.take(nodes)
        is_possible = column_of(vertices) == UNKNOWN_COLUMNS
        for possible in (False, True):
            chosen = is_possible == possible
            if len((hops := call_hops(self._view, self._flows, vertices[chosen], wanted)).owner):
                yield self._sift(hops._replace(owner=nodes[chosen].take(hops.owner)), possible), possible


def dependencies(view: View, direction: Direction, vertices: Ints) -> Reach | None:
    """The calls without data that a walk has passed by: upstream those made, downstream those taken."""
    calls = view.snapshot.calls
    if not calls or view.filter.include_calls:
        return None
    assets = asset_of(vertices)
    endpoints = vertex(distinct(assets[calls.has_calls.take(assets)]), ASSET)
    flows = flows_of(view, direction)
    hops = call_hops(view, flows, endpoints, flows.is_bare)
    if not len(hops.owner):
        return None
    near, trail = view.vertices.handles(endpoints.take(hops.owner)), Trail(view, direction)
    trail.visit(np.concatenate([near, hops.neighbour]), 0)
    trail.add_edges(hops._replace(owner=trail.numbers(near)))
    return trail.finish()
