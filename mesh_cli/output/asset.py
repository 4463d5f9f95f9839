"""Everything that is known of one asset."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from lineage_mesh.model.answers import AssetDetails, JobSummary, Owner, RunSummary, Tag
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import more_label, ref_label, time_label
from mesh_cli.output.terminal import Part, Terminal, joined, styled

_NULLABLE = {True: "yes", False: "no", None: ""}


def print_asset(details: AssetDetails) -> None:
    terminal = Terminal()
    terminal.line(ref_label(details.asset))
    terminal.table(("", ""), ((styled(name, "dim"), value) for name, value in _overview(details) if value))
    _print_columns(terminal, details)
    _print_identity(terminal, details)
    _print_jobs(terminal, "Written by", details.writers, details.writer_count)
    _print_jobs(terminal, "Read by", details.readers, details.reader_count)
    _print_checks(terminal, details)
    print_footer(terminal, details)


def _overview(details: AssetDetails) -> list[tuple[str, str | None]]:
    statistics = (f"{name} {number:,}" for name, number in sorted(details.statistics.items()))
    return [
        ("Kind", details.kind),
        ("Description", _prose(details.description)),
        ("Global name", details.global_name),
        ("Owners", _owners(details.owners)),
        ("Tags", _tags(tag for tag in details.tags if tag.column is None)),
        ("Statistics", ", ".join(statistics)),
        ("First seen", time_label(details.first_seen)),
        ("Last seen", time_label(details.last_seen)),
        ("Dropped", time_label(details.dropped_at)),
    ]


def _print_columns(terminal: Terminal, details: AssetDetails) -> None:
    tags: dict[str, list[Tag]] = {}
    for tag in details.tags:
        if tag.column is not None:
            tags.setdefault(tag.column.lower(), []).append(tag)
    rows: list[Sequence[Part | None]] = [
        (
            styled(column.name, "cyan"),
            column.type,
            _NULLABLE[column.nullable],
            _tags(tags.pop(column.name.lower(), ())),
            _prose(column.description),
        )
        for column in details.columns
    ]
    rows += [(styled(name, "cyan"), "", "", _tags(tags[name]), "") for name in sorted(tags)]
    _section(terminal, "Columns", ("NAME", "TYPE", "NULLABLE", "TAGS", "DESCRIPTION"), rows)


def _print_identity(terminal: Terminal, details: AssetDetails) -> None:
    names = [
        (
            ref_label(alias),
            ", ".join(sorted({link.evidence for link in details.links if alias in (link.left, link.right)})),
        )
        for alias in details.asset.aliases
    ]
    _section(terminal, "Other names", ("NAME", "EVIDENCE"), names)
    _section(
        terminal, "Copies", ("NAME", "ROLE"), [(ref_label(each.asset), each.role) for each in details.copies]
    )
    _section(terminal, "Same name, not joined", ("",), [(ref_label(each),) for each in details.lookalikes])


def _print_jobs(terminal: Terminal, title: str, jobs: Sequence[JobSummary], total: int) -> None:
    rows = [
        (
            each.job.name,
            each.job.region,
            each.engine,
            _owners(each.owners),
            _outcome(each.last_run),
            ", ".join(each.columns),
        )
        for each in sorted(jobs, key=lambda each: str(each.job))
    ]
    _section(terminal, title, ("JOB", "REGION", "ENGINE", "OWNERS", "LAST RUN", "COLUMNS"), rows)
    if total > len(jobs):
        terminal.line(more_label(total - len(jobs), "only the most recent are listed"))


def _print_checks(terminal: Terminal, details: AssetDetails) -> None:
    rows = [
        (
            check.name,
            check.column,
            styled("passed", "green") if check.success else styled("failed", "red"),
            check.severity,
            time_label(check.time),
        )
        for check in sorted(details.checks, key=lambda check: (check.name, check.column or ""))
    ]
    _section(terminal, "Quality checks", ("CHECK", "COLUMN", "RESULT", "SEVERITY", "TIME"), rows)


def _section(
    terminal: Terminal, title: str, headers: Sequence[str], rows: Sequence[Sequence[Part | None]]
) -> None:
    if rows:
        terminal.heading(title)
        terminal.table(headers, rows)


def _outcome(run: RunSummary | None) -> Text | None:
    if run is None:
        return None
    state = styled(run.state, "red" if run.state in ("failed", "aborted") else "")
    return joined([state, time_label(run.ended or run.started), run.error_class], " ")


def _owners(owners: Iterable[Owner]) -> str:
    return ", ".join(sorted(owner.name for owner in owners))


def _tags(tags: Iterable[Tag]) -> str:
    return ", ".join(sorted(f"{tag.key}={tag.value}" if tag.value else tag.key for tag in tags))


def _prose(text: str | None) -> str:
    return " ".join((text or "").split())
