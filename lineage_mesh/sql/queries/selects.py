"""SELECT: its clauses, in the order that names become visible."""

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate, influence
from lineage_mesh.sql.queries.functions import TIME_WINDOWS, name_of
from lineage_mesh.sql.queries.projections import project
from lineage_mesh.sql.queries.scopes import Aliases, Scope
from lineage_mesh.sql.queries.sources import add_sources
from lineage_mesh.sql.queries.types import members_of
from lineage_mesh.sql.relations import Field, Item, Relation, at_position, values_of
from lineage_mesh.sql.text.rewrites.clickhouse import STAR_MODIFIER
from lineage_mesh.sql.text.tokens import SqlError
from lineage_mesh.sql.values import FILTER, GROUP, JOIN, SORT, merged

_KEY_LISTS = (exp.Tuple, exp.GroupingSets, exp.Cube, exp.Rollup, exp.Group, exp.Order, exp.Cluster)


def resolve_select(node: exp.Select, outer: Scope) -> Relation:
    args, scope = node.args, outer.child()
    if not node.expressions and scope.analysis.dialect.name != "postgres":
        raise SqlError("expected columns after SELECT")
    scope.node = node
    scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}
    if scope.analysis.dialect.name == "clickhouse":
        scope.macros = {**scope.inherited_macros, **_aliases_in(node)}
    add_sources(args["from_"].this if args.get("from_") else None, node, scope)
    if connect := args.get("connect"):
        scope.shared.setdefault("level", merged(()))
        influence(connect.args.get("start"), scope, FILTER)
        influence(connect.args.get("connect"), scope, JOIN)
    if scope.analysis.dialect.name in ("spark", "databricks") and (group := args.get("group")):
        for key in group.expressions:
            if (name := name_of(key)) in TIME_WINDOWS:
                scope.shared[name.lower()] = evaluate(key, scope)

    scope.alias_rule = Aliases.LATERAL if scope.analysis.dialect.lateral_aliases else Aliases.LAST
    items: list[Item] = []
    ungrouped: list[Item] = []
    for projection in node.expressions:
        aggregates = scope.aggregates
        projected = project(projection, scope)
        items += projected
        ungrouped += projected if scope.aggregates == aggregates else ()
    influence(args.get("prewhere"), scope, FILTER)
    influence(args.get("where"), scope, FILTER)

    scope.alias_rule = Aliases.KEYS
    if group := args.get("group"):
        _keys(group, items, scope, GROUP)
        if group.args.get("all") and not group.expressions:
            scope.rows.add(merged(values_of(ungrouped), GROUP))
    influence(args.get("having"), scope, FILTER)
    influence(args.get("qualify"), scope, FILTER)
    scope.alias_rule = Aliases.FIRST
    if distinct := args.get("distinct"):
        if distinct.args.get("on"):
            _keys(distinct.args["on"], items, scope, GROUP)
        else:
            scope.rows.add(merged(values_of(items), GROUP))
    sort_and_limit(node, items, scope)
    return Relation(_as_one_value(items) if args.get("kind") == "VALUE" else items, scope.rows)


def sort_and_limit(node: exp.Expr, items: list[Item], scope: Scope) -> None:
    for clause in ("order", "sort", "cluster", "distribute"):
        if keys := node.args.get(clause):
            _keys(keys, items, scope, SORT)
    for clause in ("limit", "offset"):
        if limit := node.args.get(clause):
            influence(limit, scope, FILTER)


def _keys(node: exp.Expr, items: list[Item], scope: Scope, role: str) -> None:
    if isinstance(node, (exp.Ordered, exp.Paren)):
        _keys(node.this, items, scope, role)
    elif isinstance(node, _KEY_LISTS):
        for key in node.iter_expressions():
            _keys(key, items, scope, role)
    elif isinstance(node, exp.Literal) and node.is_int:
        scope.rows.add(at_position(items, int(node.name)), role)
    elif isinstance(node, (exp.Column, exp.Var)) and node.name.upper() == "ALL" and role == SORT:
        scope.rows.add(merged(values_of(items), role))
    elif isinstance(node, exp.Column):
        scope.rows.add(evaluate(node, scope), role)
    else:
        # Inside an expression, a column comes before an alias.
        rule, scope.alias_rule = scope.alias_rule, Aliases.KEYS
        influence(node, scope, role)
        scope.alias_rule = rule


def _aliases_in(node: exp.Select) -> dict[str, exp.Expr]:
    def is_apart(inner: exp.Expr) -> bool:
        is_array_join = isinstance(inner, exp.Join) and inner.kind == "ARRAY"
        modifies_star = isinstance(inner, exp.Anonymous) and inner.name.startswith(STAR_MODIFIER)
        return inner is not node and (
            is_array_join or modifies_star or isinstance(inner, (exp.Query, exp.With))
        )

    return {
        found.alias.lower(): found.this for found in node.walk(prune=is_apart) if isinstance(found, exp.Alias)
    }


def _as_one_value(items: list[Item]) -> list[Item]:
    """BigQuery's SELECT AS VALUE makes a table of a struct's members."""
    members = members_of(items[0].value) if isinstance(items[0], Field) else None
    return [*members] if members else items
