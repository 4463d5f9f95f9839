"""A query or a write as a whole statement, with the clauses that send its rows elsewhere."""

from lineage_mesh.sql.physical import path_table
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.relations import Field
from lineage_mesh.sql.statements.columns import column_names
from lineage_mesh.sql.statements.creates import create_from
from lineage_mesh.sql.statements.transfers import load
from lineage_mesh.sql.statements.trees import WRITES, query_in, resolve_tree
from lineage_mesh.sql.statements.variables import assign, opaque_call, variable_names
from lineage_mesh.sql.statements.writing import insert, path_binding, record
from lineage_mesh.sql.text.tokens import STRING, Tokens

_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE")
_AFTER_OUTPUT = ("FROM", "WHERE", "SELECT", "VALUES", "DEFAULT", "OPTION", "OUTPUT", "EXEC", "EXECUTE")


def query_or_write(tokens: Tokens, analysis: Analysis) -> None:
    analysis.repeatable = True
    if "DIRECTORY" in tokens and _insert_into_directory(tokens, analysis):
        return
    if tokens.word() == "INSERT" and _insert_from_elsewhere(tokens, analysis):
        return
    if "OUTPUT" in tokens and analysis.grammar.name == "tsql":
        tokens = _output_as_returning(tokens)
    if "INTO" in tokens and (into := _into_clause(tokens)) is not None:
        _query_into(tokens[:into], tokens[into + 1 :], analysis)
        return
    tree = analysis.parse(tokens)
    relation = resolve_tree(tree, analysis)
    if type(tree) in WRITES:
        return
    variables = [
        item.name for item in relation.items if isinstance(item, Field) and item.name and item.name[0] == "@"
    ]
    if variables and len(variables) == len(relation.items):
        assign(variables, relation, analysis)
    else:
        record(analysis, None, None, relation.visible, relation.rows)


def _into_clause(tokens: Tokens) -> int | None:
    """The index of the INTO that takes a query's rows, or those that a write returns."""
    gives_rows = False
    verb = ""
    for index, word in tokens.outside():
        verb = verb or (word if word in _VERBS else "")
        gives_rows = gives_rows or verb == "SELECT" or (word in ("RETURNING", "OUTPUT") and index > 3)
        if word == "INTO" and gives_rows:
            return index
    return None


def _query_into(head: Tokens, rest: Tokens, analysis: Analysis) -> None:
    is_write = head.word(head.find(*_VERBS)) != "SELECT"
    if rest.take_any(("OUTFILE", "DUMPFILE")) and rest.word() == STRING:
        target = path_binding(path_table(rest.next()))
        rest.until("FROM")
        insert(analysis, target, "overwrite", query_in(head + rest, analysis))
    elif not is_write or analysis.grammar.name != "tsql":
        if names := variable_names(rest, analysis):
            assign(names, query_in(head + rest, analysis), analysis)
            return
        temporary = bool(rest.take_any(("TEMP", "TEMPORARY")))
        _ = rest.take("UNLOGGED"), rest.take("TABLE")
        name = rest.name()
        create_from(analysis, name, query_in(head + rest, analysis), temporary)
    else:
        name = rest.name()
        columns = column_names(rest.group())
        relation = query_in(head + rest, analysis)
        insert(analysis, analysis.session.bind(name), "insert", relation, columns)


def _output_as_returning(tokens: Tokens) -> Tokens:
    """Moves T-SQL's first OUTPUT clause to the end. A second one only returns rows to the client."""
    start = tokens.find("OUTPUT")
    if start == len(tokens) or tokens.word(tokens.find(*_VERBS)) == "SELECT":
        return tokens
    rest = tokens[start + 1 :]
    clause = rest.until(*_AFTER_OUTPUT)
    if rest.take("OUTPUT"):
        rest.until(*_AFTER_OUTPUT)
    return tokens[:start] + rest.until("OPTION") + tokens[start : start + 1] + clause


def _insert_into_directory(tokens: Tokens, analysis: Analysis) -> bool:
    """Spark's form has options that sqlglot does not read. Hive's multi-insert is left to it."""
    start = tokens.find("INSERT")
    rest = tokens[start + 1 :]
    is_directory = rest.take("OVERWRITE", "DIRECTORY") or rest.take("OVERWRITE", "LOCAL", "DIRECTORY")
    if not is_directory or tokens.find("FROM") < start:
        return False
    path = rest.string()
    options = rest.until("SELECT", "WITH", "FROM", "VALUES", "TABLE").options()
    target = path_binding(path_table(path or options.get("path", "")))
    insert(analysis, target, "overwrite", query_in(tokens[:start] + rest, analysis))
    return True


def _insert_from_elsewhere(tokens: Tokens, analysis: Analysis) -> bool:
    """The forms that have no query: INSERT ... EXEC and FROM INFILE."""
    rest = tokens[1:]
    source = tokens[tokens.find("EXEC", "EXECUTE", "INFILE", "SELECT", "VALUES") :]
    if source.word() not in ("EXEC", "EXECUTE", "INFILE"):
        return False
    _ = rest.take("INTO"), rest.take("TABLE")
    target = analysis.session.bind(rest.name())
    if source.take("INFILE"):
        load(analysis, [source.next()], target)
    else:
        record(analysis, target, "insert", rows=opaque_call(source))
    return True
