"""The lineage of a script, for people."""

from lineage_mesh.sql.summary import ColumnEdge, Summary
from mesh_cli.output.terminal import Part, Terminal, styled

_REASONS = {
    "unknown_schema": "columns not known; give --schema",
    "ambiguous_column": "more than one table may have it",
    "unknown_column": "no table is known to have it",
    "column_count": "the numbers of columns differ",
    "opaque": "may read or write other tables",
}


def print_parsed(summary: Summary) -> None:
    terminal = Terminal()
    for verb, names in (("reads", summary.inputs), ("writes", summary.outputs), ("drops", summary.dropped)):
        for name in names:
            asset = summary.physical.get(name)
            place = styled(f"  ({asset.namespace} {asset.name})", "dim") if asset else None
            terminal.line(styled(f"{verb:<7}", "dim"), name, place)
    if not (summary.inputs or summary.outputs or summary.dropped):
        terminal.line("No table is read or written.")
    for heading, edges in (("Columns", summary.columns), ("Selected", summary.selected)):
        if edges:
            terminal.heading(heading)
            terminal.table(("target", "source", "how", "expression"), map(_row, edges))
    if summary.unresolved:
        terminal.heading("Unresolved")
        rows = (
            (str(each.line), each.target, each.subject, _REASONS.get(each.reason, each.reason))
            for each in summary.unresolved
        )
        terminal.table(("line", "target", "what", "why"), rows)
    for failure in summary.errors:
        Terminal(stderr=True).line(styled("Error: ", "bold red"), f"line {failure.line}: {failure.message}")


def _row(edge: ColumnEdge) -> tuple[Part, ...]:
    how = ", ".join((*edge.subtypes, *["masked"] * edge.masking))
    style = "" if edge.kind == "direct" else "dim"
    return tuple(styled(cell, style) for cell in (edge.target or "(rows)", edge.source, how, edge.expression))
