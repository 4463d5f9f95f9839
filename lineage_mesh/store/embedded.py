"""The default store: edges in arrays, with adjacency indexes over stretches of them."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import NO_INTS, Flags, Growing, Ints, concatenate, ranges
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.protocol import GraphReader, Hops
from lineage_mesh.store.vertices import VertexTable

# Up to this many edges are indexed anew on the spot; bigger merges run beside the fold.
_QUICK_MERGE = 32_768
_SIZE_RATIO = 8


class _Index:
    """Finds the edges of one stretch by one of their ends."""

    def __init__(self, ends: Ints, first_edge: int) -> None:
        # Sorting the end and the edge number as one integer is several times faster than argsort.
        packed = ends.astype(np.int64)
        packed <<= 32
        packed |= np.arange(first_edge, first_edge + len(ends), dtype=np.int32)
        packed.sort()
        self._edges = packed.astype(np.int32)
        packed >>= 32
        self._ends: Ints | None = None
        self._offsets = NO_INTS
        if len(ends) * _SIZE_RATIO < packed[-1]:
            self._ends = packed.astype(np.int32)
        else:
            self._offsets = np.zeros(packed[-1] + 2, np.int32)
            np.cumsum(np.bincount(packed), out=self._offsets[1:])

    def find(self, frontier: Ints) -> tuple[Ints, Ints]:
        """Edge numbers, and the index in the frontier that each belongs to."""
        starts: Ints
        if self._ends is None:
            starts, stops = (self._offsets.take(at, mode="clip") for at in (frontier, frontier + 1))
        else:
            starts, stops = self._ends.searchsorted(frontier), self._ends.searchsorted(frontier, "right")
        places, owners = ranges(starts, stops)
        return self._edges.take(places), owners


class _Stretch(NamedTuple):
    start: int
    stop: int
    indexes: dict[Direction, _Index]


class _Edges(NamedTuple):
    source: Ints
    target: Ints
    label: Ints
    binding: Ints  # ascending

    def indexed(self, start: int, stop: int) -> _Stretch:
        ends = {Direction.DOWNSTREAM: self.source, Direction.UPSTREAM: self.target}
        return _Stretch(start, stop, {way: _Index(end[start:stop], start) for way, end in ends.items()})


class _Reader:
    def __init__(self, vertices: VertexTable, edges: _Edges, stretches: list[_Stretch]) -> None:
        self.vertices = vertices
        self._edges = edges
        self._stretches = stretches

    def step(self, frontier: Ints, direction: Direction, in_force: Flags) -> Hops:
        found = [stretch.indexes[direction].find(frontier) for stretch in self._stretches]
        found = [pair for pair in found if len(pair[0])]
        edges, owners = (concatenate([pair[part] for pair in found]) for part in (0, 1))
        bindings = self._edges.binding.take(edges)
        if len(edges):
            keep = in_force.take(bindings, mode="clip") if len(in_force) else np.zeros(len(edges), bool)
            if self._edges.binding[-1] >= len(in_force):
                keep &= bindings < len(in_force)
            if not keep.all():
                edges, owners, bindings = edges[keep], owners[keep], bindings[keep]
        far = self._edges.target if direction == Direction.DOWNSTREAM else self._edges.source
        return Hops(owners, far.take(edges), self._edges.label.take(edges), bindings)

    def columns(self, assets: Ints) -> Ints:
        return self.vertices.columns(assets)


class EmbeddedStore:
    """Filled from the fold at each start. Readers hold arrays that are only ever appended to."""

    name = "embedded"
    cursor = None

    def __init__(self) -> None:
        self._vertices = VertexTable()
        self._arrays = [Growing(np.int32) for _ in _Edges._fields]
        self._bindings = 0
        self._lock = threading.Lock()
        self._published = (VertexTable(), _Edges(NO_INTS, NO_INTS, NO_INTS, NO_INTS))
        self._stretches: list[_Stretch] = []
        self._merger = ThreadPoolExecutor(1, "index")
        self._merge: Future[None] | None = None
        self._merging_to = 0

    def follow(self, fold: Fold) -> None:
        start = len(self._arrays[0])
        for batch in fold.bindings.edges_from(self._bindings):
            handles = self._vertices.handles(np.concatenate([batch.source, batch.target]))
            columns = (*np.split(handles, 2), batch.label, batch.binding)
            for array, values in zip(self._arrays, columns, strict=True):
                array.extend(values)
            self._bindings = batch.next_binding
        stop = len(self._arrays[0])
        if stop == start:
            return
        edges = _Edges(*(array.values for array in self._arrays))
        for stretch in reversed(self._stretches):
            if stop - stretch.start > _QUICK_MERGE or stretch.start < self._merging_to:
                break
            if stretch.stop - stretch.start > _SIZE_RATIO * (stop - start):
                break
            start = stretch.start
        stretch = edges.indexed(start, stop)
        with self._lock:
            self._published = (self._vertices.fork(), edges)
            self._install(stretch)
        self._start_merge(edges)

    def reader(self) -> GraphReader:
        with self._lock:
            vertices, edges = self._published
            return _Reader(vertices.fork(), edges, self._stretches)

    def close(self) -> None:
        self._merger.shutdown()

    def _install(self, new: _Stretch) -> None:
        kept = [old for old in self._stretches if old.stop <= new.start or old.start >= new.stop]
        self._stretches = sorted([*kept, new], key=lambda stretch: stretch.start)

    def _start_merge(self, edges: _Edges) -> None:
        if self._merge is not None and not self._merge.done():
            return
        stop = len(edges.source)
        outgrown = [
            stretch.start
            for stretch in self._stretches[:-1]
            if stretch.stop - stretch.start <= _SIZE_RATIO * (stop - stretch.stop)
        ]
        if outgrown:
            self._merging_to = stop
            self._merge = self._merger.submit(self._merge_stretches, edges, outgrown[0], stop)

    def _merge_stretches(self, edges: _Edges, start: int, stop: int) -> None:
        merged = edges.indexed(start, stop)
        with self._lock:
            self._install(merged)
