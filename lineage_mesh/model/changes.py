"""Changes to lineage and schemas, and the questions about them. changes.proto explains each field."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from lineage_mesh.model.answers import Edge, JobRef, Ref, Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import MAX_PAGE, Question, check_range
from lineage_mesh.model.requests import Direction, EdgeFilter, Level, Selector

DEFAULT_LATE_SECONDS = 3600
EDGE_HELD = "edge_held"  # no change: an edge of the graph that a diff starts from


class ChangeKind(StrEnum):
    """In the order in which those of one asset and instant are listed."""

    ASSET_RENAMED = "asset_renamed"
    SQL_CHANGED = "sql_changed"
    COLUMN_REMOVED = "column_removed"
    COLUMN_ADDED = "column_added"
    COLUMN_CHANGED = "column_changed"
    EDGE_REMOVED = "edge_removed"
    EDGE_ADDED = "edge_added"
    EDGE_CHANGED = "edge_changed"
    ASSET_DROPPED = "asset_dropped"


class Change(Struct, frozen=True, kw_only=True):
    time: datetime
    kind: str
    asset: Ref | None = None
    edge: Edge | None = None
    before: str | None = None
    after: str | None = None
    incompatible: bool = False
    job: JobRef | None = None
    run: str | None = None
    arrived: datetime | None = None
    late: bool = False
    out_of_order: bool = False
    operator: str | None = None


class AboutChanges(Question, frozen=True, kw_only=True):
    """Of the whole graph, of a region or a namespace, or of what lies on one side of an asset or column."""

    dataset: str | None = None
    column: str | None = None
    namespace: str | None = None
    region: str | None = None
    column_fqn: str | None = None
    direction: Direction | None = None
    depth: int | None = None
    level: Level | None = None
    indirect: bool = True
    calls: bool = False
    kinds: tuple[str, ...] = ()
    late_after_seconds: int = DEFAULT_LATE_SECONDS

    def __post_init__(self) -> None:
        check_range("depth", self.depth)
        check_range("late_after_seconds", self.late_after_seconds)
        for field in () if self.start else ("column", "direction", "depth"):
            if getattr(self, field) is not None:
                raise InvalidInputError("needs a dataset to start from", field=field)

    @property
    def start(self) -> Selector | None:
        if not (self.dataset or self.column_fqn):
            return None
        return Selector(self.dataset, self.column, self.namespace, self.region, self.column_fqn)

    def edges(self, as_of: datetime | None = None) -> EdgeFilter:
        return EdgeFilter(as_of=as_of, exclude_indirect=not self.indirect, include_calls=self.calls)

    def wants(self, kind: str) -> bool:
        """A kind may be asked for by its first word."""
        return not self.kinds or kind in self.kinds or kind.partition("_")[0] in self.kinds

    def check_kinds(self, *known: str) -> None:
        words = list(dict.fromkeys(kind.partition("_")[0] for kind in known))
        for kind in self.kinds:
            if kind not in (*known, *words):
                choices = ", ".join((*words, *known))
                raise InvalidInputError(f"{kind[:80]!r} is none of {choices}", field="kinds")


class DiffQuestion(AboutChanges, frozen=True, kw_only=True):
    since: datetime
    until: datetime | None = None
    every_step: bool = False
    graph: bool = False
    limit: int = 100
    offset: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_kinds(*ChangeKind)
        check_range("limit", self.limit, 1, MAX_PAGE)
        check_range("offset", self.offset)
        if self.until is not None and self.until < self.since:
            raise InvalidInputError("must not be before since", field="until")
        if self.graph and not self.start:
            raise InvalidInputError("needs a dataset to start from", field="graph")


class Diff(Summary, frozen=True, kw_only=True):
    since: datetime
    until: datetime | None = None
    changes: tuple[Change, ...]
    total: int
    counts: dict[str, int]
    entered: tuple[Ref, ...] = ()
    entered_total: int = 0
    left: tuple[Ref, ...] = ()
    left_total: int = 0
    graph: tuple[Change, ...] = ()
    graph_total: int = 0
    next_offset: int | None = None
