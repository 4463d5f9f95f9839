"""What servers answer, for REST, gRPC and the Python client alike. proto/ explains each field."""

from datetime import datetime

from msgspec import Struct


class Ref(Struct, frozen=True, omit_defaults=True):
    """An asset, or one of its columns."""

    region: str
    namespace: str
    name: str
    column: str | None = None
    aliases: tuple["Ref", ...] = ()

    def __str__(self) -> str:
        column = "" if self.column is None else f".{self.column}"
        return f"{self.name}{column} ({self.region}, {self.namespace})"


class JobRef(Struct, frozen=True):
    region: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} ({self.region}, {self.namespace})"


class Node(Ref, frozen=True, kw_only=True):
    """An asset or column that a walk reached."""

    depth: int
    kind: str
    possible: bool
    dropped: bool
    global_name: str | None = None

    @property
    def ref(self) -> Ref:
        """The form in which edges name this node."""
        return Ref(self.region, self.namespace, self.name, self.column, self.aliases)


class Edge(Struct, frozen=True, kw_only=True):
    """Data flows from source to target."""

    source: Ref
    target: Ref
    kind: str
    subtypes: tuple[str, ...] = ()
    masking: bool = False
    expression: str | None = None
    operators: tuple[str, ...] = ()
    job: JobRef | None = None
    run: str | None = None
    reported_by: str
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    last_seen: datetime | None = None
    provisional: bool = False
    stale: bool = False
    possible: bool = False
    crosses_regions: bool = False
    count: int | None = None  # of the spans that have shown it
    first_seen: datetime | None = None


class Gap(Struct, frozen=True, order=True):
    """Something that an answer lacks."""

    reason: str
    subject: str


class LogStatus(Struct, frozen=True):
    id: str
    position: int
    head: int


class RegionStatus(Struct, frozen=True):
    region: str
    position: int
    lag_seconds: float
    stale: bool
    logs: tuple[LogStatus, ...] = ()
    missing: bool = False
    log_count: int = 0
    as_of: datetime | None = None


class Summary(Struct, frozen=True, kw_only=True):
    """What an answer covers and lacks. Every answer has these fields."""

    scope: str
    complete: bool
    gaps: tuple[Gap, ...]
    regions: tuple[RegionStatus, ...]


def summary_fields(answer: Summary) -> dict[str, object]:
    """What every answer has, without the fields of its own kind."""
    return {name: getattr(answer, name) for name in Summary.__struct_fields__}


class CatalogStatus(Struct, frozen=True, kw_only=True):
    name: str
    region: str
    type: str
    asked_by: str
    tables: int
    age_seconds: float | None = None
    failure: str | None = None


class Status(Summary, frozen=True, kw_only=True):
    role: str
    version: str
    store: str
    bus: str
    catalogs: tuple[CatalogStatus, ...] = ()


class ImpactCounts(Struct, frozen=True):
    columns: int
    assets: int
    jobs: int
    possible_assets: int
    assets_by_region: dict[str, int]


class Impact(Summary, frozen=True, kw_only=True):
    counts: ImpactCounts
    assets: tuple[Node, ...]
    next_offset: int | None = None


class Match(Ref, frozen=True, kw_only=True):
    kind: str
    global_name: str | None = None


class SearchResults(Summary, frozen=True, kw_only=True):
    results: tuple[Match, ...]
    total: int


class Column(Struct, frozen=True):
    name: str
    type: str | None = None
    description: str | None = None
    nullable: bool | None = None


class Owner(Struct, frozen=True):
    name: str
    type: str | None = None


class Tag(Struct, frozen=True):
    key: str
    value: str
    column: str | None = None


class Copy(Struct, frozen=True):
    asset: Ref
    role: str
    evidence: str = ""
    catalog: str | None = None


class IdentityLink(Struct, frozen=True):
    left: Ref
    right: Ref
    evidence: str
    catalog: str | None = None


class Lookalike(Struct, frozen=True):
    asset: Ref
    reason: str


class Resolution(Summary, frozen=True, kw_only=True):
    """Every name and copy of an asset, and why."""

    asset: Ref
    global_name: str | None = None
    copies: tuple[Copy, ...]
    links: tuple[IdentityLink, ...]
    vetoes: tuple[IdentityLink, ...]
    lookalikes: tuple[Lookalike, ...]
    catalogs: tuple[CatalogStatus, ...]


class IdentityProblem(Struct, frozen=True):
    reason: str
    subject: str
    assets: tuple[Ref, ...]


class IdentityProblems(Summary, frozen=True, kw_only=True):
    problems: tuple[IdentityProblem, ...]
    counts: dict[str, int]
    next_offset: int | None = None


class Refreshed(Struct, frozen=True):
    changes: int
    failures: tuple[Gap, ...]


class RunSummary(Struct, frozen=True):
    id: str
    state: str
    started: datetime | None = None
    ended: datetime | None = None
    error_class: str | None = None


class JobSummary(Struct, frozen=True, kw_only=True):
    job: JobRef
    parent: JobRef | None = None
    engine: str | None = None
    description: str | None = None
    owners: tuple[Owner, ...] = ()
    tags: tuple[Tag, ...] = ()
    last_seen: datetime | None = None
    last_run: RunSummary | None = None
    columns: tuple[str, ...] = ()


class Check(Struct, frozen=True):
    name: str
    success: bool
    column: str | None = None
    severity: str | None = None
    time: datetime | None = None


class AssetDetails(Summary, frozen=True, kw_only=True):
    asset: Ref
    kind: str
    description: str | None = None
    columns: tuple[Column, ...]
    owners: tuple[Owner, ...]
    tags: tuple[Tag, ...]
    first_seen: datetime | None = None
    last_seen: datetime | None = None
    dropped_at: datetime | None = None
    global_name: str | None = None
    copies: tuple[Copy, ...]
    links: tuple[IdentityLink, ...]
    lookalikes: tuple[Ref, ...]
    writers: tuple[JobSummary, ...]
    readers: tuple[JobSummary, ...]
    writer_count: int
    reader_count: int
    checks: tuple[Check, ...]
    statistics: dict[str, int]


class Problem(Struct, frozen=True):
    """What is wrong with the item at `index` of a request."""

    index: int
    field: str
    reason: str


class Receipt(Struct, frozen=True, kw_only=True):
    """What became of each item of a request. Accepted items are on disk."""

    accepted: int
    rejected: int
    duplicates: int
    errors: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    position: int


class SqlProblem(Struct, frozen=True):
    """What is wrong with the script at `index` of a request, or with its statement at `line`."""

    index: int
    line: int | None = None
    field: str = "sql"
    reason: str = ""


class SqlReceipt(Struct, frozen=True, kw_only=True):
    """What became of each statement of a request. Accepted statements are on disk."""

    accepted: int
    rejected: int
    duplicates: int
    unresolved: int
    errors: tuple[SqlProblem, ...]
    warnings: tuple[SqlProblem, ...]
    position: int
