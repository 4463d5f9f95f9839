"""What a downstream walk reached, as rows of assets, columns and jobs. Only a page of them gets names."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.asset_graph import NO_JOB, job_numbers
from lineage_mesh.analysis.proofs import POSSIBLE, Proofs
from lineage_mesh.analysis.readers import Reading
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import is_column
from lineage_mesh.model.answers import Edge
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, first_of_each, join, occurring
from lineage_mesh.model.edges import ASSET, UNKNOWN_COLUMNS, asset_of, column_of, vertex
from lineage_mesh.model.facts import Source
from lineage_mesh.model.impact import Kind, Use
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.store.fold.dictionaries import SOURCES

KINDS, USES = list(Kind), list(Use)
JOB, READER, COLUMN = map(KINDS.index, (Kind.JOB, Kind.READER, Kind.COLUMN))
NONE = -1
_OF_ASSET_KIND = np.array([KINDS.index(Kind(kind)) for kind in ASSET_KINDS], np.int8)


class Rows(NamedTuple):
    kind: Ints  # in KINDS
    use: Ints  # in USES
    depth: Ints
    node: Ints  # in the reach: the asset or column, or what a reader reads; NONE for a job
    asset: Ints  # NONE for a job or a reader
    column: Ints
    job: Ints  # NO_JOB for an asset or a column

    @classmethod
    def of(cls, kind: Ints | int, use: Ints, depth: Ints, **others: Ints) -> "Rows":
        values = {"kind": kind, "use": use, "depth": depth, "column": ASSET, **others}
        types = (np.int8, np.int8, *[np.int32] * 5)
        pairs = zip(cls._fields, types, strict=True)
        return cls(*(np.full(len(use), values.get(name, NONE), type_) for name, type_ in pairs))

    def take(self, chosen: Ints | Flags) -> "Rows":
        return Rows(*(values[chosen] for values in self))


def stacked(*parts: Rows) -> Rows:
    return Rows(*(np.concatenate(values) for values in zip(*parts, strict=True)))


class Consumers:
    def __init__(self, view: View, reach: Reach) -> None:
        self.view, self.reach = view, reach
        self.proofs = Proofs(view, reach)
        self.last_read: dict[int, int] = {}  # by the jobs that `readers` gave
        self._proving = NO_INTS, NO_INTS  # the jobs that `jobs` gave, in order, and their best edges

    @cached_property
    def best_nodes(self) -> Ints:
        return self.proofs.best_of_assets()

    @cached_property
    def reached_assets(self) -> Ints:
        """In order, and so matching `best_nodes`."""
        return asset_of(self.reach.vertex.take(self.best_nodes))

    @cached_property
    def maker_jobs(self) -> Ints:
        """By maker. A traced endpoint is an asset, and no job."""
        view, writers = self.view, self.view.fold.bindings.writer.values[: len(self.view.in_force)]
        is_traced = view.fold.writers.source.values.take(writers) == SOURCES.index(Source.TRACE)
        jobs = np.where(is_traced, NO_JOB, job_numbers(view).take(writers))
        return np.concatenate([jobs, np.full(len(view.snapshot.globals.tables), NO_JOB)]).astype(np.int32)

    def assets(self) -> Rows:
        """But for those of the start."""
        nodes = self.best_nodes[
            ~np.isin(self.reached_assets, asset_of(self.reach.vertex[self.reach.depth == 0]))
        ]
        assets = asset_of(self.reach.vertex.take(nodes))
        kinds = _OF_ASSET_KIND.take(asset_kinds(self.view, assets))
        return Rows.of(
            kinds, self.proofs.use.take(nodes), self.reach.depth.take(nodes), node=nodes, asset=assets
        )

    def columns(self, among: Flags | bool = True) -> Rows:
        nodes = np.flatnonzero(is_column(self.reach.vertex) & (self.reach.depth > 0) & among)
        use, depth, vertices = (
            it.take(nodes) for it in (self.proofs.use, self.reach.depth, self.reach.vertex)
        )
        return Rows.of(COLUMN, use, depth, node=nodes, asset=asset_of(vertices), column=column_of(vertices))

    def jobs(self, among: Flags | bool = True) -> Rows:
        """The jobs of some of the edges, each with its strongest use."""
        jobs = self.maker_jobs.take(self.reach.edges.maker)
        edges = np.flatnonzero((jobs != NO_JOB) & among)
        found, use, depth, self._proving = strongest(self.proofs, self.reach, edges, jobs.take(edges))
        return Rows.of(JOB, use, depth, job=found)

    def readers(self, readings: list[Reading]) -> Rows:
        """Each job once, by its strongest use."""
        number, node, is_vague = self._read_nodes(readings)
        jobs = np.array([each.job for each in readings], np.int32).take(number)
        use = np.where(is_vague, POSSIBLE, self.proofs.use.take(node))
        depth, vertices = self.reach.depth.take(node) + 1, self.reach.vertex.take(node)
        ties = [asset_ranks(self.view, asset_of(vertices)), column_ranks(self.view, column_of(vertices))]
        last = np.array([each.last for each in readings], np.int64).take(number)
        best = first_of_each([jobs], [use, depth, *ties, -last])
        self.last_read = dict(zip(jobs[best].tolist(), last[best].tolist(), strict=True))
        return Rows.of(READER, use[best], depth[best], node=node[best], job=jobs[best])

    def paths(self, rows: Rows) -> list[tuple[Edge, ...]]:
        routes = [
            self.proofs.route(node)
            if node != NONE
            else self.proofs.route_through(proving(self._proving, job))
            for node, job in zip(rows.node.tolist(), rows.job.tolist(), strict=True)
        ]
        return self.proofs.named(routes)

    def _read_nodes(self, readings: list[Reading]) -> tuple[Ints, Ints, Flags]:
        """Pairs of a reading and a node that it meets, and whether it only may."""
        wanted = np.fromiter(self._read_vertices(readings), (np.int64, 2))
        is_read = np.zeros(len(self.view.snapshot.shown_as), bool)
        is_read[asset_of(wanted[:, 1])] = True
        nodes = np.flatnonzero(is_read.take(asset_of(self.reach.vertex))) if readings else NO_INTS
        nodes = nodes.take(self.reach.vertex.take(nodes).argsort())
        places, rows = join(self.reach.vertex.take(nodes), wanted[:, 1])
        vague = np.array([number for number, each in enumerate(readings) if not each.columns], np.int64)
        assets = np.array([readings[number].asset for number in vague.tolist()], np.int64)
        maybe = self.best_nodes.take(self.reached_assets.searchsorted(assets))
        numbers = np.concatenate([wanted[:, 0].take(rows), vague])
        return numbers, np.concatenate([nodes.take(places), maybe]), np.arange(len(numbers)) >= len(rows)

    def _read_vertices(self, readings: list[Reading]) -> Iterator[tuple[int, int]]:
        relatives = self.view.fold.columns.relatives
        for number, (asset, _, columns, _) in enumerate(readings):
            nested = (relative for key in columns or () for relative in relatives.get(key, ()))
            for key in (ASSET, UNKNOWN_COLUMNS, *(columns or ()), *nested):
                yield number, asset << 32 | key


def strongest(
    proofs: Proofs, reach: Reach, edges: Ints, groups: Ints
) -> tuple[Ints, Ints, Ints, tuple[Ints, Ints]]:
    """Each group of edges, with its strongest use, the least depth of that, and an index for `proving`."""
    depths = reach.depth.take(reach.edges.source.take(edges))
    ranks = vertex(proofs.edge_use.take(edges), depths)
    least = np.full(groups.max(initial=-1) + 1, 2**63 - 1, np.int64)
    np.minimum.at(least, groups, ranks)
    best = np.flatnonzero(ranks == least.take(groups))
    packed = np.sort(vertex(groups.take(best), edges.take(best)))
    found = occurring(groups, len(least))
    return found, least.take(found) >> 32, column_of(least.take(found)) + 1, (packed >> 32, column_of(packed))


def proving(index: tuple[Ints, Ints], group: int) -> list[int]:
    groups, edges = index
    found: list[int] = edges[groups.searchsorted(group) : groups.searchsorted(group, "right")].tolist()
    return found


def asset_ranks(view: View, assets: Ints) -> Ints:
    """Numbers that sort as the assets' names do."""
    table, places = view.fold.assets, view.fold.places
    return _ranks(assets, lambda asset: (table.shown_name[asset], places[table.shown_place[asset]]))


def job_ranks(view: View, jobs: Ints) -> Ints:
    writers, places = view.fold.writers, view.fold.places
    return _ranks(jobs, lambda job: (writers.name[job], places[writers.place[job]]))


def column_ranks(view: View, columns: Ints) -> Ints:
    return _ranks(columns, lambda column: (view.fold.columns.names[column],))


def _ranks(ids: Ints, key: Callable[[int], tuple[object, ...]]) -> Ints:
    """NONE sorts first."""
    ranks = np.zeros(ids.max(initial=NONE) + 2, np.int32)
    used = sorted(occurring(ids[ids != NONE], len(ranks)).tolist(), key=key)
    ranks[used] = np.arange(1, len(used) + 1)
    return ranks.take(ids)
