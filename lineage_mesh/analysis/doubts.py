"""Says why SQL that a walk went through could not be resolved."""

from contextlib import closing

import numpy as np

from lineage_mesh.analysis.assemble import pick
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.edges import asset_of
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.fold.bindings import DOUBTED, SOURCES_IN_DOUBT
from lineage_mesh.store.sqlite import connect

_LISTED = 100


def written_as(view: View, bindings: Ints) -> list[str]:
    """Names each binding's output and job, for a gap."""
    fold = view.fold
    outputs = view.snapshot.shown_as.take(fold.bindings.output.values.take(bindings))
    names = pick(fold.assets.shown_name, outputs)
    places = map(fold.places.__getitem__, fold.assets.shown_place.values.take(outputs).tolist())
    writers = fold.bindings.writer.values.take(bindings)
    jobs = pick(fold.writers.name, writers)
    for row in np.flatnonzero(~view.shows_jobs(writers)).tolist():
        jobs[row] = ""
    return [
        f"{name} ({region}), written by {job}" if job else f"{name} ({region})"
        for name, (region, _), job in zip(names, places, jobs, strict=True)
    ]


def report_doubts(view: View, direction: Direction, reach: Reach, unmapped: Ints) -> None:
    """`unmapped` are the bindings through which the walk went on at asset level."""
    bindings = view.fold.bindings
    given_up = set(unmapped[bindings.traits.values.take(unmapped) & DOUBTED > 0].tolist())
    doubted = given_up.union(_with_hidden_sources(view, direction, reach).tolist())
    if not doubted:
        return
    named = sorted(zip(written_as(view, np.array(list(doubted))), doubted, strict=True))[:_LISTED]
    with closing(connect(view.fold.path)) as db:
        subjects = {
            f"{place}: {doubt.reason}" + f": {doubt.subject}" * view.shows_job(bindings.writer[binding])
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
