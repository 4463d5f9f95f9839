"""The answers that the mesh must give, worked out from the warehouse alone."""

from collections.abc import Iterator

import numpy as np

from benchmarks.warehouse import COLUMNS, WHOLE_TABLE, Warehouse, in_order
from lineage_mesh.model.arrays import Ints, distinct, join


def _reach(edges: tuple[Ints, Ints], starts: Ints) -> tuple[Ints, int]:
    """The vertices reached, the starts included, and the number of edges followed."""
    sources, targets = edges
    seen = frontier = distinct(starts)
    followed = 0
    while len(frontier):
        reached = targets[join(sources, frontier)[0]]
        followed += len(reached)
        frontier = np.setdiff1d(distinct(reached), seen, assume_unique=True)
        seen = np.concatenate([seen, frontier])
    return seen, followed


def count_downstream(edges: tuple[Ints, Ints], start: int) -> tuple[int, int]:
    """Nodes, the start included, and edges."""
    seen, followed = _reach(edges, np.array([start], np.int32))
    return len(seen), followed


def count_mixed_impact(warehouse: Warehouse) -> Iterator[tuple[int, int]]:
    """For each hub, the columns and the tables that it affects.

    A join or a filter affects all of its output. Past a job without column lineage, only tables count.
    """
    edges, between_tables, unmapped = in_order(_certain_edges(warehouse)), [], []
    for job in warehouse.current_jobs():
        pairs = {table << 32 | job.table for table, _, _ in job.edges}
        between_tables += pairs
        unmapped += () if job.mapped else pairs
    read, written = in_order(unmapped)
    for hub in warehouse.hubs:
        seen, _ = _reach(edges, np.array([warehouse.vertex(0, hub)], np.int32))
        tables, columns = warehouse.table_and_column(seen)
        possible, _ = _reach(in_order(between_tables), written[np.isin(read, tables)])
        yield np.count_nonzero(columns != WHOLE_TABLE) - 1, len(np.union1d(tables, possible)) - 1


def _certain_edges(warehouse: Warehouse) -> Iterator[int]:
    vertex = warehouse.vertex
    for job in warehouse.current_jobs():
        edges = [*job.edges] if job.mapped else []
        if job.influences:
            edges += [(table, column, WHOLE_TABLE) for table, column, _ in job.influences]
            edges += [(job.table, WHOLE_TABLE, column) for column in range(COLUMNS)]
        yield from (
            vertex(table, source) << 32 | vertex(job.table, target) for table, source, target in edges
        )
