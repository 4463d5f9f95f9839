"""Where a column walk loses track of columns and goes on at asset level."""

import heapq

import numpy as np

from lineage_mesh.analysis.doubts import report_doubts, written_as
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import NO_INTS, Ints, concatenate, distinct, occurring
from lineage_mesh.model.edges import UNKNOWN_COLUMNS, asset_of, vertex
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.protocol import Hops

_LISTED_GAPS = 100


class Unknowns:
    """Serves one walk. It is given hops to assets, and leads them to those assets' unknown columns."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._handles: Ints = NO_INTS  # by asset, plus one; many edges end at each
        self._unmapped: list[Ints] = []
        self._crossed: list[Ints] = []

    def give_up(self, hops: Hops) -> Hops:
        """For hops from known columns."""
        return self._redirect(hops, self._unmapped)

    def go_on(self, hops: Hops) -> Hops:
        """For hops from columns that were unknown already."""
        return self._redirect(hops, self._crossed)

    def report(self, direction: Direction, reach: Reach) -> None:
        view = self._view
        unmapped = occurring(concatenate(self._unmapped), len(view.in_force))
        subjects = set(written_as(view, unmapped))
        listed = heapq.nsmallest(_LISTED_GAPS, subjects)
        if len(subjects) > len(listed):
            listed.append(f"{len(subjects) - len(listed)} more")
        view.gaps += [Gap("no_column_lineage", subject) for subject in listed]
        report_doubts(view, direction, reach, concatenate([unmapped, *self._crossed]))

    def _redirect(self, hops: Hops, bindings: list[Ints]) -> Hops:
        if not len(hops.owner):
            return hops
        bindings.append(hops.binding)
        table = self._view.vertices
        if not len(self._handles):
            self._handles = np.zeros(len(self._view.snapshot.shown_as), np.int32)
        assets = asset_of(table.vertices(hops.neighbour))
        if len(new := distinct(assets.compress(self._handles.take(assets) == 0))):
            self._handles[new] = table.handles(vertex(new, UNKNOWN_COLUMNS), stored=False) + 1
        return hops._replace(neighbour=self._handles.take(assets) - 1)
