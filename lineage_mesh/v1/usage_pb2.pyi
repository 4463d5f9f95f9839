import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from lineage_mesh.v1 import common_pb2 as _common_pb2
from lineage_mesh.v1 import query_pb2 as _query_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetHeatRequest(_message.Message):
    __slots__ = ("dataset", "namespace", "region", "as_of", "limit", "offset", "listed", "days")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    namespace: str
    region: str
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    listed: int
    days: int
    def __init__(self, dataset: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., listed: _Optional[int] = ..., days: _Optional[int] = ...) -> None: ...

class GetHeatResponse(_message.Message):
    __slots__ = ("summary", "since", "until", "assets", "total", "next_offset")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    assets: _containers.RepeatedCompositeFieldContainer[HotAsset]
    total: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., assets: _Optional[_Iterable[_Union[HotAsset, _Mapping]]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...

class HotAsset(_message.Message):
    __slots__ = ("rank", "asset", "kind", "score", "global_name", "copies", "owners", "has_sla", "runs", "queries", "spans", "consumers", "consumer_count", "unprotected", "unprotected_count", "upstream_count")
    RANK_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    GLOBAL_NAME_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    HAS_SLA_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    SPANS_FIELD_NUMBER: _ClassVar[int]
    CONSUMERS_FIELD_NUMBER: _ClassVar[int]
    CONSUMER_COUNT_FIELD_NUMBER: _ClassVar[int]
    UNPROTECTED_FIELD_NUMBER: _ClassVar[int]
    UNPROTECTED_COUNT_FIELD_NUMBER: _ClassVar[int]
    UPSTREAM_COUNT_FIELD_NUMBER: _ClassVar[int]
    rank: int
    asset: _common_pb2.Ref
    kind: str
    score: float
    global_name: str
    copies: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    owners: _containers.RepeatedScalarFieldContainer[str]
    has_sla: bool
    runs: int
    queries: int
    spans: int
    consumers: _containers.RepeatedCompositeFieldContainer[HeatSource]
    consumer_count: int
    unprotected: _containers.RepeatedCompositeFieldContainer[Unprotected]
    unprotected_count: int
    upstream_count: int
    def __init__(self, rank: _Optional[int] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., kind: _Optional[str] = ..., score: _Optional[float] = ..., global_name: _Optional[str] = ..., copies: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., owners: _Optional[_Iterable[str]] = ..., has_sla: _Optional[bool] = ..., runs: _Optional[int] = ..., queries: _Optional[int] = ..., spans: _Optional[int] = ..., consumers: _Optional[_Iterable[_Union[HeatSource, _Mapping]]] = ..., consumer_count: _Optional[int] = ..., unprotected: _Optional[_Iterable[_Union[Unprotected, _Mapping]]] = ..., unprotected_count: _Optional[int] = ..., upstream_count: _Optional[int] = ...) -> None: ...

class HeatSource(_message.Message):
    __slots__ = ("kind", "job", "owners", "reads", "feeds", "feed_count", "count", "last_read", "declared", "points")
    KIND_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    FEED_COUNT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_READ_FIELD_NUMBER: _ClassVar[int]
    DECLARED_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    job: _common_pb2.JobRef
    owners: _containers.RepeatedScalarFieldContainer[str]
    reads: _common_pb2.Ref
    feeds: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    feed_count: int
    count: int
    last_read: _timestamp_pb2.Timestamp
    declared: bool
    points: float
    def __init__(self, kind: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., owners: _Optional[_Iterable[str]] = ..., reads: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., feeds: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., feed_count: _Optional[int] = ..., count: _Optional[int] = ..., last_read: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., declared: _Optional[bool] = ..., points: _Optional[float] = ...) -> None: ...

class Unprotected(_message.Message):
    __slots__ = ("asset", "depth", "lacks_owner", "lacks_sla")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    LACKS_OWNER_FIELD_NUMBER: _ClassVar[int]
    LACKS_SLA_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    depth: int
    lacks_owner: bool
    lacks_sla: bool
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., depth: _Optional[int] = ..., lacks_owner: _Optional[bool] = ..., lacks_sla: _Optional[bool] = ...) -> None: ...

class GetCleanupRequest(_message.Message):
    __slots__ = ("dataset", "namespace", "region", "as_of", "limit", "offset", "listed", "days", "local", "accept", "only", "similarity")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    LOCAL_FIELD_NUMBER: _ClassVar[int]
    ACCEPT_FIELD_NUMBER: _ClassVar[int]
    ONLY_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    namespace: str
    region: str
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    listed: int
    days: int
    local: bool
    accept: _containers.RepeatedScalarFieldContainer[str]
    only: str
    similarity: float
    def __init__(self, dataset: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., listed: _Optional[int] = ..., days: _Optional[int] = ..., local: _Optional[bool] = ..., accept: _Optional[_Iterable[str]] = ..., only: _Optional[str] = ..., similarity: _Optional[float] = ...) -> None: ...

class GetCleanupResponse(_message.Message):
    __slots__ = ("summary", "since", "until", "unused", "unused_totals", "cannot_tell", "cannot_tell_totals", "doubt_counts", "duplicates", "duplicate_count", "old_tables", "old_table_count", "next_offset")
    class DoubtCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    UNUSED_FIELD_NUMBER: _ClassVar[int]
    UNUSED_TOTALS_FIELD_NUMBER: _ClassVar[int]
    CANNOT_TELL_FIELD_NUMBER: _ClassVar[int]
    CANNOT_TELL_TOTALS_FIELD_NUMBER: _ClassVar[int]
    DOUBT_COUNTS_FIELD_NUMBER: _ClassVar[int]
    DUPLICATES_FIELD_NUMBER: _ClassVar[int]
    DUPLICATE_COUNT_FIELD_NUMBER: _ClassVar[int]
    OLD_TABLES_FIELD_NUMBER: _ClassVar[int]
    OLD_TABLE_COUNT_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    unused: _containers.RepeatedCompositeFieldContainer[UnusedAsset]
    unused_totals: UnusedTotals
    cannot_tell: _containers.RepeatedCompositeFieldContainer[UnusedAsset]
    cannot_tell_totals: UnusedTotals
    doubt_counts: _containers.ScalarMap[str, int]
    duplicates: _containers.RepeatedCompositeFieldContainer[DuplicatePair]
    duplicate_count: int
    old_tables: _containers.RepeatedCompositeFieldContainer[OldTable]
    old_table_count: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., unused: _Optional[_Iterable[_Union[UnusedAsset, _Mapping]]] = ..., unused_totals: _Optional[_Union[UnusedTotals, _Mapping]] = ..., cannot_tell: _Optional[_Iterable[_Union[UnusedAsset, _Mapping]]] = ..., cannot_tell_totals: _Optional[_Union[UnusedTotals, _Mapping]] = ..., doubt_counts: _Optional[_Mapping[str, int]] = ..., duplicates: _Optional[_Iterable[_Union[DuplicatePair, _Mapping]]] = ..., duplicate_count: _Optional[int] = ..., old_tables: _Optional[_Iterable[_Union[OldTable, _Mapping]]] = ..., old_table_count: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...

class UnusedAsset(_message.Message):
    __slots__ = ("asset", "kind", "step", "owners", "feeds", "feed_count", "writers", "writer_count", "last_read", "last_written", "run_seconds", "bytes", "bytes_written", "doubts")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    FEED_COUNT_FIELD_NUMBER: _ClassVar[int]
    WRITERS_FIELD_NUMBER: _ClassVar[int]
    WRITER_COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_READ_FIELD_NUMBER: _ClassVar[int]
    LAST_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    RUN_SECONDS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    DOUBTS_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    kind: str
    step: int
    owners: _containers.RepeatedScalarFieldContainer[str]
    feeds: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    feed_count: int
    writers: _containers.RepeatedCompositeFieldContainer[UnusedWriter]
    writer_count: int
    last_read: _timestamp_pb2.Timestamp
    last_written: _timestamp_pb2.Timestamp
    run_seconds: float
    bytes: int
    bytes_written: int
    doubts: _containers.RepeatedCompositeFieldContainer[CleanupDoubt]
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., kind: _Optional[str] = ..., step: _Optional[int] = ..., owners: _Optional[_Iterable[str]] = ..., feeds: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., feed_count: _Optional[int] = ..., writers: _Optional[_Iterable[_Union[UnusedWriter, _Mapping]]] = ..., writer_count: _Optional[int] = ..., last_read: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., last_written: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., run_seconds: _Optional[float] = ..., bytes: _Optional[int] = ..., bytes_written: _Optional[int] = ..., doubts: _Optional[_Iterable[_Union[CleanupDoubt, _Mapping]]] = ...) -> None: ...

class UnusedWriter(_message.Message):
    __slots__ = ("job", "stop")
    JOB_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    job: _common_pb2.JobRef
    stop: bool
    def __init__(self, job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., stop: _Optional[bool] = ...) -> None: ...

class CleanupDoubt(_message.Message):
    __slots__ = ("reason", "detail")
    REASON_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    reason: str
    detail: str
    def __init__(self, reason: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class UnusedTotals(_message.Message):
    __slots__ = ("assets", "run_seconds", "bytes", "bytes_written", "unsized")
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    RUN_SECONDS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    BYTES_WRITTEN_FIELD_NUMBER: _ClassVar[int]
    UNSIZED_FIELD_NUMBER: _ClassVar[int]
    assets: int
    run_seconds: float
    bytes: int
    bytes_written: int
    unsized: int
    def __init__(self, assets: _Optional[int] = ..., run_seconds: _Optional[float] = ..., bytes: _Optional[int] = ..., bytes_written: _Optional[int] = ..., unsized: _Optional[int] = ...) -> None: ...

class DuplicatePair(_message.Message):
    __slots__ = ("first", "second", "similarity", "evidence")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    first: Twin
    second: Twin
    similarity: float
    evidence: _containers.RepeatedCompositeFieldContainer[DuplicateEvidence]
    def __init__(self, first: _Optional[_Union[Twin, _Mapping]] = ..., second: _Optional[_Union[Twin, _Mapping]] = ..., similarity: _Optional[float] = ..., evidence: _Optional[_Iterable[_Union[DuplicateEvidence, _Mapping]]] = ...) -> None: ...

class Twin(_message.Message):
    __slots__ = ("asset", "owners", "reader_count", "rows", "bytes", "own_columns")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    READER_COUNT_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    OWN_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    owners: _containers.RepeatedScalarFieldContainer[str]
    reader_count: int
    rows: int
    bytes: int
    own_columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., owners: _Optional[_Iterable[str]] = ..., reader_count: _Optional[int] = ..., rows: _Optional[int] = ..., bytes: _Optional[int] = ..., own_columns: _Optional[_Iterable[str]] = ...) -> None: ...

class DuplicateEvidence(_message.Message):
    __slots__ = ("reason", "detail")
    REASON_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    reason: str
    detail: str
    def __init__(self, reason: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class OldTable(_message.Message):
    __slots__ = ("asset", "dropped", "successor", "readers", "reader_count")
    ASSET_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    SUCCESSOR_FIELD_NUMBER: _ClassVar[int]
    READERS_FIELD_NUMBER: _ClassVar[int]
    READER_COUNT_FIELD_NUMBER: _ClassVar[int]
    asset: _common_pb2.Ref
    dropped: bool
    successor: _common_pb2.Ref
    readers: _containers.RepeatedCompositeFieldContainer[Reader]
    reader_count: int
    def __init__(self, asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., dropped: _Optional[bool] = ..., successor: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., readers: _Optional[_Iterable[_Union[Reader, _Mapping]]] = ..., reader_count: _Optional[int] = ...) -> None: ...

class Reader(_message.Message):
    __slots__ = ("kind", "job", "owners", "reads", "feeds", "feed_count", "count", "last_read", "declared")
    KIND_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    FEED_COUNT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_READ_FIELD_NUMBER: _ClassVar[int]
    DECLARED_FIELD_NUMBER: _ClassVar[int]
    kind: str
    job: _common_pb2.JobRef
    owners: _containers.RepeatedScalarFieldContainer[str]
    reads: _common_pb2.Ref
    feeds: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    feed_count: int
    count: int
    last_read: _timestamp_pb2.Timestamp
    declared: bool
    def __init__(self, kind: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., owners: _Optional[_Iterable[str]] = ..., reads: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., feeds: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., feed_count: _Optional[int] = ..., count: _Optional[int] = ..., last_read: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., declared: _Optional[bool] = ...) -> None: ...

class ListReadersRequest(_message.Message):
    __slots__ = ("dataset", "namespace", "region", "as_of", "limit", "offset", "listed", "days", "successor")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    SUCCESSOR_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    namespace: str
    region: str
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    listed: int
    days: int
    successor: str
    def __init__(self, dataset: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., listed: _Optional[int] = ..., days: _Optional[int] = ..., successor: _Optional[str] = ...) -> None: ...

class ListReadersResponse(_message.Message):
    __slots__ = ("summary", "since", "until", "copies", "successor", "readers", "counts", "total", "next_offset")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    SUCCESSOR_FIELD_NUMBER: _ClassVar[int]
    READERS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    since: _timestamp_pb2.Timestamp
    until: _timestamp_pb2.Timestamp
    copies: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    successor: _common_pb2.Ref
    readers: _containers.RepeatedCompositeFieldContainer[MigratingReader]
    counts: _containers.ScalarMap[str, int]
    total: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., until: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., copies: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., successor: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., readers: _Optional[_Iterable[_Union[MigratingReader, _Mapping]]] = ..., counts: _Optional[_Mapping[str, int]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...

class MigratingReader(_message.Message):
    __slots__ = ("kind", "job", "owners", "reads", "feeds", "feed_count", "count", "last_read", "declared", "state", "reads_successor", "builds_successor")
    KIND_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    FEEDS_FIELD_NUMBER: _ClassVar[int]
    FEED_COUNT_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_READ_FIELD_NUMBER: _ClassVar[int]
    DECLARED_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    READS_SUCCESSOR_FIELD_NUMBER: _ClassVar[int]
    BUILDS_SUCCESSOR_FIELD_NUMBER: _ClassVar[int]
    kind: str
    job: _common_pb2.JobRef
    owners: _containers.RepeatedScalarFieldContainer[str]
    reads: _common_pb2.Ref
    feeds: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    feed_count: int
    count: int
    last_read: _timestamp_pb2.Timestamp
    declared: bool
    state: str
    reads_successor: bool
    builds_successor: bool
    def __init__(self, kind: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., owners: _Optional[_Iterable[str]] = ..., reads: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., feeds: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., feed_count: _Optional[int] = ..., count: _Optional[int] = ..., last_read: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., declared: _Optional[bool] = ..., state: _Optional[str] = ..., reads_successor: _Optional[bool] = ..., builds_successor: _Optional[bool] = ...) -> None: ...

class ListCyclesRequest(_message.Message):
    __slots__ = ("dataset", "namespace", "region", "as_of", "limit", "offset", "listed", "kind", "stale")
    DATASET_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    dataset: str
    namespace: str
    region: str
    as_of: _timestamp_pb2.Timestamp
    limit: int
    offset: int
    listed: int
    kind: str
    stale: bool
    def __init__(self, dataset: _Optional[str] = ..., namespace: _Optional[str] = ..., region: _Optional[str] = ..., as_of: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ..., listed: _Optional[int] = ..., kind: _Optional[str] = ..., stale: _Optional[bool] = ...) -> None: ...

class ListCyclesResponse(_message.Message):
    __slots__ = ("summary", "groups", "counts", "total", "next_offset")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    groups: _containers.RepeatedCompositeFieldContainer[CycleGroup]
    counts: _containers.ScalarMap[str, int]
    total: int
    next_offset: int
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., groups: _Optional[_Iterable[_Union[CycleGroup, _Mapping]]] = ..., counts: _Optional[_Mapping[str, int]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ...) -> None: ...

class CycleGroup(_message.Message):
    __slots__ = ("kind", "loop", "assets", "asset_count", "jobs", "job_count", "regions")
    KIND_FIELD_NUMBER: _ClassVar[int]
    LOOP_FIELD_NUMBER: _ClassVar[int]
    ASSETS_FIELD_NUMBER: _ClassVar[int]
    ASSET_COUNT_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    JOB_COUNT_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    kind: str
    loop: _containers.RepeatedCompositeFieldContainer[LoopStep]
    assets: _containers.RepeatedCompositeFieldContainer[_common_pb2.Ref]
    asset_count: int
    jobs: _containers.RepeatedCompositeFieldContainer[_common_pb2.JobRef]
    job_count: int
    regions: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, kind: _Optional[str] = ..., loop: _Optional[_Iterable[_Union[LoopStep, _Mapping]]] = ..., assets: _Optional[_Iterable[_Union[_common_pb2.Ref, _Mapping]]] = ..., asset_count: _Optional[int] = ..., jobs: _Optional[_Iterable[_Union[_common_pb2.JobRef, _Mapping]]] = ..., job_count: _Optional[int] = ..., regions: _Optional[_Iterable[str]] = ...) -> None: ...

class LoopStep(_message.Message):
    __slots__ = ("source", "target", "kind", "job", "stale")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    source: _common_pb2.Ref
    target: _common_pb2.Ref
    kind: str
    job: _common_pb2.JobRef
    stale: bool
    def __init__(self, source: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., target: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., kind: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., stale: _Optional[bool] = ...) -> None: ...
