"""Assets that nothing uses, in an order in which they can go, and what they cost."""

from typing import Any

import numpy as np

from lineage_mesh.analysis.asset_graph import NO_JOB
from lineage_mesh.analysis.ordering import Adjacency, dependency_order, reached_from
from lineage_mesh.analysis.run_history import WRITING, RunHistory
from lineage_mesh.analysis.usage.doubts import Doubt, Doubts, Horizon
from lineage_mesh.analysis.usage.naming import first_refs, flagged, name_ranks, owner_names, spelled
from lineage_mesh.analysis.usage.reads import JOB, Reads, highest
from lineage_mesh.analysis.usage.stored import checks_among, latest_figures
from lineage_mesh.model.answers import JobRef
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.facts import Role
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.times import SECOND, to_datetime
from lineage_mesh.model.usage import (
    CleanupDoubt,
    CleanupList,
    CleanupQuestion,
    DoubtReason,
    UnusedAsset,
    UnusedTotals,
    UnusedWriter,
)


class _Costs:
    """Of some assets in the period. `asset` and `job` are all the pairs of an output and its job."""

    def __init__(self, reads: Reads, assets: Ints) -> None:
        graph, seen, history = reads.graph, reads.sighted, RunHistory(reads.view, reads.db)
        recent = np.isin(seen.role, WRITING) & (seen.last >= reads.since)
        outputs = np.concatenate([seen.asset[recent], graph.target]).astype(np.int64)
        jobs = np.concatenate([reads.jobs.take(seen.writer[recent]), graph.job])
        pairs = distinct((outputs << 32 | jobs)[(jobs != NO_JOB) & reads.is_live.take(outputs)])
        self.asset, self.job = pairs >> 32, pairs & 0xFFFFFFFF

        has_run = reads.runs.finished + reads.runs.open > 0
        writers = np.flatnonzero(has_run & np.isin(reads.jobs, self.job[np.isin(self.asset, assets)]))
        times, micros = history.run_time(writers, reads.since), np.zeros(len(reads.jobs), np.int64)
        micros[list(times)] = list(times.values())
        shares = reads.of_jobs(micros).take(self.job) / np.bincount(self.job).take(self.job)
        self.seconds = np.bincount(self.asset, shares / SECOND, graph.size)
        self.sizes = latest_figures(reads, assets, "bytes")
        self.written = history.written(np.array(list(self.sizes), np.int32), "bytes", reads.since)

    def totals(self, assets: Ints) -> UnusedTotals:
        sized = self.sizes.keys() & assets.tolist()
        return UnusedTotals(
            assets=len(assets),
            run_seconds=round(float(self.seconds.take(assets).sum()), 3),
            bytes=_capped(sum(self.sizes[asset] for asset in sized)),
            bytes_written=_capped(sum(self.written.get(asset, 0) for asset in sized)),
            unsized=len(assets) - len(sized),
        )


class _Unused:
    def __init__(self, reads: Reads, question: CleanupQuestion, horizon: Horizon, wanted: Flags) -> None:
        self._reads, self._listed, graph = reads, question.listed, reads.graph
        self._active = active = graph.where(reads.edge_is_active & (graph.source != graph.target))
        self._feeding = graph.where(
            reads.edge_is_active & ~reads.edge_has_ended & (graph.source != graph.target)
        )
        checks = checks_among(reads, reads.is_final & (reads.kind == JOB))
        is_end = flagged(graph.size, reads.asset[reads.is_final & ~checks]) | (
            reads.is_live & ~reads.is_stored
        )
        is_used = reached_from(is_end, active.target, active.source) >= 0
        is_candidate = reads.is_live & ~is_used
        self.doubts = self._doubts(is_used, is_candidate, checks, question, horizon)
        self.is_doubted = np.logical_or.reduce([doubt.assets for doubt in self.doubts])
        self._can_go = is_candidate & ~self.is_doubted
        self.steps = self._steps(self._can_go | graph.dropped & ~is_used)
        self.assets = np.flatnonzero(is_candidate & wanted)
        self.costs = costs = _Costs(reads, self.assets)
        self._writers = Adjacency(graph.size, costs.asset)
        self._must_stay = flagged(len(reads.jobs), costs.job[~self._can_go.take(costs.asset)])
        # A job that makes nothing from an asset is a use of it, so it has more to do than write its outputs.
        self._must_stay[reads.job[reads.is_final & ~checks & (reads.job != NO_JOB)]] = True
        self._last_read = highest(graph.size, reads.asset, reads.last)
        written = reads.sighted.role == Role.WRITE
        self._last_written = highest(graph.size, reads.sighted.asset[written], reads.sighted.last[written])

    def _doubts(
        self, is_used: Flags, is_candidate: Flags, checks: Flags, question: CleanupQuestion, horizon: Horizon
    ) -> list[Doubt]:
        found = Doubts(self._reads, is_used).every(horizon, checks)
        doubts = [
            it._replace(assets=it.assets & is_candidate) for it in found if it.reason not in question.accept
        ]
        has_own = flagged(len(is_used), [])
        for doubt in doubts:
            has_own |= doubt.assets
        origin = reached_from(has_own, self._active.target, self._active.source)

        def detail(asset: int) -> str:
            return f"it feeds {spelled(self._reads.view, origin.item(asset))}"

        return [*doubts, Doubt(DoubtReason.FEEDS_DOUBTFUL, is_candidate & ~has_own & (origin >= 0), detail)]

    def _steps(self, goes: Flags) -> Ints:
        """Dropped assets keep a chain together, and take no step themselves."""
        graph = self._reads.graph
        within = graph.where(goes.take(graph.source) & goes.take(graph.target))
        steps = np.zeros(graph.size, np.int64)
        if self._can_go.any():
            layers = dependency_order(graph.size, within.target, within.source).layer
            steps[self._can_go] = 1 + np.unique(layers[self._can_go], return_inverse=True)[1]
        return steps

    def entries(self, assets: list[int]) -> tuple[UnusedAsset, ...]:
        owners = self._reads.traits.owners(assets)
        return tuple(self._entry(asset, owner_names(owners[asset])) for asset in assets)

    def _entry(self, asset: int, owners: tuple[str, ...]) -> UnusedAsset:
        view, costs = self._reads.view, self.costs
        view.check_cancelled()
        feeds = distinct(self._feeding.target.take(self._feeding.out_of.of(asset)))
        jobs = {view.fold.writers.key(job): job for job in costs.job.take(self._writers.of(asset)).tolist()}
        return UnusedAsset(
            asset=view.ref(asset),
            kind=ASSET_KINDS[self._reads.kinds[asset]],
            step=self.steps.item(asset) or None,
            owners=owners,
            feeds=first_refs(view, feeds, self._listed),
            feed_count=len(feeds),
            writers=tuple(
                UnusedWriter(JobRef(*key), not self._must_stay[jobs[key]])
                for key in sorted(jobs)[: self._listed]
            ),
            writer_count=len(jobs),
            last_read=to_datetime(self._last_read.item(asset)),
            last_written=to_datetime(self._last_written.item(asset)),
            run_seconds=round(float(costs.seconds[asset]), 3),
            bytes=costs.sizes.get(asset),
            bytes_written=_capped(costs.written.get(asset, 0)),
            doubts=tuple(
                CleanupDoubt(reason, detail if isinstance(detail, str) else detail(asset))
                for reason, assets, detail in self.doubts
                if assets[asset]
            ),
        )


def unused(reads: Reads, question: CleanupQuestion, horizon: Horizon, wanted: Flags) -> dict[str, Any]:
    found = _Unused(reads, question, horizon, wanted)
    assets, costs = found.assets, found.costs
    sizes = np.zeros(len(wanted), np.int64)
    sizes[list(costs.sizes)] = list(costs.sizes.values())
    keys = (name_ranks(reads.view, assets), -sizes, -costs.seconds.round(3), found.steps)
    assets = assets.take(np.lexsort([key.take(assets) for key in keys]))
    is_doubted = found.is_doubted.take(assets)
    fields: dict[str, Any] = {}
    for name, listed in (
        (CleanupList.UNUSED, assets[~is_doubted]),
        (CleanupList.CANNOT_TELL, assets[is_doubted]),
    ):
        if question.wants(name):
            fields[str(name)] = found.entries(list(question.page(listed.tolist())))
            fields[f"{name}_totals"] = costs.totals(listed)
    by_reason: dict[str, Flags] = {}
    for doubt in found.doubts:
        by_reason[str(doubt.reason)] = doubt.assets.take(assets) | by_reason.get(doubt.reason, False)
    return fields | {"doubt_counts": {reason: int(it.sum()) for reason, it in by_reason.items() if it.any()}}


def _capped(total: int) -> int:
    """A sum of reported figures can pass what a message holds."""
    return min(total, 2**63 - 1)
