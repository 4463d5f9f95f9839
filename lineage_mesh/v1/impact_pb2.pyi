import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lineage_mesh.v1 import common_pb2 as _common_pb2
from lineage_mesh.v1 import graph_pb2 as _graph_pb2
from lineage_mesh.v1 import query_pb2 as _query_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListAffectedRequest(_message.Message):
    __slots__ = ("dataset", "column", "namespace", "region", "column_fqn", "as_of", "depth", "indirect", "stale", "calls", "limit", "offset", "kind", "use", "in_region", "owner", "sla", "paths")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    INDIRECT_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    IN_REGION_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    as_of: _timestamp_pb2.Timestamp
    depth: int
    indirect: bool
    stale: bool
    calls: bool
    limit: int
    offset: int
    kind: _containers.RepeatedScalarFieldContainer[str]
    use: _containers.RepeatedScalarFieldContainer[str]
    in_region: _containers.RepeatedScalarFieldContainer[str]
    owner: _containers.RepeatedScalarFieldContainer[str]
    sla: bool
    paths: bool
    def __init__(self, dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., depth: _Optional[int] = ..., indirect: _Optional[bool] = ..., stale: _Optional[bool] = ..., calls: _Optional[bool] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., kind: _Optional[_Iterable[str]] = ..., use: _Optional[_Iterable[str]] = ..., in_region: _Optional[_Iterable[str]] = ..., owner: _Optional[_Iterable[str]] = ..., sla: _Optional[bool] = ..., paths: _Optional[bool] = ...) -> None: ...

class ListAffectedResponse(_message.Message):
    __slots__ = ("summary", "total", "kinds", "sla", "by_use", "by_region", "by_owner", "affected", "next_offset")
    class KindsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    BY_USE_FIELD_NUMBER: _ClassVar[int]
    BY_REGION_FIELD_NUMBER: _ClassVar[int]
    BY_OWNER_FIELD_NUMBER: _ClassVar[int]
    AFFECTED_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    total: int
    kinds: _containers.ScalarMap[str, int]
    sla: int
    by_use: _containers.RepeatedCompositeFieldContainer[Tally]
    by_region: _containers.RepeatedCompositeFieldContainer[Tally]
    by_owner: _containers.RepeatedCompositeFieldContainer[Tally]
    affected: _containers.RepeatedCompositeFieldContainer[Affected]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., total: _Optional[int] = ..., kinds: _Optional[_Mapping[str, int]] = ..., sla: _Optional[int] = ..., by_use: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., by_region: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., by_owner: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., affected: _Optional[_Iterable[_Union[Affected, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...

class Tally(_message.Message):
    __slots__ = ("name", "kinds", "sla")
    class KindsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    name: str
    kinds: _containers.ScalarMap[str, int]
    sla: int
    def __init__(self, name: _Optional[str] = ..., kinds: _Optional[_Mapping[str, int]] = ..., sla: _Optional[int] = ...) -> None: ...

class Affected(_message.Message):
    __slots__ = ("kind", "use", "region", "asset", "job", "depth", "owners", "sla", "last_read", "path")
    KIND_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    SLA_FIELD_NUMBER: _ClassVar[int]
    LAST_READ_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    kind: str
    use: str
    region: str
    asset: _common_pb2.Ref
    job: _common_pb2.JobRef
    depth: int
    owners: _containers.RepeatedScalarFieldContainer[str]
    sla: bool
    last_read: _timestamp_pb2.Timestamp
    path: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    def __init__(self, kind: _Optional[str] = ..., use: _Optional[str] = ..., region: _Optional[str] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., depth: _Optional[int] = ..., owners: _Optional[_Iterable[str]] = ..., sla: _Optional[bool] = ..., last_read: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., path: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ...) -> None: ...

class PlanBackfillRequest(_message.Message):
    __slots__ = ("dataset", "column", "namespace", "region", "column_fqn", "since", "until", "in_region", "limit", "offset", "paths")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    IN_REGION_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    since: str
    until: str
    in_region: _containers.RepeatedScalarFieldContainer[str]
    limit: int
    offset: int
    paths: bool
    def __init__(self, dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., since: _Optional[str] = ..., until: _Optional[str] = ..., in_region: _Optional[_Iterable[str]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., paths: _Optional[bool] = ...) -> None: ...

class PlanBackfillResponse(_message.Message):
    __slots__ = ("summary", "since", "until", "steps", "cycles", "task_count", "tasks_by_region", "tasks", "skipped_count", "skipped", "next_offset")
    class TasksByRegionEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    CYCLES_FIELD_NUMBER: _ClassVar[int]
    TASK_COUNT_FIELD_NUMBER: _ClassVar[int]
    TASKS_BY_REGION_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_COUNT_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    steps: int
    cycles: int
    task_count: int
    tasks_by_region: _containers.ScalarMap[str, int]
    tasks: _containers.RepeatedCompositeFieldContainer[BackfillTask]
    skipped_count: int
    skipped: _containers.RepeatedCompositeFieldContainer[Skipped]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., steps: _Optional[int] = ..., cycles: _Optional[int] = ..., task_count: _Optional[int] = ..., tasks_by_region: _Optional[_Mapping[str, int]] = ..., tasks: _Optional[_Iterable[_Union[BackfillTask, _Mapping]]] = ..., skipped_count: _Optional[int] = ..., skipped: _Optional[_Iterable[_Union[Skipped, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...

class BackfillTask(_message.Message):
    __slots__ = ("step", "cycle", "work", "region", "job", "outputs", "owners", "use", "rewired_at", "path")
    STEP_FIELD_NUMBER: _ClassVar[int]
    CYCLE_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    REWIRED_AT_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    step: int
    cycle: int
    work: str
    region: str
    job: _common_pb2.JobRef
    outputs: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    owners: _containers.RepeatedScalarFieldContainer[str]
    use: str
    rewired_at: _timestamp_pb2.Timestamp
    path: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    def __init__(self, step: _Optional[int] = ..., cycle: _Optional[int] = ..., work: _Optional[str] = ..., region: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., outputs: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., owners: _Optional[_Iterable[str]] = ..., use: _Optional[str] = ..., rewired_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., path: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ...) -> None: ...

class Skipped(_message.Message):
    __slots__ = ("asset", "reason", "path")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    reason: str
    path: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., reason: _Optional[str] = ..., path: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ...) -> None: ...

class CheckChangesRequest(_message.Message):
    __slots__ = ("changes", "schemas", "scripts", "namespace", "region", "local", "depth", "limit", "offset", "markdown")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    SCHEMAS_FIELD_NUMBER: _ClassVar[int]
    SCRIPTS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    MARKDOWN_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[ProposedChange]
    schemas: _containers.RepeatedCompositeFieldContainer[ProposedSchema]
    scripts: _containers.RepeatedCompositeFieldContainer[ProposedScript]
    namespace: str
    region: str
    local: bool
    depth: int
    limit: int
    offset: int
    markdown: bool
    def __init__(self, changes: _Optional[_Iterable[_Union[ProposedChange, _Mapping]]] = ..., schemas: _Optional[_Iterable[_Union[ProposedSchema, _Mapping]]] = ..., scripts: _Optional[_Iterable[_Union[ProposedScript, _Mapping]]] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., local: _Optional[bool] = ..., depth: _Optional[int] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., markdown: _Optional[bool] = ...) -> None: ...

class ProposedChange(_message.Message):
    __slots__ = ("action", "dataset", "column", "column_fqn", "namespace", "region", "to")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    action: str
    dataset: str
    column: str
    column_fqn: str
    namespace: str
    region: str
    to: str
    def __init__(self, action: _Optional[str] = ..., dataset: _Optional[str] = ..., column: _Optional[str] = ..., column_fqn: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., to: _Optional[str] = ...) -> None: ...

class ProposedSchema(_message.Message):
    __slots__ = ("dataset", "namespace", "region", "columns")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    namespace: str
    region: str
    columns: _containers.RepeatedCompositeFieldContainer[ProposedColumn]
    def __init__(self, dataset: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., columns: _Optional[_Iterable[_Union[ProposedColumn, _Mapping]]] = ...) -> None: ...

class ProposedColumn(_message.Message):
    __slots__ = ("name", "type")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ...) -> None: ...

class ProposedScript(_message.Message):
    __slots__ = ("sql", "name", "job", "dialect", "default_db", "default_schema", "variables")
    class VariablesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    SQL_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    DIALECT_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_DB_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_SCHEMA_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    sql: str
    name: str
    job: str
    dialect: str
    default_db: str
    default_schema: str
    variables: _containers.ScalarMap[str, str]
    def __init__(self, sql: _Optional[str] = ..., name: _Optional[str] = ..., job: _Optional[str] = ..., dialect: _Optional[str] = ..., default_db: _Optional[str] = ..., default_schema: _Optional[str] = ..., variables: _Optional[_Mapping[str, str]] = ...) -> None: ...

class CheckChangesResponse(_message.Message):
    __slots__ = ("summary", "verdict", "doubts", "changes", "new_tables", "next_offset", "markdown")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    DOUBTS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    NEW_TABLES_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    MARKDOWN_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    verdict: str
    doubts: _containers.RepeatedCompositeFieldContainer[_common_pb2.Gap]
    changes: _containers.RepeatedCompositeFieldContainer[CheckedChange]
    new_tables: _containers.RepeatedScalarFieldContainer[str]
    next_offset: int
    markdown: str
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., verdict: _Optional[str] = ..., doubts: _Optional[_Iterable[_Union[_common_pb2.Gap, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[CheckedChange, _Mapping]]] = ..., new_tables: _Optional[_Iterable[str]] = ..., next_offset: _Optional[int] = ..., markdown: _Optional[str] = ...) -> None: ...

class CheckedChange(_message.Message):
    __slots__ = ("action", "subject", "to", "old_type", "origin", "verdict", "compatible", "doubts", "waived", "depth", "total", "counts", "consumers")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    OLD_TYPE_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    COMPATIBLE_FIELD_NUMBER: _ClassVar[int]
    DOUBTS_FIELD_NUMBER: _ClassVar[int]
    WAIVED_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    CONSUMERS_FIELD_NUMBER: _ClassVar[int]
    action: str
    subject: _common_pb2.Ref
    to: str
    old_type: str
    origin: str
    verdict: str
    compatible: bool
    doubts: _containers.RepeatedCompositeFieldContainer[_common_pb2.Gap]
    waived: _containers.RepeatedCompositeFieldContainer[Waived]
    depth: int
    total: int
    counts: _containers.RepeatedCompositeFieldContainer[ConsumerCount]
    consumers: _containers.RepeatedCompositeFieldContainer[Affected]
    def __init__(self, action: _Optional[str] = ..., subject: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., to: _Optional[str] = ..., old_type: _Optional[str] = ..., origin: _Optional[str] = ..., verdict: _Optional[str] = ..., compatible: _Optional[bool] = ..., doubts: _Optional[_Iterable[_Union[_common_pb2.Gap, _Mapping]]] = ..., waived: _Optional[_Iterable[_Union[Waived, _Mapping]]] = ..., depth: _Optional[int] = ..., total: _Optional[int] = ..., counts: _Optional[_Iterable[_Union[ConsumerCount, _Mapping]]] = ..., consumers: _Optional[_Iterable[_Union[Affected, _Mapping]]] = ...) -> None: ...

class ConsumerCount(_message.Message):
    __slots__ = ("kind", "use", "region", "count")
    KIND_FIELD_NUMBER: _ClassVar[int]
    USE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    kind: str
    use: str
    region: str
    count: int
    def __init__(self, kind: _Optional[str] = ..., use: _Optional[str] = ..., region: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class Waived(_message.Message):
    __slots__ = ("job", "asset", "expires", "reason")
    JOB_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    job: _common_pb2.JobRef
    asset: _common_pb2.Ref
    expires: _timestamp_pb2.Timestamp
    reason: str
    def __init__(self, job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., expires: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., reason: _Optional[str] = ...) -> None: ...
