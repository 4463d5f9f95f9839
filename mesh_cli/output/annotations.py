"""What `annotate` has done, and what has been said."""

from rich.text import Text

from lineage_mesh.model.annotations import Annotated, Annotation, AnnotationList, Kind, Named
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, time_label
from mesh_cli.output.terminal import Terminal, joined, styled

_OUTCOMES = ("added", "changed", "undone", "unchanged")
_STYLES = {"add": "green", "change": "yellow", "undo": "red"}


def print_annotated(done: Annotated, offset: int) -> None:
    terminal = Terminal()
    rows = (
        (
            styled(it.action, _STYLES[it.action]),
            styled(it.id, "dim"),
            _subject(it.annotation),
            joined(
                [statement(it.annotation), _was(it.previous, it.annotation) if it.action == "change" else ""]
            ),
            styled(it.remark, "yellow"),
        )
        for it in done.changes
    )
    terminal.table(("", "ID", "OF", "ANNOTATION", "REMARK"), rows)
    _print_rest(terminal, done.added + done.changed + done.undone, offset + len(done.changes), "Changes")
    counts = ", ".join(f"{getattr(done, it):,} {it}" for it in _OUTCOMES) + "."
    print_footer(
        terminal, done, f"Dry run, nothing is recorded. Would be: {counts}" if done.dry_run else counts
    )


def print_annotations(found: AnnotationList, offset: int) -> None:
    terminal = Terminal()
    rows = (
        (
            styled(it.id, "dim"),
            styled("" if it.state == "active" else it.state, "yellow"),
            _subject(it.annotation),
            statement(it.annotation),
            f"{it.author} ({it.recorded_by})",
            time_label(it.recorded),
            time_label(it.annotation.since) if it.annotation.since else "",
            it.group,
            it.annotation.reason,
            styled(it.remark, "yellow"),
        )
        for it in found.annotations
    )
    terminal.table(("ID", "STATE", "OF", "ANNOTATION", "BY", "WHEN", "SINCE", "GROUP", "WHY", "REMARK"), rows)
    _print_rest(terminal, found.total, offset + len(found.annotations), "Annotations")
    print_footer(terminal, found, f"{counted(found.total, 'annotation')}.")


def _print_rest(terminal: Terminal, total: int, shown: int, what: str) -> None:
    if shown < total:
        terminal.line(styled(f"{what} not listed: {total - shown:,}. See --limit and --offset.", "dim"))


def _was(previous: Annotation | None, new: Annotation) -> str:
    return f" (was: {statement(previous)})" if previous and statement(previous) != statement(new) else ""


def _subject(said: Annotation) -> Text:
    named = said.subject
    if named is None:
        return styled(f"all in {said.region}" if said.region else "all", "dim")
    return joined(
        ["" if said.asset else "job", _name(named), styled(f"({named.region or 'global'})", "dim")], " "
    )


def _name(named: Named) -> str:
    return f"{named.name}.{named.column}" if named.column else named.name


def statement(said: Annotation) -> str:
    """What it says of its subject."""
    tag = f"{said.tag}={said.value}" if said.value not in ("", "true") else said.tag
    other = said.source or said.successor
    name = f"{_name(other)} ({other.region or 'global'})" if other else ""
    by_job = said.job and said.asset and f"by {said.job.name}"
    parts: tuple[object, ...]
    match said.kind:
        case Kind.OWNER:
            parts = ("owner", ", ".join(said.owners))
        case Kind.TAG | Kind.UNTAG:
            parts = (said.kind, tag)
        case Kind.SLA:
            deadline = said.deadline and f"by {said.deadline} {said.timezone or 'UTC'}"
            parts = ("sla", deadline, ",".join(said.days), said.max_age and f"at most {said.max_age} old")
        case Kind.WAIVER:
            parts = ("waived until", said.expires and time_label(said.expires), name and f"for {name}")
        case Kind.MASKING:
            parts = (
                "masking approved",
                said.function and f"with {said.function}",
                by_job,
                tag and f"for {tag}",
            )
        case Kind.BLOCK:
            parts = ("blocks", tag or "all tags")
        case Kind.POLICY:
            parts = (tag, "only in", ", ".join(said.allowed_regions))
        case Kind.DEPRECATE:
            parts = ("deprecated", name and f"for {name}")
        case Kind.RETIRE:
            parts = ("retired",)
        case Kind.EXPECT:
            parts = ("expected", said.every and f"every {said.every}", said.engine and f"on {said.engine}")
        case Kind.ADD_EDGE:
            parts = ("indirect edge from" if said.indirect else "edge from", name)
        case Kind.REMOVE_EDGE:
            parts = ("no edge from", name, by_job)
    return " ".join(str(part) for part in parts if part)
