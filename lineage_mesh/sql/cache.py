"""Remembers what statements resolved to, so that one that differs only in its values is not parsed again."""

import re
from collections import OrderedDict
from collections.abc import Hashable
from hashlib import blake2b
from typing import Generic, NamedTuple, TypeVar

from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.results import Output
from lineage_mesh.sql.session import Dealings, Session
from lineage_mesh.sql.text.tokens import NUMBER, STRING, Tokens

# The parser makes new nodes for the literals after these words, so a walk of its tree does not meet them.
_BEFORE_VALUES = frozenset(("INTERVAL", "DATE", "TIME", "TIMESTAMP", "->", "->>"))
_LISTS = re.compile(r"\?(?: , \?)+")
_ROWS = re.compile(r"(\( [^()]* \))(?: , \1)+")

V = TypeVar("V")


class _Recent(Generic[V]):
    def __init__(self, size: int) -> None:
        self._size = size
        self._values: OrderedDict[Hashable, V] = OrderedDict()

    def get(self, key: Hashable) -> V | None:
        if key in self._values:
            self._values.move_to_end(key)
        return self._values.get(key)

    def put(self, key: Hashable, value: V) -> None:
        self._values[key] = value
        if len(self._values) > self._size:
            self._values.popitem(last=False)


class _Entry(NamedTuple):
    outputs: tuple[Output, ...]
    dealings: Dealings


class StatementCache:
    """A literal is part of the key unless the resolver passed over it as a plain value."""

    def __init__(self, size: int) -> None:
        self._telling: _Recent[tuple[int, ...]] = _Recent(size)  # the places of the literals that count
        self._entries: _Recent[_Entry] = _Recent(size)

    def replay(self, shape: Hashable, tokens: Tokens, session: Session) -> tuple[Output, ...] | None:
        places = self._telling.get(shape)
        entry = None if places is None else self._entries.get(_key(shape, places, tokens))
        if entry is None or not _holds(entry.dealings, session):
            return None
        for table, definition in entry.dealings.definitions:
            session.define(table, definition)
        return entry.outputs

    def remember(self, shape: Hashable, tokens: Tokens, analysis: Analysis) -> None:
        # A pivot names its columns after its values.
        before_values = () if "PIVOT" in tokens else _BEFORE_VALUES
        places = tuple(
            index
            for index, word in enumerate(tokens.words)
            if word in (STRING, NUMBER)
            and tokens.token(index).start not in analysis.plain_literals
            and tokens.word(index - 1) not in before_values
        )
        self._telling.put(shape, places)
        entry = _Entry(tuple(analysis.outputs), analysis.session.dealings)
        self._entries.put(_key(shape, places, tokens), entry)


def shape_of(tokens: Tokens, session: Session) -> Hashable:
    """The statement less its literals, with the settings that it is read under."""
    texts = [
        word if word in (STRING, NUMBER) or word[:1] == '"' else token.text
        for token, word in zip(tokens.items, tokens.words, strict=True)
    ]
    # A word may hold a NUL too.
    return (
        session.dialect.name,
        session.catalog,
        session.search_path,
        len(texts),
        _digest("\0".join(texts), 16),
    )


def fingerprint(tokens: Tokens) -> str:
    text = " ".join(["?" if word in (STRING, NUMBER) else word for word in tokens.words])
    if "? , " in text or ") , (" in text:
        text = _ROWS.sub(r"\1", _LISTS.sub("?", text))
    return _digest(text, 8).hex()


def _digest(text: str, size: int) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).digest()


def _key(shape: Hashable, places: tuple[int, ...], tokens: Tokens) -> Hashable:
    return shape, places, tuple(tokens.token(place).text for place in places)


def _holds(dealings: Dealings, session: Session) -> bool:
    """Whether each name still means the same table, with the same columns."""
    return all(session.table(name) == table for name, table in dealings.names.items()) and all(
        session.bind(name) == binding for name, binding in dealings.bindings.items()
    )
