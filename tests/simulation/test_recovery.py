"""A node says `recovering` for as long as the aggregator that promised it facts may still have them."""

import asyncio

from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.store.journal import AGGREGATOR
from tests.simulation.processes import Aggregator, Node, bodies, copy_folder
from tests.simulation.world import World, simulate


def test_only_the_aggregator_that_promised_facts_takes_its_promise_back(monkeypatch):
    seen = {}

    async def script(world):
        async def note(moment):
            await asyncio.sleep(20)  # long enough for the lost node to be forgotten
            seen[moment] = ([gap.reason for gap in node.relay.gaps()], len(bodies(node.journal)))

        world.regions = ["eu"]
        first, hub = Node(world, "lost", "eu"), Aggregator(world, "hub", AGGREGATOR)
        copy_folder(hub.folder, world.folder / "backup")
        first.ingest([b"eu fact"])
        await asyncio.sleep(5)
        first.kill()
        world.network.streams.clear()

        node = Node(world, "new", "eu")
        node.fill_disk(True)
        await note("promised")
        hub.kill()
        node.fill_disk(False)
        other = Aggregator(world, "other", AGGREGATOR)
        await note("another aggregator has nothing")
        restored = Aggregator(world, "backup", AGGREGATOR)
        await note("the first is back without the fact")

        for process in (node, other, restored):
            process.kill()
        await cancel_all(list(asyncio.all_tasks() - {asyncio.current_task()}))

    monkeypatch.setattr(World, "run", script)
    assert simulate(0).failures == []
    assert seen == {
        "promised": (["recovering"], 0),
        "another aggregator has nothing": (["recovering"], 0),
        "the first is back without the fact": ([], 0),
    }
