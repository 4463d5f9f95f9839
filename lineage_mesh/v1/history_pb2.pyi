import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class BackupRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class BackupResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class ReprocessRequest(_message.Message):
    __slots__ = ("since", "until", "by_arrival", "job", "job_namespace", "producer", "kinds", "everything", "retract", "keep_retracted", "dry_run")
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    BY_ARRIVAL_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    JOB_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PRODUCER_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    EVERYTHING_FIELD_NUMBER: _ClassVar[int]
    RETRACT_FIELD_NUMBER: _ClassVar[int]
    KEEP_RETRACTED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    by_arrival: bool
    job: str
    job_namespace: str
    producer: str
    kinds: _containers.RepeatedScalarFieldContainer[str]
    everything: bool
    retract: bool
    keep_retracted: bool
    dry_run: bool
    def __init__(self, since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., by_arrival: _Optional[bool] = ..., job: _Optional[str] = ..., job_namespace: _Optional[str] = ..., producer: _Optional[str] = ..., kinds: _Optional[_Iterable[str]] = ..., everything: _Optional[bool] = ..., retract: _Optional[bool] = ..., keep_retracted: _Optional[bool] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ReprocessResponse(_message.Message):
    __slots__ = ("dry_run", "selected", "unchanged", "changed", "retracted", "restored", "skipped", "reasons", "jobs", "job_count", "position")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    SELECTED_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    RETRACTED_FIELD_NUMBER: _ClassVar[int]
    RESTORED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    JOB_COUNT_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    selected: int
    unchanged: int
    changed: int
    retracted: int
    restored: int
    skipped: int
    reasons: _containers.RepeatedScalarFieldContainer[str]
    jobs: _containers.RepeatedCompositeFieldContainer[JobChange]
    job_count: int
    position: int
    def __init__(self, dry_run: _Optional[bool] = ..., selected: _Optional[int] = ..., unchanged: _Optional[int] = ..., changed: _Optional[int] = ..., retracted: _Optional[int] = ..., restored: _Optional[int] = ..., skipped: _Optional[int] = ..., reasons: _Optional[_Iterable[str]] = ..., jobs: _Optional[_Iterable[_Union[JobChange, _Mapping]]] = ..., job_count: _Optional[int] = ..., position: _Optional[int] = ...) -> None: ...

class JobChange(_message.Message):
    __slots__ = ("namespace", "name", "events", "edges_added", "edges_removed", "added", "removed")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    EDGES_ADDED_FIELD_NUMBER: _ClassVar[int]
    EDGES_REMOVED_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    name: str
    events: int
    edges_added: int
    edges_removed: int
    added: _containers.RepeatedScalarFieldContainer[str]
    removed: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, namespace: _Optional[str] = ..., name: _Optional[str] = ..., events: _Optional[int] = ..., edges_added: _Optional[int] = ..., edges_removed: _Optional[int] = ..., added: _Optional[_Iterable[str]] = ..., removed: _Optional[_Iterable[str]] = ...) -> None: ...

class GetArchiveRequest(_message.Message):
    __slots__ = ("check",)
    CHECK_FIELD_NUMBER: _ClassVar[int]
    check: bool
    def __init__(self, check: _Optional[bool] = ...) -> None: ...

class GetArchiveResponse(_message.Message):
    __slots__ = ("location", "hot_days", "keep_years", "hot_events", "hot_facts", "hot_bytes", "tables", "last_run", "problems")
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    HOT_DAYS_FIELD_NUMBER: _ClassVar[int]
    KEEP_YEARS_FIELD_NUMBER: _ClassVar[int]
    HOT_EVENTS_FIELD_NUMBER: _ClassVar[int]
    HOT_FACTS_FIELD_NUMBER: _ClassVar[int]
    HOT_BYTES_FIELD_NUMBER: _ClassVar[int]
    TABLES_FIELD_NUMBER: _ClassVar[int]
    LAST_RUN_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    location: str
    hot_days: float
    keep_years: float
    hot_events: int
    hot_facts: int
    hot_bytes: int
    tables: _containers.RepeatedCompositeFieldContainer[ArchiveTable]
    last_run: _timestamp_pb2.Timestamp
    problems: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, location: _Optional[str] = ..., hot_days: _Optional[float] = ..., keep_years: _Optional[float] = ..., hot_events: _Optional[int] = ..., hot_facts: _Optional[int] = ..., hot_bytes: _Optional[int] = ..., tables: _Optional[_Iterable[_Union[ArchiveTable, _Mapping]]] = ..., last_run: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., problems: _Optional[_Iterable[str]] = ...) -> None: ...

class ArchiveTable(_message.Message):
    __slots__ = ("name", "segments", "rows", "size", "oldest", "newest")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    OLDEST_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIELD_NUMBER: _ClassVar[int]
    name: str
    segments: int
    rows: int
    size: int
    oldest: _timestamp_pb2.Timestamp
    newest: _timestamp_pb2.Timestamp
    def __init__(self, name: _Optional[str] = ..., segments: _Optional[int] = ..., rows: _Optional[int] = ..., size: _Optional[int] = ..., oldest: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., newest: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class RunRetentionRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RunRetentionResponse(_message.Message):
    __slots__ = ("events_archived", "facts_archived", "runs_pruned", "segments_expired")
    EVENTS_ARCHIVED_FIELD_NUMBER: _ClassVar[int]
    FACTS_ARCHIVED_FIELD_NUMBER: _ClassVar[int]
    RUNS_PRUNED_FIELD_NUMBER: _ClassVar[int]
    SEGMENTS_EXPIRED_FIELD_NUMBER: _ClassVar[int]
    events_archived: int
    facts_archived: int
    runs_pruned: int
    segments_expired: int
    def __init__(self, events_archived: _Optional[int] = ..., facts_archived: _Optional[int] = ..., runs_pruned: _Optional[int] = ..., segments_expired: _Optional[int] = ...) -> None: ...
