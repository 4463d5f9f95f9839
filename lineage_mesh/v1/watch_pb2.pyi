from lineage_mesh.v1 import changes_pb2 as _changes_pb2
from lineage_mesh.v1 import query_pb2 as _query_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WatchRequest(_message.Message):
    __slots__ = ("cursor", "dataset", "column", "namespace", "region", "column_fqn", "direction", "depth", "level", "indirect", "calls", "kinds", "late_after_seconds")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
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
    cursor: str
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
    def __init__(self, cursor: _Optional[str] = ..., dataset: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., column_fqn: _Optional[str] = ..., direction: _Optional[str] = ..., depth: _Optional[int] = ..., level: _Optional[str] = ..., indirect: _Optional[bool] = ..., calls: _Optional[bool] = ..., kinds: _Optional[_Iterable[str]] = ..., late_after_seconds: _Optional[int] = ...) -> None: ...

class WatchResponse(_message.Message):
    __slots__ = ("summary", "changes", "previous", "cursor", "caught_up")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    CAUGHT_UP_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    changes: _containers.RepeatedCompositeFieldContainer[_changes_pb2.Change]
    previous: str
    cursor: str
    caught_up: bool
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[_changes_pb2.Change, _Mapping]]] = ..., previous: _Optional[str] = ..., cursor: _Optional[str] = ..., caught_up: _Optional[bool] = ...) -> None: ...
