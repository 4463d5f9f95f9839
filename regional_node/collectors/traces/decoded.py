"""A request's spans, decoded but not interpreted, in a form that passes cheaply between processes.

In place of a meaning, a span has the number of a question for the interpreter. Each question is sent once.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, cast

from msgspec import Struct

from regional_node.collectors.traces.batch import Batch
from regional_node.collectors.traces.conventions import Attribute
from regional_node.collectors.traces.interpreter import Interpreter
from regional_node.collectors.traces.meanings import Meaning
from regional_node.collectors.traces.window import Span

Reader: TypeAlias = Callable[[bytes, Batch], None]
# The arguments of `Interpreter.service`, and then those of `ServiceReader.meaning`.
_Question: TypeAlias = tuple[tuple[str, ...], int, str, tuple[Attribute, ...], bool]
_REMEMBERED_BYTES = 32 << 20  # of requests, which hold every question's text


class _Row(Struct, array_like=True, gc=False):
    """What a `Span` is read back as."""

    id: bytes
    parent: bytes
    question: int | None
    time: int
    failed: bool
    links: tuple[tuple[bytes, bytes], ...]


class Decoded(Struct, array_like=True):
    first: int  # the number of its first question; at 0, all earlier ones are void
    questions: list[_Question]
    spans: list[tuple[bytes, _Row]]
    rejected: int


class Numbering:
    """The decoding side. It stands in for the interpreter."""

    def __init__(self) -> None:
        self._numbers: dict[_Question, int] = {}
        self._new: list[_Question] = []
        self._bytes = 0

    def decode(self, body: bytes, read: Reader, now: int) -> Decoded:
        self._bytes += len(body)
        if self._bytes > _REMEMBERED_BYTES:
            self._numbers, self._new, self._bytes = {}, [], 0
        batch = Batch(cast(Interpreter, self), 0.0, now)
        read(body, batch)
        new, self._new = self._new, []
        return Decoded(len(self._numbers) - len(new), new, cast(Any, batch.spans), batch.rejected)

    def service(self, *names: str) -> "_Service":
        def meaning(kind: int, name: str, given: tuple[Attribute, ...], is_root: bool) -> int:
            question, count = (names, kind, name, given, is_root), len(numbers)
            if (number := numbers.setdefault(question, count)) == count:
                self._new.append(question)
            return number

        numbers = self._numbers
        return _Service(meaning)


class _Service(NamedTuple):
    meaning: Callable[..., int]


class Questions:
    """The interpreting side, for as long as the numbers hold. It must see every `Decoded`, in order."""

    def __init__(self) -> None:
        self._all: list[_Question] = []
        self._meanings: dict[int | None, Meaning] = {None: None}

    def reader_of(self, decoded: Decoded) -> Reader:
        """It has the same result as the reader that was used to decode."""
        self._all += decoded.questions

        def replay(_: bytes, batch: Batch) -> None:
            meanings, arrived, services = self._meanings, batch.arrived, {}
            for trace, row in decoded.spans:
                if (number := row.question) not in meanings:
                    names, *asked = self._all[cast(int, number)]
                    if names not in services:
                        services[names] = batch.interpreter.service(*names)
                    meanings[number] = services[names].meaning(*cast(Any, asked))
                span = Span(row.id, row.parent, meanings[number], row.time, row.failed, row.links, arrived)
                batch.spans.append((trace, span))
            batch.rejected += decoded.rejected

        return replay
