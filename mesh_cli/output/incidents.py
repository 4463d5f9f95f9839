"""A diagnosis, as text."""

from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from lineage_mesh.model.answers import Edge
from lineage_mesh.model.changes import Change
from lineage_mesh.model.incidents import Diagnosis, RootCause
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, mark, ref_label
from mesh_cli.output.slas import (
    job_name,
    minute_label,
    owners_label,
    print_stages,
    promise_label,
    short_label,
    stage_state,
    state_label,
)
from mesh_cli.output.terminal import Part, Terminal, joined, styled


def print_diagnosis(answer: Diagnosis) -> None:
    terminal, counts = Terminal(), answer.counts
    _print_head(terminal, answer)
    is_late = answer.state in ("waiting", "late", "failed")
    # With outputs, the question is about wrong data, whatever is late today.
    is_of_values = answer.outputs_since and not any(it.blocking for it in answer.causes[:1])
    if not is_of_values and (is_late or (answer.sla and answer.sla.state != "met")):
        terminal.heading("Blocking chain" if is_late else "Critical path")
        print_stages(terminal, answer.chain)
    if answer.causes:
        terminal.heading("Causes, the likeliest first")
    for cause in answer.causes:
        _print_cause(terminal, cause)
    _print_knock_ons(terminal, answer)
    if answer.changes:
        terminal.heading("Changes upstream, in order")
        terminal.table(_CHANGE_HEADERS, map(_change_row, answer.changes))
    if answer.hops and (answer.kind == "endpoint" or answer.outputs_since):
        _print_hops(terminal, answer)
    _print_outputs(terminal, answer)
    if answer.kind == "endpoint":
        _print_readers(terminal, answer)
    terminal.line()
    for note in answer.notes:
        terminal.line(styled(note, "dim"))
    if answer.next_offset is not None:
        terminal.line(styled(f"There is more; use --offset {answer.next_offset}", "yellow"))
    searched = f"{minute_label(answer.searched_from)} to {minute_label(answer.searched_to)}"
    totals = (
        counted(counts.causes, "cause"),
        f"{counted(counts.changes, 'change')} from {searched}",
        counts.knock_ons
        and f"{counted(counts.knock_ons, 'knock-on')} with {counted(counts.slas_at_risk, 'SLA')}",
        counts.outputs and counted(counts.outputs, "output"),
        counts.other_endpoints and counted(counts.other_endpoints, "other endpoint"),
    )
    print_footer(terminal, answer, f"{', '.join(str(it) for it in totals if it)}. Times are UTC.")


def _print_head(terminal: Terminal, answer: Diagnosis) -> None:
    terminal.line(ref_label(answer.asset))
    terminal.line(styled(answer.finding, "bold"))
    times = (("landed", answer.landed), ("expected", answer.expected))
    told = [f"{what} {minute_label(time)}" for what, time in times if time]
    terminal.line(f"At {minute_label(answer.time)}: ", joined([state_label(answer.state), *told], ", "), ".")
    if sla := answer.sla:
        terminal.line(f"SLA {promise_label(sla)}: ", state_label(sla.state), f"; {sla.reason}.")


def _print_cause(terminal: Terminal, cause: RootCause) -> None:
    is_of_run = cause.job is not None and not (cause.change or cause.check)
    subject = (
        styled(f"{cause.job.name} ({cause.job.region})", "bold")
        if cause.job and is_of_run
        else short_label(cause.asset)
    )
    marks = {
        "blocking": cause.blocking,
        "incompatible": cause.change and cause.change.incompatible,
        "uncertain": cause.uncertain,
    }
    more = (
        styled(f"(and {counted(cause.change_count - 1, 'more change')})", "dim")
        if cause.change_count > 1
        else None
    )
    head: list[Part | None] = [f"{cause.rank}.", minute_label(cause.time), subject, cause.what, more]
    terminal.line(joined([*head, *(mark(name) for name, is_set in marks.items() if is_set)], " "))
    details = (
        cause.error_class,
        f"job {cause.job.name}" if cause.job and not is_of_run else None,
        cause.run and f"run {cause.run}",
        f"owner {owners_label(cause.owners)}" if cause.owners else "no known owner",
    )
    terminal.line("   ", joined(details, ", "))
    if cause.path:
        terminal.line("   ", styled(_path_label(cause.path), "dim"))


def _path_label(path: Sequence[Edge]) -> str:
    refs = [path[0].source, *(edge.target for edge in path)]
    return " -> ".join(ref.name if ref.column is None else f"{ref.name}.{ref.column}" for ref in refs)


def _print_knock_ons(terminal: Terminal, answer: Diagnosis) -> None:
    for rank, group in groupby(answer.knock_ons, lambda it: it.cause):
        terminal.heading(f"Knock-ons of cause {rank}")
        terminal.table(
            ("Asset", "State", "SLA", "Deadline", "Expected", "Owner"),
            (
                (
                    short_label(it.stage.asset),
                    stage_state(it.stage),
                    it.sla and state_label(it.sla),
                    *map(minute_label, (it.deadline, it.stage.expected)),
                    owners_label(it.stage.owners),
                )
                for it in group
            ),
        )


_CHANGE_HEADERS = ("Time", "Change", "Of", "From", "Before", "After", "Job")


def _change_row(change: Change) -> tuple[Part | None, ...]:
    kind = styled(change.kind.replace("_", " "), "red" if change.incompatible else "")
    ends = [
        short_label(it) if it else None for it in (change.asset, change.edge.source if change.edge else None)
    ]
    return minute_label(change.time), kind, *ends, change.before, change.after, job_name(change.job)


def _print_hops(terminal: Terminal, answer: Diagnosis) -> None:
    terminal.heading("Back to the source")
    terminal.table(
        ("Asset", "Takes from", "By", "Last seen", "Spans"),
        (
            (
                short_label(it.target),
                short_label(it.source),
                _means(it),
                minute_label(it.last_seen),
                f"{it.count:,}" if it.count else None,
            )
            for it in reversed(answer.hops)
        ),
    )
    if answer.source_owners:
        terminal.line(f"Owner of the source: {owners_label(answer.source_owners)}")
    if change := answer.latest_change:
        terminal.heading("Latest change on that path")
        terminal.table(_CHANGE_HEADERS, [_change_row(change)])
    elif answer.kind == "endpoint":
        terminal.line("Nothing on that path has changed since it was first seen.")


def _means(edge: Edge) -> Text:
    if edge.kind not in ("direct", "indirect"):
        return styled(edge.kind)
    if edge.count:
        return styled("write" if edge.source.namespace.startswith("service://") else "read")
    return styled(f"job {edge.job.name}" if edge.job else edge.kind)


def _print_outputs(terminal: Terminal, answer: Diagnosis) -> None:
    if not answer.outputs:
        return
    cause = f"cause {answer.outputs_cause}, " if answer.outputs_cause else ""
    terminal.heading(f"Built since {cause}{minute_label(answer.outputs_since)}")
    terminal.table(
        ("Asset", "Kind", "Last built", "Job", "Owner"),
        (
            (
                short_label(it.asset),
                it.kind,
                minute_label(it.built) or "no batch runs",
                job_name(it.job),
                owners_label(it.owners),
            )
            for it in answer.outputs
        ),
    )


def _print_readers(terminal: Terminal, answer: Diagnosis) -> None:
    terminal.heading("Other endpoints that read the same data")
    if not answer.counts.other_endpoints:
        terminal.line("None has been seen.")
    terminal.table(
        ("Endpoint", "Service", "Path", "Last seen", "Spans", "Owner"),
        (
            (
                short_label(it.endpoint),
                it.endpoint.namespace.removeprefix("service://"),
                _path_label(it.path),
                minute_label(it.path[-1].last_seen),
                f"{it.path[-1].count:,}" if it.path[-1].count else None,
                owners_label(it.owners),
            )
            for it in answer.other_endpoints
        ),
    )
