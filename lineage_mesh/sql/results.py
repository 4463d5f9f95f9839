"""What the resolver takes and gives. Plain values, so that they can cross between processes."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

Action: TypeAlias = Literal[
    "create", "insert", "overwrite", "merge", "update", "delete", "truncate", "alter", "drop", "rename"
]
Reason: TypeAlias = Literal[
    "unknown_schema",  # a star, or a position, over a table whose columns are not known
    "ambiguous_column",
    "unknown_column",
    "column_count",  # a column list and its query differ in length
    "opaque",  # a procedure call, dynamic SQL, or a function that reads tables of its own
]

ASSUMED_NAME = "assumed_name"  # a subtype: the target's columns are unknown, so the query's name is used


class Physical(Struct, frozen=True, order=True):
    """Where a table or path really is, as OpenLineage would name it."""

    namespace: str
    name: str


class Table(Struct, frozen=True, cache_hash=True):
    """A table as the script spells it, less quotes, completed by USE and the defaults.

    All mentions of one table in a script have the spelling of the first.
    """

    parts: tuple[str, ...]
    kind: Literal["table", "view", "path"] = "table"
    physical: Physical | None = None  # known from a connector, an engine or a URL
    local: bool = False  # the name means nothing outside its script: Flink's default catalog
    quoted: bool = False  # some part was in quotes, so an engine that folds case has kept it

    @property
    def name(self) -> str:
        return ".".join(self.parts)


class Column(Struct, frozen=True):
    name: str
    type: str | None = None
    description: str | None = None
    nullable: bool | None = None


def top_level(columns: Sequence[Column]) -> tuple[Column, ...]:
    """Less the members of structs, which a schema may list beside them as `struct.member`."""
    names = {column.name for column in columns}

    def is_member(name: str) -> bool:
        return "." in name and any(name[:dot] in names for dot, mark in enumerate(name) if mark == ".")

    return tuple(column for column in columns if not is_member(column.name))


# A table's columns in order, or None if they are not known.
Schemas: TypeAlias = Callable[[Table], Sequence[Column] | None]


class Edge(Struct, frozen=True):
    source: Table
    source_column: str
    target_column: str | None  # None: it decides the output's rows, or feeds a column with no known name
    kind: Literal["direct", "indirect"]
    subtypes: tuple[str, ...]
    masking: bool = False
    expression: str = ""  # with ? for every literal
    operators: tuple[str, ...] = ()  # the functions and operators between source and target, sorted


class Unresolved(Struct, frozen=True):
    reason: Reason
    subject: str  # the reference or construct; holds no literal
    target_column: str | None = None  # the output column that it leaves in doubt
    candidates: tuple[Table, ...] = ()  # the tables that it may come from


class Alteration(Struct, frozen=True):
    """What ALTER does to a column, be the table's schema known or not."""

    column: str
    dropped: bool = False
    name: str | None = None
    type: str | None = None


class Output(Struct, frozen=True):
    """What a statement does to one table, or what a query returns."""

    table: Table | None  # None for a plain query
    action: Action | None
    sources: tuple[Table, ...] = ()  # every table that feeds it, with or without column edges
    edges: tuple[Edge, ...] = ()
    written: tuple[str, ...] = ()  # the columns that it gives a value
    sourceless: tuple[str, ...] = ()  # those of them that come from no column
    unresolved: tuple[Unresolved, ...] = ()
    stars: tuple[Table, ...] = ()  # sources of unknown schema, all of whose columns pass by name
    schema: tuple[Column, ...] | None = None  # the table's full schema, where the statement sets it
    previous: Table | None = None  # the name before a rename
    location: Physical | None = None  # the folder that holds the table
    in_place: bool = False  # it is among its own sources only as the table being changed
    mapping: bool = False  # a connector's DDL: it creates nothing, and may list only some of the columns
    altered: tuple[Alteration, ...] = ()


class Statement(Struct, frozen=True):
    """Temporary tables and views are seen through, so they are in none of its outputs."""

    line: int
    fingerprint: str  # the same for statements that differ only in values, comments, spacing and case
    outputs: tuple[Output, ...] = ()
    error: str | None = None  # may quote the script, so it stays in the region
    routine: str | None = None  # the procedure, function, task or pipe whose body holds it
    loose_ends: tuple[Output, ...] = ()  # its writes to temporary tables that nothing later reads


class ScriptLineage(Struct, frozen=True):
    statements: tuple[Statement, ...]
    consulted: tuple[Table, ...]  # whose schemas were asked for: if one changes, resolve again


class Options(Struct, frozen=True):
    """`default_db` completes `t` in engines of two-part names, and `s.t` in those of three."""

    dialect: str = "ansi"
    default_db: str | None = None
    default_schema: str | None = None
    variables: tuple[tuple[str, str], ...] = ()  # for ${name}
