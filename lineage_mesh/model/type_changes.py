"""Whether readers of a column can take a change of its type. Types are text, as any engine spells them."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple


class TypeChange(IntEnum):
    """From the mildest to the worst."""

    SAME = 0  # perhaps under another name
    WIDENED = 1  # of the same kind, and it holds every old value
    UNKNOWN = 2  # one of the two is not stated
    INCOMPATIBLE = 3


class _Type(NamedTuple):
    family: str
    sizes: tuple[float, ...] = ()  # each may only grow
    parts: tuple[tuple[str, "_Type"], ...] = ()


_ANY = float("inf")
_DEEPEST = 64
_FAMILIES = {
    "boolean": "bool boolean",
    "decimal": "decimal dec numeric number bignumeric bigdecimal",
    "text": "string text varchar nvarchar varchar2 nvarchar2 char nchar character bpchar clob str utf8 "
    "longtext character_varying char_varying",
    "binary": "binary varbinary bytes bytea blob longblob",
    "timestamp": "timestamp datetime datetime2 timestamp_ntz timestampntz timestamp_without_time_zone",
    "timestamptz": "timestamptz timestamp_tz timestamp_ltz timestampltz datetimeoffset "
    "timestamp_with_time_zone timestamp_with_local_time_zone",
    "time": "time time_without_time_zone",
    "array": "array list",
    "struct": "struct row record",
}
_INTEGERS = {
    8: "tinyint byte",
    16: "smallint short int2 int16 smallserial",
    24: "mediumint",
    32: "int integer int4 int32 serial",
    64: "bigint long int8 int64 bigserial",
    128: "hugeint largeint int128",
}
_FLOATS = {32: "float real float4 float32", 64: "double double_precision float8 float64"}
_FAMILY = {name: family for family, names in _FAMILIES.items() for name in names.split()}
_NUMBERS = {
    name: _Type(family, (bits,))
    for family, table in (("integer", _INTEGERS), ("float", _FLOATS))
    for bits, names in table.items()
    for name in names.split()
}
_CLICKHOUSE_BYTE = re.compile(r"\bInt8\b")  # PostgreSQL's int8 has eight bytes
_NESTED = re.compile(r"(\w+) ?[<(](.*)[>)]", re.DOTALL)
_SIZES = re.compile(r"\( ?(\d{1,12}|max)(?: char| byte)? ?(?:, ?(-?\d{1,12}) ?)?\)")
_MEMBER = re.compile(r'(`[^`]*`|"[^"]*"|[^ :]+) ?:? ?(.*)', re.DOTALL)


@lru_cache(4096)
def type_change(old: str | None, new: str | None) -> TypeChange:
    """A pair that this does not know to be safe is incompatible."""
    spelled = (_CLICKHOUSE_BYTE.sub("tinyint", text or "") for text in (old, new))
    before, after = (" ".join(text.lower().split()) for text in spelled)
    if before == after:
        return TypeChange.SAME
    if not before or not after:
        return TypeChange.UNKNOWN
    return _compare(_parse(before, 0), _parse(after, 0))


def is_incompatible(old: str | None, new: str | None) -> bool:
    return type_change(old, new) == TypeChange.INCOMPATIBLE


def _compare(old: _Type, new: _Type) -> TypeChange:
    if old == new:
        return TypeChange.SAME
    if old.family != new.family:
        return TypeChange.INCOMPATIBLE
    if old.parts or new.parts:
        return _compare_parts(old, new)
    if len(old.sizes) != len(new.sizes):
        return TypeChange.UNKNOWN  # the size that is left out is the engine's default
    grows = all(before <= after for before, after in zip(old.sizes, new.sizes, strict=True))
    return TypeChange.WIDENED if grows else TypeChange.INCOMPATIBLE


def _compare_parts(old: _Type, new: _Type) -> TypeChange:
    """A struct may gain fields."""
    if not old.parts or not new.parts:
        return TypeChange.UNKNOWN
    parts = dict(new.parts)
    if any(name not in parts for name, _ in old.parts):
        return TypeChange.INCOMPATIBLE
    return max(TypeChange.WIDENED, *(_compare(part, parts[name]) for name, part in old.parts))


def _parse(text: str, depth: int) -> _Type:
    text = text.strip().removesuffix(" not null")
    if depth > _DEEPEST:
        return _Type(text)
    if text.endswith("[]"):
        return _Type("array", parts=(("0", _parse(text[:-2], depth + 1)),))
    if nested := _NESTED.fullmatch(text):
        family, members = _FAMILY.get(nested[1], nested[1]), _members(nested[2])
        if family in ("nullable", "lowcardinality"):
            return _parse(nested[2], depth + 1)
        if family in ("array", "map"):
            return _Type(family, (), tuple((str(n), _parse(it, depth + 1)) for n, it in enumerate(members)))
        if family == "struct":
            fields = filter(None, map(_MEMBER.fullmatch, members))
            return _Type(family, (), tuple((it[1].strip('`"'), _parse(it[2], depth + 1)) for it in fields))
    return _scalar(text)


def _scalar(text: str) -> _Type:
    found = _SIZES.search(text)
    name = "_".join(_SIZES.sub(" ", text, 1).split())
    size = None if not found else _ANY if found[1] == "max" else float(found[1])
    if name in _NUMBERS:  # an integer's size is only how wide it is shown
        return _Type("float", (64,)) if name == "float" and (size or 0) > 24 else _NUMBERS[name]
    signed = name.removesuffix("_unsigned") if name.endswith("_unsigned") else name.removeprefix("u")
    if signed in _NUMBERS and _NUMBERS[signed].family == "integer":
        return _Type("unsigned", (8,) if name == "uint8" else _NUMBERS[signed].sizes)
    if name not in _FAMILY:
        return _Type(text.replace(" ", ""))
    family = _FAMILY[name]
    if family in ("text", "binary"):
        return _Type(family, (size or (1 if name in ("char", "nchar", "character") else _ANY),))
    if family == "decimal" and found and size:
        scale = float(found[2] or 0)
        return _Type(family, (size - scale, scale))
    return _Type(family, () if size is None else (size,))


def _members(text: str) -> list[str]:
    """Splits at the commas that are outside brackets."""
    members, start, depth = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "<(") - (character in ">)")
        if character == "," and not depth:
            members.append(text[start:index].strip())
            start = index + 1
    return [*members, text[start:].strip()]
