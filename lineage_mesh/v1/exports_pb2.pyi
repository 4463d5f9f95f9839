import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lineage_mesh.v1 import query_pb2 as _query_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ExportRequest(_message.Message):
    __slots__ = ("format", "dataset", "column", "namespace", "region", "column_fqn", "direction", "depth", "level", "as_of", "indirect", "stale", "calls", "verbatim", "zstd")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    DATASET_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FQN_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    INDIRECT_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    CALLS_FIELD_NUMBER: _ClassVar[int]
    VERBATIM_FIELD_NUMBER: _ClassVar[int]
    ZSTD_FIELD_NUMBER: _ClassVar[int]
    format: str
    dataset: str
    column: str
    namespace: str
    region: str
    column_fqn: str
    direction: str
    depth: int
    level: str
    as_of: _timestamp_pb2.Timestamp
    indirect: bool
    stale: bool
    calls: bool
    verbatim: bool
    zstd: bool
    def __init__(self, format: _Optional[str] = ..., dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., direction: _Optional[str] = ..., depth: _Optional[int] = ..., level: _Optional[str] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., indirect: _Optional[bool] = ..., stale: _Optional[bool] = ..., calls: _Optional[bool] = ..., verbatim: _Optional[bool] = ..., zstd: _Optional[bool] = ...) -> None: ...

class ExportResponse(_message.Message):
    __slots__ = ("head", "data", "end")
    HEAD_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    head: ExportHead
    data: bytes
    end: ExportEnd
    def __init__(self, head: _Optional[_Union[ExportHead, _Mapping]] = ..., data: _Optional[bytes] = ..., end: _Optional[_Union[ExportEnd, _Mapping]] = ...) -> None: ...

class ExportHead(_message.Message):
    __slots__ = ("summary", "question", "exported_at")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    EXPORTED_AT_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    question: ExportRequest
    exported_at: _timestamp_pb2.Timestamp
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., question: _Optional[_Union[ExportRequest, _Mapping]] = ..., exported_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ExportEnd(_message.Message):
    __slots__ = ("edges", "size")
    EDGES_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    edges: int
    size: int
    def __init__(self, edges: _Optional[int] = ..., size: _Optional[int] = ...) -> None: ...
