"""Reads the little that lineage needs from a column's type."""

import re

from lineage_mesh.sql.relations import Field
from lineage_mesh.sql.values import Value

_STRUCT = re.compile(r"\s*(?:(?:array|list)\s*[<(]\s*)?(?:struct|row|tuple|nested)\s*[<(]", re.I)
_MEMBER = re.compile(r'\s*(?:"([^"]+)"|`([^`]+)`|(\w+))\s*:?\s*(.*)', re.S)


def is_map(value: Value) -> bool:
    return (value.type or "").lstrip().lower().startswith("map")


def members_of(value: Value) -> list[Field] | None:
    """Of a struct or an array of structs; None if it is not known to be one."""
    if value.members:
        return [Field(name, member) for name, member in value.members.items()]
    if not value.type or not (opening := _STRUCT.match(value.type)):
        return None
    fields = []
    for text in _listed(value.type[opening.end() :]):
        if member := _MEMBER.match(text):
            name = member[1] or member[2] or member[3]
            fields.append(Field(name, value.member(name)))
            fields[-1].value.type = member[4]
    return fields


def _listed(text: str) -> list[str]:
    """The comma-separated items before the bracket that closes the list."""
    items, start, depth = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "<(") - (character in ">)")
        if depth < 0 or (character == "," and not depth):
            items.append(text[start:index])
            start = index + 1
        if depth < 0:
            break
    return items
