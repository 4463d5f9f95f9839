"""Impact reports, search results and edges as tables."""

import heapq
from itertools import count

from lineage_mesh.client import EdgeStream
from lineage_mesh.model.answers import Edge, Impact, Ref, SearchResults
from mesh_cli.output.footer import print_footer
from mesh_cli.output.labels import (
    alias_label,
    counted,
    edge_kind,
    edge_marks,
    expression_label,
    mark,
    more_label,
    node_marks,
    ref_label,
)
from mesh_cli.output.terminal import Terminal, joined, styled


def print_impact(report: Impact) -> None:
    terminal, counts = Terminal(), report.counts
    totals = [counted(counts.assets, "asset"), counted(counts.columns, "column"), counted(counts.jobs, "job")]
    terminal.line(styled(f"Reaches {totals[0]}, {totals[1]} and {totals[2]}.", "bold"))
    if counts.assets_by_region:
        regions = (f"{region} {number:,}" for region, number in sorted(counts.assets_by_region.items()))
        terminal.line(f"Assets by region: {', '.join(regions)}.")
    if counts.possible_assets:
        terminal.line(
            f"Only possibly, for lack of column lineage: {counted(counts.possible_assets, 'asset')}."
        )
    if report.assets:
        terminal.line()
    terminal.table(
        ("DEPTH", "NAME", "KIND", "REGION", "NAMESPACE", "NOTES"),
        (
            (
                str(node.depth),
                styled(node.name, "bold"),
                node.kind,
                node.region,
                node.namespace,
                joined([alias_label(node), node_marks(node)], " "),
            )
            for node in report.assets
        ),
    )
    if report.next_offset is not None:
        terminal.line(more_label(counts.assets - report.next_offset, f"use --offset {report.next_offset}"))
    print_footer(terminal, report)


def print_matches(results: SearchResults, offset: int) -> None:
    terminal = Terminal()
    if not results.total:
        terminal.line("Nothing matches.")
    terminal.table(
        ("NAME", "KIND", "REGION", "NAMESPACE", "NOTES"),
        (
            (
                styled(match.name, "bold"),
                match.kind,
                match.region,
                match.namespace,
                joined(
                    [alias_label(match), match.global_name and mark(f"global {match.global_name}", "blue")],
                    " ",
                ),
            )
            for match in results.results
        ),
    )
    seen = offset + len(results.results)
    if seen < results.total:
        terminal.line(more_label(results.total - seen, f"use --offset {seen}"))
    print_footer(terminal, results, f"{counted(results.total, 'result')}.")


def print_edges(stream: EdgeStream, limit: int) -> None:
    terminal, counter = Terminal(), count()
    first = heapq.nsmallest(limit, (edge for edge, _ in zip(stream, counter, strict=False)), key=_edge_order)
    total = next(counter)
    terminal.table(
        ("SOURCE", "TARGET", "KIND", "JOB", "OPERATORS", "EXPRESSION", "NOTES"),
        (
            (
                ref_label(edge.source),
                ref_label(edge.target),
                edge_kind(edge),
                edge.job.name if edge.job else None,
                " ".join(edge.operators),
                expression_label(edge),
                edge_marks(edge),
            )
            for edge in first
        ),
    )
    if total > limit:
        terminal.line(more_label(total - limit))
    print_footer(terminal, stream, f"{counted(total, 'edge')}.")


def _edge_order(edge: Edge) -> tuple[object, ...]:
    return _ref_order(edge.source), _ref_order(edge.target), edge.kind, str(edge.job), edge.expression or ""


def _ref_order(ref: Ref) -> tuple[str, ...]:
    return ref.name, ref.region, ref.namespace, ref.column or ""
