"""Join one table's names, then migrate it."""

import shutil

from mesh_cli.demo.example import REGIONS
from tests.support.processes import eventually
from tests.tasks.support import STORIES

STORY = STORIES / "04-one-table"


def test_names_are_joined_after_the_events_and_parted_again(company):
    def still_reading(*name):
        answer = company.json("cleanup", *name, "--readers", "--days", "36500")
        return sorted(it["job"]["name"] for it in answer["readers"] if it["state"] == "still_reads")

    def sources():
        found = company.json("upstream", "dw.shipments_eu")["nodes"]
        return [it["name"] for it in found[1:]]

    for region in REGIONS:
        company.json("ingest", STORY / f"{region}.jsonl", at=region)
    company.settle()
    assert (sources(), still_reading("dw.shipments", "--region", "eu")) == ([], [])

    original = company.catalog.read_text()
    shutil.copyfile(STORY / "catalog.yaml", company.catalog)
    eventually(lambda: sources() == ["dw.shipments", "carriers/events"])
    company.follow("04-one-table.md")
    assert still_reading("warehouse/shipments") == ["carrier_invoices", "late_parcels"]
    assert still_reading("dw.shipments", "--region", "apac") == ["store_stock"]

    company.json("annotate", STORY / "deprecation.yaml")
    old = company.json("cleanup", "--only", "old_tables", "--as-of", "2025-03-10")["old_tables"]
    assert [
        (it["asset"]["name"], it["successor"]["name"], it["readers"][0]["job"]["name"]) for it in old
    ] == [
        ("dw.shipments", "dw.shipments_v2", "carrier_invoices"),
        ("dw.shipments_eu", "dw.shipments_v2", "late_parcels"),
    ]

    company.catalog.write_text(original)
    eventually(lambda: sources() == [])
    assert still_reading("warehouse/shipments") == ["carrier_invoices"]
