"""Rules for the variants of INSERT, UPDATE, DELETE and MERGE."""

from collections.abc import Iterator

from lineage_mesh.sql.text.rewrites.edits import QUERY_STARTS, Edit, Rule, end_of_clause
from lineage_mesh.sql.text.tokens import Tokens, is_name

_HINTS_OF_WRITES = frozenset(("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "ONLY"))


def _write(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """What may stand between a write's verb and its table."""
    end = at + 1
    while (
        tokens.word(end) in _HINTS_OF_WRITES
        and is_name(tokens.word(end + 1))
        and tokens.word(end + 1) != "SET"
    ):
        end += 1
    if tokens.word(end) == "TOP" and tokens.word(end + 1) == "(":
        end = tokens.closing(end + 1) + 1
        end += tokens.word(end) == "PERCENT"
    elif tokens.word(end) == "WITH" and tokens.word(end + 1) == "SCHEMA":
        end += 3
    if end > at + 1:
        yield at + 1, end, ""
    if tokens.word(at) == "DELETE" and not at:
        # FROM may be left out before the table, or stand both there and before a join.
        froms = [i for i, word in tokens.outside() if word == "FROM" and tokens.word(i - 1) != "DISTINCT"]
        if not froms:
            yield end, end, "FROM"
        elif len(froms) > 1:
            yield froms[0], froms[0] + 1, ""


def _replace(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if not at or (tokens.word(at + 1) == "INTO" and tokens.word(at - 1) != "OR"):
        yield at, at + 1, "INSERT"
        yield from _write(tokens, at, grammar)


def _compound_assignment(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if grammar == "tsql" and tokens.word(at - 1) in ("+", "-", "*", "/", "%", "&", "|", "^"):
        name = tokens.source[tokens.token(at - 2).start : tokens.token(at - 2).end + 1]
        owner = (
            f"{tokens.token(at - 4).text}."
            if tokens.word(at - 3) == "."
            else "@" * (tokens.word(at - 3) == "@")
        )
        yield at - 1, at + 1, f"= {owner}{name} {tokens.word(at - 1)}"


def _all_of_table(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """MySQL's DELETE t.* FROM."""
    if tokens.word() == "DELETE" and tokens.word(at - 1) == "." and at < tokens.index("FROM"):
        yield at - 1, at + 1, ""


def _qualified_columns(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """An INSERT may list its columns as t.a."""
    opening = end_of_clause(tokens, at, "(", *QUERY_STARTS)
    if tokens.word(opening) == "(" and tokens.word(opening + 1) not in (*QUERY_STARTS, "("):
        for dot in range(opening, tokens.closing(opening)):
            if tokens.word(dot) == ".":
                yield dot - 1, dot + 1, ""


def _delete_after_update(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """In Oracle's MERGE."""
    if tokens.word() == "MERGE" and tokens.word(at + 1) == "WHERE" and tokens.word(at - 1) != "THEN":
        end = end_of_clause(tokens, at, "WHEN")
        yield from ((at, at + 2, "WHEN MATCHED AND"), (end, end, "THEN DELETE"))


def _error_log(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at + 1) == "ERRORS":
        yield at, len(tokens), ""


ALWAYS: dict[str, Rule] = {
    **dict.fromkeys(("INSERT", "UPDATE", "DELETE", "MERGE"), _write),
    **dict.fromkeys(("REPLACE", "UPSERT"), _replace),
}
ON_FAILURE: dict[str, Rule] = {
    "=": _compound_assignment,
    "*": _all_of_table,
    "INSERT": _qualified_columns,
    "DELETE": _delete_after_update,
    "LOG": _error_log,
}
