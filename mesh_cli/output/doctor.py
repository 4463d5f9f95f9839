"""What doctor has found."""

from collections import Counter
from collections.abc import Sequence

from mesh_cli.doctor.findings import Result, Verdict
from mesh_cli.output.labels import counted
from mesh_cli.output.terminal import Terminal, styled

_STYLES = {Verdict.OK: "green", Verdict.SKIPPED: "dim", Verdict.WARNING: "yellow", Verdict.FAILED: "bold red"}


def print_results(results: Sequence[Result]) -> None:
    terminal = Terminal()
    width = max(len(each.check) for each in results)
    for each in results:
        status = styled(f"{each.status:9}", _STYLES[each.status])
        terminal.line(status, styled(f"{each.check:{width}}  ", "bold"), each.message)
        if each.fix:
            terminal.line(" " * (11 + width), styled("Fix: ", "cyan"), each.fix)
    counts = Counter(each.status for each in results)
    terminal.line()
    terminal.line(
        f"{counts[Verdict.OK]} ok, {counts[Verdict.FAILED]} failed, "
        f"{counted(counts[Verdict.WARNING], 'warning')}, {counts[Verdict.SKIPPED]} skipped."
    )
