"""quality, with a job list of the whole warehouse, and what it costs a scrape."""

from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, milliseconds, row, timed
from lineage_mesh.client import LineageClient
from lineage_mesh.model.questions import MAX_PAGE

_GROUP = "benchmark's job list"


def _never_seen(client: LineageClient) -> int:
    found = 0
    offset: int | None = 0
    while offset is not None:
        page = client.quality(reasons=["silent"], limit=MAX_PAGE, offset=offset)
        found += sum(it.last_seen is None for it in page.findings)
        offset = page.next_offset
    return found


def measure(mesh: LoadedMesh, scale: float) -> None:
    client, warehouse = mesh.hub.client, mesh.warehouse
    seconds, first = timed(client.quality)
    size = f"{first.overall.other_jobs.total:,} jobs, {first.overall.output_columns:,} output columns"
    row("`quality`, the first", f"{milliseconds(seconds)}; {size}")

    mesh.node.client.ingest(mesh.reruns(100, 100))
    mesh.settle()
    row("`quality`, after more runs", milliseconds(timed(client.quality)[0]))

    # The first layer's tables have no job, so these are silent. So are jobs whose reruns have stopped.
    jobs = ({"name": f"build_{it}", "region": warehouse.region(it)} for it in range(warehouse.tables))
    client.annotate(({"kind": "expect", "job": job} for job in jobs), group=_GROUP, replace=True)
    seconds, listed = timed(client.quality)
    expected = listed.overall.expected_jobs
    assert expected.covered + expected.silent == warehouse.tables, expected
    assert expected.covered > expected.silent >= warehouse.per_layer, expected
    assert _never_seen(client) == warehouse.per_layer
    row(f"`quality`, with {expected.total:,} expected jobs", milliseconds(seconds))
    client.annotate(group=_GROUP, replace=True)

    scrapes = [timed(lambda: mesh.hub.http.get("/metrics"))[0] for _ in range(max(2, round(20 * scale)))]
    row("A scrape, with the figures out of date", median_and_worst(scrapes))
