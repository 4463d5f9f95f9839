"""What every answer ends with: its scope, each region's freshness, and its gaps."""

from collections.abc import Sequence

from rich.text import Text

from lineage_mesh.model.answers import Gap, RegionStatus, Summary
from mesh_cli.output.labels import counted, duration_label, more_label, time_label
from mesh_cli.output.terminal import Terminal, joined, styled

_GAPS_SHOWN = 20


def print_footer(terminal: Terminal, summary: Summary, totals: str = "") -> None:
    terminal.line()
    scope = f"Scope: {summary.scope}{', complete' if summary.complete else ''}."
    regions = joined(map(_freshness, sorted(summary.regions, key=lambda each: each.region)), ", ")
    terminal.line(joined([totals, styled(scope, "dim"), regions and styled("Lag:", "dim"), regions], " "))
    print_gaps(terminal, summary.gaps)


def print_gaps(terminal: Terminal, gaps: Sequence[Gap]) -> None:
    if not gaps:
        return
    terminal.line(styled(f"Incomplete, with {counted(len(gaps), 'gap')}:", "yellow"))
    for gap in sorted(gaps)[:_GAPS_SHOWN]:
        terminal.line("  ", styled(gap.reason, "yellow"), ": ", gap.subject)
    if len(gaps) > _GAPS_SHOWN:
        terminal.line("  ", more_label(len(gaps) - _GAPS_SHOWN))


def _freshness(region: RegionStatus) -> Text:
    if region.missing:
        return styled(f"{region.region} missing", "red")
    lag = f"{region.region} {duration_label(region.lag_seconds)}"
    if region.as_of:
        return styled(f"{lag} (stale), {region.region} as of {time_label(region.as_of)}", "red")
    return styled(f"{lag} (stale)", "red") if region.stale else styled(lag, "dim")
