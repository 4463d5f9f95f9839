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

class GetQualityRequest(_message.Message):
    __slots__ = ("region", "engine", "reasons", "expected", "quick", "limit", "offset")
    REGION_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    QUICK_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    region: str
    engine: str
    reasons: _containers.RepeatedScalarFieldContainer[str]
    expected: bool
    quick: bool
    limit: int
    offset: int
    def __init__(self, region: _Optional[str] = ..., engine: _Optional[str] = ..., reasons: _Optional[_Iterable[str]] = ..., expected: _Optional[bool] = ..., quick: _Optional[bool] = ..., limit: _Optional[int] = ..., offset: _Optional[int] = ...) -> None: ...

class JobCounts(_message.Message):
    __slots__ = ("total", "covered", "silent", "unparsed", "unresolved_names", "no_lineage")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    COVERED_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    UNPARSED_FIELD_NUMBER: _ClassVar[int]
    UNRESOLVED_NAMES_FIELD_NUMBER: _ClassVar[int]
    NO_LINEAGE_FIELD_NUMBER: _ClassVar[int]
    total: int
    covered: int
    silent: int
    unparsed: int
    unresolved_names: int
    no_lineage: int
    def __init__(self, total: _Optional[int] = ..., covered: _Optional[int] = ..., silent: _Optional[int] = ..., unparsed: _Optional[int] = ..., unresolved_names: _Optional[int] = ..., no_lineage: _Optional[int] = ...) -> None: ...

class QualityScore(_message.Message):
    __slots__ = ("region", "engine", "score", "coverage", "completeness", "accuracy", "published_runs", "due_runs", "known_columns", "output_columns", "confirmed_edges", "checked_edges", "expected_jobs", "other_jobs", "gap_counts")
    class GapCountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    REGION_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    COMPLETENESS_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_RUNS_FIELD_NUMBER: _ClassVar[int]
    DUE_RUNS_FIELD_NUMBER: _ClassVar[int]
    KNOWN_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    CONFIRMED_EDGES_FIELD_NUMBER: _ClassVar[int]
    CHECKED_EDGES_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_JOBS_FIELD_NUMBER: _ClassVar[int]
    OTHER_JOBS_FIELD_NUMBER: _ClassVar[int]
    GAP_COUNTS_FIELD_NUMBER: _ClassVar[int]
    region: str
    engine: str
    score: float
    coverage: float
    completeness: float
    accuracy: float
    published_runs: int
    due_runs: int
    known_columns: int
    output_columns: int
    confirmed_edges: int
    checked_edges: int
    expected_jobs: JobCounts
    other_jobs: JobCounts
    gap_counts: _containers.ScalarMap[str, int]
    def __init__(self, region: _Optional[str] = ..., engine: _Optional[str] = ..., score: _Optional[float] = ..., coverage: _Optional[float] = ..., completeness: _Optional[float] = ..., accuracy: _Optional[float] = ..., published_runs: _Optional[int] = ..., due_runs: _Optional[int] = ..., known_columns: _Optional[int] = ..., output_columns: _Optional[int] = ..., confirmed_edges: _Optional[int] = ..., checked_edges: _Optional[int] = ..., expected_jobs: _Optional[_Union[JobCounts, _Mapping]] = ..., other_jobs: _Optional[_Union[JobCounts, _Mapping]] = ..., gap_counts: _Optional[_Mapping[str, int]] = ...) -> None: ...

class QualityGap(_message.Message):
    __slots__ = ("reason", "region", "engine", "job", "expected", "asset", "detail", "last_seen")
    REASON_FIELD_NUMBER: _ClassVar[int]
    REGION_FIELD_NUMBER: _ClassVar[int]
    ENGINE_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    ASSET_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    LAST_SEEN_FIELD_NUMBER: _ClassVar[int]
    reason: str
    region: str
    engine: str
    job: _common_pb2.JobRef
    expected: bool
    asset: _common_pb2.Ref
    detail: str
    last_seen: _timestamp_pb2.Timestamp
    def __init__(self, reason: _Optional[str] = ..., region: _Optional[str] = ..., engine: _Optional[str] = ..., job: _Optional[_Union[_common_pb2.JobRef, _Mapping]] = ..., expected: _Optional[bool] = ..., asset: _Optional[_Union[_common_pb2.Ref, _Mapping]] = ..., detail: _Optional[str] = ..., last_seen: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class GetQualityResponse(_message.Message):
    __slots__ = ("summary", "overall", "by_region", "by_engine", "findings", "total", "next_offset", "age_seconds")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    OVERALL_FIELD_NUMBER: _ClassVar[int]
    BY_REGION_FIELD_NUMBER: _ClassVar[int]
    BY_ENGINE_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    AGE_SECONDS_FIELD_NUMBER: _ClassVar[int]
    summary: _query_pb2.Summary
    overall: QualityScore
    by_region: _containers.RepeatedCompositeFieldContainer[QualityScore]
    by_engine: _containers.RepeatedCompositeFieldContainer[QualityScore]
    findings: _containers.RepeatedCompositeFieldContainer[QualityGap]
    total: int
    next_offset: int
    age_seconds: float
    def __init__(self, summary: _Optional[_Union[_query_pb2.Summary, _Mapping]] = ..., overall: _Optional[_Union[QualityScore, _Mapping]] = ..., by_region: _Optional[_Iterable[_Union[QualityScore, _Mapping]]] = ..., by_engine: _Optional[_Iterable[_Union[QualityScore, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[QualityGap, _Mapping]]] = ..., total: _Optional[int] = ..., next_offset: _Optional[int] = ..., age_seconds: _Optional[float] = ...) -> None: ...
