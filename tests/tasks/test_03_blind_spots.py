import re
from collections import Counter

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.cli.support import lines
from tests.support.events import copy, run_event

STATES = {"covered": 912, "silent": 51, "unparsed": 25, "unresolved_names": 12}


def test_the_recipe(company):
    company.follow("03-blind-spots.md")


def test_a_thousand_expected_jobs(company, tmp_path):
    def model(name, query):
        facets = {"sql": {"query": query}, "jobType": {"integration": "DBT"}}
        return run_event(name, 2200, ["left", "right"], [name], **facets)

    names = {state: [f"{state}_{number:03}" for number in range(count)] for state, count in STATES.items()}
    events = [
        *(copy(it, 2200, "left", it, "id", jobType={"integration": "SPARK"}) for it in names["covered"]),
        *(model(it, "select id from from") for it in names["unparsed"]),
        *(model(it, 'select id from "left", "right"') for it in names["unresolved_names"]),
    ]
    (tmp_path / "events.jsonl").write_text(lines(*events))
    (tmp_path / "dags.json").write_text(lines([{"dag_id": it} for some in names.values() for it in some]))
    company.json("ingest", tmp_path / "events.jsonl", at="us")
    assert company.json("jobs", "load", tmp_path / "dags.json", at="us")["expected"] == 1000
    company.settle()

    for server in ("us", "aggregator"):
        sentence = (
            "912 of 1,000 expected jobs have lineage; 51 silent, 25 unparsed, 12 with unresolved names."
        )
        assert sentence in company.run("quality", "--region", "us", at=server).stdout
        for state, detail in {
            "silent": "it has never been seen",
            "unparsed": "the statement at line 1 could not be parsed",
            "unresolved_names": "ambiguous_column: id",
        }.items():
            asked = ("quality", "--region", "us", "--expected", "--reason", state, "--limit", 100)
            found = company.json(*asked, at=server)["findings"]
            assert [(it["job"]["name"], it["detail"]) for it in found] == [
                (it, detail) for it in names[state]
            ]

        scraped = httpx.get(f"http://{company.servers[server].http}/metrics", trust_env=False).text
        families = {it.name: it.samples for it in text_string_to_metric_families(scraped)}
        counts = Counter()
        for sample in families["lineage_quality_jobs"]:
            if (sample.labels["region"], sample.labels["expected"]) == ("us", "true"):
                counts[sample.labels["state"]] += sample.value
        assert +counts == STATES
        scores = company.json("quality", at=server)["by_engine"]
        assert {
            (it.labels["region"], it.labels["engine"]): it.value for it in families["lineage_coverage_ratio"]
        } == {(it["region"], it["engine"]): it["coverage"] for it in scores if it["due_runs"]}
    for mistake, said in (
        (("load", tmp_path / "dags.json", "--region", "US"), "knows no region 'US'; it has apac, eu, us"),
        (("load", tmp_path / "dags.json", "--region", "us"), "loaded on the node of us"),
        (("unload", "dags", "--region", "us"), "loaded on the node of us"),
    ):
        assert said in company.run("jobs", *mistake).stderr
    assert sentence in company.run("status", at="us").stdout
    assert re.search("No job list is loaded for (apac, )?eu, so", company.run("status").stdout)
    assert "No job list" not in company.run("quality", "--region", "us", "--engine", "declared").stdout
    assert company.json("status", at="us")["quality"][0]["expected_jobs"]["silent"] == 51
