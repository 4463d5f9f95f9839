"""UPDATE, DELETE and MERGE, which read the table that they change."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate, influence
from lineage_mesh.sql.queries.names import column_parts
from lineage_mesh.sql.queries.projections import project
from lineage_mesh.sql.queries.scopes import Scope, Source
from lineage_mesh.sql.queries.selects import sort_and_limit
from lineage_mesh.sql.queries.sources import add_joined, add_sources
from lineage_mesh.sql.relations import Field, Item, Relation, by_position
from lineage_mesh.sql.session import Binding
from lineage_mesh.sql.statements.writing import placed, record, spelled, target_of
from lineage_mesh.sql.text.tokens import SqlError
from lineage_mesh.sql.values import FILTER, JOIN, Value, merged

Changed: TypeAlias = tuple[Source, Binding]


def resolve_update(node: exp.Update, outer: Scope) -> Relation:
    if not node.expressions:
        raise SqlError("expected SET")
    others = [node.args["from_"].this] if node.args.get("from_") else []
    scope, tables = _tables_of(node, node.this, others, outer)
    is_multi_table = bool(node.this.args.get("joins"))
    changed = tables if is_multi_table else [_named_by(node.this, tables, scope)]
    with scope.analysis.apart() as in_values:
        made = list(assignments(node.expressions, scope, changed))
    targets = [pair for pair in changed if any(owner is pair for owner, _ in made)] or changed[:1]
    for pair in _each_target(node, scope, targets, tables):
        scope.analysis.reads.update(in_values)
        record(
            scope.analysis, pair[1], "update", [field for owner, field in made if owner is pair], scope.rows
        )
    return returned(node, targets[0][1], node.this, scope)


def resolve_delete(node: exp.Delete, outer: Scope) -> Relation:
    listed, others = node.args.get("tables") or [], node.args.get("using") or []
    first = node.this or listed[0]
    if others and first.args.get("joins") and not listed:  # MySQL's DELETE FROM a, b USING a JOIN b
        listed = [first, *(join.this for join in first.args["joins"])]
        first, *others = others
    elif len(listed) == 1 and first is not listed[0]:  # T-SQL's DELETE t FROM s, which need not list t again
        first, others = listed[0], [first, *others]
    scope, tables = _tables_of(node, first, others, outer)
    targets = [_named_by(name, tables, scope) for name in listed or [first]]
    for _, target in _each_target(node, scope, targets, tables):
        record(scope.analysis, target, "delete", rows=scope.rows)
    return returned(node, targets[0][1], first, scope)


def resolve_merge(node: exp.Merge, outer: Scope) -> Relation:
    incoming = outer.child()
    add_sources(node.args["using"], node.args["using"], incoming)
    scope, target = outer.child(), target_of(node.this, outer)
    scope.node = node
    existing = target_source(target, node.this)
    for source in (existing, *incoming.sources):
        scope.add(source)
    influence(node.args.get("on"), scope, JOIN)
    for key in node.args.get("using_cond") or ():
        scope.rows.add(merged(s.relation.column(key.name) or Value() for s in scope.sources), JOIN)
    only_existing = outer.child()
    only_existing.add(existing)
    items: list[Item] = []
    assumed = False
    for when in node.args["whens"].expressions:
        visible = (
            scope if when.args.get("matched") else only_existing if when.args.get("source") else incoming
        )
        influence(when.args.get("condition"), visible, FILTER, scope.rows)
        action = when.args["then"]
        if isinstance(action, exp.Expr):
            influence(action.args.get("where"), scope, FILTER)
        if isinstance(action, exp.Update) and not _takes_all(action.expressions):
            items += (field for _, field in assignments(action.expressions, visible, [(existing, target)]))
        elif isinstance(action, (exp.Insert, exp.Update)):
            filled, doubts, unsure = _merged_row(action, target, incoming)
            items, assumed = items + filled, assumed or unsure
            scope.rows.add(doubts)
    record(scope.analysis, target, "merge", items, scope.rows, assumed)
    return returned(node, target, node.this, scope)


def _takes_all(settings: list[exp.Expr] | exp.Expr) -> bool:
    return not isinstance(settings, list) or not settings or settings[0].is_star


def _merged_row(action: exp.Expr, target: Binding, incoming: Scope) -> tuple[list[Item], Value, bool]:
    analysis, listed, values = incoming.analysis, action.this, action.expression
    names = [name.name for name in listed.expressions] if isinstance(listed, exp.Tuple) else []
    if values:
        cells = values.expressions if isinstance(values, exp.Tuple) else [values.unnest()]
        return placed(
            analysis, target, Relation([i for cell in cells for i in project(cell, incoming)]), names
        )
    star = next((node for node in (listed, *action.expressions) if isinstance(node, exp.Star)), None)
    row = Relation(project(star, incoming) if star else incoming.star)
    return placed(analysis, target, row, names, by_name=star is not None)


def target_source(target: Binding, node: exp.Expr) -> Source:
    names = (node.alias,) if node.alias else target.table.parts
    table = None if target.temporary else target.table
    return Source(tuple(map(str.lower, names)), target.relation, table, bool(node.alias), binding=target)


def assignments(
    settings: Sequence[exp.Expr], scope: Scope, changed: Sequence[Changed]
) -> Iterator[tuple[Changed, Field]]:
    """The columns that a SET list fills, each with the table that it is of."""
    if not all(isinstance(setting, exp.EQ) for setting in settings):
        raise SqlError("expected column = value after SET")
    if len(changed) == 1:
        changed[0][0].assigned |= {_owner(setting.this, changed)[1].lower() for setting in settings}
    for setting in settings:
        if isinstance(setting.this, exp.Tuple):
            columns, values = (
                setting.this.expressions,
                _row(setting.expression, len(setting.this.expressions), scope),
            )
        else:
            columns, values = [setting.this.unnest()], [evaluate(setting.expression, scope)]
        for column, value in zip(columns, values, strict=True):
            if not isinstance(column, exp.Parameter):
                owner, name = _owner(column, changed)
                yield owner, Field(spelled(owner[1], name), value)


def _row(node: exp.Expr, width: int, scope: Scope) -> list[Value]:
    if isinstance(node, exp.Query):
        relation = scope.query(node)
        return [merged([value, relation.rows]) for value in by_position(relation.visible, width)]
    return by_position([Field(None, evaluate(cell, scope)) for cell in node.expressions or [node]], width)


def _owner(column: exp.Expr, changed: Sequence[Changed]) -> tuple[Changed, str]:
    """Setting a member or an element sets the column that holds it."""
    parts = column_parts(column.find(exp.Column) or column)
    for size in range(len(parts) - 1, 0, -1):
        for pair in changed:
            if pair[0].answers_to(tuple(map(str.lower, parts[:size]))):
                return pair, parts[size]
    having = (pair for pair in changed if pair[0].relation.field(parts[0].lower()))
    return next(having, next((pair for pair in changed if pair[0].relation.unknowns), changed[0])), parts[0]


def _tables_of(
    node: exp.Expr, first: exp.Expr, others: list[exp.Expr], outer: Scope
) -> tuple[Scope, list[Changed]]:
    """T-SQL and MySQL name the target again among the others, maybe by its alias there."""
    scope = outer.child()
    scope.node = node
    for other in others if _is_named_again(first, others, outer) else [first, *others]:
        if other is first and first.name.lower() not in outer.ctes:
            scope.add(target_source(target_of(first, outer), first))
            add_joined(first, scope)
        else:
            add_sources(other, other, scope)
    return scope, [(source, source.binding) for source in scope.sources if source.binding]


def _is_named_again(target: exp.Expr, others: list[exp.Expr], scope: Scope) -> bool:
    listed = [
        table for other in others for table in (other, *(j.this for j in other.args.get("joins") or ()))
    ]
    name = target.name.lower()
    if target.alias or not name:
        return False
    if any(table.alias_or_name.lower() == name and _same_schema(table, target) for table in listed):
        return True
    by_table = scope.analysis.dialect.name in ("tsql", "redshift")
    return (
        by_table and sum(table.name.lower() == name and _same_schema(table, target) for table in listed) == 1
    )


def _same_schema(table: exp.Expr, other: exp.Expr) -> bool:
    schemas = table.text("db").lower(), other.text("db").lower()
    return not all(schemas) or schemas[0] == schemas[1]


def _named_by(name: exp.Expr, tables: list[Changed], scope: Scope) -> Changed:
    key = (name.alias or name.name or (name.this.name if isinstance(name.this, exp.Expr) else "")).lower()
    for pair in tables:
        if pair[0].names[-1].lstrip("@#") == key:
            return pair
    if (source := scope.source([key])) and (beneath := _beneath(source, scope)):
        return source, beneath
    for pair in tables:
        if pair[1].table.parts[-1].lower().lstrip("@#") == key or len(tables) == 1:
            return pair
    if not tables:
        raise SqlError("the table to change is not named in the statement")
    return tables[0]


def _beneath(source: Source, scope: Scope) -> Binding | None:
    """The one table under a CTE or a subquery that is changed in its place."""
    tables = [table for unknown in source.relation.unknowns for table in unknown.tables]
    tables += (origin[0] for item in source.relation.items for origin in item.value.routes)
    return Binding(tables[0], scope.analysis.session.definition(tables[0])) if tables else None


def _each_target(
    node: exp.Expr, scope: Scope, targets: list[Changed], tables: list[Changed]
) -> Iterator[Changed]:
    """While a target is recorded, it counts as read only if the statement names it a second time."""
    analysis = scope.analysis
    with analysis.apart() as in_conditions:
        influence(node.args.get("where"), scope, FILTER)
        sort_and_limit(node, [], scope)
    joined = {**analysis.reads, **{binding.table: None for _, binding in tables if not binding.temporary}}
    for pair in targets:
        table = pair[1].table
        is_only_target = sum(binding.table == table for _, binding in tables) == 1
        others = {read: None for read in joined if read != table or not is_only_target}
        analysis.reads = others | in_conditions
        yield pair


def returned(node: exp.Expr, target: Binding, named: exp.Expr, scope: Scope) -> Relation:
    """What RETURNING or OUTPUT gives: the table's rows, as they are or were."""
    if not (clause := node.args.get("returning")):
        return Relation([])
    relation = scope.analysis.read_binding(target)
    if not scope.sources:
        scope.add(target_source(target, named))
    versions = scope.child()
    versions.sources = [
        Source((name,), relation, aliased=True) for name in ("inserted", "deleted", "new", "old")
    ]
    versions.parent, scope.parent = scope.parent, versions
    return Relation([item for column in clause.expressions for item in project(column, scope)], scope.rows)
