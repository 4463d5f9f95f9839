"""Questions and answers about where tags and security levels go. proto/ explains each field."""

from enum import StrEnum

from msgspec import Struct

from lineage_mesh.model.answers import Edge, Owner, Ref, Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import AboutAsset, Dated


class Finding(StrEnum):
    SOURCE = "source"
    COPY = "copy"
    POSSIBLE = "possible"
    FILTER = "filter"
    STOPPED = "stopped"
    CROSSING = "crossing"
    UNDERCLASSED = "underclassed"
    OUT_OF_REGION = "out_of_region"


VIOLATIONS = (Finding.UNDERCLASSED, Finding.OUT_OF_REGION)


class TraceTags(AboutAsset, frozen=True, kw_only=True):
    tag: str | None = None
    value: str | None = None
    only: tuple[Finding, ...] = ()
    local: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.value and not self.tag:
            raise InvalidInputError("needs a tag", field="value")
        for field in ("column", "namespace", "region"):
            if getattr(self, field) and not self.names_asset:
                raise InvalidInputError("needs the name of an asset", field=field)

    @property
    def names_asset(self) -> bool:
        return bool(self.dataset or self.column_fqn)

    @property
    def is_audit(self) -> bool:
        """Whether violations are what is asked for, so that finding none is an all-clear."""
        return self.wanted == VIOLATIONS or not set(VIOLATIONS).isdisjoint(self.only)

    @property
    def wanted(self) -> tuple[Finding, ...]:
        usual = tuple(Finding) if self.tag or self.names_asset else VIOLATIONS
        return tuple(each for each in Finding if each in (self.only or usual))


class TagFinding(Struct, frozen=True, kw_only=True):
    finding: Finding
    tag: str
    value: str | None = None
    asset: Ref
    kind: str
    owners: tuple[Owner, ...] = ()
    possible: bool = False
    path: tuple[Edge, ...] = ()
    source_level: str | None = None
    level: str | None = None
    allowed_regions: tuple[str, ...] = ()
    stopped_by: str | None = None
    annotation: str | None = None


class TagTrace(Summary, frozen=True, kw_only=True):
    counts: dict[str, int]
    findings: tuple[TagFinding, ...]
    next_offset: int | None = None


class ListTags(Dated, frozen=True, kw_only=True):
    pass


class TagInUse(Struct, frozen=True, kw_only=True):
    tag: str
    value: str
    assets: int
    columns: int
    level: str | None = None


class TagList(Summary, frozen=True, kw_only=True):
    tags: tuple[TagInUse, ...]
    total: int
    next_offset: int | None = None
