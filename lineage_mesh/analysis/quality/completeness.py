"""Which columns of each output have a known origin. A struct is one column."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec
import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.quality.jobs import NEVER, Jobs, from_sources
from lineage_mesh.analysis.quality.memory import Memory, mixed, signatures
from lineage_mesh.analysis.quality.outputs import Outputs, pair
from lineage_mesh.analysis.quality.reading import Reader
from lineage_mesh.analysis.view import shapes
from lineage_mesh.model.arrays import Ints, distinct, join
from lineage_mesh.model.edges import ASSET, UNKNOWN_COLUMNS, Shape
from lineage_mesh.model.facts import Role, Source
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.times import FOREVER
from lineage_mesh.model.traits import Correction
from lineage_mesh.store.fold.bindings import DOUBTED, EXACT, UNMAPPED

_EXPLAINING = shapes(Shape.COLUMN, Shape.SOURCELESS)
_WITH_COLUMNS = [ASSET_KINDS.index(kind) for kind in ("table", "view", "path", "topic")]
_LISTED = 5
_OWNING = f"CROSS JOIN schemas s ON asset = value AND role IN ({Role.WRITE:d}, {Role.DESCRIBED:d})"
_LAST_GIVEN = f"""coalesce((SELECT max(at) FROM sightings
    WHERE asset = s.asset AND role = s.role AND writer = s.writer AND content = s.content), {NEVER})"""

# From one writer to the next, so that the cost does not grow with the number of runs.
_WRITERS = f"""WITH RECURSIVE f(name, writer) AS (
    SELECT value, -1 FROM json_each(:items) UNION ALL
    SELECT name, (SELECT min(writer) FROM sightings
        WHERE asset = name AND role = {Role.WRITE:d} AND writer > f.writer) FROM f WHERE writer NOT NULL)"""


class _Field(msgspec.Struct, array_like=True, gc=False):
    path: str


class _Description(msgspec.Struct, array_like=True, gc=False):
    """The start of an AssetDescription."""

    tag: int
    id: msgspec.Raw
    name: msgspec.Raw
    columns: msgspec.Raw


_decode_description = msgspec.msgpack.Decoder(_Description).decode
_decode_fields = msgspec.msgpack.Decoder(list[_Field]).decode


class Completeness:
    """By output, in order of job and asset: `total` and `known`. It keeps no reader, so it can be kept."""

    def __init__(
        self, reader: Reader, memory: Memory, jobs: Jobs, outputs: Outputs, corrections: Sequence[Correction]
    ) -> None:
        view = reader.view
        self._memory, self._outputs = memory, outputs
        self._read_schemas(reader)
        self.key = distinct(np.concatenate([outputs.key, self._unfed(reader, jobs)]))
        self.job, self.asset = (self.key >> 32).astype(np.int32), self.key.astype(np.int32)
        owners, count = self.key.searchsorted(outputs.key), len(self.key)
        # Read from the code, so the columns that it does not write are not its own.
        self._exact = np.zeros(count, bool)
        self._exact[owners[outputs.traits & (EXACT | DOUBTED | UNMAPPED) == EXACT]] = True
        self._open_ended = np.zeros(count, bool)
        self._open_ended[owners[outputs.in_doubt()]] = True
        self._has_columns = np.isin(asset_kinds(view, self.asset), _WITH_COLUMNS)
        added = [it.target << 32 | it.target_column for it in corrections if it.added and it.target_column]
        self._added = distinct(np.array(added, np.int64))

        size = len(view.snapshot.shown_as)
        of_assets = signatures(size, self._schema_asset, self._schema + (1 << 40))
        of_assets += signatures(size, self._added >> 32, self._added + (1 << 62))
        keys = signatures(count, owners, outputs.binding) + of_assets.take(self.asset)
        keys += mixed(-2 - self._has_columns)
        counts = memory.completeness.get(
            keys, lambda part: self._count(reader, part), keep=not view.is_scoped
        )
        self.total, self.known = counts.T

    def describe(self, reader: Reader, index: int) -> str:
        every, known = self._columns(reader, np.array([index]))
        keys = np.setdiff1d(every, known).tolist()
        names = sorted(
            reader.view.column_name(self.asset.item(index), it) for it in keys if it != UNKNOWN_COLUMNS
        )
        if not names:
            return (
                "its other columns are not known"
                if len(known)
                else "neither its columns nor their origins are known"
            )
        more = f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)
        return f"{len(names):,} of {len(every):,} columns: {', '.join(names[:_LISTED])}{more}"

    def _read_schemas(self, reader: Reader) -> None:
        """Notes each asset's latest."""
        snapshot = reader.view.snapshot
        wanted, everything = ("asset", "content", _LAST_GIVEN), np.arange(len(snapshot.shown_as))
        name, content, last = reader.columns(wanted, f"json_each(:items) {_OWNING}", everything)
        asset = snapshot.shown_as.take(name)
        newest = np.full(len(everything), NEVER + 1, np.int64)
        np.maximum.at(newest, asset, last)
        current = distinct(pair(asset, content)[last == newest.take(asset)])
        self._schema_asset, self._schema = (current >> 32).astype(np.int32), current & 0xFFFFFFFF

    def _unfed(self, reader: Reader, jobs: Jobs) -> Ints:
        """The outputs that events write, and that nothing is known to feed."""
        shown_as, absent_since = reader.view.snapshot.shown_as, reader.view.snapshot.absent_since
        names = np.flatnonzero(
            (absent_since.take(shown_as) == FOREVER) & ~self._outputs.is_fed.take(shown_as)
        )
        name, writer = reader.columns(("name", "writer"), "f WHERE writer >= 0", names, _WRITERS)
        asset, rows = shown_as.take(name), np.flatnonzero(writer < jobs.count)
        rows = rows[from_sources(jobs.source.take(writer.take(rows)), Source.EMITTER)]
        job = jobs.of_writer.take(writer.take(rows))
        return pair(job, asset.take(rows))[jobs.counted.take(job)]

    def _count(self, reader: Reader, part: Ints) -> Ints:
        counts = [np.bincount(each >> 32, minlength=len(part)) for each in self._columns(reader, part)]
        return np.stack(counts, axis=1)

    def _columns(self, reader: Reader, part: Ints) -> tuple[Ints, Ints]:
        """All columns of some outputs, and those with an origin, as pairs of an index in `part` and a key."""
        fold, asset = reader.view.fold, self.asset.take(part)
        rows, owners = join(self._outputs.key, self.key.take(part))
        edges, of_binding = reader.edges(self._outputs.binding.take(rows))
        listing, listed = self._listed(reader, asset)
        top_level = self._memory.top_level(fold.columns)
        targeted = np.flatnonzero(edges[:, 2] != ASSET)
        targets = pair(owners.take(of_binding.take(targeted)), top_level.take(edges[targeted, 2]))
        explained = targets[_EXPLAINING.take(fold.labels.shape.values.take(edges[targeted, 3]))]
        added, corrected = join(self._added >> 32, asset.astype(np.int64))
        stated = pair(corrected, top_level.take(self._added.take(added) & 0xFFFFFFFF))
        exact = self._exact.take(part)
        in_schema = pair(listing, top_level.take(listed))[~exact.take(listing)]
        every = np.concatenate([targets, in_schema, stated[~exact.take(corrected)]])

        # An output whose columns are unknown counts as one column without an origin.
        unknown = np.bincount(every >> 32, minlength=len(part)) == 0
        unknown |= self._open_ended.take(part) & (np.bincount(listing, minlength=len(part)) == 0)
        stand_ins = np.flatnonzero(unknown & ~exact & self._has_columns.take(part)) << 32 | UNKNOWN_COLUMNS
        every = distinct(np.concatenate([every, stand_ins]))
        return every, distinct(np.concatenate([explained, stated[join(every, stated)[1]]]))

    def _listed(self, reader: Reader, assets: Ints) -> tuple[Ints, Ints]:
        """The spellings in the assets' schemas, each with the index of its asset."""
        rows, owners = join(self._schema_asset, assets)
        intern = reader.view.fold.columns.intern_all  # the fold has added each of these already

        @lru_cache(64)
        def spellings(fields: bytes) -> Ints:
            return np.array(intern([each.path for each in _decode_fields(fields)]), np.int32)

        bodies = reader.blobs("contents", "body", self._schema.take(rows))
        lists = [spellings(bytes(_decode_description(body).columns)) for body in bodies]
        return np.repeat(owners, [len(each) for each in lists]), np.concatenate([owners[:0], *lists])
