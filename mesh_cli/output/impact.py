"""What a change reaches, and a backfill's plan."""

from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from lineage_mesh.model.answers import Edge
from lineage_mesh.model.check_wording import short_name
from lineage_mesh.model.impact import (
    Affected,
    AffectedList,
    BackfillPlan,
    BackfillTask,
    Kind,
    SkipReason,
    Use,
    Work,
)
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, mark, more_label, place_label, ref_label, time_label
from mesh_cli.output.paths import path_label
from mesh_cli.output.terminal import Terminal, joined, styled

_OWNERS_SHOWN = 20
_USES = {Use.COPY: "copies", Use.FILTER: "filter only", Use.POSSIBLE: "possibly"}
_WORK = {Work.REPLICATE: "replicate again", Work.REPAIR: "repair by hand"}
_REASONS = {
    SkipReason.OTHER_COLUMNS: "it draws only on columns that were right",
    SkipReason.ENDED_BEFORE: "it had stopped depending on it",
    SkipReason.BEGAN_AFTER: "it began to depend on it later; rebuild it if it read those days",
}


def print_affected(found: AffectedList, is_filtered: bool = False) -> None:
    terminal = Terminal()
    nothing = "nothing that fits the filters" if is_filtered else "nothing"
    terminal.line(styled(f"Reaches {_counts(found.kinds, found.sla) or nothing}.", "bold"))
    tallies = [
        *(("use", _USES[Use(it.name)], it) for it in found.by_use),
        *(("region", it.name, it) for it in found.by_region),
        *(("owner", it.name, it) for it in found.by_owner[:_OWNERS_SHOWN]),
    ]
    terminal.table(
        ("", "", ""), ((styled(by, "dim"), name, _counts(it.kinds, it.sla)) for by, name, it in tallies)
    )
    if len(found.by_owner) > _OWNERS_SHOWN:
        terminal.line(more_label(len(found.by_owner) - _OWNERS_SHOWN))
    for (kind, use), group in groupby(found.affected, lambda it: (it.kind, it.use)):
        terminal.heading(f"{kind.capitalize()}s, {_USES[use]}")
        for each in group:
            print_with_path(terminal, "", consumer_label(each), each.path)
    if found.next_offset is not None:
        terminal.line(more_label(found.total - found.next_offset, f"use --offset {found.next_offset}"))
    print_footer(terminal, found)


def consumer_label(consumer: Affected) -> Text:
    job, asset, read = consumer.job, consumer.asset, None
    name = ref_label(asset) if asset else None
    if job:
        name = joined([styled(job.name, "bold"), place_label(job)], "  ")
        read = (
            styled(f"read {short_name(asset)} at {time_label(consumer.last_read)}", "dim") if asset else None
        )
    return joined([name, _owners(consumer.owners), mark("SLA", "red") if consumer.sla else None, read], "  ")


def print_with_path(terminal: Terminal, indent: str, label: Text, path: Sequence[Edge]) -> None:
    terminal.line(indent, label)
    if path:
        terminal.line(indent, "  ", path_label(path))


def print_backfill(plan: BackfillPlan) -> None:
    terminal = Terminal()
    period = f"from {time_label(plan.since)} to {time_label(plan.until)}"
    work = (
        f"{counted(plan.task_count, 'task')} in {counted(plan.steps, 'step')}"
        if plan.task_count
        else "Nothing to run"
    )
    terminal.line(styled(f"{work}, by the lineage {period}.", "bold"))
    if plan.tasks_by_region:
        regions = (f"{region} {count:,}" for region, count in sorted(plan.tasks_by_region.items()))
        terminal.line(f"Tasks by region: {', '.join(regions)}.")
    for (step, cycle), tasks in groupby(plan.tasks, lambda it: (it.step, it.cycle)):
        terminal.heading(
            f"Step {step}" + (f", cycle {cycle}: these feed one another; run them as one" if cycle else "")
        )
        for task in tasks:
            print_with_path(terminal, "", _task_label(task), task.path)
    if plan.skipped:
        terminal.heading(f"Can be skipped: {counted(plan.skipped_count, 'asset')}")
    for each in plan.skipped:
        print_with_path(terminal, "", joined([ref_label(each.asset), _REASONS[each.reason]], "  "), each.path)
    if plan.next_offset is not None:
        left = sum(max(0, total - plan.next_offset) for total in (plan.task_count, plan.skipped_count))
        terminal.line(more_label(left, f"use --offset {plan.next_offset}"))
    print_footer(terminal, plan)


def _task_label(task: BackfillTask) -> Text:
    outputs = ", ".join(it.name for it in task.outputs)
    what = styled(task.job.name, "bold") if task.job else _WORK[task.work]
    marks = [
        None if task.use == Use.COPY else mark(_USES[task.use]),
        mark(f"rewired {time_label(task.rewired_at)}") if task.rewired_at else None,
    ]
    return joined(
        [styled(task.region, "green"), joined([what, outputs], ": "), _owners(task.owners), *marks], "  "
    )


def _owners(owners: Sequence[str]) -> Text:
    return styled(f"owner {', '.join(owners)}", "cyan") if owners else styled("no owner", "dim")


def _counts(kinds: dict[str, int], sla: int) -> str:
    listed = ", ".join(counted(kinds[kind], kind) for kind in Kind if kind in kinds)
    return f"{listed}; {sla:,} with an SLA" if sla else listed
