"""The cycle rule: which declared column edges would close a cycle in this graph."""

import re
from collections.abc import Sequence

import numpy as np

from lineage_mesh.analysis.paths import closed_cycles
from lineage_mesh.analysis.trail import Trail
from lineage_mesh.analysis.view import View, shapes
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.edges import Shape
from lineage_mesh.model.facts import Name, Source
from lineage_mesh.model.names import column_key
from lineage_mesh.model.requests import Dataset, DeclaredEdge, Direction
from lineage_mesh.store.fold.bindings import EMPTY
from lineage_mesh.store.fold.fold import Fold

_COLUMN = shapes(Shape.COLUMN)
_UNSPELLED = re.compile(r"\.\.\.(?: -> \.\.\.)+")

# A vertex; or, for a column that the graph does not have, its normalised asset and name.
_End = int | tuple[object, str]


def declared_targets(fold: Fold, in_force: Flags, region: str, job: Name) -> list[Name]:
    """The assets that the job's declarations in force have an edge into, as it would name them."""
    made = (it for it in _declared_by(fold, in_force, region, job) if not fold.bindings.traits[it] & EMPTY)
    names = {fold.assets.shown(fold.bindings.output[binding]) for binding in made}
    return [Name(namespace, name, "" if home == region else home) for home, namespace, name in sorted(names)]


def forget_replaced(
    view: View, region: str, job: Name, run_id: str, targets: Sequence[Dataset] | None
) -> None:
    """Takes out of the view the job's earlier declarations for these targets; with None, for all."""
    fold = view.fold
    outputs = {fold.assets.find(*_key(view, region, target)) for target in targets or ()}
    view.in_force = view.in_force.copy()
    for binding in _declared_by(fold, view.in_force, region, job):
        same_run = run_id and fold.spans.last_run[view.snapshot.slot[binding]] == run_id
        if (targets is None or fold.bindings.output[binding] in outputs) and not same_run:
            view.in_force[binding] = False


def _declared_by(fold: Fold, in_force: Flags, region: str, job: Name) -> list[int]:
    writer = fold.writers.find(region, job.namespace, fold.assets.rules.job(job.name), Source.DECLARED)
    if writer is None:
        return []
    own = in_force & (fold.bindings.writer.values[: len(in_force)] == writer)
    return list(np.flatnonzero(own).tolist())


def find_cycles(
    view: View, region: str, edges: Sequence[DeclaredEdge], *, discreet: bool = False
) -> dict[int, str]:
    """By index, the column edges that would close a cycle, each with that cycle spelled out.

    `discreet` spells only the columns that `edges` name.
    """
    spelled: dict[_End, str] = {}
    new: list[tuple[_End, _End]] = []
    for edge in edges:
        source, target = _end(view, region, edge.source), _end(view, region, edge.target)
        spelled[source], spelled[target] = (f"{end.name}.{end.column}" for end in (edge.source, edge.target))
        new.append((source, target))

    def spell(end: _End) -> str:
        if end in spelled or not isinstance(end, int):
            return spelled[end]
        if discreet:
            return "..."
        asset, column = divmod(end, 2**32)
        return f"{view.fold.assets.shown_name[asset]}.{view.column_name(asset, column)}"

    sources, targets = (
        np.array([pair[side] for pair in new if isinstance(pair[side], int)], np.int64) for side in (0, 1)
    )
    cycles = closed_cycles(_between(view, targets, sources), new)
    routes = {index: " -> ".join(map(spell, cycle)) for index, cycle in cycles}
    return {index: _UNSPELLED.sub("...", route) for index, route in routes.items()} if discreet else routes


def _between(view: View, starts: Ints, goals: Ints) -> list[tuple[_End, _End]]:
    """The column edges that lie on a way from any start to any goal."""
    trail = Trail(view, Direction.DOWNSTREAM)
    trail.visit(view.vertices.handles(starts), 0)
    first = 0
    while first < len(trail):
        hops = view.shaped(view.hops(trail.vertices.values[first:], Direction.DOWNSTREAM), _COLUMN)
        hops, first = hops._replace(owner=hops.owner + first), len(trail)
        trail.visit(hops.neighbour, 0)
        trail.add_edges(hops)
    vertices, _, edges = trail.finish()
    leads = np.isin(vertices, goals)
    while len(more := edges.source[leads.take(edges.target) & ~leads.take(edges.source)]):
        leads[more] = True
    kept = edges.take(leads.take(edges.target))
    return list(zip(vertices[kept.source].tolist(), vertices[kept.target].tolist(), strict=True))


def _key(view: View, region: str, dataset: Dataset) -> tuple[str, str, str]:
    normal = view.fold.assets.rules.asset(Name(dataset.namespace, dataset.name))
    return dataset.region or region, normal.namespace, normal.name


def _end(view: View, region: str, dataset: Dataset) -> _End:
    key, column = _key(view, region, dataset), dataset.column or ""
    name, number = view.fold.assets.find(*key), view.fold.columns.find_key(column)
    if name is None or name >= len(view.snapshot.shown_as):
        return key, column_key(column)
    asset = int(view.snapshot.shown_as[name])
    return (asset, column_key(column)) if number is None else asset << 32 | number
