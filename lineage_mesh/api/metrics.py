"""Prometheus metrics that are read from the server's state at each scrape."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product

from prometheus_client import CollectorRegistry, Counter, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from lineage_mesh import __version__
from lineage_mesh.api.queries import Queries
from lineage_mesh.bus.protocol import Bus


class _State(Collector):
    def __init__(self, queries: Queries, bus: Bus | None) -> None:
        self._bus = bus
        self._queries = queries

    def collect(self) -> Iterator[Metric]:
        graph = self._queries.graph
        progress = graph.progress
        lag = GaugeMetricFamily(
            "lineage_replication_lag_seconds",
            "Time since the region was last known to be whole.",
            labels=["region"],
        )
        position = GaugeMetricFamily(
            "lineage_position_facts", "The region's facts that queries see.", labels=["region"]
        )
        lacking = GaugeMetricFamily(
            "lineage_replication_lag_facts",
            "Facts that the region has announced, and queries do not see.",
            labels=["region"],
        )
        for region in self._queries.role.regions(progress.applied, every_log=True):
            lacking.add_metric([region.region], sum(log.head - log.position for log in region.logs))
            lag.add_metric([region.region], region.lag_seconds)
            position.add_metric([region.region], region.position)
        yield from (lag, lacking, position)
        behind = max(0, graph.journal.position - progress.position)
        yield GaugeMetricFamily(
            "lineage_store_lag_facts", "Stored facts that queries do not see yet.", behind
        )
        yield GaugeMetricFamily(
            "lineage_store_up", "0 while the graph cannot follow the journal.", progress.failure is None
        )
        yield GaugeMetricFamily(
            "lineage_quarantined_facts", "Facts that could not be folded.", graph.fold.quarantined
        )
        yield from self._catalogs()
        yield from self._server()

    def _server(self) -> Iterator[Metric]:
        graph = self._queries.graph
        about = {"role": self._queries.role.name, "region": graph.journal.region, "store": graph.store.name}
        yield InfoMetricFamily("lineage_server", "What this server is.", {**about, "version": __version__})
        if self._bus is not None:
            yield GaugeMetricFamily("lineage_bus_up", "0 while NATS is out of reach.", self._bus.connected)

    def _catalogs(self) -> Iterator[Metric]:
        gauge = partial(GaugeMetricFamily, labels=["catalog", "region", "asked_by"])
        age = gauge("lineage_catalog_age_seconds", "Of the catalog's last whole answer; infinite before it.")
        up = gauge("lineage_catalog_up", "0 while asking the catalog fails.")
        tables = gauge("lineage_catalog_tables", "Tables that the catalog has described.")
        for each in self._queries.catalogs():
            labels = [each.name, each.region, each.asked_by]
            age.add_metric(labels, math.inf if each.age_seconds is None else each.age_seconds)
            up.add_metric(labels, each.failure is None)
            tables.add_metric(labels, each.tables)
        yield from (age, up, tables)


def start_at_zero(counter: Counter, *values: Iterable[str]) -> None:
    """Takes the values of each label. Prometheus misses the increase that makes a series appear."""
    for labels in product(*values):
        counter.labels(*labels)


def new_registry(queries: Queries, bus: Bus | None = None) -> CollectorRegistry:
    """One for each server, as a demo runs several in one process."""
    registry = CollectorRegistry()
    registry.register(_State(queries, bus))
    ProcessCollector(registry=registry)
    return registry
