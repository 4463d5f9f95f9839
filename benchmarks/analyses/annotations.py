"""Annotating in bulk, and what corrections cost a walk. It undoes what it records, but the history stays."""

from functools import partial

from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, milliseconds, row, timed

GROUP = "benchmark"


def measure(mesh: LoadedMesh, scale: float) -> None:
    warehouse, client = mesh.warehouse, mesh.hub.client
    repeats = max(1, round(3 * scale))

    def wide_walk(title: str) -> None:
        start = warehouse.selector(0, warehouse.hubs[0])
        row(title, median_and_worst([timed(partial(client.downstream, start))[0] for _ in range(repeats)]))

    jobs = [warehouse.job(table) for table in range(warehouse.per_layer, warehouse.tables)[::-1][:1000]]
    requests = {
        "an owner for every table": [{"kind": "owner", "asset": "layer_*", "owners": "warehouse"}],
        "retiring jobs by a pattern": [{"kind": "retire", "job": "build_*7", "idle": "1h"}],
        "removing column edges by name": [
            {
                "kind": "remove_edge",
                "source": {"name": warehouse.name(source)[1], "column": f"column_{left}"},
                "asset": {"name": warehouse.name(job.table)[1], "column": f"column_{right}"},
            }
            for job in jobs
            for source, left, right in job.edges[:1]
        ],
    }
    wide_walk("Downstream of a hub column, with no corrections")
    try:
        for title, said in requests.items():
            seconds, done = timed(partial(client.annotate, said, group=GROUP))
            row(f"`annotate`: {title}", f"{milliseconds(seconds)} ({done.added:,} annotations)")
        wide_walk("Downstream of a hub column, with those")
        seconds, found = timed(client.annotations)
        row("`annotate --list`", f"{milliseconds(seconds)} (a page of {found.total:,})")
    finally:
        seconds, done = timed(partial(client.annotate, group=GROUP, replace=True))
    row("`annotate`: undoing them all", f"{milliseconds(seconds)} ({done.undone:,} annotations)")
