"""A binding is the set of edges that a writer gave an output. Each distinct one is stored once."""

import sqlite3
import struct
from array import array
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

import msgspec
import numpy as np

from lineage_mesh.model.arrays import Growing, Ints
from lineage_mesh.model.edges import Shape, vertex
from lineage_mesh.model.facts import (
    Derivation,
    Doubt,
    Source,
    decode,
    digest,
    encode,
    short_hash,
)
from lineage_mesh.store.fold.assets import READ_UNMAPPED, WRITTEN_UNMAPPED, Assets
from lineage_mesh.store.fold.contents import Contents
from lineage_mesh.store.fold.dictionaries import SOURCES, ColumnNames, Labels, Writers
from lineage_mesh.store.fold.edge_set import EdgeSet, Row
from lineage_mesh.store.sqlite import insert_rows

UNMAPPED = 1  # the run said nothing of columns
SCHEMA_UNKNOWN = 2  # the output may have columns that its column lineage leaves out
EXACT = 4  # read from the code, so a column that it gives no edge is none of its making
DOUBTED = 8  # part of the code could not be resolved
SOURCES_IN_DOUBT = 16  # ... and may hide sources
EMPTY = 32  # it has no edge, and only ends those before it

_BATCH_BYTES = 4 << 20
_decode_recipe = msgspec.msgpack.Decoder(tuple[tuple[int, ...], tuple[bytes, ...]]).decode


class EdgeBatch(NamedTuple):
    """The edges of consecutive bindings."""

    source: Ints  # vertices
    target: Ints
    label: Ints
    binding: Ints
    next_binding: int


class Bindings:
    def __init__(
        self,
        db: sqlite3.Connection,
        contents: Contents,
        assets: Assets,
        columns: ColumnNames,
        labels: Labels,
        writers: Writers,
    ) -> None:
        self._db = db
        self._contents = contents
        self._assets = assets
        self._columns = columns
        self._labels = labels
        self._writers = writers
        self.writer = Growing(np.int32)
        self.output = Growing(np.int32)
        self.traits = Growing(np.int8)
        # With the writer and output: of the run's inputs, and of those and all that derivations cite.
        self.inputs_hash = Growing(np.int64)
        self.sources_hash = Growing(np.int64)
        self._arrays = (self.writer, self.output, self.traits, self.inputs_hash, self.sources_hash)
        rows = db.execute(
            "SELECT writer, output, traits, inputs_hash, sources_hash FROM bindings ORDER BY id"
        )
        for values, loaded in zip(self._arrays, np.fromiter(rows, (np.int64, 5)).T, strict=True):
            values.extend(loaded)
        self.endpoint_edges = Growing(np.int32)  # fours: binding, source asset, output, label
        self.endpoint_edges.extend(list(chain.from_iterable(db.execute("SELECT * FROM endpoint_edges"))))

    def __len__(self) -> int:
        return len(self.output)

    def intern(
        self, writer: int, output: int, inputs: tuple[int, ...], derivations: tuple[bytes, ...]
    ) -> int:
        key = binding_key(writer, output, inputs, derivations)
        if (known := self._find(writer, key)) is not None:
            return known
        region = self._writers.key(writer)[0]
        emitted = SOURCES[self._writers.source[writer]] == Source.EMITTER
        edges = EdgeSet(self._labels, self._columns, inputs, emitted, self._assets.is_endpoint)
        parts = [self._contents.derivation(region, content_id) for content_id in derivations]
        for derivation in sorted(parts, key=lambda part: part.exact):
            edges.add(derivation, [self._contents.asset_id(region, name) for name in derivation.sources])
        traits = _traits(parts, emitted)
        hashes = (short_hash((writer, output, assets), 8) for assets in (inputs, edges.sources))
        rows = edges.finish(into_endpoint=self._assets.is_endpoint(output))
        if edges.is_partial or edges.has_influences:
            self._mark(output, WRITTEN_UNMAPPED)
        for source in edges.sources if traits & SCHEMA_UNKNOWN or edges.is_partial else ():
            self._mark(source, READ_UNMAPPED)
        if any(map(self._assets.is_endpoint, {output, *edges.sources, *edges.callees})):
            self._note_endpoint_edges(output, rows)
        return self._add(
            key, (writer, output, traits | EMPTY * (not rows), *hashes), (inputs, derivations), rows
        )

    def intern_edge(self, writer: int, output: int, row: Row) -> int:
        """A binding of one edge, to or from an endpoint."""
        key = digest(encode((output, row)))
        if (known := self._find(writer, key)) is not None:
            return known
        shape = self._labels.all[row[3]].shape
        if shape in (Shape.INFLUENCE, Shape.BLIND):
            self._mark(output, WRITTEN_UNMAPPED)
        if shape == Shape.BLIND:
            self._mark(row[0], READ_UNMAPPED)
        self._note_endpoint_edges(output, [row])
        return self._add(key, (writer, output, EXACT, 0, 0), ((), ()), [row])

    def _find(self, writer: int, key: bytes) -> int | None:
        query = "SELECT id FROM bindings WHERE writer = ? AND hash = ?"
        row = self._db.execute(query, (writer, key)).fetchone()
        return None if row is None else int(row[0])

    def _add(self, key: bytes, summary: tuple[int, ...], recipe: object, rows: Collection[Row]) -> int:
        binding, packed = len(self), struct.pack(f"{4 * len(rows)}i", *chain.from_iterable(rows))
        row = (binding, key, *summary, encode(recipe), packed)
        self._db.execute("INSERT INTO bindings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        for values, value in zip(self._arrays, summary, strict=True):
            values.append(value)
        return binding

    def _mark(self, asset: int, flag: int) -> None:
        if not self._assets.flags[asset] & flag:
            self._assets.update(asset, flags=self._assets.flags[asset] | flag)

    def _note_endpoint_edges(self, output: int, rows: Collection[Row]) -> None:
        """Of the binding that is about to be added."""
        ends = {(len(self), source, output, label) for source, _, _, label in rows}
        insert_rows(self._db, "INSERT INTO endpoint_edges", list(ends))
        self.endpoint_edges.extend(list(chain.from_iterable(ends)))

    def moved(self, binding: int, output: int) -> int:
        """The same edges, into the new name of a renamed asset."""
        (recipe,) = self._db.execute("SELECT recipe FROM bindings WHERE id = ?", (binding,)).fetchone()
        spellings = self._assets.column_spellings.get(self.output[binding], b"")
        self._assets.spell_columns(output, array("i", spellings))
        return self.intern(self.writer[binding], output, *_decode_recipe(recipe))

    def edges_from(self, first: int) -> Iterator[EdgeBatch]:
        """The edges of all bindings from `first` on. For the fold's thread."""
        if first >= len(self):
            return
        blobs: list[bytes] = []
        size = 0
        for (blob,) in self._db.execute("SELECT edges FROM bindings WHERE id >= ? ORDER BY id", (first,)):
            blobs.append(blob)
            size += len(blob)
            if size >= _BATCH_BYTES or first + len(blobs) == len(self):
                yield self._unpack(first, blobs)
                first, blobs, size = first + len(blobs), [], 0

    def edges_of(self, db: sqlite3.Connection, binding: int) -> EdgeBatch:
        """The edges of one published binding. For another thread, with its own connection."""
        (blob,) = db.execute("SELECT edges FROM bindings WHERE id = ?", (binding,)).fetchone()
        return self._unpack(binding, [blob])

    def doubts_of(self, db: sqlite3.Connection, binding: int) -> Iterator[Doubt]:
        """Of one published binding. For another thread, with its own connection."""
        (recipe,) = db.execute("SELECT recipe FROM bindings WHERE id = ?", (binding,)).fetchone()
        for content_id in _decode_recipe(recipe)[1]:
            (body,) = db.execute("SELECT body FROM contents WHERE hash = ?", (content_id,)).fetchone()
            derivation = decode(body)
            assert isinstance(derivation, Derivation)
            yield from derivation.doubts

    def _unpack(self, first: int, blobs: list[bytes]) -> EdgeBatch:
        source, source_column, target_column, label = (
            np.frombuffer(b"".join(blobs), np.int32).reshape(-1, 4).T
        )
        stop = first + len(blobs)
        binding = np.repeat(np.arange(first, stop, dtype=np.int32), [len(blob) // 16 for blob in blobs])
        target = vertex(self.output.values.take(binding), target_column)
        return EdgeBatch(vertex(source, source_column), target, label, binding, stop)


def binding_key(writer: int, output: int, inputs: tuple[int, ...], derivations: tuple[bytes, ...]) -> bytes:
    return digest(encode((writer, output, inputs, derivations)))


def _traits(derivations: list[Derivation], emitted: bool) -> int:
    exact = [each for each in derivations if each.exact]
    traits = SCHEMA_UNKNOWN if any(each.schema_unknown for each in exact or derivations) else 0
    if exact and not traits:
        traits = EXACT
    # SQL of an emitter's that yields no column leaves the run as silent on columns as it was.
    if all(emitted and each.exact and not each.columns for each in derivations):
        traits |= UNMAPPED
    for doubt in (doubt for each in derivations for doubt in each.doubts):
        traits |= DOUBTED | SOURCES_IN_DOUBT * doubt.hides_tables
    return traits
