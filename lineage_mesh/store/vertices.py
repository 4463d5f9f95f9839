"""Dense numbers for vertices, so that a walk can keep its state in plain arrays."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Growing, Ints, concatenate, ranges
from lineage_mesh.model.edges import FIRST_COLUMN, vertex

NO_HANDLE = 2**31 - 1


class _Run(NamedTuple):
    vertices: Ints  # ascending
    handles: Ints


def _search(runs: Iterable[_Run], vertices: Ints) -> Ints:
    handles = np.full(len(vertices), NO_HANDLE, np.int32)
    missing: Ints = np.arange(len(vertices))
    for run in runs:
        places = run.vertices.searchsorted(vertices)
        absent = (run.vertices.take(places, mode="clip") != vertices).nonzero()[0]
        handles[missing] = run.handles.take(places, mode="clip")
        if not len(absent):
            return handles
        missing, vertices = missing.take(absent), vertices.take(absent)
    handles[missing] = NO_HANDLE
    return handles


class VertexTable:
    """Gives each vertex a handle, counting from 0. A fork shares what exists and grows on its own."""

    def __init__(self) -> None:
        self._shared_runs: tuple[_Run, ...] = ()
        self._shared: Ints = np.empty(0, np.int64)
        self._runs: list[_Run] = []
        self._own = Growing(np.int64)

    def __len__(self) -> int:
        return len(self._shared) + len(self._own)

    def fork(self) -> "VertexTable":
        fork = VertexTable()
        fork._shared_runs = (*self._shared_runs, *self._runs)
        fork._shared = concatenate([part for part in (self._shared, self._own.values) if len(part)])
        return fork

    def vertices(self, handles: Ints) -> Ints:
        if not len(self._own):
            return self._shared.take(handles).astype(np.int64, copy=False)
        if not len(self._shared):
            return self._own.values.take(handles)
        found = self._shared.take(handles, mode="clip")
        own = np.flatnonzero(handles >= len(self._shared))
        found[own] = self._own.values.take(handles.take(own) - len(self._shared))
        return found

    def find(self, vertices: Ints) -> Ints:
        """Gives `NO_HANDLE` for a vertex that has none."""
        return _search((*self._shared_runs, *self._runs), vertices)

    def handles(self, vertices: Ints, *, stored: bool = True) -> Ints:
        """Vertices that have no handle yet get one. A kind that is never `stored` is quicker to find."""
        handles = self.find(vertices) if stored else _search(self._runs, vertices)
        if len(missing := (handles == NO_HANDLE).nonzero()[0]):
            new, places = np.unique(vertices.take(missing), return_inverse=True)
            handles[missing] = places + len(self)
            self._add(new)
        return handles

    def columns(self, assets: Ints) -> Ints:
        """The vertices of all known columns of the assets."""
        low, high = vertex(assets, FIRST_COLUMN), vertex(assets + 1, 0)
        parts = [
            run.vertices.take(ranges(run.vertices.searchsorted(low), run.vertices.searchsorted(high))[0])
            for run in (*self._shared_runs, *self._runs)
        ]
        return concatenate(parts).astype(np.int64, copy=False)

    def _add(self, vertices: Ints) -> None:
        run = _Run(vertices, np.arange(len(self), len(self) + len(vertices), dtype=np.int32))
        self._own.extend(vertices)
        # Runs shrink geometrically, so there are few to search and each vertex is merged few times.
        while self._runs and len(self._runs[-1].vertices) < 8 * len(run.vertices):
            older = self._runs.pop()
            places = older.vertices.searchsorted(run.vertices)
            run = _Run(*(np.insert(old, places, new) for old, new in zip(older, run, strict=True)))
        self._runs.append(run)
