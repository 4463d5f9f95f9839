"""Figures as rows of a Markdown table, printed as they are measured."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

T = TypeVar("T")


def heading(title: str) -> None:
    print(f"\n## {title}\n\n| Measure | Figure |\n|---|---|", flush=True)


def row(measure: str, figure: str) -> None:
    print(f"| {measure} | {figure} |", flush=True)


def timed(work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def median_and_worst(seconds: Sequence[float]) -> str:
    return (
        f"{milliseconds(float(np.median(seconds)))} (worst of {len(seconds)}: {milliseconds(max(seconds))})"
    )


def percentiles(seconds: Sequence[float]) -> str:
    median, tail, worst = map(milliseconds, np.percentile(seconds, [50, 99, 100]))
    return f"p50 {median}, p99 {tail}, worst {worst}, of {len(seconds):,}"


def memory(pid: int) -> str:
    """Linux only."""
    status = Path(f"/proc/{pid}/status")
    if not status.exists():
        return "unknown"
    fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
    now, peak = (int(fields[name].split()[0]) * 1024 / 1e6 for name in ("VmRSS", "VmHWM"))
    return f"{now:,.0f} MB (peak {peak:,.0f} MB)"
