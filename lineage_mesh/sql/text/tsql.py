"""Finds where a T-SQL statement ends, as it needs no semicolon."""

import re

from lineage_mesh.sql.text.tokens import Tokens, is_name
from lineage_mesh.sql.words import word_set

BATCH_END = re.compile(r"^[ \t]*GO(?:[ \t]+\d+)?[ \t]*;?[ \t]*(?:--.*)?$", re.I | re.M)

_MAIN_VERBS = frozenset(("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"))
_OTHER_STARTS = word_set(
    """SET CREATE ALTER DROP TRUNCATE DECLARE IF ELSE END WHILE BEGIN EXEC EXECUTE PRINT RETURN COMMIT
    ROLLBACK RAISERROR THROW OPEN CLOSE FETCH DEALLOCATE USE GO WITH BULK GRANT DENY REVOKE BREAK CONTINUE
    GOTO WAITFOR DBCC ;"""
)
_STARTS = _MAIN_VERBS | _OTHER_STARTS | {"UPDATE STATISTICS"}
# After these, a word that could start a statement goes on with the one in hand.
_CONTINUING = word_set("UNION ALL EXCEPT INTERSECT AS FOR THEN ON . @ , ROW ROWS BULK")


def ends_batch(tokens: Tokens, index: int) -> bool:
    line_start = tokens.source.rfind("\n", 0, tokens.token(index).start) + 1
    return bool(BATCH_END.match(tokens.source, line_start))


def statement_length(tokens: Tokens) -> int:
    verb = tokens.word()
    awaited = _awaited_by(verb)
    for index, word in tokens.outside():
        if not index:
            continue
        if word in awaited:
            verb = word if verb == "WITH" or word == "SELECT" else verb
            awaited = _awaited_by(verb) if word in _MAIN_VERBS else frozenset()
        elif word == ":" and is_name(tokens.word(index - 1)) and index > 1:
            return index - 1  # a label
        elif word in _STARTS and _starts_statement(tokens, index, verb):
            return index
    return len(tokens)


def _awaited_by(verb: str) -> frozenset[str]:
    """The words of which this verb needs one before it can end."""
    if verb == "INSERT":
        return frozenset(("SELECT", "VALUES", "EXEC", "EXECUTE"))
    return _MAIN_VERBS if verb == "WITH" else frozenset(("SET",) if verb == "UPDATE" else ())


def _starts_statement(tokens: Tokens, index: int, verb: str) -> bool:
    word, before, following = tokens.word(index), tokens.word(index - 1), tokens.word(index + 1)
    if word == ";":
        return True
    if word == "GO":
        return ends_batch(tokens, index)
    if verb == "CREATE" and word == "ALTER":
        return before != "OR"
    if before in _CONTINUING and not (verb == "SET" and before == "ON"):
        return False
    if word == "WITH":
        return is_name(following) and _names_cte(tokens, index + 2)
    if word == "IF":
        return following != "EXISTS" or tokens.word(index + 2) == "("
    if verb in ("GRANT", "DENY", "REVOKE"):
        return tokens[:index].find("TO", "FROM") < index
    if word == "SET":
        return before not in ("UPDATE", "DELETE") and (verb != "ALTER" or index > 4)
    if verb == "ALTER" and word in ("ALTER", "DROP"):
        return following not in ("COLUMN", "CONSTRAINT")
    if word == "SELECT" and verb == "CREATE":
        return tokens.find("AS") > index or tokens.find("SELECT") < index
    if word in _MAIN_VERBS and verb == "DECLARE":
        return before != ")" or "WITH" not in tokens[:index].words
    return (word, following) not in (("MERGE", "JOIN"), ("UPDATE", "("))


def _names_cte(tokens: Tokens, index: int) -> bool:
    if tokens.word(index) == "(":
        index = tokens.closing(index) + 1
    return tokens.word(index) == "AS" and tokens.word(index + 1) == "("
