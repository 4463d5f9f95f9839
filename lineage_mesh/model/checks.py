"""Proposed changes, and whether they are safe. proto/ explains each field."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

from lineage_mesh.model.answers import Gap, JobRef, Ref, Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.impact import Affected, Kind, Use
from lineage_mesh.model.questions import Paged, Question, check_range
from lineage_mesh.model.requests import Selector


class Action(StrEnum):
    DROP_COLUMN = "drop_column"
    RENAME_COLUMN = "rename_column"
    RETYPE_COLUMN = "retype_column"
    DROP_TABLE = "drop_table"
    RENAME_TABLE = "rename_table"

    @property
    def is_of_table(self) -> bool:
        return self in (Action.DROP_TABLE, Action.RENAME_TABLE)


class Verdict(StrEnum):
    """From the best to the worst."""

    SAFE = "safe"
    CANNOT_TELL = "cannot_tell"
    BREAKS = "breaks"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index, default=Verdict.SAFE)


class ProposedChange(Question, frozen=True, kw_only=True):
    action: Action
    dataset: str | None = None
    column: str | None = None
    column_fqn: str | None = None
    namespace: str | None = None
    region: str | None = None
    to: str | None = None

    def __post_init__(self) -> None:
        if self.action.is_of_table == bool(self.column or self.column_fqn):
            need = "takes no column" if self.action.is_of_table else "needs a column, or column_fqn"
            raise InvalidInputError(f"{self.action} {need}", field="changes")


class ProposedColumn(Question, frozen=True, kw_only=True):
    name: str
    type: str | None = None


class ProposedSchema(Question, frozen=True, kw_only=True):
    dataset: str
    namespace: str | None = None
    region: str | None = None
    columns: tuple[ProposedColumn, ...]

    def __post_init__(self) -> None:
        if not self.columns:
            raise InvalidInputError(f"{self.dataset[:80]!r} has no columns", field="schemas")


class ProposedScript(Question, frozen=True, kw_only=True):
    sql: str
    name: str | None = None
    job: str | None = None
    dialect: str | None = None
    default_db: str | None = None
    default_schema: str | None = None
    variables: dict[str, str] = field(default_factory=dict)


class CheckQuestion(Paged, frozen=True, kw_only=True):
    limit: int = 20
    changes: tuple[ProposedChange, ...] = ()
    schemas: tuple[ProposedSchema, ...] = ()
    scripts: tuple[ProposedScript, ...] = ()
    namespace: str | None = None
    region: str | None = None
    local: bool = False
    depth: int | None = None
    markdown: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("depth", self.depth, 1)
        if not (self.changes or self.schemas or self.scripts):
            raise InvalidInputError("give at least one change, schema or SQL script to check")

    def selector(self, named: ProposedChange | ProposedSchema) -> Selector:
        place = named.namespace or self.namespace, named.region or self.region
        if isinstance(named, ProposedSchema):
            return Selector(named.dataset, None, *place)
        return Selector(named.dataset, named.column, *place, named.column_fqn)


class ConsumerCount(Struct, frozen=True):
    kind: Kind
    use: Use
    region: str
    count: int


class Waived(Struct, frozen=True, kw_only=True):
    job: JobRef | None = None
    asset: Ref | None = None
    expires: datetime
    reason: str = ""


class CheckedChange(Struct, frozen=True, kw_only=True):
    action: Action
    subject: Ref
    to: str | None = None
    old_type: str | None = None
    origin: str | None = None
    verdict: Verdict
    compatible: bool = False
    doubts: tuple[Gap, ...] = ()
    waived: tuple[Waived, ...] = ()
    depth: int | None = None
    total: int = 0
    counts: tuple[ConsumerCount, ...] = ()
    consumers: tuple[Affected, ...] = ()


class CheckReport(Summary, frozen=True, kw_only=True):
    verdict: Verdict
    doubts: tuple[Gap, ...]
    changes: tuple[CheckedChange, ...]
    new_tables: tuple[str, ...] = ()
    next_offset: int | None = None
    markdown: str | None = None
