"""Puts an aggregator together."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import structlog

from catalog_resolver.metrics import CatalogMetrics
from catalog_resolver.service import CatalogService
from global_aggregator.dates import RegionDates
from global_aggregator.follower import Follower
from global_aggregator.metrics import ReplicationMetrics
from global_aggregator.replication_api import ReplicationService, replication_routes
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api.buses import opened_bus
from lineage_mesh.api.history import keeping_history
from lineage_mesh.api.hosting import AddService, Listening, listening
from lineage_mesh.api.metrics import new_registry
from lineage_mesh.api.process import in_background
from lineage_mesh.api.queries import Applied, Queries
from lineage_mesh.api.stores import opened_graph
from lineage_mesh.api.watching.feeds import publishing_changes
from lineage_mesh.bus.protocol import Bus
from lineage_mesh.model.answers import Gap, Ref, RegionStatus
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import AGGREGATOR
from lineage_mesh.v1.replication_pb2_grpc import add_ReplicationServiceServicer_to_server

_LISTED_NAMES = 100

log = structlog.get_logger()


class AggregatorRole:
    name = "aggregator"
    scope = "global"
    patience_seconds = 0.0  # what it has stored but not folded counts as the region's lag

    def __init__(self, graph: LiveGraph, follower: Follower, dates: RegionDates) -> None:
        self._graph = graph
        self._follower = follower
        self._dates = dates
        self.other_problems: list[Callable[[], list[Gap]]] = []

    def regions(self, applied: Applied, every_log: bool = False) -> tuple[RegionStatus, ...]:
        return tuple(map(self._dates.dated, self._follower.regions(applied, every_log)))

    def gaps(self) -> list[Gap]:
        return self._follower.gaps()

    def problems(self) -> list[Gap]:
        names = self._graph.fold.stitching.unmatched_names()[:_LISTED_NAMES]
        unmatched = [
            Gap("unmatched_name", str(Ref(each.region, each.namespace, each.name))) for each in names
        ]
        others = (problem for problems in self.other_problems for problem in problems())
        return [*unmatched, *self._follower.problems(), *others]


def _expected_regions(graph: LiveGraph) -> list[str]:
    return [region for regions in graph.fold.stitching.expected_regions.copy().values() for region in regions]


@asynccontextmanager
async def running_aggregator(
    settings: AggregatorSettings, bus: Bus | None = None
) -> AsyncIterator[Listening]:
    """`bus` takes the place of the NATS URL in the settings."""
    if bus is None and settings.nats is None:
        raise ConfigError("nats is required: pass --nats, set LINEAGE_MESH_NATS, or use a config file")
    async with AsyncExitStack() as stack:
        graph = await stack.enter_async_context(opened_graph(settings, AGGREGATOR))
        bus = await stack.enter_async_context(opened_bus(settings, "lineage-mesh aggregator", bus))
        assert bus is not None
        follower = Follower(graph, bus, settings, partial(_expected_regions, graph))
        catalogs = CatalogService(settings.catalog, graph)
        dates = RegionDates(settings.data_dir, lambda: follower.regions(graph.progress.applied))
        role = AggregatorRole(graph, follower, dates)
        queries = Queries(graph, role, bus, catalogs)
        # Before listening, so that no answer comes from a graph that lacks the catalog file.
        await stack.enter_async_context(catalogs.running(wait=True))
        stack.push_async_callback(follower.close)
        stack.push_async_callback(dates.save)
        await stack.enter_async_context(in_background(follower.run, dates.keep))
        registry = new_registry(queries, bus)
        registry.register(CatalogMetrics(catalogs))
        registry.register(ReplicationMetrics(follower))
        history = await stack.enter_async_context(keeping_history(settings, graph, registry))
        role.other_problems.append(history.problems)
        role.other_problems.append(
            await stack.enter_async_context(publishing_changes(settings, queries, bus))
        )
        services: dict[str, AddService] = {
            **history.services,
            "ReplicationService": partial(
                add_ReplicationServiceServicer_to_server, ReplicationService(follower)
            ),
        }
        addresses = await stack.enter_async_context(
            listening(settings, queries, registry, services=services, routers=[replication_routes(follower)])
        )
        log.info("ready", role="aggregator", **addresses._asdict())
        yield addresses
