"""Finds, without parsing it, the tables that a failed statement writes and reads."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_mesh.sql.results import Output, ScriptLineage, Statement, Unresolved

_NOT_CODE = r"--[^\n]*+|/\*.*?(?:\*/|\Z)|'(?:[^'\\]++|\\.)*+'"
_PIECE = re.compile(rf"(?:\s++|--[^\n]*+|/\*.*?\*/|;)*+((?:[^;'/-]++|{_NOT_CODE}|[^;])*+)", re.S)
# Strings in some dialects. Their words must not be taken for names.
_MAYBE_TEXT = r'(\$\w*\$).*?(?:\1|\Z)|#\s[^\n]*+|"(?=[^"]*\s)[^"]*+"|("[^"]*+")'
_PART = r'(?:[a-z]\w*+(?:-\w++)++(?=\.)|(?!\d)(?:\$\{[\w:.]++\}|[\w$])++|"[^"\n]++"|`[^`\n]++`|\[[^\]\n]++\])'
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


def salvaged(
    lineage: ScriptLineage, script: str, left_out: Iterable[Piece], resolve: Callable[[str], object]
) -> ScriptLineage:
    """Resolves the script again with stand-ins for what failed, so their names are completed as usual."""
    statements = list(lineage.statements)
    failed = {
        index: each for index, each in _pieces_of(statements, script).items() if statements[index].error
    }
    stand_ins = dict.fromkeys(left_out, "") | {each: _stand_in(each.text) for each in failed.values()}
    script = rewritten(script, stand_ins)
    again = resolve(script) if any(stand_ins.values()) else None
    if not isinstance(again, ScriptLineage):
        return lineage
    outputs = {
        (piece.line, piece.text.rstrip()): again.statements[index].outputs
        for index, piece in _pieces_of(again.statements, script).items()
    }
    for index, piece in failed.items():
        found = outputs.get((piece.line, stand_ins[piece]), ())
        statements[index] = replace(
            statements[index], outputs=tuple(_unparsed(each, piece) for each in found)
        )
    return replace(lineage, statements=tuple(statements))


def _pieces_of(statements: Sequence[Statement], script: str) -> dict[int, Piece]:
    """By the statements' indices, on the lines where both ways of splitting the script agree."""
    by_line: dict[int, list[Piece]] = {}
    for piece in pieces(script):
        by_line.setdefault(piece.line, []).append(piece)
    counts = Counter(statement.line for statement in statements)
    agreed = {line: iter(some) for line, some in by_line.items() if len(some) == counts[line]}
    return {index: next(agreed[each.line]) for index, each in enumerate(statements) if each.line in agreed}


def _unparsed(output: Output, piece: Piece) -> Output:
    doubt = Unresolved("opaque", f"unparsed statement at line {piece.line}", None, output.sources)
    return Output(output.table, "insert", output.sources, unresolved=(doubt,))


def _stand_in(statement: str) -> str:
    """A plain statement on the same tables, or nothing if this one moves no data."""
    code = re.sub(f"{_NOT_CODE}|{_MAYBE_TEXT}", lambda found: found[2] or " ", statement, flags=re.S)
    code = _OTHER_FROM.sub(" ", code)
    target = _TARGET.search(code)
    if target is None or target[1].lower() in _KEYWORDS or not _READS.search(code, target.end()):
        return ""
    rest = code[: target.start()] + " " + code[target.end() :]
    not_tables = _KEYWORDS.union(name.lower() for name in _CTE.findall(code))
    listed = (re.match(_NAME, each.strip()) for found in _SOURCES.findall(rest) for each in found.split(","))
    sources = dict.fromkeys(name[0] for name in listed if name and name[0].lower() not in not_tables)
    tables = ", ".join(f"{name} t{number}" for number, name in enumerate(sources))
    return f"INSERT INTO {target[1]} SELECT 1" + (f" FROM {tables}" if tables else "")
