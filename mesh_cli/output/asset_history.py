"""An asset's schema versions and runs."""

from lineage_mesh.model.asset_history import AssetHistory, AssetRun, SchemaVersion
from mesh_cli.output.changes import change_label
from mesh_cli.output.footer import print_footer
from mesh_cli.output.impact import consumer_label, print_with_path
from mesh_cli.output.labels import counted, duration_label, mark, more_label, ref_label, time_label
from mesh_cli.output.terminal import Part, Terminal, joined, styled


def print_history(history: AssetHistory, offset: int, hit_offset: int) -> None:
    terminal = Terminal()
    terminal.line(ref_label(history.asset))
    terminal.heading("Schema versions" if history.total else "No schema has been reported")
    for number, version in enumerate(history.versions, offset):
        _print_version(terminal, version, number, hit_offset)
    if history.next_offset is not None:
        terminal.line(more_label(history.total - history.next_offset, f"use --offset {history.next_offset}"))
    terminal.heading("Runs" if history.runs_total else "No runs")
    terminal.table(("Ended", "State", "Took", "Version", "Job", "Run", "Error"), map(_run_row, history.runs))
    if offset := history.next_runs_offset or 0:
        terminal.line(more_label(history.runs_total - offset, f"use --runs-offset {offset}"))
    print_footer(
        terminal, history, f"{counted(history.total, 'version')}, {counted(history.runs_total, 'run')}."
    )


def _print_version(terminal: Terminal, version: SchemaVersion, place: int, hit_offset: int) -> None:
    by = f"by {version.job.name}" + (f", run {version.run}" if version.run else "") if version.job else ""
    head: list[Part] = [
        styled(f"Version {version.number}", "bold"),
        time_label(version.since),
        styled(by, "dim"),
    ]
    terminal.line(joined([*head, mark("incompatible", "bold red") if version.incompatible else None], "  "))
    for change in version.changes:
        terminal.line("  ", change_label(change))
    if not version.changes:
        terminal.line("  ", ", ".join(f"{it.name} {it.type or ''}".strip() for it in version.columns))
    if version.incompatible:
        terminal.line(
            "  ",
            f"It hit {counted(version.hit_total, 'consumer')}:"
            if version.hit_total
            else "It hit nobody known.",
        )
    for consumer in version.hit:
        print_with_path(
            terminal,
            "    ",
            joined([styled(consumer.kind, "dim"), consumer_label(consumer)], " "),
            consumer.path,
        )
    if (shown := hit_offset + len(version.hit)) < version.hit_total:
        advice = f"use --offset {place} --limit 1 --hit-offset {shown}"
        terminal.line("    ", more_label(version.hit_total - shown, advice))


def _run_row(each: AssetRun) -> tuple[Part | None, ...]:
    run = each.run
    seconds = (run.ended - run.started).total_seconds() if run.ended and run.started else 0
    return (
        time_label(run.ended) or f"began {time_label(run.started)}",
        styled(run.state, "red" if run.state in ("failed", "aborted") else ""),
        duration_label(seconds) if seconds else None,
        str(each.version or ""),
        each.job.name,
        run.id,
        run.error_class,
    )
