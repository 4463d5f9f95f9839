"""Answer an auditor about last quarter."""

import csv
import json
from datetime import UTC, datetime

import pytest

from tests.tasks.support import STORIES

DAY = "2025-03-31T23:59:59Z"
ASKED = ("diff", "revenue_report", "--column", "net", "--since", DAY)


@pytest.fixture(scope="module")
def audited(company):
    company.follow("06-audit.md")
    return company


def ends(edge):
    return tuple(f"{it['name']}.{it.get('column', '')}" for it in (edge["source"], edge["target"]))


def test_that_days_graph_has_the_job_run_and_sql_of_each_edge_and_is_exported_whole(audited, tmp_path):
    answer = audited.json(*ASKED, "--graph")
    edges = [it["edge"] for it in answer["graph"]]
    assert (answer["complete"], answer["graph_total"]) == (True, len(edges))
    assert {it["source"]["region"] for it in edges} == {"eu", "us", "apac"}
    assert all(it["job"] and it["run"] for it in edges if it["reported_by"] in ("emitter", "parser"))
    assert all(it["expression"] for it in edges if {"aggregation", "transformation"} & {*it["subtypes"]})
    sent = [json.loads(line) for line in (STORIES / "06-audit/runs.jsonl").read_text().splitlines()]
    [that_day] = [it["run"]["runId"] for it in sent if it["eventTime"].startswith("2025-03-31")]
    assert {it["run"] for it in edges if it["target"]["name"].endswith("revenue_report")} == {that_day}

    file = tmp_path / "audit.csv"
    assert (
        audited.run(
            "export", "revenue_report", "--upstream", "--column", "net", "--as-of", DAY, "-o", file
        ).exit_code
        == 0
    )
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    exported = [
        tuple(f"{it[f'{end}_name']}.{it[f'{end}_column']}" for end in ("source", "target")) for it in rows
    ]
    assert sorted(exported) == sorted(map(ends, edges))


@pytest.mark.parametrize("server", ["aggregator", "us"])
def test_added_and_removed_edges_have_their_dates(audited, server):
    changes = audited.json(
        *ASKED, "--no-indirect", "--kind", "edge_added", "--kind", "edge_removed", at=server
    )
    assert [(it["time"][:10], it["kind"], ends(it["edge"])[0]) for it in changes["changes"]] == [
        ("2025-04-14", "edge_removed", "analytics.finance.refunds.refund_usd"),
        ("2025-04-14", "edge_added", "analytics.finance.taxes.vat_usd"),
    ]


def test_only_events_that_arrived_late_are_marked(audited, tmp_path):
    today = json.loads((STORIES / "06-audit/late.jsonl").read_text())
    today["eventTime"], today["run"]["runId"] = datetime.now(UTC).isoformat(), "today"
    (tmp_path / "today.json").write_text(json.dumps(today))
    assert audited.run("ingest", tmp_path / "today.json", at="us").exit_code == 0
    changes = audited.json(*ASKED, "--every-step", "--kind", "sql", at="us")["changes"]
    assert [(it["late"], it["out_of_order"]) for it in changes] == [
        (True, True),
        (True, False),
        (True, False),
        (False, False),
    ]
