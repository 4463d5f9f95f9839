"""The ranking by heat, cycles, and the labels that they share with a clean-up."""

from collections.abc import Iterable, Sequence

from lineage_mesh.model.answers import JobRef, Ref
from lineage_mesh.model.usage import (
    Cleanup,
    CycleKind,
    Cycles,
    Heat,
    HotAsset,
    Reader,
    ReaderKind,
    Readers,
    Unprotected,
)
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, mark, more_label, ref_label
from mesh_cli.output.terminal import Terminal, joined, styled

_CYCLE_KINDS = {
    CycleKind.CYCLE: "Cycle",
    CycleKind.SERVICE: "Loop through a service",
    CycleKind.REPLICATION: "Replication both ways",
    CycleKind.INCREMENTAL: "Incremental",
}


def short_name(ref: Ref | JobRef) -> str:
    return f"{ref.name} ({ref.region})"


def some_names(refs: Sequence[Ref | JobRef], total: int) -> str:
    return with_rest(map(short_name, refs), total - len(refs))


def with_rest(labels: Iterable[str], rest: int) -> str:
    return " and ".join(filter(None, [", ".join(labels), f"{rest:,} more" if rest else ""]))


def period_label(answer: Heat | Cleanup | Readers) -> str:
    return f"from {answer.since:%Y-%m-%d} to {answer.until:%Y-%m-%d}"


def reader_name(reader: Reader) -> str:
    if reader.job is None or reader.kind == ReaderKind.DASHBOARD:
        return some_names(reader.feeds, reader.feed_count)
    return short_name(reader.job)


def use_label(reader: Reader) -> str:
    if not reader.count:
        return "declared" if reader.declared else "idle"
    return counted(
        reader.count, {ReaderKind.SERVICE: "span", ReaderKind.QUERY: "time"}.get(reader.kind, "run")
    )


def print_next_page(terminal: Terminal, total: int, next_offset: int | None) -> None:
    if next_offset is not None and total > next_offset:
        terminal.line(more_label(total - next_offset, f"use --offset {next_offset}"))


def print_heat(heat: Heat) -> None:
    terminal = Terminal()
    terminal.line(styled(f"By use {period_label(heat)}.", "bold"))
    if heat.assets and not any(each.runs or each.queries or each.spans for each in heat.assets):
        terminal.line(
            styled("No run, query or span read these in that period; see --days and --as-of.", "yellow")
        )
    for asset in heat.assets:
        terminal.line()
        _print_hot(terminal, asset)
    print_next_page(terminal, heat.total, heat.next_offset)
    print_footer(terminal, heat, f"{counted(heat.total, 'asset')}.")


def _print_hot(terminal: Terminal, asset: HotAsset) -> None:
    marks = [
        styled(f"owner {', '.join(asset.owners)}", "dim") if asset.owners else mark("no owner"),
        None if asset.has_sla else mark("no SLA"),
    ]
    score = styled(f"score {asset.score:,.1f}", "bold cyan")
    terminal.line(joined([f"{asset.rank}.", ref_label(asset.asset), score, joined(marks, " ")], "  "))
    if asset.copies:
        terminal.line(f"    Counted with {some_names(asset.copies, len(asset.copies))}")
    for reader in asset.consumers:
        feeds = (
            reader.feed_count and reader.kind not in (ReaderKind.SERVICE, ReaderKind.DASHBOARD) and reader.job
        )
        terminal.line(
            f"  {reader.points:6,.1f}  {reader.kind} {reader_name(reader).removeprefix('query.')}",
            f" of {', '.join(reader.owners)}" if reader.owners else None,
            f", {use_label(reader)}",
            styled(f" -> {some_names(reader.feeds, reader.feed_count)}", "dim") if feeds else None,
        )
    if rest := asset.consumer_count - len(asset.consumers):
        terminal.line("    ", styled(f"{counted(rest, 'more consumer')}; use --listed", "dim"))
    if asset.unprotected_count:
        lacking = with_rest(
            map(_lack_label, asset.unprotected), asset.unprotected_count - len(asset.unprotected)
        )
        terminal.line("    ", styled("Upstream:", "yellow"), f" {lacking}")


def _lack_label(upstream: Unprotected) -> str:
    lacks = " or ".join(["owner"] * upstream.lacks_owner + ["SLA"] * upstream.lacks_sla)
    return f"{short_name(upstream.asset)} has no {lacks}"


def print_cycles(cycles: Cycles) -> None:
    terminal, counts = Terminal(), cycles.counts
    others = ", ".join(
        f"{counts[kind]:,} {kind}" for kind in CycleKind if kind != CycleKind.CYCLE and counts[kind]
    )
    terminal.line(
        styled(f"{counted(counts[CycleKind.CYCLE], 'real cycle')}.", "bold"),
        others and f" Other loops: {others}.",
    )
    for group in cycles.groups:
        terminal.heading(f"{_CYCLE_KINDS[group.kind]}: {some_names(group.assets, group.asset_count)}")
        for step in group.loop:
            how = (
                f"by {short_name(step.job)}"
                if step.job and step.kind in ("direct", "indirect")
                else step.kind
            )
            edge = f"  {short_name(step.source)} -> {short_name(step.target)}"
            terminal.line(joined([edge, styled(how, "dim"), mark("stale") if step.stale else None], "  "))
        if group.job_count > len({step.job for step in group.loop} - {None}):
            terminal.line(f"  All its jobs: {some_names(group.jobs, group.job_count)}")
    print_next_page(terminal, cycles.total, cycles.next_offset)
    print_footer(terminal, cycles, f"{counted(cycles.total, 'group')}.")
