"""Retire unused and duplicate tables safely."""

import json
from urllib.request import urlopen

import pytest

from lineage_mesh.client import LineageClient
from tests.support.processes import eventually

THEN = ("--as-of", "2025-03-06")


@pytest.fixture(scope="module", autouse=True)
def _story(company):
    company.follow("07-cleanup.md")


def reasons(answer):
    return {it["asset"]["name"]: {doubt["reason"] for doubt in it["doubts"]} for it in answer["cannot_tell"]}


def test_only_what_no_region_reads_can_go(company):
    answer = company.json("cleanup", *THEN)
    assert [(it["step"], it["asset"]["name"], it["run_seconds"], it["bytes"]) for it in answer["unused"]] == [
        (1, "legacy.order_cube", 3 * 40 * 60, 38e9),
        (1, "legacy.campaign_2023", 0, None),
        (2, "legacy.order_facts", 3 * 95 * 60, 420e9),
    ]
    assert set(reasons(answer)) == {"marketing.audience", "marketing/coupons", "shop.coupons"}
    assert answer["complete"]
    with urlopen(f"http://{company.mesh.aggregator.http}/v1/cleanup?as_of=2025-03-06") as response:
        assert json.load(response) | {"regions": []} == answer | {"regions": []}


def test_a_node_advises_only_when_asked_for_a_local_answer(company):
    assert company.json("cleanup", *THEN, at="eu")["unused"] == []
    assert "scores/churn" in [
        it["asset"]["name"] for it in company.json("cleanup", *THEN, "--local", at="eu")["unused"]
    ]


def test_a_wrong_flag_is_explained(company):
    for flags, words in (
        (["--readers"], "needs the NAME"),
        (["--accept", "one_region"], "cannot be accepted"),
        (["--region", "mars"], "no asset is in region 'mars'"),
    ):
        result = company.run("cleanup", *flags)
        assert (result.exit_code, words in result.stderr) == (2, True)


def test_a_silent_job_leaves_its_region_in_doubt(company):
    later = ("--as-of", "2025-03-08")
    with LineageClient(company.mesh.aggregator.grpc) as client:
        expected = {"kind": "expect", "job": {"name": "unseen", "region": "eu"}, "since": "2025-03-07"}
        client.annotate([expected])
        answer = company.json("cleanup", *later)
        assert (answer["unused"], reasons(answer)["legacy.order_cube"]) == ([], {"coverage"})
        assert len(company.json("cleanup", *later, "--accept", "coverage")["unused"]) == 3


def test_a_missing_region_leaves_everything_in_doubt(company):
    original = company.catalog.read_text()
    company.catalog.write_text(original.replace("[eu, us, apac]", "[eu, us, apac, latam]"))
    eventually(lambda: not company.json("cleanup", *THEN)["complete"])
    answer = company.json("cleanup", *THEN)
    assert (answer["unused"], reasons(answer)["legacy.order_cube"]) == ([], {"incomplete"})
    company.catalog.write_text(original)
    eventually(lambda: company.json("cleanup", *THEN)["complete"])
