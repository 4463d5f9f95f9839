"""The edges of an export, in pages: one for a walk, and one for each batch of jobs in the whole graph."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import assemble, report_conflicts
from lineage_mesh.analysis.asset_graph import NO_JOB, job_numbers
from lineage_mesh.analysis.calls import call_hops
from lineage_mesh.analysis.listing import by_handle, copied_columns
from lineage_mesh.analysis.lookup import Start, find_start
from lineage_mesh.analysis.manifests import unless_in_manifest
from lineage_mesh.analysis.trail import Reach, Trail
from lineage_mesh.analysis.unknowns import Unknowns
from lineage_mesh.analysis.view import COLUMN_SHAPES, TABLE_SHAPES, UNMAPPED_SHAPES, View, shapes
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.arrays import Flags, Ints, distinct, occurring
from lineage_mesh.model.edges import ASSET, Shape, asset_of, vertex
from lineage_mesh.model.exports import ExportFormat, ExportQuestion
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.subgraph import Subgraph
from lineage_mesh.store.fold.bindings import DOUBTED
from lineage_mesh.store.protocol import Hops, merge_hops

PAGE_OUTPUTS = 2048
_VAGUE_SHAPES = shapes(Shape.OPAQUE, Shape.BLIND, Shape.NAMESAKE)


class Page(NamedTuple):
    graph: Subgraph
    assets: Ints  # the view's id for each of the graph's assets


def pages_of(view: View, question: ExportQuestion) -> tuple[Level, Iterator[Page]]:
    """Adds all its gaps to the view at once. Later pages are made as they are read."""
    is_events = question.format == ExportFormat.OPENLINEAGE
    level = question.level or (Level.COLUMN if is_events else None)
    if question.direction is not None:
        view.is_partial = False
        start = find_start(view, question.start, level)
        return start.level, iter([walk_page(view, start, question.direction, question.depth)])
    level = level or Level.TABLE
    _report_gaps(view, level)
    pages = (_page(view, reach) for reach in _reaches(view, level, with_tables=is_events))
    # The first is made now, while a store that is down can still be a proper error.
    return level, chain(list(islice(pages, 1)), pages)


def walk_page(view: View, start: Start, direction: Direction, depth: int | None) -> Page:
    page = _page(view, Walk(view, direction, start.level).run(start.vertices, depth))
    report_conflicts(view, page.assets)
    return page


def _page(view: View, reach: Reach) -> Page:
    return Page(assemble(view, reach), occurring(asset_of(reach.vertex), len(view.snapshot.shown_as)))


def _outputs(view: View, bindings: Ints) -> Ints:
    return view.snapshot.shown_as.take(view.fold.bindings.output.values.take(bindings))


def _report_gaps(view: View, level: Level) -> None:
    """Those that walks upstream from everywhere would meet."""
    report_conflicts(view, None)
    unknowns, everything = Unknowns(view), Trail(view, Direction.UPSTREAM)
    outputs = distinct(_outputs(view, np.flatnonzero(view.in_force)))
    outputs = outputs[view.shows_assets(outputs)]
    for start in range(0, len(outputs), 8 * PAGE_OUTPUTS):
        tables = vertex(outputs[start : start + 8 * PAGE_OUTPUTS], ASSET)
        everything.visit(view.vertices.handles(tables), 0)
        if level == Level.COLUMN:
            hops = view.hops(tables, Direction.UPSTREAM)
            unknowns.give_up(_vague(view, tables, hops, _VAGUE_SHAPES))
            unknowns.give_up(hops.where(view.fold.bindings.traits.values.take(hops.binding) & DOUBTED > 0))
    unknowns.report(Direction.UPSTREAM, everything.finish())


def _vague(view: View, targets: Ints, hops: Hops, wanted: Flags) -> Hops:
    """An incremental job lists its output among its inputs; its column lineage is whole without it."""
    hops = view.shaped(unless_in_manifest(view, hops), wanted)
    loops = asset_of(view.vertices.vertices(hops.neighbour)) == asset_of(targets.take(hops.owner))
    return hops.where(~loops | (view.fold.labels.shape.values.take(hops.label) == Shape.BLIND))


def _batches(view: View) -> Iterator[tuple[Ints, Ints]]:
    """Bindings, and copies of global tables. No job is split, nor an asset's edges that have none."""
    bindings = np.flatnonzero(view.in_force)
    jobs = job_numbers(view).take(view.fold.bindings.writer.values.take(bindings))
    copies = np.flatnonzero(view.snapshot.global_table >= 0)
    keys = np.concatenate([np.where(jobs == NO_JOB, -1 - _outputs(view, bindings), jobs), -1 - copies])
    order = keys.argsort(kind="stable")
    keys, start = keys.take(order), 0
    while start < len(keys):
        stop = int(keys.searchsorted(keys[min(start + PAGE_OUTPUTS, len(keys)) - 1], "right"))
        rows, start = order[start:stop], stop
        yield bindings[rows[rows < len(bindings)]], copies[rows[rows >= len(bindings)] - len(bindings)]


def _reaches(view: View, level: Level, *, with_tables: bool) -> Iterator[Reach]:
    for bindings, copies in _batches(view):
        certain, possible = _hops(view, bindings, copies.astype(np.int32), level, with_tables)
        if len(certain.owner) or len(possible.owner):
            trail = Trail(view, Direction.UPSTREAM)
            trail.visit(np.concatenate([*certain[:2], *possible[:2]]), 0)
            trail.add_edges(certain._replace(owner=trail.numbers(certain.owner)))
            trail.add_edges(possible._replace(owner=trail.numbers(possible.owner)), possible=True)
            yield trail.finish()


def _hops(view: View, bindings: Ints, copies: Ints, level: Level, with_tables: bool) -> tuple[Hops, Hops]:
    """The edges, and the table edges that stand in for missing column lineage. Their owners are handles."""
    wanted = np.zeros(len(view.in_force), bool)
    wanted[bindings] = True

    def into(targets: Ints) -> Hops:
        hops = view.hops(targets, Direction.UPSTREAM)
        return hops.where(wanted.take(hops.binding))

    def replicated(targets: Ints) -> Hops:
        return by_handle(view, targets, view.replication(targets, Direction.UPSTREAM))

    outputs = distinct(_outputs(view, bindings))
    tables = vertex(outputs, ASSET)
    into_tables, parts = into(tables), []
    possible = into_tables.where(np.zeros(len(into_tables.owner), bool))
    if level == Level.TABLE or with_tables:
        parts += [
            by_handle(view, tables, view.shaped(into_tables, TABLE_SHAPES)),
            replicated(vertex(copies, ASSET)),
        ]
    else:
        possible = _vague(view, tables, into_tables, UNMAPPED_SHAPES)
    if level == Level.COLUMN:
        columns = view.columns_ever(outputs)
        parts += [
            by_handle(view, columns, view.shaped(into(columns), COLUMN_SHAPES)),
            by_handle(view, tables, view.shaped(into_tables, COLUMN_SHAPES)),
            replicated(copied_columns(view, copies)),
        ]
    if view.snapshot.calls:
        flows = view.snapshot.calls.upstream
        made = wanted.take(flows.binding)
        ends = vertex(distinct(flows.near[made]), ASSET)
        parts.append(by_handle(view, ends, call_hops(view, flows, ends, made)))
    return merge_hops(parts), by_handle(view, tables, possible)
