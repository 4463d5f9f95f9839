"""What feeds each output of an OpenLineage event. Column edges become JSON with no Python code for each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from lineage_mesh.analysis.export.event_facets import Json
from lineage_mesh.model.arrays import Flags, Ints, distinct
from lineage_mesh.model.edges import CALL_KINDS, INDIRECT, REPLICATION, RESPONSE
from lineage_mesh.model.subgraph import SUBTYPE_SEPARATOR, Subgraph
from lineage_mesh.store.precedence import give_way

_BATCH_EDGES = 1 << 15
_SUBTYPES = {"group": "GROUP_BY", "condition": "CONDITIONAL"}
_TYPES = ("DIRECT", "INDIRECT", "CALL")  # the first that a table's column edges have is its own
_IMPLIED = [[{"type": name}] for name in _TYPES]
_COMMA, _BETWEEN_FIELDS = np.array([b","], object), b"]},"
_encode = msgspec.json.Encoder().encode


class Output(msgspec.Struct, gc=False):
    """How one event makes one asset. Bytes are the JSON between a pair of brackets or braces."""

    event: int
    asset: int
    columns: Ints  # those that have an input, with repeats
    tables: dict[int, list[Json]] = {}  # by source asset: the transformations
    fields: bytes = b""
    influences: bytes = b""
    # As the `lineage` facet has them. Only it can say that an endpoint, which has no columns, fills one.
    entry_fields: bytes = b""
    entry_influences: bytes = b""


class _Edges(NamedTuple):
    """A column is -1 at an asset as a whole."""

    output: Ints
    into: Ints
    source: Ints
    column: Ints
    label: Ints

    def where(self, chosen: Ints | Flags) -> "_Edges":
        return _Edges(*(part[chosen] for part in self))

    def in_order(self) -> "_Edges":
        """Each once: a job's emitter and our parser may give the same."""
        edges = self.where(np.lexsort(self[::-1]))
        return edges.where(_changes(*edges))


class _Style(NamedTuple):
    """How a facet spells the inputs of columns. Arrays are by column; an ending's last is for none."""

    openings: Ints
    endings: Ints


class Inputs:
    def __init__(self, graph: Subgraph, names: Sequence[tuple[str, str]]) -> None:
        self._graph = graph
        labels = graph.label_kind, graph.label_subtypes, graph.label_masking.tolist(), graph.label_expression
        self._steps = list(map(_transformations, *labels))
        self._types = np.array([_TYPES.index(steps[0]["type"]) for steps in self._steps], np.int8)
        self._encoded_steps = _pieces(map(_encode, self._steps))
        self._sources = _pieces(
            b'{"namespace":%s,"name":%s,"transformations":' % (_encode(namespace), _encode(name))
            for namespace, name in names
        )
        self._plain = self._style(b"inputFields", b"}")
        # What a caller calls is part of how it is made, whichever way the data flows.
        turned = np.array([it in CALL_KINDS and it != RESPONSE for it in graph.label_kind], bool)
        ends = graph.edge_source, graph.edge_target
        if turned.any():
            turned = turned.take(graph.edge_label)
            ends = np.where(turned, *ends[::-1]), np.where(turned, *ends)
        self._from, self._to = ends
        self.targets = graph.node_asset.take(self._to)  # by edge

    @cached_property
    def _typed(self) -> _Style:
        return self._style(b"inputs", b',"type":"DATASET"}')

    def _style(self, key: bytes, ending: bytes) -> _Style:
        columns = list(map(_encode, self._graph.column_names))
        return _Style(
            _pieces(b'%s%s:{"%s":[' % (_BETWEEN_FIELDS, column, key) for column in columns),
            _pieces([*(b',"field":' + column + ending for column in columns), ending]),
        )

    def outputs(self, events: Ints) -> Iterator[Output]:
        """In order of event. `events` has each edge's."""
        keys = events.astype(np.int64) << 32 | self.targets
        order = keys.argsort(kind="stable")
        keys, start = keys.take(order), 0
        while start < len(keys):
            give_way()
            stop = int(keys.searchsorted(keys[min(start + _BATCH_EDGES, len(keys)) - 1], "right"))
            yield from self._batch(keys[start:stop], order[start:stop])
            start = stop

    def _batch(self, keys: Ints, rows: Ints) -> list[Output]:
        graph, firsts = self._graph, _changes(keys)
        sources = self._from.take(rows)
        edges = _Edges(
            firsts.cumsum() - 1,
            graph.node_column.take(self._to.take(rows)),
            graph.node_asset.take(sources),
            graph.node_column.take(sources),
            graph.edge_label.take(rows),
        )
        is_vague = (graph.edge_possible.take(rows) > 0) | ((edges.into < 0) & (edges.column < 0))
        vague, edges = edges.where(is_vague), edges.where(~is_vague).in_order()
        bounds = edges.output.searchsorted(np.arange(firsts.sum() + 1)).tolist()
        made = [
            Output(key >> 32, key & 0xFFFFFFFF, edges.into[start:stop])
            for key, (start, stop) in zip(keys[firsts].tolist(), pairwise(bounds), strict=True)
        ]
        self._add_tables(made, vague, edges)
        for output, text in self._fields(edges.where((edges.into >= 0) & (edges.column >= 0)), self._plain):
            made[output].fields = text
        for output, text in self._influences(edges.where(edges.into < 0), self._plain):
            made[output].influences = text
        if len(fed_by_endpoints := edges.output[edges.column < 0]):
            edges = edges.where(np.isin(edges.output, fed_by_endpoints))
            for output, text in self._fields(edges.where(edges.into >= 0), self._typed):
                made[output].entry_fields = text
            for output, text in self._influences(edges.where(edges.into < 0), self._typed):
                made[output].entry_influences = text
        return made

    def _add_tables(self, made: list[Output], vague: _Edges, exact: _Edges) -> None:
        for output, _, source, _, label in zip(*(part.tolist() for part in vague), strict=True):
            known = made[output].tables.setdefault(source, [])
            known += [step for step in self._steps[label] if step not in known]
        implied = (exact.output << 32 | exact.source) << 2 | self._types.take(exact.label)
        for key in distinct(implied).tolist():
            made[key >> 34].tables.setdefault(key >> 2 & 0xFFFFFFFF, _IMPLIED[key & 3])

    def _fields(self, edges: _Edges, style: _Style) -> Iterator[tuple[int, bytes]]:
        leads = np.where(_changes(edges.output, edges.into), style.openings.take(edges.into), _COMMA)
        for output, text in self._joined(edges, leads, style):
            yield output, text.removeprefix(_BETWEEN_FIELDS) + b"]}"

    def _influences(self, edges: _Edges, style: _Style) -> Iterator[tuple[int, bytes]]:
        return ((output, text[1:]) for output, text in self._joined(edges, _COMMA, style))

    def _joined(self, edges: _Edges, leads: Ints, style: _Style) -> Iterator[tuple[int, bytes]]:
        cells = np.empty((len(edges.output), 4), object)
        cells[:, 0] = leads
        cells[:, 1] = self._sources.take(edges.source)
        cells[:, 2] = self._encoded_steps.take(edges.label)
        cells[:, 3] = style.endings.take(edges.column)
        pieces, starts = cells.ravel().tolist(), np.flatnonzero(_changes(edges.output))
        bounds = pairwise([*(4 * starts).tolist(), len(pieces)])
        for output, (start, stop) in zip(edges.output.take(starts).tolist(), bounds, strict=True):
            yield output, b"".join(pieces[start:stop])


def _pieces(texts: Iterable[bytes]) -> Ints:
    return np.array(list(texts), object)


def _transformations(kind: str, subtypes: str, masking: int, expression: str) -> list[Json]:
    kind_name = "CALL" if kind in CALL_KINDS else "INDIRECT" if kind == INDIRECT else "DIRECT"
    step = {"type": kind_name, "masking": bool(masking)} | ({"description": expression} if expression else {})
    listed = [kind] if kind == REPLICATION else filter(None, subtypes.split(SUBTYPE_SEPARATOR))
    return [step | {"subtype": _SUBTYPES.get(it) or it.upper()} for it in listed] or [step]


def _changes(*keys: Ints) -> Flags:
    """Where a row differs from the one before."""
    changed = np.zeros(len(keys[0]), bool)
    changed[:1] = True
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return changed
