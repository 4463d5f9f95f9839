"""`why` and `sla`, with SLAs on the last layer's tables, after a popular job's failure, which stays."""

import json
from datetime import timedelta
from functools import partial

import uvloop

from benchmarks.mesh import LoadedMesh
from benchmarks.report import median_and_worst, row, timed
from benchmarks.traffic import SINGLE, post_all
from benchmarks.warehouse import BEFORE_REWIRING, LAYERS

GROUP = "benchmark"
_FAILED_AT = BEFORE_REWIRING + timedelta(hours=14)


def measure(mesh: LoadedMesh, scale: float) -> None:
    warehouse, client = mesh.warehouse, mesh.hub.client
    repeats, now = max(1, round(3 * scale)), _FAILED_AT + timedelta(hours=1)
    popular = warehouse.per_layer
    failure = {
        "eventTime": _FAILED_AT.isoformat(),
        "eventType": "FAIL",
        "run": {"runId": "failed"},
        "job": {"namespace": "warehouse", "name": warehouse.job(popular).name},
    }
    uvloop.run(post_all(mesh.nodes[warehouse.region(popular)].url, SINGLE, [json.dumps(failure).encode()], 1))
    mesh.settle()
    *_, wide = warehouse.current_jobs()
    questions = {
        "the failed table": {"dataset": warehouse.name(popular)[1]},
        "the table with the most upstream": {"dataset": warehouse.name(wide.table)[1]},
        "a hub column since a date": {
            "column_fqn": f"{warehouse.name(0)[1]}.column_0",
            "since": "2025-01-01",
        },
        "a deep column since a date": {
            "column_fqn": f"{warehouse.name(warehouse.tables - 1)[1]}.column_0",
            "since": BEFORE_REWIRING,
        },
    }
    sla = {"kind": "sla", "asset": f"layer_{LAYERS - 1}.*", "deadline": "05:00", "since": BEFORE_REWIRING}
    try:
        client.annotate([sla], group=GROUP)
        for title, question in questions.items():
            times, answers = zip(
                *(timed(partial(client.why, as_of=now, **question)) for _ in range(repeats)), strict=True
            )
            counts = answers[0].counts
            found = f"{counts.causes:,} causes, {counts.knock_ons:,} knock-ons, {counts.outputs:,} outputs"
            row(f"`why`: {title}", f"{median_and_worst(times)}; {found}")
        times, reports = zip(*(timed(partial(client.slas, as_of=now)) for _ in range(repeats)), strict=True)
        found = f"{reports[0].total:,} SLAs, {reports[0].counts.at_risk:,} at risk"
        row("`sla`", f"{median_and_worst(times)}; {found}")
    finally:
        client.annotate(group=GROUP, replace=True)
