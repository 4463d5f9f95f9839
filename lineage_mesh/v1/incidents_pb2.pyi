import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lineage_mesh.v1 import changes_pb2 as _changes_pb2
from lineage_mesh.v1 import common_pb2 as _common_pb2
from lineage_mesh.v1 import graph_pb2 as _graph_pb2
from lineage_mesh.v1 import query_pb2 as _query_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Stage(_message.Message):
    __slots__ = ("asset", "state", "job", "owners", "run", "landed", "landed_late_seconds", "due", "expected", "usual_seconds", "uncertain")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    LANDED_FIELD_NUMBER: _ClassVar[int]
    LANDED_LATE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    DUE_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    USUAL_SECONDS_FIELD_NUMBER: _ClassVar[int]
    UNCERTAIN_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    state: str
    job: _common_pb2.JobRef
    owners: _containers.RepeatedCompositeFieldContainer[_query_pb2.Owner]
    run: _query_pb2.RunSummary
    landed: _timestamp_pb2.Timestamp
    landed_late_seconds: float
    due: _timestamp_pb2.Timestamp
    expected: _timestamp_pb2.Timestamp
    usual_seconds: float
    uncertain: bool
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., state: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., owners: _Optional[_Iterable[_Union[_query_pb2.Owner, _Mapping]]] = ..., run: _Optional[_Union[_query_pb2.RunSummary, _Mapping]] = ..., landed: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., landed_late_seconds: _Optional[float] = ..., due: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expected: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., usual_seconds: _Optional[float] = ..., uncertain: _Optional[bool] = ...) -> None: ...

class SlaStatus(_message.Message):
    __slots__ = ("asset", "state", "reason", "owners", "time_of_day", "timezone", "days", "max_age_seconds", "deadline", "landed", "expected", "cause", "critical_path")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    TIME_OF_DAY_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    MAX_AGE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    LANDED_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    CRITICAL_PATH_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    state: str
    reason: str
    owners: _containers.RepeatedCompositeFieldContainer[_query_pb2.Owner]
    time_of_day: str
    timezone: str
    days: _containers.RepeatedScalarFieldContainer[str]
    max_age_seconds: float
    deadline: _timestamp_pb2.Timestamp
    landed: _timestamp_pb2.Timestamp
    expected: _timestamp_pb2.Timestamp
    cause: Stage
    critical_path: _containers.RepeatedCompositeFieldContainer[Stage]
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., state: _Optional[str] = ..., reason: _Optional[str] = ..., owners: _Optional[_Iterable[_Union[_query_pb2.Owner, _Mapping]]] = ..., time_of_day: _Optional[str] = ..., timezone: _Optional[str] = ..., days: _Optional[_Iterable[str]] = ..., max_age_seconds: _Optional[float] = ..., deadline: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., landed: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expected: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., cause: _Optional[_Union[Stage, _Mapping]] = ..., critical_path: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ...) -> None: ...

class CheckSlasRequest(_message.Message):
    __slots__ = ("dataset", "namespace", "region", "sla", "states", "as_of", "limit", "offset")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    namespace: str
    region: str
    sla: str
    states: _containers.RepeatedScalarFieldContainer[str]
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    def __init__(self, dataset: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., sla: _Optional[str] = ..., states: _Optional[_Iterable[str]] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class SlaCounts(_message.Message):
    __slots__ = ("met", "at_risk", "missed", "unknown")
    MET_FIELD_NUMBER: _ClassVar[int]
    AT_RISK_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    met: int
    at_risk: int
    missed: int
    unknown: int
    def __init__(self, met: _Optional[int] = ..., at_risk: _Optional[int] = ..., missed: _Optional[int] = ..., unknown: _Optional[int] = ...) -> None: ...

class CheckSlasResponse(_message.Message):
    __slots__ = ("summary", "time", "counts", "slas", "total", "next_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    SLAS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    time: _timestamp_pb2.Timestamp
    counts: SlaCounts
    slas: _containers.RepeatedCompositeFieldContainer[SlaStatus]
    total: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., counts: _Optional[_Union[SlaCounts, _Mapping]] = ..., slas: _Optional[_Iterable[_Union[SlaStatus, _Mapping]]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...

class DiagnoseRequest(_message.Message):
    __slots__ = ("dataset", "column", "namespace", "region", "column_fqn", "since", "window", "sla", "cause", "as_of", "limit", "offset")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    since: _timestamp_pb2.Timestamp
    window: str
    sla: str
    cause: int
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    def __init__(self, dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., window: _Optional[str] = ..., sla: _Optional[str] = ..., cause: _Optional[int] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class RootCause(_message.Message):
    __slots__ = ("rank", "kind", "what", "time", "asset", "job", "run", "error_class", "owners", "blocking", "uncertain", "check", "change", "change_count", "knock_on_count", "path")
    RANK_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    WHAT_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    ERROR_CLASS_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    BLOCKING_FIELD_NUMBER: _ClassVar[int]
    UNCERTAIN_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    CHANGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    KNOCK_ON_COUNT_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    rank: int
    kind: str
    what: str
    time: _timestamp_pb2.Timestamp
    asset: _common_pb2.Ref
    job: _common_pb2.JobRef
    run: str
    error_class: str
    owners: _containers.RepeatedCompositeFieldContainer[_query_pb2.Owner]
    blocking: bool
    uncertain: bool
    check: _query_pb2.Check
    change: _changes_pb2.Change
    change_count: int
    knock_on_count: int
    path: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    def __init__(self, rank: _Optional[int] = ..., kind: _Optional[str] = ..., what: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., run: _Optional[str] = ..., error_class: _Optional[str] = ..., owners: _Optional[_Iterable[_Union[_query_pb2.Owner, _Mapping]]] = ..., blocking: _Optional[bool] = ..., uncertain: _Optional[bool] = ..., check: _Optional[_Union[_query_pb2.Check, _Mapping]] = ..., change: _Optional[_Union[_changes_pb2.Change, _Mapping]] = ..., change_count: _Optional[int] = ..., knock_on_count: _Optional[int] = ..., path: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ...) -> None: ...

class KnockOn(_message.Message):
    __slots__ = ("cause", "stage", "sla", "deadline")
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    cause: int
    stage: Stage
    sla: str
    deadline: _timestamp_pb2.Timestamp
    def __init__(self, cause: _Optional[int] = ..., stage: _Optional[_Union[Stage, _Mapping]] = ..., sla: _Optional[str] = ..., deadline: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class BuiltOutput(_message.Message):
    __slots__ = ("asset", "kind", "job", "owners", "built")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    BUILT_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    kind: str
    job: _common_pb2.JobRef
    owners: _containers.RepeatedCompositeFieldContainer[_query_pb2.Owner]
    built: _timestamp_pb2.Timestamp
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., kind: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., owners: _Optional[_Iterable[_Union[_query_pb2.Owner, _Mapping]]] = ..., built: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class OtherReader(_message.Message):
    __slots__ = ("endpoint", "table", "owners", "path")
    ENDPOINT_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    endpoint: _common_pb2.Ref
    table: _common_pb2.Ref
    owners: _containers.RepeatedCompositeFieldContainer[_query_pb2.Owner]
    path: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    def __init__(self, endpoint: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., table: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., owners: _Optional[_Iterable[_Union[_query_pb2.Owner, _Mapping]]] = ..., path: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ...) -> None: ...

class DiagnosisCounts(_message.Message):
    __slots__ = ("causes", "changes", "knock_ons", "slas_at_risk", "outputs", "other_endpoints")
    CAUSES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    KNOCK_ONS_FIELD_NUMBER: _ClassVar[int]
    SLAS_AT_RISK_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    OTHER_ENDPOINTS_FIELD_NUMBER: _ClassVar[int]
    causes: int
    changes: int
    knock_ons: int
    slas_at_risk: int
    outputs: int
    other_endpoints: int
    def __init__(self, causes: _Optional[int] = ..., changes: _Optional[int] = ..., knock_ons: _Optional[int] = ..., slas_at_risk: _Optional[int] = ..., outputs: _Optional[int] = ..., other_endpoints: _Optional[int] = ...) -> None: ...

class DiagnoseResponse(_message.Message):
    __slots__ = ("summary", "asset", "kind", "time", "searched_from", "searched_to", "finding", "notes", "state", "landed", "expected", "sla", "counts", "causes", "chain", "knock_ons", "changes", "outputs_since", "outputs_cause", "outputs", "hops", "source_owners", "latest_change", "other_endpoints", "next_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_FROM_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_TO_FIELD_NUMBER: _ClassVar[int]
    FINDING_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    LANDED_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    CAUSES_FIELD_NUMBER: _ClassVar[int]
    CHAIN_FIELD_NUMBER: _ClassVar[int]
    KNOCK_ONS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_SINCE_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_CAUSE_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    HOPS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_OWNERS_FIELD_NUMBER: _ClassVar[int]
    LATEST_CHANGE_FIELD_NUMBER: _ClassVar[int]
    OTHER_ENDPOINTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    asset: _common_pb2.Ref
    kind: str
    time: _timestamp_pb2.Timestamp
    searched_from: _timestamp_pb2.Timestamp
    searched_to: _timestamp_pb2.Timestamp
    finding: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    state: str
    landed: _timestamp_pb2.Timestamp
    expected: _timestamp_pb2.Timestamp
    sla: SlaStatus
    counts: DiagnosisCounts
    causes: _containers.RepeatedCompositeFieldContainer[RootCause]
    chain: _containers.RepeatedCompositeFieldContainer[Stage]
    knock_ons: _containers.RepeatedCompositeFieldContainer[KnockOn]
    changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    outputs_since: _timestamp_pb2.Timestamp
    outputs_cause: int
    outputs: _containers.RepeatedCompositeFieldContainer[BuiltOutput]
    hops: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    source_owners: _containers.RepeatedCompositeFieldContainer[_query_pb2.Owner]
    latest_change: _changes_pb2.Change
    other_endpoints: _containers.RepeatedCompositeFieldContainer[OtherReader]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., kind: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., searched_from: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., searched_to: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., finding: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ..., state: _Optional[str] = ..., landed: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expected: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., sla: _Optional[_Union[SlaStatus, _Mapping]] = ..., counts: _Optional[_Union[DiagnosisCounts, _Mapping]] = ..., causes: _Optional[_Iterable[_Union[RootCause, _Mapping]]] = ..., chain: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ..., knock_ons: _Optional[_Iterable[_Union[KnockOn, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ..., outputs_since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., outputs_cause: _Optional[int] = ..., outputs: _Optional[_Iterable[_Union[BuiltOutput, _Mapping]]] = ..., hops: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ..., source_owners: _Optional[_Iterable[_Union[_query_pb2.Owner, _Mapping]]] = ..., latest_change: _Optional[_Union[_changes_pb2.Change, _Mapping]] = ..., other_endpoints: _Optional[_Iterable[_Union[OtherReader, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...
