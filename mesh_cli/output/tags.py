"""The tags in use, and where they go."""

from rich.text import Text

from lineage_mesh.model.tags import Finding, TagFinding, TagList, TagTrace
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import counted, mark, more_label, ref_label
from mesh_cli.output.paths import path_label
from mesh_cli.output.terminal import Terminal, joined, styled

_HEADINGS = {
    Finding.SOURCE: "Tagged",
    Finding.COPY: "Copied or derived",
    Finding.POSSIBLE: "Possibly, for lack of column lineage",
    Finding.FILTER: "Only filtered or joined by it",
    Finding.STOPPED: "Stopped",
    Finding.CROSSING: "Crossings between regions",
    Finding.UNDERCLASSED: "Classed below the source",
    Finding.OUT_OF_REGION: "Outside the allowed regions",
}


def print_tags(listed: TagList) -> None:
    terminal = Terminal()
    terminal.table(
        ("TAG", "VALUE", "ASSETS", "COLUMNS", "LEVEL"),
        ((it.tag, it.value, f"{it.assets:,}", f"{it.columns:,}", it.level) for it in listed.tags),
    )
    if listed.next_offset is not None:
        terminal.line(more_label(listed.total - listed.next_offset, f"use --offset {listed.next_offset}"))
    print_footer(terminal, listed, f"{counted(listed.total, 'tag')}.")


def print_trace(trace: TagTrace, offset: int) -> None:
    terminal = Terminal()
    counts = {finding: trace.counts[finding] for finding in Finding if finding in trace.counts}
    terminal.line(
        styled(", ".join(f"{it.replace('_', ' ')} {count:,}" for it, count in counts.items()), "bold")
    )
    for finding in filter(counts.get, counts):
        terminal.heading(f"{_HEADINGS[finding]}: {counts[finding]:,}")
        page = [each for each in trace.findings if each.finding == finding]
        for each in page:
            terminal.line("  ", joined([ref_label(each.asset), _remarks(each)], "  "))
            if each.path:
                terminal.line("    ", path_label(each.path))
        if (seen := offset + len(page)) < counts[finding]:
            terminal.line("  ", more_label(counts[finding] - seen, f"use --only {finding} --offset {seen}"))
    print_footer(terminal, trace)


def _remarks(found: TagFinding) -> Text:
    tag = found.tag if found.value in (None, "", "true") else f"{found.tag}={found.value}"
    remarks = [mark(tag, "blue"), None if found.kind == "table" else styled(found.kind, "dim")]
    if found.possible and found.finding != Finding.POSSIBLE:
        remarks.append(mark("possible"))
    if found.finding == Finding.STOPPED:
        remarks.append(styled(f"by {found.stopped_by} {found.annotation}"))
    elif found.finding == Finding.CROSSING:
        remarks.append(mark(f"{found.path[-1].source.region} -> {found.asset.region}", "bold magenta"))
    elif found.finding == Finding.UNDERCLASSED:
        remarks.append(styled(f"{found.level}, from {found.source_level}", "red"))
    elif found.finding == Finding.COPY and any(edge.masking for edge in found.path):
        remarks.append(mark("masked, not approved"))
    if found.allowed_regions and found.finding in (Finding.CROSSING, Finding.OUT_OF_REGION):
        remarks.append(styled(f"allowed only in {', '.join(found.allowed_regions)}", "red"))
    if found.owners:
        remarks.append(styled(f"owner {', '.join(owner.name for owner in found.owners)}", "dim"))
    return joined(remarks, " ")
