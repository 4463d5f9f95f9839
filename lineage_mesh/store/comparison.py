"""Compares a store's edges with the fold's, in both directions, without holding either in memory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.edges import ASSET, vertex
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.protocol import GraphStore

_PAGE_ASSETS = 256
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Difference(NamedTuple):
    """A binding whose edges the store does not give back as they are."""

    region: str
    output: str
    job: str
    direction: Direction
    expected: int
    found: int


class Comparison(NamedTuple):
    edges: int
    differences: list[Difference]


class _Tally:
    """By binding, a count of edges and a checksum that their order does not change."""

    def __init__(self, bindings: int) -> None:
        self.counts = np.zeros(bindings, np.int64)
        self.sums = np.zeros(bindings, np.uint64)

    def add(self, binding: Ints, source: Ints, target: Ints, label: Ints) -> None:
        mixed = np.zeros(len(binding), np.uint64)
        for values in (source, target, label):
            mixed = (mixed + values.astype(np.uint64)) * _MIXER
            mixed ^= mixed >> np.uint64(32)
        np.add.at(self.counts, binding, 1)
        np.add.at(self.sums, binding, mixed)


def compare(fold: Fold, store: GraphStore, report: Callable[[int, int], None]) -> Comparison:
    """The fold must be at rest. `report` is told how many assets are done, of how many."""
    expected = _Tally(fold.binding_count)
    for batch in fold.bindings.edges_from(0):
        expected.add(batch.binding, batch.source, batch.target, batch.label)
    differences = [
        Difference(
            *fold.assets.shown(fold.bindings.output[binding])[::2],
            fold.writers.name[fold.bindings.writer[binding]],
            direction,
            expected.counts.item(binding),
            found.counts.item(binding),
        )
        for direction, found in _read_back(fold, store, report).items()
        for binding in np.flatnonzero(
            (found.counts != expected.counts) | (found.sums != expected.sums)
        ).tolist()
    ]
    return Comparison(int(expected.counts.sum()), differences)


def _read_back(fold: Fold, store: GraphStore, report: Callable[[int, int], None]) -> dict[Direction, _Tally]:
    tallies = {direction: _Tally(fold.binding_count) for direction in Direction}
    every_binding = np.ones(fold.binding_count, bool)
    total = len(fold.assets)
    for first in range(0, total, _PAGE_ASSETS):
        reader = store.reader()
        assets = np.arange(first, min(first + _PAGE_ASSETS, total), dtype=np.int32)
        vertices = np.concatenate([vertex(assets, ASSET), reader.columns(assets)])
        for direction, tally in tallies.items():
            hops = reader.step(reader.vertices.handles(vertices), direction, every_binding)
            near, far = vertices.take(hops.owner), reader.vertices.vertices(hops.neighbour)
            source, target = (near, far) if direction == Direction.DOWNSTREAM else (far, near)
            tally.add(hops.binding, source, target, hops.label)
        report(first + len(assets), total)
    return tallies
