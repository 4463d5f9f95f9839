"""The nodes and edges that a query has gathered, as arrays."""

from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Growing, Ints, concatenate, distinct, parts_of
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.protocol import Hops

_USUAL_SIZE = 1024
_SMALL_WALK = 10_000
_SCAN_RATIO = 64
_SCANNED_AT_ONCE = 1 << 17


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
        self._reached: list[Ints] = []
        self._reached_count = 0
        self._marks = Growing(np.bool_)  # by handle: takes the place of `_reached` in a large layer
        self.handles = Growing(np.int32, _USUAL_SIZE)
        self.vertices = Growing(np.int64, _USUAL_SIZE)
        self._depths: list[Ints] = []
        self._edges = [Growing(np.int32, _USUAL_SIZE) for _ in Hops._fields]
        self._possible: list[slice] = []

    def __len__(self) -> int:
        return len(self.handles)

    def visit(self, handles: Ints, depth: int) -> None:
        """Makes nodes of the handles that are new."""
        # In order, so that what follows reads memory in order.
        self._add(self.unvisited(distinct(handles)), depth)

    def unvisited(self, handles: Ints) -> Ints:
        if len(self._dense) or len(self) + len(handles) > _SMALL_WALK:
            self._use_dense_numbers()
        return handles.compress(self._numbers.take(handles) == 0)

    def reach(self, handles: Ints) -> None:
        """Notes handles for `visit_reached`."""
        self._reached.append(handles)
        self._reached_count += len(handles)
        if self._is_large_layer():
            self._marks.grow_to(len(self._view.vertices))
            while self._reached:
                self._marks.values[self._reached.pop().astype(np.intp)] = True

    def visit_reached(self, depth: int) -> None:
        if self._is_large_layer():
            self._use_dense_numbers()
            marks = self._marks.values
            for start in range(0, len(marks), _SCANNED_AT_ONCE):
                handles = marks[start : start + _SCANNED_AT_ONCE].nonzero()[0]
                handles += start
                self._add(self.unvisited(handles), depth)
            marks[:] = False
        if self._reached:
            self.visit(concatenate(self._reached), depth)
        self._reached, self._reached_count = [], 0

    def numbers(self, handles: Ints) -> Ints:
        numbers = self._numbers.take(handles)
        numbers -= 1
        return numbers

    def add_edges(self, hops: Hops, *, possible: bool = False) -> None:
        """The owners are node numbers, and the neighbours must have been visited by the end."""
        if possible:
            self._possible.append(slice(len(self._edges[0]), len(self._edges[0]) + len(hops.owner)))
        for values, more in zip(self._edges, hops, strict=True):
            values.extend(more)

    def finish(self) -> Reach:
        """Ends the trail."""
        near, far, label, maker = (values.values for values in self._edges)
        for handles in parts_of(far):
            handles[:] = self.numbers(handles)
        possible = np.zeros(len(near), np.int8)
        for stretch in self._possible:
            possible[stretch] = 1
        ends = (near, far) if self._direction == Direction.DOWNSTREAM else (far, near)
        return Reach(self.vertices.values, concatenate(self._depths), Edges(*ends, label, maker, possible))

    def _is_large_layer(self) -> bool:
        """Whether to scan marks for the whole graph is less work than to sort the layer."""
        return self._reached_count > max(_SMALL_WALK, len(self._view.vertices) // _SCAN_RATIO)

    def _add(self, new: Ints, depth: int) -> None:
        if len(new):
            self._numbers[new] = np.arange(len(self) + 1, len(self) + len(new) + 1, dtype=np.int32)
            self.handles.extend(new)
            self.vertices.extend(self._view.vertices.vertices(new))
            self._depths.append(np.full(len(new), depth, np.int16 if depth < 2**15 else np.int32))

    def _use_dense_numbers(self) -> None:
        fresh, size = not len(self._dense), len(self._view.vertices)
        self._dense.grow_to(size)
        self._numbers = self._dense.values
        if fresh:
            self._numbers[self.handles.values] = np.arange(1, len(self) + 1)
            for values in (self.handles, self.vertices, *self._edges):
                values.reserve(size)
