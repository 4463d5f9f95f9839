"""Requests and answers about backups, corrections and the archive."""

from datetime import datetime

from msgspec import Struct

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.times import to_micros

RAW_KINDS = ("openlineage", "sql", "dbt", "declared")


class BackupFile(Struct, frozen=True):
    name: str
    size: int
    sha256: str


class Backup(Struct, frozen=True, kw_only=True):
    """What a backup holds. This is also its stored manifest, so fields may only be added, with defaults."""

    format: int
    release: str
    created: datetime
    region: str | None  # None for an aggregator
    journal_format: int
    positions: dict[str, int]  # by region, the number of facts
    segments: int  # those in the archive, which the backup refers to and does not hold
    files: tuple[BackupFile, ...]


class Correction(Struct, frozen=True, kw_only=True):
    """Chooses the raw events that meet every condition, and says what to do with them."""

    since: datetime | None = None
    until: datetime | None = None
    by_arrival: bool = False
    job: str | None = None
    job_namespace: str | None = None
    producer: str | None = None
    kinds: tuple[str, ...] = ()
    everything: bool = False
    retract: bool = False
    keep_retracted: bool = False
    dry_run: bool = False

    def check(self) -> None:
        patterns = {"job": self.job, "job_namespace": self.job_namespace, "producer": self.producer}
        for field, pattern in patterns.items():
            if pattern is not None and not pattern.strip("* \t\n"):
                raise InvalidInputError("must hold more than blanks and *", field=field)
        for kind in self.kinds:
            if kind not in RAW_KINDS:
                raise InvalidInputError(f"{kind[:80]!r} is not one of {', '.join(RAW_KINDS)}", field="kinds")
        if self.since and self.until and to_micros(self.since) >= to_micros(self.until):
            raise InvalidInputError("must be later than since", field="until")
        if self.retract and self.keep_retracted:
            raise InvalidInputError("is for reprocessing, not for retracting", field="keep_retracted")
        is_narrowed = any((self.since, self.until, *patterns.values())) or 0 < len({*self.kinds}) < len(
            RAW_KINDS
        )
        if is_narrowed and self.everything:
            raise InvalidInputError("choose either all events or some, not both")
        if not is_narrowed and not self.everything:
            raise InvalidInputError("choose events by time, job, producer or kind, or ask for all of them")


class JobChange(Struct, frozen=True):
    namespace: str
    name: str
    events: int
    edges_added: int
    edges_removed: int
    added: tuple[str, ...]
    removed: tuple[str, ...]


class Corrected(Struct, frozen=True, kw_only=True):
    """Each selected event is in one of the other counts."""

    dry_run: bool
    selected: int
    unchanged: int
    changed: int
    retracted: int
    restored: int
    skipped: int
    reasons: tuple[str, ...]
    jobs: tuple[JobChange, ...]
    job_count: int
    position: int


class ArchiveTable(Struct, frozen=True):
    name: str
    segments: int
    rows: int
    size: int
    oldest: datetime | None = None
    newest: datetime | None = None


class ArchiveState(Struct, frozen=True, kw_only=True):
    location: str | None = None
    hot_days: float
    keep_years: float
    hot_events: int
    hot_facts: int
    hot_bytes: int
    tables: tuple[ArchiveTable, ...]
    last_run: datetime | None = None
    problems: tuple[str, ...]


class Retained(Struct, frozen=True):
    events_archived: int
    facts_archived: int
    runs_pruned: int
    segments_expired: int
