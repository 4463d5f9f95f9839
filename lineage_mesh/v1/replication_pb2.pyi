from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class VerifyRequest(_message.Message):
    __slots__ = ("regions", "deep", "timeout_seconds")
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    DEEP_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_SECONDS_FIELD_NUMBER: _ClassVar[int]
    regions: _containers.RepeatedScalarFieldContainer[str]
    deep: bool
    timeout_seconds: float
    def __init__(self, regions: _Optional[_Iterable[str]] = ..., deep: _Optional[bool] = ..., timeout_seconds: _Optional[float] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("ok", "deep", "regions")
    OK_FIELD_NUMBER: _ClassVar[int]
    DEEP_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    ok: bool
    deep: bool
    regions: _containers.RepeatedCompositeFieldContainer[RegionVerification]
    def __init__(self, ok: _Optional[bool] = ..., deep: _Optional[bool] = ..., regions: _Optional[_Iterable[_Union[RegionVerification, _Mapping]]] = ...) -> None: ...

class RegionVerification(_message.Message):
    __slots__ = ("region", "state", "detail", "nodes", "logs", "head", "position")
    REGION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    region: str
    state: str
    detail: str
    nodes: int
    logs: int
    head: int
    position: int
    def __init__(self, region: _Optional[str] = ..., state: _Optional[str] = ..., detail: _Optional[str] = ..., nodes: _Optional[int] = ..., logs: _Optional[int] = ..., head: _Optional[int] = ..., position: _Optional[int] = ...) -> None: ...
