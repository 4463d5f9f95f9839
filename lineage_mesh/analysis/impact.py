"""How much is downstream: exact counts, without carrying the edges."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import assemble, pick, report_conflicts
from lineage_mesh.analysis.lookup import Start, all_of
from lineage_mesh.analysis.trail import Edges, Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk, is_column
from lineage_mesh.model.answers import Gap, ImpactCounts, Node
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, join, occurring, parts_of
from lineage_mesh.model.edges import UNKNOWN_COLUMNS, asset_of, column_of, vertex
from lineage_mesh.model.facts import Source
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.store.fold.dictionaries import SOURCES

_REMEMBERED = 16


class Affected(NamedTuple):
    counts: ImpactCounts
    vertices: Ints  # one for each asset, in order of depth
    depths: Ints
    gaps: list[Gap]


def affected_by(view: View, start: Start, depth: int | None) -> Affected:
    """Remembered on the snapshot, so a repeat is quick and never out of date."""
    memo, key = view.snapshot.memo, ("impact", start.vertices.tobytes(), depth, view.filter)
    affected = memo.get(key)
    if not isinstance(affected, Affected):
        known_gaps = len(view.gaps)
        affected = _count(view, start, depth)._replace(gaps=view.gaps[known_gaps:])
        del view.gaps[known_gaps:]
        if not view.filter.exclude_stale:  # staleness moves with the clock
            # Other queries are using the memo's other entries.
            for old in [each for each, kept in memo.copy().items() if isinstance(kept, Affected)][
                :-_REMEMBERED
            ]:
                memo.pop(old, None)
            memo[key] = affected
    view.gaps += affected.gaps
    report_conflicts(view, asset_of(np.concatenate([start.vertices, affected.vertices])))
    return affected


def page_of(view: View, affected: Affected, offset: int, limit: int) -> list[Node]:
    """Nearest first, then by name. Only the layers that the page touches are sorted."""
    depths = affected.depths[offset : offset + limit]
    if not len(depths):
        return []
    low, high = affected.depths.searchsorted([depths[0], int(depths[-1]) + 1]).tolist()
    assets, names = view.fold.assets, asset_of(affected.vertices[low:high])
    keys = zip(
        affected.depths[low:high].tolist(),
        map(assets.shown_name.__getitem__, names.tolist()),
        map(view.fold.places.__getitem__, assets.shown_place.values.take(names).tolist()),
        range(low, high),
        strict=True,
    )
    rows = [key[3] for key in sorted(keys)[offset - low : offset - low + limit]]
    reach = Reach(affected.vertices[rows], affected.depths[rows], Edges(*[NO_INTS] * 5))
    return list(assemble(view, reach).nodes)


def _count(view: View, start: Start, depth: int | None) -> Affected:
    walk = Walk(view, Direction.DOWNSTREAM, start.level, keep_edges=False)
    reach = walk.run(start.vertices, depth)
    depths, certain = _by_asset(reach, len(view.snapshot.shown_as))
    assets = np.flatnonzero(depths)
    assets = assets.take(depths.take(assets).argsort(kind="stable"))
    possible = ~certain.take(assets)
    if start.level == Level.TABLE:
        by_column = Walk(view, Direction.DOWNSTREAM, Level.COLUMN, keep_edges=False)
        reach = by_column.run(every_column(view, asset_of(start.vertices)), depth)
    regions: Counter[str] = Counter()
    places = np.bincount(view.fold.assets.place.values.take(assets))
    for place in np.flatnonzero(places).tolist():
        regions[view.fold.places[place][0]] += places.item(place)
    counts = ImpactCounts(
        columns=_count_columns(reach),
        assets=len(assets),
        jobs=_count_jobs(view, np.flatnonzero(walk.makers[: len(view.in_force)])),
        possible_assets=int(possible.sum()),
        assets_by_region=dict(sorted(regions.items())),
    )
    return Affected(counts, vertex(assets, possible * UNKNOWN_COLUMNS), depths.take(assets), [])


def _by_asset(reach: Reach, size: int) -> tuple[Ints, Flags]:
    """The least depth of each asset, and whether it is reached for certain."""
    depths, certain = np.zeros(size, reach.depth.dtype), np.zeros(size, bool)
    # Nodes are in order of depth, and of repeated assignments the last stays.
    for vertices, depth in zip(parts_of(reach.vertex[::-1]), parts_of(reach.depth[::-1]), strict=True):
        assets, known = asset_of(vertices), column_of(vertices) != UNKNOWN_COLUMNS
        depths[assets] = depth
        certain[assets if known.all() else assets[known]] = True
    return depths, certain


def _count_columns(reach: Reach) -> int:
    beyond_the_start = reach.vertex[reach.depth.searchsorted(np.ones(1, reach.depth.dtype)).item() :]
    return sum(int(np.count_nonzero(is_column(part))) for part in parts_of(beyond_the_start))


def every_column(view: View, assets: Ints) -> Ints:
    """Where a column walk from whole assets starts."""
    keys = all_of(view, assets.tolist()) or {UNKNOWN_COLUMNS}
    return np.array([asset << 32 | key for asset in assets.tolist() for key in keys], np.int64)


def _count_jobs(view: View, bindings: Ints) -> int:
    """A job that several sources report is several writers. A traced endpoint is an asset, and no job."""
    writers = view.fold.writers
    used = occurring(view.fold.bindings.writer.values.take(bindings), len(writers.name))
    used = used[(writers.source.values.take(used) != SOURCES.index(Source.TRACE)) & view.shows_jobs(used)]
    places, sources = writers.place.values.take(used), writers.source.values.take(used)
    if (sources == sources[:1]).all():
        return len(used) - len(join(used, np.array(writers.nameless, used.dtype))[0])
    return len({job for job in zip(places.tolist(), pick(writers.name, used), strict=True) if job[1]})
