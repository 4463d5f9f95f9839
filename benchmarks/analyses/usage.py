"""heat, cleanup and cycles, over a period that holds every run."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, row, timed
from benchmarks.warehouse import BEFORE_REWIRING


def measure(mesh: LoadedMesh, scale: float) -> None:
    client = mesh.hub.client
    period = {"as_of": BEFORE_REWIRING + timedelta(days=2), "days": 3}

    def report(title: str, ask: Callable[[], Any], size: Callable[[Any], str]) -> None:
        results = [timed(ask) for _ in range(max(1, round(3 * scale)))]
        row(title, f"{median_and_worst([seconds for seconds, _ in results])}; {size(results[0][1])}")

    report("`cycles`", client.cycles, lambda it: f"{it.total:,} groups")
    report("`heat`, the top 100", partial(client.heat, **period), lambda it: f"of {it.total:,} tables")
    # With the warehouse's youth set aside, about half of its tables get a step and a cost.
    report(
        "`cleanup`",
        partial(client.cleanup, **period, accept=("short_history", "quiet", "new")),
        lambda it: f"{it.unused_totals.assets:,} unused, {it.duplicate_count:,} duplicate pairs",
    )
    report(
        "`cleanup --readers` of the hub table",
        partial(client.readers, mesh.warehouse.name(0)[1], **period),
        lambda it: f"{it.total:,} readers",
    )
