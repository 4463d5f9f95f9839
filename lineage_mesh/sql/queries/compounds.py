"""Queries made of queries: WITH, set operations and parentheses."""

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate
from lineage_mesh.sql.queries.names import alias_columns
from lineage_mesh.sql.queries.reshaping import pivoted
from lineage_mesh.sql.queries.scopes import Aliases, Cte, Scope, Source
from lineage_mesh.sql.queries.selects import resolve_select, sort_and_limit
from lineage_mesh.sql.queries.sources import add_sources
from lineage_mesh.sql.relations import Field, Item, Relation, Unknown, at_position, by_position, values_of
from lineage_mesh.sql.results import Unresolved
from lineage_mesh.sql.text.tokens import SqlError
from lineage_mesh.sql.values import FILTER, GROUP, REFERENCE, doubtful, merged

_VALUES_COLUMNS = {
    "spark": ("col{}", 1),
    "databricks": ("col{}", 1),
    "duckdb": ("col{}", 0),
    "mysql": ("column_{}", 0),
}


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    """The scope in which a statement's CTEs are visible."""
    clause = node.args.get("with_")
    if not clause:
        return outer
    scope = outer.child()
    scope.ctes, scope.inherited_macros = dict(outer.ctes), dict(outer.inherited_macros)
    for cte in clause.expressions:
        if cte.args.get("scalar"):
            scope.inherited_macros[cte.alias.lower()] = cte.this
            continue
        may_recur = clause.args.get("recursive") or scope.analysis.dialect.implicit_recursion
        with scope.analysis.apart() as reads:
            relation = _recursive(cte, scope) if may_recur and _names_itself(cte) else scope.query(cte.this)
        scope.ctes[cte.alias.lower()] = Cte(relation.renamed(alias_columns(cte)), reads)
        # One that nothing uses still fails if its tables go. A write has an output of its own for them.
        if isinstance(cte.this, exp.Query) and not isinstance(node, exp.MultitableInserts):
            scope.analysis.reads.update(reads)
    return scope


def resolve_query(node: exp.Expr, scope: Scope) -> Relation:
    """The node's own WITH clause is already in the scope."""
    if isinstance(node, exp.Select):
        return resolve_select(node, scope)
    if isinstance(node, exp.SetOperation):
        first, later = _branches(node)
        return _ordered(node, _combined(scope.query(first), later, scope), scope)
    if isinstance(node, exp.Values):
        return _values(node, scope)
    if isinstance(node, exp.Paren) or (isinstance(node, exp.Subquery) and not _is_from_item(node)):
        return _ordered(node, scope.query(node.this), scope)
    inner = scope.child()
    if isinstance(node, exp.Pivot):
        add_sources(node.this, node.this, inner)
        return pivoted(node, None, inner)
    if not isinstance(node, (exp.Table, exp.Subquery, exp.Unnest, exp.Lateral, exp.TableFromRows)):
        raise SqlError("expected a query")
    add_sources(node, node, inner)
    return Relation(inner.star, inner.rows)


def _is_from_item(node: exp.Subquery) -> bool:
    return bool(node.args.get("joins") or node.args.get("pivots") or node.args.get("laterals"))


def _ordered(node: exp.Expr, relation: Relation, outer: Scope) -> Relation:
    if not node.args.get("order") and not node.args.get("limit"):
        return relation
    scope = outer.child()
    scope.add(Source((), relation))
    scope.alias_rule = Aliases.FIRST
    sort_and_limit(node, relation.visible, scope)
    return Relation(relation.items, scope.rows)


def _values(node: exp.Values, scope: Scope) -> Relation:
    rows = [_cells(row) for row in node.expressions]
    width = max(map(len, rows), default=0)
    form, first = _VALUES_COLUMNS.get(scope.analysis.dialect.name, ("column{}", 1))
    return Relation(
        [
            Field(
                form.format(first + index),
                merged(evaluate(row[index], scope) for row in rows if index < len(row)),
            )
            for index in range(width)
        ]
    )


def _cells(row: exp.Expr) -> list[exp.Expr]:
    cells: list[exp.Expr] = row.expressions if isinstance(row, exp.Tuple) else [row]
    is_row_call = len(cells) == 1 and isinstance(cells[0], exp.Anonymous) and cells[0].name.upper() == "ROW"
    return cells[0].expressions if is_row_call else cells


def _names_itself(cte: exp.CTE) -> bool:
    name = cte.alias.lower()
    return isinstance(cte.this.unnest(), exp.SetOperation) and any(
        table.name.lower() == name and not table.db for table in cte.this.find_all(exp.Table)
    )


def _recursive(cte: exp.CTE, outer: Scope) -> Relation:
    """Values move between the columns in each round, so it goes on until a round adds nothing."""
    body, names = cte.this.unnest(), alias_columns(cte)
    scope = with_ctes(body, outer).child()
    scope.ctes = dict(scope.ctes)
    first, later = _branches(body)
    relation = anchor = scope.query(first).renamed(names)
    size = -1
    while size < (size := _size(relation)):
        scope.ctes[cte.alias.lower()] = Cte(relation, {})
        relation = _combined(anchor, later, scope)
    return relation


def _size(relation: Relation) -> int:
    values = [relation.rows, *(item.value for item in relation.items)]
    return sum(1 + route.level for value in values for route in value.routes.values())


def _branches(node: exp.Expr) -> tuple[exp.Expr, list[exp.SetOperation]]:
    """The first branch, and the operations that add the others. A list, as there may be thousands."""
    later: list[exp.SetOperation] = []
    while isinstance(node, exp.SetOperation) and not (later and node.args.get("with_")):
        later.append(node)
        node = node.this
    return node, later[::-1]


def _combined(left: Relation, operations: list[exp.SetOperation], scope: Scope) -> Relation:
    for operation in operations:
        right = scope.query(operation.expression)
        rows = merged([left.rows, right.rows])
        if isinstance(operation, exp.Except):
            items = left.visible
        else:
            pair = _by_name if operation.args.get("by_name") else _by_place
            items = pair(left, right, operation)
        if not isinstance(operation, exp.Union):
            rows.add(merged(values_of([*left.visible, *right.visible]), FILTER))
        elif operation.args.get("distinct"):
            rows.add(merged((item.value for item in items), GROUP))
        elif left.unknowns or right.unknowns:
            rows.add(merged((item.value for item in right.visible), REFERENCE))
        left = Relation(items, rows)
    return left


def _by_place(left: Relation, right: Relation, operation: exp.SetOperation) -> list[Item]:
    ours, theirs = left.visible, right.visible
    if not left.unknowns:
        values = by_position(theirs, len(ours))
        if not right.unknowns and len(ours) != len(theirs):
            values = [doubtful(Unresolved("column_count", operation.key.upper()))] * len(ours)
        return [
            our._replace(value=merged([our.value, value])) for our, value in zip(ours, values, strict=True)
        ]
    if list(map(type, ours)) == list(map(type, theirs)):
        return [_paired(our, their) for our, their in zip(ours, theirs, strict=True)]
    unsure = doubtful(left.unknowns[0].doubt)
    sure = next(index for index, item in enumerate(ours) if isinstance(item, Unknown))
    values = [at_position(theirs, number) for number in range(1, sure + 1)] + [unsure] * (len(ours) - sure)
    return [our._replace(value=merged([our.value, value])) for our, value in zip(ours, values, strict=True)]


def _paired(our: Item, their: Item) -> Item:
    if isinstance(our, Unknown) and isinstance(their, Unknown):
        return our.beside(their)
    return our._replace(value=merged([our.value, their.value]))


def _by_name(left: Relation, right: Relation, operation: exp.SetOperation) -> list[Item]:
    fields = [item for item in (*left.visible, *right.visible) if isinstance(item, Field) and item.name]
    listed = [column.name for column in operation.args.get("on") or ()]
    names: dict[str, str] = {}
    for name in listed or (field.name or "" for field in fields):
        names.setdefault(name.lower(), name)
    items: list[Item] = []
    for name in names.values():
        ours, theirs = left.column(name), right.column(name)
        needs_ours = operation.kind == "INNER" or operation.side == "LEFT"
        if not ((ours is None and needs_ours) or (theirs is None and operation.kind == "INNER")):
            items.append(Field(name, merged(value for value in (ours, theirs) if value is not None)))
    if not listed and (unknowns := left.unknowns + right.unknowns):
        tables = dict.fromkeys(table for unknown in unknowns for table in unknown.tables)
        excluded = frozenset(names).union(*(unknown.excluded for unknown in unknowns))
        items.append(Unknown(tuple(tables), value=merged(u.value for u in unknowns), excluded=excluded))
    return items
