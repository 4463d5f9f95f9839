"""It mostly waits, so it has a mesh of its own and runs beside the others."""

import time

import pytest

from tests.chaos.world import World

# nats-py gives up by default after 60 attempts, 2 seconds apart.
OUTAGE_SECONDS = 130


@pytest.mark.timeout(400)
def test_a_bus_outage_longer_than_the_clients_reconnect_limit(mesh, record_property):
    world = World(mesh, pause=0.5)
    servers = [world.bus.hub, *world.bus.leaves.values()]
    for server in servers:
        server.kill()
    began = time.monotonic()
    world.assert_noticed("eu")
    time.sleep(OUTAGE_SECONDS - (time.monotonic() - began))
    world.assert_serving()
    assert [load.refusals for load in world.loads] == [[], []]
    assert [problem.reason for problem in world.nodes["eu"].client.problems()] == ["relay_blocked"]
    for server in servers:
        server.start()
    record_property("seconds", world.assert_heals())
