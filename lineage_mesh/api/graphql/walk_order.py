"""An order of a walk's rows that only names decide.

Each page is a walk of its own, and a store may give the same edges in another order the next time.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.subgraph import Subgraph


class WalkOrder:
    def __init__(self, graph: Subgraph) -> None:
        self._graph = graph

    @cached_property
    def nodes(self) -> Ints:
        graph = self._graph
        assets = _ranks(zip(graph.asset_name, self._places(graph.asset_place), strict=True))
        columns = _ranks(graph.column_names)
        names = assets.take(graph.node_asset) << 32 | columns.take(graph.node_column)
        return np.lexsort((graph.node_possible, names, graph.node_depth))

    @cached_property
    def edges(self) -> Ints:
        graph, nodes = self._graph, self.nodes.argsort()
        reporters = (graph.reporters[number] for number in graph.maker_reporter.tolist())
        makers = _ranks(zip(graph.maker_job, self._places(graph.maker_place), reporters, strict=True))
        labels = _ranks(zip(graph.label_kind, graph.label_subtypes, graph.label_expression, strict=True))
        ends = nodes.take(graph.edge_source) << 32 | nodes.take(graph.edge_target)
        made = makers.take(graph.edge_maker) << 32 | labels.take(graph.edge_label)
        return np.lexsort((graph.edge_possible, made, ends))

    def _places(self, numbers: Ints) -> list[int]:
        ranks = _ranks(zip(self._graph.place_region, self._graph.place_namespace, strict=True))
        return list(ranks.take(numbers).tolist())


def _ranks(keys: Iterable[Any]) -> Ints:
    """From 1, and one more item, 0, for the index -1."""
    listed = list(keys)
    rank_of = {key: rank for rank, key in enumerate(sorted(set(listed)), 1)}
    return np.array([*map(rank_of.__getitem__, listed), 0], np.int64)
