"""Reads the column list of CREATE TABLE, of which each engine has its own variant."""

from dataclasses import dataclass, field

from lineage_mesh.sql.results import Column
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.text.tokens import NUMBER, STRING, Spelling, Tokens, is_name
from lineage_mesh.sql.words import word_set

_CONSTRAINTS = ("PRIMARY KEY", "FOREIGN KEY", "CONSTRAINT", "FULLTEXT", "SPATIAL")
_AFTER_TYPE = word_set(
    """NOT NULL DEFAULT COMMENT UNIQUE REFERENCES CHECK CONSTRAINT COLLATE GENERATED AS
    IDENTITY AUTO_INCREMENT
    AUTOINCREMENT METADATA MATERIALIZED ALIAS EPHEMERAL CODEC TTL ENCODE DISTKEY SORTKEY OPTIONS MASKING
    FIRST AFTER MASK"""
) | {"PRIMARY KEY"}
_AFTER_EXPRESSION = ("COMMENT", "PERSISTED", "STORED", "VIRTUAL", "CODEC", "TTL", "PRIMARY KEY")
_NOT_WRITTEN = ("IDENTITY", "VIRTUAL", "MATERIALIZED", "ALIAS", "EPHEMERAL", "AS", "ROWVERSION")


@dataclass
class ColumnList:
    columns: list[Column] = field(default_factory=list)
    computed: dict[str, Tokens] = field(default_factory=dict)  # expressions, by the column's name
    unwritable: set[str] = field(default_factory=set)  # in lower case
    hidden: set[str] = field(default_factory=set)  # from a star
    like: Spelling | None = None


def column_names(tokens: Tokens) -> list[str]:
    return [part.token().text for part in tokens.split()]


def read_type(tokens: Tokens) -> str | None:
    return shown(" ".join(tokens.until(*_AFTER_TYPE).text.split())) or None


def read_columns(tokens: Tokens, dialect: str) -> ColumnList:
    found = ColumnList()
    for entry in tokens.split(types=True):
        if entry.take("LIKE"):
            found.like = entry.name()
        elif not _is_constraint(entry, dialect):
            _read_column(entry, found, dialect)
    return found


def _is_constraint(entry: Tokens, dialect: str) -> bool:
    """Several of these words are also common names for columns."""
    word, second = entry.word(), entry.word(1)
    if word in _CONSTRAINTS or (word in ("WATERMARK", "PERIOD") and second == "FOR"):
        return True
    if word == "UNIQUE" or (word, second) == ("EXCLUDE", "USING"):
        return "(" in entry
    if word not in ("KEY", "INDEX", "CHECK", "PROJECTION"):
        return False
    if second == "(" or (word == "PROJECTION" and "SELECT" in entry):
        return True
    if dialect == "clickhouse":
        return word == "INDEX" and "TYPE" in entry
    opening = entry.index("(")
    return (
        dialect in ("mysql", "tsql", "ansi")
        and opening <= 4
        and entry.word(opening + 1) not in (NUMBER, STRING, "MAX", "")
    )


def _read_column(entry: Tokens, found: ColumnList, dialect: str) -> None:
    if not is_name(entry.word()) and entry.word() != STRING:
        raise entry.unexpected("a column's name")
    name = entry.next()
    while entry.take("."):
        name += f".{entry.next()}"
    name = shown(name)
    first, type_ = entry.word(), read_type(entry)
    attributes = [word for _, word in entry.outside()] + [first]
    options = entry.options()
    is_required = (
        "PRIMARY KEY" in attributes or bool(entry.after("NOT", "NULL")) or entry.words[-2:] == ["NOT", "NULL"]
    )
    found.columns.append(
        Column(
            name,
            type_,
            options.get("comment") or options.get("description"),
            False if is_required else None,
        )
    )
    if any(word in attributes for word in _NOT_WRITTEN):
        found.unwritable.add(name.lower())
    if dialect == "clickhouse" and name.lower() in found.unwritable:
        found.hidden.add(name.lower())
    expression = entry.after("AS") or entry.after("MATERIALIZED") or entry.after("ALIAS")
    if expression and expression.word() not in ("IDENTITY", "ROW"):
        found.computed[name] = (
            expression.group() if "GENERATED" in attributes else expression.until(*_AFTER_EXPRESSION)
        )
