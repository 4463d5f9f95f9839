"""Says why SQL that a walk went through could not be resolved."""

from contextlib import closing

import numpy as np

from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.edges import asset_of
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.fold.bindings import DOUBTED, SOURCES_IN_DOUBT
from lineage_mesh.store.sqlite import connect

_LISTED = 100


def written_as(view: View, binding: int) -> str:
    """Names a binding's output and job, for a gap."""
    fold = view.fold
    region, _, name = fold.assets.shown(view.snapshot.shown_as.item(fold.bindings.output[binding]))
    job = fold.writers.name[fold.bindings.writer[binding]]
    return f"{name} ({region})" + (f", written by {job}" if job else "")


def report_doubts(view: View, direction: Direction, reach: Reach, unmapped: Ints) -> None:
    """`unmapped` are the bindings through which the walk went on at asset level."""
    bindings = view.fold.bindings
    given_up = set(unmapped[bindings.traits.values.take(unmapped) & DOUBTED > 0].tolist())
    doubted = given_up.union(_with_hidden_sources(view, direction, reach).tolist())
    if not doubted:
        return
    named = sorted((written_as(view, binding), binding) for binding in doubted)[:_LISTED]
    with closing(connect(view.fold.path)) as db:
        subjects = {
            f"{place}: {doubt.reason}: {doubt.subject}"
            for place, binding in named
            for doubt in bindings.doubts_of(db, binding)
            if binding in given_up or doubt.hides_tables
        }
    view.gaps += [Gap("unresolved_sql", subject) for subject in sorted(subjects)[:_LISTED]]


def _with_hidden_sources(view: View, direction: Direction, reach: Reach) -> Ints:
    """The bindings into reached assets that may lack table edges too."""
    snapshot, bindings = view.snapshot, view.fold.bindings
    suspects = snapshot.memo.get("sources in doubt")
    if not isinstance(suspects, np.ndarray):
        traits = bindings.traits.values[: len(view.in_force)]
        suspects = snapshot.memo["sources in doubt"] = np.flatnonzero(traits & SOURCES_IN_DOUBT)
    if not len(suspects):
        return suspects
    reached = reach.vertex if direction == Direction.UPSTREAM else reach.vertex[reach.depth > 0]
    outputs = snapshot.shown_as.take(bindings.output.values.take(suspects))
    found: Ints = suspects[view.in_force.take(suspects) & np.isin(outputs, asset_of(reached))]
    return found
