"""Edges as a table. Each run of columns is encoded once for each asset, label or job, not for each edge."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import pick
from lineage_mesh.model.arrays import Ints, renumber
from lineage_mesh.model.exports import ExportHead
from lineage_mesh.model.facts import Source
from lineage_mesh.model.requests import Direction
from lineage_mesh.model.subgraph import OPERATOR_SEPARATOR, SUBTYPE_SEPARATOR, Subgraph
from lineage_mesh.model.times import to_datetime
from lineage_mesh.store.precedence import give_way

_BATCH_BYTES = 1_000_000
_MEASURED_ROWS = 1 << 16


class Sort(Enum):
    TEXT = auto()
    TEXTS = auto()
    FLAG = auto()
    NUMBER = auto()
    TIME = auto()


class Column(NamedTuple):
    name: str
    sort: Sort
    values: Sequence[Any]  # None is an empty cell


class Group(NamedTuple):
    """Neighbouring columns. Edge `n` has the values at `picks[n]`."""

    picks: Ints
    columns: list[Column]


class Table(NamedTuple):
    source: Group
    source_column: Group
    target: Group
    target_column: Group
    label: Group
    job: Group
    run: Group
    reporter: Group
    marks: Group


def table_of(graph: Subgraph, head: ExportHead) -> Table:
    source, target = graph.node_asset.take(graph.edge_source), graph.node_asset.take(graph.edge_target)
    regions, namespaces = (
        pick(graph.place_region, graph.asset_place),
        pick(graph.place_namespace, graph.asset_place),
    )
    columns = [*graph.column_names, None]

    def end(which: str, assets: Ints, nodes: Ints) -> tuple[Group, Group]:
        index = graph.node_column.take(nodes).astype(np.int32) % len(columns)
        return (
            Group(assets, _names(which, regions, namespaces, graph.asset_name)),
            Group(index, [Column(f"{which}_column", Sort.TEXT, columns)]),
        )

    region = np.unique(np.array(graph.place_region, object), return_inverse=True)[1].astype(np.int32)
    region = region.take(graph.asset_place)
    return Table(
        *end("source", source, graph.edge_source),
        *end("target", target, graph.edge_target),
        _labels(graph),
        _jobs(graph),
        _runs(graph),
        _reporters(graph),
        _marks(graph, head, region.take(source) != region.take(target)),
    )


def column_names(head: ExportHead) -> list[str]:
    return [column.name for group in table_of(Subgraph(), head) for column in group.columns]


def _names(which: str, *parts: Sequence[str | None]) -> list[Column]:
    named = zip(("region", "namespace", "name"), parts, strict=True)
    return [Column(f"{which}_{part}", Sort.TEXT, values) for part, values in named]


def _labels(graph: Subgraph) -> Group:
    def lists(texts: list[str], separator: str) -> list[tuple[str, ...]]:
        return [tuple(text.split(separator)) if text else () for text in texts]

    return Group(
        graph.edge_label,
        [
            Column("kind", Sort.TEXT, graph.label_kind),
            Column("subtypes", Sort.TEXTS, lists(graph.label_subtypes, SUBTYPE_SEPARATOR)),
            Column("masking", Sort.FLAG, graph.label_masking.astype(bool).tolist()),
            Column("expression", Sort.TEXT, [text or None for text in graph.label_expression]),
            Column("operators", Sort.TEXTS, lists(graph.label_operators, OPERATOR_SEPARATOR)),
        ],
    )


def _jobs(graph: Subgraph) -> Group:
    places = (pick([*part, None], graph.maker_place) for part in (graph.place_region, graph.place_namespace))
    return Group(graph.edge_maker, _names("job", *places, [job or None for job in graph.maker_job]))


def _runs(graph: Subgraph) -> Group:
    def times(micros: Ints) -> list[object]:
        used, numbers = np.unique(micros, return_inverse=True)
        return pick(list(map(to_datetime, used.tolist())), numbers)

    counts = [count or None for count in graph.maker_count.tolist()] or [None] * len(graph.maker_run)
    return Group(
        graph.edge_maker,
        [
            Column("run", Sort.TEXT, [run or None for run in graph.maker_run]),
            Column("valid_from", Sort.TIME, times(graph.maker_valid_from)),
            Column("valid_to", Sort.TIME, times(graph.maker_valid_to)),
            Column("last_seen", Sort.TIME, times(graph.maker_last_seen)),
            Column("provisional", Sort.FLAG, graph.maker_provisional.astype(bool).tolist()),
            Column("stale", Sort.FLAG, graph.maker_stale.astype(bool).tolist()),
            Column("count", Sort.NUMBER, counts),
        ],
    )


def _reporters(graph: Subgraph) -> Group:
    index = graph.maker_reporter.take(graph.edge_maker)
    index[graph.label_parsed.take(graph.edge_label) > 0] = len(graph.reporters)
    return Group(index, [Column("reported_by", Sort.TEXT, [*graph.reporters, str(Source.PARSER)])])


def _marks(graph: Subgraph, head: ExportHead, crosses: Ints) -> Group:
    direction, depths, depth = head.question.direction, [None], np.zeros(len(crosses), np.int32)
    if direction is not None:
        near = graph.node_depth.take(graph.walked_ends()[direction == Direction.UPSTREAM])
        used, depth = renumber(near, int(near.max(initial=0)) + 1)
        depths = (used + 1).tolist() or [None]
    rows = product(depths, (False, True), (False, True), [head.as_of], [head.complete])
    names = ("depth", "possible", "crosses_regions", "as_of", "complete")
    sorts = (Sort.NUMBER, Sort.FLAG, Sort.FLAG, Sort.TIME, Sort.FLAG)
    index = 4 * depth.astype(np.int32) + 2 * graph.edge_possible + crosses
    return Group(index, list(map(Column, names, sorts, zip(*rows, strict=True))))


class Encoded(NamedTuple):
    """A part of each row. That of edge `n` is `pieces[picks[n]]`."""

    picks: Ints
    pieces: list[bytes]

    def followed_by(self, ending: bytes) -> "Encoded":
        return Encoded(self.picks, [piece + ending for piece in self.pieces])


def encoded(table: Table, cell: Callable[[Sort, Any], bytes]) -> list[Encoded]:
    """For formats whose row is its cells, one after another."""
    done: dict[int, list[bytes]] = {}  # sources and targets share their lists

    def cells(column: Column) -> list[bytes]:
        if id(column.values) not in done:
            give_way()
            known = {value: cell(column.sort, value) for value in set(column.values)}
            done[id(column.values)] = [known[value] for value in column.values]
        return done[id(column.values)]

    return [
        Encoded(group.picks, [b"".join(row) for row in zip(*map(cells, group.columns), strict=True)])
        for group in table
    ]


class Rows:
    """Joins the parts of rows, with no Python code for each."""

    def __init__(self, parts: Sequence[Encoded], opening: bytes = b"", closing: bytes = b"") -> None:
        pieces = [part.pieces for part in parts]
        pieces[0] = [opening + piece for piece in pieces[0]] if opening else pieces[0]
        pieces[-1] = [piece + closing for piece in pieces[-1]] if closing else pieces[-1]
        self._parts = [(part.picks, np.array(some, object)) for part, some in zip(parts, pieces, strict=True)]
        self._count = len(parts[0].picks)
        self._sizes = [np.fromiter(map(len, some), np.int32, len(some)) for some in pieces]

    def __iter__(self) -> Iterator[bytes]:
        return (self.joined(rows) for rows in self.batches())

    def batches(self) -> Iterator[range]:
        """Of about a megabyte each, however long the rows are."""
        for first in range(0, self._count, _MEASURED_ROWS):
            ahead = slice(first, first + _MEASURED_ROWS)
            parts = zip(self._parts, self._sizes, strict=True)
            ends = np.cumsum(sum(sizes.take(picks[ahead]) for (picks, _), sizes in parts))
            starts = first + np.flatnonzero(np.diff(ends // _BATCH_BYTES, prepend=-1))
            yield from map(range, starts.tolist(), [*starts[1:].tolist(), first + len(ends)])

    def joined(self, rows: range) -> bytes:
        cells = np.empty((len(rows), len(self._parts)), object)
        for place, (index, pieces) in enumerate(self._parts):
            cells[:, place] = pieces.take(index[rows.start : rows.stop])
        return b"".join(cells.ravel().tolist())
