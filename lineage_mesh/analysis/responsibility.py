"""Whom to tell about an affected asset or job."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from lineage_mesh.analysis.asset_graph import NO_JOB
from lineage_mesh.analysis.consumers import NONE, Consumers
from lineage_mesh.analysis.traits import SLA_TAG, Traits
from lineage_mesh.model.answers import Owner
from lineage_mesh.model.arrays import Ints, occurring
from lineage_mesh.model.edges import ASSET

Names = tuple[str, ...]
_NO_SLA = ("false", "no", "none")


class Responsible:
    """An asset without owners has those of the affected jobs that write it; a job, its outputs'."""

    def __init__(self, traits: Traits, found: Consumers) -> None:
        self._traits = traits
        self._of_assets, self._of_jobs = _Owned(traits.owners), _Owned(traits.job_owners)
        view = found.view
        makers = occurring(found.reach.edges.maker, len(found.maker_jobs))
        makers = makers[found.maker_jobs.take(makers) != NO_JOB]
        self._jobs = found.maker_jobs.take(makers)
        self._outputs = view.snapshot.shown_as.take(view.fold.bindings.output.values.take(makers))

    @cached_property
    def with_sla(self) -> set[int]:
        """Also the assets whose tag `sla` is no deadline, such as `gold`."""
        tagged = (it for it in self._traits.all_tags([SLA_TAG]) if it.value.lower() not in _NO_SLA)
        return {it.asset for it in tagged if it.column == ASSET}.union(self._traits.slas)

    def of(self, assets: Ints, jobs: Ints) -> list[Names]:
        """For rows that have an asset, or else a job."""
        by_asset = _owners(assets[assets != NONE], self._of_assets, self._outputs, self._jobs, self._of_jobs)
        by_job = _owners(jobs[assets == NONE], self._of_jobs, self._jobs, self._outputs, self._of_assets)
        rows = zip(assets.tolist(), jobs.tolist(), strict=True)
        return [by_job.get(job, ()) if asset == NONE else by_asset.get(asset, ()) for asset, job in rows]


class _Owned:
    """Asks about each asset, or each job, once."""

    def __init__(self, ask: Callable[[Iterable[int]], dict[int, tuple[Owner, ...]]]) -> None:
        self._ask = ask
        self._asked: set[int] = set()
        self._names: dict[int, Names] = {}

    def among(self, subjects: Ints) -> dict[int, Names]:
        """Those that have owners."""
        wanted = set(subjects.tolist())
        for subject, owners in self._ask(wanted - self._asked).items():
            if owners:
                self._names[subject] = tuple(sorted({owner.name for owner in owners}))
        self._asked |= wanted
        return {subject: self._names[subject] for subject in wanted & self._names.keys()}


def _owners(subjects: Ints, own: _Owned, near: Ints, far: Ints, borrowed: _Owned) -> dict[int, Names]:
    names = own.among(subjects)
    lacking = np.isin(near, subjects) & ~np.isin(near, list(names))
    others = borrowed.among(far[lacking])
    lacking &= np.isin(far, list(others))
    for subject, other in zip(near[lacking].tolist(), far[lacking].tolist(), strict=True):
        names[subject] = tuple(sorted({*names.get(subject, ()), *others[other]}))
    return names
