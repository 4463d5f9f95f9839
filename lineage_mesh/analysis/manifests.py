"""Lets a dbt manifest answer for the columns that the same model's events leave open."""

import numpy as np

from lineage_mesh.analysis.view import COLUMN_SHAPES, View
from lineage_mesh.model.edges import asset_of
from lineage_mesh.model.facts import Source
from lineage_mesh.model.times import DAY
from lineage_mesh.store.fold.bindings import EXACT
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.protocol import Hops

_DBT, _EMITTER = SOURCES.index(Source.DBT), SOURCES.index(Source.EMITTER)


def unless_in_manifest(view: View, hops: Hops) -> Hops:
    """Less an emitter's vague hops to a table that the job's compiled SQL, at most a day older, covers."""
    fold, snapshot = view.fold, view.snapshot
    if "has manifests" not in snapshot.memo:
        snapshot.memo["has manifests"] = bool((fold.writers.source.values == _DBT).any())
    if not snapshot.memo["has manifests"]:
        return hops
    writers = fold.bindings.writer.values.take(hops.binding)
    sources = fold.writers.source.values.take(writers)
    compiled = (sources == _DBT) & (fold.bindings.traits.values.take(hops.binding) & EXACT > 0)
    vague = (sources == _EMITTER) & ~COLUMN_SHAPES.take(fold.labels.shape.values.take(hops.label))
    if not compiled.any() or not vague.any():
        return hops
    seen = np.minimum(fold.spans.last_seen.values.take(snapshot.slot.take(hops.binding)), snapshot.at)
    tables = asset_of(view.vertices.vertices(hops.neighbour))

    def identity(row: int) -> tuple[int, int, str]:
        return hops.owner.item(row), tables.item(row), fold.writers.name[writers.item(row)]

    oldest_first = sorted(np.flatnonzero(compiled).tolist(), key=seen.item)
    declared = {identity(row): seen.item(row) for row in oldest_first}
    kept = np.ones(len(writers), bool)
    for row in np.flatnonzero(vague).tolist():
        kept[row] = identity(row) not in declared or declared[identity(row)] + DAY < seen.item(row)
    return hops.where(kept)
