"""Changes as arrays, so that millions can be counted, sifted and put in order before a few are named."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.edges import asset_of

KINDS = tuple(ChangeKind)
CODES = {kind: code for code, kind in enumerate(KINDS)}
NONE = -1


class Note(NamedTuple):
    """A change that no stored edge stands for."""

    time: int
    kind: ChangeKind
    target: int  # a vertex
    writer: int = NONE
    before: str | None = None
    after: str | None = None
    incompatible: bool = False
    origin: bytes = b""  # of the event that told of it
    run: str = ""  # else the key of its run
    source: int = NONE  # the vertex that a copy is made from


@dataclass(frozen=True, eq=False)
class ChangeLog:
    """A row for each change, in no order. Vertices are those of shown assets."""

    time: Ints
    kind: Ints  # an index into KINDS
    target: Ints  # the vertex of the asset or column that changed, or that the edge leads to
    source: Ints  # of an edge, else NONE
    writer: Ints  # or NONE. It may be hidden from the caller.
    incompatible: Flags
    is_first: Flags  # an edge among the first that its asset ever had
    label: Ints  # of a stored edge, else NONE
    old_label: Ints  # of a changed edge
    detail: Ints  # the slot of a stored edge's span, else an index into `notes`
    notes: Sequence[Note] = ()

    def __len__(self) -> int:
        return len(self.time)

    @property
    def asset(self) -> Ints:
        return asset_of(self.target)

    def where(self, rows: Flags | Ints) -> "ChangeLog":
        if rows.dtype == bool and rows.all():
            return self
        return ChangeLog(**{name: getattr(self, name)[rows] for name in _ARRAYS}, notes=self.notes)

    def are(self, *kinds: ChangeKind) -> Flags:
        return np.array([kind in kinds for kind in KINDS]).take(self.kind)

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.kind, minlength=len(KINDS)).tolist()
        return {str(kind): count for kind, count in zip(KINDS, counts, strict=True) if count}


_ARRAYS = [field.name for field in fields(ChangeLog) if field.name != "notes"]


def of_notes(notes: Sequence[Note]) -> ChangeLog:
    rows = ((it.time, CODES[it.kind], it.target, it.source, it.writer, it.incompatible) for it in notes)
    time, kind, target, source, writer, incompatible = np.fromiter(rows, (np.int64, 6), len(notes)).T
    none = np.full(len(notes), NONE, np.int32)
    return ChangeLog(
        time=time,
        kind=kind.astype(np.int8),
        target=target,
        source=source,
        writer=writer.astype(np.int32),
        incompatible=incompatible > 0,
        is_first=np.zeros(len(notes), bool),
        label=none,
        old_label=none,
        detail=np.arange(len(notes), dtype=np.int32),
        notes=notes,
    )


def joined(parts: Sequence[ChangeLog], notes: Sequence[Note] = ()) -> ChangeLog:
    arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS}
    return ChangeLog(**arrays, notes=notes)
