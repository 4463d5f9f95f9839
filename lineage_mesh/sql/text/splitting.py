"""Splits a script into plain statements. Control flow is dropped: every branch counts, once."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from lineage_mesh.sql.text import tsql
from lineage_mesh.sql.text.grammar import Grammar
from lineage_mesh.sql.text.semicolons import statement_length
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.text.tokens import STRING, SqlError, Tokens, is_name
from lineage_mesh.sql.words import word_set

_ROUTINES = frozenset(("PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "TASK", "PIPE", "EVENT"))
_BEFORE_ROUTINE = word_set(
    """OR REPLACE ALTER TEMP TEMPORARY SECURE TABLE CONSTRAINT EDITIONABLE AGGREGATE"""
)
_BODY_STARTS = ("AS", "IS", "BEGIN", "DO", "RETURN", "INSERT", "UPDATE", "DELETE", "SELECT")
_TRANSACTION = frozenset(("", ";", "TRAN", "TRANSACTION", "WORK", "DISTRIBUTED", "ISOLATION", "READ", "NAME"))
_CONDITION_ENDS = {
    "IF": ("THEN",), "ELSIF": ("THEN",), "ELSEIF": ("THEN",), "WHEN": ("THEN",), "CASE": ("WHEN",),
    "WHILE": ("DO", "LOOP"), "UNTIL": ("END",), "FOREACH": ("LOOP",), "FOR": ("DO", "LOOP"),
}  # fmt: skip
_NO_CONDITION = frozenset((";", "ELSE", "LOOP", "REPEAT", "EXCEPTION", "/"))
_SQL_LANGUAGES = frozenset(("", "SQL", "PLPGSQL"))
_MAX_DYNAMIC_DEPTH = 8


Kind: TypeAlias = Literal[
    "statement",
    "condition",
    "loop",  # the head of a FOR
    "parameters",
    "declaration",
    "trigger",  # its header
    "foreign",  # a body in another language
    "end",  # of a routine
]


class Piece(NamedTuple):
    """A statement, or a part of the control flow that reads tables or names variables."""

    kind: Kind
    tokens: Tokens
    first_line: int  # of the source that the tokens are from, which may be a string in the script
    routine: str | None


def split_script(script: str, grammar: Grammar) -> Iterator[Piece]:
    return _Splitter(grammar, script, first_line=1, routine=None, nesting=0).pieces()


class _Splitter:
    def __init__(
        self, grammar: Grammar, text: str, first_line: int, routine: str | None, nesting: int
    ) -> None:
        self._grammar = grammar
        self._tokens = grammar.tokenize(text)
        self._first_line = first_line
        self._routine = self._outer_routine = routine
        self._nesting = nesting
        self._is_tsql = grammar.name == "tsql" or (not grammar.name and bool(tsql.BATCH_END.search(text)))
        self._blocks = 0
        self._routine_ends_at: int | None = None  # a count of open blocks
        self._declaring = False

    def pieces(self) -> Iterator[Piece]:
        tokens = self._tokens
        while tokens:
            left = len(tokens)
            try:
                yield from self._next()
            except SqlError:
                # A header that cannot be read: the statement's own reader says why.
                tokens.skip(len(tokens) - left)
                yield self._piece("statement", self._statement())

    def _next(self) -> Iterator[Piece]:
        tokens, word = self._tokens, self._tokens.word()
        if word in _NO_CONDITION or self._skip_label():
            tokens.take_any(_NO_CONDITION)
        elif tokens.take("COMPILE", "AND", "EXECUTE", "PLAN", STRING, "FOR"):
            return
        elif word == "GO" and tsql.ends_batch(tokens, 0):
            tokens.skip(2 if tokens.word(1) == "0" else 1)
            self._blocks = 0
            yield from self._end_routine()
        elif word == "BEGIN" or tokens.take("EXECUTE", "STATEMENT", "SET") or tokens.take("STATEMENT", "SET"):
            self._begin()
        elif word == "END":
            yield from self._end()
        elif word in _CONDITION_ENDS:
            yield from self._condition()
        elif word in ("CREATE", "ALTER") and (keyword := self._routine_keyword()):
            yield from self._end_routine()
            yield from self._routine_header(keyword)
        elif word == "CREATE" and "PACKAGE" in tokens[:5] and "BODY" in tokens[:6]:
            tokens.skip(tokens.find("AS", "IS") + 1)
            self._declaring = True
        elif word in ("PROCEDURE", "FUNCTION") and self._grammar.name == "oracle":  # of a package
            yield from self._end_routine()
            yield from self._routine_header(0)
        elif word == "DECLARE" and not self._is_tsql and self._opens_declarations():
            self._declaring = tokens.take("DECLARE")
        elif self._declaring:
            yield self._piece("declaration", tokens.until(";"))
        else:
            statement = self._statement()
            if text := _dynamic_text(statement[:]):
                yield from self._nested(text)
            else:
                yield self._piece("statement", statement)
            if self._routine_ends_at == self._blocks:
                yield from self._end_routine()

    def _statement(self) -> Tokens:
        tokens = self._tokens
        if self._is_tsql:
            return tokens.read(tsql.statement_length(tokens))
        length = statement_length(tokens[: tokens.index(";")])
        if self._blocks and tokens.word(length - 1) == "END":
            length = min(length, max(tokens[:length].find("END"), 1))
        return tokens.read(length)

    def _skip_label(self) -> bool:
        tokens = self._tokens
        if tokens.word(1) == ":" and is_name(tokens.word()) and tokens.word() not in ("SELECT", "RETURN"):
            tokens.skip(2)
            return True
        if tokens.word() in ("<", "<<"):
            while tokens.take_any(("<", "<<")):
                pass
            tokens.skip()
            while tokens.take_any((">", ">>")):
                pass
            return True
        return False

    def _begin(self) -> None:
        tokens = self._tokens
        tokens.take("BEGIN")
        self._declaring = False
        if tokens.word() in _TRANSACTION:
            if tokens.word() not in ("", ";"):
                self._statement()
            return
        self._blocks += 1
        _ = tokens.take("NOT", "ATOMIC") or tokens.take("STATEMENT", "SET")
        tokens.take_any(("ATOMIC", "TRY", "CATCH"))

    def _end(self) -> Iterator[Piece]:
        tokens = self._tokens
        tokens.skip()
        self._declaring = False
        if self._is_tsql:
            tokens.take_any(("TRY", "CATCH"))
            closes_block = True
        else:
            closes_block = tokens.word() not in ("IF", "LOOP", "WHILE", "FOR", "CASE", "REPEAT")
            while is_name(tokens.word()) and tokens.word() != "END":
                tokens.skip()
        if closes_block and self._blocks:
            self._blocks -= 1
            if self._routine_ends_at == self._blocks:
                yield from self._end_routine()

    def _condition(self) -> Iterator[Piece]:
        tokens = self._tokens
        word = tokens.next().upper()
        if self._is_tsql:
            condition = tokens.read(tsql.statement_length(tokens))
        else:
            condition = tokens.read(tokens[: tokens.index(";")].find(*_CONDITION_ENDS[word]))
            tokens.take_any(("THEN", "DO"))
        if word == "FOR":
            yield self._piece("loop", condition)
        elif "SELECT" in condition:
            yield self._piece("condition", condition)

    def _opens_declarations(self) -> bool:
        """Whether one DECLARE heads a list of variables, up to BEGIN."""
        return self._grammar.name in ("postgres", "redshift", "snowflake", "oracle") and (
            bool(self._nesting) or (self._grammar.name in ("snowflake", "oracle") and not self._blocks)
        )

    def _routine_keyword(self) -> int:
        tokens, index = self._tokens, 1
        while tokens.word(index) in _BEFORE_ROUTINE and tokens.word(index + 1) != "(":
            index += 1
        if tokens.word(index) == "DEFINER":
            index = next((n for n in range(index, index + 12) if tokens.word(n) in _ROUTINES), index)
        is_definition = tokens.word() == "CREATE" or self._is_tsql
        names_table = tokens.word(index - 1) == "TABLE" and tokens.word(index) != "FUNCTION"
        return index if is_definition and not names_table and tokens.word(index) in _ROUTINES else 0

    def _routine_header(self, keyword: int) -> Iterator[Piece]:
        tokens = self._tokens
        kind = tokens.word(keyword)
        tokens.skip(keyword + 1)
        tokens.take("IF", "NOT", "EXISTS")
        self._routine = shown(".".join(tokens.name().parts))
        parameters = tokens.group()
        header = tokens.read(self._header_length(kind))
        yield self._piece("parameters", parameters)
        if kind == "TRIGGER":
            yield self._piece("trigger", header)
        opening = tokens.take_any(("AS", "IS", "DO"))
        if self._grammar.name == "clickhouse":
            tokens.skip(tokens.index(";"))  # a lambda
        if tokens.word() == STRING or not tokens or tokens.word() == ";":
            body = tokens.read(tokens.index(";"))
            if (header.after("LANGUAGE") or body.after("LANGUAGE"))[:1].text.strip(
                "'"
            ).upper() not in _SQL_LANGUAGES:
                if kind != "FUNCTION":
                    yield self._piece("foreign", header or body)
            elif body and header.after("USING").word() == "" == body.after("USING").word():
                yield from self._nested(body, is_expression=kind == "FUNCTION")
            yield from self._end_routine()
        elif kind == "FUNCTION" and tokens.word() == "(":
            yield self._piece("condition", tokens.read(tokens.index(";")).group())
            yield from self._end_routine()
        elif not self._is_tsql:
            self._routine_ends_at = self._blocks
            self._declaring = self._grammar.name == "oracle" and bool(opening)

    def _header_length(self, kind: str) -> int:
        tokens = self._tokens[: self._tokens.index(";")]
        start = 0
        if kind == "TRIGGER" and not self._is_tsql:
            start = len(tokens) - len(tokens.after("EACH", "ROW"))
            if tokens.word(start) != "EXECUTE" and tokens.find("EXECUTE") == len(tokens):
                return start + 2 * (tokens.word(start) in ("FOLLOWS", "PRECEDES"))
            return len(tokens)
        starts = ("AS",) if self._is_tsql or kind in ("TASK", "PIPE") else _BODY_STARTS
        for index, word in tokens.outside():
            if word in starts and not self._is_in_header(tokens, index):
                return index
            if tokens.word(index + 1) == ":" and tokens.word(index + 2) == "BEGIN":
                return index
        return len(tokens)

    def _is_in_header(self, tokens: Tokens, index: int) -> bool:
        word = tokens.word(index)
        if word == "RETURN":
            return self._grammar.name == "oracle"
        is_parameter_type = tokens.word(index - 2) == "@" and tokens.word(index - 3) != "RETURNS"
        return word == "AS" and (tokens.word(index - 1) in ("EXECUTE", "EXEC") or is_parameter_type)

    def _end_routine(self) -> Iterator[Piece]:
        if self._routine != self._outer_routine:
            yield self._piece("end", self._tokens[:0])
        self._routine, self._routine_ends_at = self._outer_routine, None

    def _nested(self, string: Tokens, is_expression: bool = False) -> Iterator[Piece]:
        text = string.token().text
        if is_expression and not re.search(r"\b(?:select|begin|insert|update|delete)\b", text, re.I):
            return
        if self._nesting >= _MAX_DYNAMIC_DEPTH:
            yield self._piece("foreign", string)
            return
        line = self._first_line + string.source.count("\n", 0, string.position)
        yield from _Splitter(self._grammar, text, line, self._routine, self._nesting + 1).pieces()

    def _piece(self, kind: Kind, tokens: Tokens) -> Piece:
        return Piece(kind, tokens, self._first_line, self._routine)


def _dynamic_text(statement: Tokens) -> Tokens | None:
    """The string that a statement runs, if it is all written there."""
    if statement.take("DO"):
        statement.skip(2 if statement.word() == "LANGUAGE" else 0)
    elif statement.take_any(("EXEC", "EXECUTE")):
        statement.take_any(("IMMEDIATE", "SP_EXECUTESQL"))
        statement = statement.group() or statement
    elif statement.take("PREPARE") and statement.word(1) == "FROM":
        statement.skip(2)
    else:
        return None
    is_whole = statement.word(1) in ("", ",", "USING", "INTO", "LANGUAGE")
    return statement if statement.word() == STRING and is_whole else None
