"""A script's lineage as one answer with dotted names, which is what `lineage-mesh parse` prints."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from lineage_mesh.sql.results import Column, Edge, Output, Physical, Schemas, ScriptLineage, Table


class ColumnEdge(Struct, frozen=True, omit_defaults=True):
    source: str
    target: str  # a table's own name if the edge decides its rows
    kind: str
    subtypes: tuple[str, ...]
    masking: bool = False
    expression: str = ""
    operators: tuple[str, ...] = ()


class Doubt(Struct, frozen=True, omit_defaults=True):
    line: int
    reason: str
    subject: str
    target: str | None = None
    candidates: tuple[str, ...] = ()


class Failure(Struct, frozen=True):
    line: int
    message: str


class Summary(Struct, omit_defaults=True):
    inputs: list[str]
    outputs: list[str]
    columns: list[ColumnEdge]
    statements: int
    selected: list[ColumnEdge] = field(default_factory=list)  # of plain queries; the target is a bare name
    dropped: list[str] = field(default_factory=list)
    physical: dict[str, Physical] = field(default_factory=dict)
    unresolved: list[Doubt] = field(default_factory=list)
    errors: list[Failure] = field(default_factory=list)
    error: str | None = None


def schemas_from(tables: Mapping[str, Sequence[Column]]) -> Schemas:
    """A table matches the entry of its name, or else the only one that is more or less qualified."""
    by_last: dict[str, dict[tuple[str, ...], Sequence[Column]]] = {}
    for name, columns in tables.items():
        parts = tuple(part.strip('"`[]') for part in name.lower().split("."))
        by_last.setdefault(parts[-1], {})[parts] = tuple(columns)

    def columns_of(table: Table) -> Sequence[Column] | None:
        wanted = tuple(map(str.lower, table.parts))
        entries = by_last.get(wanted[-1], {})
        if wanted in entries:
            return entries[wanted]
        near = [
            columns for parts, columns in entries.items() if parts[-len(wanted) :] == wanted[-len(parts) :]
        ]
        return near[0] if len(near) == 1 else None

    return columns_of


def summarize(lineage: ScriptLineage) -> Summary:
    errors = [Failure(statement.line, statement.error) for statement in lineage.statements if statement.error]
    summary = Summary([], [], [], len(lineage.statements), errors=errors)
    if errors:
        summary.error = "; ".join(f"line {failure.line}: {failure.message}" for failure in errors)
    for line, output in _net_effects(lineage):
        _add(summary, line, output)
    summary.inputs, summary.outputs = sorted(set(summary.inputs)), sorted(set(summary.outputs))
    summary.columns, summary.selected = _distinct(summary.columns), _distinct(summary.selected)
    summary.dropped = sorted(set(summary.dropped))
    return summary


def _net_effects(lineage: ScriptLineage) -> list[tuple[int, Output]]:
    """A table that is built and then renamed was built under its new name."""
    effects: list[tuple[int, Output]] = []
    moved_to: set[str] = set()
    for statement in lineage.statements:
        is_swap = {o.table for o in statement.outputs} == {o.previous for o in statement.outputs}
        for output in (*statement.outputs, *statement.loose_ends):
            name = output.table.name if output.table else None
            if output.action == "drop" and name in moved_to:
                # A table that was only moved out of the way leaves nothing behind.
                effects = [
                    (n, o) for n, o in effects if not (o.previous and o.table and o.table.name == name)
                ]
            elif output.previous and output.table and not is_swap and _is_created(output.previous, effects):
                effects = [(n, _renamed(o, output.previous.name, output.table)) for n, o in effects]
                continue
            effects.append((statement.line, output))
            moved_to.update([name] if name and output.previous else ())
    return effects


def _is_created(table: Table, effects: list[tuple[int, Output]]) -> bool:
    last = next((o for _, o in reversed(effects) if o.table and o.table.name == table.name), None)
    return last is not None and last.action != "drop"


def _renamed(output: Output, old: str, new: Table) -> Output:
    if output.table is None or output.table.name != old or output.action == "drop":
        return output
    return replace(output, table=new)


def _add(summary: Summary, line: int, output: Output) -> None:
    table = output.table
    for each in (*output.sources, *filter(None, [table])):
        if each.physical and each.kind != "path":
            summary.physical.setdefault(each.name, each.physical)
    if table and output.action == "drop":
        summary.dropped.append(table.name)
        return
    if table and (not output.mapping or output.sources):
        summary.outputs.append(table.name)
    sources = [*output.sources, *filter(None, [output.previous])]
    summary.inputs += (source.name for source in sources if not (output.in_place and source == table))
    for edge in (*output.edges, *_renamed_columns(output)):
        target = _dotted(table, edge.target_column)
        # A value with no known column to go to is, for a reader of columns, an influence on the table.
        kind = edge.kind if edge.target_column or not table else "indirect"
        shown = ColumnEdge(
            f"{edge.source.name}.{edge.source_column}",
            target,
            kind,
            edge.subtypes,
            edge.masking,
            edge.expression,
            edge.operators,
        )
        (summary.columns if table else summary.selected).append(shown)
    for doubt in output.unresolved:
        target = _dotted(table, doubt.target_column)
        candidates = tuple(candidate.name for candidate in doubt.candidates)
        summary.unresolved.append(Doubt(line, doubt.reason, doubt.subject, target or None, candidates))


def _dotted(table: Table | None, column: str | None) -> str:
    return ".".join(filter(None, (table.name if table else None, column)))


def _renamed_columns(output: Output) -> Iterator[Edge]:
    if output.previous:
        for column in output.schema or ():
            yield Edge(output.previous, column.name, column.name, "direct", ("identity",))


def _distinct(edges: list[ColumnEdge]) -> list[ColumnEdge]:
    """One for each pair of ends and kind, with what all the statements do along it."""
    found: dict[tuple[str, str, str], ColumnEdge] = {}
    for edge in edges:
        key = edge.target, edge.kind, edge.source
        if (known := found.setdefault(key, edge)) != edge:
            found[key] = replace(
                known,
                subtypes=tuple(dict.fromkeys(known.subtypes + edge.subtypes)),
                masking=known.masking and edge.masking,
                expression=known.expression or edge.expression,
                operators=tuple(sorted({*known.operators, *edge.operators})),
            )
    return [found[key] for key in sorted(found)]
