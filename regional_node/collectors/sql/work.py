"""A stored piece of SQL as the node works on it, whichever way it came in."""

from collections.abc import Hashable
from typing import NamedTuple, Protocol

from lineage_mesh.model.facts import Name, Observation
from lineage_mesh.sql.results import Column, Options, Table
from lineage_mesh.store.journal import RawEvent
from regional_node.collectors.collected import Packed
from regional_node.collectors.sql.pool import Parsed
from regional_node.collectors.sql.schemas import Moment

# The tables that a file feeds, each with the routine that does, or else an empty string.
Fed = frozenset[tuple[str, Name]]


class Made(NamedTuple):
    """Its observations have no generation or recorded time yet."""

    observations: list[Observation]
    contents: list[Packed]
    fed: Fed = frozenset()
    teaches: bool = False


class Finder(Hashable, Protocol):
    """Hashable, so that scripts that name their tables alike share their look-ups."""

    def schema_of(self, table: Table) -> Name | tuple[Column, ...] | None:
        """The table's columns if the script's sender gave them, else the name to look them up by."""


class FileVersion(NamedTuple):
    namespace: str
    job: str
    content: bytes


class Neighbours(NamedTuple):
    """What the other versions of a file mean for one."""

    fed_before: Fed = frozenset()
    superseded_at: int | None = None
    replaced: tuple[bytes, ...] = ()  # the origins of earlier arrivals with the same time


class Work(Protocol):
    raw: RawEvent
    origin: bytes  # of its facts
    text: str
    options: Options

    @property
    def file(self) -> FileVersion | None: ...

    @property
    def finder(self) -> Finder: ...

    def moment(self, neighbours: Neighbours) -> Moment: ...

    def make(self, parsed: Parsed, neighbours: Neighbours) -> Made: ...
