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

class ListTagsRequest(_message.Message):
    __slots__ = ("limit", "offset", "as_of")
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    limit: int
    offset: int
    as_of: _timestamp_pb2.Timestamp
    def __init__(self, limit: _Optional[int] = ..., offset: _Optional[int] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ListTagsResponse(_message.Message):
    __slots__ = ("summary", "tags", "total", "next_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    tags: _containers.RepeatedCompositeFieldContainer[TagInUse]
    total: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., tags: _Optional[_Iterable[_Union[TagInUse, _Mapping]]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...

class TagInUse(_message.Message):
    __slots__ = ("tag", "value", "assets", "columns", "level")
    TAG_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    tag: str
    value: str
    assets: int
    columns: int
    level: str
    def __init__(self, tag: _Optional[str] = ..., value: _Optional[str] = ..., assets: _Optional[int] = ..., columns: _Optional[int] = ..., level: _Optional[str] = ...) -> None: ...

class TraceTagsRequest(_message.Message):
    __slots__ = ("limit", "offset", "as_of", "dataset", "column", "namespace", "region", "column_fqn", "tag", "value", "only", "local")
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ONLY_FIELD_NUMBER: _ClassVar[int]
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    limit: int
    offset: int
    as_of: _timestamp_pb2.Timestamp
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    tag: str
    value: str
    only: _containers.RepeatedScalarFieldContainer[str]
    local: bool
    def __init__(self, limit: _Optional[int] = ..., offset: _Optional[int] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., tag: _Optional[str] = ..., value: _Optional[str] = ..., only: _Optional[_Iterable[str]] = ..., local: _Optional[bool] = ...) -> None: ...

class TraceTagsResponse(_message.Message):
    __slots__ = ("summary", "counts", "findings", "next_offset")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    counts: _containers.ScalarMap[str, int]
    findings: _containers.RepeatedCompositeFieldContainer[TagFinding]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., counts: _Optional[_Mapping[str, int]] = ..., findings: _Optional[_Iterable[_Union[TagFinding, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...

class TagFinding(_message.Message):
    __slots__ = ("finding", "tag", "value", "asset", "kind", "owners", "possible", "path", "source_level", "level", "allowed_regions", "stopped_by", "annotation")
    FINDING_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    POSSIBLE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    SOURCE_LEVEL_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_REGIONS_FIELD_NUMBER: _ClassVar[int]
    STOPPED_BY_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    finding: str
    tag: str
    value: str
    asset: _common_pb2.Ref
    kind: str
    owners: _containers.RepeatedCompositeFieldContainer[_query_pb2.Owner]
    possible: bool
    path: _containers.RepeatedCompositeFieldContainer[_graph_pb2.Edge]
    source_level: str
    level: str
    allowed_regions: _containers.RepeatedScalarFieldContainer[str]
    stopped_by: str
    annotation: str
    def __init__(self, finding: _Optional[str] = ..., tag: _Optional[str] = ..., value: _Optional[str] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., kind: _Optional[str] = ..., owners: _Optional[_Iterable[_Union[_query_pb2.Owner, _Mapping]]] = ..., possible: _Optional[bool] = ..., path: _Optional[_Iterable[_Union[_graph_pb2.Edge, _Mapping]]] = ..., source_level: _Optional[str] = ..., level: _Optional[str] = ..., allowed_regions: _Optional[_Iterable[str]] = ..., stopped_by: _Optional[str] = ..., annotation: _Optional[str] = ...) -> None: ...
