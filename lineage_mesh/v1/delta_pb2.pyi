from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Delta(_message.Message):
    __slots__ = ("region", "log_id", "first", "last", "digest", "facts", "log_id_check")
    REGION_FIELD_NUMBER: _ClassVar[int]
    LOG_ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    LOG_ID_CHECK_FIELD_NUMBER: _ClassVar[int]
    region: str
    log_id: bytes
    first: int
    last: int
    digest: bytes
    facts: bytes
    log_id_check: int
    def __init__(self, region: _Optional[str] = ..., log_id: _Optional[bytes] = ..., first: _Optional[int] = ..., last: _Optional[int] = ..., digest: _Optional[bytes] = ..., facts: _Optional[bytes] = ..., log_id_check: _Optional[int] = ...) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ("region", "logs", "node", "number", "roster", "leaving", "awaits")
    REGION_FIELD_NUMBER: _ClassVar[int]
    LOGS_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FIELD_NUMBER: _ClassVar[int]
    LEAVING_FIELD_NUMBER: _ClassVar[int]
    AWAITS_FIELD_NUMBER: _ClassVar[int]
    region: str
    logs: _containers.RepeatedCompositeFieldContainer[LogHead]
    node: bytes
    number: int
    roster: bytes
    leaving: bool
    awaits: bytes
    def __init__(self, region: _Optional[str] = ..., logs: _Optional[_Iterable[_Union[LogHead, _Mapping]]] = ..., node: _Optional[bytes] = ..., number: _Optional[int] = ..., roster: _Optional[bytes] = ..., leaving: _Optional[bool] = ..., awaits: _Optional[bytes] = ...) -> None: ...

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
    __slots__ = ("log_id", "first", "max_bytes", "node")
    LOG_ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    log_id: bytes
    first: int
    max_bytes: int
    node: bytes
    def __init__(self, log_id: _Optional[bytes] = ..., first: _Optional[int] = ..., max_bytes: _Optional[int] = ..., node: _Optional[bytes] = ...) -> None: ...

class NodeRequest(_message.Message):
    __slots__ = ("node", "roster", "check", "restore", "release")
    NODE_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    RESTORE_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    node: bytes
    roster: RosterRequest
    check: CheckRequest
    restore: RestoreRequest
    release: ReleaseRequest
    def __init__(self, node: _Optional[bytes] = ..., roster: _Optional[_Union[RosterRequest, _Mapping]] = ..., check: _Optional[_Union[CheckRequest, _Mapping]] = ..., restore: _Optional[_Union[RestoreRequest, _Mapping]] = ..., release: _Optional[_Union[ReleaseRequest, _Mapping]] = ...) -> None: ...

class RosterRequest(_message.Message):
    __slots__ = ("digest", "offset")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    digest: bytes
    offset: int
    def __init__(self, digest: _Optional[bytes] = ..., offset: _Optional[int] = ...) -> None: ...

class CheckRequest(_message.Message):
    __slots__ = ("after", "last")
    AFTER_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    after: LogHead
    last: int
    def __init__(self, after: _Optional[_Union[LogHead, _Mapping]] = ..., last: _Optional[int] = ...) -> None: ...

class RestoreRequest(_message.Message):
    __slots__ = ("delta", "total", "replaces", "aggregator")
    DELTA_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    REPLACES_FIELD_NUMBER: _ClassVar[int]
    AGGREGATOR_FIELD_NUMBER: _ClassVar[int]
    delta: bytes
    total: int
    replaces: LogHead
    aggregator: bytes
    def __init__(self, delta: _Optional[bytes] = ..., total: _Optional[int] = ..., replaces: _Optional[_Union[LogHead, _Mapping]] = ..., aggregator: _Optional[bytes] = ...) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ("aggregator",)
    AGGREGATOR_FIELD_NUMBER: _ClassVar[int]
    aggregator: bytes
    def __init__(self, aggregator: _Optional[bytes] = ...) -> None: ...

class NodeReply(_message.Message):
    __slots__ = ("failure", "heartbeat", "roster", "reached", "damaged")
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_FIELD_NUMBER: _ClassVar[int]
    failure: str
    heartbeat: bytes
    roster: _containers.RepeatedCompositeFieldContainer[LogHead]
    reached: LogHead
    damaged: bool
    def __init__(self, failure: _Optional[str] = ..., heartbeat: _Optional[bytes] = ..., roster: _Optional[_Iterable[_Union[LogHead, _Mapping]]] = ..., reached: _Optional[_Union[LogHead, _Mapping]] = ..., damaged: _Optional[bool] = ...) -> None: ...
