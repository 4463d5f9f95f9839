"""A view of all the lineage that was valid at some time in a period."""

import copy

import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import NO_INTS
from lineage_mesh.store.fold.call_graph import CallGraph


def widened(view: View, since: int, until: int) -> View:
    """With the view's own edges, names and copies, and its list of gaps."""
    snapshot, spans = copy.copy(view.snapshot), view.fold.spans
    with view.fold.lock:
        binding, begins, ends = (it.values.copy() for it in (spans.binding, spans.valid_from, spans.valid_to))
    ends[snapshot.retired.slots] = np.minimum(ends.take(snapshot.retired.slots), snapshot.retired.since)
    slots = np.flatnonzero(
        (begins <= until) & (ends > since) & (begins < ends) & (binding < len(view.in_force))
    )
    slots = slots[~view.in_force.take(binding.take(slots))]
    slots = slots.take(ends.take(slots).argsort(kind="stable"))  # a binding's last span speaks for it
    wide = copy.copy(view)
    snapshot.slot, wide.in_force = snapshot.slot.copy(), view.in_force.copy()
    snapshot.slot[binding.take(slots)] = slots
    wide.in_force[binding.take(slots)] = True
    snapshot.in_force, snapshot.lingering, snapshot.kept_alive, snapshot.memo = (
        wide.in_force,
        NO_INTS,
        None,
        {},
    )
    snapshot.calls = CallGraph(view.fold, wide.in_force, snapshot.shown_as, view.snapshot.removals)
    wide.snapshot = snapshot
    return wide
