"""Tells what a JSON document is from its top-level keys."""

import json
from collections.abc import Collection
from enum import StrEnum

import msgspec

from lineage_mesh.model.errors import InvalidInputError


class Kind(StrEnum):
    """Each is named for the item that its receipts count."""

    OPENLINEAGE = "event"
    DECLARATION = "declared edge"


# The first row that shares a key with the document decides.
_TELLING_KEYS = (
    ({"eventTime", "eventType", "schemaURL"}, Kind.OPENLINEAGE),
    ({"edges"}, Kind.DECLARATION),
    ({"run", "job", "dataset"}, Kind.OPENLINEAGE),
)
_EXPECTED = 'expected an OpenLineage event or a declaration with "job" and "edges"'
_KEYS_SHOWN = 5
_TOP_LEVEL = msgspec.json.Decoder(dict[str, msgspec.Raw])


def detect_kind(text: str) -> Kind:
    keys = _keys(text)
    for telling, kind in _TELLING_KEYS:
        if not telling.isdisjoint(keys):
            return kind
    found = ", ".join(ascii(key[:40]) for key in list(keys)[:_KEYS_SHOWN]) or "none"
    raise InvalidInputError(f"unknown kind of document (keys: {found}); {_EXPECTED}")


def _keys(text: str) -> Collection[str]:
    try:
        return _TOP_LEVEL.decode(text)
    except (msgspec.DecodeError, RecursionError):
        pass
    # The slower parser reads NaN, as the node does, and says better what is wrong.
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"not valid JSON: {_cause(error)}") from None
    except (ValueError, RecursionError):
        raise InvalidInputError("not usable JSON: it is nested too deeply or has a huge number") from None
    if not isinstance(value, dict):
        raise InvalidInputError(f"not a JSON object; {_EXPECTED}")
    return value


def _cause(error: json.JSONDecodeError) -> str:
    if error.pos >= len(error.doc):
        return "it is cut short"
    line = f"its line {error.lineno}, " if error.lineno > 1 else ""
    return f"{error.msg.removesuffix(' at').lower()} at {line}column {error.colno}"
