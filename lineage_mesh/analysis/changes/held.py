"""The graph that a diff starts from, each edge with the run that had last made it."""

import msgspec
import numpy as np

from lineage_mesh.analysis.assemble import assemble
from lineage_mesh.analysis.changes.causes import Cause
from lineage_mesh.analysis.changes.cones import walked
from lineage_mesh.analysis.changes.log import NONE
from lineage_mesh.analysis.changes.naming import Namer, moment, naming
from lineage_mesh.analysis.changes.ordering import page_in_order
from lineage_mesh.analysis.repeats import Used, distinct_edges, merge_asset_nodes
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Edge, Gap
from lineage_mesh.model.arrays import renumber
from lineage_mesh.model.changes import EDGE_HELD, Change, DiffQuestion
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.runs import Lane
from lineage_mesh.store.fold.rounds import decode_members

_LAST_ROUND = f"""SELECT members FROM rounds WHERE asset = ? AND writer = ? AND lane = {Lane.SETTLED}
    AND at <= ? ORDER BY at DESC, tie DESC LIMIT 1"""
_ARCHIVED = Gap("archived_runs", "an edge's run is the nearest earlier one that is not archived")


def held_edges(view: View, question: DiffQuestion) -> tuple[tuple[Change, ...], int]:
    """A page of them, nearest first, and how many there are."""
    reach = _without_repeats(view, walked(view, question, question.level or Level.COLUMN, keep_edges=True))
    edges, count = reach.edges, len(view.in_force)
    near = edges.source if question.direction == Direction.DOWNSTREAM else edges.target
    writers = np.append(view.fold.bindings.writer.values[:count], NONE).take(edges.maker, mode="clip")
    ends = reach.vertex.take(edges.target), reach.vertex.take(edges.source)
    rows = page_in_order(
        view,
        reach.depth.take(near),
        (edges.possible, *ends, writers, edges.label),
        question.offset,
        question.limit,
    )
    if not len(rows):
        return (), len(near)
    page = edges.take(rows)
    nodes, numbers = renumber(np.concatenate([page.source, page.target]), len(reach.vertex))
    page = page._replace(source=numbers[: len(rows)], target=numbers[len(rows) :])
    shown = assemble(view, Reach(reach.vertex.take(nodes), reach.depth.take(nodes), page)).edges
    with naming(view, question.late_after_seconds) as namer:
        pairs = zip(shown, page.maker.tolist(), strict=True)
        return tuple(_held(view, namer, edge, maker) for edge, maker in pairs), len(near)


def _without_repeats(view: View, reach: Reach) -> Reach:
    reach, doubted = merge_asset_nodes(reach)
    labels, label = renumber(reach.edges.label, len(view.fold.labels.all))
    makers, maker = renumber(reach.edges.maker, len(view.in_force) + len(view.snapshot.globals.tables))
    edges = distinct_edges(
        view, reach.edges._replace(label=label, maker=maker), Used(labels, makers), doubted
    )
    return reach._replace(
        edges=edges._replace(label=labels.take(edges.label), maker=makers.take(edges.maker))
    )


def _held(view: View, namer: Namer, edge: Edge, maker: int) -> Change:
    cause = _last_run(view, namer, maker) if maker < len(view.in_force) else None
    fields = {"job": edge.job, "run": edge.run, **namer.provenance(cause)}
    time = moment(min(view.snapshot.at, cause.event_time)) if cause and cause.event_time else edge.valid_from
    edge = msgspec.structs.replace(edge, run=fields["run"])
    return Change(
        time=time or moment(view.snapshot.at), kind=EDGE_HELD, asset=edge.target, edge=edge, **fields
    )


def _last_run(view: View, namer: Namer, binding: int) -> Cause | None:
    fold, at = view.fold, view.snapshot.at
    writer = fold.bindings.writer[binding]
    if fold.pruned.lacks(writer, at):
        view.gaps.append(_ARCHIVED)
    for (members,) in namer.db.execute(_LAST_ROUND, (fold.bindings.output[binding], writer, at)):
        for member in decode_members(members):
            if member.binding == binding:
                cause = namer.causes.of_run(writer, member.tie)
                return cause if cause.row else namer.causes.of_run(writer, member.run)
    run = fold.spans.last_run[view.snapshot.slot.item(binding)]
    return namer.causes.of_run(writer, run) if run else None
