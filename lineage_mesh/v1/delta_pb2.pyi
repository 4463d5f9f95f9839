from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Delta(_message.Message):
    __slots__ = ("region", "log_id", "first", "last", "digest", "facts")
    REGION_FIELD_NUMBER: _ClassVar[int]
    LOG_ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    region: str
    log_id: bytes
    first: int
    last: int
    digest: bytes
    facts: bytes
    def __init__(self, region: _Optional[str] = ..., log_id: _Optional[bytes] = ..., first: _Optional[int] = ..., last: _Optional[int] = ..., digest: _Optional[bytes] = ..., facts: _Optional[bytes] = ...) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ("region", "logs")
    REGION_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    region: str
    logs: _containers.RepeatedCompositeFieldContainer[LogHead]
    def __init__(self, region: _Optional[str] = ..., logs: _Optional[_Iterable[_Union[LogHead, _Mapping]]] = ...) -> None: ...

class LogHead(_message.Message):
    __slots__ = ("log_id", "head", "digest")
    LOG_ID_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    log_id: bytes
    head: int
    digest: bytes
    def __init__(self, log_id: _Optional[bytes] = ..., head: _Optional[int] = ..., digest: _Optional[bytes] = ...) -> None: ...

class RepairRequest(_message.Message):
    __slots__ = ("log_id", "first", "max_bytes")
    LOG_ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    log_id: bytes
    first: int
    max_bytes: int
    def __init__(self, log_id: _Optional[bytes] = ..., first: _Optional[int] = ..., max_bytes: _Optional[int] = ...) -> None: ...
