import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lineage_mesh.v1 import common_pb2 as _common_pb2
from lineage_mesh.v1 import graph_pb2 as _graph_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Direction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DIRECTION_UNSPECIFIED: _ClassVar[Direction]
    DIRECTION_UPSTREAM: _ClassVar[Direction]
    DIRECTION_DOWNSTREAM: _ClassVar[Direction]

class Level(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LEVEL_UNSPECIFIED: _ClassVar[Level]
    LEVEL_TABLE: _ClassVar[Level]
    LEVEL_COLUMN: _ClassVar[Level]
DIRECTION_UNSPECIFIED: Direction
DIRECTION_UPSTREAM: Direction
DIRECTION_DOWNSTREAM: Direction
LEVEL_UNSPECIFIED: Level
LEVEL_TABLE: Level
LEVEL_COLUMN: Level

class Selector(_message.Message):
    __slots__ = ("dataset", "column", "namespace", "region", "column_fqn")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    def __init__(self, dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ...) -> None: ...

class EdgeFilter(_message.Message):
    __slots__ = ("as_of", "exclude_indirect", "exclude_stale", "include_calls")
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_INDIRECT_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_STALE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_CALLS_FIELD_NUMBER: _ClassVar[int]
    as_of: _timestamp_pb2.Timestamp
    exclude_indirect: bool
    exclude_stale: bool
    include_calls: bool
    def __init__(self, as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., exclude_indirect: _Optional[bool] = ..., exclude_stale: _Optional[bool] = ..., include_calls: _Optional[bool] = ...) -> None: ...

class Summary(_message.Message):
    __slots__ = ("scope", "complete", "gaps", "regions")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    GAPS_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    scope: str
    complete: bool
    gaps: _containers.RepeatedCompositeFieldContainer[_common_pb2.Gap]
    regions: _containers.RepeatedCompositeFieldContainer[_common_pb2.RegionStatus]
    def __init__(self, scope: _Optional[str] = ..., complete: _Optional[bool] = ..., gaps: _Optional[_Iterable[_Union[_common_pb2.Gap, _Mapping]]] = ..., regions: _Optional[_Iterable[_Union[_common_pb2.RegionStatus, _Mapping]]] = ...) -> None: ...

class WalkRequest(_message.Message):
    __slots__ = ("start", "direction", "depth", "level", "filter", "encoding")
    START_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    start: Selector
    direction: Direction
    depth: int
    level: Level
    filter: EdgeFilter
    encoding: _graph_pb2.Encoding
    def __init__(self, start: _Optional[_Union[Selector, _Mapping]] = ..., direction: _Optional[_Union[Direction, str]] = ..., depth: _Optional[int] = ..., level: _Optional[_Union[Level, str]] = ..., filter: _Optional[_Union[EdgeFilter, _Mapping]] = ..., encoding: _Optional[_Union[_graph_pb2.Encoding, str]] = ...) -> None: ...

class WalkResponse(_message.Message):
    __slots__ = ("summary", "chunk", "dependencies")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    DEPENDENCIES_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    chunk: _graph_pb2.GraphChunk
    dependencies: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., chunk: _Optional[_Union[_graph_pb2.GraphChunk, _Mapping]] = ..., dependencies: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ...) -> None: ...

class FindPathRequest(_message.Message):
    __slots__ = ("source", "target", "depth", "filter", "encoding")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    source: Selector
    target: Selector
    depth: int
    filter: EdgeFilter
    encoding: _graph_pb2.Encoding
    def __init__(self, source: _Optional[_Union[Selector, _Mapping]] = ..., target: _Optional[_Union[Selector, _Mapping]] = ..., depth: _Optional[int] = ..., filter: _Optional[_Union[EdgeFilter, _Mapping]] = ..., encoding: _Optional[_Union[_graph_pb2.Encoding, str]] = ...) -> None: ...

class FindPathResponse(_message.Message):
    __slots__ = ("summary", "chunk")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    chunk: _graph_pb2.GraphChunk
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., chunk: _Optional[_Union[_graph_pb2.GraphChunk, _Mapping]] = ...) -> None: ...

class ListEdgesRequest(_message.Message):
    __slots__ = ("level", "filter", "encoding")
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    level: Level
    filter: EdgeFilter
    encoding: _graph_pb2.Encoding
    def __init__(self, level: _Optional[_Union[Level, str]] = ..., filter: _Optional[_Union[EdgeFilter, _Mapping]] = ..., encoding: _Optional[_Union[_graph_pb2.Encoding, str]] = ...) -> None: ...

class ListEdgesResponse(_message.Message):
    __slots__ = ("summary", "chunk")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    chunk: _graph_pb2.GraphChunk
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., chunk: _Optional[_Union[_graph_pb2.GraphChunk, _Mapping]] = ...) -> None: ...

class GetImpactRequest(_message.Message):
    __slots__ = ("start", "depth", "filter", "limit", "offset")
    START_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    start: Selector
    depth: int
    filter: EdgeFilter
    limit: int
    offset: int
    def __init__(self, start: _Optional[_Union[Selector, _Mapping]] = ..., depth: _Optional[int] = ..., filter: _Optional[_Union[EdgeFilter, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class GetImpactResponse(_message.Message):
    __slots__ = ("summary", "counts", "assets", "next_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    counts: ImpactCounts
    assets: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Node]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., counts: _Optional[_Union[ImpactCounts, _Mapping]] = ..., assets: _Optional[_Iterable[_Union[_graph_pb2.Node, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...

class ImpactCounts(_message.Message):
    __slots__ = ("columns", "assets", "jobs", "possible_assets", "assets_by_region")
    class AssetsByRegionEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    POSSIBLE_ASSETS_FIELD_NUMBER: _ClassVar[int]
    ASSETS_BY_REGION_FIELD_NUMBER: _ClassVar[int]
    columns: int
    assets: int
    jobs: int
    possible_assets: int
    assets_by_region: _containers.ScalarMap[str, int]
    def __init__(self, columns: _Optional[int] = ..., assets: _Optional[int] = ..., jobs: _Optional[int] = ..., possible_assets: _Optional[int] = ..., assets_by_region: _Optional[_Mapping[str, int]] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ("text", "region", "limit", "offset", "columns")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    text: str
    region: str
    limit: int
    offset: int
    columns: bool
    def __init__(self, text: _Optional[str] = ..., region: _Optional[str] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., columns: _Optional[bool] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("summary", "results", "total")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    results: _containers.RepeatedCompositeFieldContainer[Match]
    total: int
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., results: _Optional[_Iterable[_Union[Match, _Mapping]]] = ..., total: _Optional[int] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("region", "namespace", "name", "aliases", "kind", "global_name", "column")
    REGION_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    GLOBAL_NAME_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    region: str
    namespace: str
    name: str
    aliases: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    kind: str
    global_name: str
    column: str
    def __init__(self, region: _Optional[str] = ..., namespace: _Optional[str] = ..., name: _Optional[str] = ..., aliases: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., kind: _Optional[str] = ..., global_name: _Optional[str] = ..., column: _Optional[str] = ...) -> None: ...

class GetAssetRequest(_message.Message):
    __slots__ = ("asset", "as_of")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    asset: Selector
    as_of: _timestamp_pb2.Timestamp
    def __init__(self, asset: _Optional[_Union[Selector, _Mapping]] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class GetAssetResponse(_message.Message):
    __slots__ = ("summary", "asset", "kind", "description", "columns", "owners", "tags", "first_seen", "last_seen", "dropped_at", "global_name", "copies", "links", "lookalikes", "writers", "readers", "writer_count", "reader_count", "checks", "statistics")
    class StatisticsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    FIRST_SEEN_FIELD_NUMBER: _ClassVar[int]
    LAST_SEEN_FIELD_NUMBER: _ClassVar[int]
    DROPPED_AT_FIELD_NUMBER: _ClassVar[int]
    GLOBAL_NAME_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    LOOKALIKES_FIELD_NUMBER: _ClassVar[int]
    WRITERS_FIELD_NUMBER: _ClassVar[int]
    READERS_FIELD_NUMBER: _ClassVar[int]
    WRITER_COUNT_FIELD_NUMBER: _ClassVar[int]
    READER_COUNT_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    STATISTICS_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    asset: _common_pb2.Ref
    kind: str
    description: str
    columns: _containers.RepeatedCompositeFieldContainer[Column]
    owners: _containers.RepeatedCompositeFieldContainer[Owner]
    tags: _containers.RepeatedCompositeFieldContainer[Tag]
    first_seen: _timestamp_pb2.Timestamp
    last_seen: _timestamp_pb2.Timestamp
    dropped_at: _timestamp_pb2.Timestamp
    global_name: str
    copies: _containers.RepeatedCompositeFieldContainer[Copy]
    links: _containers.RepeatedCompositeFieldContainer[IdentityLink]
    lookalikes: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    writers: _containers.RepeatedCompositeFieldContainer[JobSummary]
    readers: _containers.RepeatedCompositeFieldContainer[JobSummary]
    writer_count: int
    reader_count: int
    checks: _containers.RepeatedCompositeFieldContainer[Check]
    statistics: _containers.ScalarMap[str, int]
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., kind: _Optional[str] = ..., description: _Optional[str] = ..., columns: _Optional[_Iterable[_Union[Column, _Mapping]]] = ..., owners: _Optional[_Iterable[_Union[Owner, _Mapping]]] = ..., tags: _Optional[_Iterable[_Union[Tag, _Mapping]]] = ..., first_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., last_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., dropped_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., global_name: _Optional[str] = ..., copies: _Optional[_Iterable[_Union[Copy, _Mapping]]] = ..., links: _Optional[_Iterable[_Union[IdentityLink, _Mapping]]] = ..., lookalikes: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., writers: _Optional[_Iterable[_Union[JobSummary, _Mapping]]] = ..., readers: _Optional[_Iterable[_Union[JobSummary, _Mapping]]] = ..., writer_count: _Optional[int] = ..., reader_count: _Optional[int] = ..., checks: _Optional[_Iterable[_Union[Check, _Mapping]]] = ..., statistics: _Optional[_Mapping[str, int]] = ...) -> None: ...

class Column(_message.Message):
    __slots__ = ("name", "type", "description", "nullable")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    NULLABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    description: str
    nullable: bool
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., description: _Optional[str] = ..., nullable: _Optional[bool] = ...) -> None: ...

class Owner(_message.Message):
    __slots__ = ("name", "type")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ...) -> None: ...

class Tag(_message.Message):
    __slots__ = ("key", "value", "column")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: str
    column: str
    def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ..., column: _Optional[str] = ...) -> None: ...

class Copy(_message.Message):
    __slots__ = ("asset", "role", "evidence", "catalog")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CATALOG_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    role: str
    evidence: str
    catalog: str
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., role: _Optional[str] = ..., evidence: _Optional[str] = ..., catalog: _Optional[str] = ...) -> None: ...

class IdentityLink(_message.Message):
    __slots__ = ("left", "right", "evidence", "catalog")
    LEFT_FIELD_NUMBER: _ClassVar[int]
    RIGHT_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CATALOG_FIELD_NUMBER: _ClassVar[int]
    left: _common_pb2.Ref
    right: _common_pb2.Ref
    evidence: str
    catalog: str
    def __init__(self, left: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., right: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., evidence: _Optional[str] = ..., catalog: _Optional[str] = ...) -> None: ...

class ResolveRequest(_message.Message):
    __slots__ = ("asset", "as_of")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    asset: Selector
    as_of: _timestamp_pb2.Timestamp
    def __init__(self, asset: _Optional[_Union[Selector, _Mapping]] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ResolveResponse(_message.Message):
    __slots__ = ("summary", "asset", "global_name", "copies", "links", "vetoes", "lookalikes", "catalogs")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    GLOBAL_NAME_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    VETOES_FIELD_NUMBER: _ClassVar[int]
    LOOKALIKES_FIELD_NUMBER: _ClassVar[int]
    CATALOGS_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    asset: _common_pb2.Ref
    global_name: str
    copies: _containers.RepeatedCompositeFieldContainer[Copy]
    links: _containers.RepeatedCompositeFieldContainer[IdentityLink]
    vetoes: _containers.RepeatedCompositeFieldContainer[IdentityLink]
    lookalikes: _containers.RepeatedCompositeFieldContainer[Lookalike]
    catalogs: _containers.RepeatedCompositeFieldContainer[CatalogStatus]
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., global_name: _Optional[str] = ..., copies: _Optional[_Iterable[_Union[Copy, _Mapping]]] = ..., links: _Optional[_Iterable[_Union[IdentityLink, _Mapping]]] = ..., vetoes: _Optional[_Iterable[_Union[IdentityLink, _Mapping]]] = ..., lookalikes: _Optional[_Iterable[_Union[Lookalike, _Mapping]]] = ..., catalogs: _Optional[_Iterable[_Union[CatalogStatus, _Mapping]]] = ...) -> None: ...

class Lookalike(_message.Message):
    __slots__ = ("asset", "reason")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    reason: str
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., reason: _Optional[str] = ...) -> None: ...

class ListIdentityProblemsRequest(_message.Message):
    __slots__ = ("reason", "limit", "offset")
    REASON_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    reason: str
    limit: int
    offset: int
    def __init__(self, reason: _Optional[str] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class ListIdentityProblemsResponse(_message.Message):
    __slots__ = ("summary", "problems", "counts", "next_offset")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    problems: _containers.RepeatedCompositeFieldContainer[IdentityProblem]
    counts: _containers.ScalarMap[str, int]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., problems: _Optional[_Iterable[_Union[IdentityProblem, _Mapping]]] = ..., counts: _Optional[_Mapping[str, int]] = ..., next_offset: _Optional[int] = ...) -> None: ...

class IdentityProblem(_message.Message):
    __slots__ = ("reason", "subject", "assets")
    REASON_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    reason: str
    subject: str
    assets: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    def __init__(self, reason: _Optional[str] = ..., subject: _Optional[str] = ..., assets: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ...) -> None: ...

class JobSummary(_message.Message):
    __slots__ = ("job", "parent", "engine", "owners", "tags", "last_seen", "last_run", "description", "columns")
    JOB_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    LAST_SEEN_FIELD_NUMBER: _ClassVar[int]
    LAST_RUN_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    job: _common_pb2.JobRef
    parent: _common_pb2.JobRef
    engine: str
    owners: _containers.RepeatedCompositeFieldContainer[Owner]
    tags: _containers.RepeatedCompositeFieldContainer[Tag]
    last_seen: _timestamp_pb2.Timestamp
    last_run: RunSummary
    description: str
    columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., parent: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., engine: _Optional[str] = ..., owners: _Optional[_Iterable[_Union[Owner, _Mapping]]] = ..., tags: _Optional[_Iterable[_Union[Tag, _Mapping]]] = ..., last_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., last_run: _Optional[_Union[RunSummary, _Mapping]] = ..., description: _Optional[str] = ..., columns: _Optional[_Iterable[str]] = ...) -> None: ...

class RunSummary(_message.Message):
    __slots__ = ("id", "state", "started", "ended", "error_class")
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    STARTED_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    ERROR_CLASS_FIELD_NUMBER: _ClassVar[int]
    id: str
    state: str
    started: _timestamp_pb2.Timestamp
    ended: _timestamp_pb2.Timestamp
    error_class: str
    def __init__(self, id: _Optional[str] = ..., state: _Optional[str] = ..., started: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., ended: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., error_class: _Optional[str] = ...) -> None: ...

class Check(_message.Message):
    __slots__ = ("name", "success", "column", "severity", "time")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    SEVERITY_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    success: bool
    column: str
    severity: str
    time: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., success: _Optional[bool] = ..., column: _Optional[str] = ..., severity: _Optional[str] = ..., time: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class GetStatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetStatusResponse(_message.Message):
    __slots__ = ("summary", "role", "version", "store", "bus", "catalogs")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    STORE_FIELD_NUMBER: _ClassVar[int]
    BUS_FIELD_NUMBER: _ClassVar[int]
    CATALOGS_FIELD_NUMBER: _ClassVar[int]
    summary: Summary
    role: str
    version: str
    store: str
    bus: str
    catalogs: _containers.RepeatedCompositeFieldContainer[CatalogStatus]
    def __init__(self, summary: _Optional[_Union[Summary, _Mapping]] = ..., role: _Optional[str] = ..., version: _Optional[str] = ..., store: _Optional[str] = ..., bus: _Optional[str] = ..., catalogs: _Optional[_Iterable[_Union[CatalogStatus, _Mapping]]] = ...) -> None: ...

class CatalogStatus(_message.Message):
    __slots__ = ("name", "region", "type", "asked_by", "tables", "age_seconds", "failure")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    ASKED_BY_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    AGE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    name: str
    region: str
    type: str
    asked_by: str
    tables: int
    age_seconds: float
    failure: str
    def __init__(self, name: _Optional[str] = ..., region: _Optional[str] = ..., type: _Optional[str] = ..., asked_by: _Optional[str] = ..., tables: _Optional[int] = ..., age_seconds: _Optional[float] = ..., failure: _Optional[str] = ...) -> None: ...
