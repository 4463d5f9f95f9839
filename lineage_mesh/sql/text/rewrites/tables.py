"""Rules for what stands in FROM, and for Hive's scripts."""

from collections.abc import Iterator

from sqlglot.tokenizer_core import TokenType

from lineage_mesh.sql.text.rewrites.edits import (
    PLAIN_NAMES,
    QUERY_STARTS,
    Edit,
    Rule,
    as_name,
    end_of_clause,
    name_end,
)
from lineage_mesh.sql.text.tokens import STRING, Tokens, is_name


def _temporary_name(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """The parser would drop the sign of #name."""
    if grammar in ("tsql", "redshift") and tokens.word(at - 1) != "#" and at + 1 < len(tokens):
        name = at + 1 + (tokens.word(at + 1) == "#")
        text = "#" * (name - at) + tokens.token(name).text
        yield at, name + 1, as_name(tokens.token(at), text)


def _table(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """A table as a function's argument becomes a query, and TABLE(f(x)) becomes f(x)."""
    before, following = tokens.word(at - 1), tokens.word(at + 1)
    if following == "(":
        closing = tokens.closing(at + 1)
        if tokens.word(at + 2) in QUERY_STARTS:
            yield at, at + 1, ""
        elif tokens.word(closing - 1) == ")":
            yield from ((at, at + 2, ""), (closing, closing + 1, ""))
            return
        elif grammar == "oracle":
            yield at, at + 1, "UNNEST"
        else:
            yield at, at + 2, "(SELECT * FROM"
        end = closing + 1
    elif before in ("(", ",", "=>") and is_name(following) and (before != "(" or _is_call(tokens, at - 1)):
        end = name_end(tokens, at + 1)
        yield from ((at, at + 1, "(SELECT * FROM"), (end, end, ")"))
    else:
        if (
            before in ("FROM", "JOIN")
            and at + 1 < len(tokens)
            and tokens.token(at + 1).token_type in PLAIN_NAMES
        ):
            yield at, at + 1, ""
        return
    if tokens.word(end) in ("PARTITION BY", "ORDER BY"):
        yield end, end_of_clause(tokens, end, ","), ""


def _is_call(tokens: Tokens, opening: int) -> bool:
    return tokens.token(opening - 1).token_type in (*PLAIN_NAMES, TokenType.SESSION)


def _within(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """MATCH_RECOGNIZE's time limit and its unions of variables."""
    if tokens.word(at - 1) == ")" and tokens.word(at + 1) != "GROUP" and "DEFINE" in tokens[at:]:
        yield at, end_of_clause(tokens, at, "DEFINE"), ""


def _lateral_view(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Spark needs no AS between the view's alias and its columns."""
    if tokens.word(at - 1) == "LATERAL":
        alias = tokens.closing(at + tokens[at:].index("(")) + 1
        if (
            alias + 1 < len(tokens)
            and {tokens.token(n).token_type for n in (alias, alias + 1)} <= PLAIN_NAMES
        ):
            yield alias + 1, alias + 1, "AS"


def _for(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """A pivot on several columns, and a cursor's FOR UPDATE."""
    if tokens.word(at + 1) in ("UPDATE", "READ", "BROWSE"):
        yield at, end_of_clause(tokens, at), ""
    elif tokens.word(at + 2) == ",":
        end = end_of_clause(tokens, at, "IN")
        yield from ((at + 1, at + 1, "("), (end, end, ")"))


def _stream(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at - 1) in ("FROM", "JOIN") and tokens.token(at + 1).token_type in PLAIN_NAMES:
        yield at, at + 1, ""


def _streamed(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Databricks reserves the word, so there it is never a table's name."""
    if grammar == "databricks" and tokens.word(at - 1) in ("FROM", "JOIN") and tokens.word(at + 1) == "(":
        closing = tokens.closing(at + 1)
        yield from ((at, at + 2, ""), (closing, closing + 1, ""))
    elif grammar == "databricks" and at + 1 < len(tokens):
        yield from _stream(tokens, at, grammar)


def _bulk_rowset(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """T-SQL's OPENROWSET(BULK 'path', ...) WITH (columns)."""
    if tokens[at + 1 : at + 4].words == ["(", "BULK", STRING]:
        end = tokens.closing(at + 1) + 1
        end = tokens.closing(end + 1) + 1 if tokens[end : end + 2].words == ["WITH", "("] else end
        yield from ((at, at + 3, "READ_FILES("), (at + 4, end, ")"))


def _with(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Table hints, and ClickHouse's WITH FILL."""
    if tokens.word(at + 1) == "(" and grammar != "clickhouse" and tokens.word(at - 1) != ")":
        yield at, tokens.closing(at + 1) + 1, ""
    elif tokens.word(at + 1) == "FILL":
        yield at, end_of_clause(tokens, at, "LIMIT", "UNION"), ""


def _map_or_reduce(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Hive's other words for SELECT TRANSFORM."""
    using = end_of_clause(tokens, at + 1, "USING", "SELECT", "FROM")
    if tokens.word(using) == "USING" and tokens.word(using + 1) == STRING and tokens.word(at - 1) != ",":
        yield from ((at, at + 1, "SELECT TRANSFORM ("), (using, using, ")"))


def _script_names(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """The names after TRANSFORM's script need no parentheses in Hive."""
    if tokens.word(at + 1) == STRING and tokens.word(at + 2) == "AS" and tokens.word(at + 3) != "(":
        stops = ("FROM", "WHERE", "ROW", "INSERT", "CLUSTER BY", "DISTRIBUTE BY", "SORT BY", "RECORDREADER")
        end = end_of_clause(tokens, at + 3, *stops)
        yield from ((at + 3, at + 3, "("), (end, end, ")"))


ALWAYS: dict[str, Rule] = {
    "#": _temporary_name,
    "TABLE": _table,
    "WITHIN": _within,
    "SUBSET": _within,
    "USING": _script_names,
    "STREAM": _streamed,
    "OPENROWSET": _bulk_rowset,
}
ON_FAILURE: dict[str, Rule] = {
    "VIEW": _lateral_view,
    "FOR": _for,
    "STREAM": _stream,
    "WITH": _with,
    "MAP": _map_or_reduce,
    "REDUCE": _map_or_reduce,
}
