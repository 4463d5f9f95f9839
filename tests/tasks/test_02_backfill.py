import httpx
import yaml

ASKED = {"dataset": "fx_rates", "column": "usd_rate", "since": "2025-03-03", "until": "2025-03-09"}


def test_the_recipe_and_the_same_plan_over_rest(company):
    company.follow("02-backfill.md")
    plan = company.json(
        "backfill", "fx_rates", *(f"--{key}={ASKED[key]}" for key in ("column", "since", "until"))
    )
    assert [(it["step"], it["cycle"], it["region"], it["outputs"][0]["name"]) for it in plan["tasks"]] == [
        (1, None, "eu", "dw.orders"),
        (2, None, "us", "dw.orders_eu"),
        (3, None, "us", "analytics.staging.web_orders"),
        (3, None, "us", "demand-forecast"),
        (4, None, "us", "analytics.finance.daily_revenue"),
        (4, 1, "us", "analytics.crm.segments"),
        (4, 1, "us", "analytics.crm.scores"),
        (5, None, "us", "revenue-overview"),
    ]
    assert [it["reason"] for it in plan["skipped"]] == ["other_columns", "ended_before", "began_after"]
    answer = httpx.get(
        f"http://{company.mesh.aggregator.http}/v1/lineage/backfill", params=ASKED, trust_env=False
    ).json()
    assert (answer["tasks"], answer["skipped"]) == (plan["tasks"], plan["skipped"])

    on_node = company.json("backfill", "dw.orders_eu", "--from", "2025-02-10", "--to", "2025-02-10", at="us")
    assert [(it["job"]["name"], it["rewired_at"]) for it in on_node["tasks"]] == [
        ("finance.margins", "2025-02-20T06:00:00Z")
    ]


def test_impact_in_detail_keeps_copies_apart_from_filters(company):
    printed = company.run(
        "impact", "shop.orders", "--column", "status", "--kind", "dashboard", "--kind", "endpoint"
    )
    lines = printed.stdout.splitlines()
    assert lines[0] == "Reaches 1 dashboard, 3 endpoints."
    assert lines[lines.index("Dashboards, filter only") + 1].startswith("revenue-overview  us")
    copies = lines[lines.index("Endpoints, copies") :]
    assert "  shop.orders.status -> GET /orders/{id} -> GET /api/orders/{id} [response to us]" in copies


def test_a_path_does_not_go_down_a_call_and_up_to_another_caller(company, tmp_path):
    def table(name):
        return [{"namespace": "postgres://desk:5432", "name": name}]

    hub = [{"service": "desk", "name": "hub"}]
    endpoints = [
        {"name": "first caller", "reads": table("origin"), "calls": hub},
        {"name": "copier", "reads": table("origin"), "writes": table("staged")},
        {"name": "hub", "reads": table("staged"), "writes": table("visits")},
        {"name": "second caller", "calls": hub},
    ]
    (tmp_path / "desk.yaml").write_text(yaml.safe_dump({"application": "desk", "endpoints": endpoints}))
    assert company.run("ingest", tmp_path / "desk.yaml", at="apac").exit_code == 0
    listed = company.json("impact", "origin", "--kind", "endpoint", at="apac")["affected"]
    paths = {it["asset"]["name"]: [edge["target"]["name"] for edge in it["path"]] for it in listed}
    assert paths["hub"] == ["first caller", "hub"]
    assert paths["second caller"] == ["copier", "staged", "hub", "second caller"]
