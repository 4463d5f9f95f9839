"""The query commands, on the example company."""

import json

import httpx
import pytest

from tests.cli.support import body, cli


@pytest.fixture
def ask(company):
    return lambda command: cli(*command.split(), "--server", company.grpc)


def without_lags(answer):
    return answer | {"regions": [region | {"lag_seconds": None} for region in answer["regions"]]}


@pytest.mark.parametrize(
    ("command", "route"),
    [
        ("upstream daily_revenue --column revenue_usd", "upstream?dataset=daily_revenue&column=revenue_usd"),
        ("downstream dw.orders --region eu --depth 2", "downstream?dataset=dw.orders&region=eu&depth=2"),
        ("impact shop.orders --column status", "impact-report?dataset=shop.orders&column=status"),
    ],
)
def test_json_is_the_rest_answer(company, ask, command, route):
    rest = httpx.get(f"{company.url}/v1/lineage/{route}", trust_env=False).json()
    assert without_lags(json.loads(ask(f"{command} --format json").stdout)) == without_lags(rest)


def test_edges_are_json_lines_or_a_sorted_table(ask):
    edges = [json.loads(line) for line in ask("edges --format json").stdout.splitlines()]
    crossings = {
        (each["source"]["name"], each["target"]["name"]) for each in edges if each["crosses_regions"]
    }
    assert len(edges) == 23
    assert crossings == {
        ("dw.orders", "dw.orders_eu"),
        ("treasury.public.fx_rates", "dw.orders"),
        ("POST /api/checkout", "POST /orders"),
        ("GET /orders/{id}", "GET /api/orders/{id}"),
        ("GET /orders/{id}", "order lookup"),
    }
    table = body(ask("edges --limit 2"))
    assert [row.split("  ")[0] for row in table[:3]] == ["SOURCE", "GET /orders/{id}", "GET /orders/{id}"]
    assert table[3:] == ["21 more; use --format json"]


def test_as_of_shows_a_job_before_it_was_rewired(ask):
    def inputs(flags):
        answer = json.loads(ask(f"upstream dw.orders --region eu --depth 1 --format json {flags}").stdout)
        return {edge["source"]["name"] for edge in answer["edges"]}

    assert inputs("") == {"bronze.orders", "dw.customers", "treasury.public.fx_rates"}
    assert inputs("--as-of 2025-03-03T12:00:00Z") == {"bronze.orders", "dw.customers", "ref.fx_rates_manual"}


def test_a_filter_reaches_the_whole_asset_and_then_its_columns(ask):
    assert body(ask("downstream web_orders --column status --depth 1")) == [
        "analytics.staging.web_orders.status  us snowflake://fernway-prod",
        "└─ analytics.finance.daily_revenue  us snowflake://fernway-prod  [whole asset]",
        "   │  indirect (filter) by model.finance.daily_revenue: status = ?",
        "   ├─ analytics.finance.daily_revenue.country  us snowflake://fernway-prod",
        "   ├─ analytics.finance.daily_revenue.order_count  us snowflake://fernway-prod",
        "   ├─ analytics.finance.daily_revenue.order_date  us snowflake://fernway-prod",
        "   └─ analytics.finance.daily_revenue.revenue_usd  us snowflake://fernway-prod",
    ]
    assert "Nothing found downstream." in ask("downstream web_orders --column status --no-indirect").stdout


def test_upstream_filters_hang_on_the_asset_of_the_column(ask):
    assert body(ask("upstream revenue-overview --column monthly_revenue --depth 1")) == [
        "revenue-overview.monthly_revenue  us dashboard://superset",
        "├─ analytics.finance.daily_revenue.revenue_usd  us snowflake://fernway-prod",
        "│     aggregation by revenue-overview.refresh: SUM(revenue_usd)",
        "└─ revenue-overview  us dashboard://superset  [whole asset]",
        "   └─ analytics.finance.daily_revenue.order_date  us snowflake://fernway-prod",
        "         indirect (filter) by revenue-overview.refresh: order_date >= ?",
    ]


def test_a_global_name_starts_from_every_copy_and_gaps_are_listed(ask):
    result = ask("downstream orders --column amount_usd --depth 1")
    assert body(result) == [
        "dw.orders.amount_usd  eu hive://metastore:9083  also warehouse/orders  [global orders]",
        "└─ dw.orders_eu.amount_usd  us hive://metastore:9083  [global orders] [repeated]",
        "      replication  [eu -> us]",
        "",
        "dw.orders_eu.amount_usd  us hive://metastore:9083  [global orders]",
        "├─ analytics.staging.web_orders.amount_usd  us snowflake://fernway-prod",
        "│     identity by finance_daily.load_orders",
        "└─ demand-forecast  us mlflow://models  [whole asset] [possible]",
        "      direct by forecast.train  [possible]",
    ]
    assert result.stdout.splitlines()[-2:] == [
        "Incomplete, with 1 gap:",
        "  no_column_lineage: demand-forecast (us), written by forecast.train",
    ]


def test_path(ask):
    assert body(ask("path cdc.shop.customers audience --from-column email --to-column email_hash")) == [
        "cdc.shop.customers.email  eu kafka://kafka:9092",
        " ↓  transformation by customers_to_lake: SHA256(LOWER(email))  [masked]",
        "dw.customers.email_hash  eu hive://metastore:9083  also warehouse/customers",
        " ↓  identity by model.marketing.audience",
        "marketing.audience.email_hash  eu spark://thrift:10000",
    ]
    assert body(ask("path audience cdc.shop.customers")) == ["No path leads from the first to the second."]


def test_impact_counts_everything_and_lists_a_page(ask):
    assert body(ask("impact shop.orders --column status --limit 1")) == [
        "Reaches 11 assets, 10 columns and 8 jobs.",
        "Assets by region: eu 4, us 7.",
        "Only possibly, for lack of column lineage: 1 asset.",
        "",
        "DEPTH  NAME              KIND      REGION  NAMESPACE",
        "1      GET /orders/{id}  endpoint  eu      service://orders",
        "10 more; use --offset 1",
    ]


def test_search(ask):
    assert body(ask("search sales pos")) == [
        "NAME       KIND   REGION  NAMESPACE",
        "pos.sales  table  apac    mysql://pos-db:3306",
    ]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("dw.orders --region eu", "warehouse/orders eu s3://fernway-lake-eu symlink"),
        ("dw.orders --region eu", "dw.orders_eu us hive://metastore:9083 replica"),
        ("dw.orders --region eu", "dw.orders apac hive://metastore:9083"),
        ("shop.customers", "email VARCHAR(254) pii=email"),
        ("daily_revenue", "accepted_values country failed warn 2025-03-03 04:33:00 UTC"),
        (
            "fx_rates",
            "treasury.ingest_fx apac airflow team:treasury failed 2025-03-05 01:14:00 UTC FileNotFoundError",
        ),
    ],
)
def test_show(ask, name, line):
    assert line.split() in [each.split() for each in body(ask(f"show {name}"))]


def test_status(ask):
    table = "\n".join(body(ask("status"))).split("\n\n")[1]
    rows = [line.split()[:2] for line in table.splitlines()]
    assert rows == [["REGION", "STATE"], ["apac", "fresh"], ["eu", "fresh"], ["us", "fresh"]]
    answer = json.loads(ask("status --format json").stdout)
    assert (answer["role"], answer["problems"], len(answer["regions"])) == ("aggregator", [], 3)


def test_an_ambiguous_name_lists_its_candidates(ask):
    result = ask("upstream dw.orders --format json")
    error = json.loads(result.stdout)
    assert (result.exit_code, error["error"]) == (2, "ambiguous")
    assert [each["region"] for each in error["candidates"]] == ["apac", "eu"]


def test_an_unknown_name_lists_near_matches(ask):
    result = ask("show daily_revnue")
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.splitlines()[1:] == [
        "Did you mean:",
        "  analytics.finance.daily_revenue  us snowflake://fernway-prod",
    ]
