"""The verdict on a proposal."""

import sys
from collections.abc import Iterable

from lineage_mesh.model.answers import Gap
from lineage_mesh.model.check_wording import VERDICTS, change_title, headline, relation, waiver_text
from lineage_mesh.model.checks import CheckedChange, CheckReport, Verdict
from mesh_cli.output.footer import print_footer
from mesh_cli.output.impact import consumer_label, print_with_path
from mesh_cli.output.labels import more_label
from mesh_cli.output.terminal import Terminal, joined, styled

_STYLES = {Verdict.SAFE: "bold green", Verdict.CANNOT_TELL: "bold yellow", Verdict.BREAKS: "bold red"}


def print_check(report: CheckReport, offset: int) -> None:
    terminal = Terminal()
    for change in report.changes:
        _print_change(terminal, change, offset)
        terminal.line()
    if report.new_tables:
        terminal.line(f"New, so nothing reads them: {', '.join(report.new_tables)}.")
    if not report.changes:
        terminal.line("No known table or column is dropped, renamed or retyped.")
    terminal.line(styled(f"Verdict: {VERDICTS[report.verdict].lower()}.", _STYLES[report.verdict]))
    _print_doubts(terminal, report.doubts)
    print_footer(terminal, report)


def write_markdown(report: CheckReport) -> None:
    sys.stdout.buffer.write((report.markdown or "").encode())
    sys.stdout.buffer.flush()


def _print_change(terminal: Terminal, change: CheckedChange, offset: int) -> None:
    verdict = styled(f"{VERDICTS[change.verdict]}: ", _STYLES[change.verdict])
    terminal.line(
        verdict,
        styled(change_title(change), "bold"),
        change.origin and styled(f", at {change.origin}", "dim"),
    )
    terminal.line(headline(change))
    for each in change.consumers:
        how = f"{each.kind} {relation(change, each.kind, each.use)}"
        print_with_path(terminal, "  ", joined([how, consumer_label(each)], ": "), each.path)
    shown = offset + len(change.consumers)
    if shown < change.total:
        terminal.line("  ", more_label(change.total - shown, f"use --offset {shown}"))
    _print_doubts(terminal, change.doubts)
    for waived in change.waived:
        terminal.line("  ", waiver_text(waived))


def _print_doubts(terminal: Terminal, doubts: Iterable[Gap]) -> None:
    for doubt in doubts:
        terminal.line("  ", styled(f"In doubt, {doubt.reason}", "yellow"), ": ", doubt.subject)
