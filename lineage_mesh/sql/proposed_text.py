"""What will run of a file in a pull request: a migration's way up, or a dbt model as a CREATE.

Every statement stays on its line. Importing this does not import sqlglot.
"""

import re
from pathlib import PureWindowsPath

# Of goose, sql-migrate, dbmate, Play, node-pg-migrate and node-sqlite.
_SECTION = re.compile(
    r"^[ \t]*(?:--|# ---)[ \t]*(?:(?:\+goose |\+migrate |migrate:|!)(up|down)s?\b"
    r"|(up|down)(?: migration)?[ \t]*$).*",
    re.I | re.M,
)
# Of MyBatis and tern, which do not mark the way up.
_UNDO = re.compile(r"^(?:--[ \t]*//[ \t]*@UNDO|---- create above / drop below ----)[ \t]*$", re.M)
# Of golang-migrate, sqlx, Diesel, Flyway and Postgrator.
_UNDO_FILE = re.compile(r"(?:.*[._-])?down\.sql|U\d[\d._]*__.*|\d+\.undo\..*")
_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)|\{#.*?(?:#\}|\Z)|'[^']*'", re.S)
_QUERY = re.compile(r"\s*(?:select\b|with\b|\()", re.I)
_NOT_A_LONE_QUERY = re.compile(r"\b(?:into|update|delete)\b|;\s*\S", re.I)
_CONFIG = re.compile(r"\{\{-?\s*config\s*\((?:(?!\{\{).)*?\)\s*-?\}\}", re.S)
_SETS_THE_TABLE = re.compile(r"\benabled\s*=\s*(?!true)\w|ephemeral", re.I)
_ALIAS = re.compile(r"""\balias\s*=\s*["']([\w-]+)["']""")
_PLACE = re.compile(r"""\b(?:schema|database)\s*=\s*["']([\w-]+)["']""")
NO_ALIAS = "_"
_INCREMENTAL = re.compile(
    r"\{%-?\s*if\s+is_incremental\(\s*\)\s*-?%\}((?:(?!\{%).)*)\{%-?\s*endif\s*-?%\}", re.S
)
_THIS = re.compile(r"\{\{-?\s*this\s*-?\}\}")
_MACRO = re.compile(r"\{%|\{\{(?!-?\s*(?:ref|source)\s*\((?:\s*[\"'][\w.-]+[\"']\s*,?)+\s*\)\s*-?\}\})")
_QUOTED_VALUE = re.compile(r"'\{\{[^{}]*\}\}'")
# How the resolver shows a table that is named by `ref`, `source` or `model_statement`.
_PLACEHOLDER = re.compile(r"\$\{(ref|source|model) ([^{}]+)\}")


def way_up(sql: str) -> str:
    """Without the section that undoes the migration, which would cancel its changes out."""
    marks = [(found.start(), (found[1] or found[2]).lower()) for found in _SECTION.finditer(sql)]
    if not any(way == "up" for _, way in marks):
        marks = [(found.start(), "down") for found in _UNDO.finditer(sql)]
    starts = [start for start, _ in marks]
    kept = [sql[: starts[0]] if marks else sql]
    for (start, way), end in zip(marks, [*starts[1:], len(sql)], strict=False):
        kept.append("\n" * sql.count("\n", start, end) if way == "down" else sql[start:end].lstrip("# "))
    return "".join(kept)


def is_way_down(file: str | None) -> bool:
    return bool(_UNDO_FILE.fullmatch(PureWindowsPath(file or "").name))


def model_name(file: str | None) -> str:
    return re.sub(r"[^\w-]", "_", PureWindowsPath(file or "query").stem) or "query"


def is_model(sql: str) -> bool:
    """A lone query changes nothing, unless it defines a table, as a dbt model does."""
    bare = _COMMENT_OR_STRING.sub(" ", _CONFIG.sub("", sql))
    return bool(_QUERY.match(bare)) and not _NOT_A_LONE_QUERY.search(bare)


def model_statement(sql: str, name: str) -> str | None:
    """None if only dbt can tell what it builds."""
    settings = " ".join(_CONFIG.findall(sql))
    alias = _ALIAS.search(settings)
    # Stands for the table that the model's job is known to build.
    table = " ".join(["{{ model", name, alias[1] if alias else NO_ALIAS, *_PLACE.findall(settings), "}}"])
    query = _CONFIG.sub(lambda found: "\n" * found[0].count("\n"), sql)
    query = _THIS.sub(table, _INCREMENTAL.sub(r"\1", query))
    code = _COMMENT_OR_STRING.sub(lambda it: it[0] if it[0][0] == "'" else " ", query.replace(table, ""))
    if _MACRO.search(_QUOTED_VALUE.sub("''", code)) or _SETS_THE_TABLE.search(settings):
        return None
    return f"CREATE OR REPLACE TABLE {table} AS {query}"


def placeholder(name: str) -> tuple[str, list[str]]:
    """The function and arguments that stand for a table's name, or nothing."""
    found = _PLACEHOLDER.fullmatch(name)
    return (found[1], found[2].split()) if found else ("", [])
