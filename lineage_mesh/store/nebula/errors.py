"""What went wrong with NebulaGraph, by what can be done about it."""

import re

from lineage_mesh.model.errors import UnavailableError


class NebulaError(UnavailableError):
    """Unless it is of a class below, it lasts until an operator acts."""


class PassingError(NebulaError):
    """The same request may succeed in a moment."""


class UnreachableError(PassingError):
    pass


class SchemaLagError(PassingError):
    """A server has not heard of a space, a schema or a partition. It learns of them on its heartbeat."""


class TooBigError(NebulaError):
    """A smaller request may succeed."""


class SpaceChangedError(PassingError):
    """The space no longer holds what was written to it."""


_SESSION_CODES = (-1002, -1003)
_PARTIAL_RESULT = -1011
_PERMISSION = -1008
# Nearly every error has the code -1005, so only its text tells them apart.
_TOO_BIG = re.compile(r"MemoryExceeded|high watermark|Query is too large", re.IGNORECASE)
_SCHEMA_LAG = re.compile(
    r"(Space|Edge|Tag|Index|prop|Part \d+|Part|Leader) ?not ?found|No schema found|Unknown column"
    r"|not found in space|Schema not exist|No valid index|no index to use",
    re.IGNORECASE,
)
_PASSING = re.compile(
    r"Not the leader|leader ?change|RPC failure|More than one request|try again|retry later"
    r"|Space was not chosen|Session not (found|existed)",
    re.IGNORECASE,
)


def error_for(code: int, message: str) -> NebulaError:
    text = f"NebulaGraph answered {code}: {message[:300] or 'only some partitions replied'}"
    if code == _PERMISSION:
        return NebulaError(f"{text} Creating or clearing a space takes the GOD role; using one takes DBA.")
    if _TOO_BIG.search(message):
        return TooBigError(text)
    if _SCHEMA_LAG.search(message):
        return SchemaLagError(text)
    if code in (*_SESSION_CODES, _PARTIAL_RESULT) or _PASSING.search(message):
        return PassingError(text)
    return NebulaError(text)
