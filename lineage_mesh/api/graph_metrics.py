"""Prometheus metrics of the graph's size. A scrape has them counted in a thread, if the graph has changed."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import structlog
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lineage_mesh.api.queries import Queries
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import LATEST
from lineage_mesh.store.census import ByRegion, Census

# Input may name any region, so only those that the server knows of become labels.
OTHER_REGIONS = "(other)"
# After this a scrape takes the last counts.
_PATIENCE_SECONDS = 1.0
_LEVELS = (Level.TABLE, Level.COLUMN)
_GAUGES = {
    "lineage_graph_assets": "Assets that exist, each once whatever its names.",
    "lineage_graph_jobs": "Jobs that events, scripts or declarations have named.",
    "lineage_graph_calls": "Pairs of a caller and its callee.",
    "lineage_unstitched_calls": "Calls that nothing traced answers.",
}

log = structlog.get_logger()


class _Counts(NamedTuple):
    gauges: Mapping[str, ByRegion]
    edges: Mapping[Level, ByRegion]


class GraphMetrics(Collector):
    def __init__(self, queries: Queries) -> None:
        self._role = queries.role
        self._graph = graph = queries.graph
        self._census = Census(graph.fold)
        self._counts: _Counts | None = None
        self._counted: object = None
        self._counting: asyncio.Task[None] | None = None
        self._added: Mapping[Level, ByRegion] = {level: Counter() for level in _LEVELS}
        # Those from here on are new. None while the graph is built again, which adds nothing.
        self._next_binding = None if graph.rebuilding else graph.fold.binding_count

    async def refresh(self) -> None:
        fold = self._graph.fold
        if self._graph.rebuilding:
            self._counts = self._counted = self._next_binding = None
            return
        state = (fold, fold.position, fold.revision)
        if state != self._counted and (self._counting is None or self._counting.done()):
            self._counting = asyncio.create_task(self._count_in_thread(state))
        if self._counting is not None:
            await asyncio.wait([self._counting], timeout=_PATIENCE_SECONDS)

    def collect(self) -> Iterator[Metric]:
        regions = [each.region for each in self._role.regions(self._graph.progress.applied)]
        labels = ["region", "level"]
        added = CounterMetricFamily("lineage_edges_added", "Edges stored.", labels=labels)
        edges = GaugeMetricFamily("lineage_graph_edges", "Edges in force.", labels=labels)
        for family, by_level in ((added, self._added), (edges, self._counts.edges if self._counts else {})):
            for level, counts in by_level.items():
                for region, count in _bounded(counts, regions):
                    family.add_metric([region, level.value], count)
            yield family
        for name, meaning in _GAUGES.items():
            gauge = GaugeMetricFamily(name, meaning, labels=["region"])
            for region, count in _bounded(self._counts.gauges[name], regions) if self._counts else ():
                gauge.add_metric([region], count)
            yield gauge

    async def _count_in_thread(self, state: object) -> None:
        try:
            self._counts, self._counted = await asyncio.to_thread(self._count), state
        except Exception as error:  # the other metrics matter most when the graph is in trouble
            self._counts = self._counted = None
            log.warning("graph_not_counted", cause=f"{type(error).__name__}: {error}")

    def _count(self) -> _Counts:
        with self._graph.steady():
            snapshot = self._graph.snapshot(LATEST)
            if snapshot.fold is not self._census.fold:
                self._census, self._next_binding = Census(snapshot.fold), None
            census, stop = self._census, len(snapshot.in_force)
            in_force = np.flatnonzero(snapshot.in_force)
            new = np.arange(stop if self._next_binding is None else self._next_binding, stop)
            self._added = {level: self._added[level] + census.edges(new, level) for level in _LEVELS}
            self._next_binding = stop
            gauges = (census.assets(snapshot), census.jobs(), *census.calls(snapshot))
            edges = {level: census.edges(in_force, level) for level in _LEVELS}
            return _Counts(dict(zip(_GAUGES, gauges, strict=True)), edges)


def _bounded(counts: ByRegion, regions: list[str]) -> Iterator[tuple[str, int]]:
    yield from ((region, counts[region]) for region in regions)
    if rest := counts.total() - sum(counts[region] for region in regions):
        yield OTHER_REGIONS, rest
