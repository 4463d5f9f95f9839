"""Strongly connected groups and dependency order, for any graph whose nodes are range(size).

Each takes one pass in Python, not a numpy step a layer, so a long chain costs no more than a wide graph.
"""

from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Flags, Ints, ranges
from lineage_mesh.store.precedence import give_way

_BETWEEN_PAUSES = 0xFFF


class Adjacency:
    """Finds edges by one of their ends."""

    def __init__(self, size: int, ends: Ints) -> None:
        self.edges = ends.argsort(kind="stable")
        self.offsets = np.zeros(size + 1, np.int64)
        np.cumsum(np.bincount(ends, minlength=size), out=self.offsets[1:])

    def at(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The edges at these nodes, and for each the index of its node."""
        places, owners = ranges(self.offsets.take(nodes), self.offsets.take(nodes + 1))
        return self.edges.take(places), owners

    def of(self, node: int) -> Ints:
        return self.edges[self.offsets[node] : self.offsets[node + 1]]


class Order(NamedTuple):
    """By node. Every edge between two groups leads to a higher layer."""

    group: Ints  # nodes that reach one another share one
    layer: Ints  # the longest chain of groups before it
    in_cycle: Flags  # its group has other nodes; a self-loop does not count

    def nodes(self) -> Ints:
        """In dependency order, each group's together."""
        return np.lexsort((self.group, self.layer))


def strong_groups(size: int, source: Ints, target: Ints) -> Ints:
    """By node, the number of its group, from 0. Every edge between two groups leads to a higher number."""
    into = Adjacency(size, target)
    sources, stops = source.take(into.edges).tolist(), into.offsets[1:].tolist()
    following = into.offsets[:-1].tolist()
    # Tarjan's algorithm against the edges, so that a group is closed after all that it depends on.
    entered, low, group = [0] * size, [0] * size, [-1] * size
    unassigned: list[int] = []
    clock = groups = 0
    for root in range(size):
        path = [] if entered[root] else [root]
        while path:
            node = path[-1]
            if not entered[node]:
                entered[node] = low[node] = clock = clock + 1
                unassigned.append(node)
                if not clock & _BETWEEN_PAUSES:
                    give_way()
            for place in range(following[node], stops[node]):
                other = sources[place]
                if not entered[other]:
                    following[node] = place
                    path.append(other)
                    break
                if group[other] < 0 and low[other] < low[node]:
                    low[node] = low[other]
            else:
                path.pop()
                if low[node] == entered[node]:
                    while group[node] < 0:
                        group[unassigned.pop()] = groups
                    groups += 1
    return np.array(group, np.int32)


def dependency_order(size: int, source: Ints, target: Ints) -> Order:
    """Sources first. Swap the ends for the opposite order."""
    group = strong_groups(size, source, target)
    before, after = group.take(source), group.take(target)
    between = np.flatnonzero(before != after)
    between = between.take(after.take(between).argsort())
    layer = [0] * size
    for earlier, later in zip(before.take(between).tolist(), after.take(between).tolist(), strict=True):
        if layer[later] <= layer[earlier]:
            layer[later] = layer[earlier] + 1
    return Order(group, np.array(layer, np.int32).take(group), np.bincount(group).take(group) > 1)


def reached_from(starts: Flags, source: Ints, target: Ints) -> Ints:
    """By node, one of the nearest starts that lead to it, or -1. A start has itself."""
    out = Adjacency(len(starts), source)
    targets, offsets = target.take(out.edges).tolist(), out.offsets.tolist()
    origin = np.where(starts, np.arange(len(starts)), -1).tolist()
    queue = np.flatnonzero(starts).tolist()
    for node in queue:
        for other in targets[offsets[node] : offsets[node + 1]]:
            if origin[other] < 0:
                origin[other] = origin[node]
                queue.append(other)
    return np.array(origin, np.int32)
