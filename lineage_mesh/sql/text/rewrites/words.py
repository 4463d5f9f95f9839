"""Rules for types, placeholders and phrases that make no difference to lineage."""

from collections.abc import Iterator

from sqlglot.tokenizer_core import TokenType

from lineage_mesh.sql.text.rewrites.edits import (
    Edit,
    Rule,
    as_name,
    end_of_clause,
    name_end,
)
from lineage_mesh.sql.text.tokens import NUMBER, STRING, Tokens
from lineage_mesh.sql.words import word_set

_SOMETIMES_NAMES = word_set(
    """SESSION VALUES END LOCK GRANT ROLLBACK DROP CREATE ALTER DESCRIBE UNCACHE INSTALL XOR OUTER INNER GLOB
    RLIKE REGEXP ILIKE QUALIFY LATERAL PIVOT SAMPLE FINAL KEY WINDOW"""
)


# An empty word stands for any.
_PHRASES = {
    ("OVERRIDING", "", "VALUE"): "",
    ("IF", "NOT", "EXISTS"): "",
    ("BY", "POSITION"): "",
    ("CURRENT", "OF", ""): "TRUE",
    ("REMOVE", "DUPLICATES"): "WHEN NOT MATCHED THEN INSERT ROW",
    ("SQL_CACHE",): "",
    ("APPROXIMATE", "COUNT"): "COUNT",
    (":", STRING): "NULL",
}


def _phrase(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    for phrase, replacement in _PHRASES.items():
        found = tokens[at : at + len(phrase)].words
        if len(found) == len(phrase) and all(
            wanted in ("", word) for wanted, word in zip(phrase, found, strict=True)
        ):
            yield at, at + len(phrase), replacement


def _keyword_as_name(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Words that sqlglot reserves and some engines do not."""
    before, word, following = tokens.word(at - 1), tokens.word(at), tokens.word(at + 1)
    if following == "(":
        is_name_here = word in ("SESSION", "WINDOW")
    else:
        is_name_here = following in (",", ".", "FROM", "AS", "=", ")") or (before == "FROM" and not following)
    if is_name_here and (word != "END" or before in (",", "SELECT", "AS")):
        yield at, at + 1, as_name(tokens.token(at), tokens.token(at).text)


def _before_brackets(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """A column may be called list, and Flink's MAP[...] is no column."""
    if tokens.word(at + 1) == "[" and tokens.word(at) == "LIST":
        start = at
        while tokens.word(start - 1) == ".":
            start -= 2
        yield from ((start, start, "("), (at + 1, at + 1, ")"))
    elif tokens.word(at + 1) == "[" and grammar == "flink":
        yield at, at + 1, "ARRAY"


def _percent(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """A driver's %s and %(name)s."""
    end = at + (5 if tokens.word(at + 1) == "(" else 2)
    if tokens.word(end - 1) == "S" and tokens.token(end - 1).start == tokens.token(end - 2).end + 1:
        yield at, end, "NULL"


def _cast(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """The type makes no difference to lineage, and engines have many of their own."""
    if tokens.word(at + 1) == "(":
        closing = tokens.closing(at + 1)
        if (keyword := at + 2 + tokens[at + 2 : closing].find("AS")) < closing:
            yield keyword + 1, closing, "UNKNOWN"


def _typed(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if at + 1 < len(tokens) and tokens.token(at + 1).token_type is TokenType.VAR:
        end = name_end(tokens, at + 1)
        yield at, tokens.closing(end) + 1 if tokens.word(end) == "(" else end, ""


def _interval(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """INTERVAL '1' DAY(3) TO HOUR."""
    if tokens.word(at + 1) in (STRING, NUMBER) and tokens.word(at + 3) == "(":
        yield at + 3, tokens.closing(at + 3) + 1, ""


def _json_clause(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """What the standard's JSON functions take after an argument."""
    is_clause = (
        tokens.word(at) == "RETURNING" or tokens.word(at + 1) in ("ON", "JSON") or tokens.word(at + 2) == "ON"
    )
    if not is_clause:
        return
    opening = next((n for n in range(at - 1, 0, -1) if tokens.word(n) == "(" and tokens.closing(n) > at), 0)
    if tokens.word(opening - 1).startswith("JSON") or tokens.word(opening - 1) == "COLUMNS":
        yield at, end_of_clause(tokens, at, ","), ""


def _parenthesised_option(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at + 1) == "(":
        yield at, tokens.closing(at + 1) + 1, ""


ALWAYS: dict[str, Rule] = dict.fromkeys(("LIST", "MAP", "MULTISET"), _before_brackets)
ON_FAILURE: dict[str, Rule] = {
    "%": _percent,
    "::": _typed,
    "INTERVAL": _interval,
    **dict.fromkeys((phrase[0] for phrase in _PHRASES), _phrase),
    **dict.fromkeys(_SOMETIMES_NAMES, _keyword_as_name),
    **dict.fromkeys(("RETURNING", "ABSENT", "NULL", "ERROR", "DEFAULT", "FORMAT"), _json_clause),
    **dict.fromkeys(("OPTION", "OPTIONS"), _parenthesised_option),
    **dict.fromkeys(("CAST", "TRY_CAST", "SAFE_CAST"), _cast),
}
