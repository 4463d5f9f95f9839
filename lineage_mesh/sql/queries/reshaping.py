"""PIVOT, UNPIVOT and MATCH_RECOGNIZE, which make a new table out of their input."""

from collections.abc import Iterable, Sequence
from itertools import product

from sqlglot import exp

from lineage_mesh.sql.queries.expressions import evaluate, influence
from lineage_mesh.sql.queries.projections import project
from lineage_mesh.sql.queries.scopes import Scope, Source
from lineage_mesh.sql.relations import Field, Item, Relation, Unknown, values_of, without_columns
from lineage_mesh.sql.values import (
    CONDITION,
    FILTER,
    GROUP,
    TRANSFORMATION,
    WINDOW,
    Route,
    Value,
    merged,
)

_UNPIVOT = Route(TRANSFORMATION, operators=frozenset(("UNPIVOT",)))


def pivoted(pivot: exp.Pivot, source: Source | None, scope: Scope) -> Relation:
    """Of one source, or else of all that the scope has."""
    if source:
        scope = scope.child()
        scope.add(source)
    items = _unpivot(pivot, scope) if pivot.args.get("unpivot") else _pivot(pivot, scope)
    return Relation(items, scope.rows.through(Route()))


def _pivot(pivot: exp.Pivot, scope: Scope) -> list[Item]:
    if pivot.this:  # DuckDB's PIVOT t ON keys USING aggregates
        keys, aggregates = pivot.expressions, pivot.args.get("using") or []
    else:
        keys, aggregates = pivot.args.get("fields") or [], pivot.expressions
    chooser = Value()
    for key in keys:
        influence(key.this if isinstance(key, exp.In) else key, scope, CONDITION, chooser)
        for query in key.find_all(exp.Select):
            influence(query, scope, CONDITION, chooser)
    values = [merged([evaluate(aggregate.unalias(), scope), chooser]) for aggregate in aggregates] or [
        chooser
    ]
    if group := pivot.args.get("group"):
        kept = [item for key in group.expressions for item in project(key, scope)]
    else:
        used = [key.this if isinstance(key, exp.In) else key for key in keys] + aggregates
        kept = without_columns(scope.star, (c.name for node in used for c in node.find_all(exp.Column)))
    scope.rows.add(merged((item.value for item in kept if isinstance(item, Field)), GROUP))
    scope.rows.add(chooser, FILTER)
    names = _pivot_names(keys, aggregates, scope.analysis.dialect.name)
    if not names:
        return [*kept, Unknown(value=merged(values), subject="PIVOT")]
    kept = without_columns(kept, names)
    return [*kept, *(Field(name, values[index % len(values)]) for index, name in enumerate(names))]


def _pivot_names(keys: list[exp.Expr], aggregates: list[exp.Expr], dialect: str) -> list[str]:
    """Nothing if the data decides them."""
    choices = [key.expressions if isinstance(key, exp.In) else [] for key in keys]
    if any(choice.find(exp.PivotAny, exp.Query) for listed in choices for choice in listed):
        return []
    labels = [
        "_".join(_label(choice, dialect) for choice in combination) for combination in product(*choices)
    ]
    suffixes = [
        aggregate.alias or (aggregate.sql() if len(aggregates) > 1 else "") for aggregate in aggregates
    ]
    if len(aggregates) < 2 and (not any(suffixes) or dialect in ("spark", "databricks", "hive")):
        return labels
    form = "{1}_{0}" if dialect == "bigquery" else "{0}_{1}"
    return [form.format(label, suffix) for label in labels for suffix in suffixes]


def _label(choice: exp.Expr, dialect: str) -> str:
    if choice.alias:
        return choice.alias
    if isinstance(choice, exp.Tuple):
        return "_".join(_label(part, dialect) for part in choice.expressions)
    if choice.is_string and dialect in ("snowflake", "oracle"):
        return f"'{choice.name}'"
    return f"_{choice.name}" if choice.is_number and dialect == "bigquery" else choice.name


def _unpivot(pivot: exp.Pivot, scope: Scope) -> list[Item]:
    if pivot.this:  # DuckDB's UNPIVOT t ON columns INTO NAME n VALUE v
        into, listed = pivot.args.get("into"), pivot.expressions
        label = into.this.name if into else "name"
        names = [name.name for name in into.expressions] if into else ["value"]
    else:
        key = pivot.args["fields"][0]
        label, listed = key.this.name, key.expressions
        names = [name.name for node in pivot.expressions for name in _members(node)]
    columns = [
        item for node in listed for column in _members(node.unalias()) for item in project(column, scope)
    ]
    values = values_of(columns)
    scope.rows.add(merged(values, FILTER))
    kept = without_columns(
        scope.star, [label, *names, *(c.name or "" for c in columns if isinstance(c, Field))]
    )
    made = [
        Field(name, merged(values[index :: len(names)], route=_UNPIVOT)) for index, name in enumerate(names)
    ]
    chooser = Field(label, merged(values, CONDITION, _UNPIVOT))
    values_first = scope.analysis.dialect.name in ("bigquery", "tsql")
    return [*kept, *made, chooser] if values_first else [*kept, chooser, *made]


def _members(node: exp.Expr) -> Sequence[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]


def matched(node: exp.MatchRecognize, scope: Scope) -> Relation:
    """A pattern variable is one more name for the input."""
    inner, source = scope.child(), Relation(scope.star)
    inner.add(Source((), source))
    variables = {column.table.lower() for column in node.find_all(exp.Column) if column.table}
    inner.sources += [Source((name,), source, aliased=True) for name in variables if not scope.source([name])]
    partitions = [item for key in node.args.get("partition_by") or () for item in project(key, inner)]
    scope.rows.add(merged(values_of(partitions), WINDOW))
    for key in order.expressions if (order := node.args.get("order")) else ():
        influence(key, inner, WINDOW, scope.rows)
    for definition in node.args.get("define") or ():
        influence(definition.this, inner, FILTER, scope.rows)
    measures = [item for measure in node.args.get("measures") or () for item in project(measure.this, inner)]
    all_rows = node.args.get("rows") and node.args["rows"].name.startswith("ALL")
    kept: Iterable[Item] = scope.star if all_rows else partitions
    named = [measure.name or "" for measure in measures if isinstance(measure, Field)]
    return Relation([*without_columns(kept, named), *measures])
