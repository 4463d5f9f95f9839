"""When operators had jobs retired and edges removed. Spans know nothing of either."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotation_rules import family
from lineage_mesh.model.annotations import Kind
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.ledger import History, speaking
from lineage_mesh.model.times import BEGINNING, FOREVER
from lineage_mesh.store.fold.removals import Removals
from lineage_mesh.store.fold.subjects import writers_of

REWIRING = (Kind.RETIRE, Kind.ADD_EDGE, Kind.REMOVE_EDGE)


class Stretch(NamedTuple):
    """A time in which the same edges were removed."""

    start: int
    end: int
    removals: Removals


def times_of_service(view: View) -> Ints:
    """Rows of writer, start and end, in order, for the jobs that have ever been retired."""
    known = view.snapshot.memo.get("times of service")
    if not isinstance(known, np.ndarray):
        rows = (
            (writer, *period)
            for history in _histories(view, Kind.RETIRE)
            for writer in (writers_of(view.fold, history[0].job) if history[0].job else ())
            for period in _unless_in_force(history)
        )
        known = view.snapshot.memo["times of service"] = np.array(sorted(rows), np.int64).reshape(-1, 3)
    return known


def _unless_in_force(history: History) -> Iterator[tuple[int, int]]:
    for start, end in pairwise([BEGINNING, *sorted({it.entry.time for it in history}), FOREVER]):
        if (version := speaking(history, start)) is None or version.entry.undone:
            yield start, end


def stretches_of_removals(window: Window) -> list[Stretch]:
    """They cover the window. None if no edge was ever removed."""
    histories = _histories(window.view, Kind.REMOVE_EDGE)
    times = {it.entry.time for history in histories for it in history}
    if not times:
        return []
    starts = [BEGINNING, *sorted(time for time in times if window.since < time <= window.until)]
    return [
        Stretch(start, end, Removals(replace(window.view.snapshot, at=max(start, window.since))))
        for start, end in pairwise([*starts, FOREVER])
    ]


def authors_by_time(view: View) -> dict[int, str]:
    """Who changed edges by annotation at each instant."""
    families = dict.fromkeys(map(family, REWIRING))
    return {
        it.entry.time: it.entry.author for kind in families for each in _histories(view, kind) for it in each
    }


def _histories(view: View, kind: Kind) -> list[History]:
    return list(view.snapshot.ledger.families.get(family(kind), {}).values())
