"""Sets aside the consumers of a change that are waived, or that the proposal itself rewrites."""

import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.asset_graph import NO_JOB, job_ref
from lineage_mesh.analysis.checks.proposals import Proposal
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Gap, JobRef
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.checks import Waived
from lineage_mesh.model.edges import ASSET, asset_of
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.store.protocol import Hops

_VIEW = ASSET_KINDS.index("view")


class Exemptions:
    """For one change. `origins` are the vertices that it changes: the start, and its replicas."""

    def __init__(self, view: View, traits: Traits, proposal: Proposal, origins: Ints) -> None:
        self._view, self._proposal, self._origins = view, proposal, origins
        assets, column = set(asset_of(origins).tolist()), origins.item(0) & 0xFFFFFFFF
        self._column = column
        self._waivers = [
            it
            for it in traits.waivers
            if not it.sources or (not assets.isdisjoint(it.sources) and it.source_column in (ASSET, column))
        ]
        self.waived: dict[Waived, None] = {}
        self.expired: dict[Gap, None] = {}

    def sift(self, hops: Hops, possible: bool, vertices: Ints) -> Hops:
        view, proposal = self._view, self._proposal
        if not (proposal.redefined or proposal.jobs or (possible and self._waivers)):
            return hops
        sources = vertices.take(hops.owner)
        first = np.flatnonzero(np.isin(sources, self._origins) & (hops.binding < len(view.in_force)))
        targets = asset_of(view.vertices.vertices(hops.neighbour.take(first)))
        writers = view.fold.bindings.writer.values.take(hops.binding.take(first))
        are_views = asset_kinds(view, targets) == _VIEW
        kept = np.ones(len(sources), bool)
        for row, target, writer, is_view in zip(
            *(it.tolist() for it in (first, targets, writers, are_views)), strict=True
        ):
            if self._is_rewritten(writer, target, is_view, sources.item(row) >> 32):
                kept[row] = False
            elif possible:
                kept[row] = not self.is_waived(writer if view.shows_job(writer) else NO_JOB, target)
        return hops.where(kept)

    def _is_rewritten(self, writer: int, target: int, is_view: bool, source: int) -> bool:
        """Whether the proposal replaces this consumer with one that does without what changes."""
        proposal, job = self._proposal, self._view.fold.writers.name[writer]
        is_named = job in proposal.jobs and self._view.shows_job(writer)
        if writer not in proposal.files and not (target in proposal.redefined and (is_view or is_named)):
            return False
        readers = (target, job) if writer in proposal.files else (target,)
        return not any(proposal.reads.may_read(it, source, self._column) for it in readers)

    def is_waived(self, writer: int, target: int | None) -> bool:
        """Of a consumer without column lineage: a job, and what it writes."""
        job: JobRef | None = job_ref(self._view, writer)
        fitting = [it for it in self._waivers if (it.job == job if it.job else it.asset == target)]
        if not fitting:
            return False
        waiver = max(fitting, key=lambda it: it.expires)
        asset = None if waiver.asset is None else self._view.ref(waiver.asset)
        if waiver.is_expired:
            subject = f"that of {waiver.job or asset} ran out at {waiver.expires:%Y-%m-%d %H:%M} UTC"
            self.expired[Gap("expired_waiver", subject)] = None
        else:
            self.waived[
                Waived(job=waiver.job, asset=asset, expires=waiver.expires, reason=waiver.note.reason)
            ] = None
        return not waiver.is_expired
