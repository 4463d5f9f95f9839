import httpx

AT = ("--as-of", "2025-03-05T05:10")


def test_the_late_report(company):
    company.follow("09-late-report.md")
    answer = company.json("why", "daily_revenue", *AT)
    [cause] = [each for each in answer["causes"] if each["blocking"]]
    assert (cause["rank"], cause["job"]["region"], cause["job"]["name"]) == (1, "apac", "treasury.ingest_fx")
    assert (cause["time"], cause["error_class"]) == ("2025-03-05T01:14:00Z", "FileNotFoundError")
    assert cause["run"] == "a8d53f67-8bcc-4161-b8ec-c0d37796b27d"
    assert [owner["name"] for owner in cause["owners"]] == ["team:treasury"]
    assert [edge["target"] for edge in cause["path"]] == [stage["asset"] for stage in answer["chain"][1:]]
    assert (answer["expected"], answer["sla"]["state"]) == ("2025-03-05T05:57:00Z", "missed")
    at_risk = [(it["cause"], it["stage"]["asset"]["name"]) for it in answer["knock_ons"] if it["sla"]]
    assert at_risk == [(1, "demand-forecast"), (1, "revenue-overview")]
    assert (cause["knock_on_count"], answer["complete"], len(answer["regions"])) == (4, True, 3)

    url = f"http://{company.mesh.aggregator.http}/v1/why"
    rest = httpx.get(url, params={"dataset": "daily_revenue", "as_of": AT[1]}).json()
    assert (rest["causes"], rest["chain"]) == (answer["causes"], answer["chain"])

    assert company.json("sla", *AT, status=1)["counts"] == {"met": 1, "at_risk": 2, "missed": 1, "unknown": 0}
    assert company.run("sla", "daily_revenue", "--as-of", "2025-03-04T06:00").exit_code == 0
    assert company.run("sla", "shop.orders", "--sla", "1h").exit_code == 3
    assert company.run("sla", "--region", "eu", "--state", "at risk", *AT).exit_code == 3  # it has none
    local = company.json("why", "fx_rates", *AT, at="apac")
    assert (local["scope"], local["causes"][0]["run"]) == ("region:apac", cause["run"])
