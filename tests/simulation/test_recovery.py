"""Scripted runs: a warning lasts for as long as its cause, and no longer."""

import asyncio

from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.store.journal import AGGREGATOR
from tests.simulation.processes import Aggregator, Node, bodies, copy_folder
from tests.simulation.world import World, simulate


def run(monkeypatch, script):
    async def scripted(world):
        world.regions = ["eu"]
        for process in await script(world):
            process.kill()
        await cancel_all(list(asyncio.all_tasks() - {asyncio.current_task()}))

    monkeypatch.setattr(World, "run", scripted)
    assert simulate(0).failures == []


def test_only_the_aggregator_that_promised_facts_takes_its_promise_back(monkeypatch):
    seen = {}

    async def script(world):
        async def note(moment):
            await asyncio.sleep(20)  # long enough for the lost node to be forgotten
            seen[moment] = ([gap.reason for gap in node.relay.gaps()], len(bodies(node.journal)))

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
        return node, other, restored

    run(monkeypatch, script)
    assert seen == {
        "promised": (["recovering"], 0),
        "another aggregator has nothing": (["recovering"], 0),
        "the first is back without the fact": ([], 0),
    }


def test_a_full_disk_is_reported_while_facts_wait_and_not_for_ever_after_they_are_gone(monkeypatch):
    seen = []

    async def script(world):
        async def note():
            await asyncio.sleep(200)
            seen.append("journal_unwritable" in [gap.reason for gap in hub.follower.gaps()])

        node, hub = Node(world, "eu", "eu"), Aggregator(world, "hub", AGGREGATOR)
        hub.fill_disk(True)
        node.ingest([b"eu fact"])
        await note()
        node.kill()
        world.network.streams.clear()
        await asyncio.sleep(10)
        hub.fill_disk(False)
        await note()
        return [hub]

    run(monkeypatch, script)
    assert seen == [True, False]
