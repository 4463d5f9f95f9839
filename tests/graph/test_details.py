"""Asset details and search."""

from lineage_mesh.model.answers import Check, Owner, RunSummary, Tag
from tests.support.events import HIVE, at, copy, dataset, dataset_event, drop, run_event


def names(details):
    return [column.name for column in details.columns]


def test_only_a_writers_schema_removes_a_column(graph):
    graph.add(
        run_event("write", 1, [], [dataset("t", schema=["a", "b"])]),
        run_event("read", 2, [dataset("t", schema=["a", "c"])]),
        run_event("write", 1.5, [], [dataset("t", schema=["a"])], "FAIL"),
        run_event("write", 3, [], [dataset("t", schema=["a"])]),
    )
    assert [names(graph.asset("t", as_of=hour)) for hour in (1, 2, 3)] == [["a", "b"], ["a", "b", "c"], ["a"]]


def test_nested_fields_are_paths(graph):
    schema = {
        "fields": [{"name": "home", "type": "struct", "fields": [{"name": "city", "description": "Città"}]}]
    }
    subject = dataset("t")
    subject["facets"]["schema"] = schema
    details = graph.add(dataset_event(1, subject)).asset("t")
    assert [(c.name, c.type, c.description) for c in details.columns] == [
        ("home", "struct", None),
        ("home.city", None, "Città"),
    ]


def test_facets_are_merged_over_names_and_a_late_copy_does_not_undo_a_deletion(graph):
    owned = {"owners": [{"name": "team:a", "type": "MAINTAINER"}]}
    tags = {"tags": [{"key": "pii", "value": True, "field": "email"}]}
    graph.add(dataset_event(3, dataset("dw.t", HIVE, documentation={"_deleted": True, "description": "x"})))
    graph.add(
        dataset_event(
            2,
            dataset(
                "t", "s3://b", symlink=(HIVE, "dw.t"), ownership=owned, documentation={"description": "Old"}
            ),
        )
    )
    graph.add(dataset_event(1, dataset("dw.t", HIVE, tags=tags)))
    details = graph.asset("dw.t")
    assert (details.kind, details.description) == ("table", None)
    assert (details.owners, details.tags) == (
        (Owner("team:a", "MAINTAINER"),),
        (Tag("pii", "true", "email"),),
    )
    assert graph.asset("dw.t", as_of=2).description == "Old"


def test_writers_readers_and_quality(graph):
    def checked(success):
        facets = {
            "dataQualityAssertions": {
                "assertions": [{"assertion": "unique", "column": "id", "success": success}]
            },
            "dataQualityMetrics": {"rowCount": 7, "columnMetrics": {"id": {"nullCount": 0, "max": 99}}},
        }
        return {**dataset("t"), "inputFacets": facets}

    error = {"errorMessage": {"message": "java.io.IOException: no file for alice"}}
    graph.add(
        run_event("write", 1, ["a"], ["t"], parent="p", ownership={"owners": [{"name": "bo"}]}),
        run_event("write", 4, kind="FAIL", run_facets=error),
        run_event("test", 2, [checked(True)]),
        run_event("test", 3, [checked(False)]),
    )
    details = graph.asset("t")
    [writer], [reader] = details.writers, details.readers
    assert (writer.parent.name, writer.owners, reader.job.name) == ("scheduler", (Owner("bo"),), "test")
    assert writer.last_run == RunSummary("write@4", "failed", at(4), at(4), "java.io.IOException")
    assert details.checks == (Check("unique", False, "id", None, at(3)),)
    assert details.statistics == {"rows": 7, "nulls:id": 0}
    assert (details.first_seen, details.last_seen) == (at(1), at(3))


def test_search_ranks_and_pages(graph):
    graph.add(
        run_event(
            "load_orders",
            1,
            ["raw.orders_v2", "raw.backorders"],
            [dataset("o", "s3://b", symlink=(HIVE, "dw.orders"))],
        )
    )
    found = graph.search("ORDERS")
    assert [(match.name, match.kind) for match in found.results] == [
        ("dw.orders", "table"), ("raw.orders_v2", "table"), ("raw.backorders", "table"),
        ("load_orders", "job"),
    ]  # fmt: skip
    page = graph.search("orders raw", limit=1, offset=1)
    assert ([match.name for match in page.results], page.total) == (["raw.backorders"], 2)
    assert graph.search("orders", region="us").total == 0


def test_search_finds_columns(graph):
    graph.add(
        copy("load", 1, "raw.orders", "dw.orders", "Amount", "amount_usd", "id"),
        copy("old", 1, "raw.orders", "dw.gone", "amount"),
        drop("dw.gone", 2),
        copy("pay", 1, "raw.pay", "dw.amounts", "id"),
    )

    def found(text, **more):
        answer = graph.search(text, columns=True, **more)
        return [f"{match.name}.{match.column.lower()}" for match in answer.results], answer.total

    exact, longer = (
        ["dw.orders.amount", "raw.orders.amount"],
        ["dw.orders.amount_usd", "raw.orders.amount_usd"],
    )
    assert found("AMOUNT") == (exact + longer, 4)
    assert found("amount", limit=2, offset=1) == ([exact[1], longer[0]], 4)
    assert found("usd dw") == found("dw.orders.amount_u") == (["dw.orders.amount_usd"], 1)
    assert found("amounts id") == (["dw.amounts.id"], 1)
    assert found("orders") == found(".") == found("amount", region="us") == ([], 0)
    assert graph.search("dw.orders.amount", columns=True).results[0].column == "Amount"
