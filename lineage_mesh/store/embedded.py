"""The default store: edges in arrays, with adjacency indexes over stretches of them."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import NO_INTS, Flags, Growing, Ints, concatenate, join, ranges
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.protocol import NO_HOPS, GraphReader, Hops
from lineage_mesh.store.vertices import VertexTable

# Up to this many edges are indexed anew on the spot; bigger merges run beside the fold.
_QUICK_MERGE = 32_768
_SIZE_RATIO = 8
_COUNTED_AT_ONCE = 1 << 20
# An edge is one row, so following it costs one cache miss. Rows are in order of binding.
_SOURCE, _TARGET, _LABEL, _BINDING = range(4)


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
        highest = packed.item(-1)
        self._ends: Ints | None = None
        self._offsets = NO_INTS
        if len(ends) * _SIZE_RATIO < highest:
            self._ends = packed.astype(np.int32)
        else:
            self._offsets = np.zeros(highest + 2, np.int32)
            for start in range(0, len(packed), _COUNTED_AT_ONCE):
                part = packed[start : start + _COUNTED_AT_ONCE]
                self._offsets[part[0] + 1 : part[-1] + 2] += np.bincount(part - part[0]).astype(np.int32)
            self._offsets.cumsum(out=self._offsets)

    def find(self, frontier: Ints) -> tuple[Ints, Ints]:
        """Edge numbers, and the index in the frontier that each belongs to."""
        if self._ends is None:
            at = frontier.astype(np.intp)
            places, owners = ranges(
                self._offsets.take(at, mode="clip"), self._offsets[1:].take(at, mode="clip")
            )
        else:
            places, owners = join(self._ends, frontier)
        return self._edges.take(places), owners


class _Stretch(NamedTuple):
    start: int
    stop: int
    indexes: dict[Direction, _Index]


def _index(edges: Ints, start: int, stop: int) -> _Stretch:
    ends = {Direction.DOWNSTREAM: _SOURCE, Direction.UPSTREAM: _TARGET}
    return _Stretch(start, stop, {way: _Index(edges[start:stop, end], start) for way, end in ends.items()})


class _Reader:
    def __init__(self, vertices: VertexTable, edges: Ints, stretches: list[_Stretch]) -> None:
        self.vertices = vertices
        self._edges = edges
        self._stretches = stretches

    def step(self, frontier: Ints, direction: Direction, in_force: Flags) -> Hops:
        found = [stretch.indexes[direction].find(frontier) for stretch in self._stretches]
        found = [pair for pair in found if len(pair[0])]
        if not found or not len(in_force):
            return NO_HOPS
        numbers, owners = (concatenate([pair[part] for pair in found]) for part in (0, 1))
        rows = self._edges.take(numbers, axis=0)
        keep = in_force.take(rows[:, _BINDING], mode="clip")
        if self._edges[-1, _BINDING] >= len(in_force):
            keep &= rows[:, _BINDING] < len(in_force)
        if not keep.all():
            rows, owners = rows.compress(keep, axis=0), owners.compress(keep)
        far = _TARGET if direction == Direction.DOWNSTREAM else _SOURCE
        return Hops(owners, rows[:, far], rows[:, _LABEL], rows[:, _BINDING])

    def columns(self, assets: Ints) -> Ints:
        return self.vertices.columns(assets)


class EmbeddedStore:
    """Filled from the fold at each start. Readers hold arrays that are only ever appended to."""

    name = "embedded"
    cursor = None

    def __init__(self) -> None:
        self._vertices = VertexTable()
        self._edges = Growing(np.int32)
        self._bindings = 0
        self._lock = threading.Lock()
        self._published = (VertexTable(), NO_INTS)
        self._stretches: list[_Stretch] = []
        self._merger = ThreadPoolExecutor(1, "index")
        self._merge: Future[None] | None = None
        self._merging_to = 0

    def follow(self, fold: Fold) -> None:
        start = len(self._edges) // 4
        for batch in fold.bindings.edges_from(self._bindings):
            handles = self._vertices.handles(np.concatenate([batch.source, batch.target]))
            self._edges.extend(np.stack([*np.split(handles, 2), batch.label, batch.binding], axis=1).ravel())
            self._bindings = batch.next_binding
        stop = len(self._edges) // 4
        if stop == start:
            return
        edges = self._edges.values.reshape(-1, 4)
        for stretch in reversed(self._stretches):
            if stop - stretch.start > _QUICK_MERGE or stretch.start < self._merging_to:
                break
            if stretch.stop - stretch.start > _SIZE_RATIO * (stop - start):
                break
            start = stretch.start
        stretch = _index(edges, start, stop)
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

    def _start_merge(self, edges: Ints) -> None:
        if self._merge is not None and not self._merge.done():
            return
        stop = len(edges)
        outgrown = [
            stretch.start
            for stretch in self._stretches[:-1]
            if stretch.stop - stretch.start <= _SIZE_RATIO * (stop - stretch.stop)
        ]
        if outgrown:
            self._merging_to = stop
            self._merge = self._merger.submit(self._merge_stretches, edges, outgrown[0], stop)

    def _merge_stretches(self, edges: Ints, start: int, stop: int) -> None:
        merged = _index(edges, start, stop)
        with self._lock:
            self._install(merged)
