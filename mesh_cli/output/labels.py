"""How names, edges, counts and times are spelled."""

from datetime import datetime

from rich.text import Text

from lineage_mesh.model.answers import Edge, JobRef, Node, Ref
from mesh_cli.output.terminal import joined, styled


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def time_label(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC" if moment else ""


def duration_label(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.1f} s"


def place_label(ref: Ref | JobRef) -> Text:
    return joined([styled(ref.region, "green"), styled(ref.namespace, "dim")], " ")


def ref_label(ref: Ref) -> Text:
    column = None if ref.column is None else styled(ref.column, "bold cyan")
    return joined([joined([styled(ref.name, "bold"), column], "."), place_label(ref)], "  ")


def alias_label(ref: Ref) -> Text | None:
    """The asset's other names, where they read differently."""
    names = sorted({alias.name for alias in ref.aliases} - {ref.name})
    return styled(f"also {', '.join(names)}", "dim") if names else None


def node_marks(node: Node) -> Text:
    global_name = node.global_name and mark(f"global {node.global_name}", "blue")
    return joined([global_name, *_warnings(possible=node.possible, dropped=node.dropped)], " ")


def edge_label(edge: Edge) -> Text:
    """Says how the data moves, which job moves it, and by what expression."""
    job = styled(f"by {edge.job.name}", "dim") if edge.job and not edge.count else None
    job = styled("added by an operator", "dim") if edge.reported_by == "operator" else job
    how = joined([styled(edge_kind(edge), "dim"), job], " ")
    return joined([joined([how, expression_label(edge)], ": "), edge_marks(edge)], "  ")


def edge_kind(edge: Edge) -> str:
    subtypes = ", ".join(edge.subtypes)
    if not subtypes:
        return edge.kind
    return subtypes if edge.kind == "direct" else f"{edge.kind} ({subtypes})"


def expression_label(edge: Edge) -> Text:
    return styled(" ".join((edge.expression or "").split()), "italic")


def edge_marks(edge: Edge) -> Text:
    crossing = f"{edge.source.region} -> {edge.target.region}"
    return joined(
        [
            styled(f"{counted(edge.count, 'span')}, last {time_label(edge.last_seen)}", "dim")
            if edge.count
            else None,
            mark(crossing, "bold magenta") if edge.crosses_regions else None,
            mark("masked", "blue") if edge.masking else None,
            *_warnings(possible=edge.possible, provisional=edge.provisional, stale=edge.stale),
        ],
        " ",
    )


def mark(text: str, style: str = "yellow") -> Text:
    return styled(f"[{text}]", style)


def more_label(number: int, advice: str = "use --format json") -> Text:
    return styled(f"{number:,} more; {advice}", "yellow")


def _warnings(**flags: bool) -> list[Text]:
    return [mark(name) for name, raised in flags.items() if raised]
