"""An asset's schema versions and runs. changes.proto explains each field."""

from datetime import datetime

from msgspec import Struct

from lineage_mesh.model.answers import Column, JobRef, Ref, RunSummary, Summary
from lineage_mesh.model.changes import Change
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.impact import Affected
from lineage_mesh.model.questions import MAX_PAGE, AboutAsset, check_range

DEFAULT_LISTED = 20


class HistoryQuestion(AboutAsset, frozen=True, kw_only=True):
    limit: int = DEFAULT_LISTED
    since: datetime | None = None
    runs_limit: int = DEFAULT_LISTED
    runs_offset: int = 0
    hit_limit: int = DEFAULT_LISTED
    hit_offset: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("runs", "hit"):
            check_range(f"{name}_limit", getattr(self, f"{name}_limit"), 1, MAX_PAGE)
            check_range(f"{name}_offset", getattr(self, f"{name}_offset"))
        if self.since and self.as_of and self.as_of < self.since:
            raise InvalidInputError("must not be before since", field="as_of")


class SchemaVersion(Struct, frozen=True, kw_only=True):
    number: int
    since: datetime
    until: datetime | None = None
    columns: tuple[Column, ...]
    job: JobRef | None = None
    run: str | None = None
    changes: tuple[Change, ...]
    incompatible: bool = False
    hit: tuple[Affected, ...] = ()
    hit_total: int = 0


class AssetRun(Struct, frozen=True, kw_only=True):
    job: JobRef
    run: RunSummary
    version: int | None = None


class AssetHistory(Summary, frozen=True, kw_only=True):
    asset: Ref
    versions: tuple[SchemaVersion, ...]
    total: int
    next_offset: int | None = None
    runs: tuple[AssetRun, ...]
    runs_total: int
    next_runs_offset: int | None = None
