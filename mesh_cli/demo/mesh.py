"""Starts a bus, a node for each region and an aggregator, all on loopback."""

import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from global_aggregator.server import running_aggregator
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api.hosting import Listening
from lineage_mesh.api.settings import ServerSettings, split_address
from lineage_mesh.bus.memory import MemoryBus
from lineage_mesh.client import DEFAULT_SERVER
from lineage_mesh.model.errors import ConfigError
from mesh_cli.nats_server import running_nats_server
from regional_node.server import running_node
from regional_node.settings import NodeSettings

_ANY_PORT = "127.0.0.1:0"
_DEFAULT_HTTP: str = AggregatorSettings.model_fields["http"].default


@dataclass(frozen=True)
class Mesh:
    nats: str | None
    aggregator: Listening
    nodes: dict[str, Listening]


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

        # The user's LINEAGE_MESH_* variables are for real servers, whose store the demo must not touch.
        defaults = {name: field.default for name, field in ServerSettings.model_fields.items()}
        tables = {name: default for name, default in defaults.items() if isinstance(default, BaseModel)}
        shared: dict[str, Any] = {"nats": nats, "store": "embedded", **tables}

        async def start_aggregator(grpc: str, http: str) -> Listening:
            settings = AggregatorSettings(
                data_dir=folder / "aggregator", grpc=grpc, http=http, catalog=catalog, **shared
            )
            return await stack.enter_async_context(running_aggregator(settings, bus))

        aggregator = None
        if default_ports:
            with suppress(ConfigError):  # another demo may take a port between the check and its use
                aggregator = await start_aggregator(_if_free(DEFAULT_SERVER), _if_free(_DEFAULT_HTTP))
        aggregator = aggregator or await start_aggregator(_ANY_PORT, _ANY_PORT)
        nodes = {}
        for region in regions:
            settings = NodeSettings(
                region=region, data_dir=folder / region, grpc=_ANY_PORT, http=_ANY_PORT, **shared
            )
            nodes[region] = await stack.enter_async_context(running_node(settings, bus))
        yield Mesh(nats, aggregator, nodes)


def _if_free(address: str) -> str:
    try:
        socket.create_server(split_address(address)).close()
    except OSError:
        return _ANY_PORT
    return address
