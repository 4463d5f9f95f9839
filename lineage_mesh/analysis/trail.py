"""The nodes and edges that a query has gathered, as arrays."""

from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Growing, Ints, concatenate, distinct
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.protocol import Hops


class Edges(NamedTuple):
    source: Ints  # node numbers
    target: Ints
    label: Ints
    maker: Ints  # a binding, or a global table after the last of those
    possible: Ints

    def take(self, indices: Ints) -> "Edges":
        return Edges(*(values[indices] for values in self))


class Reach(NamedTuple):
    vertex: Ints  # by node number
    depth: Ints
    edges: Edges


class Trail:
    def __init__(self, view: View, direction: Direction) -> None:
        self._view = view
        self._direction = direction
        self._numbers = Growing(np.int32)  # by handle: its node number plus one
        self.handles = Growing(np.int32)
        self.vertices = Growing(np.int64)
        self._depths: list[Ints] = []
        self._edges: list[Edges] = []

    def __len__(self) -> int:
        return len(self.handles)

    def visit(self, handles: Ints, depth: int) -> None:
        """Makes nodes of the handles that are new."""
        self._numbers.grow_to(len(self._view.vertices))
        numbers = self._numbers.values
        new = distinct(handles[numbers.take(handles) == 0])
        if len(new):
            numbers[new] = np.arange(len(self) + 1, len(self) + len(new) + 1, dtype=np.int32)
            self.handles.extend(new)
            self.vertices.extend(self._view.vertices.vertices(new))
            self._depths.append(np.full(len(new), depth, np.int16 if depth < 2**15 else np.int32))

    def numbers(self, handles: Ints) -> Ints:
        numbers = self._numbers.values.take(handles)
        numbers -= 1
        return numbers

    def add_edges(self, hops: Hops, *, possible: bool = False) -> None:
        """The owners are node numbers, and the neighbours have been visited."""
        near, far = hops.owner, self.numbers(hops.neighbour)
        ends = (near, far) if self._direction == Direction.DOWNSTREAM else (far, near)
        self._edges.append(Edges(*ends, hops.label, hops.binding, np.full(len(near), possible, np.int8)))

    def finish(self) -> Reach:
        edges = Edges(*(concatenate([part[field] for part in self._edges]) for field in range(5)))
        return Reach(self.vertices.values, concatenate(self._depths), edges)
