"""Splits a byte stream into the JSON values that it holds, however it was saved."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import msgspec

_STRING = rb'"(?:[^"\\\n]++|\\.)*+"'
# Joining files with cat leaves their BOMs between values; 0x1E separates JSON text sequences.
_BETWEEN_VALUES = re.compile(rb"(?:[\s\x1e]++|\xef\xbb\xbf)*+")
_COMMA = re.compile(rb"[ \t]*+,")
_INDENT = re.compile(rb"[ \t]*+")
_UP_TO_BRACKET = re.compile(rb'(?:[^"{}\[\]]++|%s)*+' % _STRING)
_SCALAR = re.compile(rb"%s(?=\s*+[,\]]|[ \t]*+\n)|.[^,\]\n]*+" % _STRING)
# Tells an array from a log line such as "[INFO] started".
_ARRAY_START = re.compile(rb'\[[ \t]*+(?:[\n{\[\]"]|[\w.+-]++[ \t]*+[,\n])')
_AFTER_VALUE = re.compile(rb"[ \t]*+,?[ \t]*+[\n{\[]")
_OPENERS = b"{["
_CLOSERS = b"}]"
_BEFORE_NESTED_VALUE = (b"[", b",", b":")
_MAX_DEPTH = 256

_ANY_VALUE = msgspec.json.Decoder(msgspec.Raw)
_ARRAY = msgspec.json.Decoder(list[msgspec.Raw])


class Document(NamedTuple):
    """One JSON value as UTF-8, or text that should have been one. `line` is where it starts, from 1."""

    line: int
    data: bytes


def split_documents(chunks: Iterable[bytes]) -> Iterator[Document]:
    """Yields the values of JSON Lines or of concatenated JSON, and the elements of top-level arrays.

    Documents are not validated. Malformed text is yielded in place, for the reader to reject, and does
    not take its neighbours with it. Memory is bounded by the largest chunk, line or document.
    """
    return _Splitter(_whole_lines(_as_utf8(chunks))).documents()


def _as_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest, head = iter(chunks), b""
    while len(head) < 4 and (chunk := next(rest, None)) is not None:
        head += chunk
    encoding = json.detect_encoding(head)
    if encoding.startswith("utf-8"):
        yield from chain([head], rest)
        return
    # Damage comes out as invalid UTF-8, so that only the document that holds it is rejected.
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    for chunk in chain([head], rest):
        try:
            yield decoder.decode(chunk).encode(errors="surrogatepass")
        except UnicodeError:
            yield b"\xff" + chunk
    if decoder.getstate()[0]:
        yield b"\xff"


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks that end in LF. JSON strings hold no raw CR, so every CR is a line end."""
    unfinished: list[bytes] = []
    after_cr = False
    for chunk in filter(None, chunks):
        text = chunk.removeprefix(b"\n") if after_cr else chunk
        after_cr = chunk.endswith(b"\r")
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        end = text.rfind(b"\n") + 1
        if end:
            yield b"".join([*unfinished, text[:end]])
            unfinished.clear()
        unfinished.append(text[end:])
    yield b"".join([*unfinished, b"\n"])


class _Splitter:
    """Tries the layouts that msgspec can confirm quickly, then falls back to matching brackets."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._text = bytearray()  # from the start of the current line
        self._position = 0
        self._line = 1
        self._last_value_line = 0
        self._open_array_line: int | None = None

    def documents(self) -> Iterator[Document]:
        while self._find_value():
            yield from self._read_value()
            self._advance(_match_end(_COMMA, self._text, self._position))
        if self._open_array_line is not None:
            # Every element may be whole, but the input was cut short and the sender must hear of it.
            yield Document(self._open_array_line, b"[")

    def _find_value(self) -> bool:
        while True:
            self._advance(_match_end(_BETWEEN_VALUES, self._text, self._position))
            if self._position == len(self._text):
                if not self._read_more():
                    return False
            elif self._open_array_line is not None and self._text[self._position] in b",]":
                if self._text[self._position] == ord("]"):
                    self._open_array_line = None
                self._position += 1
            else:
                return True

    def _read_value(self) -> list[Document]:
        text, start = self._text, self._position
        first_on_line, self._last_value_line = self._line != self._last_value_line, self._line
        if text[start] == ord("[") and self._open_array_line is None:
            return self._read_array(first_on_line)
        if text[start] not in _OPENERS:
            in_array = self._open_array_line is not None
            return [self._take(_match_end(_SCALAR, text, start) if in_array else self._line_end(start))]
        end = (self._usual_layout_end() if first_on_line else None) or self._matching_bracket_end()
        if end and (self._open_array_line is not None or _AFTER_VALUE.match(text, end)):
            return [self._take(end)]
        if self._open_array_line == self._line:
            self._open_array_line = None
        return [self._take(self._damage_end())]

    def _read_array(self, first_on_line: bool) -> list[Document]:
        start = self._position
        if first_on_line:
            end = self._line_end(start)
            if (elements := _decode(_ARRAY, self._text[start:end])) is not None:
                self._position = end
                return [Document(self._line, bytes(element)) for element in elements]
        if not _ARRAY_START.match(self._text, start):
            return [self._take(self._line_end(start))]
        self._open_array_line = self._line
        self._position += 1
        return []

    def _usual_layout_end(self) -> int | None:
        """The end of a valid value that fills its line, or is indented as pretty-printers do."""
        text, start = self._text, self._position
        if text.startswith(b"{\n", start):
            end = _match_end(_indented_object(start), text, start)
        else:
            end = self._line_end(start)
            end -= text[end - 1] == ord(",")
        return end if _decode(_ANY_VALUE, text[start:end]) is not None else None

    def _matching_bracket_end(self) -> int | None:
        text, position, depth = self._text, self._position, 0
        after_bracket = position
        while True:
            position = _match_end(_UP_TO_BRACKET, text, position)
            if position == len(text):
                if not self._read_more():
                    return None
                continue
            if text[position] in _CLOSERS:
                depth -= 1
            elif text[position] == ord('"') or depth == _MAX_DEPTH:
                return None  # a string cut off by its line's end, or brackets that never close
            elif depth and _starts_next_document(text[after_bracket - 1 : position]):
                return None
            else:
                depth += 1
            after_bracket = position = position + 1
            if depth == 0:
                return position

    def _damage_end(self) -> int:
        """A broken value takes its line, and the following ones that are laid out as its body."""
        text, indent = self._text, self._indent(0)
        end = self._line_end(self._position)
        pretty_printed = len(text[self._position : end].strip()) == 1
        while end + 1 < len(text) or self._read_more():
            line_indent, line_end = self._indent(end + 1), self._line_end(end + 1)
            line = text[end + 1 : line_end].strip()
            if line and line_indent <= indent:
                closes = line_indent == indent and line.rstrip(b",") == b"}"
                return line_end if closes else end
            if not pretty_printed and line.startswith(b"{") and _decode(_ANY_VALUE, line) is not None:
                break
            end = line_end
        return end

    def _take(self, end: int) -> Document:
        document = Document(self._line, bytes(self._text[self._position : end]).rstrip())
        self._advance(end)
        return document

    def _advance(self, end: int) -> None:
        last_break = self._text.rfind(b"\n", self._position, end)
        if last_break >= 0:
            self._line += self._text.count(b"\n", self._position, end)
            # A bytearray drops its head without copying the rest.
            del self._text[: last_break + 1]
        self._position = end - (last_break + 1)

    def _read_more(self) -> bool:
        block = next(self._blocks, b"")
        self._text += block
        return bool(block)

    def _line_end(self, position: int) -> int:
        return self._text.index(b"\n", position)

    def _indent(self, line_start: int) -> int:
        return _match_end(_INDENT, self._text, line_start) - line_start


def _starts_next_document(before: bytearray) -> bool:
    """Whether a bracket opens a line where the value so far has no room for it."""
    content = before.rstrip()
    return b"\n" in before[len(content) :] and not content.endswith(_BEFORE_NESTED_VALUE)


@lru_cache(16)
def _indented_object(indent: int) -> re.Pattern[bytes]:
    return re.compile(rb"\{\n(?:[ \t]{%d}.*+\n)*+[ \t]*+\}" % (indent + 1))


def _match_end(pattern: re.Pattern[bytes], text: bytearray, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _decode(decoder: msgspec.json.Decoder[Any], text: bytearray) -> Any:
    try:
        return decoder.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None
