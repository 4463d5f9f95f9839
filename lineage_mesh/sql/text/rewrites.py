"""Rewrites what sqlglot cannot parse into what it can, with the same lineage."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from lineage_mesh.sql.text.grammar import Grammar
from lineage_mesh.sql.text.tokens import NUMBER, STRING, SqlError, Tokens, is_name
from lineage_mesh.sql.words import word_set

# A rule is given the place of its word. Each edit replaces the tokens from one index up to another.
Edit: TypeAlias = tuple[int, int, str | Token]
Rule: TypeAlias = Callable[[Tokens, int, str], Iterable[Edit]]

STAR_MODIFIER = "STAR__"  # starts the name of a call that stands for one of ClickHouse's

_QUERY_STARTS = ("SELECT", "WITH", "VALUES", "FROM")
_SOMETIMES_NAMES = word_set(
    """SESSION VALUES END LOCK GRANT ROLLBACK DROP CREATE ALTER DESCRIBE UNCACHE INSTALL XOR OUTER INNER GLOB
    RLIKE REGEXP ILIKE QUALIFY RETURNING LATERAL PIVOT SAMPLE FINAL KEY"""
)
_HINTS_OF_WRITES = frozenset(("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "QUICK", "IGNORE", "ONLY"))


def parse_leniently(tokens: Tokens, grammar: Grammar) -> exp.Expr:
    tokens = _rewritten(tokens, grammar, _ALWAYS)
    try:
        return grammar.parse(tokens)
    except SqlError as error:
        simpler = _rewritten(tokens, grammar, _ON_FAILURE)
        if simpler is tokens:
            raise
        try:
            return grammar.parse(simpler)
        except SqlError as later:
            raise max(error, later, key=lambda each: each.position) from None


def _rewritten(tokens: Tokens, grammar: Grammar, rules: dict[str, Rule]) -> Tokens:
    words = tokens.words
    if rules.keys().isdisjoint(words):
        return tokens
    edits = [
        edit
        for index, word in enumerate(words)
        if word in rules and (word in ("*", "LIST") or tokens.word(index - 1) != ".")
        for edit in rules[word](tokens, index, grammar.name)
    ]
    if not edits:
        return tokens
    old, new, done = tokens.items, [], 0
    for start, stop, replacement in sorted(edits, key=lambda edit: edit[:2]):
        if start >= done:
            new += old[done:start]
            new += [replacement] if isinstance(replacement, Token) else grammar.written(replacement).items
            done = stop
    return Tokens(tokens.source, new + old[done:])


def _end_of_clause(tokens: Tokens, start: int, *stops: str) -> int:
    """Where the first of the words comes, or else where the enclosing parentheses close."""
    rest = tokens[start:]
    return start + rest.find(")", *stops)


def _name_end(tokens: Tokens, start: int) -> int:
    rest = tokens[start:]
    rest.name()
    return len(tokens) - len(rest)


def _as_name(token: Token, text: str) -> Token:
    return Token(TokenType.VAR, text, token.line, token.col, token.start, token.start + len(text) - 1)


def _temporary_name(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """The parser would drop the sign of #name."""
    if grammar in ("tsql", "redshift") and tokens.word(at - 1) != "#" and at + 1 < len(tokens):
        name = at + 1 + (tokens.word(at + 1) == "#")
        text = "#" * (name - at) + tokens.token(name).text
        yield at, name + 1, _as_name(tokens.token(at), text)


def _table(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """A table as a function's argument becomes a query, and TABLE(f(x)) becomes f(x)."""
    before, following = tokens.word(at - 1), tokens.word(at + 1)
    if following == "(":
        closing = tokens.closing(at + 1)
        if tokens.word(at + 2) in (STRING, "$", ":", "?"):
            return
        if tokens.word(at + 2) in _QUERY_STARTS:
            yield at, at + 1, ""
        elif tokens.word(closing - 1) == ")":
            yield from ((at, at + 2, ""), (closing, closing + 1, ""))
            return
        else:
            yield at, at + 2, "(SELECT * FROM"
        end = closing + 1
    elif before in ("(", ",", "=>") and is_name(following) and (before != "(" or _is_call(tokens, at - 1)):
        end = _name_end(tokens, at + 1)
        yield from ((at, at + 1, "(SELECT * FROM"), (end, end, ")"))
    else:
        return
    if tokens.word(end) in ("PARTITION BY", "ORDER BY"):
        yield end, _end_of_clause(tokens, end, ","), ""


def _is_call(tokens: Tokens, opening: int) -> bool:
    return tokens.token(opening - 1).token_type in (TokenType.VAR, TokenType.IDENTIFIER, TokenType.SESSION)


def _within(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """MATCH_RECOGNIZE's time limit and its unions of variables."""
    if tokens.word(at - 1) == ")" and tokens.word(at + 1) != "GROUP" and "DEFINE" in tokens[at:]:
        yield at, _end_of_clause(tokens, at, "DEFINE"), ""


def _percent(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """A driver's %s and %(name)s."""
    end = at + (5 if tokens.word(at + 1) == "(" else 2)
    if tokens.word(end - 1) == "S" and tokens.token(end - 1).start == tokens.token(end - 2).end + 1:
        yield at, end, "NULL"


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


def _overriding(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at + 2) == "VALUE":
        yield at, at + 3, ""


def _format(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """ClickHouse's FORMAT, after which an INSERT has its data."""
    is_clause = is_name(tokens.word(at + 1)) and tokens.word(at + 1) not in ("FROM", "AS")
    if grammar == "clickhouse" and is_clause and (at, "FORMAT") in tokens.outside():
        has_query = tokens.word() != "INSERT" or tokens[:at].find("SELECT") < at
        yield at, len(tokens), "" if has_query else "VALUES (NULL)"


def _star_modifiers(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Writes `* EXCEPT (a) APPLY f` as calls, one inside the other."""
    if grammar != "clickhouse":
        return
    start, end = at, at + 1
    if tokens.word(at) == "COLUMNS" and tokens.word(end) == "(":
        end = tokens.closing(end) + 1
    elif tokens.word(at - 1) == ".":
        start -= 2
    elif tokens.word(at - 1) not in ("SELECT", "DISTINCT", ","):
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
            end = _end_of_clause(tokens, first + 1, ",", "FROM", "EXCEPT", "REPLACE", "APPLY")
            yield end, end, ")"
    if calls:
        yield start, start, calls


def _aliased_keys(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """ClickHouse lets any expression have an alias, which sqlglot reads only in parentheses."""
    start = at + 1
    while grammar == "clickhouse" and start:
        end = _end_of_clause(
            tokens, start, ",", "HAVING", "GROUP BY", "ORDER BY", "LIMIT", "UNION", "ASC", "DESC"
        )
        if start + tokens[start:end].find("AS") < end:
            yield from ((start, start, "("), (end, end, ")"))
        start = end + 1 if tokens.word(end) == "," else 0


def _keyword_as_name(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Words that sqlglot reserves and some engines do not."""
    before, word, following = tokens.word(at - 1), tokens.word(at), tokens.word(at + 1)
    if following == "(":
        is_name_here = word == "SESSION"
    else:
        is_name_here = following in (",", ".", "FROM", "AS", "=", ")") or (before == "FROM" and not following)
    if is_name_here and (word != "END" or before in (",", "SELECT", "AS")):
        yield at, at + 1, _as_name(tokens.token(at), tokens.token(at).text)


def _before_brackets(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """A column may be called list, and Flink's MAP[...] is no column."""
    if tokens.word(at + 1) == "[" and tokens.word(at) == "LIST":
        start = at
        while tokens.word(start - 1) == ".":
            start -= 2
        yield from ((start, start, "("), (at + 1, at + 1, ")"))
    elif tokens.word(at + 1) == "[" and grammar == "flink":
        yield at, at + 1, "ARRAY"


def _map_or_reduce(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Hive's other words for SELECT TRANSFORM."""
    using = _end_of_clause(tokens, at + 1, "USING", "SELECT", "FROM")
    if tokens.word(using) == "USING" and tokens.word(using + 1) == STRING and tokens.word(at - 1) != ",":
        yield from ((at, at + 1, "SELECT TRANSFORM ("), (using, using, ")"))


def _script_names(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """The names after TRANSFORM's script need no parentheses in Hive."""
    if tokens.word(at + 1) == STRING and tokens.word(at + 2) == "AS" and tokens.word(at + 3) != "(":
        stops = ("FROM", "WHERE", "ROW", "INSERT", "CLUSTER BY", "DISTRIBUTE BY", "SORT BY", "RECORDREADER")
        end = _end_of_clause(tokens, at + 3, *stops)
        yield from ((at + 3, at + 3, "("), (end, end, ")"))


def _identifier(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens[at + 1 : at + 4].words == ["(", STRING, ")"] and re.fullmatch(
        r"[\w.]+", tokens.token(at + 2).text
    ):
        yield at, at + 4, tokens.token(at + 2).text


def _settings(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if grammar == "clickhouse" and tokens.word(at + 2) == "=" and tokens.word(at - 1) not in ("WHERE", "SET"):
        yield at, _end_of_clause(tokens, at, *_QUERY_STARTS, "UNION", "FORMAT"), ""


def _cluster(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if grammar == "clickhouse" and tokens.word(at - 1) == "ON" and tokens.word(at + 1) not in (".", "="):
        yield at - 1, at + 2, ""


def _cast(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """The type makes no difference to lineage, and engines have many of their own."""
    if tokens.word(at + 1) == "(":
        closing = tokens.closing(at + 1)
        if (keyword := at + 2 + tokens[at + 2 : closing].find("AS")) < closing:
            yield keyword + 1, closing, "UNKNOWN"


def _with(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """Table hints, and ClickHouse's WITH FILL."""
    if tokens.word(at + 1) == "(" and grammar != "clickhouse" and tokens.word(at - 1) != ")":
        yield at, tokens.closing(at + 1) + 1, ""
    elif tokens.word(at + 1) == "FILL":
        yield at, _end_of_clause(tokens, at, "LIMIT", "UNION"), ""


def _parenthesised_option(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at + 1) == "(":
        yield at, tokens.closing(at + 1) + 1, ""


def _if_not_exists(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    if tokens.word(at + 1) == "NOT" and tokens.word(at + 2) == "EXISTS":
        yield at, at + 3, ""


def _interval(tokens: Tokens, at: int, grammar: str) -> Iterator[Edit]:
    """INTERVAL '1' DAY(3) TO HOUR."""
    if tokens.word(at + 1) in (STRING, NUMBER) and tokens.word(at + 3) == "(":
        yield at + 3, tokens.closing(at + 3) + 1, ""


_ALWAYS: dict[str, Rule] = {
    "#": _temporary_name,
    "TABLE": _table,
    "WITHIN": _within,
    "SUBSET": _within,
    "FORMAT": _format,
    "USING": _script_names,
    "IDENTIFIER": _identifier,
    **dict.fromkeys(("LIST", "MAP", "MULTISET"), _before_brackets),
    **dict.fromkeys(("*", "COLUMNS"), _star_modifiers),
    **dict.fromkeys(("INSERT", "UPDATE", "DELETE", "MERGE"), _write),
    **dict.fromkeys(("REPLACE", "UPSERT"), _replace),
}
_ON_FAILURE: dict[str, Rule] = {
    "%": _percent,
    "=": _compound_assignment,
    "OVERRIDING": _overriding,
    "SETTINGS": _settings,
    "CLUSTER": _cluster,
    "WITH": _with,
    "IF": _if_not_exists,
    "INTERVAL": _interval,
    **dict.fromkeys(("MAP", "REDUCE"), _map_or_reduce),
    **dict.fromkeys(("WHERE", "GROUP BY", "ORDER BY", "HAVING"), _aliased_keys),
    **dict.fromkeys(_SOMETIMES_NAMES, _keyword_as_name),
    **dict.fromkeys(("OPTION", "OPTIONS"), _parenthesised_option),
    **dict.fromkeys(("CAST", "TRY_CAST", "SAFE_CAST"), _cast),
}
