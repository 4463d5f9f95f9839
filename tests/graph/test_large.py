"""What only large graphs set off, tried on small ones."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

from lineage_mesh.store.adjacency import Stretch
from lineage_mesh.store.vertices import NO_HANDLE
from tests.graph.test_order import EXAMPLES, everything
from tests.support.graphs import Graph
from tests.support.histories import histories

SMALLEST_LIMITS = {
    "analysis.walk._PART": 2,
    "analysis.walk._SPREAD_PART": 1,
    "analysis.trail._SMALL_WALK": 1,
    "analysis.trail._SCANNED_AT_ONCE": 5,
    "model.arrays._PART": 3,
    "store.adjacency._FILTERED_FRONTIER": 0,
    "store.embedded._QUICK_MERGE": 0,
}


@settings(max_examples=EXAMPLES // 4)
@given(histories())
def test_working_in_parts_and_merging_in_the_background_change_no_answer(history):
    def answers(folder):
        with Graph(folder) as graph:
            for region, bodies in history.deliveries(graph):
                graph.add_facts(bodies, region)
            return everything(graph)

    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        expected = answers(Path(folder, "plain"))
        for name, value in SMALLEST_LIMITS.items():
            patch.setattr(f"lineage_mesh.{name}", value)
        assert answers(Path(folder, "parts")) == expected


@pytest.mark.parametrize("seed", range(20))
def test_merged_stretches_find_what_a_plain_search_does(seed):
    """Dense and sparse stretches, with narrow and wide labels, in any order."""
    random, rows, merged = np.random.default_rng(seed), [], None
    for binding in range(6):
        size, handles, labels = (
            random.choice(each) for each in ([1, 9, 900], [1, 50, 5000], [2, 300, 70_000])
        )
        near, far, label = (random.integers(0, top, size, np.int32) for top in (handles, 100, labels))
        rows += zip(near.tolist(), far.tolist(), label.tolist(), [binding] * size, strict=True)
        new = Stretch.of(near, far, label, np.full(size, binding, np.int32))
        merged = merged.merged_with(new) if merged else new
        in_force = np.array([True, False, True, True, True])
        for wanted in (3, 3000):
            frontier = np.append(random.choice(6000, wanted, replace=False), NO_HANDLE)
            hops, starts = merged.step(frontier, in_force), set(frontier.tolist())
            found = zip(*(each.tolist() for each in (frontier[hops.owner], *hops[1:])), strict=True)
            assert sorted(found) == sorted(row for row in rows if row[0] in starts and row[3] in (0, 2, 3, 4))
