"""A progress bar on standard error, which appears only once an ingest has proved long."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from mesh_cli.ingest.report import Report

_QUIET_SECONDS = 0.5


class IngestProgress:
    def __init__(self, total_bytes: int | None, report: Report) -> None:
        console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(),
            DownloadColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
            console=console,
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=total_bytes)
        self._report = report
        self._visible_from = time.monotonic() + _QUIET_SECONDS if console.is_terminal else float("inf")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def advance(self, size: int) -> None:
        counts = f"{self._report.accepted:,} accepted, {self._report.rejected:,} rejected"
        self._bar.update(self._task, advance=size, description=counts)
        if time.monotonic() >= self._visible_from:
            self._bar.start()
