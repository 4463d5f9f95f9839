"""What stops a tag: an operator's block, or masking that an operator has approved."""

import re
from collections import defaultdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints, join, occurring
from lineage_mesh.model.edges import ASSET, Label, asset_of, column_of, vertex
from lineage_mesh.model.traits import Masking
from lineage_mesh.store.fold.subjects import writers_of
from lineage_mesh.store.protocol import Hops

NO_BARRIER = -1


class Barrier(NamedTuple):
    kind: str
    annotation: str


class Barriers:
    """Those for one tag. Each is known by its index in `all`."""

    def __init__(self, view: View, traits: Traits, tag: str) -> None:
        self._view = view
        blocks = sorted((it for it in traits.blocks if it.tag in ("", tag)), key=lambda it: it[:2])
        self._blocked = np.array([it.asset << 32 | it.column for it in blocks], np.int64)
        maskings = [it for it in traits.maskings if it.tag in ("", tag)]
        self.all = [
            *(Barrier("block", it.note.id) for it in blocks),
            *(Barrier("masking", it.note.id) for it in maskings),
        ]
        self._approvals: dict[str, list[tuple[int, Masking]]] = defaultdict(list)  # by function
        for number, masking in enumerate(maskings, len(blocks)):
            self._approvals[masking.function].append((number, masking))

    def blocking(self, vertices: Ints) -> Ints:
        """By vertex, the block on it or on its asset."""
        found = np.full(len(vertices), NO_BARRIER, np.int32)
        if len(self._blocked):
            for wanted in (vertex(asset_of(vertices), ASSET), vertices):
                blocks, rows = join(self._blocked, wanted)
                found[rows] = blocks
        return found

    def stopping(self, hops: Hops, targets: Ints, possible: bool) -> Ints:
        """By hop. Of a job without column lineage nobody knows that it masks."""
        found = self.blocking(targets)
        if not self._approvals or possible:
            return found
        labels = self._view.fold.labels.all
        used = occurring(hops.label, len(labels)).tolist()
        for function, approvals in self._approvals.items():
            masking = [label for label in used if masks(labels[label], function)]
            rows = np.flatnonzero(np.isin(hops.label, masking))
            for number, approval in approvals if len(rows) else ():
                found[rows[self._fits(approval, targets.take(rows), hops.binding.take(rows))]] = number
        return found

    def _fits(self, approval: Masking, targets: Ints, bindings: Ints) -> Flags:
        fold, assets = self._view.fold, asset_of(targets)
        fits = np.ones(len(targets), bool)
        if approval.asset is not None:
            fits &= assets == approval.asset
        if approval.column != ASSET:
            fits &= column_of(targets) == approval.column
        if approval.region:
            fits &= in_regions(self._view, assets, (approval.region,))
        if job := approval.job:
            writers = list(writers_of(fold, (job.region, job.namespace, job.name)))
            fits &= np.isin(fold.bindings.writer.values.take(bindings), writers)
        return fits


def in_regions(view: View, assets: Ints, regions: tuple[str, ...]) -> Flags:
    places = view.fold.assets.shown_place.values.take(assets)
    used = occurring(places, len(view.fold.places)).tolist()
    return np.isin(places, [place for place in used if view.fold.places[place][0] in regions])


def masks(label: Label, function: str) -> bool:
    """Whether an edge obscures its value; if a function is named, by that.

    One that is not known to mask must enclose the whole expression, or the value might also pass beside it.
    """
    if not function:
        return label.masking
    expression = label.expression.strip().lower()
    call = re.compile(rf"(?<![\w.])(?:\w+\.)*{re.escape(function)}\s*\(")
    if label.masking:
        return function in map(str.lower, label.operators) or bool(call.search(expression))
    if "identity" in label.subtypes or not (opening := call.match(expression)):
        return False
    steps = ((mark == "(") - (mark == ")") for mark in expression[opening.end() - 1 :])
    *inside, last = accumulate(steps)
    return last == 0 and all(inside)
