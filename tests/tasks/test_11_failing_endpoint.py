def test_the_failing_endpoint(company):
    company.follow("11-failing-endpoint.md")
    question = ("why", "GET /price", "--as-of", "2025-03-04T09:00")
    answer = company.json(*question)
    hops = [(it["source"]["name"], it["last_seen"][5:16], it["count"]) for it in reversed(answer["hops"])]
    assert hops == [
        ("pricing.Prices/Get", "03-04T08:55", 3),
        ("pricing.public.prices", "03-04T08:55", 4),
        ("treasury.public.fx_rates", "03-04T03:05", None),
        ("fx/closing-rates.csv", "03-04T01:14", None),
    ]
    assert answer["hops"][1]["job"]["name"] == "pricing.build_prices"
    assert (answer["latest_change"]["kind"], answer["latest_change"]["asset"]["column"]) == (
        "column_removed",
        "price",
    )
    assert {it["endpoint"]["name"] for it in answer["other_endpoints"]} == {"GET /basket", "GET /price-list"}
    text = company.run(*question).stdout
    assert not [name for name in ("/tax", "Prices/Tax", "/api/checkout") if name in text]

    # However long ago the change was, it is the latest on the path.
    assert (
        company.json("why", "GET /price", "--window", "1h", at="us")["latest_change"]["kind"]
        == "column_removed"
    )
