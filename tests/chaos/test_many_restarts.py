"""Each start of a node opens a log, so an old node holds thousands."""

import shutil
import time

from tests.support.faults import metric, on_bus, restart_often, write, written
from tests.support.processes import eventually

NAMES = [f"old_{number:04}" for number in range(2000)]


def test_a_lost_disk_after_2000_restarts(mesh, record_property):
    restart_often(mesh.folder / "eu", "eu", NAMES)
    bus = mesh.nats("max_payload: 65536")
    node = mesh.node("eu", bus)
    write(node, "new")
    eventually(lambda: metric(node, "lineage_outbox_facts") == 0, 120)
    on_bus(bus.url, lambda connection: connection.jetstream().purge_stream("LINEAGE_eu"))
    hub = mesh.aggregator(bus)
    assert hub.client.verify(timeout=120).ok

    async def overhear(connection):
        return await (await connection.subscribe("lineage.eu.heartbeat")).next_msg(30)

    assert len(on_bus(bus.url, overhear).data) < 100
    [region] = hub.client.status().regions
    assert (region.log_count, len(region.logs), region.stale) == (2001, 2001, False)
    assert len(hub.client.search("new").regions[0].logs) == 32

    node.kill()
    shutil.rmtree(node.data_dir)
    node.start()
    began = time.monotonic()
    assert hub.client.verify(timeout=120).ok
    record_property("seconds", time.monotonic() - began)
    assert written(node) == written(hub) == ["new", *NAMES]
