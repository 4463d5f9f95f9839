"""Backups and retention, which node and aggregator share."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

from prometheus_client import CollectorRegistry

from lineage_mesh.api.history_service import Correct, HistoryService
from lineage_mesh.api.hosting import AddService
from lineage_mesh.api.process import in_background
from lineage_mesh.api.retention_service import RetentionService
from lineage_mesh.api.settings import ServerSettings
from lineage_mesh.model.answers import Gap
from lineage_mesh.store.archive.mover import RawEvents
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.retention import Retention
from lineage_mesh.v1.history_pb2_grpc import add_HistoryServiceServicer_to_server


class History(NamedTuple):
    services: Mapping[str, AddService]
    problems: Callable[[], list[Gap]]
    settled: Callable[[], Awaitable[None]]


@asynccontextmanager
async def keeping_history(
    settings: ServerSettings,
    graph: LiveGraph,
    registry: CollectorRegistry,
    raw_events: RawEvents | None = None,
    correct: Correct | None = None,
) -> AsyncIterator[History]:
    """The last two are a node's."""
    retention = Retention(graph, raw_events)
    upkeep = RetentionService(settings.retention, graph, retention, registry)
    add = partial(add_HistoryServiceServicer_to_server, HistoryService(graph, upkeep, correct))
    try:
        async with in_background(upkeep.run_when_due, upkeep.recall_when_wanted):
            yield History({"HistoryService": add}, upkeep.problems, upkeep.settled)
    finally:
        await asyncio.to_thread(retention.stop)
