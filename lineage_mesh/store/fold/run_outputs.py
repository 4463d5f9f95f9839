"""What the stored runs that some new events would join have written so far."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from lineage_mesh.model.facts import Name, Source
from lineage_mesh.store.fold.events import sent_run_key
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.runs import decode_run
from lineage_mesh.store.sqlite import connect


class SentRun(NamedTuple):
    job: Name
    stable_name: str
    run_id: str


def outputs_of(fold: Fold, region: str, runs: Sequence[SentRun | None]) -> list[list[Name]]:
    with closing(connect(fold.path)) as db:
        found = {run: list(_outputs(fold, db, region, run)) for run in set(runs) if run}
    return [found[run] if run else [] for run in runs]


def _outputs(fold: Fold, db: sqlite3.Connection, region: str, run: SentRun) -> Iterator[Name]:
    namespace, name = run.job.namespace, fold.assets.rules.job(run.job.name)
    key = sent_run_key(region, Source.EMITTER, (namespace, name), run.run_id)
    given = (row[0] for row in db.execute("SELECT name FROM stable_names WHERE run = ?", (key,)))
    for job in {name, run.stable_name or name, *given}:
        writer = fold.writers.find(region, namespace, job, Source.EMITTER)
        for (state,) in db.execute(
            "SELECT state FROM runs WHERE writer = ? AND run = ?", (writer, run.run_id)
        ):
            for home, place, asset in map(fold.assets.key, decode_run(state).outputs):
                yield Name(place, asset, home)
