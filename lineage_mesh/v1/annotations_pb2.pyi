import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lineage_mesh.v1 import query_pb2 as _query_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Named(_message.Message):
    __slots__ = ("name", "column", "namespace", "region")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    name: str
    column: str
    namespace: str
    region: str
    def __init__(self, name: _Optional[str] = ..., column: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ...) -> None: ...

class Annotation(_message.Message):
    __slots__ = ("kind", "asset", "job", "source", "successor", "owners", "tag", "value", "deadline", "timezone", "max_age", "expires", "function", "region", "allowed_regions", "engine", "every", "indirect", "idle", "reason", "since", "days")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SUCCESSOR_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    MAX_AGE_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_FIELD_NUMBER: _ClassVar[int]
    FUNCTION_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_REGIONS_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    EVERY_FIELD_NUMBER: _ClassVar[int]
    INDIRECT_FIELD_NUMBER: _ClassVar[int]
    IDLE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    asset: Named
    job: Named
    source: Named
    successor: Named
    owners: _containers.RepeatedScalarFieldContainer[str]
    tag: str
    value: str
    deadline: str
    timezone: str
    max_age: str
    expires: _timestamp_pb2.Timestamp
    function: str
    region: str
    allowed_regions: _containers.RepeatedScalarFieldContainer[str]
    engine: str
    every: str
    indirect: bool
    idle: str
    reason: str
    since: _timestamp_pb2.Timestamp
    days: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, kind: _Optional[str] = ..., asset: _Optional[_Union[Named, _Mapping]] = ..., job: _Optional[_Union[Named, _Mapping]] = ..., source: _Optional[_Union[Named, _Mapping]] = ..., successor: _Optional[_Union[Named, _Mapping]] = ..., owners: _Optional[_Iterable[str]] = ..., tag: _Optional[str] = ..., value: _Optional[str] = ..., deadline: _Optional[str] = ..., timezone: _Optional[str] = ..., max_age: _Optional[str] = ..., expires: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., function: _Optional[str] = ..., region: _Optional[str] = ..., allowed_regions: _Optional[_Iterable[str]] = ..., engine: _Optional[str] = ..., every: _Optional[str] = ..., indirect: _Optional[bool] = ..., idle: _Optional[str] = ..., reason: _Optional[str] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., days: _Optional[_Iterable[str]] = ...) -> None: ...

class AnnotateRequest(_message.Message):
    __slots__ = ("annotations", "undo", "group", "replace", "reason", "author", "dry_run", "limit", "offset")
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    UNDO_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    annotations: _containers.RepeatedCompositeFieldContainer[Annotation]
    undo: _containers.RepeatedScalarFieldContainer[str]
    group: str
    replace: bool
    reason: str
    author: str
    dry_run: bool
    limit: int
    offset: int
    def __init__(self, annotations: _Optional[_Iterable[_Union[Annotation, _Mapping]]] = ..., undo: _Optional[_Iterable[str]] = ..., group: _Optional[str] = ..., replace: _Optional[bool] = ..., reason: _Optional[str] = ..., author: _Optional[str] = ..., dry_run: _Optional[bool] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class AnnotationChange(_message.Message):
    __slots__ = ("id", "action", "annotation", "previous", "remark")
    ID_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    REMARK_FIELD_NUMBER: _ClassVar[int]
    id: str
    action: str
    annotation: Annotation
    previous: Annotation
    remark: str
    def __init__(self, id: _Optional[str] = ..., action: _Optional[str] = ..., annotation: _Optional[_Union[Annotation, _Mapping]] = ..., previous: _Optional[_Union[Annotation, _Mapping]] = ..., remark: _Optional[str] = ...) -> None: ...

class AnnotateResponse(_message.Message):
    __slots__ = ("summary", "dry_run", "added", "changed", "unchanged", "undone", "remarks", "changes", "next_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    REMARKS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    dry_run: bool
    added: int
    changed: int
    unchanged: int
    undone: int
    remarks: int
    changes: _containers.RepeatedCompositeFieldContainer[AnnotationChange]
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., dry_run: _Optional[bool] = ..., added: _Optional[int] = ..., changed: _Optional[int] = ..., unchanged: _Optional[int] = ..., undone: _Optional[int] = ..., remarks: _Optional[int] = ..., changes: _Optional[_Iterable[_Union[AnnotationChange, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...

class ListAnnotationsRequest(_message.Message):
    __slots__ = ("dataset", "job", "namespace", "region", "kinds", "group", "author", "id", "history", "as_of", "limit", "offset")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    job: str
    namespace: str
    region: str
    kinds: _containers.RepeatedScalarFieldContainer[str]
    group: str
    author: str
    id: str
    history: bool
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    def __init__(self, dataset: _Optional[str] = ..., job: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., kinds: _Optional[_Iterable[str]] = ..., group: _Optional[str] = ..., author: _Optional[str] = ..., id: _Optional[str] = ..., history: _Optional[bool] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class AnnotationRecord(_message.Message):
    __slots__ = ("id", "annotation", "state", "author", "recorded", "recorded_by", "group", "remark")
    ID_FIELD_NUMBER: _ClassVar[int]
    ANNOTATION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    RECORDED_FIELD_NUMBER: _ClassVar[int]
    RECORDED_BY_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    REMARK_FIELD_NUMBER: _ClassVar[int]
    id: str
    annotation: Annotation
    state: str
    author: str
    recorded: _timestamp_pb2.Timestamp
    recorded_by: str
    group: str
    remark: str
    def __init__(self, id: _Optional[str] = ..., annotation: _Optional[_Union[Annotation, _Mapping]] = ..., state: _Optional[str] = ..., author: _Optional[str] = ..., recorded: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., recorded_by: _Optional[str] = ..., group: _Optional[str] = ..., remark: _Optional[str] = ...) -> None: ...

class ListAnnotationsResponse(_message.Message):
    __slots__ = ("summary", "annotations", "total", "next_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    ANNOTATIONS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    annotations: _containers.RepeatedCompositeFieldContainer[AnnotationRecord]
    total: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., annotations: _Optional[_Iterable[_Union[AnnotationRecord, _Mapping]]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...
