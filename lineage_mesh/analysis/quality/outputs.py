"""The outputs of jobs: each is one job's writing of one asset, whichever sources report it."""

import numpy as np

from lineage_mesh.analysis.quality.jobs import Jobs
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.store.fold.bindings import DOUBTED, EMPTY, SCHEMA_UNKNOWN, UNMAPPED


def pair(high: Ints, low: Ints) -> Ints:
    pairs: Ints = high.astype(np.int64) << 32 | low
    return pairs


class Outputs:
    """Rows are the bindings in force, in order of job and asset."""

    def __init__(self, view: View, jobs: Jobs) -> None:
        stored = view.fold.bindings
        bindings = np.flatnonzero(view.in_force)
        job = jobs.of_writer.take(stored.writer.values.take(bindings))
        asset = view.snapshot.shown_as.take(stored.output.values.take(bindings))
        traits = stored.traits.values.take(bindings)
        kept = np.flatnonzero(jobs.counted.take(job) & (traits & (EMPTY | DOUBTED) != EMPTY))
        kept = kept.take(pair(job, asset).take(kept).argsort(kind="stable"))
        self.binding, self.job, self.asset, self.traits = (
            it.take(kept) for it in (bindings, job, asset, traits)
        )
        self.source = jobs.source.take(stored.writer.values.take(self.binding))
        self.key = pair(self.job, self.asset)
        self.is_fed = np.zeros(len(view.snapshot.shown_as), bool)  # by asset
        self.is_fed[asset] = True

    def in_doubt(self) -> Flags:
        """The rows with a part that could not be resolved, unless another source has all of that output."""
        whole = distinct(self.key[self.traits & (DOUBTED | UNMAPPED | SCHEMA_UNKNOWN) == 0])
        doubted: Flags = self.traits & DOUBTED > 0
        doubted[doubted] = ~np.isin(self.key[doubted], whole)
        return doubted
