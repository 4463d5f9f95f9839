"""What to run again, and in which order, after an asset or column was wrong for a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from lineage_mesh.analysis.affected import page_of, refuse_unknown_regions, regions_of
from lineage_mesh.analysis.assemble import asset_kinds, report_conflicts
from lineage_mesh.analysis.asset_graph import NO_JOB, job_ref
from lineage_mesh.analysis.consumers import (
    NONE,
    USES,
    Consumers,
    Rows,
    asset_ranks,
    job_ranks,
    proving,
    stacked,
    strongest,
)
from lineage_mesh.analysis.lookup import find_start
from lineage_mesh.analysis.ordering import strong_groups
from lineage_mesh.analysis.periods import widened
from lineage_mesh.analysis.responsibility import Responsible
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Flags, Ints, distinct, occurring
from lineage_mesh.model.edges import ASSET, asset_of, column_of, vertex
from lineage_mesh.model.impact import BackfillQuestion, BackfillTask, Skipped, SkipReason, Work
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.times import BEGINNING, LATEST, to_datetime

_HOLDS_DATA = np.array([kind not in ("endpoint", "job", "external") for kind in ASSET_KINDS])


def plan_backfill(at_end: View, question: BackfillQuestion, since: int) -> dict[str, Any]:
    """The lists and counts of `BackfillPlan`, from a view of the range's last instant. Owners are today's."""
    until = at_end.snapshot.at
    view = widened(at_end, since, until)
    start = find_start(view, question.start)
    refuse_unknown_regions(view, question.in_region)
    tables = vertex(distinct(asset_of(start.vertices)), ASSET)
    wrong = by_table = _downstream(view, tables, Level.TABLE)
    if start.level == Level.COLUMN:
        wrong = _downstream(view, start.vertices, Level.COLUMN)
    report_conflicts(view, wrong.reached_assets)
    plan = _Plan(wrong, by_table.reach, Traits(at_end.at(LATEST)))
    earlier, ever = (
        _downstream(widened(at_end, BEGINNING, end), tables, Level.TABLE) for end in (until, LATEST)
    )
    if len(ever.reach.edges.source) and not len(earlier.reach.edges.source):
        name = view.ref(asset_of(tables).item(0))
        view.gaps.append(Gap("no_lineage_then", f"all that is known to read {name} was first seen later"))
    skipped_count, skipped = _skipped(wrong, [by_table, earlier, ever], question)

    names, regions = regions_of(view, plan.assets, plan.jobs)
    kept = np.flatnonzero(_in_regions(names, regions, question))
    ranks = asset_ranks(view, plan.assets), job_ranks(view, plan.jobs)
    cycles = plan.cycles(np.lexsort((*ranks, regions, plan.steps)))
    order = kept.take(np.lexsort([it.take(kept) for it in (*ranks, regions, cycles, plan.steps)]))
    page = order[question.offset : question.offset + question.limit]
    counts = np.bincount(regions.take(kept)).tolist()
    return {
        "steps": int(plan.steps.max(initial=0)),
        "cycles": int(cycles.max(initial=0)),
        "task_count": len(kept),
        "tasks_by_region": {names[region]: count for region, count in enumerate(counts) if count},
        "tasks": tuple(plan.describe(page, cycles, question.paths)),
        "skipped_count": skipped_count,
        "skipped": skipped,
        "next_offset": question.next_offset(max(len(kept), skipped_count)),
    }


def _downstream(view: View, start: Ints, level: Level) -> Consumers:
    return Consumers(view, Walk(view, Direction.DOWNSTREAM, level).run(start, None))


def _in_regions(names: list[str], regions: Ints, question: BackfillQuestion) -> Flags:
    return np.array([not question.in_region or it in question.in_region for it in names], bool).take(regions)


def _skipped(
    wrong: Consumers, wider: list[Consumers], question: BackfillQuestion
) -> tuple[int, tuple[Skipped, ...]]:
    """Each of the wider walks reaches more, and stands for one reason."""
    view, parts, known = wrong.view, [], wrong.reached_assets
    for number, found in enumerate(wider):
        assets = asset_of(found.reach.vertex)
        nodes = np.flatnonzero(~np.isin(assets, known) & _HOLDS_DATA.take(asset_kinds(view, assets)))
        depths = found.reach.depth.take(nodes)
        parts.append(Rows.of(number, np.zeros_like(nodes), depths, node=nodes, asset=assets.take(nodes)))
        known = np.concatenate([known, assets])
    rows = stacked(*parts)
    rows = rows.take(_in_regions(*regions_of(view, rows.asset, rows.job), question))
    page = page_of(view, rows, vertex(rows.kind, rows.depth), question)
    skipped = []
    for number, (reason, found) in enumerate(zip(SkipReason, wider, strict=True)):
        part = page.take(page.kind == number)
        paths = found.paths(part) if question.paths else [()] * len(part.kind)
        pairs = zip(part.asset.tolist(), paths, strict=True)
        skipped += [Skipped(asset=view.ref(asset), reason=reason, path=path) for asset, path in pairs]
    return len(rows.kind), tuple(skipped)


class _Plan:
    """A task is a job, or an asset that no known job has filled. Arrays are by task."""

    def __init__(self, wrong: Consumers, by_table: Reach, traits: Traits) -> None:
        self._wrong, self._by_table, self._traits = wrong, by_table, traits
        view, reach = wrong.view, wrong.reach
        self._size = len(view.snapshot.shown_as)
        self._holds_data = _HOLDS_DATA.take(asset_kinds(view, np.arange(self._size)))
        targets, keys = self._keys(reach)
        edges = np.flatnonzero(self._holds_data.take(targets))
        keys = keys.take(edges)
        self._tasks, self._use, _, self._proving = strongest(wrong.proofs, reach, edges, keys)
        self._outputs = _distinct_pairs(keys, targets.take(edges))
        self._makers = _distinct_pairs(keys, reach.edges.maker.take(edges))
        is_job = self._tasks >= self._size
        self.assets = np.where(is_job, NONE, self._tasks)
        self.jobs = np.where(is_job, self._tasks - self._size, NO_JOB)

    @property
    def steps(self) -> Ints:
        return self._order[0]

    def cycles(self, order: Ints) -> Ints:
        """0 for a task in none. They are numbered as they come in `order`."""
        groups = self._order[1]
        in_cycles = groups.take(order)[np.bincount(groups).take(groups.take(order)) > 1]
        firsts = list(dict.fromkeys(in_cycles.tolist()))
        numbers = np.zeros(groups.max(initial=0) + 1, np.int32)
        numbers[firsts] = np.arange(1, len(firsts) + 1)
        return numbers.take(groups)

    def describe(self, page: Ints, cycles: Ints, with_paths: bool) -> Iterator[BackfillTask]:
        view, proofs, keys = self._wrong.view, self._wrong.proofs, self._tasks.take(page).tolist()
        paths = proofs.named(
            [proofs.route_through(proving(self._proving, it)) if with_paths else [] for it in keys]
        )
        owners = Responsible(self._traits, self._wrong).of(self.assets.take(page), self.jobs.take(page))
        for task, key, path, names in zip(page.tolist(), keys, paths, owners, strict=True):
            job, makers = job_ref(view, self.jobs.item(task)), proving(self._makers, key)
            outputs = sorted(map(view.ref, proving(self._outputs, key)), key=str)
            bindings = [maker for maker in makers if maker < len(view.in_force)]
            ends = view.fold.spans.valid_to.values.take(view.snapshot.slot.take(bindings)).tolist()
            yield BackfillTask(
                step=self.steps.item(task),
                cycle=cycles.item(task) or None,
                work=Work.RERUN if job else Work.REPAIR if bindings else Work.REPLICATE,
                region=(job or outputs[0]).region,
                job=job,
                outputs=tuple(outputs),
                owners=names,
                use=USES[self._use.item(task)],
                rewired_at=to_datetime(min(ends)) if job else None,
                path=path,
            )

    def _keys(self, reach: Reach) -> tuple[Ints, Ints]:
        """By edge: its target asset, and the task that it would be part of."""
        targets = asset_of(reach.vertex).astype(np.int32).take(reach.edges.target)
        jobs = self._wrong.maker_jobs.take(reach.edges.maker)
        return targets, np.where(jobs == NO_JOB, targets, self._size + jobs)

    @cached_property
    def _order(self) -> tuple[Ints, Ints]:
        """Steps and groups. A task waits for each affected table that it reads, whatever the columns."""
        reach, count = self._by_table, len(self._tasks)
        is_wrong = np.zeros(self._size, bool)
        is_wrong[self._wrong.reached_assets] = True
        sources = asset_of(reach.vertex).take(reach.edges.source)
        targets, keys = self._keys(reach)
        reads = is_wrong.take(sources) & self._holds_data.take(targets) & np.isin(keys, self._tasks)
        passes = is_wrong.take(sources) & is_wrong.take(targets) & ~self._holds_data.take(targets)
        # Tasks are the first nodes, and assets the rest.
        writing, written = self._tasks.searchsorted(self._outputs[0]), count + self._outputs[1]
        before = np.concatenate([count + sources[reads], count + sources[passes], writing])
        after = np.concatenate([self._tasks.searchsorted(keys[reads]), count + targets[passes], written])
        nodes = occurring(np.concatenate([before, after]), count + self._size)
        before, after = nodes.searchsorted(before), nodes.searchsorted(after)
        groups = strong_groups(len(nodes), before, after)
        return _steps(groups, count, before, after), groups[:count]


def _steps(groups: Ints, tasks: int, before: Ints, after: Ints) -> Ints:
    """By task, the most groups of tasks in a chain that ends with its own."""
    has_task = np.zeros(groups.max(initial=0) + 1, np.int32)
    has_task[groups[:tasks]] = 1
    weights, steps = has_task.tolist(), has_task.tolist()
    later, earlier = _distinct_pairs(groups.take(after), groups.take(before))
    for group, needed in zip(later.tolist(), earlier.tolist(), strict=True):
        if group != needed:
            steps[group] = max(steps[group], steps[needed] + weights[group])
    return np.array(steps, np.int32).take(groups[:tasks])


def _distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """In order."""
    pairs = distinct(vertex(first, second))
    return asset_of(pairs), column_of(pairs)
