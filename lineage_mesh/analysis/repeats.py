"""Removes what an answer would otherwise show twice."""

import numpy as np

from lineage_mesh.analysis.trail import Edges, Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints, first_of_each, renumber
from lineage_mesh.model.edges import ASSET, UNKNOWN_COLUMNS, Shape, column_of
from lineage_mesh.store.fold.spans import PROVISIONAL


def merge_asset_nodes(reach: Reach) -> Reach:
    """An asset that was reached both for certain and as a possibility is one node, and certain."""
    columns = column_of(reach.vertex)
    possible = np.flatnonzero(columns == UNKNOWN_COLUMNS)
    if not len(possible):
        return reach
    certain = np.flatnonzero(columns == ASSET)
    _, twins, originals = np.intersect1d(
        reach.vertex[possible] - UNKNOWN_COLUMNS, reach.vertex[certain], True, return_indices=True
    )
    if not len(twins):
        return reach
    keep = np.ones(len(columns), bool)
    keep[possible[twins]] = False
    numbers = np.cumsum(keep, dtype=np.int32) - 1
    numbers[possible[twins]] = numbers[certain[originals]]
    edges = reach.edges._replace(source=numbers[reach.edges.source], target=numbers[reach.edges.target])
    return Reach(reach.vertex[keep], reach.depth[keep], edges)


def distinct_edges(view: View, edges: Edges) -> Edges:
    """One edge for each job between two nodes; for column edges, one for each way the job makes it.

    Repeats come from a job's several statements, an unfinished run, aliases, and the fields of a struct.
    """
    fold = view.fold
    count = len(view.in_force)
    makers, numbers = renumber(edges.maker, count + len(view.snapshot.globals.tables))
    bindings = makers[makers < count]
    writers = np.concatenate([fold.bindings.writer.values.take(bindings), -1 - makers[len(bindings) :]])
    shared = np.zeros(len(makers), bool)
    shared[: len(bindings)] = _share_a_timeline(view, bindings)
    nested = bool(fold.columns.relatives)
    if not shared.any() and not view.snapshot.has_aliases and not nested:
        return edges
    spelled_out = fold.labels.shape.values <= Shape.INFLUENCE
    suspects = np.flatnonzero(shared.take(numbers) | ~spelled_out.take(edges.label))
    if nested:
        suspects = np.union1d(suspects, _alike(edges))
    if len(suspects) < 2:
        return edges
    some, numbers = edges.take(suspects), numbers.take(suspects)
    way = np.where(spelled_out.take(some.label), some.label, -1)
    labels, label_numbers = renumber(some.label, len(spelled_out))
    label_ranks = _ranks([fold.labels.all[label][1:] for label in labels.tolist()])
    maker_ranks = np.zeros(len(makers), np.int32)
    maker_ranks[shared] = _ranks([_preference(view, binding) for binding in makers[shared].tolist()])
    best = first_of_each(
        [
            some.source.astype(np.int64) << 32 | some.target,
            writers.take(numbers).astype(np.int64) << 32 | way + 1,
        ],
        [fold.labels.indirect.values.take(some.label), maker_ranks.take(numbers), label_ranks[label_numbers]],
    )
    if len(best) == len(suspects):
        return edges
    keep = np.ones(len(edges.source), bool)
    keep[suspects] = False
    keep[suspects.take(best)] = True
    return edges.take(keep)


def _alike(edges: Edges) -> Ints:
    """The edges whose two ends another edge has too."""
    return np.flatnonzero(_repeated(edges.source.astype(np.int64) << 32 | edges.target))


def _share_a_timeline(view: View, bindings: Ints) -> Flags:
    outputs = view.snapshot.shown_as.take(view.fold.bindings.output.values.take(bindings))
    return _repeated(outputs.astype(np.int64) << 32 | view.fold.bindings.writer.values.take(bindings))


def _repeated(keys: Ints) -> Flags:
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.isin(keys, repeated) if len(repeated) else np.zeros(len(keys), bool)


def _preference(view: View, binding: int) -> tuple[object, ...]:
    """Finished before unfinished, then the latest. Ids play no part: they depend on the order of arrival."""
    spans, slot = view.fold.spans, view.snapshot.slot.item(binding)
    times = (-spans.last_seen[slot], spans.valid_from[slot], -spans.valid_to[slot])
    return (
        spans.flags[slot] & PROVISIONAL,
        *times,
        spans.last_run[slot],
        spans.first_run[slot],
        spans.flags[slot],
    )


def _ranks(keys: list[tuple[object, ...]]) -> Ints:
    rank = {key: number for number, key in enumerate(sorted(set(keys)))}
    return np.array([rank[key] for key in keys], np.int32)
