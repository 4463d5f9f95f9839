"""The SQL dialects, and how their rules for names differ. Importing this does not import sqlglot."""

import re
from dataclasses import dataclass
from typing import Literal

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.names import place_of


@dataclass(frozen=True)
class Dialect:
    name: str
    grammars: tuple[str, ...]  # sqlglot's; a statement that one refuses is given to the next
    name_parts: Literal[2, 3]
    default_schema: str | None = None
    lateral_aliases: bool = False  # SELECT a + 1 AS b, b * 2
    struct_paths: bool = True  # x.y may be a member of the column x
    row_references: bool = False  # a table's alias stands for its whole row
    implicit_recursion: bool = False  # a CTE may name itself without RECURSIVE
    short_inserts: bool = False  # an INSERT may fill only the first columns
    unnamed_column: str | None = None  # what the engine calls the nth column, given no alias

    def defaults(self, database: str | None, schema: str | None) -> tuple[str | None, str | None]:
        """The default database and schema of a connection that names these, if any."""
        if self.name_parts == 3:
            return database, schema or self.default_schema
        # Where names have two parts, people call the first a database or a schema.
        return (
            (database, schema) if database and schema else (database or schema or self.default_schema, None)
        )


def _postgres(name: str, *grammars: str, lateral_aliases: bool = False) -> Dialect:
    return Dialect(
        name,
        grammars,
        3,
        "public",
        lateral_aliases=lateral_aliases,
        struct_paths=False,
        row_references=True,
        short_inserts=True,
    )


_ANY_GRAMMAR = ("", "databricks", "postgres", "snowflake", "mysql", "tsql", "bigquery", "duckdb", "teradata")

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("ansi", _ANY_GRAMMAR, 2, short_inserts=True),
        Dialect("hive", ("hive", "databricks"), 2, "default", unnamed_column="_c{}"),
        Dialect("spark", ("spark", "databricks"), 2, "default", lateral_aliases=True),
        Dialect("databricks", ("databricks",), 2, "default", lateral_aliases=True),
        Dialect("flink", ("flink", "databricks"), 2, unnamed_column="EXPR${}"),
        Dialect("trino", ("trino", ""), 3, unnamed_column="_col{}"),
        Dialect("athena", ("trino", "hive"), 2, unnamed_column="_col{}"),
        Dialect("clickhouse", ("clickhouse",), 2, "default", lateral_aliases=True),
        _postgres("postgres", "postgres", ""),
        _postgres("redshift", "redshift", "postgres", lateral_aliases=True),
        Dialect("mysql", ("mysql", "starrocks"), 2, struct_paths=False),
        Dialect(
            "snowflake",
            ("snowflake", ""),
            3,
            "public",
            lateral_aliases=True,
            struct_paths=False,
            implicit_recursion=True,
        ),
        Dialect("bigquery", ("bigquery",), 3, row_references=True, unnamed_column="f{}_"),
        Dialect("tsql", ("tsql",), 3, "dbo", struct_paths=False, implicit_recursion=True),
        Dialect("duckdb", ("duckdb", "postgres"), 3, "main", lateral_aliases=True, row_references=True),
        Dialect("oracle", ("oracle", ""), 2, struct_paths=False, implicit_recursion=True),
        Dialect("sqlite", ("sqlite", ""), 2, struct_paths=False, implicit_recursion=True),
        Dialect("teradata", ("teradata", ""), 2, lateral_aliases=True, struct_paths=False),
    )
}
_ALIASES = {
    "generic": "ansi", "sql": "ansi", "non-validating": "ansi", "postgresql": "postgres", "mssql": "tsql",
    "sqlserver": "tsql", "t-sql": "tsql", "sparksql": "spark", "hiveql": "hive", "flinksql": "flink",
    "presto": "trino", "awsathena": "athena", "mariadb": "mysql", "unitycatalog": "databricks",
}  # fmt: skip
# Syntax that only one engine has, and without which a script's tables would be misplaced.
_TELLING = {
    "flink": re.compile(r"'connector(?:\.type)?'\s*=", re.I),
    "clickhouse": re.compile(r"\bengine\s*=\s*(?:kafka|\w*mergetree)\b", re.I),
}


def dialect_named(name: str) -> Dialect:
    if dialect := _find(name.strip().lower()):
        return dialect
    raise InvalidInputError(f"{name!r} is not one of {', '.join(sorted(DIALECTS))}", field="dialect")


def dialect_for_namespace(namespace: str) -> Dialect | None:
    return _find(place_of(namespace).store)


def dialect_shown_by(sql: str) -> Dialect:
    return DIALECTS[next((name for name, mark in _TELLING.items() if mark.search(sql)), "ansi")]


def _find(name: str) -> Dialect | None:
    return DIALECTS.get(_ALIASES.get(name, name))
