"""Rules for ClickHouse's own syntax."""

from collections.abc import Iterator

from lineage_mesh.sql.text.rewrites.edits import (
    QUERY_STARTS,
    Edit,
    Rule,
    end_of_clause,
)
from lineage_mesh.sql.text.tokens import Tokens, is_name
from lineage_mesh.sql.words import word_set

STAR_MODIFIER = "STAR__"  # starts the name of a call that stands for one of ClickHouse's


_JOIN_WORDS = word_set("GLOBAL LEFT RIGHT FULL INNER OUTER ANY ALL ASOF SEMI ANTI PASTE")


def _format(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """ClickHouse's FORMAT, after which an INSERT has its data."""
    is_clause = is_name(tokens.word(at + 1)) and tokens.word(at + 1) not in ("FROM", "AS")
    if is_clause and (at, "FORMAT") in tokens.outside():
        has_query = tokens.word() != "INSERT" or tokens[:at].find("SELECT") < at
        yield at, len(tokens), "" if has_query else "VALUES (NULL)"


def _star_modifiers(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Writes `* EXCEPT (a) APPLY f` as calls, one inside the other."""
    start, end = at, at + 1
    if tokens.word(at) == "COLUMNS" and tokens.word(end) == "(":
        end = tokens.closing(end) + 1
    elif tokens.word(at - 1) == ".":
        start -= 2
    elif tokens.word(at - 1) not in ("SELECT", "DISTINCT", ",", "("):
        return
    calls = ""
    while (word := tokens.word(end)) in ("EXCEPT", "REPLACE", "APPLY") and "SELECT" not in tokens[
        end : end + 3
    ]:
        calls = f"{STAR_MODIFIER}{word}({calls}"
        first = end + 1 + (tokens.word(end + 1) == "STRICT")
        if tokens.word(first) == "(":
            yield end, first + 1, ","
            end = tokens.closing(first) + 1
        else:
            yield end, first, ","
            end = end_of_clause(tokens, first + 1, ",", "FROM", "EXCEPT", "REPLACE", "APPLY")
            yield end, end, ")"
    if calls:
        yield start, start, calls


def _aliased_keys(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """ClickHouse lets any expression have an alias, which sqlglot reads only in parentheses."""
    start = at + 1
    while start:
        end = end_of_clause(
            tokens, start, ",", "HAVING", "GROUP BY", "ORDER BY", "LIMIT", "UNION", "ASC", "DESC"
        )
        if start + tokens[start:end].find("AS") < end:
            yield from ((start, start, "("), (end, end, ")"))
        start = end + 1 if tokens.word(end) == "," else 0


def _join_kind(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """ClickHouse takes these words in any order, and none of them hides a side's columns."""
    start = at
    while tokens.word(start - 1) in _JOIN_WORDS:
        start -= 1
    if start < at:
        yield (
            start,
            at,
            " ".join(word for word in tokens[start:at].words if word in ("LEFT", "RIGHT", "FULL")),
        )


def _settings(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at + 2) == "=" and tokens.word(at - 1) not in ("WHERE", "SET"):
        yield at, end_of_clause(tokens, at, *QUERY_STARTS, "UNION", "FORMAT"), ""


def _cluster(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at - 1) == "ON" and tokens.word(at + 1) not in (".", "="):
        yield at - 1, at + 2, ""


ALWAYS: dict[str, Rule] = {"FORMAT": _format, "*": _star_modifiers, "COLUMNS": _star_modifiers}
ON_FAILURE: dict[str, Rule] = {
    "SETTINGS": _settings,
    "CLUSTER": _cluster,
    "JOIN": _join_kind,
    **dict.fromkeys(("WHERE", "GROUP BY", "ORDER BY", "HAVING"), _aliased_keys),
}
