"""What some facts have done, before it has names."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_mesh.analysis.changes.causes import Cause
from lineage_mesh.analysis.changes.log import NONE, ChangeLog
from lineage_mesh.model.watching import NoticeKind


class Notice(NamedTuple):
    time: int
    kind: NoticeKind
    target: int = NONE  # a vertex. Without one or a cause, it may concern any asset.
    after: str | None = None
    cause: Cause | None = None
    operator: str | None = None


@dataclass
class News:
    logs: list[ChangeLog] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    rows: set[int] = field(default_factory=set)  # of the events behind it, in the fold's file

    def __len__(self) -> int:
        return sum(map(len, self.logs)) + len(self.notices)
