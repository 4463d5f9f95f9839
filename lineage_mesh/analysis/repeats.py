"""Removes what an answer would otherwise show twice."""

from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.trail import Edges, Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints, by_parts, first_of_each
from lineage_mesh.model.edges import ASSET, FIRST_COLUMN, UNKNOWN_COLUMNS, Shape, column_of
from lineage_mesh.store.fold.spans import PROVISIONAL


class Used(NamedTuple):
    """The ids that an answer's own numbers for labels and makers stand for."""

    labels: Ints
    makers: Ints


def merge_asset_nodes(reach: Reach) -> tuple[Reach, Flags]:
    """An asset that was reached both for certain and as a possibility is one node, and certain.

    Also gives the edges that may have been followed from both.
    """
    columns, none = column_of(reach.vertex), np.zeros(len(reach.edges.source), bool)
    possible = np.flatnonzero(columns == UNKNOWN_COLUMNS)
    if not len(possible):
        return reach, none
    certain = np.flatnonzero(columns == ASSET)
    _, twins, originals = np.intersect1d(
        reach.vertex[possible] - UNKNOWN_COLUMNS, reach.vertex[certain], True, return_indices=True
    )
    if not len(twins):
        return reach, none
    is_asset = columns < FIRST_COLUMN
    between_assets = is_asset.take(reach.edges.source) & is_asset.take(reach.edges.target)
    keep = np.ones(len(columns), bool)
    keep[possible[twins]] = False
    numbers = np.cumsum(keep, dtype=np.int32) - 1
    numbers[possible[twins]] = numbers[certain[originals]]
    edges = reach.edges._replace(
        source=by_parts(numbers.take, reach.edges.source, np.int32),
        target=by_parts(numbers.take, reach.edges.target, np.int32),
    )
    return Reach(reach.vertex[keep], reach.depth[keep], edges), between_assets


def distinct_edges(view: View, edges: Edges, used: Used, doubted: Flags) -> Edges:
    """One edge for each job between two nodes; for column edges, one for each way the job makes it.

    Repeats come from a job's several statements, an unfinished run, aliases, and the fields of a struct.
    `doubted` marks the edges that the caller has cause to suspect.
    """
    fold = view.fold
    bindings = used.makers[used.makers < len(view.in_force)]
    writers = np.concatenate([fold.bindings.writer.values.take(bindings), -1 - used.makers[len(bindings) :]])
    shared = np.zeros(len(used.makers), bool)
    outputs = view.snapshot.shown_as.take(fold.bindings.output.values.take(bindings))
    shared[: len(bindings)] = _repeated(_pairs(outputs, writers[: len(bindings)]))
    spelled_out = fold.labels.shape.values.take(used.labels) <= Shape.INFLUENCE
    if shared.any():
        doubted |= shared.take(edges.maker)
    if view.snapshot.has_aliases and not spelled_out.all():
        doubted |= ~spelled_out.take(edges.label)
    if view.met_structs:
        doubted |= _repeated(_pairs(edges.source, edges.target))
    suspects = np.flatnonzero(doubted)
    if len(suspects) < 2:
        return edges
    some = edges.take(suspects)
    way = np.where(spelled_out.take(some.label), some.label.astype(np.int32) + 1, 0)
    label_ranks = _ranks([fold.labels.all[label][1:] for label in used.labels.tolist()])
    maker_ranks = np.zeros(len(shared), np.int32)
    maker_ranks[shared] = _ranks([_preference(view, binding) for binding in used.makers[shared].tolist()])
    indirect = fold.labels.indirect.values.take(used.labels)
    ranks = [indirect.take(some.label), maker_ranks.take(some.maker), label_ranks.take(some.label)]
    best = first_of_each(
        [_pairs(some.source, some.target), _pairs(writers.take(some.maker), way)], [some.possible, *ranks]
    )
    if len(best) == len(suspects):
        return edges
    doubted[suspects.take(best)] = False
    return edges.take(~doubted)


def _pairs(high: Ints, low: Ints) -> Ints:
    pairs: Ints = high.astype(np.int64) << 32 | low
    return pairs


def _repeated(keys: Ints) -> Flags:
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.isin(keys, repeated) if len(repeated) else np.zeros(len(keys), bool)


def _preference(view: View, binding: int) -> tuple[object, ...]:
    """Finished before unfinished, then the latest. Ids play no part: they depend on the order of arrival."""
    spans, slot = view.fold.spans, view.snapshot.slot.item(binding)
    times = (-spans.last_seen[slot], spans.valid_from[slot], -spans.valid_to[slot])
    runs = (spans.last_run[slot], spans.first_run[slot])
    return spans.flags[slot] & PROVISIONAL, *times, *runs, spans.flags[slot]


def _ranks(keys: list[tuple[object, ...]]) -> Ints:
    rank = {key: number for number, key in enumerate(sorted(set(keys)))}
    return np.array([rank[key] for key in keys], np.int32)
