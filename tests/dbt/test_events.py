"""What dbt's OpenLineage events name that does not exist."""

from tests.support.dbt import lineage
from tests.support.events import dataset, run_event


def test_statements_are_no_jobs_and_ephemeral_models_no_tables(mesh):
    eu = mesh.node("eu")
    sql = "with __dbt__cte__open as (select id from dw.main.loans) select id from __dbt__cte__open"
    inlined = dataset("dw.main.open", dbt_model={"config": {"materialized": "ephemeral"}})
    model, step = ({"integration": "DBT", "jobType": kind} for kind in ("MODEL", "SQL"))
    built = f"create table dw.main.due__dbt_tmp as {sql}"
    events = [
        run_event("model.shop.due.sql.1", 1, jobType=step, sql={"query": built}),
        run_event("model.shop.due", 2, [inlined], ["dw.main.due"], jobType=model, sql={"query": sql}),
    ]
    assert eu.client.ingest(events).accepted == 2
    assert lineage(eu, "table", None) == ["loans > due"]
    assert lineage(eu, "column", None) == ["loans.id > due.id"]
    assert [eu.client.search(text).total for text in ("open", "due")] == [0, 2]  # the table and its job
