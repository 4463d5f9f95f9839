"""Finds, without parsing it, the tables that a failed statement writes and reads."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_NOT_CODE = r"--[^\n]*+|/\*.*?(?:\*/|\Z)|'(?:[^'\\]++|\\.)*+'"
_PIECE = re.compile(rf"(?:\s++|--[^\n]*+|/\*.*?\*/|;)*+((?:[^;'/-]++|{_NOT_CODE}|[^;])*+)", re.S)
_PART = r'(?:[^\W\d][\w$]*+|"[^"\n]++"|`[^`\n]++`|\[[^\]\n]++\])'
_NAME = rf"{_PART}(?:\.{_PART})*+"
_TARGET = re.compile(
    r"(?:\A|\)\s*)(?:(?:insert|replace|merge)\s+(?:(?:ignore|overwrite|into|table)\s+)*|update\s+|delete\s+from\s+"
    r"|create\s+(?:(?:or|replace|alter|materialized|external|secure|transient|dynamic)\s+)*(?:table|view)\s+"
    rf"(?:if\s+not\s+exists\s+)?)({_NAME})",
    re.I,
)
_ALIASED = rf"{_NAME}(?:\s+(?:as\s+)?{_PART})?"
_SOURCES = re.compile(rf"\b(?:from|join|using)\s+((?:{_ALIASED}\s*,\s*)*{_NAME})(?!\s*\()", re.I)
_OTHER_FROM = re.compile(
    r"\b(?:extract|trim|substring|overlay)\s*\([^()]*?\bfrom\b|\bdistinct\s+from\b", re.I
)
_CTE = re.compile(rf"(?:\bwith|\brecursive|,)\s*({_PART})\s*(?:\([^()]*\)\s*)?as\s+(?:\w+\s+)*\(", re.I)
_READS = re.compile(r"\b(?:select|from|join|using)\b", re.I)
_KEYWORDS = frozenset((
    "all", "and", "as", "by", "delta", "directory", "first", "from", "group", "having", "into", "join",
    "lateral", "limit", "local", "on", "only", "or", "order", "select", "set", "table", "union", "unnest",
    "values", "where", "with",
))  # fmt: skip


class Piece(NamedTuple):
    """Text between semicolons, less the comments before it."""

    line: int
    start: int
    text: str


def pieces(script: str) -> Iterator[Piece]:
    line, counted = 1, 0
    for match in _PIECE.finditer(script):
        if match[1]:
            line += script.count("\n", counted, match.start(1))
            counted = match.start(1)
            yield Piece(line, counted, match[1])


def rewritten(script: str, replacements: Mapping[Piece, str]) -> str:
    """Lines keep their numbers."""
    parts, end = [], 0
    for piece in sorted(replacements):
        parts += [script[end : piece.start], replacements[piece], "\n" * piece.text.count("\n")]
        end = piece.start + len(piece.text)
    return "".join([*parts, script[end:]])


def stand_in(statement: str) -> str:
    """A plain statement on the same tables, or nothing if this one moves no data."""
    code = _OTHER_FROM.sub(" ", re.sub(_NOT_CODE, " ", statement, flags=re.S))
    target = _TARGET.search(code)
    if target is None or target[1].lower() in _KEYWORDS or not _READS.search(code, target.end()):
        return ""
    rest = code[: target.start()] + " " + code[target.end() :]
    not_tables = _KEYWORDS.union(name.lower() for name in _CTE.findall(code))
    listed = (re.match(_NAME, each.strip()) for found in _SOURCES.findall(rest) for each in found.split(","))
    sources = dict.fromkeys(name[0] for name in listed if name and name[0].lower() not in not_tables)
    tables = ", ".join(f"{name} t{number}" for number, name in enumerate(sources))
    return f"INSERT INTO {target[1]} SELECT 1" + (f" FROM {tables}" if tables else "")
