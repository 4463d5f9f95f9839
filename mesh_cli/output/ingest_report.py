"""What an ingest did."""

from collections.abc import Sequence

from mesh_cli.ingest.report import Finding, Report
from mesh_cli.output.labels import counted, more_label
from mesh_cli.output.terminal import Terminal, joined, styled

_FINDINGS_SHOWN = 100


def print_ingest_report(report: Report) -> None:
    notes = Terminal(stderr=True)
    _print_findings(notes, "skipped", "dim", report.skipped)
    _print_findings(notes, "warning", "yellow", report.warnings)
    _print_findings(notes, "error", "red", report.errors)
    Terminal().line(report_totals(report))


def report_totals(report: Report) -> str:
    accepted = " and ".join(
        counted(number, unit) for unit, number in report.accepted_by_kind.items() if number
    )
    parts = [f"Accepted {accepted or 'nothing'}"]
    if report.duplicates:
        parts[0] += f" ({report.duplicates:,} already known)"
    parts.append(f"rejected {report.rejected:,}")
    if report.unresolved:
        parts.append(f"{report.unresolved:,} partly unresolved")
    if report.failed_queries:
        parts.append(f"left out {report.failed_queries:,} that had failed")
    if report.warnings:
        parts.append(counted(len(report.warnings), "warning"))
    if report.skipped:
        parts.append(f"skipped {counted(len(report.skipped), 'file')}")
    return "; ".join(parts) + "."


def _print_findings(terminal: Terminal, severity: str, style: str, findings: Sequence[Finding]) -> None:
    for finding in findings[:_FINDINGS_SHOWN]:
        place = finding.file if finding.line is None else f"{finding.file}:{finding.line}"
        if finding.document is not None:
            place += f" (document {finding.document})"
        terminal.line(
            joined([styled(severity, style), styled(place, "bold"), finding.field, finding.reason], ": ")
        )
    if len(findings) > _FINDINGS_SHOWN:
        terminal.line(styled(severity, style), ": ", more_label(len(findings) - _FINDINGS_SHOWN))
