"""The questions and answers of `why` and `sla`. proto/lineage_mesh/v1/incidents.proto explains each field."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from lineage_mesh.model.answers import Check, Edge, JobRef, Owner, Ref, RunSummary, Summary
from lineage_mesh.model.changes import Change
from lineage_mesh.model.questions import AboutAsset, Dated


class SlaState(StrEnum):
    MET = "met"
    AT_RISK = "at_risk"
    MISSED = "missed"
    UNKNOWN = "unknown"


class CheckSlas(Dated, frozen=True, kw_only=True):
    dataset: str | None = None
    namespace: str | None = None
    region: str | None = None
    sla: str | None = None
    states: tuple[SlaState, ...] = ()


class Stage(Struct, frozen=True, kw_only=True):
    """An asset on a critical path, with the job that makes it."""

    asset: Ref
    state: str
    job: JobRef | None = None
    owners: tuple[Owner, ...] = ()
    run: RunSummary | None = None
    landed: datetime | None = None
    landed_late_seconds: float | None = None
    due: datetime | None = None
    expected: datetime | None = None
    usual_seconds: float | None = None
    uncertain: bool = False


class SlaStatus(Struct, frozen=True, kw_only=True):
    asset: Ref
    state: SlaState
    reason: str
    owners: tuple[Owner, ...] = ()
    time_of_day: str | None = None
    timezone: str | None = None
    days: tuple[str, ...] = ()
    max_age_seconds: float | None = None
    deadline: datetime | None = None
    landed: datetime | None = None
    expected: datetime | None = None
    cause: Stage | None = None
    critical_path: tuple[Stage, ...] = ()


class SlaCounts(Struct, frozen=True):
    met: int
    at_risk: int
    missed: int
    unknown: int


class SlaReport(Summary, frozen=True, kw_only=True):
    time: datetime
    counts: SlaCounts
    slas: tuple[SlaStatus, ...]
    total: int
    next_offset: int | None = None


class Diagnose(AboutAsset, frozen=True, kw_only=True):
    since: datetime | None = None
    window: str = "7d"
    sla: str | None = None
    cause: int | None = None


class CauseKind(StrEnum):
    FAILED_RUN = "failed_run"
    LATE_RUN = "late_run"
    FAILED_CHECK = "failed_check"
    SCHEMA_CHANGE = "schema_change"
    SQL_CHANGE = "sql_change"
    LINEAGE_CHANGE = "lineage_change"


class RootCause(Struct, frozen=True, kw_only=True):
    rank: int
    kind: CauseKind
    what: str
    time: datetime
    asset: Ref
    job: JobRef | None = None
    run: str | None = None
    error_class: str | None = None
    owners: tuple[Owner, ...] = ()
    blocking: bool = False
    uncertain: bool = False
    check: Check | None = None
    change: Change | None = None
    change_count: int = 0
    knock_on_count: int = 0
    path: tuple[Edge, ...] = ()


class KnockOn(Struct, frozen=True, kw_only=True):
    cause: int
    stage: Stage
    sla: SlaState | None = None
    deadline: datetime | None = None


class BuiltOutput(Struct, frozen=True, kw_only=True):
    asset: Ref
    kind: str
    job: JobRef | None = None
    owners: tuple[Owner, ...] = ()
    built: datetime | None = None


class OtherReader(Struct, frozen=True, kw_only=True):
    endpoint: Ref
    table: Ref
    owners: tuple[Owner, ...] = ()
    path: tuple[Edge, ...] = ()


class DiagnosisCounts(Struct, frozen=True, kw_only=True):
    causes: int
    changes: int
    knock_ons: int
    slas_at_risk: int
    outputs: int
    other_endpoints: int


class Diagnosis(Summary, frozen=True, kw_only=True):
    asset: Ref
    kind: str
    time: datetime
    searched_from: datetime
    searched_to: datetime
    finding: str
    notes: tuple[str, ...]
    state: str
    landed: datetime | None = None
    expected: datetime | None = None
    sla: SlaStatus | None = None
    counts: DiagnosisCounts
    causes: tuple[RootCause, ...]
    chain: tuple[Stage, ...]
    knock_ons: tuple[KnockOn, ...]
    changes: tuple[Change, ...]
    outputs_since: datetime | None = None
    outputs_cause: int | None = None
    outputs: tuple[BuiltOutput, ...]
    hops: tuple[Edge, ...]
    source_owners: tuple[Owner, ...] = ()
    latest_change: Change | None = None
    other_endpoints: tuple[OtherReader, ...]
    next_offset: int | None = None
