"""SLAs and critical paths, as text."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.text import Text

from lineage_mesh.model.answers import JobRef, Owner, Ref
from lineage_mesh.model.incidents import SlaReport, SlaStatus, Stage
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, duration_label, mark, more_label
from mesh_cli.output.terminal import Terminal, joined, styled

_STYLES = {"met": "green", "ok": "green", "missed": "bold red", "failed": "bold red", "unknown": "dim"}


def minute_label(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M}" if moment else ""


def state_label(state: str) -> Text:
    return styled(state.replace("_", " "), _STYLES.get(state, "yellow"))


def job_name(job: JobRef | None) -> str:
    return job.name if job else ""


def owners_label(owners: Iterable[Owner]) -> str:
    return ", ".join(owner.name for owner in owners)


def short_label(ref: Ref) -> Text:
    column = None if ref.column is None else styled(ref.column, "bold cyan")
    return joined([joined([styled(ref.name, "bold"), column], "."), styled(f"({ref.region})", "green")], " ")


def promise_label(status: SlaStatus) -> str:
    parts = (
        status.time_of_day
        and " ".join(filter(None, ("by", status.time_of_day, status.timezone, ",".join(status.days)))),
        status.max_age_seconds and f"at most {_exactly(status.max_age_seconds)} old",
    )
    return ", ".join(str(part) for part in parts if part)


def print_slas(report: SlaReport, *, with_paths: bool) -> None:
    terminal, counts = Terminal(), report.counts
    total = counts.met + counts.at_risk + counts.missed + counts.unknown
    if not total:
        terminal.line("No SLA was found. Set one with `lineage-mesh annotate`.")
    if report.scope != "global":
        terminal.line(
            "A node knows neither the SLAs that were set on the aggregator nor other regions' runs."
        )
    terminal.table(
        ("State", "Asset", "SLA", "Deadline", "Landed", "Expected", "Owner", "Why"),
        (
            (
                state_label(it.state),
                short_label(it.asset),
                promise_label(it),
                *map(minute_label, (it.deadline, it.landed, it.expected)),
                owners_label(it.owners),
                it.reason,
            )
            for it in report.slas
        ),
    )
    if with_paths:
        for status in report.slas:
            terminal.heading(f"Critical path of {status.asset.name} ({status.asset.region})")
            print_stages(terminal, status.critical_path)
    else:
        _print_causes(terminal, report.slas)
    if (offset := report.next_offset) is not None:
        terminal.line(more_label(report.total - offset, f"use --offset {offset}"))
    states = ", ".join(
        f"{getattr(counts, state):,} {state.replace('_', ' ')}"
        for state in ("missed", "at_risk", "unknown", "met")
    )
    print_footer(
        terminal, report, f"{counted(total, 'SLA')} at {minute_label(report.time)}: {states}. Times are UTC."
    )


def print_stages(terminal: Terminal, stages: Sequence[Stage]) -> None:
    terminal.table(
        ("Asset", "State", "Job", "Takes", "Landed", "Due", "Expected", "Owner"),
        (
            (
                short_label(it.asset),
                stage_state(it),
                job_name(it.job),
                duration_label(it.usual_seconds) if it.usual_seconds else None,
                *map(minute_label, (it.landed, it.due, it.expected)),
                owners_label(it.owners),
            )
            for it in stages
        ),
    )
    if any(it.state in ("failed", "late") for it in stages):
        terminal.line(
            styled("Expected times suppose that what has failed or has not started is run now.", "dim")
        )
        if any(it.job and it.usual_seconds is None for it in stages):
            terminal.line(styled("A job whose usual duration is not known counts as taking no time.", "dim"))


def stage_state(stage: Stage) -> Text:
    late = stage.landed_late_seconds and mark(f"landed {duration_label(stage.landed_late_seconds)} late")
    return joined(
        [state_label(stage.state), late or None, mark("uncertain") if stage.uncertain else None], " "
    )


def _print_causes(terminal: Terminal, statuses: Sequence[SlaStatus]) -> None:
    held: dict[Stage, list[Ref]] = {}
    for status in statuses:
        if status.cause and status.state != "met":
            held.setdefault(status.cause, []).append(status.asset)
    if held:
        terminal.heading("By cause")
    for cause, assets in held.items():
        run = cause.run
        details = [minute_label(run.ended), run.error_class, f"run {run.id}"] if run else []
        name = f"{cause.job.name} ({cause.job.region})" if cause.job else short_label(cause.asset)
        terminal.line(name, " ", joined([stage_state(cause), *details, owners_label(cause.owners)], ", "))
        terminal.line("  holds up ", joined(map(short_label, assets), ", "))


def _exactly(seconds: float) -> str:
    units = (("d", 86400), ("h", 3600), ("min", 60))
    return next(
        (f"{seconds / size:.0f} {unit}" for unit, size in units if not seconds % size), f"{seconds:g} s"
    )
