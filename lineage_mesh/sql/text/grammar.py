"""sqlglot, set up for lineage: its tokenizer, parser and printer for one grammar."""

import logging
import re
from functools import cache
from typing import Any

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.text.tokens import SqlError, Tokens

# Its warnings quote statements, which must not reach a log.
logging.getLogger("sqlglot").setLevel(logging.ERROR)

# The parser accepts much that is not SQL, and what follows from that is one of these.
UNEXPECTED_TREES = (AttributeError, IndexError, KeyError, TypeError, ValueError)

_MAX_NESTING = 150  # the compiled parser recurses on the C stack
_MAX_EXPRESSION = 1000
_BASES = {"flink": "trino"}
_LISTS = re.compile(r"\?(?:, \?)+")
_NEXT_STATEMENT = re.compile(r";[ \t]*\n")
_DROPPED = (TokenType.HINT,)


@cache
def grammar_named(name: str) -> "Grammar":
    return Grammar(name)


class Grammar:
    """Not safe to share between threads."""

    def __init__(self, name: str) -> None:
        self.name = name
        dialect = Dialect.get_or_raise(_BASES.get(name, name))
        self._parser = dialect.parser()
        self._tokenizer = dialect.tokenizer()
        core = self._tokenizer._core
        core.commands = set()  # or it would take the rest of such a statement as one string
        if name in ("", "flink"):
            core.identifiers = {**core.identifiers, "`": "`"}
        self._printer = dialect.generator(
            comments=False, unsupported_level=ErrorLevel.IGNORE, normalize_functions=False
        )
        self._printer._dispatch = {**self._printer._dispatch, **_SHORT_FORMS}
        self._literals = _literal_pattern(core.identifiers, "\\" in core.string_escapes)

    def tokenize(self, source: str, start: int = 0, end: int | None = None) -> Tokens:
        """Text that cannot be read becomes one UNKNOWN token, up to the end of its statement."""
        items: list[Token] = []
        end = len(source) if end is None else end
        while start < end:
            try:
                found, stop = self._tokenizer.tokenize(source[start:end]), end
            except TokenError:
                found = self._tokenizer.tokens
                opening = self._tokenizer._core._start
                following = _NEXT_STATEMENT.search(source, start + opening, end)
                stop = following.start() if following else end
                found.append(Token(TokenType.UNKNOWN, "", start=opening, end=stop - start - 1))
            if start:
                for token in found:
                    token.start += start
                    token.end += start
            items += found
            start = stop
        if "/*+" in source:
            items = [token for token in items if token.token_type not in _DROPPED]
        return Tokens(source, items)

    def written(self, text: str) -> Tokens:
        """Tokens of our own, to put among a script's. They have no place in its text."""
        items = self.tokenize(text).items
        for token in items:
            token.start = token.end = -2
        return Tokens("", items)

    def parse(self, tokens: Tokens) -> exp.Expr:
        items = tokens.items
        if not items:
            raise SqlError("expected a query")
        _mark_calls(items, tokens.words)
        try:
            tree = self._parser.parse(items, tokens.source)[0]
        except ParseError as error:
            raise self._explained(error, items) from None
        except (TokenError, *UNEXPECTED_TREES):
            raise self._refusal("syntax error", items) from None
        if tree is None or isinstance(tree, exp.Command):
            raise SqlError("this form of the statement is not supported", tokens.position)
        return tree

    def printed(self, node: exp.Expr) -> str:
        """With ? for each literal. It may change the tree, so it comes after the tree has been read."""
        try:
            text = self._printer.sql(node)
        except UNEXPECTED_TREES:
            return ""
        text = shown(_LISTS.sub("?", self._literals.sub(lambda found: found[1] or "?", text)))
        return text if len(text) <= _MAX_EXPRESSION else text[:_MAX_EXPRESSION] + " ..."

    def _explained(self, error: ParseError, items: list[Token]) -> SqlError:
        description = error.errors[0]["description"] if error.errors else ""
        expecting = re.match(r"Expecting (\S+)$|Expected (table name|\w+ after \w+)", description or "")
        return self._refusal(
            f"expected {expecting[1] or expecting[2]}" if expecting else "syntax error", items
        )

    def _refusal(self, what: str, items: list[Token]) -> SqlError:
        if token := self._parser._curr:
            return SqlError(f"{what} at {shown(token.text[:40])!r}", token.start)
        return SqlError(f"{what} at the end of the statement", items[-1].end if items else -1)


def _mark_calls(items: list[Token], words: list[str]) -> None:
    """Has every call parsed as a name and its arguments, so that none is refused, rewritten or trimmed."""
    depth = 0
    for token, word in zip(items, words, strict=True):
        if word == ")":
            depth -= 1
            token.comments = [exp.SQLGLOT_ANONYMOUS]
        elif word == "(":
            depth += 1
            if depth > _MAX_NESTING:
                raise SqlError(f"parentheses are nested over {_MAX_NESTING} deep", token.start)


def _literal_pattern(quotes: dict[str, str], backslash_escapes: bool) -> re.Pattern[str]:
    """Matches the printer's literals, and its quoted names as group 1."""
    names = "|".join(f"{re.escape(a)}[^{re.escape(b)}]*{re.escape(b)}" for a, b in quotes.items())
    inside = r"[^'\\]|\\.|''" if backslash_escapes else r"[^']|''"
    return re.compile(rf"({names})|'(?:{inside})*+'?|(?<![\w$#])\d[\w.]*", re.S)


def _mask(printer: Any, node: exp.Expr) -> str:
    return "?"


_SHORT_FORMS: dict[type[exp.Expr], Any] = {
    **dict.fromkeys((exp.Select, exp.Union, exp.Except, exp.Intersect), lambda printer, node: "SELECT ..."),
    **dict.fromkeys(
        (
            exp.Literal, exp.National, exp.RawString, exp.ByteString, exp.UnicodeString, exp.HexString,
            exp.BitString, exp.Heredoc,
        ),
        _mask,
    ),
}  # fmt: skip
