"""Which way data flows along each call. That depends on what is in force, so each snapshot has its own."""

from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.calls import MESSAGE
from lineage_mesh.model.edges import ASSET, CALL_KINDS, Shape, vertex
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.removals import Removals


class Flows(NamedTuple):
    """In order of `near`. A call that carries no data is followed as a response is, and only on request."""

    near: Ints
    far: Ints
    label: Ints
    binding: Ints
    descends: Flags  # `far` is the callee
    is_bare: Flags


def _kept(removals: Removals, source: Ints, target: Ints, label: Ints, binding: Ints) -> Flags:
    if not removals:
        return np.ones(len(source), bool)
    return ~removals.cover(vertex(source, ASSET), vertex(target, ASSET), label, binding)


class CallGraph:
    def __init__(self, fold: Fold, in_force: Flags, shown_as: Ints, removals: Removals) -> None:
        rows = fold.bindings.endpoint_edges.values
        rows = rows[: len(rows) // 4 * 4].reshape(-1, 4)
        rows = rows[rows[:, 0] < len(in_force)]
        self.touches_endpoint = np.zeros(len(in_force), bool)  # by binding
        self.touches_endpoint[rows[:, 0]] = True
        binding, source, target, label = rows[in_force.take(rows[:, 0])].T
        source, target = shown_as.take(source), shown_as.take(target)
        is_call = fold.labels.shape.values.take(label) == Shape.CALL
        reads, writes = np.zeros((2, len(shown_as)), bool)
        accesses = ~is_call & _kept(removals, source, target, label, binding)
        reads[target[accesses]] = writes[source[accesses]] = True

        calls = np.flatnonzero(is_call & (source != target))
        binding, callee, caller, label = (each.take(calls) for each in (binding, source, target, label))
        used, numbers = np.unique(label, return_inverse=True)
        stored = [fold.labels.all[each] for each in used.tolist()]
        is_message = np.array([MESSAGE in each.subtypes for each in stored], bool).take(numbers)
        kinds = [[fold.labels.find(each._replace(kind=kind)) for kind in CALL_KINDS] for each in stored]
        request, response, bare = np.array(kinds, np.int32).reshape(-1, 3).take(numbers, axis=0).T
        writes[caller[is_message]] = True
        for flags in (reads, writes):
            while len(more := caller[flags.take(callee) & ~flags.take(caller) & ~is_message]):
                flags[more] = True

        gives, takes = writes.take(callee) | is_message, reads.take(callee) & ~is_message
        back = ~gives | takes
        forward = np.repeat([True, False], [gives.sum(), back.sum()])
        ends = np.concatenate([caller[gives], callee[back]]), np.concatenate([callee[gives], caller[back]])
        labels = np.concatenate([request[gives], np.where(takes, response, bare)[back]])
        bindings = np.concatenate([binding[gives], binding[back]])
        is_bare = np.concatenate([~gives[gives], ~takes[back]])
        kept = _kept(removals, *ends, labels, bindings).nonzero()[0]

        def flows(near: Ints, far: Ints, descends: Flags) -> Flows:
            order = kept.take(near.take(kept).argsort(kind="stable"))
            return Flows(*(each.take(order) for each in (near, far, labels, bindings, descends, is_bare)))

        self.downstream, self.upstream = flows(*ends, forward), flows(*ends[::-1], ~forward)
        self.has_calls = np.zeros(len(shown_as), bool)  # by asset
        self.has_calls[caller] = self.has_calls[callee] = True

    def __bool__(self) -> bool:
        return bool(len(self.upstream.near))
