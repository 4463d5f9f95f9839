"""Where a semicolon was forgotten, a line that can only start a statement does so."""

from lineage_mesh.sql.text.tokens import Tokens
from lineage_mesh.sql.words import word_set

# Each with the words that follow it at the start of a statement.
_VERBS = {
    "CREATE": word_set("OR TABLE VIEW TEMP TEMPORARY EXTERNAL MATERIALIZED"),
    "INSERT": word_set("INTO OVERWRITE"),
    "MERGE": word_set("INTO"),
    "DELETE": word_set("FROM"),
    "UPDATE": word_set(""),
    **dict.fromkeys(("DROP", "ALTER", "TRUNCATE"), word_set("TABLE VIEW")),
}
_HOLD_STATEMENTS = word_set("EXPLAIN PREPARE GRANT REVOKE SHOW DESCRIBE DECLARE COMPILE EXECUTE")
_BEFORE_INNER_STATEMENT = word_set("AS DO INSTEAD ALSO THEN KEY FOR")
_TAKE_NO_QUERY = ("DROP", "USE", "TRUNCATE")


def statement_length(tokens: Tokens) -> int:
    """`tokens` run up to a semicolon."""
    if tokens.word() not in _TAKE_NO_QUERY and _VERBS.keys().isdisjoint(tokens.words[1:]):
        return len(tokens)
    verb, main = tokens.word(), tokens.word(tokens.find("SELECT", "FROM", *_VERBS))
    if verb in _HOLD_STATEMENTS or main == "FROM":
        return len(tokens)
    for index, word in tokens.outside():
        if (
            not index
            or (word not in _VERBS and word != "SELECT")
            or tokens.word(index - 1) in _BEFORE_INNER_STATEMENT
        ):
            continue
        if verb == "WITH" and index == tokens.find("SELECT", *_VERBS):
            continue
        if word == "UPDATE":
            is_start = verb != "ALTER" and "SET" in tokens[index + 2 : index + 9]
        elif word == "SELECT":
            is_start = verb in _TAKE_NO_QUERY
        else:
            is_start = tokens.word(index + 1) in _VERBS[word]
        if is_start and "\n" in tokens.source[tokens.token(index - 1).end : tokens.token(index).start]:
            return index
    return len(tokens)
