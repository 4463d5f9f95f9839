import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lineage_mesh.v1 import common_pb2 as _common_pb2
from lineage_mesh.v1 import graph_pb2 as _graph_pb2
from lineage_mesh.v1 import impact_pb2 as _impact_pb2
from lineage_mesh.v1 import query_pb2 as _query_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Change(_message.Message):
    __slots__ = ("time", "kind", "asset", "edge", "before", "after", "incompatible", "job", "run", "arrived", "late", "out_of_order", "operator")
    TIME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    EDGE_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    INCOMPATIBLE_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    ARRIVED_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    OUT_OF_ORDER_FIELD_NUMBER: _ClassVar[int]
    OPERATOR_FIELD_NUMBER: _ClassVar[int]
    time: _timestamp_pb2.Timestamp
    kind: str
    asset: _common_pb2.Ref
    edge: _graph_pb2.Edge
    before: str
    after: str
    incompatible: bool
    job: _common_pb2.JobRef
    run: str
    arrived: _timestamp_pb2.Timestamp
    late: bool
    out_of_order: bool
    operator: str
    def __init__(self, time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., kind: _Optional[str] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., edge: _Optional[_Union[_graph_pb2.Edge, _Mapping]] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., incompatible: _Optional[bool] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., run: _Optional[str] = ..., arrived: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., late: _Optional[bool] = ..., out_of_order: _Optional[bool] = ..., operator: _Optional[str] = ...) -> None: ...

class DiffRequest(_message.Message):
    __slots__ = ("since", "until", "dataset", "column", "namespace", "region", "column_fqn", "direction", "depth", "level", "indirect", "calls", "kinds", "late_after_seconds", "every_step", "graph", "limit", "offset")
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    INDIRECT_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    LATE_AFTER_SECONDS_FIELD_NUMBER: _ClassVar[int]
    EVERY_STEP_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    direction: str
    depth: int
    level: str
    indirect: bool
    calls: bool
    kinds: _containers.RepeatedScalarFieldContainer[str]
    late_after_seconds: int
    every_step: bool
    graph: bool
    limit: int
    offset: int
    def __init__(self, since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., direction: _Optional[str] = ..., depth: _Optional[int] = ..., level: _Optional[str] = ..., indirect: _Optional[bool] = ..., calls: _Optional[bool] = ..., kinds: _Optional[_Iterable[str]] = ..., late_after_seconds: _Optional[int] = ..., every_step: _Optional[bool] = ..., graph: _Optional[bool] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class DiffResponse(_message.Message):
    __slots__ = ("summary", "since", "until", "changes", "total", "counts", "entered", "entered_total", "left", "left_total", "graph", "graph_total", "next_offset")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    ENTERED_FIELD_NUMBER: _ClassVar[int]
    ENTERED_TOTAL_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    LEFT_TOTAL_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    GRAPH_TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    total: int
    counts: _containers.ScalarMap[str, int]
    entered: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    entered_total: int
    left: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    left_total: int
    graph: _containers.RepeatedCompositeFieldContainer[Change]
    graph_total: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., total: _Optional[int] = ..., counts: _Optional[_Mapping[str, int]] = ..., entered: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., entered_total: _Optional[int] = ..., left: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., left_total: _Optional[int] = ..., graph: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., graph_total: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...

class GetHistoryRequest(_message.Message):
    __slots__ = ("dataset", "column", "namespace", "region", "column_fqn", "as_of", "since", "limit", "offset", "runs_limit", "runs_offset", "hit_limit", "hit_offset")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    RUNS_LIMIT_FIELD_NUMBER: _ClassVar[int]
    RUNS_OFFSET_FIELD_NUMBER: _ClassVar[int]
    HIT_LIMIT_FIELD_NUMBER: _ClassVar[int]
    HIT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    as_of: _timestamp_pb2.Timestamp
    since: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    runs_limit: int
    runs_offset: int
    hit_limit: int
    hit_offset: int
    def __init__(self, dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., runs_limit: _Optional[int] = ..., runs_offset: _Optional[int] = ..., hit_limit: _Optional[int] = ..., hit_offset: _Optional[int] = ...) -> None: ...

class GetHistoryResponse(_message.Message):
    __slots__ = ("summary", "asset", "versions", "total", "next_offset", "runs", "runs_total", "next_runs_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    RUNS_TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_RUNS_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    asset: _common_pb2.Ref
    versions: _containers.RepeatedCompositeFieldContainer[SchemaVersion]
    total: int
    next_offset: int
    runs: _containers.RepeatedCompositeFieldContainer[AssetRun]
    runs_total: int
    next_runs_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., versions: _Optional[_Iterable[_Union[SchemaVersion, _Mapping]]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ..., runs: _Optional[_Iterable[_Union[AssetRun, _Mapping]]] = ..., runs_total: _Optional[int] = ..., next_runs_offset: _Optional[int] = ...) -> None: ...

class SchemaVersion(_message.Message):
    __slots__ = ("number", "since", "until", "columns", "job", "run", "changes", "incompatible", "hit", "hit_total")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    INCOMPATIBLE_FIELD_NUMBER: _ClassVar[int]
    HIT_FIELD_NUMBER: _ClassVar[int]
    HIT_TOTAL_FIELD_NUMBER: _ClassVar[int]
    number: int
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    columns: _containers.RepeatedCompositeFieldContainer[_query_pb2.Column]
    job: _common_pb2.JobRef
    run: str
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    incompatible: bool
    hit: _containers.RepeatedCompositeFieldContainer[_impact_pb2.Affected]
    hit_total: int
    def __init__(self, number: _Optional[int] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., columns: _Optional[_Iterable[_Union[_query_pb2.Column, _Mapping]]] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., run: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., incompatible: _Optional[bool] = ..., hit: _Optional[_Iterable[_Union[_impact_pb2.Affected, _Mapping]]] = ..., hit_total: _Optional[int] = ...) -> None: ...

class AssetRun(_message.Message):
    __slots__ = ("job", "run", "version")
    JOB_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    job: _common_pb2.JobRef
    run: _query_pb2.RunSummary
    version: int
    def __init__(self, job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., run: _Optional[_Union[_query_pb2.RunSummary, _Mapping]] = ..., version: _Optional[int] = ...) -> None: ...

class ListDependentsRequest(_message.Message):
    __slots__ = ("region", "depth", "kind", "calls", "as_of", "limit", "offset", "in_region")
    REGION_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    IN_REGION_FIELD_NUMBER: _ClassVar[int]
    region: str
    depth: int
    kind: _containers.RepeatedScalarFieldContainer[str]
    calls: bool
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    in_region: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, region: _Optional[str] = ..., depth: _Optional[int] = ..., kind: _Optional[_Iterable[str]] = ..., calls: _Optional[bool] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., in_region: _Optional[_Iterable[str]] = ...) -> None: ...

class ListDependentsResponse(_message.Message):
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
    by_use: _containers.RepeatedCompositeFieldContainer[_impact_pb2.Tally]
    by_region: _containers.RepeatedCompositeFieldContainer[_impact_pb2.Tally]
    by_owner: _containers.RepeatedCompositeFieldContainer[_impact_pb2.Tally]
    affected: _containers.RepeatedCompositeFieldContainer[_impact_pb2.Affected]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., total: _Optional[int] = ..., kinds: _Optional[_Mapping[str, int]] = ..., sla: _Optional[int] = ..., by_use: _Optional[_Iterable[_Union[_impact_pb2.Tally, _Mapping]]] = ..., by_region: _Optional[_Iterable[_Union[_impact_pb2.Tally, _Mapping]]] = ..., by_owner: _Optional[_Iterable[_Union[_impact_pb2.Tally, _Mapping]]] = ..., affected: _Optional[_Iterable[_Union[_impact_pb2.Affected, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...
