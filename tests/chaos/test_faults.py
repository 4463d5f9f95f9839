"""One mesh goes through each fault in turn."""

import shutil
import signal
import time
from datetime import UTC, datetime

import msgspec
import pytest

from lineage_mesh.store.backup import restore
from lineage_mesh.store.journal import Entry, Journal
from tests.chaos.world import World, reasons, shown
from tests.support.events import run_event
from tests.support.faults import forge, metric
from tests.support.processes import eventually

REPAIRED = 'lineage_repaired_facts_total{region="eu"}'


@pytest.fixture(scope="module")
def world(shared_mesh):
    return World(shared_mesh)


@pytest.fixture
def heals(world, record_property):
    return lambda: record_property("seconds", world.assert_heals())


def test_kill_of_a_node(world, heals):
    world.nodes["eu"].kill()
    world.assert_serving("us")
    world.assert_noticed("eu")
    world.nodes["eu"].start()
    heals()


def test_kill_of_the_aggregator(world, heals):
    world.hub.kill()
    world.assert_serving()
    world.hub.start()
    heals()


def test_kill_of_a_leaf_server(world, heals):
    world.bus.leaves["eu"].kill()
    world.assert_serving()
    world.bus.leaves["eu"].start()
    heals()


def test_kill_of_the_hub_server(world, heals):
    world.bus.hub.kill()
    world.assert_serving()
    world.bus.hub.start()
    heals()


def test_a_link_cut(world, heals):
    world.bus.links["eu"].cut()
    world.assert_noticed("eu")
    world.assert_serving()
    assert world.hub.client.verify("us").ok
    world.bus.links["eu"].heal()
    heals()


def test_a_link_that_goes_silent(world, heals):
    world.bus.links["eu"].silence()
    world.assert_noticed("eu")
    eventually(lambda: "Stale" in world.bus.leaves["eu"].log.read_text())
    world.assert_serving()
    world.bus.links["eu"].heal()
    heals()


def test_a_hub_server_that_hangs(world, heals):
    """Which silences the aggregator's own connection too."""
    world.bus.hub.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: world.hub.client.status().bus == "disconnected")
        world.assert_noticed("us")
        world.assert_serving()
    finally:
        world.bus.hub.process.send_signal(signal.SIGCONT)
    heals()


@pytest.mark.parametrize("fate", ["purge", "delete"], ids=["purged", "deleted_and_recreated"])
def test_a_stream(world, heals, fate):
    repaired = metric(world.hub, REPAIRED)
    world.bus.links["eu"].cut()
    world.assert_serving("eu")
    assert world.on_leaf("eu", lambda streams: getattr(streams, f"{fate}_stream")("LINEAGE_eu"))
    world.assert_serving("eu")
    world.bus.links["eu"].heal()
    heals()
    assert metric(world.hub, REPAIRED) > repaired


def test_a_stream_deleted_while_it_is_read(world, heals):
    assert world.on_leaf("eu", lambda streams: streams.delete_stream("LINEAGE_eu"))
    world.assert_serving()
    heals()


def test_a_corrupt_delta(world, heals):
    """The only copies that the stream has of some deltas are cut short, or have a bit flipped."""

    async def spoil(streams):
        last = (await streams.stream_info("LINEAGE_eu")).state.last_seq
        cut, flipped = [(await streams.get_msg("LINEAGE_eu", last - back)).data for back in (1, 0)]
        await streams.purge_stream("LINEAGE_eu")
        for data in (cut[:-5], flipped[:-9] + bytes([flipped[-9] ^ 1]) + flipped[-8:]):
            await streams.publish("lineage.eu.delta", data)

    world.bus.links["eu"].cut()
    world.assert_serving("eu")
    world.on_leaf("eu", spoil)
    world.bus.links["eu"].heal()
    heals()
    eventually(lambda: metric(world.hub, 'lineage_deltas_total{outcome="corrupt",region="eu"}'))


def test_a_log_that_has_diverged(world, record_property):
    # A moment without load, or the node's own delta would come first.
    with world.loads[0].paused:
        assert world.hub.client.verify().ok
        wanted = shown(world.hub)
        forge(world.bus.leaves["eu"].url, "eu", "forged", **world.bus.admin("eu"))
        began = time.monotonic()

    def is_replaced():
        """Meanwhile an answer is whole, or says that it is not."""
        answer = world.hub.client.edges()
        assert wanted <= {edge.target.name for edge in answer} or not answer.complete
        return world.hub.logged("log_healed")

    while not is_replaced():
        time.sleep(0.25)
    record_property("seconds", time.monotonic() - began + world.assert_heals())
    assert world.hub.logged("log_replaced")


def lose_disk(world, backup=None):
    """What only the stream had yet may come, or not."""
    node = world.nodes["eu"]
    safe = shown(world.hub)
    node.kill()
    world.lost |= world.acknowledged("eu") - safe
    world.lasting_gaps.add("unreachable_facts")  # if a heartbeat overtook the last delta
    shutil.rmtree(node.data_dir)
    if backup:
        restore(backup, node.data_dir)
    node.start()


def test_a_node_restored_from_an_old_backup(world, heals, tmp_path):
    world.nodes["eu"].client.backup(tmp_path / "backup")
    world.assert_serving("eu")
    assert world.hub.client.verify().ok
    lose_disk(world, tmp_path / "backup")
    heals()
    assert metric(world.nodes["eu"], "lineage_recovered_facts_total") > 0


def test_a_node_that_lost_its_disk(world, heals):
    lose_disk(world)
    heals()


def test_a_cloned_data_folder(world, heals):
    original = world.nodes["us"]
    original.kill()
    shutil.copytree(original.data_dir, world.mesh.folder / "clone")
    clone = world.bus.node("us", name="clone", wait=False)
    original.start()
    load = world.load(clone.wait_until_ready(), "us")
    eventually(lambda: len(load.acknowledged) >= 40)
    heals()
    wanted = world.acknowledged("us")
    eventually(lambda: wanted <= shown(clone))
    assert world.hub.client.verify("us").regions[0].nodes == 2
    load.close()
    assert clone.stop() == 0
    assert world.hub.client.verify(timeout=10).ok


def test_a_second_aggregator_and_one_that_lost_its_disk(world, heals):
    second = world.bus.aggregator(name="second")
    wanted = world.acknowledged()
    assert second.client.verify(deep=True).ok
    assert wanted <= shown(second)
    world.hub.kill()
    shutil.rmtree(world.hub.data_dir)
    for region in world.nodes:
        world.on_leaf(region, lambda streams, region=region: streams.purge_stream(f"LINEAGE_{region}"))
    world.hub.start()
    heals()
    assert second.client.verify().ok
    second.kill()


def test_an_event_dated_years_ahead(world, heals):
    def feed(source, when):
        event = run_event("dated", 0, [source], ["dated"], run=source) | {"eventTime": when.isoformat()}
        assert world.nodes["eu"].client.ingest([event]).accepted == 1

    feed("wrong_clock", datetime(2099, 1, 1, tzinfo=UTC))
    feed("right_clock", datetime.now(UTC))
    heals()
    for server in (world.hub, world.nodes["eu"]):
        assert [edge.source.name for edge in server.client.upstream("dated").edges] == ["right_clock"]


def test_a_fact_from_a_newer_version(world, heals):
    node = world.nodes["us"]
    assert node.stop() == 0
    journal = Journal(node.data_dir, "us")
    journal.append([Entry([msgspec.msgpack.encode([99, "of a kind that is yet to come"])], {}, None)])
    journal.close()
    node.start()
    world.lasting_gaps.add("quarantined_fact")
    heals()
    world.assert_serving()
    assert "quarantined_fact" in reasons(world.hub) & reasons(node)
