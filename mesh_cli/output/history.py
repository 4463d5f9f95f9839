"""Reports of backups, corrections and the archive."""

from lineage_mesh.model.history import ArchiveState, Backup, Corrected, Retained
from mesh_cli.options import Format
from mesh_cli.output.json_output import write_json
from mesh_cli.output.terminal import Terminal, styled


def show_backup(outcome: str, backup: Backup, output: Format) -> None:
    if output == Format.JSON:
        write_json(backup)
        return
    terminal = Terminal()
    owner = f"the node of {backup.region}" if backup.region else "an aggregator"
    facts = sum(backup.positions.values())
    terminal.line(f"{outcome}: {owner} at {backup.created:%Y-%m-%d %H:%M:%S} UTC, with {facts:,} facts.")
    if backup.segments:
        terminal.line(f"It refers to {backup.segments:,} segments in the archive, which it does not hold.")


def show_correction(done: Corrected, output: Format) -> None:
    if output == Format.JSON:
        write_json(done)
        return
    terminal = Terminal()
    if not done.selected:
        terminal.line("No stored event matches. Names must match whole; * stands for any text.")
        return
    counts = (
        (getattr(done, name), name) for name in ("changed", "retracted", "restored", "unchanged", "skipped")
    )
    terminal.line(
        f"Events selected: {done.selected:,} (", ", ".join(f"{n:,} {name}" for n, name in counts if n), ")"
    )
    for job in done.jobs:
        terminal.heading(f"{job.namespace} {job.name}" if job.name else "Dataset events")
        terminal.line(
            f"Events: {job.events:,}. Edges that they state: +{job.edges_added:,} -{job.edges_removed:,}"
        )
        for sign, style, edges, count in (
            ("+", "green", job.added, job.edges_added),
            ("-", "red", job.removed, job.edges_removed),
        ):
            for edge in edges:
                terminal.line(styled(f"  {sign} {edge}", style))
            if count > len(edges):
                terminal.line(f"  {sign} and {count - len(edges):,} more")
    if done.job_count > len(done.jobs):
        terminal.line(f"Jobs not listed: {done.job_count - len(done.jobs):,}")
    for reason in done.reasons:
        terminal.line(styled("Skipped ", "yellow"), reason)
    if done.dry_run:
        terminal.line()
        terminal.line("This was a dry run: nothing has changed.")


def show_archive(state: ArchiveState, output: Format) -> None:
    if output == Format.JSON:
        write_json(state)
        return
    terminal = Terminal()
    terminal.line(
        f"Data folder: {state.hot_events:,} raw events, {state.hot_facts:,} facts, {_size(state.hot_bytes)}"
    )
    if state.location is None:
        terminal.line("No archive is configured, so nothing moves and nothing is deleted.")
    else:
        terminal.line(
            f"Archive: {state.location}, after {state.hot_days:g} days, for {state.keep_years:g} years"
        )
        terminal.line(
            "Last run: ", f"{state.last_run:%Y-%m-%d %H:%M:%S} UTC" if state.last_run else "none yet"
        )
    rows = (
        (
            each.name,
            f"{each.segments:,}",
            f"{each.rows:,}",
            _size(each.size),
            f"{each.oldest:%Y-%m-%d}",
            f"{each.newest:%Y-%m-%d}",
        )
        for each in state.tables
        if each.segments
    )
    terminal.table(("table", "segments", "rows", "size", "from", "to"), rows)
    for problem in state.problems:
        terminal.line(styled("Problem: ", "bold red"), problem)


def show_retained(done: Retained, output: Format) -> None:
    if output == Format.JSON:
        write_json(done)
        return
    Terminal().line(
        f"Archived {done.events_archived:,} raw events and {done.facts_archived:,} facts, "
        f"pruned {done.runs_pruned:,} runs from the graph, and expired {done.segments_expired:,} segments."
    )


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
