"""diff, history, dependents and watch."""

from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from functools import partial
from typing import Any

from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, row, timed
from benchmarks.warehouse import BEFORE_REWIRING, REGIONS

_WATCHED = 20_000


def measure(mesh: LoadedMesh, scale: float) -> None:
    client, warehouse = mesh.hub.client, mesh.warehouse
    hub, last = warehouse.name(0)[1], warehouse.name(warehouse.tables - 1)[1]
    rewiring, ever = {"since": BEFORE_REWIRING}, {"since": BEFORE_REWIRING - timedelta(days=1)}

    def report(title: str, ask: Callable[[], Any], counted: str = "changes") -> None:
        results = [timed(ask) for _ in range(max(1, round(3 * scale)))]
        row(
            title,
            f"{median_and_worst([seconds for seconds, _ in results])}; {results[0][1].total:,} {counted}",
        )

    report("`diff` of the whole graph, over a rewiring", partial(client.diff, **rewiring))
    report("`diff` of the whole graph, from before its first edge", partial(client.diff, **ever))
    report(
        "`diff --graph`, upstream of a last column",
        partial(client.diff, last, "column_0", graph=True, **rewiring),
    )
    report(
        "`diff --graph`, downstream of a hub column",
        partial(client.diff, hub, "column_0", direction="downstream", graph=True, **rewiring),
    )
    report("`dependents` of a region", partial(client.dependents, REGIONS[0]), "consumers")
    report("`history` of the hub table", partial(client.history, hub), "versions")

    def replay() -> int:
        count = 0
        with closing(client.watch(cursor="start")) as pages:
            for page in pages:
                count += len(page.changes)
                if count >= _WATCHED * scale or page.caught_up:
                    break
        return count

    seconds, count = timed(replay)
    row("`watch`, catching up", f"{count / seconds:,.0f} changes/s")
