"""The select list: expressions, stars in all their forms, and functions that give several columns."""

import re
from collections.abc import Callable, Sequence

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate
from lineage_mesh.sql.queries.functions import TIME_WINDOWS, is_aggregate, is_masking, name_of
from lineage_mesh.sql.queries.generators import generated_columns
from lineage_mesh.sql.queries.names import column_parts
from lineage_mesh.sql.queries.scopes import Scope
from lineage_mesh.sql.queries.types import members_of
from lineage_mesh.sql.relations import Field, Item, Relation, Unknown, values_of, without_columns
from lineage_mesh.sql.text.rewrites.clickhouse import STAR_MODIFIER
from lineage_mesh.sql.text.tokens import SqlError
from lineage_mesh.sql.values import AGGREGATION, FILTER, TRANSFORMATION, Route, Value, merged

_HIVE_PATTERN = re.compile(r"\.[*+]|\(.*\|.*\)")
Matcher = Callable[[str, str], object]


def project(node: exp.Expr, scope: Scope) -> Sequence[Item]:
    """The columns that one item of the list gives. Their aliases become visible to later items."""
    if (expanded := _expanded(node, scope)) is not None:
        return expanded
    fields = _computed(node, scope)
    for field in fields:
        scope.analysis.projected.append(field.value)
        if isinstance(field, Field) and field.name and not isinstance(node, exp.Column):
            scope.aliases.setdefault(field.name.lower(), field.value)
    return fields


def _computed(node: exp.Expr, scope: Scope) -> Sequence[Item]:
    if isinstance(node, exp.QueryTransform):
        return _script_columns(node, scope)
    if isinstance(node, exp.Aliases):
        names = [alias.name for alias in node.aliases]
        columns = generated_columns(node.this, scope, names) or [Unknown(value=evaluate(node.this, scope))]
        return Relation(columns).renamed(names).items
    if isinstance(node, (exp.EQ, exp.PropertyEQ)) and _assigns_variable(node, scope):
        return [Field(f"@{node.this.name}", evaluate(node.expression, scope))]
    if isinstance(node, exp.Alias):
        return [Field(node.alias, _aliased(node, scope))]
    if isinstance(node, exp.Func) and (generated := generated_columns(node, scope, ())):
        return generated
    return [Field(_implied_name(node, scope), evaluate(node, scope))]


def _assigns_variable(node: exp.Expr, scope: Scope) -> bool:
    is_assignment = isinstance(node, exp.PropertyEQ) or scope.analysis.dialect.name == "tsql"
    return is_assignment and isinstance(node.this, exp.Parameter)


def _aliased(node: exp.Alias, scope: Scope) -> Value:
    if scope.macros.get(node.alias.lower()) is node.this:
        return evaluate(exp.column(node.alias), scope)
    return evaluate(node.this, scope, node.alias)


def _implied_name(node: exp.Expr, scope: Scope) -> str | None:
    dialect = scope.analysis.dialect.name
    while isinstance(node, exp.Paren) or (isinstance(node, exp.Cast) and dialect not in ("hive", "trino")):
        node = node.this
    if isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier):
        return node.name
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return node.expression.name
    if dialect not in ("postgres", "redshift") and name_of(node) not in TIME_WINDOWS:
        return None
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select):
        only = node.this.expressions[0]
        return only.alias or _implied_name(only, scope)
    call = node.this if isinstance(node, (exp.Window, exp.Filter, exp.WithinGroup)) else node
    return None if isinstance(call, exp.Connector) else name_of(call).lower() or None


def _script_columns(node: exp.QueryTransform, scope: Scope) -> list[Field]:
    """Hive's TRANSFORM: what the script does is not known, so each output may come from each input."""
    route = Route(TRANSFORMATION, operators=frozenset(("TRANSFORM",)))
    value = merged((evaluate(argument, scope) for argument in node.expressions), route=route)
    scope.rows.add(value, FILTER)
    schema = node.args.get("schema")
    return [
        Field(name, value) for name in ([c.name for c in schema.expressions] if schema else ("key", "value"))
    ]


def _expanded(node: exp.Expr, scope: Scope) -> Sequence[Item] | None:
    """The columns of a star or the like; None for anything else."""
    if isinstance(node, exp.Star):
        return _modified(scope.star, node, scope)
    if isinstance(node, exp.Column):
        if isinstance(node.this, exp.Star):
            return _modified(_qualified_star(node, scope), node.this, scope)
        return _matching(node.name, scope, re.fullmatch) if _is_hive_pattern(node, scope) else None
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Star):
        return _modified(_struct_star(evaluate(node.this, scope)), node.expression, scope)
    if isinstance(node, exp.Anonymous) and node.name.startswith(STAR_MODIFIER):
        return _transformed(node.name.removeprefix(STAR_MODIFIER), node.expressions, scope)
    if scope.analysis.dialect.name in ("duckdb", "clickhouse"):
        selector = next(
            (n for n in node.walk(prune=lambda n: isinstance(n, exp.Query)) if _is_selector(n)), None
        )
        return None if selector is None else _each_selected(node, selector, scope)
    return None


def _qualified_star(node: exp.Column, scope: Scope) -> Sequence[Item]:
    qualifier = column_parts(node)[:-1]
    source = scope.source(qualifier)
    if source and source.fallback is None:
        return source.relation.visible
    return _struct_star(source.fallback if source and source.fallback else scope.value_of(qualifier))


def _struct_star(value: Value) -> Sequence[Item]:
    return members_of(value) or [Unknown(value=value.member(""), subject="the members of a struct")]


def _modified(items: Sequence[Item], star: exp.Star, scope: Scope) -> Sequence[Item]:
    args = star.args
    if not any(args.values()):
        return items
    if pattern := args.get("ilike"):
        regex = re.escape(pattern.name).replace("%", ".*").replace("_", ".")
        items = [
            item
            for item in items
            if not isinstance(item, Field) or re.fullmatch(regex, item.name or "", re.I)
        ]
    for excluded in args.get("except_") or ():
        items = _without(items, excluded, scope)
    for new in args.get("replace") or ():
        items = _changed(items, new.alias, new.alias, evaluate(new.this, scope, new.alias))
    for old in args.get("rename") or ():
        items = _changed(items, old.this.name, old.alias, None)
    return items


def _transformed(modifier: str, arguments: list[exp.Expr], scope: Scope) -> Sequence[Item]:
    """ClickHouse's modifiers, which may follow each other in any order."""
    items, listed = _expanded(arguments[0], scope) or (), arguments[1:]
    if modifier == "APPLY":
        body = listed[0].this if isinstance(listed[0], exp.Lambda) else listed[0]
        return [_applied(item, name_of(body) or body.name.upper() or "APPLY") for item in items]
    star = exp.Star()
    star.args["except_" if modifier == "EXCEPT" else "replace"] = listed
    return _modified(items, star, scope)


def _without(items: Sequence[Item], excluded: exp.Expr, scope: Scope) -> Sequence[Item]:
    if excluded.is_string and scope.analysis.dialect.name == "clickhouse":
        return [
            i for i in items if not isinstance(i, Field) or not _matches(re.search, excluded.name, i.name)
        ]
    *qualifier, name = column_parts(excluded) if isinstance(excluded, exp.Column) else [excluded.name]
    source = scope.source(qualifier) if qualifier else None
    if qualifier and not source:
        return items  # a member of a struct: the column stays
    if not source:
        return without_columns(items, [name])
    own = {id(item) for item in source.relation.items}
    return [kept for item in items for kept in without_columns([item], [name] if id(item) in own else ())]


def _changed(items: Sequence[Item], old: str, new: str, value: Value | None) -> list[Item]:
    relation = Relation(items)
    if field := relation.field(old.lower()):
        return [Field(new, value or field.value) if item is field else item for item in items]
    rest = [item.without([old, new]) if isinstance(item, Unknown) else item for item in items]
    if relation.unknowns:
        rest.append(Field(new, value or relation.column(old) or Value(), placed=False))
    return rest


def _is_hive_pattern(node: exp.Column, scope: Scope) -> bool:
    return (
        scope.analysis.dialect.name in ("hive", "spark", "databricks")
        and bool(_HIVE_PATTERN.search(node.name))
        and scope.known(node.name.lower()) is None
    )


def _matching(pattern: str, scope: Scope, test: Matcher) -> list[Item]:
    return [
        item.without(["*"]) if isinstance(item, Unknown) else item
        for item in scope.star
        if isinstance(item, Unknown) or _matches(test, pattern, item.name)
    ]


def _matches(test: Matcher, pattern: str, name: str | None) -> bool:
    try:
        return bool(test(pattern, name or ""))
    except re.error:
        raise SqlError("a pattern for columns is not a valid regular expression") from None


def _is_selector(node: exp.Expr) -> bool:
    return name_of(node) == "COLUMNS"


def _each_selected(node: exp.Expr, selector: exp.Expr, scope: Scope) -> list[Item]:
    """COLUMNS(...) repeats the expression around it for each column that it picks."""
    argument = selector.expressions[0] if selector.expressions else selector.this
    if argument.is_string:
        picked: Sequence[Item] = _matching(argument.name, scope, re.search)
    elif (expanded := _expanded(argument, scope)) is not None:
        picked = expanded
    elif isinstance(argument, exp.Lambda):
        picked = [Unknown(value=merged(values_of(scope.star)), subject="COLUMNS(lambda)")]
    else:
        names = [
            n.name
            for n in (argument.expressions if isinstance(argument, exp.Array) else selector.expressions)
        ]
        picked = [Field(name, scope.value_of([name])) for name in names]
    if node is selector:
        return list(picked)
    items: list[Item] = []
    for item in picked:
        scope.expansions["*"] = values_of([item])[0]
        value = evaluate(node.unalias(), scope)
        items.append(
            Field(node.alias or item.name, value) if isinstance(item, Field) else Unknown(value=value)
        )
    scope.expansions.pop("*", None)
    return items


def _applied(item: Item, function: str) -> Item:
    level = AGGREGATION if is_aggregate(function) else TRANSFORMATION
    value = values_of([item])[0].through(Route(level, is_masking(function), frozenset((function,))))
    return (
        Field(f"{function.lower()}({item.name})", value) if isinstance(item, Field) else Unknown(value=value)
    )
