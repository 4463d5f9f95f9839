"""The nodes and edges that a query has gathered, as arrays."""

from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Growing, Ints, concatenate, distinct
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.protocol import Hops

_SMALL_WALK = 10_000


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


class _SparseNumbers:
    """Node numbers by handle, plus one; 0 for none. For small walks, which a graph-sized array would slow."""

    def __init__(self) -> None:
        self._handles: Ints = np.full(1, -1, np.int32)
        self._numbers: Ints = np.zeros(1, np.int32)

    def take(self, handles: Ints) -> Ints:
        places = self._handles.searchsorted(handles, "right") - 1
        numbers: Ints = self._numbers.take(places) * (self._handles.take(places) == handles)
        return numbers

    def __setitem__(self, handles: Ints, numbers: Ints) -> None:
        every = np.concatenate([self._handles, handles])
        order = every.argsort(kind="stable")
        self._handles, self._numbers = every.take(order), np.concatenate([self._numbers, numbers]).take(order)


class Trail:
    def __init__(self, view: View, direction: Direction) -> None:
        self._view = view
        self._direction = direction
        self._numbers: _SparseNumbers | Ints = _SparseNumbers()
        self._dense = Growing(np.int32)
        self.handles = Growing(np.int32)
        self.vertices = Growing(np.int64)
        self._depths: list[Ints] = []
        self._edges: list[Edges] = []

    def __len__(self) -> int:
        return len(self.handles)

    def visit(self, handles: Ints, depth: int) -> None:
        """Makes nodes of the handles that are new."""
        count = len(self)
        if len(self._dense) or count + len(handles) > _SMALL_WALK:
            self._use_dense_numbers()
        handles = distinct(handles)  # in order, so that what follows reads memory in order
        new = handles[self._numbers.take(handles) == 0]
        if len(new):
            self._numbers[new] = np.arange(count + 1, count + len(new) + 1, dtype=np.int32)
            self.handles.extend(new)
            self.vertices.extend(self._view.vertices.vertices(new))
            self._depths.append(np.full(len(new), depth, np.int16 if depth < 2**15 else np.int32))

    def numbers(self, handles: Ints) -> Ints:
        numbers = self._numbers.take(handles)
        numbers -= 1
        return numbers

    def _use_dense_numbers(self) -> None:
        fresh = not len(self._dense)
        self._dense.grow_to(len(self._view.vertices))
        self._numbers = self._dense.values
        if fresh:
            self._numbers[self.handles.values] = np.arange(1, len(self) + 1)

    def add_edges(self, hops: Hops, *, possible: bool = False) -> None:
        """The owners are node numbers, and the neighbours have been visited."""
        near, far = hops.owner, self.numbers(hops.neighbour)
        ends = (near, far) if self._direction == Direction.DOWNSTREAM else (far, near)
        # Copies, as a store's arrays may be views that would keep much more alive.
        self._edges.append(
            Edges(*ends, hops.label.copy(), hops.binding.copy(), np.full(len(near), possible, np.int8))
        )

    def finish(self) -> Reach:
        edges = Edges(*(concatenate([part[field] for part in self._edges]) for field in range(5)))
        return Reach(self.vertices.values, concatenate(self._depths), edges)
