"""Works out where the value of an expression comes from."""

from typing import Any

from sqlglot import exp

from lineage_mesh.sql.queries import calls, references
from lineage_mesh.sql.queries.names import column_parts
from lineage_mesh.sql.queries.scopes import Scope
from lineage_mesh.sql.queries.walks import Path, Visitor, Walk, plain_column
from lineage_mesh.sql.relations import Field, Relation, values_of
from lineage_mesh.sql.values import (
    CONDITION,
    DIRECT,
    Value,
    merged,
)

_SIGNS: dict[type, str] = {
    exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/", exp.Mod: "%", exp.Neg: "-", exp.DPipe: "||",
    exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<=", exp.NullSafeEQ: "<=>",
    exp.BitwiseAnd: "&", exp.BitwiseOr: "|", exp.BitwiseXor: "^", exp.IntDiv: "DIV", exp.Bracket: "[]",
}  # fmt: skip


# These group or decorate what is inside them, and compute nothing.
_WRAPPERS = (
    exp.Paren, exp.Alias, exp.Ordered, exp.Where, exp.Having, exp.Qualify, exp.PreWhere, exp.Distinct,
    exp.IgnoreNulls, exp.RespectNulls, exp.Tuple, exp.Any, exp.All, exp.Limit, exp.Offset, exp.Prior,
    exp.WindowSpec,
)  # fmt: skip


def evaluate(node: exp.Expr, scope: Scope, name: str | None = None) -> Value:
    """`name` is the alias that later expressions know it by."""
    node = node.unnest() if type(node) is exp.Paren else node
    return plain_column(node, scope) or Walk(scope, Value(), _visit).run(node, Path(DIRECT), name)


def influence(node: exp.Expr | None, scope: Scope, role: str, target: Value | None = None) -> None:
    """Adds what a clause reads to the scope's rows, or to `target`. Each conjunct is its own expression."""
    pending = [node] if node else []
    walk = Walk(scope, scope.rows if target is None else target, _visit)
    while pending:
        part = pending.pop()
        if type(part) is exp.And:
            pending += (part.expression, part.this)
        elif type(part) in (exp.Where, exp.Having, exp.Qualify, exp.PreWhere, exp.Paren, exp.Ordered):
            pending.append(part.this)
        else:
            walk.run(part, Path(role, keeps_shape=False), None)


def _ignore(walk: Walk, node: exp.Expr, path: Path) -> None:
    pass


def _literal(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.analysis.plain_literals.add(node.meta_get("start", -1))


def _wrapper(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.push(node.iter_expressions(), path)


def _operator(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.push(node.iter_expressions(), path.under(_SIGNS.get(type(node)) or node.key.upper()))


def _collation(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.push([node.this], path.under("COLLATE"))


def _extract(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.push([node.expression], path.under("EXTRACT"))


def _named_argument(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.push([node.expression], path)


def _case(walk: Walk, node: exp.Case, path: Path) -> None:
    inner = path.under("CASE")._replace(keeps_shape=path.keeps_shape)
    branches = node.args["ifs"]
    walk.push([node.this, *(branch.this for branch in branches)], inner.acting_as(CONDITION))
    walk.push([*(branch.args.get("true") for branch in branches), node.args.get("default")], inner)


def _membership(walk: Walk, node: exp.In, path: Path) -> None:
    inner, table = path.under("IN"), node.args.get("field")
    is_clickhouse = walk.analysis.dialect.name == "clickhouse"
    if is_clickhouse and isinstance(table, exp.Column) and not _is_array(walk, table):
        walk.push([node.this], inner)
        _rows(walk, walk.scope.query(exp.table_(table.name, db=table.table or None)), inner)
    else:
        walk.push(node.iter_expressions(), inner)


def _is_array(walk: Walk, node: exp.Column) -> bool:
    key = column_parts(node)[0].lower()
    return key in walk.scope.macros or walk.scope.known(key) is not None or bool(walk.scope.source([key]))


def _subquery(walk: Walk, node: exp.Expr, path: Path) -> None:
    _rows(walk, walk.scope.query(node), path)


def _exists(walk: Walk, node: exp.Exists, path: Path) -> None:
    if isinstance(node.this, exp.Query):
        walk.add(walk.scope.query(node.this).rows, path.under("EXISTS"))
    else:
        calls.call(walk, node, path)


def _rows(walk: Walk, relation: Relation, path: Path) -> None:
    items = relation.visible
    value = merged(values_of(items))
    if len(items) > 1:
        value.type = None
        value.members = {item.name: item.value for item in items if isinstance(item, Field) and item.name}
    walk.add(value, path)
    walk.add(relation.rows, path._replace(keeps_shape=False))


_BY_CLASS: tuple[tuple[Any, Visitor], ...] = (
    (exp.Column, references.column),
    ((exp.Literal, exp.National, exp.RawString, exp.HexString, exp.ByteString), _literal),
    (
        (exp.Identifier, exp.Var, exp.DataType, exp.Null, exp.Boolean, exp.JSONPath, exp.NextValueFor),
        _ignore,
    ),
    ((exp.Parameter, exp.Placeholder, exp.PositionalColumn), references.parameter),
    (_WRAPPERS, _wrapper),
    ((exp.Kwarg, exp.PropertyEQ), _named_argument),
    (exp.Collate, _collation),
    (exp.Extract, _extract),
    (exp.Star, references.star),
    (exp.Dot, references.member),
    (exp.Bracket, references.subscript),
    (exp.Case, _case),
    ((exp.Lambda, exp.Comprehension), calls.function_of),
    (exp.Window, calls.window),
    (exp.Filter, calls.aggregate_filter),
    (exp.Order, calls.order),
    (exp.WithinGroup, calls.within_group),
    (exp.In, _membership),
    (exp.Exists, _exists),
    ((exp.Query, exp.Values, exp.Table), _subquery),
    ((exp.Connector, *_SIGNS), _operator),
    (exp.Cast, calls.cast),
    (exp.Func, calls.call),
)


_VISITORS: dict[type, Visitor] = {}


def _visit(walk: Walk, node: exp.Expr, path: Path) -> None:
    kind = type(node)
    if kind not in _VISITORS:
        _VISITORS[kind] = next(
            (visit for classes, visit in _BY_CLASS if issubclass(kind, classes)), _operator
        )
    _VISITORS[kind](walk, node, path)
