"""What the requests of analyses share. Their fields are REST parameters and protobuf fields alike."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.requests import EdgeFilter, Selector

T = TypeVar("T")
MAX_PAGE = 10_000


def check_range(field: str, value: int | None, low: int = 0, high: int = 2**31 - 1) -> None:
    if value is not None and not low <= value <= high:
        raise InvalidInputError(f"must be from {low} to {high}, not {value}", field=field)


class Question(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Paged(Question, frozen=True, kw_only=True):
    limit: int = 100
    offset: int = 0

    def __post_init__(self) -> None:
        check_range("limit", self.limit, 1, MAX_PAGE)
        check_range("offset", self.offset)

    def page(self, rows: Sequence[T]) -> Sequence[T]:
        return rows[self.offset : self.offset + self.limit]

    def next_offset(self, total: int) -> int | None:
        end = self.offset + self.limit
        return end if end < total else None


class Dated(Paged, frozen=True, kw_only=True):
    as_of: datetime | None = None

    @property
    def edges(self) -> EdgeFilter:
        return EdgeFilter(as_of=self.as_of)


class AboutAsset(Dated, frozen=True, kw_only=True):
    dataset: str | None = None
    column: str | None = None
    namespace: str | None = None
    region: str | None = None
    column_fqn: str | None = None

    @property
    def start(self) -> Selector:
        return Selector(self.dataset, self.column, self.namespace, self.region, self.column_fqn)


class Following(AboutAsset, frozen=True, kw_only=True):
    depth: int | None = None
    indirect: bool = True
    stale: bool = True
    calls: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("depth", self.depth)

    @property
    def edges(self) -> EdgeFilter:
        return EdgeFilter(
            as_of=self.as_of,
            exclude_indirect=not self.indirect,
            exclude_stale=not self.stale,
            include_calls=self.calls,
        )
