"""What may have made an asset late or wrong, and how much each sort weighs."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.changes.log import KINDS, ChangeLog
from lineage_mesh.analysis.incidents.checks import FailedCheck
from lineage_mesh.analysis.run_history import PastRun
from lineage_mesh.analysis.walk import is_column
from lineage_mesh.model.arrays import NO_INTS, Ints
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.incidents import CauseKind


class Weight(IntEnum):
    """The likeliest first. Up to REWIRED, it is a likely cause."""

    STOPS_THE_CHAIN = 0  # a check that failed before the head of the chain stopped
    HEADS_THE_CHAIN = 1
    ALSO_BLOCKS = 2
    MADE_IT_LATE = 3
    INCOMPATIBLE = 4
    LEFT_STALE = 5  # it has failed, and what reads it went on without it
    FAILS_A_CHECK = 6
    REWIRED = 7
    NEW_SQL = 8
    RETYPED = 9
    SYMPTOM = 10  # a warning, a check that passes again, or the asset's own check
    OVERDUE = 11
    OVER = 12  # a failure or a delay that has been made good
    NEW_COLUMN = 13
    AFTERWARDS = 14  # it began after the time in question


class Period(NamedTuple):
    """Where to look, and the time that the cause should be near."""

    first: int
    last: int
    near: int
    is_given: bool


class Suspect(NamedTuple):
    weight: Weight
    kind: CauseKind
    what: str  # of a change, empty until it is named
    time: int
    vertex: int
    writer: int
    run: PastRun | None = None
    check: FailedCheck | None = None
    rows: Ints = NO_INTS  # in the log of changes, the most telling first
    route: tuple[int, ...] = ()  # the assets that wait, from it to the start
    stopped: int | None = None  # when trouble that still lasts began; `time` is when it last showed

    @property
    def asset(self) -> int:
        return self.vertex >> 32


_OF_CHANGES = {
    ChangeKind.SQL_CHANGED: (Weight.NEW_SQL, CauseKind.SQL_CHANGE),
    ChangeKind.COLUMN_CHANGED: (Weight.RETYPED, CauseKind.SCHEMA_CHANGE),
    ChangeKind.COLUMN_ADDED: (Weight.NEW_COLUMN, CauseKind.SCHEMA_CHANGE),
    ChangeKind.COLUMN_REMOVED: (Weight.INCOMPATIBLE, CauseKind.SCHEMA_CHANGE),
    ChangeKind.ASSET_DROPPED: (Weight.INCOMPATIBLE, CauseKind.SCHEMA_CHANGE),
    ChangeKind.ASSET_RENAMED: (Weight.INCOMPATIBLE, CauseKind.SCHEMA_CHANGE),
}
_BY_CODE = [_OF_CHANGES.get(kind, (Weight.REWIRED, CauseKind.LINEAGE_CHANGE)) for kind in KINDS]


def changed(log: ChangeLog) -> Iterator[Suspect]:
    """What happened to one asset at one instant is one cause."""
    weights = np.array([weight for weight, _ in _BY_CODE]).take(log.kind)
    weights[log.incompatible] = Weight.INCOMPATIBLE
    assets = log.asset
    order = np.lexsort((weights, log.time, assets))
    firsts = np.flatnonzero(
        (np.diff(assets.take(order), prepend=-1) != 0) | (np.diff(log.time.take(order), prepend=0) != 0)
    )
    for rows in np.split(order, firsts[1:]) if len(order) else ():
        row = rows.item(0)
        head = (Weight(weights.item(row)), _BY_CODE[log.kind.item(row)][1], "", log.time.item(row))
        yield Suspect(*head, log.target.item(row), log.writer.item(row), rows=rows)


def leading_rows(log: ChangeLog, suspect: Suspect) -> Ints:
    """Those of a cause's changes that are as telling as any."""
    rows, first = suspect.rows, suspect.rows.item(0)
    kinds = np.array([each == _BY_CODE[log.kind.item(first)] for each in _BY_CODE]).take(log.kind.take(rows))
    rows = rows[log.incompatible.take(rows) if log.incompatible[first] else kinds]
    of_columns: Ints = rows[is_column(log.target.take(rows))]
    return of_columns if len(of_columns) else rows
