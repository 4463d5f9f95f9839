import json
from contextlib import asynccontextmanager

import httpx
import pytest

from global_aggregator.server import running_aggregator
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.bus.memory import MemoryBus
from lineage_mesh.client import LineageClient
from lineage_mesh.model.requests import SqlScript
from regional_node.server import running_node
from regional_node.settings import NodeSettings
from tests.cli.support import cli
from tests.security.support import in_thread
from tests.support.events import copy
from tests.support.processes import eventually

SHOP = "postgres://tills:5432"


def test_the_recipe_and_its_exit_statuses(company):
    company.follow("01-drop-column.md")
    [change] = company.json("check", "--drop-column", "eu.dw.orders.status", status=1)["changes"]
    consumers = {(it["kind"], it["use"]): it for it in change["consumers"]}
    for sort, owner, last_job in (
        (("column", "copy"), "team:analytics", "finance_daily.load_orders"),
        (("job", "filter"), "team:finance", "model.finance.daily_revenue"),
        (("endpoint", "filter"), "team:finance-apps", "revenue-api"),
    ):
        found = consumers[sort]
        assert (found["region"], found["owners"], found["path"][-1]["job"]["name"]) == (
            "us",
            [owner],
            last_job,
        )
    assert company.run("check", "--drop-column", "eu.dw.orders.customer_id").exit_code == 0
    on_node = ("check", "--drop-column", "dw.orders.status")
    assert [company.run(*on_node, *more, at="eu").exit_code for more in ([], ["--local"])] == [3, 0]
    assert company.run("check", "--drop-table", "dw.orders").exit_code == 2  # APAC has a dw.orders too

    asked = {"changes": [{"action": "drop_column", "column_fqn": "eu.dw.orders.status"}]}
    answer = httpx.post(f"http://{company.mesh.aggregator.http}/v1/check", json=asked, trust_env=False)
    assert (answer.status_code, answer.json()["changes"]) == (200, [change])


def test_logged_queries_and_a_files_own_lineage(company, tmp_path):
    job = tmp_path / "report.sql"
    job.write_text("INSERT INTO report (total) SELECT old_total FROM sales")
    with LineageClient(company.mesh.nodes["apac"].grpc) as client:
        for sql in (
            "CREATE TABLE sales (id int, note text, old_total int, total int)",
            "SELECT note FROM sales",
        ):
            client.ingest_sql(SqlScript(sql, namespace=SHOP, user="ann"))
    assert company.run("ingest", job, "--namespace", SHOP, at="apac").exit_code == 0
    place = ("--namespace", SHOP, "--local")
    flags = [part for column in ("id", "note", "old_total") for part in ("--drop-column", f"sales.{column}")]
    unread, queried, copied = company.json("check", *flags, *place, at="apac", status=1)["changes"]
    assert [it["verdict"] for it in (unread, queried, copied)] == ["safe", "breaks", "breaks"]
    assert [(it["kind"], it["use"], it["owners"]) for it in queried["consumers"]] == [
        ("reader", "copy", ["ann"])
    ]
    job.write_text("ALTER TABLE sales DROP old_total; INSERT INTO report (total) SELECT total FROM sales")
    [change] = company.json("check", job, *place, at="apac")["changes"]
    assert (change["subject"]["column"], change["verdict"]) == ("old_total", "safe")


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("schema.json", json.dumps({"dw": {"customers": {"customer_id": None, "country": None}}}), "utf-16"),
        ("schema.yml", "dw.customers: {customer_id: ~, country: null, on: date}\r\n", "utf-8-sig"),
    ],
)
def test_a_proposed_schema(company, tmp_path, name, text, encoding):
    (tmp_path / name).write_text(text, encoding)
    changes = company.json("check", "--schema", tmp_path / name, status=1)["changes"]
    assert [it["subject"]["column"] for it in changes if it["verdict"] == "breaks"] == ["email_hash"]


@asynccontextmanager
async def after_apac_has_gone(folder):
    bus, ports = MemoryBus(), {"grpc": "127.0.0.1:0", "http": "127.0.0.1:0"}
    eu, apac = (
        NodeSettings(region=it, data_dir=folder / it, heartbeat_seconds=0.1, **ports) for it in ("eu", "apac")
    )
    settings = AggregatorSettings(data_dir=folder / "hub", stale_after_seconds=1, **ports)
    async with running_aggregator(settings, bus) as hub, running_node(eu, bus) as node:
        async with running_node(apac, bus), httpx.AsyncClient(trust_env=False) as web:
            while "apac" not in (await web.get(f"http://{hub.http}/v1/status")).text:
                pass
        yield hub, node


def test_a_column_without_consumers_is_in_doubt_while_apac_is_stale(tmp_path):
    with in_thread(after_apac_has_gone(tmp_path)) as (hub, node):
        with LineageClient(node.grpc) as client:
            client.ingest([copy("load", 1, "a", "b", "x")])

        def doubts_apac_alone():
            result = cli("check", "--drop-column", "b.x", "--server", hub.grpc, "--format", "json")
            doubts = json.loads(result.stdout).get("doubts")
            return (result.exit_code, doubts) == (3, [{"reason": "stale_region", "subject": "apac"}])

        eventually(doubts_apac_alone)
        assert cli("check", "--drop-column", "a.x", "--server", hub.grpc).exit_code == 1
        audits = [(hub.grpc,), (hub.grpc, "--local"), (node.grpc,), (node.grpc, "--local")]
        assert [cli("tags", "--violations", "--server", *it).exit_code for it in audits] == [3, 3, 3, 0]
        assert "this node sees only eu" in cli("tags", "--violations", "--server", node.grpc).output
