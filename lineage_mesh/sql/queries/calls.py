"""Calls of functions in an expression, with their lambdas, windows and other clauses."""

from sqlglot import exp

from lineage_mesh.sql.queries import functions
from lineage_mesh.sql.queries.names import spelling_in
from lineage_mesh.sql.queries.references import row_named
from lineage_mesh.sql.queries.walks import Path, Walk
from lineage_mesh.sql.relations import values_of, whole_row
from lineage_mesh.sql.results import Unresolved
from lineage_mesh.sql.values import (
    AGGREGATION,
    CONDITION,
    JOIN,
    SORT,
    TRANSFORMATION,
    WINDOW,
    Route,
    doubtful,
    merged,
)


def call(walk: Walk, node: exp.Expr, path: Path) -> None:
    name = functions.name_of(node)
    arguments = list(node.expressions if type(node) is exp.Anonymous else node.iter_expressions())
    if name == "COLUMNS":
        return _selected(walk, path)
    if name in functions.STRUCT_BUILDERS or name in functions.PAIR_BUILDERS:
        return _struct(walk, name, arguments, path)
    if name.startswith(("DICTGET", "JOINGET", "DICTHAS")) and _dictionary(walk, name, arguments, path):
        return None
    is_aggregate = functions.is_aggregate(name)
    walk.scope.aggregates += is_aggregate and not isinstance(node.parent, exp.Window)
    inner = path.under(name, AGGREGATION if is_aggregate else TRANSFORMATION, functions.is_masking(name))
    roles = functions.roles_of(name, arguments, walk.analysis.dialect.name)
    for argument, role in zip(reversed(arguments), reversed(roles), strict=True):
        if name in functions.ROW_TAKERS and (row := row_named(walk, argument)):
            walk.add(whole_row(row), inner)
        elif role is not None:
            walk.push([argument], inner.acting_as(role))
    if name in functions.ROW_GENERATORS and not path.parameters:
        for argument in arguments:
            walk.affect_rows(argument, JOIN)
    return None


def _selected(walk: Walk, path: Path) -> None:
    """COLUMNS(), which a select list has expanded if it stands there."""
    if (value := walk.scope.expansions.get("*")) is not None:
        walk.add(value, path)
    else:
        walk.add(merged(values_of(walk.scope.star)), path)


def _struct(walk: Walk, name: str, arguments: list[exp.Expr], path: Path) -> None:
    if name in functions.PAIR_BUILDERS:
        pairs = [(key.name, value) for key, value in zip(arguments[::2], arguments[1::2], strict=False)]
    else:
        pairs = [_named_member(argument, number) for number, argument in enumerate(arguments, 1)]
    members = {key: walk.inner(member, path, key) for key, member in pairs}
    struct = merged(members.values(), route=Route(TRANSFORMATION, operators=frozenset((name,))))
    struct.type = None
    struct.members = None if any(member.is_star for _, member in pairs) else members
    walk.add(struct, path)


def cast(walk: Walk, node: exp.Cast, path: Path) -> None:
    """A cast to a row type names a struct's members by their places."""
    names = [each.name for each in node.to.expressions] if node.to.is_type("struct") else []
    if not names or len((struct := walk.inner(node.this, path)).members or ()) != len(names):
        return call(walk, node, path)
    renamed = struct.through(Route(TRANSFORMATION, operators=frozenset(("CAST",))))
    renamed.members = dict(zip(names, (renamed.members or {}).values(), strict=True))
    return walk.add(renamed, path)


def _named_member(node: exp.Expr, number: int) -> tuple[str, exp.Expr]:
    if isinstance(node, (exp.PropertyEQ, exp.Kwarg)):
        return node.this.name, node.expression
    return node.output_name if isinstance(node, (exp.Alias, exp.Column)) else str(number), node.unalias()


def _dictionary(walk: Walk, name: str, arguments: list[exp.Expr], path: Path) -> bool:
    """ClickHouse's dictGet('db.dictionary', 'attribute', key)."""
    if len(arguments) < 2 or not (spelling := spelling_in(arguments[0])):
        return False
    relation, inner = walk.analysis.read(spelling), path.under(name)
    has_attributes = not name.startswith("DICTHAS") and arguments[1].find(exp.Column) is None
    for attribute in arguments[1].find_all(exp.Literal) if has_attributes else ():
        doubt = Unresolved("unknown_column", f"{spelling.parts[-1]}.{attribute.name}")
        walk.add(relation.column(attribute.name) or doubtful(doubt), inner)
    keys = arguments[1 + has_attributes :]
    walk.push(keys[:1], inner.acting_as(JOIN))
    walk.push(keys[1:], inner)
    return True


def function_of(walk: Walk, node: exp.Expr, path: Path) -> None:
    """A lambda's or a comprehension's parameter is no column."""
    if isinstance(node, exp.Lambda):
        names, body = node.expressions, [node.this]
    else:
        names, body = (
            [node.expression, node.args.get("position")],
            [node.this, node.args.get("condition")],
        )
        walk.push([node.args.get("iterator")], path)
    bound = {found.name.lower() for name in names if name for found in name.find_all(exp.Identifier)}
    walk.push(body, path._replace(parameters=path.parameters | bound, keeps_shape=False))


def window(walk: Walk, node: exp.Window, path: Path) -> None:
    walk.push([node.this], path)
    keys = path.under("OVER").acting_as(WINDOW)
    spec: exp.Expr | None = node
    seen = set()
    while spec is not None and id(spec) not in seen:
        seen.add(id(spec))
        walk.push([*(spec.args.get("partition_by") or ()), spec.args.get("spec")], keys)
        walk.push(ordering.expressions if (ordering := spec.args.get("order")) else (), keys)
        spec = walk.scope.windows.get(spec.alias.lower())


def aggregate_filter(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.push([node.this], path)
    walk.push([node.expression], path.under("FILTER").acting_as(CONDITION))


def order(walk: Walk, node: exp.Expr, path: Path) -> None:
    walk.push([node.this], path)
    walk.push(node.expressions, path.acting_as(SORT))


def within_group(walk: Walk, node: exp.WithinGroup, path: Path) -> None:
    name = functions.name_of(node.this)
    gives_the_key = name.startswith(("PERCENTILE", "MODE", "MEDIAN", "APPROX", "QUANTILE"))
    walk.push([node.this], path)
    walk.push(
        node.expression.expressions,
        path.under(name, AGGREGATION).acting_as("" if gives_the_key else SORT),
    )
