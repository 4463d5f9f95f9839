"""Keeps secrets out of logs."""

import re
import sqlite3
import traceback

from lineage_mesh.model.errors import LineageError

_MASK = "***"
_SECRET_NAME = (
    r"(?:password|passwd|pwd|secret|token|signature|credentials?|api_?key|access_?key|private_?key)"
)
_SECRETS = re.compile(
    rf"""(?<=://)(?:[^\s/@:]*:(?!\d+,)\S{{0,512}}|[^\s/]{{1,512}})(?=@)  # a password may hold any sign
    |\b(?P<scheme>(?:Bearer|Basic)\ +)(?!TOKEN\b)[\w.~+/=-]{{8,}}
    |lmt_[\w-]{{20,}}
    |\beyJ[\w-]{{4,}}\.[\w.-]*
    |(?P<name>(?:{_SECRET_NAME}(?:_id)?|\bsig)(?:\ ?=\ ?|["']:\ ?))(?:"[^"]*"?|'[^']*'?|[^\s;&,]+)""",
    re.X | re.I,
)
_IS_SECRET = re.compile(rf"(?:{_SECRET_NAME}|authorization)$", re.I)
_QUOTED = re.compile(r"""(?<!\w)['"].*['"]|(?<!\w)['"].*""", re.S)
# Their messages are ours or the system's, or speak of code. Any other's may quote the data at fault.
_DISCREET = (
    LineageError,
    OSError,
    sqlite3.Error,
    AttributeError,
    NameError,
    ImportError,
    TypeError,
    IndexError,
)


def redacted(value: object, name: str = "") -> object:
    """As JSON can hold it, less what looks like a credential or is named as one."""
    if value is None or isinstance(value, bool):
        return value
    if name and _IS_SECRET.search(name):
        return _MASK
    if isinstance(value, int | float):
        return value
    if isinstance(value, dict):
        return {redacted_text(str(key)): redacted(each, str(key)) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(each) for each in value]
    return redacted_text(value if isinstance(value, str) else repr(value))


def redacted_text(text: str) -> str:
    return _SECRETS.sub(lambda found: (found["scheme"] or found["name"] or "") + _MASK, text)


def without_quotations(text: str) -> str:
    """For a reason that may quote a caller's input."""
    return _QUOTED.sub(_MASK, text)


def discreet_traceback(error: BaseException) -> str:
    """Every frame of the error and its causes, with only the messages that cannot hold data."""
    parts: list[str] = []
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        message = f": {cause}" if isinstance(cause, _DISCREET) else ""
        members = cause.exceptions if isinstance(cause, BaseExceptionGroup) else ()
        frames = "".join(traceback.format_tb(cause.__traceback__))
        head = f"Traceback (most recent call last):\n{frames}{type(cause).__qualname__}{message}"
        parts.append("\n".join([head, *map(discreet_traceback, members)]))
        cause = cause.__cause__ or (None if cause.__suppress_context__ else cause.__context__)
    return "\n\nwhich led to:\n\n".join(reversed(parts))
