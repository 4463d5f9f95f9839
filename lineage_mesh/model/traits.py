"""Annotations and producers' labels as analyses get them. Assets and columns are the ids of a view."""

from datetime import datetime, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from lineage_mesh.model.answers import JobRef


class Note(NamedTuple):
    """Who said it, and why."""

    id: str
    author: str
    reason: str
    since: int


class TagRow(NamedTuple):
    asset: int
    column: int  # a key, or ASSET
    key: str
    value: str
    by_operator: bool
    inherited: bool  # an operator gave it to this replica's primary


class Sla(NamedTuple):
    """It has a daily deadline, a maximum age, or both."""

    deadline: time | None
    zone: ZoneInfo
    days: frozenset[int]  # on which the deadline holds; Monday is 0
    max_age: int | None  # microseconds
    note: Note | None  # None if it is a producer's tag `sla`


class Waiver(NamedTuple):
    """For a consumer, which is an asset or a job."""

    asset: int | None
    column: int
    job: JobRef | None
    sources: tuple[int, ...]  # the only assets whose changes it covers; none means any
    source_column: int  # ASSET means any
    expires: datetime
    is_expired: bool
    note: Note


class Masking(NamedTuple):
    """Approves the edges that fit all that it states."""

    asset: int | None  # their target
    column: int  # ASSET means any
    job: JobRef | None
    function: str  # in lower case, as is the tag
    tag: str
    region: str  # their target's
    note: Note


class Block(NamedTuple):
    asset: int
    column: int  # ASSET means all
    tag: str  # in lower case; empty means all
    note: Note


class Policy(NamedTuple):
    tag: str  # in lower case, as is the value
    value: str  # empty means any
    region: str  # where the data was tagged; empty means anywhere
    allowed_regions: tuple[str, ...]
    note: Note


class Deprecation(NamedTuple):
    successor: int | None  # None if there is none, or it is not seen yet, or hidden
    successor_name: str  # empty if there is none, or it is hidden
    note: Note


class ExpectedJob(NamedTuple):
    job: JobRef  # an empty namespace means any
    engine: str
    owners: tuple[str, ...]
    every: int | None  # microseconds
    group: str
    since: int


class Correction(NamedTuple):
    added: bool  # else removed
    source: int
    source_column: int
    target: int
    target_column: int
    job: JobRef | None
    note: Note
