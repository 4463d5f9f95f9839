"""The questions and answers of heat, cleanup and cycles. proto/ explains each field."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field

from lineage_mesh.model.answers import JobRef, Ref, Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import MAX_PAGE, Dated, check_range
from lineage_mesh.model.requests import EdgeFilter, Selector

DEFAULT_DAYS = 90
DEFAULT_LISTED = 5
DEFAULT_SIMILARITY = 0.8
MAX_RANKED = 1000  # in a page, as each takes a walk


class ReaderKind(StrEnum):
    JOB = "job"
    QUERY = "query"
    SERVICE = "service"
    DASHBOARD = "dashboard"
    MODEL = "model"


class ReaderState(StrEnum):
    STILL_READS = "still_reads"
    MOVED = "moved"
    IDLE = "idle"
    RETIRED = "retired"


class DoubtReason(StrEnum):
    INCOMPLETE = "incomplete"
    ONE_REGION = "one_region"
    SHORT_HISTORY = "short_history"
    QUIET = "quiet"
    COVERAGE = "coverage"
    SAMPLING = "sampling"
    NEW = "new"
    RARE_READER = "rare_reader"
    DASHBOARD = "dashboard"
    CHECKED = "checked"
    SLA = "sla"
    SPARE_COPY = "spare_copy"
    IDENTITY = "identity"
    NESTED_PATH = "nested_path"
    FEEDS_DOUBTFUL = "feeds_doubtful"


_BINDING_DOUBTS = (DoubtReason.INCOMPLETE, DoubtReason.ONE_REGION, DoubtReason.FEEDS_DOUBTFUL)


class CleanupList(StrEnum):
    UNUSED = "unused"
    CANNOT_TELL = "cannot_tell"
    DUPLICATES = "duplicates"
    OLD_TABLES = "old_tables"


class CycleKind(StrEnum):
    CYCLE = "cycle"
    SERVICE = "service"
    REPLICATION = "replication"
    INCREMENTAL = "incremental"


class Survey(Dated, frozen=True, kw_only=True):
    """About all assets, or those of a region or a namespace, or one."""

    dataset: str | None = None
    namespace: str | None = None
    region: str | None = None
    listed: int = DEFAULT_LISTED

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("listed", self.listed, 0, 2**31 - 1 if self.dataset else MAX_PAGE)

    @property
    def start(self) -> Selector:
        return Selector(self.dataset, None, self.namespace, self.region)


class UsageSurvey(Survey, frozen=True, kw_only=True):
    days: int = DEFAULT_DAYS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("days", self.days, 1, 36_500)


class HeatQuestion(UsageSurvey, frozen=True, kw_only=True):
    def __post_init__(self) -> None:
        check_range("limit", self.limit, 1, MAX_RANKED)
        super().__post_init__()


class CleanupQuestion(UsageSurvey, frozen=True, kw_only=True):
    local: bool = False
    accept: tuple[DoubtReason, ...] = ()
    only: CleanupList | None = None
    similarity: float = DEFAULT_SIMILARITY

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0.5 <= self.similarity <= 1:
            raise InvalidInputError(f"must be from 0.5 to 1, not {self.similarity}", field="similarity")
        for reason in self.accept:
            if reason in _BINDING_DOUBTS:
                advice = "; ask for a local answer instead" * (reason == DoubtReason.ONE_REGION)
                raise InvalidInputError(f"the doubt {reason} cannot be accepted{advice}", field="accept")

    def wants(self, *lists: CleanupList) -> bool:
        return self.only is None or self.only in lists


class ReadersQuestion(UsageSurvey, frozen=True, kw_only=True):
    successor: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.dataset:
            raise InvalidInputError("is required", field="dataset")


class CyclesQuestion(Survey, frozen=True, kw_only=True):
    kind: CycleKind | None = None
    stale: bool = True

    @property
    def edges(self) -> EdgeFilter:
        return EdgeFilter(as_of=self.as_of, exclude_stale=not self.stale)


class Reader(Struct, frozen=True, kw_only=True):
    kind: ReaderKind
    job: JobRef | None = None
    owners: tuple[str, ...] = ()
    reads: Ref
    feeds: tuple[Ref, ...] = ()
    feed_count: int = 0
    count: int = 0
    last_read: datetime | None = None
    declared: bool = False


class HeatSource(Reader, frozen=True, kw_only=True):
    points: float


class Unprotected(Struct, frozen=True, kw_only=True):
    asset: Ref
    depth: int
    lacks_owner: bool
    lacks_sla: bool


class HotAsset(Struct, frozen=True, kw_only=True):
    rank: int
    asset: Ref
    kind: str
    score: float
    global_name: str | None = None
    copies: tuple[Ref, ...] = ()
    owners: tuple[str, ...] = ()
    has_sla: bool
    runs: int
    queries: int
    spans: int
    consumers: tuple[HeatSource, ...]
    consumer_count: int
    unprotected: tuple[Unprotected, ...]
    unprotected_count: int
    upstream_count: int


class Heat(Summary, frozen=True, kw_only=True):
    since: datetime
    until: datetime
    assets: tuple[HotAsset, ...]
    total: int
    next_offset: int | None = None


class CleanupDoubt(Struct, frozen=True):
    reason: DoubtReason
    detail: str


class UnusedWriter(Struct, frozen=True):
    job: JobRef
    stop: bool


class UnusedAsset(Struct, frozen=True, kw_only=True):
    asset: Ref
    kind: str
    step: int | None = None
    owners: tuple[str, ...] = ()
    feeds: tuple[Ref, ...]
    feed_count: int
    writers: tuple[UnusedWriter, ...]
    writer_count: int
    last_read: datetime | None = None
    last_written: datetime | None = None
    run_seconds: float
    bytes: int | None = None
    bytes_written: int
    doubts: tuple[CleanupDoubt, ...] = ()


class UnusedTotals(Struct, frozen=True, kw_only=True):
    assets: int = 0
    run_seconds: float = 0
    bytes: int = 0
    bytes_written: int = 0
    unsized: int = 0


class Twin(Struct, frozen=True, kw_only=True):
    asset: Ref
    owners: tuple[str, ...] = ()
    reader_count: int
    rows: int | None = None
    bytes: int | None = None
    own_columns: tuple[str, ...] = ()


class DuplicateEvidence(Struct, frozen=True):
    reason: str
    detail: str


class DuplicatePair(Struct, frozen=True, kw_only=True):
    first: Twin
    second: Twin
    similarity: float
    evidence: tuple[DuplicateEvidence, ...]


class OldTable(Struct, frozen=True, kw_only=True):
    asset: Ref
    dropped: bool
    successor: Ref | None = None
    readers: tuple[Reader, ...]
    reader_count: int


class Cleanup(Summary, frozen=True, kw_only=True):
    since: datetime
    until: datetime
    unused: tuple[UnusedAsset, ...] = ()
    unused_totals: UnusedTotals = UnusedTotals()
    cannot_tell: tuple[UnusedAsset, ...] = ()
    cannot_tell_totals: UnusedTotals = UnusedTotals()
    doubt_counts: dict[str, int] = field(default_factory=dict)
    duplicates: tuple[DuplicatePair, ...] = ()
    duplicate_count: int = 0
    old_tables: tuple[OldTable, ...] = ()
    old_table_count: int = 0
    next_offset: int | None = None


class MigratingReader(Reader, frozen=True, kw_only=True):
    state: ReaderState
    reads_successor: bool = False
    builds_successor: bool = False


class Readers(Summary, frozen=True, kw_only=True):
    since: datetime
    until: datetime
    copies: tuple[Ref, ...]
    successor: Ref | None = None
    readers: tuple[MigratingReader, ...]
    counts: dict[str, int]
    total: int
    next_offset: int | None = None


class LoopStep(Struct, frozen=True, kw_only=True):
    source: Ref
    target: Ref
    kind: str
    job: JobRef | None = None
    stale: bool = False


class CycleGroup(Struct, frozen=True, kw_only=True):
    kind: CycleKind
    loop: tuple[LoopStep, ...]
    assets: tuple[Ref, ...]
    asset_count: int
    jobs: tuple[JobRef, ...]
    job_count: int
    regions: tuple[str, ...]


class Cycles(Summary, frozen=True, kw_only=True):
    groups: tuple[CycleGroup, ...]
    counts: dict[str, int]
    total: int
    next_offset: int | None = None
