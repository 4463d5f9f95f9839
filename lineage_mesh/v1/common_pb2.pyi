import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Ref(_message.Message):
    __slots__ = ("region", "namespace", "name", "column", "aliases")
    REGION_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    region: str
    namespace: str
    name: str
    column: str
    aliases: _containers.RepeatedCompositeFieldContainer[Ref]
    def __init__(self, region: _Optional[str] = ..., namespace: _Optional[str] = ..., name: _Optional[str] = ..., column: _Optional[str] = ..., aliases: _Optional[_Iterable[_Union[Ref, _Mapping]]] = ...) -> None: ...

class JobRef(_message.Message):
    __slots__ = ("region", "namespace", "name")
    REGION_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    region: str
    namespace: str
    name: str
    def __init__(self, region: _Optional[str] = ..., namespace: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Gap(_message.Message):
    __slots__ = ("reason", "subject")
    REASON_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    reason: str
    subject: str
    def __init__(self, reason: _Optional[str] = ..., subject: _Optional[str] = ...) -> None: ...

class LogStatus(_message.Message):
    __slots__ = ("id", "position", "head")
    ID_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    id: str
    position: int
    head: int
    def __init__(self, id: _Optional[str] = ..., position: _Optional[int] = ..., head: _Optional[int] = ...) -> None: ...

class RegionStatus(_message.Message):
    __slots__ = ("region", "position", "lag_seconds", "stale", "logs", "missing", "log_count", "as_of")
    REGION_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    LAG_SECONDS_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    LOG_COUNT_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    region: str
    position: int
    lag_seconds: float
    stale: bool
    logs: _containers.RepeatedCompositeFieldContainer[LogStatus]
    missing: bool
    log_count: int
    as_of: _timestamp_pb2.Timestamp
    def __init__(self, region: _Optional[str] = ..., position: _Optional[int] = ..., lag_seconds: _Optional[float] = ..., stale: _Optional[bool] = ..., logs: _Optional[_Iterable[_Union[LogStatus, _Mapping]]] = ..., missing: _Optional[bool] = ..., log_count: _Optional[int] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ErrorDetail(_message.Message):
    __slots__ = ("error", "message", "field", "candidates")
    ERROR_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    error: str
    message: str
    field: str
    candidates: _containers.RepeatedCompositeFieldContainer[Ref]
    def __init__(self, error: _Optional[str] = ..., message: _Optional[str] = ..., field: _Optional[str] = ..., candidates: _Optional[_Iterable[_Union[Ref, _Mapping]]] = ...) -> None: ...
