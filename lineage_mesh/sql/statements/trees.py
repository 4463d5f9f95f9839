"""Resolves the statements that sqlglot parses. A write may stand where a query does, as in a CTE."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.queries.compounds import resolve_query, with_ctes
from lineage_mesh.sql.queries.expressions import evaluate
from lineage_mesh.sql.queries.scopes import Scope, Source
from lineage_mesh.sql.relations import Relation
from lineage_mesh.sql.statements.changes import resolve_delete, resolve_merge, resolve_update
from lineage_mesh.sql.statements.inserts import resolve_insert, resolve_multi_insert
from lineage_mesh.sql.text.tokens import Tokens
from lineage_mesh.sql.values import Value

WRITES: dict[type, Callable[[Any, Scope], Relation]] = {
    exp.Insert: resolve_insert,
    exp.MultitableInserts: resolve_multi_insert,
    exp.Update: resolve_update,
    exp.Delete: resolve_delete,
    exp.Merge: resolve_merge,
}


def resolve_tree(tree: exp.Expr, analysis: Analysis) -> Relation:
    return _resolve(tree, Scope(analysis, _resolve))


def query_in(tokens: Tokens, analysis: Analysis) -> Relation:
    return resolve_tree(analysis.parse(tokens), analysis)


def value_in(
    tokens: Tokens, analysis: Analysis, row: Relation | None = None, name: str | None = None
) -> Value:
    """Of an expression, which may use the columns of `row`."""
    scope = Scope(analysis, _resolve)
    if row:
        scope.add(Source((), row))
    written = analysis.grammar.written
    select = analysis.parse(tokens[:0] + written("SELECT (") + tokens + written(")"))
    return evaluate(select.expressions[0], scope, name)


def _resolve(node: exp.Expr, outer: Scope) -> Relation:
    return WRITES.get(type(node), resolve_query)(node, with_ctes(node, outer))
