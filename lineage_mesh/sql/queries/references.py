"""The nodes of an expression that name something: columns, variables, members and elements."""

from sqlglot import exp

from lineage_mesh.sql.queries import functions
from lineage_mesh.sql.queries.names import column_parts, is_dotted_name, with_columns_restored
from lineage_mesh.sql.queries.walks import Path, Walk
from lineage_mesh.sql.relations import Relation, at_position, values_of
from lineage_mesh.sql.values import (
    DIRECT,
    NOTHING,
    Value,
    merged,
)


def column(walk: Walk, node: exp.Column, path: Path) -> None:
    if isinstance(node.this, exp.Star):
        source = walk.scope.source(column_parts(node)[:-1])
        values = values_of(source.relation.visible) if source else [_named(walk, column_parts(node)[:-1])]
        walk.add(merged(values), path._replace(keeps_shape=False))
    elif isinstance(node.this, exp.Parameter):
        walk.add(_positional(walk, node.this.name, node.table), path)
    elif (parts := column_parts(node))[0].lower() not in path.parameters:
        walk.add(_named(walk, parts), path)


def _named(walk: Walk, parts: list[str]) -> Value:
    scope, key = walk.scope, parts[0].lower()
    if key not in scope.macros or (len(parts) > 1 and scope.source(parts[:1])):
        return scope.value_of(parts)
    if key not in scope.expansions:
        scope.expansions[key] = None
        scope.expansions[key] = walk.inner(scope.macros[key], Path(DIRECT), parts[0])
    value = scope.expansions[key]
    if value is None:
        return scope.value_of(parts)  # within its own definition, the name is the column's
    return value.member(parts[1]) if len(parts) > 1 else value


def parameter(walk: Walk, node: exp.Expr, path: Path) -> None:
    name = node.name
    if isinstance(node, exp.PositionalColumn) or (
        name.isdigit() and walk.analysis.dialect.name == "snowflake"
    ):
        walk.add(_positional(walk, name, ""), path)
    elif variable := next(filter(None, map(walk.analysis.variable, (f"@{name}", f"${name}", name))), None):
        walk.add(variable.value, path)


def _positional(walk: Walk, number: str, qualifier: str) -> Value:
    source = walk.scope.source([qualifier]) if qualifier else None
    relation = source.relation if source else Relation(walk.scope.star)
    if not number.isdigit() or not relation.items:
        return NOTHING
    if relation.unknowns:
        tables = relation.unknowns[0].tables
        if len(tables) == 1 and tables[0].kind == "path":
            return relation.unknowns[0].column(f"${number}")
    return at_position(relation.visible, int(number))


def star(walk: Walk, node: exp.Expr, path: Path) -> None:
    if "COUNT" not in path.operators and "COUNT_BIG" not in path.operators:
        walk.add(merged(values_of(walk.scope.star)), path._replace(keeps_shape=False))


def member(walk: Walk, node: exp.Dot, path: Path) -> None:
    if isinstance(node.expression, exp.Func):
        method = path.under(functions.name_of(node.expression))
        if not is_dotted_name(node.this):
            walk.push([with_columns_restored(node.this)], method)
        elif walk.analysis.dialect.name in ("duckdb", "tsql"):
            parts = [name.name for name in node.this.find_all(exp.Identifier, bfs=False)]
            _receiver(walk, parts, functions.name_of(node.expression), method)
        walk.push([node.expression], path)
    elif isinstance(node.expression, exp.Star):
        walk.push([node.this], path)
    elif (row := row_named(walk, node.this.unnest())) and (value := row.column(node.expression.name)):
        walk.add(value, path)
    else:
        walk.add(walk.inner(node.this, path).member(node.expression.name), path)


def row_named(walk: Walk, node: exp.Expr) -> Relation | None:
    return walk.scope.row(node.name) if isinstance(node, exp.Column) and not node.table else None


def _receiver(walk: Walk, parts: list[str], method: str, path: Path) -> None:
    """The x of x.upper(), unless it is a schema's name."""
    if parts[0].lower() in path.parameters:
        return
    is_column = walk.scope.known(parts[0].lower()) is not None or walk.scope.source(parts[:1])
    is_method = walk.analysis.dialect.name == "duckdb" or method in functions.TSQL_METHODS
    if is_column or (is_method and walk.scope.sources):
        walk.add(walk.scope.value_of(parts), path)


def subscript(walk: Walk, node: exp.Bracket, path: Path) -> None:
    base, index = walk.inner(node.this, path), node.expressions[:1]
    if base.members and index and index[0].is_string:
        walk.add(base.member(index[0].name), path)
    else:
        walk.add(base, path.under("[]")._replace(keeps_shape=path.keeps_shape))
        walk.push(node.expressions, path.under("[]"))
