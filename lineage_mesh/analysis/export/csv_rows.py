"""CSV, by RFC 4180."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import msgspec

from lineage_mesh.analysis.export.source import Source
from lineage_mesh.analysis.export.table import Rows, Sort, column_names, encoded, table_of

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
)
# What a spreadsheet takes for a formula, an error, a number, a time or a truth value, quoted or not.
_MISREAD = re.compile(
    r"[\x00-\x1f']|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|#[A-Z/0]+[!?]?$|\s*(?:true|false)\s*$"
    rf"|(?=\D*\d)(?:[\d\s.,:/%$€£¥()+-]|(?<=[\d.])[et](?=[\d+-])|{_MONTH}|[ap]m)+$",
    re.I,
)
# Spreadsheets may also split at a semicolon or a tab.
_NEEDS_QUOTES = re.compile(r'[",;\x00-\x1f]|^\s|\s$')


def write(source: Source) -> Iterator[bytes]:
    verbatim = source.head.question.verbatim
    # Without the mark, Excel reads UTF-8 as the local code page.
    yield codecs.BOM_UTF8 * (not verbatim) + ",".join(column_names(source.head)).encode() + b"\r\n"
    for page in source:
        *parts, last = encoded(table_of(page.graph, source.head), partial(_cell, verbatim))
        yield from Rows([*parts, last._replace(pieces=[it[:-1] for it in last.pieces])], closing=b"\r\n")


def _cell(verbatim: bool, sort: Sort, value: Any) -> bytes:
    if value is None:
        return b","
    if sort not in (Sort.TEXT, Sort.TEXTS):
        return msgspec.json.encode(value).strip(b'"') + b","
    text: str = value if sort == Sort.TEXT else ", ".join(value)
    if not verbatim and _MISREAD.match(text):
        text = f"'{text}"
    if _NEEDS_QUOTES.search(text):
        text = '"{}"'.format(text.replace('"', '""'))
    return f"{text},".encode()
