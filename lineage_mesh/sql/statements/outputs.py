"""Turns the values that a statement gives a table's columns into its edges."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lineage_mesh.sql.relations import Field, Item, Unknown
from lineage_mesh.sql.results import ASSUMED_NAME, Action, Edge, Output, Table, Unresolved
from lineage_mesh.sql.text.templates import shown
from lineage_mesh.sql.values import DIRECT, REFERENCE, Route, Value, merged

_LEVELS = ("identity", "transformation", "aggregation")


def output_of(
    table: Table | None,
    action: Action | None,
    items: Sequence[Item],
    rows: Value,
    reads: Iterable[Table],
    assumed: bool = False,
) -> Output:
    """`items` are named for the table's columns, or with `assumed` for the query's own."""
    columns: dict[str | None, Value] = {}
    stars: list[Table] = []
    doubts: list[Unresolved] = []
    for item in items:
        name = shown(item.name) if isinstance(item, Field) and item.name else None
        columns[name] = merged([columns[name], item.value]) if name in columns else item.value
        if isinstance(item, Unknown):
            doubts.append(item.doubt)
            stars += () if item.excluded else item.tables + item.paired
    columns[None] = merged([columns[None], rows]) if None in columns else rows
    columns[None] = _less_used_references(columns)
    edges = [edge for name, value in columns.items() for edge in _edges(value, name, assumed)]
    for name, value in columns.items():
        doubts += sorted((replace(doubt, target_column=name) for doubt in value.doubts), key=_doubt_order)
    sources = dict.fromkeys(reads)
    in_place = table not in sources and any(edge.source == table for edge in edges)
    sources.update(dict.fromkeys(edge.source for edge in edges))
    return Output(
        table,
        action,
        tuple(sources),
        tuple(edges),
        written=tuple(name for name in columns if name),
        sourceless=tuple(
            name for name, value in columns.items() if name and not (value.routes or value.doubts)
        ),
        unresolved=tuple(dict.fromkeys(doubts)),
        stars=tuple(dict.fromkeys(stars)),
        in_place=in_place,
    )


def _doubt_order(doubt: Unresolved) -> tuple[str, str]:
    return doubt.reason, doubt.subject


def _less_used_references(columns: dict[str | None, Value]) -> Value:
    rows = columns[None]
    used = {origin[:2] for value in columns.values() for origin in value.routes if origin[2] != REFERENCE}
    kept = Value()
    kept.doubts = rows.doubts
    kept.routes = {o: route for o, route in rows.routes.items() if o[2] != REFERENCE or o[:2] not in used}
    return kept


def _edges(value: Value, target: str | None, assumed: bool) -> Iterator[Edge]:
    indirect: dict[tuple[Table, str], tuple[list[str], Route]] = {}
    for (table, column, role), route in value.routes.items():
        if role == DIRECT:
            subtypes = (_LEVELS[route.level], *_assumption(assumed, target, route))
            yield Edge(table, shown(column), target, "direct", subtypes, route.masked, *_how(route, column))
        elif known := indirect.get((table, column)):
            indirect[table, column] = [*known[0], role], known[1].beside(route)
        else:
            indirect[table, column] = [role], route
    for (table, column), (roles, route) in indirect.items():
        subtypes = (*sorted(roles), *_assumption(assumed, target, route))
        yield Edge(table, shown(column), target, "indirect", subtypes, False, *_how(route))


def _assumption(assumed: bool, target: str | None, route: Route) -> tuple[str, ...]:
    return (ASSUMED_NAME,) if route.assumed or (assumed and target) else ()


def _how(route: Route, column: str | None = None) -> tuple[str, tuple[str, ...]]:
    """Each step but the last is followed by the name under which a later one reads it."""
    if not route.steps:
        return "", tuple(sorted(route.operators))
    *earlier, last = route.steps
    texts = [f"{step.text} AS {shown(step.name)}" if step.name else step.text for step in earlier]
    if column and route.bypassed:  # else a lone step would seem to be all that becomes of it
        texts.insert(0, shown(column))
    return "; ".join(dict.fromkeys([*texts, last.text])), tuple(sorted(route.operators))
