"""Every route that reads, on the example company: with either store, and while NebulaGraph is down."""

import json
import re
import shutil
from contextlib import ExitStack, redirect_stdout
from io import StringIO
from types import SimpleNamespace

import pytest
from structlog.testing import capture_logs

from global_aggregator.server import running_aggregator
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api import queries
from lineage_mesh.api.access.rules import QUERIES
from lineage_mesh.api.stores import opened_graph
from lineage_mesh.bus.memory import MemoryBus
from lineage_mesh.client import LineageClient
from mesh_cli.demo.example import REGIONS, example_folder
from mesh_cli.demo.mesh import running_mesh
from mesh_cli.demo.tour import load_example
from tests.nebula.forwarder import Forwarder
from tests.security.support import ANY_PORTS, in_thread, web_of
from tests.support.events import copy, drop
from tests.support.nebula import SERVER, live, spaces, target_of
from tests.support.processes import eventually
from tests.tasks.support import STORIES, Company

pytestmark = live

REVENUE, RATE = "dataset=daily_revenue", "dataset=fx_rates&column=usd_rate"
GRAPHQL = '{column(dataset: "daily_revenue", name: "revenue_usd") {upstream {edges {items {expression}}}}}'
DROP = {"changes": [{"action": "drop_column", "column_fqn": "eu.dw.orders.status"}]}
# These follow no edge, so an outage does not stop them.
WITHOUT_EDGES = [
    "/v1/problems",
    "/v1/resolve?dataset=daily_revenue",
    "/v1/search?text=orders",
    "/v1/tags",
]
WITH_EDGES = [
    f"/v1/lineage/upstream?{REVENUE}&level=column",
    f"/v1/lineage/upstream?{REVENUE}&as_of=2025-03-03T12:00:00Z",
    f"/v1/lineage/downstream?{RATE}",
    "/v1/lineage/downstream?dataset=before_dropped",
    "/v1/lineage/path?source=fx_rates&target=daily_revenue",
    f"/v1/lineage/impact-report?{RATE}",
    f"/v1/lineage/impact?{RATE}",
    f"/v1/lineage/backfill?{RATE}&since=2025-03-03&until=2025-03-09",
    "/v1/lineage/edges?level=table",
    "/v1/lineage/edges?level=column",
    "/v1/export?format=csv&level=column&as_of=2025-04-01",
    f"/v1/export?format=jsonl&{RATE}&direction=downstream&as_of=2025-04-01",
    f"/v1/asset?{REVENUE}",
    "/v1/search?text=amount&columns=true",
    "/v1/resolve/problems",
    f"/v1/diff?{REVENUE}&since=2025-03-01&until=2025-04-01&graph=true",
    f"/v1/history?{REVENUE}",
    f"/v1/watch?{REVENUE}&cursor=start",
    "/v1/dependents?region=eu",
    f"/v1/why?{REVENUE}&as_of=2025-03-05T05:10:00Z",
    "/v1/slas?as_of=2025-03-05T01:30:00Z",
    "/v1/quality",
    "/v1/tags/trace?tag=pii",
    "/v1/heat?as_of=2025-03-06",
    "/v1/cleanup?as_of=2025-03-06",
    "/v1/cleanup/readers?dataset=fx_rates&as_of=2025-03-06",
    "/v1/cycles",
    "/v1/annotations",
    f"/graphql?query={GRAPHQL}",
    "/v1/check",
]
# How old a region or a survey is depends on when it is asked.
AGES = re.compile(r'"(lag_seconds|age_seconds|exported_at)": ?[^,}]+')


def ask(web, path):
    return web.post(path, json=DROP) if path == "/v1/check" else web.get(path)


def content(response, path):
    """Whole walks, listings and exports promise no order. Anything that has pages does."""
    assert response.status_code == 200, response.text
    text = AGES.sub('"age":0', response.text)
    if not re.match(r"/v1/(export|lineage/(upstream|downstream|edges))\?", path):
        return text
    if path.startswith(("/v1/export", "/v1/lineage/edges")):
        return sorted(text.splitlines())
    return {
        name: sorted(map(json.dumps, value)) if isinstance(value, list) else value
        for name, value in json.loads(text).items()
    }


def answer(web, path):
    return content(ask(web, path), path)


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    """An aggregator's data folder, with annotations, an incident and a dropped table that still matters."""
    folder = tmp_path_factory.mktemp("company")
    catalog = example_folder() / "catalog.yaml"
    with capture_logs(), pytest.MonkeyPatch.context() as patch:
        for role in ("regional_node", "global_aggregator"):
            patch.setattr(f"{role}.server.opened_graph", opened_graph)
        with in_thread(running_mesh(folder, REGIONS, catalog, None, default_ports=False)) as mesh:
            with redirect_stdout(StringIO()):
                load_example(mesh)
            company = Company(mesh, catalog)
            for events in sorted(STORIES.glob("0[59]-*/*.json*")):
                assert company.run("ingest", events, at=events.stem).exit_code == 0
            with LineageClient(mesh.nodes["eu"].grpc) as client:
                chain = [copy("j", 1, "before_dropped", "gone", "x"), copy("k", 2, "gone", "after", "x")]
                client.ingest([*chain, drop("gone", 3)])
            company.settle()
            for notes in ("05-sensitive-field/privacy.yaml", "09-late-report/slas.yaml"):
                assert company.run("annotate", "--file", STORIES / notes).exit_code == 0
    return folder / "aggregator"


@pytest.fixture(scope="module")
def servers(journal):
    """Aggregators of that journal, at one instant. `down` has lost NebulaGraph after filling its space."""
    with capture_logs(), ExitStack() as stack:
        patch, instant = stack.enter_context(pytest.MonkeyPatch.context()), queries.now()
        patch.setattr("global_aggregator.server.opened_graph", opened_graph)
        patch.setattr(queries, "now", lambda: instant)

        def start(name, store):
            folder = shutil.copytree(journal, journal.with_name(name))
            settings = AggregatorSettings(
                data_dir=folder, store=store, catalog=example_folder() / "catalog.yaml", **ANY_PORTS
            )
            server = stack.enter_context(in_thread(running_aggregator(settings, MemoryBus())))
            return stack.enter_context(web_of(server))

        first, second = (stack.enter_context(spaces.lend()) for _ in range(2))
        front = stack.enter_context(Forwarder(target_of(second).addresses[0]))
        started = SimpleNamespace(
            embedded=start("embedded", "embedded"),
            nebula=start("nebula", f"{SERVER}/{first}"),
            down=start("down", f"{SERVER.rpartition('@')[0]}@{front.address}/{second}"),
        )
        for web in (started.nebula, started.down):
            eventually(lambda web=web: all(it["position"] for it in web.get("/v1/status").json()["regions"]))
        front.cut()
        eventually(lambda: "store_unavailable" in started.down.get("/v1/status").text)
        yield started


def test_no_route_that_reads_is_left_out():
    asked = {path.partition("?")[0] for path in (*WITH_EDGES, *WITHOUT_EDGES)}
    routes = {operation.split()[1] for operation in QUERIES if " " in operation}
    assert routes - asked == {"/v1/status", "/v1/verify"}


@pytest.mark.parametrize("path", [*WITHOUT_EDGES, *WITH_EDGES])
def test_both_stores_give_the_same_answer(servers, path):
    assert answer(servers.nebula, path) == answer(servers.embedded, path)


@pytest.mark.parametrize("path", WITHOUT_EDGES)
def test_what_follows_no_edge_is_answered_in_an_outage(servers, path):
    assert answer(servers.down, path) == answer(servers.embedded, path)


@pytest.mark.parametrize("path", WITH_EDGES)
def test_in_an_outage_an_answer_is_right_or_says_why_there_is_none(servers, path):
    response = ask(servers.down, path)
    if "cannot reach NebulaGraph" not in response.text:
        assert content(response, path) == answer(servers.embedded, path)
    elif path.startswith("/graphql"):
        assert response.json()["errors"]
    else:
        assert (response.status_code, response.json()["error"]) == (503, "unavailable")


def test_metrics_and_the_last_quality_in_an_outage(servers):
    def sizes(web):
        return re.findall(r"^lineage_graph_edges.*", web.get("/metrics").text, re.MULTILINE)

    assert eventually(lambda: sizes(servers.down)) == eventually(lambda: sizes(servers.embedded))
    assert "\nlineage_store_up 0.0\n" in servers.down.get("/metrics").text
    quality = servers.down.get("/v1/quality?quick=true")
    assert (quality.status_code, "cannot reach NebulaGraph" in quality.text) == (503, True)
