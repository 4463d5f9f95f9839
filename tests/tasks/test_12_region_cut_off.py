"""A region is cut off, then comes back."""

import re
from contextlib import ExitStack, redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from structlog.testing import capture_logs

from global_aggregator.server import running_aggregator
from global_aggregator.settings import AggregatorSettings
from mesh_cli.demo.example import REGIONS, example_folder
from mesh_cli.demo.mesh import Mesh
from mesh_cli.demo.tour import load_example
from regional_node.server import running_node
from regional_node.settings import NodeSettings
from tests.nebula.forwarder import Forwarder
from tests.security.support import ANY_PORTS, in_thread, web_of
from tests.support.processes import eventually
from tests.tasks.support import Company


@pytest.fixture
def linked(mesh, tmp_path):
    """The example company, and the link by which the EU reaches NATS."""
    bus, catalog = mesh.nats(), example_folder() / "catalog.yaml"
    with capture_logs(), ExitStack() as stack:
        link = stack.enter_context(Forwarder(("127.0.0.1", int(bus.url.rpartition(":")[2]))))
        settings = AggregatorSettings(
            data_dir=tmp_path / "hub", nats=bus.url, catalog=catalog, stale_after_seconds=3, **ANY_PORTS
        )
        aggregator, nodes = stack.enter_context(in_thread(running_aggregator(settings))), {}
        for region in REGIONS:
            url = f"nats://127.0.0.1:{link.address[1]}" if region == "eu" else bus.url
            settings = NodeSettings(
                region=region, data_dir=tmp_path / region, nats=url, heartbeat_seconds=0.2, **ANY_PORTS
            )
            nodes[region] = stack.enter_context(in_thread(running_node(settings)))
        started = Mesh(bus.url, aggregator, nodes)
        with redirect_stdout(StringIO()):
            load_example(started)
        yield Company(started, catalog), link


def lag_of_eu(company):
    with web_of(company.mesh.aggregator) as web:
        return float(
            re.search(r'^lineage_replication_lag_seconds{region="eu"} (\S+)', web.get("/metrics").text, re.M)[
                1
            ]
        )


def test_the_region_goes_on_alone_and_the_rest_say_how_old_it_is(linked, tmp_path, monkeypatch):
    company, link = linked
    watch = ("watch", "--once", "--cursor-file", tmp_path / "cursor", "--kind", "edge")
    assert company.run(*watch).stdout == ""
    link.cut()
    cut_at = datetime.now(UTC)
    eventually(lambda: [it["subject"] for it in company.json("status")["gaps"]] == ["eu"])
    run = company.run

    def check_the_outage():
        answer = run("upstream", "revenue-overview", "--format", "json").stdout
        [as_of] = re.findall(r'"as_of":"([^"]+)"', answer)
        assert cut_at - timedelta(seconds=30) < datetime.fromisoformat(as_of) < cut_at + timedelta(seconds=2)
        assert run("show", "dw.returns").exit_code == 2
        assert run("verify", "--timeout", "0.2").exit_code == 1
        earlier = lag_of_eu(company)
        assert 3 < earlier < lag_of_eu(company)

    def reconnect_to_verify(*arguments, **options):
        if arguments[0] == "verify":
            check_the_outage()
            link.open()
        elif arguments[:2] == ("upstream", "dw.returns") and "--server" not in arguments:
            eventually(lambda: company.json("status")["complete"])
        return run(*arguments, **options)

    monkeypatch.setattr(company, "settle", lambda: None)
    monkeypatch.setattr(company, "run", reconnect_to_verify)
    company.follow("12-region-cut-off.md")
    assert run("verify", "--deep").exit_code == 0
    assert "  + dw.orders -> dw.returns  direct" in run(*watch).stdout.splitlines()
    for node in ("eu", "us"):
        assert [it["reason"] for it in company.json("dependents", "eu", at=node)["gaps"]] == ["one_region"]
    outside = company.json("dependents", "eu")["affected"]
    assert {it["region"] for it in outside} == {"us"}
    assert all(it["path"][0]["source"]["region"] == "eu" for it in outside)
