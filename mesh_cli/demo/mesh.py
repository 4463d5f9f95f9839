"""Starts a bus, a node for each region and an aggregator, all on loopback."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from global_aggregator.server import running_aggregator
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.bus.memory import MemoryBus
from regional_node.server import running_node
from regional_node.settings import NodeSettings

from lineage_mesh.client import DEFAULT_SERVER
from lineage_mesh.model.errors import ConfigError
from mesh_cli.nats_server import running_nats_server

_ANY_PORT = "127.0.0.1:0"


@dataclass(frozen=True)
class Addresses:
    grpc: str
    http: str


@dataclass(frozen=True)
class Mesh:
    nats: str | None
    aggregator: Addresses
    nodes: dict[str, Addresses]


@asynccontextmanager
async def running_mesh(
    folder: Path, regions: Sequence[str], catalog: Path, nats_server: Path | None, *, default_ports: bool
) -> AsyncIterator[Mesh]:
    """Without `nats_server` the bus is in-process. The aggregator's default ports are only a preference."""
    async with AsyncExitStack() as stack:
        nats, bus = None, None
        if nats_server:
            nats = await stack.enter_async_context(running_nats_server(nats_server, folder / "nats"))
        else:
            bus = MemoryBus()

        async def start_aggregator(grpc: str, http: str) -> Addresses:
            settings = AggregatorSettings(
                data_dir=folder / "aggregator", grpc=grpc, http=http, nats=nats, catalog=catalog
            )
            server = await stack.enter_async_context(running_aggregator(settings, bus))
            return Addresses(server.grpc, server.http)

        aggregator = None
        if default_ports:
            with suppress(ConfigError):
                aggregator = await start_aggregator(DEFAULT_SERVER, _ANY_PORT)
        aggregator = aggregator or await start_aggregator(_ANY_PORT, _ANY_PORT)
        nodes = {}
        for region in regions:
            settings = NodeSettings(
                region=region, data_dir=folder / region, grpc=_ANY_PORT, http=_ANY_PORT, nats=nats
            )
            server = await stack.enter_async_context(running_node(settings, bus))
            nodes[region] = Addresses(server.grpc, server.http)
        yield Mesh(nats, aggregator, nodes)
