"""Sorts what a tag's flow has reached into findings, and names a page of them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import assemble, pick
from lineage_mesh.analysis.tags.barriers import NO_BARRIER, Barriers, in_regions
from lineage_mesh.analysis.tags.flow import Flow, Steps
from lineage_mesh.analysis.tags.origins import Origins, level_name
from lineage_mesh.analysis.trail import Edges, Reach
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.model.access import Sensitivity
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, first_of_each, occurring
from lineage_mesh.model.edges import ASSET, FIRST_COLUMN, asset_of, column_of, vertex
from lineage_mesh.model.tags import Finding, TagFinding


class Setting(NamedTuple):
    """What the flows of one question share."""

    view: View
    traits: Traits
    sensitivity: Sensitivity
    levels: Ints  # by asset
    within: Flags | None  # the assets upstream of the one that is asked about
    is_asked: Callable[[Ints], Flags]  # takes vertices


class Findings:
    """A finding is at a node of the flow, or at the end of a step from one."""

    def __init__(self, setting: Setting, origins: Origins) -> None:
        self._setting, self._origins, self._view = setting, origins, setting.view
        self._barriers = Barriers(setting.view, setting.traits, origins.tag)
        self._flow = Flow(setting.view, origins.vertices, self._barriers, setting.within)
        self._vertices = self._flow.reach.vertex

    def of(self, finding: Finding, offset: int, limit: int) -> tuple[int, list[TagFinding]]:
        """How many there are, and a page: the nearest first, then by name."""
        flow, depths = self._flow, self._flow.reach.depth
        if finding in (Finding.FILTER, Finding.STOPPED, Finding.CROSSING):
            steps = self._steps(finding)
            total = len(steps.node)
            rows = self._page(
                depths.take(steps.node), steps.target, offset, limit, self._vertices[steps.node]
            )
            steps = steps.take(rows)
            vertices, barriers = steps.target, steps.barrier.tolist()
            possible = steps.possible.astype(bool) | self._are_possible(steps.node)
            paths = flow.paths_through(steps) if len(rows) else []
        else:
            nodes = self._nodes(finding)
            total = len(nodes)
            nodes = nodes.take(self._page(depths.take(nodes), self._vertices.take(nodes), offset, limit))
            vertices, barriers = self._vertices.take(nodes), [NO_BARRIER] * len(nodes)
            possible, paths = self._are_possible(nodes), flow.proofs.paths(nodes)
        about = self._described(vertices)
        rows_named = zip(about, possible.tolist(), paths, barriers, strict=True)
        return total, [
            TagFinding(finding=finding, possible=doubt, path=path, **fields, **self._stop(barrier))
            for fields, doubt, path, barrier in rows_named
        ]

    def _are_possible(self, nodes: Ints) -> Flags:
        return ~self._flow.is_certain.take(nodes) if len(nodes) else np.zeros(0, bool)

    @cached_property
    def _asked(self) -> Flags:
        return self._flow.carries & self._setting.is_asked(self._vertices)

    def _nodes(self, finding: Finding) -> Ints:
        flow, origins, assets = self._flow, self._origins, asset_of(self._vertices)
        derived = self._asked & (flow.reach.depth > 0)
        if finding == Finding.SOURCE:
            starts = np.flatnonzero(self._asked & ~derived)
            return starts[np.isin(self._vertices.take(starts), origins.vertices)]
        if finding == Finding.COPY:
            return np.flatnonzero(derived & flow.is_certain)
        if finding == Finding.POSSIBLE:
            return np.flatnonzero(derived & ~flow.is_certain)
        if finding == Finding.UNDERCLASSED:
            wrong = derived & (self._setting.levels.take(assets) < origins.level)
        else:
            wrong = self._asked & self._are_outside(assets)
        nodes = np.flatnonzero(wrong)
        ranks = [self._are_possible(nodes), flow.reach.depth.take(nodes), self._column_ranks(nodes)]
        return nodes.take(first_of_each([assets.take(nodes)], ranks))

    def _are_outside(self, assets: Ints) -> Flags:
        allowed = self._origins.allowed
        return np.zeros(len(assets), bool) if allowed is None else ~in_regions(self._view, assets, allowed)

    def _column_ranks(self, nodes: Ints) -> Ints:
        names, columns = self._view.fold.columns.names, column_of(self._vertices.take(nodes))
        return _ranks(columns, len(names), lambda used: pick(names, used))

    def _steps(self, finding: Finding) -> Steps:
        """One for each target; for crossings, one for each target and the region that is left."""
        flow, view = self._flow, self._view
        if finding == Finding.CROSSING:
            regions = self._regions
            edges = flow.reach.edges
            steps = flow.followed(np.flatnonzero(regions.take(edges.source) != regions.take(edges.target)))
        else:
            steps = flow.unfollowed
            steps = steps.take((steps.barrier != NO_BARRIER) == (finding == Finding.STOPPED))
            if finding == Finding.FILTER and len(steps.node):
                steps = steps.take(~self._hold_the_tag(steps.target))
        steps = steps.take(self._setting.is_asked(steps.target))
        if not len(steps.node):
            return steps
        keys = [steps.target, *([self._regions.take(steps.node)] if finding == Finding.CROSSING else [])]
        doubts = steps.possible.astype(bool) | self._are_possible(steps.node)
        sources = asset_of(self._vertices.take(steps.node))
        names = _ranks(sources, len(view.snapshot.shown_as), self._asset_names)
        rank = (
            doubts.astype(np.int64) << 62 | flow.reach.depth.take(steps.node).astype(np.int64) << 32 | names
        )
        return steps.take(first_of_each(keys, [rank, self._column_ranks(steps.node)]))

    @cached_property
    def _regions(self) -> Ints:
        """By node, a number for its region."""
        fold = self._view.fold
        places = fold.assets.shown_place.values.take(asset_of(self._vertices))
        return _ranks(places, len(fold.places), lambda used: [fold.places[it][0] for it in used.tolist()])

    def _hold_the_tag(self, targets: Ints) -> Flags:
        """For certain: a column itself, or any column of a whole asset."""
        certain = self._vertices[self._flow.carries & self._flow.is_certain]
        holders = np.zeros(len(self._view.snapshot.shown_as), bool)
        holders[asset_of(certain)] = True
        hold: Flags = holders.take(asset_of(targets))
        columns = hold & (column_of(targets) >= FIRST_COLUMN)
        hold[columns] = np.isin(targets[columns], certain)
        return hold

    def _asset_names(self, assets: Ints) -> list[tuple[str, str, str]]:
        shown = map(self._view.fold.assets.shown, assets.tolist())
        return [(name, region, namespace) for region, namespace, name in shown]

    def _page(self, depths: Ints, vertices: Ints, offset: int, limit: int, *more: Ints) -> Ints:
        """Only the layers that the page touches are put in order of name."""
        touched = np.sort(depths)[offset : offset + limit]
        if not len(touched):
            return NO_INTS
        rows = np.flatnonzero((depths >= touched[0]) & (depths <= touched[-1]))
        names, keys = self._view.fold.columns.names, [depths.take(rows)]
        for some in (each.take(rows) for each in (vertices, *more)):
            keys.append(_ranks(asset_of(some), len(self._view.snapshot.shown_as), self._asset_names))
            keys.append(_ranks(column_of(some), len(names), lambda used: pick(names, used)))
        skipped = offset - int(np.count_nonzero(depths < touched[0]))
        return rows.take(np.lexsort(keys[::-1])[skipped : skipped + limit])

    def _described(self, vertices: Ints) -> list[dict[str, Any]]:
        if not len(vertices):
            return []
        setting, origins, assets = self._setting, self._origins, asset_of(vertices)
        vertices = np.where(column_of(vertices) < FIRST_COLUMN, vertex(assets, ASSET), vertices)
        nodes = assemble(
            self._view, Reach(vertices, np.zeros(len(vertices), np.int16), Edges(*[NO_INTS] * 5))
        )
        owners = setting.traits.owners(assets.tolist())
        rows = zip(nodes.nodes, assets.tolist(), self._are_outside(assets).tolist(), strict=True)
        return [
            {
                "tag": origins.tag,
                "value": origins.value,
                "asset": node.ref,
                "kind": node.kind,
                "owners": owners[asset],
                "source_level": level_name(setting.sensitivity, origins.level),
                "level": level_name(setting.sensitivity, setting.levels.item(asset)),
                "allowed_regions": origins.allowed if is_outside else (),
            }
            for node, asset, is_outside in rows
        ]

    def _stop(self, number: int) -> dict[str, Any]:
        if number == NO_BARRIER:
            return {}
        barrier = self._barriers.all[number]
        return {"stopped_by": barrier.kind, "annotation": barrier.annotation}


def _ranks(ids: Ints, limit: int, keys_of: Callable[[Ints], list[Any]]) -> Ints:
    """Numbers that sort as the ids' keys do. Ids themselves depend on the order of arrival."""
    used = occurring(ids, limit)
    keys = keys_of(used)
    rank = {key: number for number, key in enumerate(sorted(set(keys)))}
    by_id = np.zeros(limit, np.int32)
    by_id[used] = [rank[key] for key in keys]
    return by_id.take(ids)
