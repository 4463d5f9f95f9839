"""A binding is the set of edges that a writer gave an output. Each distinct one is stored once."""

import sqlite3
import struct
from array import array
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import msgspec
import numpy as np

from lineage_mesh.model.arrays import Growing, Ints
from lineage_mesh.model.edges import ASSET, DIRECT, INDIRECT, Label, Shape, vertex
from lineage_mesh.model.facts import (
    ALL_COLUMNS,
    WHOLE,
    Derivation,
    Doubt,
    Source,
    Transform,
    decode,
    digest,
    encode,
    short_hash,
)
from lineage_mesh.store.fold.assets import READ_UNMAPPED, WRITTEN_UNMAPPED, Assets
from lineage_mesh.store.fold.contents import Contents
from lineage_mesh.store.fold.dictionaries import SOURCES, ColumnNames, Labels, Writers

UNMAPPED = 1  # the run said nothing of columns
SCHEMA_UNKNOWN = 2  # the output may have columns that its column lineage leaves out
EXACT = 4  # read from the code, so a column that it gives no edge is none of its making
DOUBTED = 8  # part of the code could not be resolved
SOURCES_IN_DOUBT = 16  # ... and may hide sources

_BATCH_BYTES = 4 << 20
_source_and_transform = itemgetter(0, 3)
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

    def __len__(self) -> int:
        return len(self.output)

    def intern(
        self, writer: int, output: int, inputs: tuple[int, ...], derivations: tuple[bytes, ...]
    ) -> int:
        key = digest(encode((writer, output, inputs, derivations)))
        row = self._db.execute(
            "SELECT id FROM bindings WHERE writer = ? AND hash = ?", (writer, key)
        ).fetchone()
        if row is not None:
            return int(row[0])
        region = self._writers.key(writer)[0]
        emitted = SOURCES[self._writers.source[writer]] == Source.EMITTER
        edges = _EdgeSet(self._labels, self._columns, inputs, emitted)
        parts = [self._contents.derivation(region, content_id) for content_id in derivations]
        for derivation in sorted(parts, key=lambda part: part.exact):
            edges.add(derivation, [self._contents.asset_id(region, name) for name in derivation.sources])
        traits = _traits(parts, emitted)
        hashes = (short_hash((writer, output, assets), 8) for assets in (inputs, edges.sources))
        binding, summary = len(self), (writer, output, traits, *hashes)
        row = (binding, key, *summary, encode((inputs, derivations)), edges.pack())
        self._db.execute("INSERT INTO bindings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        marks = [(output, WRITTEN_UNMAPPED)] if edges.is_partial or edges.has_influences else []
        readers = edges.sources if traits & SCHEMA_UNKNOWN or edges.is_partial else ()
        for asset, flag in (*marks, *((source, READ_UNMAPPED) for source in readers)):
            if not self._assets.flags[asset] & flag:
                self._assets.update(asset, flags=self._assets.flags[asset] | flag)
        for values, value in zip(self._arrays, summary, strict=True):
            values.append(value)
        return binding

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


class _EdgeSet:
    """Rows of (source asset, source column, target column, label).

    Exact derivations are added last. In an emitter's binding they give the edges that it does not.
    """

    def __init__(self, labels: Labels, columns: ColumnNames, inputs: tuple[int, ...], emitted: bool) -> None:
        self._emitted = emitted
        self._amending = False
        self._reported: set[tuple[int, int, int, str]] = set()
        self._exact: dict[int, Shape] = {}  # the shape of each source that an exact derivation names
        self._labels = labels
        self._columns = columns
        self._rows: dict[tuple[int, int, int, int], None] = {}
        # For each source, its asset-level transform if one was stated, and the kinds of its column edges.
        self._stated: dict[int, Transform | None] = dict.fromkeys(inputs)
        self._named_by_emitter = set(inputs)
        self._kinds: set[tuple[int, str]] = set()
        self._starred: set[int] = set()
        self.has_influences = False
        self.is_partial = False  # known once it is packed
        self._covered: set[int] = set()
        self._sourceless: set[int] = set()
        self._uncovered: set[int] = set()

    @property
    def sources(self) -> list[int]:
        return sorted(self._stated)

    def add(self, derivation: Derivation, sources: list[int | None]) -> None:
        spellings = self._columns.intern_all(derivation.columns)
        columns = [*map(self._columns.keys.__getitem__, spellings), ASSET]  # index WHOLE is the last
        self._stated.update({source: self._stated.get(source) for source in sources if source is not None})
        edges, transforms = derivation.edges, derivation.transforms
        rows = list(zip(edges[0::4], edges[1::4], edges[2::4], edges[3::4], strict=True))
        if derivation.exact:
            rows = self._add_exact(derivation, sources, columns, rows)
        else:
            self._named_by_emitter.update(self._stated)
        if None in sources or WHOLE in edges:
            rows = [row for row in rows if not self._add_unusual(sources[row[0]], row, columns, transforms)]
        used = set(map(_source_and_transform, rows))
        labels = {how: self._label(Shape.COLUMN, transforms[how]) for _, how in used}
        known = [-1 if source is None else source for source in sources]
        self._kinds.update((known[index], transforms[how].kind) for index, how in used)
        self._covered.update([columns[row[2]] for row in rows])
        self._rows.update({(known[s], columns[a], columns[b], labels[how]): None for s, a, b, how in rows})
        self._sourceless.update(columns[index] for index in derivation.sourceless)
        self._uncovered.update(columns[index] for index in derivation.uncovered)

    def _add_exact(
        self,
        derivation: Derivation,
        sources: list[int | None],
        columns: list[int],
        rows: list[tuple[int, int, int, int]],
    ) -> list[tuple[int, int, int, int]]:
        """Takes in its stars and doubts, and returns the rows that are still to be added."""
        transforms = derivation.transforms
        if self._emitted and not self._amending:
            self._amending = True
            self._reported = {(*row[:3], self._labels.all[row[3]].kind) for row in self._rows}
        shapes = [Shape.COVERED] * len(sources)
        starred = {row[0] for row in rows if ALL_COLUMNS in transforms[row[3]].subtypes}
        for index in starred:
            shapes[index] = Shape.OPAQUE
        for doubt in derivation.doubts:
            for index in doubt.sources:
                shape = self._add_doubt(doubt, sources[index], columns, starred=index in starred)
                shapes[index] = max(shapes[index], shape)
        for source, shape in zip(sources, shapes, strict=True):
            if source is not None:
                self._exact[source] = max(shape, self._exact.get(source, shape))
        return [
            (index, left, right, how)
            for index, left, right, how in rows
            if (sources[index], columns[left], columns[right], transforms[how].kind) not in self._reported
        ]

    def _add_doubt(self, doubt: Doubt, source: int | None, columns: list[int], *, starred: bool) -> Shape:
        """Returns the least shape that the doubt leaves to its source's table edge."""
        if source is None:
            return Shape.COVERED
        if doubt.target == WHOLE:
            return Shape.OPAQUE if starred and doubt.subject.endswith("*") else Shape.BLIND
        plain = Transform(DIRECT)
        self._rows[source, ASSET, columns[doubt.target], self._label(Shape.DOUBTED, plain)] = None
        for column in doubt.columns:
            self._rows[source, columns[column], ASSET, self._label(Shape.NAMESAKE, plain)] = None
        return Shape.COVERED if doubt.columns else Shape.OPAQUE

    def _add_unusual(
        self, source: int | None, row: tuple[int, ...], columns: list[int], transforms: tuple[Transform, ...]
    ) -> bool:
        """Deals with an edge that is not from a column to a column, and tells whether it was one such."""
        _, source_column, target_column, how = row
        transform = transforms[how]
        if source is None:
            return True
        if source_column == WHOLE:
            if ALL_COLUMNS in transform.subtypes:
                self._starred.add(source)
            self._stated[source] = min(self._stated[source] or transform, transform)
        elif target_column == WHOLE:
            self.has_influences = True
            self._rows[source, columns[source_column], ASSET, self._label(Shape.INFLUENCE, transform)] = None
            self._kinds.add((source, transform.kind))
        return WHOLE in (source_column, target_column)

    def pack(self) -> bytes:
        covered = self._covered | self._sourceless
        spelled_out = {source for source, _ in self._kinds} - self._starred
        amended, self._amending = self._amending, False
        for source, stated in self._stated.items():
            shape = Shape.BLIND if not covered else Shape.COVERED if source in spelled_out else Shape.OPAQUE
            shape = self._exact.get(source, shape)
            indirect = (source in spelled_out or stated is not None) and (source, DIRECT) not in self._kinds
            if stated is None or not indirect:
                stated = Transform(INDIRECT if indirect else DIRECT)
            label = Label(shape, *msgspec.structs.astuple(stated))
            if amended and source not in self._named_by_emitter:
                label = label._replace(parsed=True)
            self._rows[source, ASSET, ASSET, self._labels.intern(label)] = None
            self.is_partial |= shape != Shape.COVERED
            if shape == Shape.COVERED and source not in self._exact:
                for column in self._uncovered - covered:
                    self._rows[source, column, ASSET, self._label(Shape.NAMESAKE, Transform(DIRECT))] = None
        for source in list(self._stated)[:1]:
            for column in self._sourceless - self._covered:
                self._rows[source, ASSET, column, self._label(Shape.SOURCELESS, Transform(DIRECT))] = None
        return struct.pack(f"{4 * len(self._rows)}i", *chain.from_iterable(self._rows))

    def _label(self, shape: Shape, transform: Transform) -> int:
        label = Label(shape, *msgspec.structs.astuple(transform))
        return self._labels.intern(label._replace(parsed=True) if self._amending else label)
