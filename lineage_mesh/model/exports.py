"""What an export is asked for, and what is said of it. proto/ explains each field."""

from datetime import datetime
from enum import StrEnum

from lineage_mesh.model.answers import Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import Question, check_range
from lineage_mesh.model.requests import Direction, EdgeFilter, Level, Selector


class ExportFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    JSONL = "jsonl"
    MERMAID = "mermaid"
    DOT = "dot"
    OPENLINEAGE = "openlineage"

    @property
    def suffix(self) -> str:
        return _FILES[self][0]

    @property
    def media_type(self) -> str:
        return _FILES[self][1]

    @property
    def holds_summary(self) -> bool:
        """The others are bare rows, with no place for what concerns them all."""
        return self not in (ExportFormat.CSV, ExportFormat.JSONL, ExportFormat.OPENLINEAGE)


_FILES = {
    ExportFormat.OPENLINEAGE: (".openlineage.jsonl", "application/x-ndjson"),
    ExportFormat.CSV: (".csv", "text/csv"),
    ExportFormat.XLSX: (".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ExportFormat.PARQUET: (".parquet", "application/vnd.apache.parquet"),
    ExportFormat.JSONL: (".jsonl", "application/x-ndjson"),
    ExportFormat.MERMAID: (".mmd", "text/vnd.mermaid"),
    ExportFormat.DOT: (".dot", "text/vnd.graphviz"),
}
_SUFFIXES = {suffix: kind for kind, (suffix, _) in _FILES.items()} | {
    ".ndjson": ExportFormat.JSONL,
    ".mermaid": ExportFormat.MERMAID,
    ".gv": ExportFormat.DOT,
}


def format_named(name: str) -> ExportFormat:
    known = {"excel": ExportFormat.XLSX, **{kind.value: kind for kind in ExportFormat}}
    if name.lower() not in known:
        raise InvalidInputError(
            f"must be one of {', '.join(ExportFormat)}, not {name[:80]!r}", field="format"
        )
    return known[name.lower()]


def format_of_file(name: str) -> ExportFormat | None:
    return next((kind for suffix, kind in _SUFFIXES.items() if name.lower().endswith(suffix)), None)


class ExportQuestion(Question, frozen=True, kw_only=True):
    format: ExportFormat = ExportFormat.CSV
    dataset: str | None = None
    column: str | None = None
    namespace: str | None = None
    region: str | None = None
    column_fqn: str | None = None
    direction: Direction | None = None
    depth: int | None = None
    level: Level | None = None
    as_of: datetime | None = None
    indirect: bool = True
    stale: bool = True
    calls: bool = False
    verbatim: bool = False

    def __post_init__(self) -> None:
        check_range("depth", self.depth)
        if self.dataset is not None or self.column_fqn is not None:
            if self.direction is None:
                raise InvalidInputError("is required for a walk: upstream or downstream", field="direction")
            return
        for field in ("column", "namespace", "region", "direction", "depth"):
            if getattr(self, field) is not None:
                raise InvalidInputError("is for a walk; name the dataset that it starts from", field=field)

    @property
    def start(self) -> Selector:
        return Selector(self.dataset, self.column, self.namespace, self.region, self.column_fqn)

    @property
    def edges(self) -> EdgeFilter:
        return EdgeFilter(
            as_of=self.as_of,
            exclude_indirect=not self.indirect,
            exclude_stale=not self.stale,
            include_calls=self.calls,
        )


class ExportHead(Summary, frozen=True, kw_only=True):
    """What is known of an export before its first byte."""

    question: ExportQuestion  # with the level filled in
    exported_at: datetime

    @property
    def as_of(self) -> datetime:
        return self.question.as_of or self.exported_at


class Exported(ExportHead, frozen=True, kw_only=True):
    """An export that has arrived whole."""

    edges: int
    size: int
