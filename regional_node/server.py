"""Puts a regional node together."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import structlog

from catalog_resolver.metrics import CatalogMetrics
from catalog_resolver.service import CatalogService
from lineage_mesh.api.buses import opened_bus
from lineage_mesh.api.history import History, keeping_history
from lineage_mesh.api.hosting import AddService, Listening, listening
from lineage_mesh.api.metrics import new_registry
from lineage_mesh.api.queries import Applied, Queries
from lineage_mesh.api.stores import opened_graph
from lineage_mesh.api.watching.feeds import publishing_changes
from lineage_mesh.bus.protocol import Bus
from lineage_mesh.model.answers import Gap, RegionStatus
from lineage_mesh.model.replication import log_statuses
from lineage_mesh.store.journal import Journal
from lineage_mesh.v1.ingest_pb2_grpc import add_IngestServiceServicer_to_server
from regional_node.collectors.kafka.service import consuming_kafka
from regional_node.corrections.service import Corrections
from regional_node.grpc_ingest import IngestService
from regional_node.http_ingest import ingest_routes
from regional_node.ingest import Ingest
from regional_node.otlp_ingest import OTLP_SERVICE, add_otlp_service, trace_routes
from regional_node.raw_events import StoredEvents
from regional_node.relay import Relay
from regional_node.settings import NodeSettings

log = structlog.get_logger()


class NodeRole:
    name = "node"
    patience_seconds = 10.0  # its queries see what it has acknowledged

    def __init__(self, journal: Journal, relay: Relay | None) -> None:
        self.scope = f"region:{journal.region}"
        self._journal = journal
        self._relay = relay
        self._status: tuple[Applied, object, RegionStatus] | None = None
        self.collector_problems: list[Callable[[], list[Gap]]] = []

    def regions(self, applied: Applied, every_log: bool = False) -> tuple[RegionStatus, ...]:
        heads = self._journal.heads
        if every_log:
            return (self._own_region(applied, every_log),)
        # Every query asks, and an old node has thousands of logs.
        if self._status is None or self._status[0] is not applied or self._status[1] is not heads:
            self._status = (applied, heads, self._own_region(applied, every_log))
        return self._status[2:]

    def _own_region(self, applied: Applied, every_log: bool) -> RegionStatus:
        counts = {log_id: count for log_id, (_, count) in applied.items()}
        heads = {log_id: each.head for log_id, each in self._journal.heads.items()}
        logs = log_statuses(counts, heads, every_log)
        return RegionStatus(
            self._journal.region, sum(counts.values()), 0.0, False, logs, log_count=len(heads)
        )

    def gaps(self) -> list[Gap]:
        return self._relay.gaps() if self._relay else []

    def problems(self) -> list[Gap]:
        found = [problem for problems in self.collector_problems for problem in problems()]
        return [*(self._relay.problems() if self._relay else ()), *found]


async def _settled(ingest: Ingest, history: History) -> list[Gap]:
    gaps = await ingest.settled()
    await history.settled()
    return gaps


@asynccontextmanager
async def running_node(settings: NodeSettings, bus: Bus | None = None) -> AsyncIterator[Listening]:
    """`bus` takes the place of the NATS URL in the settings. With neither, the node stands alone."""
    async with AsyncExitStack() as stack:
        graph = await stack.enter_async_context(opened_graph(settings, settings.region))
        bus = await stack.enter_async_context(
            opened_bus(settings, f"lineage-mesh node {settings.region}", bus)
        )
        relay = Relay(graph, bus, settings) if bus else None
        role = NodeRole(graph.journal, relay)
        catalogs = CatalogService(settings.catalog, graph)
        queries = Queries(graph, role, bus, catalogs if settings.catalog else None)
        registry = new_registry(queries, bus)
        registry.register(CatalogMetrics(catalogs))
        if relay:
            await stack.enter_async_context(relay.running(registry))
        on_commit = queries.on_write = relay.notify if relay else lambda: None
        await stack.enter_async_context(catalogs.running(wait=False, on_write=on_commit))
        ingest = Ingest(
            queries, registry, settings.max_pending_mib << 20, on_commit, settings.sql, settings.traces
        )
        stack.push_async_callback(ingest.close)
        await stack.enter_async_context(ingest.sql.running())
        await stack.enter_async_context(ingest.dbt.running())
        await stack.enter_async_context(ingest.traces.running())
        role.collector_problems.append(ingest.traces.problems.listed)
        if settings.kafka.topics:
            consuming = consuming_kafka(settings, ingest, registry)
            role.collector_problems.append(await stack.enter_async_context(consuming))
        corrections = Corrections(queries, ingest)
        await stack.enter_async_context(corrections.running())
        history = await stack.enter_async_context(
            keeping_history(
                settings,
                graph,
                registry,
                StoredEvents(ingest.sql, ingest.dbt),
                corrections.run,
            )
        )
        queries.settled = partial(_settled, ingest, history)
        role.collector_problems.append(history.problems)
        role.collector_problems.append(
            await stack.enter_async_context(publishing_changes(settings, queries, bus))
        )
        services: dict[str, AddService] = {
            **history.services,
            "IngestService": partial(add_IngestServiceServicer_to_server, IngestService(ingest)),
            OTLP_SERVICE: partial(add_otlp_service, ingest),
        }
        routers = [ingest_routes(ingest), trace_routes(ingest)]
        addresses = await stack.enter_async_context(
            listening(settings, queries, registry, services=services, routers=routers)
        )
        log.info("ready", role="node", region=settings.region, **addresses._asdict())
        yield addresses
