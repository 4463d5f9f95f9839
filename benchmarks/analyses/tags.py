"""Following tags from the columns that reach the most, and from a column of every source table."""

from functools import partial

from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, row, timed

GROUP = "tags-benchmark"


def measure(mesh: LoadedMesh, scale: float) -> None:
    warehouse, client = mesh.warehouse, mesh.hub.client
    repeats = max(1, round(3 * scale))

    def tag(key: str, table: int, column: int) -> dict[str, object]:
        place = warehouse.selector(table, column)
        return {"kind": "tag", "tag": key, "asset": {"name": place.dataset, "column": place.column}}

    # A source table that no job reads is in no event.
    read = {source for job in warehouse.current_jobs() for source, _, _ in job.edges}
    said = [
        tag("hub", 0, warehouse.hubs[0]),
        *(tag("pii", table, 5) for table in range(warehouse.per_layer) if table in read),
        *(tag("pii", 0, column) for column in warehouse.hubs if column != 5),
        {"kind": "policy", "tag": "pii", "allowed_regions": [warehouse.region(0)]},
        {"kind": "masking", "function": "md5"},
    ]
    last = warehouse.selector(warehouse.tables - 1, 0).dataset
    questions = {
        "`tags`, from a hub column": {"tag": "hub"},
        "`tags`, from all hubs and a column of every source table": {"tag": "pii"},
        "`tags --violations`": {},
        "`tags --on` a table of the last layer": {"dataset": last},
    }
    client.annotate(said, group=GROUP)
    try:
        reached = client.impact(warehouse.name(0)[1], f"column_{warehouse.hubs[0]}").counts.columns
        if (copies := client.trace_tags("hub").counts["copy"]) != reached:
            raise RuntimeError(f"the tag reached {copies} columns, not {reached}")
        for title, question in questions.items():
            seconds, answers = zip(
                *(timed(partial(client.trace_tags, **question)) for _ in range(repeats)), strict=True
            )
            row(title, f"{median_and_worst(seconds)}; {sum(answers[0].counts.values()):,} findings")
    finally:
        client.annotate(group=GROUP, replace=True)
