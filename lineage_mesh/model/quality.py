"""How much of the lineage is there, and right. docs/quality.md gives the formulas."""

from datetime import datetime
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct

from lineage_mesh.model.answers import JobRef, Ref, Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import Paged

# Producers call themselves what they like, and each name here is a label in Prometheus.
ENGINES = (
    "unknown", "other", "airflow", "ansi", "athena", "beam", "bigquery", "clickhouse", "dagster",
    "databricks", "dbt", "debezium", "declared", "duckdb", "feast", "flink", "glue", "great_expectations",
    "hive", "kafka", "mysql", "nifi", "oracle", "postgres", "prefect", "presto", "python", "redshift",
    "snowflake", "spark", "sqlite", "sqlmesh", "teradata", "trino", "tsql",
)  # fmt: skip
UNKNOWN_ENGINE, OTHER_ENGINE = 0, 1
_SPELLINGS = {"postgresql": "postgres", "pyspark": "spark", "mssql": "tsql", "sqlserver": "tsql"}


@lru_cache(256)
def engine_number(name: str | None) -> int:
    plain = (name or "unknown").strip().lower().removeprefix("apache").strip(" -_")
    plain = _SPELLINGS.get(plain, plain)
    return ENGINES.index(plain) if plain in ENGINES else OTHER_ENGINE


class Reason(StrEnum):
    """In the order in which gaps are listed. A job has at most one of the first four."""

    SILENT = "silent"
    UNPARSED = "unparsed"
    UNRESOLVED_NAMES = "unresolved_names"
    NO_LINEAGE = "no_lineage"
    EMPTY_RUNS = "empty_runs"
    UNKNOWN_ORIGIN = "unknown_origin"
    DISAGREEMENT = "disagreement"
    CORRECTED = "corrected"


class GetQuality(Paged, frozen=True, kw_only=True):
    region: str | None = None
    engine: str | None = None
    reasons: tuple[Reason, ...] = ()
    expected: bool = False
    quick: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.engine and engine_number(self.engine) == OTHER_ENGINE and self.engine.lower() != "other":
            raise InvalidInputError(f"must be one of {', '.join(sorted(ENGINES))}", field="engine")


class JobCounts(Struct, frozen=True):
    total: int
    covered: int
    silent: int
    unparsed: int
    unresolved_names: int
    no_lineage: int


class QualityScore(Struct, frozen=True, kw_only=True):
    region: str | None = None
    engine: str | None = None
    score: float | None = None
    coverage: float | None = None
    completeness: float | None = None
    accuracy: float | None = None
    published_runs: int
    due_runs: int
    known_columns: int
    output_columns: int
    confirmed_edges: int
    checked_edges: int
    expected_jobs: JobCounts
    other_jobs: JobCounts
    gap_counts: dict[str, int]


class QualityGap(Struct, frozen=True, kw_only=True):
    reason: Reason
    region: str
    engine: str
    job: JobRef | None = None
    expected: bool = False
    asset: Ref | None = None
    detail: str
    last_seen: datetime | None = None


class Quality(Summary, frozen=True, kw_only=True):
    overall: QualityScore
    by_region: tuple[QualityScore, ...]
    by_engine: tuple[QualityScore, ...]
    findings: tuple[QualityGap, ...]
    total: int
    next_offset: int | None = None
    age_seconds: float | None = None
