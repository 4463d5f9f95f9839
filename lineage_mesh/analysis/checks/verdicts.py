"""Finds each change's consumers. The nearest decide the verdict; the rest show how far the harm goes."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from lineage_mesh.analysis.affected import described, page_of, regions_of
from lineage_mesh.analysis.assemble import report_conflicts
from lineage_mesh.analysis.asset_graph import job_ref
from lineage_mesh.analysis.checks.exemptions import Exemptions
from lineage_mesh.analysis.checks.proposals import Change, Proposal
from lineage_mesh.analysis.consumers import KINDS, USES, Consumers, Rows, stacked
from lineage_mesh.analysis.proofs import COPY, POSSIBLE
from lineage_mesh.analysis.readers import Readers
from lineage_mesh.analysis.responsibility import Responsible
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View, one_region
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.model.answers import Gap, Summary
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.checks import CheckedChange, CheckQuestion, CheckReport, ConsumerCount, Verdict, worst
from lineage_mesh.model.edges import UNKNOWN_COLUMNS, asset_of, column_of, vertex
from lineage_mesh.model.impact import Kind
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.type_changes import TypeChange

# Once a proposal's walks have met this many, later changes list only their nearest consumers.
EDGE_BUDGET = 4_000_000
_LISTED_DOUBTS = 20
_RANKS = np.array([{Kind.COLUMN: 0, Kind.JOB: 1}.get(kind, 2 + number) for number, kind in enumerate(KINDS)])
# Each change answers for these gaps by itself, and a waiver may. Any other rules out "safe".
_GAPS_OF_CHANGES = ("no_column_lineage", "unresolved_sql", "unknown_column", "unknown_time_zone")


def judge(view: View, proposal: Proposal, question: CheckQuestion) -> dict[str, Any]:
    """The arguments of `conclude`."""
    traits, checked, edges = Traits(view), [], 0
    readers = Readers(view, traits)
    for change in proposal.changes:
        plain = CheckedChange(
            action=change.action,
            subject=change.subject,
            to=change.to,
            old_type=change.old_type,
            origin=change.origin,
            verdict=Verdict.SAFE,
        )
        if change.retyping <= TypeChange.WIDENED:
            checked.append(replace(plain, compatible=True))
            continue
        trial = _Trial(view, traits, readers, proposal, change, question.depth if edges < EDGE_BUDGET else 1)
        edges += len(trial.found.reach.edges.source)
        checked.append(replace(plain, **trial.verdict(), **trial.listing(question)))
    return {"changes": checked, "doubts": proposal.doubts, "new_tables": proposal.new_tables}


def conclude(
    summary: Summary,
    question: CheckQuestion,
    changes: list[CheckedChange],
    doubts: list[Gap],
    new_tables: list[str],
) -> CheckReport:
    doubts = [gap for gap in summary.gaps if gap.reason not in _GAPS_OF_CHANGES] + doubts
    if summary.scope != "global" and not question.local:
        doubts.insert(0, one_region(summary.scope.partition(":")[2]))
    best = Verdict.CANNOT_TELL if doubts else Verdict.SAFE
    changes = [replace(it, verdict=worst([best, it.verdict])) for it in changes]
    return CheckReport(
        scope=summary.scope,
        complete=summary.complete,
        gaps=summary.gaps,
        regions=summary.regions,
        verdict=worst([best, *(it.verdict for it in changes)]),
        doubts=tuple(dict.fromkeys(doubts)),
        changes=tuple(changes),
        new_tables=tuple(new_tables),
        next_offset=question.next_offset(max((it.total for it in changes), default=0)),
    )


def _with_replicas(view: View, vertices: Ints) -> tuple[Ints, int]:
    """A replica follows its primary, so it is no consumer. Also gives the hops to the last one."""
    hops = 0
    while True:
        copies = view.vertices.vertices(view.replication(vertices, Direction.DOWNSTREAM).neighbour)
        if np.isin(copies, vertices).all():
            return vertices, hops
        vertices, hops = distinct(np.concatenate([vertices, copies])), hops + 1


class _Trial:
    def __init__(
        self,
        view: View,
        traits: Traits,
        readers: Readers,
        proposal: Proposal,
        change: Change,
        depth: int | None,
    ) -> None:
        self._view, self._traits, self._change, self._depth = view, traits, change, depth
        origins, hops = _with_replicas(view, change.start.vertices)
        self._exempt = Exemptions(view, traits, proposal, origins)
        walk = Walk(view, Direction.DOWNSTREAM, change.start.level, sift=self._exempt.sift)
        self.found = Consumers(view, reach := walk.run(change.start.vertices, depth and depth + hops))
        self._is_origin = np.isin(reach.vertex, origins)
        self._origin_assets = asset_of(origins)
        self._is_first = self._is_origin.take(reach.edges.source) & (reach.edges.maker < len(view.in_force))
        report_conflicts(view, self.found.reached_assets)
        self._near_readers, self._readers = self._find_readers(readers)

    def verdict(self) -> dict[str, Any]:
        change, is_possible = self._change, self.found.reach.edges.possible > 0
        doubts = [*self._opaque(self._is_first & is_possible), *self._exempt.expired]
        if column_of(change.start.vertices)[0] == UNKNOWN_COLUMNS:
            doubts.insert(0, Gap("unknown_column", "nothing is known of it, nor that it does not exist"))
        is_read = (self._is_first & ~is_possible).any() or (self._near_readers.use != POSSIBLE).any()
        if is_read and change.retyping == TypeChange.UNKNOWN:
            doubts.insert(0, Gap("unknown_type", "its present type is not known well enough to compare"))
        breaks = is_read and change.retyping == TypeChange.INCOMPATIBLE
        return {
            "verdict": Verdict.BREAKS if breaks else Verdict.CANNOT_TELL if doubts else Verdict.SAFE,
            "doubts": tuple(doubts),
            "waived": tuple(sorted(self._exempt.waived, key=lambda it: str(it.job or it.asset))),
        }

    def listing(self, question: CheckQuestion) -> dict[str, Any]:
        found, rows = self.found, self._rows()
        order = vertex(rows.use == POSSIBLE, rows.depth) << 8 | rows.use << 4 | _RANKS.take(rows.kind)
        page = page_of(self._view, rows, order, question)
        names, regions = regions_of(self._view, rows.asset, rows.job)
        cells = np.bincount((regions * len(USES) + rows.use) * len(KINDS) + rows.kind)
        counts = []
        for cell in np.flatnonzero(cells).tolist():
            region, use = divmod(cell // len(KINDS), len(USES))
            counts.append(ConsumerCount(KINDS[cell % len(KINDS)], USES[use], names[region], cells.item(cell)))
        counts.sort(key=lambda it: (USES.index(it.use), _RANKS[KINDS.index(it.kind)]))
        return {
            "depth": self._depth,
            "total": len(order),
            "counts": tuple(counts),
            "consumers": tuple(described(found, Responsible(self._traits, found), page, found.paths(page))),
        }

    def _rows(self) -> Rows:
        """Nothing twice: a copied column stands for its table and its job."""
        found, edges = self.found, self.found.reach.edges
        columns = found.columns((found.proofs.use == COPY) & ~self._is_origin)
        assets = found.assets()
        assets = assets.take(~np.isin(assets.asset, np.concatenate([columns.asset, self._origin_assets])))
        jobs = self._is_first
        if self._change.start.level == Level.COLUMN:
            is_copying = found.proofs.edge_use == COPY
            holds_it = (found.proofs.use.take(edges.source) == COPY) | self._is_first
            jobs = (holds_it & ~is_copying) | (self._is_first & self._is_origin.take(edges.target))
        return stacked(columns, found.jobs(jobs), assets, self._readers)

    def _find_readers(self, readers: Readers) -> tuple[Rows, Rows]:
        """Those of the changed asset and its replicas, and all."""
        found, changed = self.found, set(self._origin_assets.tolist())
        assets = distinct(self._origin_assets) if self._depth == 1 else found.reached_assets
        is_of_column = self._change.start.level == Level.COLUMN
        readings = [
            it
            for it in readers.of(assets)
            if not (
                is_of_column
                and it.asset in changed
                and not it.columns
                and self._exempt.is_waived(it.job, None)
            )
        ]
        near = found.readers([it for it in readings if it.asset in changed])
        return near.take(self._is_origin.take(near.node) | (near.use == POSSIBLE)), found.readers(readings)

    def _opaque(self, edges: Flags) -> list[Gap]:
        view, found = self._view, self.found
        jobs = found.maker_jobs.take(found.reach.edges.maker[edges]).tolist()
        targets = asset_of(found.reach.vertex.take(found.reach.edges.target[edges])).tolist()
        names = {
            str(job_ref(view, job) or view.ref(target)) for job, target in zip(jobs, targets, strict=True)
        }
        vague = self._near_readers.job[self._near_readers.use == POSSIBLE]
        listed = sorted(names.union(str(job_ref(view, job)) for job in vague.tolist()))
        if len(listed) > _LISTED_DOUBTS:
            listed[_LISTED_DOUBTS:] = [f"{len(listed) - _LISTED_DOUBTS:,} more"]
        return [Gap("no_column_lineage", name) for name in listed]
