"""A year of unchanged runs on one node, with retention and without; then the commands that read history."""

import json
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import uvloop

from benchmarks.report import heading, memory, row, timed
from benchmarks.traffic import BATCH, batches, post_all
from benchmarks.warehouse import Warehouse
from lineage_mesh.store.backup import restore
from lineage_mesh.store.derived import discard
from tests.support.processes import Mesh, Server, eventually

_MONTH_DAYS, _HOT_DAYS = 30, 90
_RUNS_A_DAY = 4
_INTERVAL = 86_400 // _RUNS_A_DAY
_PATIENCE_SECONDS = 3600


def _megabytes(*paths: Path) -> str:
    return f"{sum(path.stat().st_size for path in paths if path.is_file()) / 1e6:,.1f} MB"


def _wait_until_whole(node: Server, position: int) -> None:
    eventually(lambda: node.positions()["eu"] >= position and node.client.edges().complete, _PATIENCE_SECONDS)


class _Year:
    """Time passes by restarting the node each month with a hot window that much shorter."""

    def __init__(self, mesh: Mesh, job_count: int) -> None:
        self._warehouse = warehouse = Warehouse(100_000)
        self.jobs = [warehouse.job(warehouse.per_layer + number) for number in range(job_count)]
        self._start = datetime.fromisoformat(json.loads(warehouse.event(self.jobs[0]))["eventTime"])
        self._archive = mesh.folder / "archive"
        self.plain, self.node = mesh.node("eu", name="plain"), mesh.node("eu", name="retaining")

    def event(self, job: int, run: float) -> bytes:
        return self._warehouse.event(self.jobs[job], int(run * _INTERVAL))

    def live_month(self, month: int) -> tuple[float, int]:
        """Returns the seconds that retention took, and the events that it moved."""
        runs = range((month - 1) * _MONTH_DAYS * _RUNS_A_DAY, month * _MONTH_DAYS * _RUNS_A_DAY)
        for server in (self.plain, self.node):
            events = (self.event(job, run) for run in runs for job in range(len(self.jobs)))
            uvloop.run(post_all(server.url, BATCH, batches(events, 500), 1))
            _wait_until_whole(server, 0)
        if month * _MONTH_DAYS <= _HOT_DAYS:
            return 0, 0
        held = self.node.client.archive().hot_events
        cut = self._start + timedelta(days=month * _MONTH_DAYS - _HOT_DAYS)
        settings = {"archive_dir": str(self._archive), "hot_days": (datetime.now(UTC) - cut) / timedelta(1)}
        self.node.environment["LINEAGE_MESH_RETENTION"] = json.dumps(settings | {"keep_years": 1000})
        self.node.stop()
        seconds, _ = timed(self.node.start().client.run_retention)
        moved = held - self.node.client.archive().hot_events
        if month % 4 == 0:
            self._report_disk(month)
        return seconds, moved

    def _report_disk(self, month: int) -> None:
        sizes = []
        for server in (self.node, self.plain):
            server.stop()  # which empties the write-ahead logs
            files = [server.data_dir / name for name in ("journal.db", "graph.db")]
            sizes.append(" + ".join(map(_megabytes, files)))
            server.start()
        archived = _megabytes(*self._archive.rglob("*"))
        row(
            f"Day {month * _MONTH_DAYS}: journal + graph",
            f"{sizes[0]}, archive {archived}; without: {sizes[1]}",
        )


def measure(folder: Path, scale: float) -> None:
    job_count, months = max(2, round(100 * scale)), max(4, round(12 * scale))
    total = job_count * _RUNS_A_DAY * months * _MONTH_DAYS
    heading(f"Retention, with {job_count} jobs and {total:,} unchanged runs")
    with Mesh(folder) as mesh:
        year = _Year(mesh, job_count)
        seconds, moved = [year.live_month(month) for month in range(1, months + 1)][-1]
        year.plain.stop()
        node = year.node
        row("Archiving and pruning a month", f"{moved:,} events in {seconds:.1f} s")

        seconds, _ = timed(lambda: node.client.backup(folder / "backup"))
        row("Backup", f"{_megabytes(folder / 'backup')} in {seconds:.1f} s")
        row("Restore", f"{timed(lambda: restore(folder / 'backup', folder / 'restored'))[0]:.1f} s")

        started = time.perf_counter()
        _wait_until_whole(node, node.client.ingest([year.event(0, 100.5)]).position)
        row(
            "A late event among pruned runs, until answers are complete",
            f"{time.perf_counter() - started:.1f} s",
        )

        for what, options in (("one job", {"job": year.jobs[1].name}), ("everything", {"everything": True})):
            seconds, done = timed(lambda options=options: node.client.reprocess(**options))
            row(f"Reprocessing {what}", f"{done.selected:,} events in {seconds:.1f} s")
        row("The node's memory after that", memory(node.process.pid))

        position = node.positions()["eu"]
        node.stop()
        discard(node.data_dir / "graph.db")
        seconds, _ = timed(lambda: _wait_until_whole(node.start(), position))
        row("Building the graph again", f"{position:,} facts in {seconds:.1f} s")
