def test_the_wrong_number(company):
    company.follow("10-wrong-number.md")
    question = (
        "why",
        "daily_revenue",
        "--since",
        "2025-03-10",
        "--window",
        "3d",
        "--as-of",
        "2025-03-12T09:00",
    )
    answer = company.json(*question, "--column", "revenue_usd")
    assert [it["kind"] for it in answer["changes"]] == ["column_changed", "sql_changed", "edge_changed"]
    assert all(it["before"] and it["after"] and it["before"] != it["after"] for it in answer["changes"])
    assert [it["kind"] for it in answer["causes"]] == ["schema_change", "lineage_change"]
    assert answer["hops"][0]["source"]["namespace"] == "service://orders"
    built = {it["asset"]["name"] for it in answer["outputs"]}
    assert built >= {"dw.orders", "dw.orders_eu", "analytics.finance.daily_revenue", "revenue-overview"}
    assert not built & {"demand-forecast", "marketing.audience"}
    assert "values alone is outside lineage" in answer["notes"][0]

    second = company.json(*question, "--column", "revenue_usd", "--cause", 2)
    assert [it["asset"]["name"] for it in second["outputs"]] == [
        "analytics.finance.daily_revenue",
        "revenue-overview",
    ]
    other = company.json(*question, "--column", "order_count")
    assert [it["kind"] for it in other["changes"]] == ["sql_changed"]
