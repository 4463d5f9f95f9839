"""Counts what a graph holds, by region. Each edge and job is read once; the rest is work on arrays."""

from collections import Counter
from contextlib import closing

import numpy as np

from lineage_mesh.model.arrays import Growing, Ints
from lineage_mesh.model.calls import Joined
from lineage_mesh.model.edges import Shape
from lineage_mesh.model.facts import Source
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.assets import SEEN
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.snapshot import Snapshot
from lineage_mesh.store.precedence import give_way
from lineage_mesh.store.sqlite import connect

_SHAPES = {
    Level.TABLE: (Shape.COVERED, Shape.OPAQUE, Shape.BLIND, Shape.CALL),
    Level.COLUMN: (Shape.COLUMN, Shape.INFLUENCE),
}
_BINDINGS_AT_ONCE = 1024
_EDGE_BYTES = 16

ByRegion = Counter[str]


class Census:
    """Of one fold, for one thread at a time. An edge or a call belongs to the region that reported it."""

    def __init__(self, fold: Fold) -> None:
        self.fold = fold
        self._edges = {level: Growing(np.int32) for level in _SHAPES}  # by binding
        self._job = Growing(np.int32)  # by writer: the first one of its name, from any source

    def assets(self, snapshot: Snapshot) -> ByRegion:
        shown = snapshot.shown_as == np.arange(len(snapshot.shown_as))
        present = shown & (snapshot.flags & SEEN > 0) & (snapshot.absent_since == FOREVER)
        return self._by_region(self.fold.assets.place.values.take(np.flatnonzero(present)))

    def jobs(self) -> ByRegion:
        writers, count = self.fold.writers, self.fold.writer_count
        sources = [SOURCES[each] for each in np.flatnonzero(np.bincount(writers.source.values[:count]))]
        for writer in range(len(self._job), count):
            give_way()
            key = writers.key(writer)
            namesakes = (writers.find(*key, source) for source in sources)
            self._job.append(min(each for each in namesakes if each is not None))
        counted = writers.seen.values[:count] & (writers.source.values[:count] != SOURCES.index(Source.TRACE))
        counted[[each for each in writers.nameless if each < count]] = False
        jobs = np.flatnonzero(np.bincount(self._job.values[counted]))
        return self._by_region(writers.place.values.take(jobs))

    def edges(self, bindings: Ints, level: Level) -> ByRegion:
        """`bindings` are in order."""
        if len(bindings):
            self._read_edges(bindings.item(-1) + 1)
        return self._by_region(self._reporters(bindings), self._edges[level].values.take(bindings))

    def calls(self, snapshot: Snapshot) -> tuple[ByRegion, ByRegion]:
        """All of them, and those that nothing traced answers."""
        fold, rows = self.fold, self.fold.bindings.endpoint_edges.values
        rows = rows[: len(rows) // 4 * 4].reshape(-1, 4)
        rows = rows[rows[:, 0] < len(snapshot.in_force)]
        is_call = fold.labels.shape.values.take(rows[:, 3]) == Shape.CALL
        binding, _, _, label = rows[is_call & snapshot.in_force.take(rows[:, 0])].T
        external = [it for it in np.unique(label).tolist() if Joined.EXTERNAL in fold.labels.all[it].subtypes]
        places = self._reporters(binding)
        return self._by_region(places), self._by_region(places[np.isin(label, external)])

    def _reporters(self, bindings: Ints) -> Ints:
        return self.fold.writers.place.values.take(self.fold.bindings.writer.values.take(bindings))

    def _by_region(self, places: Ints, weights: Ints | None = None) -> ByRegion:
        sums, found = np.bincount(places, weights), ByRegion()
        for place in np.flatnonzero(sums).tolist():
            found[self.fold.places[place][0]] += int(sums[place])
        return found

    def _read_edges(self, stop: int) -> None:
        if (start := len(self._edges[Level.COLUMN])) >= stop:
            return
        with closing(connect(self.fold.path, cache_mib=1)) as db:
            for first in range(start, stop, _BINDINGS_AT_ONCE):
                give_way()
                query = "SELECT edges FROM bindings WHERE id >= ? AND id < ? ORDER BY id"
                blobs = [row[0] for row in db.execute(query, (first, min(first + _BINDINGS_AT_ONCE, stop)))]
                shapes = self.fold.labels.shape.values.take(np.frombuffer(b"".join(blobs), np.int32)[3::4])
                owners = np.repeat(np.arange(len(blobs)), [len(blob) // _EDGE_BYTES for blob in blobs])
                for level, wanted in _SHAPES.items():
                    self._edges[level].extend(np.bincount(owners[np.isin(shapes, wanted)], None, len(blobs)))
