"""Choose which tables to certify and protect first."""

import pytest

from tests.cli.support import body, lines
from tests.support.events import HIVE, dataset, run_event


def test_the_ranking_counts_replicas_once_and_explains_itself(company):
    company.follow("08-top-tables.md")
    ranking = company.json("heat", "--as-of", "2025-03-06", "--listed", "20")["assets"]
    names = [(it["asset"]["region"], it["asset"]["name"]) for it in ranking]
    assert (names[0], ("us", "dw.orders_eu") in names, ("apac", "dw.orders") in names) == (
        ("eu", "dw.orders"),
        False,
        True,
    )
    for entry in ranking:
        assert sum(it["points"] for it in entry["consumers"]) == pytest.approx(entry["score"], abs=1e-3)
    assert (ranking[0]["runs"], ranking[0]["queries"], ranking[1]["spans"]) == (2, 6, 1)
    assert {
        it["asset"]["name"]: it["lacks_owner"] for it in ranking[0]["unprotected"] if it["lacks_sla"]
    } == {
        "treasury.public.fx_rates": False,
        "fx/closing-rates.csv": True,
        "cdc.shop.customers": True,
        "cdc.shop.orders": True,
        "shop.customers": False,
        "shop.orders": False,
    }


def test_a_cycle_across_regions_is_printed_with_its_jobs(company, tmp_path):
    rates = dataset("treasury.public.fx_rates", "postgres://treasury.fernway.example:5432")
    events = tmp_path / "events.jsonl"
    events.write_text(lines(run_event("tune_rates", 2000, [dataset("dw.orders_eu", HIVE)], [rates])))
    company.json("ingest", events, at="us")
    company.settle()
    assert body(company.run("cycles")) == [
        "1 real cycle.",
        "",
        "Cycle: dw.orders (eu), dw.orders_eu (us), treasury.public.fx_rates (apac)",
        "  dw.orders_eu (us) -> treasury.public.fx_rates (apac)  by tune_rates (us)",
        "  treasury.public.fx_rates (apac) -> dw.orders (eu)  by build_orders (eu)",
        "  dw.orders (eu) -> dw.orders_eu (us)  replication",
    ]
