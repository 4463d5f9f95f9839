"""The actions of ALTER TABLE that drop, rename or retype columns."""

from collections.abc import Iterator

from msgspec.structs import replace

from lineage_mesh.sql.results import Alteration, Column
from lineage_mesh.sql.statements.columns import read_type
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.text.tokens import STRING, Tokens, is_name
from lineage_mesh.sql.words import word_set

# What an action may be about, when it does not say COLUMN.
_PARTS_OF_A_TABLE = word_set(
    """CHECK CLUSTERING COMMENT COMPOUND DEFINER DISTKEY DISTSTYLE ENCODE KEY ORDER REFRESH SAMPLE SETTING
    SORTKEY SQL STATISTICS SUBPARTITION TTL UNIQUE"""
)
_NOT_TYPES = word_set(
    """ADD CHECK CODEC COMMENT CONSTRAINT DECRYPT DROP ENCODE ENCRYPT INVISIBLE MODIFY OPTIONS REMOVE RESET
    RESTART SET SETTINGS SYNC TTL UNSET VISIBLE"""
)


def alterations(verb: str, action: Tokens, dialect: str, is_explicit: bool) -> Iterator[Alteration]:
    """`action` follows the verb, and the word COLUMN if it `is_explicit`."""
    if verb not in ("DROP", "RENAME", "CHANGE", "ALTER", "MODIFY"):
        return
    for part in (action[:].group() or action[:]).split(types=True):
        is_part_of_table = part.word().partition(" ")[0] in _PARTS_OF_A_TABLE
        if not is_name(part.word()) and part.word() != STRING:
            continue
        column = _name(part)
        if verb == "DROP":
            if is_explicit or part.word() in ("", "CASCADE", "RESTRICT"):
                yield Alteration(column, dropped=True)
        elif part.take("RENAME", "TO") or (verb == "RENAME" and (part.take("TO") or len(part) == 1)):
            yield Alteration(column, name=_name(part))
        elif verb == "CHANGE" and _renames(part, dialect):
            yield Alteration(column, name=_name(part), type=_type(part))
        elif verb != "RENAME" and (is_explicit or not is_part_of_table) and (new := _type(part)):
            yield Alteration(column, type=new)


def altered(columns: list[Column], change: Alteration) -> list[Column]:
    key = change.column.lower()
    if change.dropped:
        return [column for column in columns if column.name.lower() != key]
    return [
        replace(it, name=change.name or it.name, type=change.type or it.type)
        if it.name.lower() == key
        else it
        for it in columns
    ]


def _name(tokens: Tokens) -> str:
    name = tokens.next()
    while tokens.take("."):
        name += f".{tokens.next()}"
    return shown(name)


def _renames(rest: Tokens, dialect: str) -> bool:
    """In Spark, CHANGE may be followed by what ALTER is."""
    is_clause = rest.word() in ("TYPE", "SET", "DROP", "AFTER", "FIRST") or rest.word(1) == STRING
    return bool(rest) and not (is_clause and dialect in ("spark", "databricks"))


def _type(rest: Tokens) -> str | None:
    is_announced = rest.take("SET", "DATA", "TYPE") or rest.take("SET", "TYPE") or rest.take("TYPE")
    is_members = rest.word() == "SET" and rest.word(1) == "("  # MySQL's type
    if not is_announced and not is_members and rest.word() in _NOT_TYPES:
        return None
    return read_type(rest.until("USING"))
