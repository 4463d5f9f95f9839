"""The schema's plain types: pages, times, and the parts of answers that lead nowhere."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, NewType, TypeVar

import msgspec
import strawberry

from lineage_mesh.api.rest import with_plus
from lineage_mesh.model import requests
from lineage_mesh.model.answers import Summary
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import Paged
from lineage_mesh.model.times import parse_time

T = TypeVar("T")
Time = NewType("Time", datetime)
Level = strawberry.enum(requests.Level, description="What the nodes of a walk are.")
AsOf = Annotated[Time | None, strawberry.argument(description="Holds for all that is reached from here.")]


def _parse_time(value: object) -> datetime:
    if not isinstance(value, str):
        raise InvalidInputError("must be text, such as 2025-04-01T10:00:00Z", field="time")
    return parse_time(with_plus(value), "time")


TIME = strawberry.scalar(
    name="Time",
    description="ISO 8601; UTC unless it has a zone. A date alone is its first instant.",
    serialize=msgspec.to_builtins,
    parse_value=_parse_time,
)


@strawberry.type
class Page(Generic[T]):
    items: list[T]
    total: int
    next_offset: int | None = strawberry.field(description="Null on the last page.")


def page_of(rows: Sequence[Any], paged: Paged, items: list[T]) -> Page[T]:
    return Page(items=items, total=len(rows), next_offset=paged.next_offset(len(rows)))


@strawberry.type(description="Another name of an asset.")
class Alias:
    region: str
    namespace: str
    name: str


@strawberry.type
class Owner:
    name: str
    type: str | None


@strawberry.type
class Tag:
    key: str
    value: str
    column: str | None


@strawberry.type(description="Something that an answer lacks.")
class Gap:
    reason: str
    subject: str


@strawberry.type
class Region:
    region: str
    position: float = strawberry.field(
        description="The region's facts that queries see. It may not fit an Int."
    )
    lag_seconds: float
    stale: bool
    missing: bool
    as_of: Time | None


@strawberry.type(description="What an answer covers and lacks.")
class Freshness:
    scope: str
    complete: bool
    gaps: list[Gap]
    regions: list[Region]


def freshness_of(summary: Summary) -> Freshness:
    return Freshness(
        scope=summary.scope,
        complete=summary.complete,
        gaps=each_as(Gap, summary.gaps),
        regions=each_as(Region, summary.regions),
    )


def each_as(kind: type[T], structs: Sequence[object]) -> list[T]:
    """For a struct that has all of the type's fields."""
    return [kind(**{name: getattr(it, name) for name in kind.__annotations__}) for it in structs]
