"""COPY, LOAD, UNLOAD and EXPORT, which move rows between tables and files."""

import re
from collections.abc import Sequence

from lineage_mesh.sql.physical import path_table
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.relations import Field, Relation, Unknown
from lineage_mesh.sql.results import Action
from lineage_mesh.sql.session import Binding
from lineage_mesh.sql.statements.columns import column_names
from lineage_mesh.sql.statements.trees import query_in
from lineage_mesh.sql.statements.writing import insert, path_binding, record
from lineage_mesh.sql.text.tokens import STRING, Tokens
from lineage_mesh.sql.values import NOTHING

_BARE_PATH = re.compile(r"(?:@|\w+://)[^\s(;]*")
_CLIENT_STREAMS = ("STDIN", "STDOUT", "PSTDIN", "PSTDOUT", "PROGRAM")


def load(analysis: Analysis, paths: Sequence[str], target: Binding, action: Action = "insert") -> None:
    """A file's columns are not known, so the edge is between the file and the table."""
    tables = [path_table(path, analysis.session.stages) for path in paths]
    analysis.reads.update(dict.fromkeys(tables))
    if target.temporary and target.definition.columns is None:
        record(analysis, target, action, [Unknown(tuple(tables))])
    else:
        record(analysis, target, action, stars=tuple(tables))


def copy(tokens: Tokens, analysis: Analysis) -> None:
    """PostgreSQL's, Redshift's and DuckDB's COPY, and COPY INTO."""
    tokens.skip()
    if tokens.take("FROM", "DATABASE") or tokens.take("FILES"):
        return
    is_into = tokens.take("INTO")
    if is_into and (path := _path(tokens)):
        tokens.until("FROM")
        tokens.expect("FROM")
        _unload(analysis, _rows(tokens, analysis), path)
    elif tokens.find("TO") < tokens.find("FROM") and not is_into:
        relation = _rows(tokens, analysis)
        tokens.expect("TO")
        _unload(analysis, relation, _path(tokens))
    else:
        target = analysis.session.bind(tokens.name())
        listed = column_names(tokens.group())
        tokens.until("FROM")
        tokens.expect("FROM")
        if tokens.word() == "(":
            insert(analysis, target, "insert", query_in(tokens.group(), analysis), listed)
        elif tokens.word() in _CLIENT_STREAMS:
            record(analysis, target, "insert")
        else:
            tokens.take("LOCAL")
            load(analysis, [_path(tokens) or tokens.next()], target)


def load_data(tokens: Tokens, analysis: Analysis) -> None:
    """Hive's, MySQL's and BigQuery's LOAD DATA, and Hive's IMPORT."""
    if tokens.word() == "LOAD" and tokens.word(1) not in ("DATA", "XML"):
        return
    into = tokens.after("INTO") or tokens.after("OVERWRITE") or tokens.after("TABLE")
    _ = into.take_any(("TEMP", "TEMPORARY")), into.take("TABLE")
    target = analysis.session.bind(into.name())
    files = tokens.after("FROM", "FILES").group()
    if files:
        listed = files[files.index("URIS") :]
        paths = [listed.token(n).text for n in range(listed.index("]")) if listed.word(n) == STRING]
    else:
        paths = [(tokens.after("INPATH") or tokens.after("INFILE") or tokens.after("FROM")).next()]
    load(analysis, paths, target, action="overwrite" if "OVERWRITE" in tokens else "insert")


def bulk_insert(tokens: Tokens, analysis: Analysis) -> None:
    tokens.expect("BULK", "INSERT")
    target = analysis.session.bind(tokens.name())
    tokens.expect("FROM")
    load(analysis, [tokens.next()], target)


def unload(tokens: Tokens, analysis: Analysis) -> None:
    """Redshift's, whose query is in a string, and Athena's."""
    tokens.skip()
    query = tokens.group()
    if query.word() == STRING:
        query = analysis.grammar.tokenize(query.next())
        query = query[: query.index(";")]
    tokens.expect("TO")
    _unload(analysis, query_in(query, analysis), tokens.next())


def export(tokens: Tokens, analysis: Analysis) -> None:
    """BigQuery's EXPORT DATA and Hive's EXPORT TABLE."""
    if tokens.take("EXPORT", "DATA"):
        _unload(analysis, query_in(tokens.after("AS"), analysis), tokens.until("AS").options().get("uri"))
    elif tokens.take("EXPORT", "TABLE"):
        _unload(analysis, analysis.read(tokens.name()), tokens.after("TO").next())


def _path(tokens: Tokens) -> str | None:
    """Reads a string, or else a stage or a URL that has no quotes."""
    bare = _BARE_PATH.match(tokens.source, tokens.position) if tokens else None
    if not bare:
        return tokens.string()
    while tokens and tokens.position < bare.end():
        tokens.skip()
    return bare[0]


def _rows(tokens: Tokens, analysis: Analysis) -> Relation:
    if tokens.word() == "(":
        return query_in(tokens.group(), analysis)
    relation = analysis.read(tokens.name())
    listed = column_names(tokens.group())
    return Relation(
        [Field(name, relation.column(name) or NOTHING) for name in listed] or relation.items, relation.rows
    )


def _unload(analysis: Analysis, relation: Relation, path: str | None) -> None:
    target = path_binding(path_table(path, analysis.session.stages)) if path else None
    record(analysis, target, "overwrite" if target else None, relation.visible, relation.rows)
