"""What a change reaches, and what to run again after a fault. proto/ explains each field."""

from datetime import date, datetime, timedelta
from enum import StrEnum

from msgspec import Struct

from lineage_mesh.model.answers import Edge, JobRef, Ref, Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import Following, Paged
from lineage_mesh.model.requests import Selector
from lineage_mesh.model.times import parse_time, to_micros

NOBODY = "none"  # as an owner


class Use(StrEnum):
    """From the strongest to the weakest."""

    COPY = "copy"
    FILTER = "filter"
    POSSIBLE = "possible"


class Kind(StrEnum):
    """In the order in which they are listed."""

    DASHBOARD = "dashboard"
    ENDPOINT = "endpoint"
    MODEL = "model"
    EXTERNAL = "external"
    TABLE = "table"
    VIEW = "view"
    TOPIC = "topic"
    PATH = "path"
    JOB = "job"
    READER = "reader"
    COLUMN = "column"


class AffectedQuestion(Following, frozen=True, kw_only=True):
    kind: tuple[Kind, ...] = ()
    use: tuple[Use, ...] = ()
    in_region: tuple[str, ...] = ()
    owner: tuple[str, ...] = ()
    sla: bool = False
    paths: bool = True


class Affected(Struct, frozen=True, kw_only=True):
    kind: Kind
    use: Use
    region: str
    asset: Ref | None = None
    job: JobRef | None = None
    depth: int
    owners: tuple[str, ...] = ()
    sla: bool = False
    last_read: datetime | None = None
    path: tuple[Edge, ...] = ()


class Tally(Struct, frozen=True):
    name: str
    kinds: dict[str, int]
    sla: int


class AffectedList(Summary, frozen=True, kw_only=True):
    total: int
    kinds: dict[str, int]
    sla: int
    by_use: tuple[Tally, ...]
    by_region: tuple[Tally, ...]
    by_owner: tuple[Tally, ...]
    affected: tuple[Affected, ...]
    next_offset: int | None = None


class BackfillQuestion(Paged, frozen=True, kw_only=True):
    dataset: str | None = None
    column: str | None = None
    namespace: str | None = None
    region: str | None = None
    column_fqn: str | None = None
    since: str
    until: str | None = None
    in_region: tuple[str, ...] = ()
    paths: bool = True

    @property
    def start(self) -> Selector:
        return Selector(self.dataset, self.column, self.namespace, self.region, self.column_fqn)

    def period(self, now: datetime) -> tuple[datetime, datetime]:
        """Its first and last instants."""
        since = parse_time(self.since, "since")
        until = now if self.until is None else parse_time(self.until, "until")
        if self.until is not None and _is_date(self.until):
            until += timedelta(days=1, microseconds=-1)
        if to_micros(since) > to_micros(until):
            raise InvalidInputError(
                f"is after the end of the range, {until:%Y-%m-%d %H:%M} UTC", field="since"
            )
        return since, until


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text.strip())
    except ValueError:
        return False
    return True


class Work(StrEnum):
    RERUN = "rerun"
    REPLICATE = "replicate"
    REPAIR = "repair"


class BackfillTask(Struct, frozen=True, kw_only=True):
    step: int
    cycle: int | None = None
    work: Work
    region: str
    job: JobRef | None = None
    outputs: tuple[Ref, ...]
    owners: tuple[str, ...] = ()
    use: Use
    rewired_at: datetime | None = None
    path: tuple[Edge, ...] = ()


class SkipReason(StrEnum):
    OTHER_COLUMNS = "other_columns"
    ENDED_BEFORE = "ended_before"
    BEGAN_AFTER = "began_after"


class Skipped(Struct, frozen=True, kw_only=True):
    asset: Ref
    reason: SkipReason
    path: tuple[Edge, ...] = ()


class BackfillPlan(Summary, frozen=True, kw_only=True):
    since: datetime
    until: datetime
    steps: int
    cycles: int
    task_count: int
    tasks_by_region: dict[str, int]
    tasks: tuple[BackfillTask, ...]
    skipped_count: int
    skipped: tuple[Skipped, ...]
    next_offset: int | None = None
