"""Finds a page of millions of rows. Only the rows of the assets on the page are sorted by name."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lineage_mesh.analysis.changes.log import NONE, ChangeLog
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import NO_INTS, Ints, distinct, occurring
from lineage_mesh.model.edges import asset_of

# Arrays of a rank among those of one asset, target vertices, source vertices, writers and labels.
Rows = tuple[Ints, Ints, Ints, Ints, Ints]


def in_order(view: View, log: ChangeLog, offset: int = 0, limit: int | None = None) -> Ints:
    """A page of the log's rows, oldest first."""
    rows = (log.kind, log.target, log.source, log.writer, log.label)
    return page_in_order(view, log.time, rows, offset, len(log) if limit is None else limit)


def page_in_order(view: View, first_key: Ints, rows: Rows, offset: int, limit: int) -> Ints:
    count = min(len(first_key) - offset, limit)
    if count <= 0:
        return NO_INTS
    near, offset = _covering(first_key, offset, count)
    firsts, assets = first_key.take(near), asset_of(rows[1].take(near))
    ranks = np.zeros(len(view.snapshot.shown_as), np.int64)
    used = occurring(assets, len(ranks)).tolist()
    ranks[sorted(used, key=lambda asset: view.fold.assets.shown(asset)[::-1])] = np.arange(len(used))
    keys = distinct(firsts).searchsorted(firsts) << 32 | ranks.take(assets)
    nearer, offset = _covering(keys, offset, count)
    near = near.take(nearer)
    ordered = sorted(zip(keys.take(nearer).tolist(), _ties(view, rows, near), near.tolist(), strict=True))
    return np.array([row for _, _, row in ordered[offset : offset + count]])


def _covering(keys: Ints, offset: int, count: int) -> tuple[Ints, int]:
    """The rows that a page would hold, with those that tie with them, and the page's offset among these."""
    ordered = np.sort(keys)
    low, high = ordered[offset], ordered[offset + count - 1]
    return np.flatnonzero((keys >= low) & (keys <= high)), offset - int(ordered.searchsorted(low))


def _ties(view: View, rows: Rows, chosen: Ints) -> Iterator[tuple[Any, ...]]:
    """Ids play no part: they depend on the order of arrival."""
    fold, columns = view.fold, view.fold.columns.names
    for rank, target, source, writer, label in zip(*(it.take(chosen).tolist() for it in rows), strict=True):
        yield (
            rank,
            columns[target & 0xFFFFFFFF],
            () if source == NONE else (*fold.assets.shown(source >> 32)[::-1], columns[source & 0xFFFFFFFF]),
            () if writer == NONE else (*fold.writers.key(writer), fold.writers.source[writer]),
            () if label == NONE else fold.labels.all[label],
        )
