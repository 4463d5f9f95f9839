"""How fast the aggregator lists what is affected, plans a backfill and checks a change."""

from functools import partial

from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, milliseconds, row, timed


def measure(mesh: LoadedMesh, scale: float) -> None:
    warehouse, client = mesh.warehouse, mesh.hub.client
    table, columns = warehouse.name(0)[1], [warehouse.selector(0, hub).column for hub in warehouse.hubs]
    listings, plans, checks = [], [], []
    for column in columns:
        counts = client.impact(table, column).counts
        seconds, listed = timed(partial(client.affected, table, column))
        listings.append(seconds)
        if (listed.kinds["column"], listed.kinds["job"]) != (counts.columns, counts.jobs):
            raise RuntimeError(f"{column} gave {listed.kinds}, not {counts}")
        seconds, plan = timed(partial(client.backfill, table, column, since="2025-01-01", until="2025-01-03"))
        plans.append(seconds)
        seconds, report = timed(
            partial(client.check, {"action": "drop_column", "dataset": table, "column": column})
        )
        checks.append(seconds)
        if plan.task_count < counts.jobs or report.verdict != "breaks":
            raise RuntimeError(f"{column} gave {plan.task_count} tasks for {counts}, and {report.verdict}")
    row(
        f"Impact with owners and paths, of {listed.total:,} assets, jobs and columns",
        median_and_worst(listings),
    )
    seconds, last = timed(partial(client.affected, table, column, offset=listed.total - 100))
    row(f"Its last page, with paths of {len(last.affected[-1].path)} hops", milliseconds(seconds))
    seconds, listed = timed(partial(client.affected, table))
    row(f"The same from a whole table: {listed.total:,}", milliseconds(seconds))
    row(f"Backfill plan of {plan.task_count:,} tasks in {plan.steps} steps", median_and_worst(plans))
    row("Check of dropping such a column", median_and_worst(checks))
    sql = f'CREATE OR REPLACE TABLE "{table}" (other int)'
    seconds, report = timed(partial(client.check, scripts=[{"sql": sql}], markdown=True))
    row(f"Check of SQL that drops {len(report.changes)} columns of that table", milliseconds(seconds))
