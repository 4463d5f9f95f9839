"""A region that is cut off keeps its age when the aggregator restarts."""

import asyncio
from datetime import UTC, datetime, timedelta

from structlog.testing import capture_logs

from global_aggregator.dates import RegionDates
from global_aggregator.server import running_aggregator
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.client import LineageClient
from lineage_mesh.model.answers import RegionStatus
from tests.security.support import ANY_PORTS, in_thread, node_in_thread
from tests.support.events import run_event
from tests.support.processes import eventually


def test_a_restarted_aggregator_says_as_of_when(mesh, tmp_path):
    bus = mesh.nats()
    settings = AggregatorSettings(data_dir=tmp_path / "hub", nats=bus.url, **ANY_PORTS)
    began = datetime.now(UTC).replace(microsecond=0)
    with (
        in_thread(running_aggregator(settings)) as hub,
        node_in_thread(tmp_path, nats=bus.url, heartbeat_seconds=0.1) as node,
        LineageClient(hub.grpc) as client,
        LineageClient(node.grpc) as regional,
    ):
        regional.ingest([run_event("j", 1, ["a"], ["b"])])
        eventually(lambda: any(it.position and not it.stale for it in client.status().regions))
    ended = datetime.now(UTC)
    with in_thread(running_aggregator(settings)) as hub, LineageClient(hub.grpc) as client:
        [region] = client.upstream("b").regions
    assert region.stale
    assert began <= region.as_of <= ended


def test_only_a_graph_that_shows_as_much_takes_the_date(tmp_path):
    hour_old = RegionStatus("eu", 7, 3600, True, as_of=datetime.now(UTC) - timedelta(hours=1))
    asyncio.run(RegionDates(tmp_path, lambda: [hour_old]).save())
    unheard, restored = RegionStatus("eu", 7, 2, True), RegionStatus("eu", 6, 2, True)
    asyncio.run(RegionDates(tmp_path, lambda: [unheard]).save())
    dates = RegionDates(tmp_path, list)
    assert dates.dated(unheard).lag_seconds >= 3600
    assert dates.dated(restored) == restored
    (tmp_path / "freshness.json").write_bytes(b"\xff{")
    with capture_logs() as logs:
        assert RegionDates(tmp_path, list).dated(unheard) == unheard
    assert [it["event"] for it in logs] == ["freshness_unreadable"]
