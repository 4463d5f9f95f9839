"""Changes, as a diff and as a stream."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.text import Text

from lineage_mesh.model.answers import Ref
from lineage_mesh.model.changes import EDGE_HELD, Change, ChangeKind, Diff
from lineage_mesh.model.watching import NoticeKind
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import (
    counted,
    edge_kind,
    expression_label,
    mark,
    more_label,
    ref_label,
    time_label,
)
from mesh_cli.output.terminal import Terminal, joined, styled

_SIGNS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}
_WORDS: dict[str, str] = {
    ChangeKind.ASSET_DROPPED: "dropped",
    ChangeKind.ASSET_RENAMED: "renamed",
    NoticeKind.RUN_COMPLETED: "run completed",
    NoticeKind.RUN_FAILED: "run failed",
    NoticeKind.ANNOTATION_CHANGED: "annotated",
    NoticeKind.CATALOG_CHANGED: "a catalog changed; names and copies may have too",
    NoticeKind.LINEAGE_REVISED: "earlier lineage was revised; read it again",
}


def change_label(change: Change) -> Text:
    """What changed, on one line, without when and by what."""
    subject, _, verb = change.kind.partition("_")
    before, after, edge = change.before, change.after, change.edge
    sign = styled(*_SIGNS[verb]) if verb in _SIGNS and change.kind not in _WORDS else None
    how = f"{before or 'unknown'} => {after or 'unknown'}" if before and after else before or after
    if edge:
        what = joined([_short(edge.source), _short(edge.target)], " -> ")
        if change.kind == EDGE_HELD:
            how = joined([edge_kind(edge), expression_label(edge)], ": ").plain
        how = how or edge.kind
    elif subject == "column" and change.asset:
        what = joined(["column", _short(change.asset)], " ")
    else:
        what = styled(_WORDS.get(change.kind, "SQL" if subject == "sql" else change.kind))
    marks = [
        mark("incompatible", "bold red") if change.incompatible else None,
        mark("possible") if edge and edge.possible else None,
    ]
    return joined([joined([sign, what], " "), styled(how or "", "italic"), *marks], "  ")


def _short(ref: Ref) -> Text:
    return joined([styled(ref.name, "bold"), ref.column and styled(ref.column, "cyan")], ".")


def cause_label(change: Change) -> Text:
    """When, by what, and how it arrived."""
    by = f"by operator {change.operator}" if change.operator else ""
    if change.job:
        by = f"by {change.job.name}, run {change.run}" if change.run else f"by {change.job.name}"
    return joined(
        [
            time_label(change.time) if by or change.kind != EDGE_HELD else None,
            styled(by, "dim"),
            mark(f"late: arrived {time_label(change.arrived)}") if change.late else None,
            mark("out of order") if change.out_of_order else None,
        ],
        "  ",
    )


def print_changes(terminal: Terminal, changes: Iterable[Change]) -> None:
    """Those that one run made to one asset stand together."""

    def step(change: Change) -> tuple[object, ...]:
        asset = change.asset and Ref(change.asset.region, change.asset.namespace, change.asset.name)
        return asset, change.time, change.job, change.run

    for (asset, *_), group in groupby(changes, step):
        together = list(group)
        terminal.line(
            joined([ref_label(asset) if isinstance(asset, Ref) else None, cause_label(together[0])], "  ")
        )
        for change in together:
            terminal.line("  ", change_label(change))


def print_diff(diff: Diff, start: str | None, is_upstream: bool) -> None:
    terminal, side = Terminal(), f"{'upstream' if is_upstream else 'downstream'} of {start}"
    if diff.graph_total:
        terminal.line(styled(f"{side[0].upper()}{side[1:]} at {time_label(diff.since)}", "bold underline"))
        print_changes(terminal, diff.graph)
        terminal.line()
    period = f"since {time_label(diff.since)}" + (f", up to {time_label(diff.until)}" if diff.until else "")
    title = " ".join(filter(None, ("Changes" if diff.total else "No changes", start and side, period)))
    terminal.line(styled(title, "bold underline"))
    print_changes(terminal, diff.changes)
    _print_assets(terminal, f"Now {side}", diff.entered)
    _print_assets(terminal, f"No longer {side}", diff.left)
    if diff.next_offset is not None:
        totals = (diff.total, diff.graph_total, diff.entered_total, diff.left_total)
        left = sum(max(0, total - diff.next_offset) for total in totals)
        terminal.line(more_label(left, f"use --offset {diff.next_offset}"))
    counts = (_count(kind, diff.counts[kind]) for kind in ChangeKind if kind in diff.counts)
    print_footer(terminal, diff, f"{', '.join(counts)}." if diff.total else "")


def _count(kind: str, count: int) -> str:
    noun, _, verb = kind.partition("_")
    return counted(count, "SQL change") if noun == "sql" else f"{counted(count, noun)} {verb}"


def _print_assets(terminal: Terminal, title: str, assets: Sequence[Ref]) -> None:
    if assets:
        terminal.heading(title)
    for asset in assets:
        terminal.line(ref_label(asset))
