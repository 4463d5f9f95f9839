"""Scores, and the gaps that lower them."""

import math
from collections.abc import Sequence

from lineage_mesh.model.quality import JobCounts, Quality, QualityGap, QualityScore
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, more_label, time_label
from mesh_cli.output.terminal import Part, Terminal, styled


def percent(ratio: float | None) -> str:
    """Rounded down, so that 100% means all."""
    return "unknown" if ratio is None else f"{math.floor(round(ratio * 1000, 6)) / 10:g}%"


def jobs_sentence(counts: JobCounts, kind: str) -> str:
    states = {
        "silent": counts.silent,
        "unparsed": counts.unparsed,
        "with unresolved names": counts.unresolved_names,
        "without datasets": counts.no_lineage,
    }
    rest = ", ".join(f"{count:,} {state}" for state, count in states.items() if count)
    verb = "has" if counts.covered == 1 else "have"
    whole = counted(counts.total, f"{kind} job".strip())
    return f"{counts.covered:,} of {whole} {verb} lineage{'; ' * bool(rest)}{rest}."


def print_jobs(terminal: Terminal, score: QualityScore) -> None:
    if score.expected_jobs.total:
        terminal.line(jobs_sentence(score.expected_jobs, "expected"))
    if score.other_jobs.total:
        terminal.line(jobs_sentence(score.other_jobs, "other" * bool(score.expected_jobs.total)))


def print_unlisted(terminal: Terminal, regions: Sequence[QualityScore]) -> None:
    """Without a list, 100% says only that the jobs which report have lineage."""
    names = [str(each.region) for each in regions if each.engine is None and not each.expected_jobs.total]
    if names:
        text = f"No job list is loaded for {', '.join(names)}, so silent jobs do not count"
        terminal.line(styled(f"{text}: see `lineage-mesh jobs load`.", "dim"))


def print_quality(answer: Quality) -> None:
    terminal = Terminal()
    rows = []
    for region in answer.by_region:
        engines = [each for each in answer.by_engine if each.region == region.region]
        rows += [*engines, region] if len(engines) > 1 else engines
    rows += [answer.overall] * (len(answer.by_region) > 1)
    terminal.table(
        ("REGION", "ENGINE", "SCORE", "COVERAGE", "COMPLETENESS", "ACCURACY"), map(_score_row, rows)
    )
    terminal.line(None if rows else "No job has been seen or is expected.")
    print_jobs(terminal, answer.overall)
    print_unlisted(terminal, answer.by_region)
    if answer.findings:
        terminal.line()
    terminal.table(("GAP", "REGION", "ENGINE", "JOB", "OUTPUT", "DETAIL"), map(_gap_row, answer.findings))
    if answer.next_offset is not None:
        terminal.line(more_label(answer.total - answer.next_offset, f"use --offset {answer.next_offset}"))
    print_footer(terminal, answer, f"{counted(answer.total, 'gap')} in the lineage.")


def _score_row(score: QualityScore) -> tuple[Part, ...]:
    def share(ratio: float | None, part: int, whole: int) -> str:
        return f"{percent(ratio)} ({part:,}/{whole:,})" if whole else percent(ratio)

    return (
        styled(score.region or "all", "bold"),
        score.engine or "all",
        percent(score.score),
        share(score.coverage, score.published_runs, score.due_runs),
        share(score.completeness, score.known_columns, score.output_columns),
        share(score.accuracy, score.confirmed_edges, score.checked_edges),
    )


def _gap_row(gap: QualityGap) -> tuple[Part | None, ...]:
    since = f"; last seen {time_label(gap.last_seen)}" if gap.reason == "silent" and gap.last_seen else ""
    names = (styled(gap.job.name, "bold") if gap.job else None, gap.asset.name if gap.asset else None)
    return (styled(gap.reason, "yellow"), gap.region, gap.engine, *names, gap.detail + since)
