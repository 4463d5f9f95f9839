"""Every edge, a page of target assets at a time."""

from collections.abc import Iterator

import numpy as np

from lineage_mesh.analysis.assemble import assemble
from lineage_mesh.analysis.calls import call_hops
from lineage_mesh.analysis.lookup import current_columns
from lineage_mesh.analysis.trail import Trail
from lineage_mesh.analysis.view import COLUMN_SHAPES, TABLE_SHAPES, View
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.edges import ASSET, vertex
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.subgraph import Subgraph
from lineage_mesh.store.protocol import Hops, merge_hops

_PAGE_ASSETS = 2048


def list_edges(view: View, level: Level) -> Iterator[Subgraph]:
    shown_as = view.snapshot.shown_as
    assets = np.flatnonzero(shown_as == np.arange(len(shown_as))).astype(np.int32)
    for start in range(0, len(assets), _PAGE_ASSETS):
        page = assets[start : start + _PAGE_ASSETS]
        targets = copied = vertex(page, ASSET)
        if level == Level.COLUMN:
            targets, copied = np.concatenate([targets, view.columns_ever(page)]), copied_columns(view, page)
        stored = view.shaped(
            view.hops(targets, Direction.UPSTREAM), TABLE_SHAPES if level == Level.TABLE else COLUMN_SHAPES
        )
        replicated = view.replication(copied, Direction.UPSTREAM)
        parts = [by_handle(view, targets, stored), by_handle(view, copied, replicated)]
        if level == Level.TABLE and view.snapshot.calls:
            flows = view.snapshot.calls.upstream
            parts.append(
                by_handle(view, targets, call_hops(view, flows, targets, np.ones_like(flows.is_bare)))
            )
        hops = merge_hops(parts)
        if len(hops.owner):
            trail = Trail(view, Direction.UPSTREAM)
            trail.visit(np.concatenate([hops.owner, hops.neighbour]), 0)
            trail.add_edges(hops._replace(owner=trail.numbers(hops.owner)))
            yield assemble(view, trail.finish())


def by_handle(view: View, vertices: Ints, hops: Hops) -> Hops:
    return hops._replace(owner=view.vertices.handles(vertices.take(hops.owner)))


def copied_columns(view: View, assets: Ints) -> Ints:
    copies = assets[view.snapshot.global_table.take(assets) >= 0].tolist()
    return np.array([copy << 32 | key for copy in copies for key in current_columns(view, [copy])], np.int64)
