"""What a rewriting rule is, and what rules share."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from sqlglot.tokenizer_core import Token, TokenType

from lineage_mesh.sql.text.tokens import Tokens

# A rule is given the place of its word. Each edit replaces the tokens from one index up to another.
Edit: TypeAlias = tuple[int, int, str | Token]


Rule: TypeAlias = Callable[[Tokens, int, str], Iterable[Edit]]


QUERY_STARTS = ("SELECT", "WITH", "VALUES", "FROM")


PLAIN_NAMES = {TokenType.VAR, TokenType.IDENTIFIER}


def end_of_clause(tokens: Tokens, start: int, *stops: str) -> int:
    """Where the first of the words comes, or else where the enclosing parentheses close."""
    rest = tokens[start:]
    return start + rest.find(")", *stops)


def name_end(tokens: Tokens, start: int) -> int:
    rest = tokens[start:]
    rest.name()
    return len(tokens) - len(rest)


def as_name(token: Token, text: str) -> Token:
    return Token(TokenType.VAR, text, token.line, token.col, token.start, token.start + len(text) - 1)
