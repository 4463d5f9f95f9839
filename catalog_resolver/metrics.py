"""Prometheus metrics of a server's catalog file, and of the catalogs that it asks itself."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from catalog_resolver.service import CatalogService


class CatalogMetrics(Collector):
    def __init__(self, service: CatalogService) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        labels = ["catalog", "region"]
        failures = CounterMetricFamily(
            "lineage_catalog_failures", "Readings and look-ups that failed.", labels=labels
        )
        interval = GaugeMetricFamily(
            "lineage_catalog_refresh_seconds", "The pause between readings of everything.", labels=labels
        )
        for poller in self._service.pollers:
            settings = poller.settings
            failures.add_metric([settings.name, settings.region], poller.failures)
            interval.add_metric([settings.name, settings.region], settings.refresh_seconds)
        yield from (failures, interval)
        yield GaugeMetricFamily(
            "lineage_catalog_file_refused",
            "1 while the catalog file is wrong, and the last good one serves.",
            self._service.refusal is not None,
        )
