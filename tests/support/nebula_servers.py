"""Moves servers that run in the test's own process onto NebulaGraph."""

import asyncio
from contextlib import ExitStack, asynccontextmanager, contextmanager
from unittest import mock

from lineage_mesh.api.stores import opened_graph
from tests.support.nebula import spaces, url_of


@asynccontextmanager
async def _opened_on_nebula(settings, region):
    if settings.store != "embedded":
        async with opened_graph(settings, region) as graph:
            yield graph
        return
    with ExitStack() as loan:
        space = await asyncio.to_thread(loan.enter_context, spaces.lend())
        async with opened_graph(settings.model_copy(update={"store": url_of(space)}), region) as graph:
            yield graph


@contextmanager
def servers_on_nebula():
    with (
        mock.patch("regional_node.server.opened_graph", _opened_on_nebula),
        mock.patch("global_aggregator.server.opened_graph", _opened_on_nebula),
    ):
        yield
