"""Records a write: as an output, or in the temporary table that it fills."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace
from sqlglot import exp

from lineage_mesh.sql.physical import path_table
from lineage_mesh.sql.queries.analysis import Analysis
from lineage_mesh.sql.queries.names import file_named, table_spelling
from lineage_mesh.sql.queries.scopes import Scope
from lineage_mesh.sql.queries.table_functions import bound_by_function
from lineage_mesh.sql.relations import Field, Item, Relation, Unknown, by_position, table_relation, values_of
from lineage_mesh.sql.results import Action, Table, Unresolved
from lineage_mesh.sql.session import Binding, Definition, Temporary
from lineage_mesh.sql.statements.outputs import output_of
from lineage_mesh.sql.text.tokens import Spelling, SqlError
from lineage_mesh.sql.values import NOTHING, REFERENCE, UNCHANGED, Value, doubtful, merged


def target_of(node: exp.Expr, scope: Scope) -> Binding:
    session = scope.analysis.session
    if isinstance(node, exp.Directory):
        return path_binding(path_table(node.name))
    if isinstance(node, exp.Table) and (spelling := table_spelling(node, session.dialect)):
        if path := file_named(spelling):
            return path_binding(path_table(path))
        return session.bind(spelling)
    if binding := bound_by_function(node.this if isinstance(node, exp.Table) else node, scope):
        return binding
    raise SqlError("the table to write is not named in the statement")


def path_binding(table: Table) -> Binding:
    return Binding(table, Definition())


def record(
    analysis: Analysis,
    target: Binding | None,
    action: Action | None,
    items: Sequence[Item] = (),
    rows: Value = NOTHING,
    assumed: bool = False,
    **details: Any,
) -> None:
    """With no target it is a query. `details` are further fields of the output."""
    rows = merged([rows, _references(analysis)])
    output = output_of(target.table if target else None, action, items, rows, analysis.reads, assumed)
    if details:
        output = replace(output, **details)
    if target is None or target.temporary is None:
        analysis.outputs.append(output)
        return
    temporary = target.temporary
    if action in ("truncate", "overwrite"):
        temporary.relation, temporary.sources = empty_relation(temporary.definition), {}
    temporary.relation = _filled(temporary.relation, items, rows)
    temporary.sources.update(analysis.reads)
    temporary.unread.append((analysis.session.statement, output))


def make_temporary(analysis: Analysis, spelling: Spelling, table: Table, definition: Definition) -> Binding:
    table = replace(table, parts=spelling.parts, local=True)
    temporary = Temporary(table, definition, empty_relation(definition))
    analysis.session.add_temporary(spelling, temporary)
    return Binding(table, definition, temporary)


def empty_relation(definition: Definition) -> Relation:
    return Relation([Field(column.name, NOTHING) for column in definition.columns or ()])


def insert(
    analysis: Analysis,
    target: Binding,
    action: Action,
    relation: Relation,
    listed: Sequence[str] = (),
    by_name: bool = False,
    extra: Sequence[Field] = (),
) -> None:
    items, doubts, assumed = placed(analysis, target, relation, listed, by_name)
    record(analysis, target, action, [*items, *extra], merged([relation.rows, doubts]), assumed)


def placed(
    analysis: Analysis, target: Binding, relation: Relation, listed: Sequence[str] = (), by_name: bool = False
) -> tuple[list[Item], Value, bool]:
    """Gives a query's columns the names of those they fill; also the doubts, and whether it had to assume."""
    items, columns = relation.visible, target.definition.columns
    if by_name or (target.table.kind == "path" and not listed):
        return _by_name(target, relation), NOTHING, False
    if not listed and columns is None:
        if not any(item.value.routes or item.value.doubts or isinstance(item, Unknown) for item in items):
            return [], NOTHING, False
        doubt = Unresolved("unknown_schema", f"the columns of {target.table.name}")
        return items, doubtful(doubt), True
    names = [spelled(target, name) for name in listed] or _insertable(
        target, len(items), bool(relation.unknowns)
    )
    if relation.unknowns or len(items) == len(names):
        return list(map(Field, names, by_position(items, len(names)))), _left_out(items), False
    if len(items) < len(names) and not listed and analysis.dialect.short_inserts:
        return list(map(Field, names, values_of(items))), NOTHING, False
    if not any(value.routes or value.doubts for value in values_of(items)):
        return [], NOTHING, False
    doubt = Unresolved("column_count", f"{len(items)} values for {len(names)} columns of {target.table.name}")
    keys = {name.lower() for name in names}
    kept = [
        item if isinstance(item, Field) and (item.name or "").lower() in keys else Field(None, item.value)
        for item in items
    ]
    return list(kept), doubtful(doubt), True


def spelled(target: Binding, name: str) -> str:
    """As the schema spells the column."""
    field = table_relation(target.table, target.definition.columns).field(name.lower())
    return field.name if field and field.name else name


def copy_rows(analysis: Analysis, source: Binding, target: Binding, action: Action) -> None:
    """Of a table whose rows move whole into one with the same columns."""
    with analysis.apart():
        relation = analysis.read_binding(source)
        if relation.unknowns and target.definition.columns:
            relation = table_relation(source.table, target.definition.columns)
        insert(analysis, target, action, relation, by_name=True)


def _insertable(target: Binding, count: int, is_open: bool) -> list[str]:
    """Some engines skip generated columns and others want DEFAULT for them; the count tells which."""
    names = [column.name for column in target.definition.columns or ()]
    if count == len(names) and not is_open:
        return names
    return [name for name in names if name.lower() not in target.definition.unwritable]


def _by_name(target: Binding, relation: Relation) -> list[Item]:
    columns = target.definition.columns
    if columns is None:
        return relation.visible
    found = [(column.name, relation.column(column.name)) for column in columns]
    items: list[Item] = [Field(name, value) for name, value in found if value is not None]
    keys = {column.name.lower() for column in columns}
    if target.temporary is None:
        # A schema that evolves takes the others too; if it does not, they are still read.
        unplaced = [
            i.value for i in relation.visible if isinstance(i, Field) and (i.name or "").lower() not in keys
        ]
        items += [Field(None, merged(unplaced, REFERENCE))] if unplaced else []
    return items


def _left_out(items: Iterable[Item]) -> Value:
    """Columns between two runs of unknown ones have no sure place, but they are read."""
    return merged((item.value for item in items), REFERENCE)


def _references(analysis: Analysis) -> Value:
    references = Value()
    for value in analysis.projected:
        for table, column, _ in value.routes:
            if table in analysis.reads:
                references.routes[table, column, REFERENCE] = UNCHANGED
    return references


def _filled(relation: Relation, items: Sequence[Item], rows: Value) -> Relation:
    filled = list(relation.items)
    for item in items:
        if isinstance(item, Unknown):
            if relation.unknowns and (first := relation.unknowns[0]) in filled:
                filled[filled.index(first)] = first.beside(item)
            else:
                filled.append(item)
        elif item.name and (old := relation.field(item.name.lower())):
            filled[filled.index(old)] = old._replace(value=merged([old.value, item.value]))
        else:
            before = relation.column(item.name) if item.name else None
            filled.append(item._replace(value=merged([before or NOTHING, item.value]), placed=before is None))
    return Relation(filled, merged([relation.rows, rows]))
