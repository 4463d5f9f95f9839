"""Graphs as streams of chunks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from lineage_mesh.model.arrays import Ints, concatenate
from lineage_mesh.model.subgraph import Subgraph
from lineage_mesh.v1.graph_pb2 import ColumnSlice, GraphChunk
from lineage_mesh.wire.messages import to_message

# A chunk ends once it passes this, so it stays under twice as much; gRPC's default limit is 4 MiB.
_CHUNK_BYTES = 1 << 20
_ARRAYS = [each.name for each in fields(Subgraph)]


def column_chunks(graph: Subgraph) -> Iterator[GraphChunk]:
    chunk, size = GraphChunk(), 0
    for name in _ARRAYS:
        values = getattr(graph, name)
        add = _add_texts if isinstance(values, list) else _add_integers
        start = 0
        while start < len(values):
            start, added = add(chunk.slices.add(name=name), values, start)
            size += added
            if size >= _CHUNK_BYTES:
                yield chunk
                chunk, size = GraphChunk(), 0
    chunk.last = True
    yield chunk


def _add_integers(piece: ColumnSlice, values: Any, start: int) -> tuple[int, int]:
    part = values[start : start + _CHUNK_BYTES // values.itemsize]
    piece.width = values.itemsize
    piece.integers = part.astype(f"<i{values.itemsize}", copy=False).tobytes()
    return start + len(part), part.nbytes


def _add_texts(piece: ColumnSlice, values: Any, start: int) -> tuple[int, int]:
    part = values[start : start + 8192]
    # A character takes at most four bytes.
    while (size := 4 * (sum(map(len, part)) + len(part))) > _CHUNK_BYTES and len(part) > 1:
        part = part[: len(part) // 2]
    piece.texts.extend(part)
    return start + len(part), size


def row_chunks(graph: Subgraph, *, with_nodes: bool = True) -> Iterator[GraphChunk]:
    chunk, size = GraphChunk(), 0
    tables: list[tuple[str, Iterable[object]]] = [("nodes", graph.nodes if with_nodes else ())]
    for name, rows in [*tables, ("edges", graph.edges)]:
        for row in rows:
            size += to_message(row, getattr(chunk, name).add()).ByteSize()
            if size >= _CHUNK_BYTES // 8:
                yield chunk
                chunk, size = GraphChunk(), 0
    if size:
        yield chunk


def read_graphs(chunks: Iterable[GraphChunk]) -> Iterator[Subgraph]:
    """The reverse of `column_chunks`, for any number of graphs in a row."""
    integers: dict[str, list[Ints]] = defaultdict(list)
    texts: dict[str, list[str]] = defaultdict(list)
    for chunk in chunks:
        for piece in chunk.slices:
            if piece.width:
                integers[piece.name].append(np.frombuffer(piece.integers, f"<i{piece.width}"))
            else:
                texts[piece.name].extend(piece.texts[:])
        if chunk.last:
            arrays: dict[str, Any] = {name: concatenate(integers.pop(name)) for name in list(integers)}
            arrays.update(texts)
            texts.clear()
            yield Subgraph(**{name: arrays[name] for name in _ARRAYS if name in arrays})
