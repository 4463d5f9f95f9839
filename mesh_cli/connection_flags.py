"""The flags for a token and TLS, which come before a command. Light to import, as --help does."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

connection_flags: ContextVar[dict[str, Any] | None] = ContextVar("connection_flags", default=None)


@contextmanager
def connecting_with(**flags: object) -> Iterator[None]:
    given = {name: value for name, value in flags.items() if value}
    mark = connection_flags.set({**given, "token": None} if "token_file" in given else given)
    try:
        yield
    finally:
        connection_flags.reset(mark)
