"""What is known of a table's columns over time, and which version a script gets."""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Protocol, TypeAlias

from msgspec import Struct

from lineage_mesh.model.facts import Name, digest, encode
from lineage_mesh.model.times import BEGINNING, LATEST
from lineage_mesh.sql.results import Column

ANY_JOB = "*"


class Version(Struct, frozen=True, array_like=True):
    since: int
    columns: tuple[Column, ...]
    parsed_from: str = ""  # the job whose SQL gave it, if that is how it is known


# In order of time.
History: TypeAlias = tuple[Version, ...]


class SchemaSource(Protocol):
    """Somewhere to learn schemas: the node's graph, or a catalog."""

    def history(self, name: Name) -> History:
        """Empty for an unknown table. It is called from threads, and may block."""


class Moment(Struct, frozen=True, array_like=True):
    """When and as which job a script ran, and the time whose schemas it wants."""

    time: int = LATEST
    job: str = ""
    schemas_at: int = LATEST

    def pick(self, history: History) -> tuple[Column, ...] | None:
        """The version then in force; for a time before all, the first. The script's own comes last."""
        others = [version for version in history if not self._made(version)]
        earlier = takewhile(lambda each: each.since <= self.schemas_at and not self._made(each), history)
        return next((version.columns for version in (*reversed(list(earlier)), *others, *history)), None)

    def _made(self, version: Version) -> bool:
        job = version.parsed_from
        return version.since == self.time and bool(job) and self.job in (job, ANY_JOB)


def fixed(columns: Sequence[Column] | None) -> History:
    """The history of a table whose columns, if known, hold for all time."""
    return () if columns is None else (Version(BEGINNING, tuple(columns)),)


def schema_digest(columns: Sequence[Column] | None) -> bytes:
    """Of what a resolution depends on."""
    return digest(encode(columns and [(column.name, column.type) for column in columns]))


def history_digest(history: History) -> bytes:
    """Stays the same while runs only repeat the latest schema."""
    turns = groupby(history, lambda version: schema_digest(version.columns))
    return digest(encode([(schema, next(versions).since) for schema, versions in turns]))
