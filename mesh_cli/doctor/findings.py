"""What checks find, and how they are run."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from lineage_mesh.model.errors import LineageError


class Verdict(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    FAILED = "failed"


class Finding(NamedTuple):
    verdict: Verdict
    message: str
    fix: str | None = None


def ok(message: str) -> Finding:
    return Finding(Verdict.OK, message)


def skipped(message: str, fix: str | None = None) -> Finding:
    return Finding(Verdict.SKIPPED, message, fix)


def warning(message: str, fix: str) -> Finding:
    return Finding(Verdict.WARNING, message, fix)


def failed(message: object, fix: str) -> Finding:
    return Finding(Verdict.FAILED, str(message), fix)


class Check(NamedTuple):
    area: str
    subject: str
    run: Callable[[], Iterable[Finding]]
    fix: str  # if it raises, or does not end


class Result(Struct, frozen=True):
    check: str
    status: Verdict
    message: str
    fix: str | None = None


def run_checks(checks: Sequence[Check], seconds: float) -> list[Result]:
    """Side by side, so that servers which do not answer cost one wait."""
    found: list[list[Finding]] = [[] for _ in checks]
    # Daemons, as a call to a silent server must not keep the command from ending.
    threads = [threading.Thread(target=_run, args=it, daemon=True) for it in zip(checks, found, strict=True)]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + seconds
    results = []
    for check, thread, findings in zip(checks, threads, found, strict=True):
        thread.join(max(0.0, deadline - time.monotonic()))
        late = [failed(f"{check.subject} did not answer in time", check.fix)] * thread.is_alive()
        results += [Result(check.area, *each) for each in (*findings, *late)]
    return results


def _run(check: Check, findings: list[Finding]) -> None:
    try:
        for finding in check.run():
            findings.append(finding)
    except (LineageError, OSError) as error:
        findings.append(failed(f"{check.subject}: {error}", check.fix))
    except Exception as error:  # a library's or a plug-in's, whose text may quote a secret
        findings.append(failed(f"{check.subject}: checking it raised {type(error).__name__}", check.fix))
