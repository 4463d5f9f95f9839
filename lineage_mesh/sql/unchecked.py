"""The statements that may drop or change a table in a way that the resolver passes over.

Ingest can afford to skip what it does not know. A check must not, so here only what is known is let through.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from lineage_mesh.sql.dialects import dialect_named
from lineage_mesh.sql.results import Options
from lineage_mesh.sql.statements.alters import table_kind
from lineage_mesh.sql.text.grammar import grammar_named
from lineage_mesh.sql.text.splitting import split_script
from lineage_mesh.sql.text.templates import prepared
from lineage_mesh.sql.text.tokens import STRING, SqlError, Tokens
from lineage_mesh.sql.words import word_set

_CONTAINERS = word_set("CATALOG DATABASE NAMESPACE OWNED SCHEMA")
_WITH_DEPENDANTS = word_set(
    "AGGREGATE CAST COLLATION DOMAIN EXTENSION FUNCTION OPERATOR ROUTINE SERVER TYPE USER WRAPPER"
)
_NOT_TABLES = _WITH_DEPENDANTS | word_set(
    """ACCOUNT ALERT AUTHORIZATION CONNECTION DEFAULT EVENT FILE FORMAT GROUP INDEX INTEGRATION LOGIN MACRO
    PACKAGE PIPE POLICY PREPARE PROC PROCEDURE PUBLICATION ROLE RULE SEARCH SEQUENCE SESSION STAGE STATISTICS
    SUBSCRIPTION SYSTEM TAG TASK TRIGGER WAREHOUSE"""
)
_ACTIONS = word_set(
    """ADD ALGORITHM ALTER ANALYZE APPEND AS ATTACH AUTO_INCREMENT CHANGE CHARACTER CHARSET CHECK CLEAR
    CLUSTER CLUSTERED COALESCE COLLATE COMMENT COMPACT COMPILE CONCATENATE CONVERT CREATE DEFAULT DELETE
    DETACH DISABLE DROP ENABLE ENGINE EXCHANGE EXECUTE FORCE FREEZE INHERIT LOCK MATERIALIZE MODIFY MOVE NO
    NOCHECK OPTIMIZE ORDER OWNER PARTITION REBUILD RECLUSTER RECOVER REFRESH REMOVE RENAME REORGANIZE REPLACE
    REPLICA RESET RESUME ROW_FORMAT SET SPLIT SUSPEND SWAP SWITCH TOUCH TRUNCATE UNSET UPDATE VALIDATE WITH
    WRITE ("""
)
_RUNS_OTHER_SQL = re.compile(r"\\(?:i|ir|include|include_relative|\.)[ \t]+\S|\\gexec\b")
_OF_A_CONTAINER = "it acts on a whole database or schema"
_ELSEWHERE = "it runs SQL that is not in the script"
_NOT_UNDERSTOOD = "what it changes is not understood"


def unchecked_statements(script: str, options: Options) -> Iterator[tuple[int, str]]:
    """The line of each, and why."""
    for number, line in enumerate(script.split("\n"), 1):
        if _RUNS_OTHER_SQL.search(line.partition("--")[0]):
            yield number, _ELSEWHERE
    grammar = grammar_named(dialect_named(options.dialect).grammars[0])
    for piece in split_script(prepared(script, options.variables), grammar):
        tokens = piece.tokens
        try:
            reason = _reason(tokens[:]) if piece.kind == "statement" else None
        except SqlError:
            continue  # the resolver reports it
        if reason:
            yield piece.first_line + tokens.source.count("\n", 0, max(tokens.position, 0)), reason


def _reason(tokens: Tokens) -> str | None:
    verb, words = tokens.word(), tokens.words
    if verb == "SOURCE" or (verb == "PREPARE" and tokens.word(2) == "FROM"):
        return _ELSEWHERE
    if "SP_RENAME" in words[:6]:
        names = [tokens.token(n).text.upper() for n, word in enumerate(words) if word == STRING]
        is_spelled = len(names) > 1 and not {"COLUMN", "OBJECT"}.intersection(names[:2])
        return None if is_spelled else _NOT_UNDERSTOOD
    if words[:3] == ["CREATE", "OR", "REPLACE"] and tokens.word(3) in _CONTAINERS:
        return _OF_A_CONTAINER
    if verb == "DETACH":
        return _NOT_UNDERSTOOD
    if verb in ("SELECT", "PERFORM") and _calls_a_remover(words):
        return "it calls a function that may drop or rename"
    if verb in ("GRANT", "REVOKE", "DENY") and "ON" in words:  # with no semicolon, it swallows what follows
        return None if {"ALTER", "DROP"}.isdisjoint(words[words.index("ON") :]) else _NOT_UNDERSTOOD
    if verb not in ("ALTER", "DROP", "RENAME"):
        return None
    if tokens.word(1) in _CONTAINERS:
        moves = verb != "ALTER" or not {"RENAME", "SWAP", "TRANSFER"}.isdisjoint(words)
        return _OF_A_CONTAINER if moves else None
    if verb == "RENAME":
        return None
    if table_kind(tokens):
        return None if verb == "DROP" or _is_plain_alteration(tokens) else _NOT_UNDERSTOOD
    # The last word is the object's name, whatever it looks like.
    heads = (word.rpartition(" ")[2] for word in words[1 : max(2, min(len(words) - 1, 4))])
    kind = next((word for word in heads if word in _NOT_TABLES or word in ("TABLE", "VIEW")), "")
    if kind not in _NOT_TABLES and words[1:3] != ["TABLE", "FUNCTION"]:
        return _NOT_UNDERSTOOD
    cascades = verb == "DROP" and kind in _WITH_DEPENDANTS and "CASCADE" in words
    return "CASCADE also drops the columns and views that depend on it" if cascades else None


def _calls_a_remover(words: list[str]) -> bool:
    """Such as PostGIS's DropGeometryColumn."""
    return "FROM" not in words and any(
        after == "(" and ("DROP" in word or "RENAME" in word) for word, after in pairwise(words)
    )


def _is_plain_alteration(tokens: Tokens) -> bool:
    """`tokens` start at the table's name."""
    tokens.take("ONLY")
    tokens.name()
    tokens.take("*")
    if tokens.take("ON", "CLUSTER"):
        tokens.skip()
    if tokens.word().partition(" ")[0] not in _ACTIONS:
        return False
    for number, action in enumerate(tokens.split(types=True)):
        if number and action.word() == "RENAME" and "TO" not in action and "AS" not in action:
            return False
        for index, word in action.outside():  # a second action, with no comma before it
            is_verb = word in ("DROP", "MODIFY", "RENAME", "CHANGE", "UNUSED")
            is_first = index == (word == "UNUSED")
            if is_verb and not is_first and action.word(index + 1) in ("(", "COLUMN", "COLUMNS"):
                return False
    return True
