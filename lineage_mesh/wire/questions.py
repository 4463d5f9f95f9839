"""Makes a question from loose values: a URL's parameters, JSON, a message, or a caller's arguments."""

import re
from collections.abc import Mapping
from datetime import date, datetime
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.questions import Question
from lineage_mesh.model.times import parse_time

Q = TypeVar("Q", bound=Question)
_NO_CHOICE = "Invalid enum value "


@cache
def fields_of(kind: type[Question], *types: type[inspect.Type]) -> frozenset[str]:
    """Those that can hold one of the types."""
    return frozenset(
        field.name
        for field in msgspec.structs.fields(kind)
        if any(isinstance(each, types) for each in _alternatives(inspect.type_info(field.type)))
    )


def _alternatives(info: inspect.Type) -> tuple[inspect.Type, ...]:
    info = info.type if isinstance(info, inspect.Metadata) else info
    return (
        tuple(_alternatives(it)[0] for it in info.types) if isinstance(info, inspect.UnionType) else (info,)
    )


def to_question(kind: type[Q], values: Mapping[str, Any]) -> Q:
    """A value of None is left out, a time may be any ISO 8601 text, and one text may stand for a list."""
    given = {name: value for name, value in values.items() if value is not None}
    for name, value in given.items():
        if name not in kind.__struct_fields__:
            raise InvalidInputError("is not a parameter of this request", field=name[:80])
        if name in fields_of(kind, inspect.DateTimeType) and isinstance(value, str | date | datetime):
            given[name] = parse_time(str(value), name)
        elif name in fields_of(kind, inspect.VarTupleType) and isinstance(value, str):
            given[name] = (value,)
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, InvalidInputError):
            raise error.__cause__ from None
        reason, _, place = str(error).partition(" - at `$.")
        missing = re.fullmatch("Object missing required field `(.*)`", reason)
        if missing and not place:
            raise InvalidInputError("is required", field=missing[1]) from None
        field = place.rstrip("`")
        if reason.startswith(_NO_CHOICE) and (choices := _choices(kind, field.partition("[")[0])):
            reason = f"must be one of {', '.join(choices)}, not {reason.removeprefix(_NO_CHOICE)}"
        raise InvalidInputError(reason[:300], field=field or None) from None


def _choices(kind: type[Question], name: str) -> list[str]:
    """The values that a field, or each of its items, may have."""
    fields = (it for it in msgspec.structs.fields(kind) if it.name == name)
    types = (each for it in fields for each in _alternatives(inspect.type_info(it.type)))
    items = (it.item_type if isinstance(it, inspect.VarTupleType) else it for it in types)
    return [str(each.value) for it in items if isinstance(it, inspect.EnumType) for each in it.cls]
