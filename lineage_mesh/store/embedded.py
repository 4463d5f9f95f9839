"""The default store: each direction's edges in a few sorted stretches, which a thread merges."""

import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce

import numpy as np

from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.adjacency import Stretch
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.protocol import NO_HOPS, GraphReader, Hops, merge_hops
from lineage_mesh.store.vertices import VertexTable

# Up to this many edges are merged on the spot; bigger merges run beside the fold.
_QUICK_MERGE = 65_536
_SIZE_RATIO = 8


class _Reader:
    def __init__(self, vertices: VertexTable, stretches: Mapping[Direction, tuple[Stretch, ...]]) -> None:
        self.vertices = vertices
        self._stretches = stretches

    def frontier(self, vertices: Ints) -> Ints:
        return self.vertices.find(vertices)

    def step(self, frontier: Ints, direction: Direction, in_force: Flags) -> Hops:
        if not len(in_force):
            return NO_HOPS
        frontier = frontier.astype(np.intp)
        return merge_hops([stretch.step(frontier, in_force) for stretch in self._stretches[direction]])

    def columns(self, assets: Ints) -> Ints:
        return self.vertices.columns(assets)


class _Adjacency:
    """The stretches of one direction, the oldest and largest first."""

    def __init__(self, merger: ThreadPoolExecutor) -> None:
        self.stretches: tuple[Stretch, ...] = ()
        self._lock = threading.Lock()
        self._merger = merger
        self._merge: Future[None] | None = None
        self._merging: tuple[Stretch, ...] = ()

    def add(self, new: Stretch, merged_now: int) -> None:
        """Merges it with those before it, as far as that makes at most `merged_now` edges."""
        with self._lock:
            kept = list(self.stretches)
            while kept and kept[-1] not in self._merging:
                if len(kept[-1]) > min(_SIZE_RATIO * len(new), merged_now - len(new)):
                    break
                new = kept.pop().merged_with(new)
            self.stretches = (*kept, new)

    def start_merge(self) -> None:
        if self._merge is not None and not self._merge.done():
            return
        stretches = self.stretches
        for index, stretch in enumerate(stretches):
            if len(stretch) <= _SIZE_RATIO * sum(map(len, stretches[index + 1 :])):
                self._merging = stretches[index:]
                self._merge = self._merger.submit(self._merge_from, index)
                return

    def _merge_from(self, index: int) -> None:
        merged = reduce(lambda newer, older: older.merged_with(newer), reversed(self._merging))
        with self._lock:
            self.stretches = (*self.stretches[:index], merged, *self.stretches[index + len(self._merging) :])
            self._merging = ()


class EmbeddedStore:
    """Filled from the fold at each start. Readers hold arrays that never change."""

    name = "embedded"
    cursor = None

    def __init__(self) -> None:
        self._vertices = VertexTable()
        self._published = VertexTable()
        self._bindings = 0
        # One thread, so that only one direction is ever held twice.
        self._merger = ThreadPoolExecutor(1, "index")
        self._ways = {direction: _Adjacency(self._merger) for direction in Direction}

    def follow(self, fold: Fold) -> None:
        added = 0
        for batch in fold.bindings.edges_from(self._bindings):
            if len(batch.source):
                handles = self._vertices.handles(np.concatenate([batch.source, batch.target]))
                source, target = np.split(handles, 2)
                added += len(source)
                # First, so that no reader has an edge to a vertex that it lacks.
                self._published = self._vertices.fork()
                for way, ends in (
                    (Direction.DOWNSTREAM, (source, target)),
                    (Direction.UPSTREAM, (target, source)),
                ):
                    self._ways[way].add(
                        Stretch.of(*ends, batch.label, batch.binding), max(added, _QUICK_MERGE)
                    )
            self._bindings = batch.next_binding
        for adjacency in self._ways.values():
            adjacency.start_merge()

    def reader(self) -> GraphReader:
        stretches = {way: adjacency.stretches for way, adjacency in self._ways.items()}
        return _Reader(self._published.fork(), stretches)

    def close(self) -> None:
        self._merger.shutdown()
