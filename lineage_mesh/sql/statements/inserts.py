"""INSERT, with its partitions, its conflict clause and its forms with several targets."""

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate, influence
from lineage_mesh.sql.queries.projections import project
from lineage_mesh.sql.queries.scopes import Scope, Source
from lineage_mesh.sql.queries.sources import add_sources
from lineage_mesh.sql.relations import Field, Item, Relation, Unknown
from lineage_mesh.sql.results import Action, Column
from lineage_mesh.sql.session import Binding
from lineage_mesh.sql.statements.changes import assignments, returned, target_source
from lineage_mesh.sql.statements.writing import placed, record, spelled, target_of
from lineage_mesh.sql.text.tokens import SqlError
from lineage_mesh.sql.values import FILTER, JOIN, NOTHING, Value, merged


def resolve_insert(node: exp.Insert, scope: Scope, given: Relation | None = None) -> Relation:
    """`given` is what to insert where the statement has no query of its own."""
    named = node.this.this if isinstance(node.this, exp.Schema) else node.this
    target = target_of(named, scope)
    query = node.expression or node.args.get("source")
    relation = _inserted(query, scope) if query else given or Relation([])
    if not query and given is None and not node.args.get("default"):
        raise SqlError("expected VALUES or a query")
    listed = _column_list(node.this, named, target, scope)
    static, dynamic = _partitions(named.args.get("partition") or node.args.get("partition"), target, scope)
    if listed:
        listed += [name for name in dynamic if name.lower() not in map(str.lower, listed)]
    elif static or dynamic:
        target, relation = _partitioned(target, relation, static, dynamic)
    items, doubts, assumed = placed(scope.analysis, target, relation, listed, bool(node.args.get("by_name")))
    rows = merged([relation.rows, doubts])
    if conflict := node.args.get("conflict"):
        items += _on_conflict(conflict, node, target, Relation(items), rows, scope)
    if replaced := node.args.get("where"):
        inner = scope.child()
        inner.add(target_source(target, named))
        influence(replaced, inner, FILTER, rows)
    action: Action = "overwrite" if node.args.get("overwrite") else "insert"
    record(scope.analysis, target, action, [*items, *static], rows, assumed)
    return returned(node, target, named, scope.child())


def resolve_multi_insert(node: exp.MultitableInserts, scope: Scope) -> Relation:
    analysis, source = scope.analysis, node.args["source"]
    if not node.args.get("kind"):
        # Hive's: one FROM, and a select list for each target.
        for branch in node.expressions:
            if isinstance(branch.expression, exp.Select) and not branch.expression.args.get("from_"):
                branch.expression.set("from_", exp.From(this=source))
            with analysis.apart():
                resolve_insert(branch, scope)
        return Relation([])
    relation = scope.query(source)
    shared, earlier, chosen = dict(analysis.reads), Value(), NOTHING
    inner = scope.child()
    inner.add(Source((), relation))
    for branch in node.expressions:
        if branch.expression or branch.args.get("else_"):
            # Under FIRST, and for ELSE, a row arrives only if the earlier conditions failed.
            follows = node.args["kind"].upper() == "FIRST" or branch.args.get("else_")
            chosen = merged([earlier] if follows else [])
            influence(branch.expression, inner, FILTER, chosen)
            earlier.add(chosen)
        values = branch.this.expression
        items = _inserted(values, inner).items if values else relation.items
        branch.this.set("expression", None)
        with analysis.apart() as reads:
            reads.update(shared)
            resolve_insert(branch.this, scope, Relation(items, merged([relation.rows, chosen])))
    return Relation([])


def _inserted(query: exp.Expr, scope: Scope) -> Relation:
    """The names that VALUES gives its columns say nothing of the table's."""
    relation = scope.query(query)
    if not isinstance(query, exp.Values):
        return relation
    cells = query.expressions[0].expressions
    names = {index: cell.name for index, cell in enumerate(cells) if isinstance(cell, exp.Column)}
    return Relation([Field(names.get(index), item.value) for index, item in enumerate(relation.items)])


def _column_list(written: exp.Expr, named: exp.Expr, target: Binding, scope: Scope) -> list[str]:
    listed = written.expressions if isinstance(written, exp.Schema) else []
    alias = named.args.get("alias")
    listed = listed or (alias.columns if isinstance(alias, exp.TableAlias) else [])
    if any(name.find(exp.Star, exp.Func) for name in listed):  # ClickHouse's (* EXCEPT (a))
        inner = scope.child()
        inner.add(target_source(target, named))
        return [
            item.name or "" for name in listed for item in project(name, inner) if isinstance(item, Field)
        ]
    return [".".join(part.name for part in name.find_all(exp.Identifier, bfs=False)) for name in listed]


def _partitions(clause: exp.Expr | None, target: Binding, scope: Scope) -> tuple[list[Field], list[str]]:
    """The partition columns that are given a value, and those that the query fills."""
    if not clause or scope.analysis.dialect.name in ("mysql", "oracle"):  # where it names partitions
        return [], []
    static = [
        Field(spelled(target, key.this.name), _constant(key.expression, scope))
        for key in clause.expressions
        if isinstance(key, exp.EQ)
    ]
    return static, [spelled(target, key.name) for key in clause.expressions if isinstance(key, exp.Column)]


def _constant(node: exp.Expr, scope: Scope) -> Value:
    return NOTHING if isinstance(node, exp.Column) else evaluate(node, scope)


def _partitioned(
    target: Binding, relation: Relation, static: list[Field], dynamic: list[str]
) -> tuple[Binding, Relation]:
    """The query fills the other columns first, and then the dynamic partitions."""
    columns = target.definition.columns
    if columns is None:
        items: list[Item] = relation.visible
        for back, name in enumerate(reversed(dynamic), 1):
            if back > len(items) or isinstance(items[-back], Unknown):
                break
            items[-back] = Field(name, items[-back].value)
        return target, Relation(items, relation.rows)
    keys = {name.lower() for name in (*dynamic, *(field.name or "" for field in static))}
    ordered = (*(column for column in columns if column.name.lower() not in keys), *map(Column, dynamic))
    return target._replace(definition=target.definition._replace(columns=ordered)), relation


def _on_conflict(
    conflict: exp.Expr, node: exp.Insert, target: Binding, proposed: Relation, rows: Value, outer: Scope
) -> list[Field]:
    scope, query = outer.child(), node.expression
    row_alias = query.alias.lower() if isinstance(query, exp.Values) else ""
    scope.sources = [
        Source((name,), proposed, aliased=True, fallback=NOTHING) for name in ("excluded", row_alias) if name
    ]
    if conflict.args.get("duplicate") and isinstance(query, exp.Select) and query.args.get("from_"):
        # MySQL lets the update read the query's tables.
        scope = scope.child()
        add_sources(query.args["from_"].this, query, scope)
    scope, existing = scope.child(), target_source(target, node.this.find(exp.Table) or node.this)
    scope.add(existing)
    for call in list(conflict.find_all(exp.Anonymous)):
        if call.name.upper() in ("VALUES", "VALUE") and call.expressions and call.expressions[0]:
            call.replace(exp.column(call.expressions[0].name, table="excluded"))
    for key in conflict.args.get("conflict_keys") or ():
        influence(key, scope, JOIN, rows)
    influence(conflict.args.get("where"), scope, FILTER, rows)
    return [field for _, field in assignments(conflict.expressions, scope, [(existing, target)])]
