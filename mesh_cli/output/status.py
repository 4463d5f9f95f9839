"""A server's view of the mesh."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.text import Text

from lineage_mesh.model.answers import CatalogStatus, Gap, RegionStatus, Status
from lineage_mesh.model.quality import Quality, QualityScore
from mesh_cli.output.footer import print_gaps
from mesh_cli.output.labels import duration_label, more_label, time_label
from mesh_cli.output.quality import percent, print_jobs, print_unlisted
from mesh_cli.output.terminal import Terminal, styled

_PROBLEMS_OF_A_KIND = 3
_RECENT_SECONDS = 60


def print_status(status: Status, problems: Sequence[Gap], quality: Quality | None) -> None:
    terminal = Terminal()
    scores = {each.region: each for each in quality.by_region} if quality else {}
    server = styled(f"{status.role} {status.version}", "bold")
    terminal.line(server, f"  scope: {status.scope}  store: {status.store}  bus: {status.bus}")
    terminal.line()
    if not status.regions:
        terminal.line("No region has been heard from.")
    terminal.table(
        ("REGION", "STATE", "LAG", "POSITION", "BEHIND", "LOGS", "COVERAGE", "COMPLETENESS", "ACCURACY"),
        (
            (
                styled(region.region, "bold"),
                _state(region),
                "-" if region.missing else duration_label(region.lag_seconds),
                f"{region.position:,}",
                f"{sum(log.head - log.position for log in region.logs):,}",
                f"{region.log_count or len(region.logs):,}",
                *_ratios(scores.get(region.region)),
            )
            for region in sorted(status.regions, key=lambda each: each.region)
        ),
    )
    print_catalogs(terminal, status.catalogs)
    terminal.line()
    _print_coverage(terminal, quality)
    print_gaps(terminal, [gap for gap in status.gaps if gap not in problems])
    terminal.line(styled("Problems:", "red") if problems else "No problems need an operator.")
    for reason, group in groupby(sorted(problems), lambda problem: problem.reason):
        alike = list(group)
        for problem in alike[:_PROBLEMS_OF_A_KIND]:
            terminal.line("  ", styled(reason, "red"), ": ", problem.subject)
        if len(alike) > _PROBLEMS_OF_A_KIND:
            terminal.line("  ", styled(reason, "red"), ": ", more_label(len(alike) - _PROBLEMS_OF_A_KIND))
    if problems:
        terminal.line(styled("`lineage-mesh doctor` says what to do about them.", "dim"))


def _ratios(score: QualityScore | None) -> Iterable[str | None]:
    return map(percent, (score.coverage, score.completeness, score.accuracy)) if score else [None] * 3


def _print_coverage(terminal: Terminal, quality: Quality | None) -> None:
    if quality is None or quality.age_seconds is None:
        terminal.line("Coverage is not known yet; `lineage-mesh quality` waits for it.")
    elif quality.by_region:
        print_jobs(terminal, quality.overall)
        print_unlisted(terminal, quality.by_region)
        if quality.age_seconds > _RECENT_SECONDS:
            terminal.line(styled(f"These figures are {duration_label(quality.age_seconds)} old.", "dim"))


def print_catalogs(terminal: Terminal, catalogs: Sequence[CatalogStatus]) -> None:
    if catalogs:
        terminal.line()
    terminal.table(
        ("CATALOG", "REGION", "TYPE", "ASKED BY", "STATE", "ANSWER'S AGE", "TABLES"),
        (
            (
                styled(each.name, "bold"),
                each.region,
                each.type,
                each.asked_by,
                styled("failing", "red") if each.failure else styled("up", "green"),
                "none yet" if each.age_seconds is None else duration_label(each.age_seconds),
                f"{each.tables:,}",
            )
            for each in catalogs
        ),
    )


def _state(region: RegionStatus) -> Text:
    if region.missing:
        return styled("missing", "red")
    if region.as_of:
        return styled(f"stale, as of {time_label(region.as_of)}", "red")
    return styled("stale", "red") if region.stale else styled("fresh", "green")
