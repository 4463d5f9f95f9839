"""The sizes, checks and schemas of many assets at once."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from lineage_mesh.analysis.usage.reads import Reads
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.facts import Role
from lineage_mesh.model.names import column_key
from lineage_mesh.store.fold.sightings import CHECK, STATISTICS

_AT_ONCE = 4096
_MEASURES = """FROM json_each(:names) wanted CROSS JOIN measures WHERE asset = wanted.value
    AND name > :prefix AND name < :prefix || char(0x10ffff) AND at <= :until"""
_FIGURES = f"SELECT max(at), asset, body {_MEASURES} AND instr(body, :figure) GROUP BY asset"
_CHECKERS = f"SELECT DISTINCT asset, writer {_MEASURES}"
_SCHEMAS = f"""SELECT role IN ({Role.WRITE}, {Role.DESCRIBED}), (SELECT max(at) FROM sightings
        WHERE (asset, role, writer, content) = (s.asset, s.role, s.writer, s.content) AND at <= :until),
    content, asset
    FROM json_each(:names) wanted CROSS JOIN schemas s WHERE asset = wanted.value"""
_BODIES = "SELECT contents.id, body FROM json_each(:names) wanted CROSS JOIN contents ON contents.id = value"
_decode_figures = msgspec.msgpack.Decoder(list[tuple[str, int]]).decode


class _Field(msgspec.Struct, array_like=True, gc=False):
    path: str


class _Description(msgspec.Struct, array_like=True, gc=False):
    """The start of an `AssetDescription`, with its columns left unread."""

    tag: int
    id: bytes
    name: msgspec.Raw
    columns: msgspec.Raw


_decode_description = msgspec.msgpack.Decoder(_Description).decode
_decode_fields = msgspec.msgpack.Decoder(list[_Field]).decode


def latest_figures(reads: Reads, assets: Ints, figure: str) -> dict[int, int]:
    """The `rows` or `bytes` last reported of each, if any."""
    shown_as, found = reads.view.snapshot.shown_as, {}
    spelled = msgspec.msgpack.encode(figure)
    for _, name, body in sorted(
        _rows(reads, _FIGURES, _names(reads, assets), prefix=STATISTICS, figure=spelled)
    ):
        if (value := dict(_decode_figures(body)).get(figure)) is not None:
            found[shown_as.item(name)] = value
    return found


def checks_among(reads: Reads, chosen: Flags) -> Flags:
    """Those of the reads whose job has reported quality checks on the asset."""
    rows = _rows(reads, _CHECKERS, _names(reads, reads.asset[chosen]), prefix=CHECK)
    name, writer = np.fromiter((row for row in rows if row[1] < len(reads.jobs)), (np.int64, 2)).T
    checkers = reads.view.snapshot.shown_as.take(name).astype(np.int64) << 32 | reads.jobs.take(writer)
    return chosen & np.isin(reads.asset << 32 | reads.reader, checkers)


def column_names(reads: Reads, assets: Ints) -> dict[int, frozenset[str]]:
    """Of the latest schema that a writer or a catalog gave each, else the latest that a reader did."""
    shown_as = reads.view.snapshot.shown_as
    rows = sorted(row for row in _rows(reads, _SCHEMAS, _names(reads, assets)) if row[1] is not None)
    chosen = {shown_as.item(name): content for _, _, content, name in rows}
    read: dict[bytes, frozenset[str]] = {}
    columns = {}
    for content, body in _rows(reads, _BODIES, np.sort(np.array(list(chosen.values()), np.int64))):
        if (packed := bytes(_decode_description(body).columns)) not in read:
            read[packed] = frozenset(column_key(field.path) for field in _decode_fields(packed))
        columns[content] = read[packed]
    return {asset: columns[content] for asset, content in chosen.items()}


def _names(reads: Reads, assets: Ints) -> Ints:
    shown_as = reads.view.snapshot.shown_as
    return np.flatnonzero(np.isin(shown_as, assets, kind="table"))


def _rows(reads: Reads, query: str, keys: Ints, **values: object) -> Iterator[Any]:
    for start in range(0, len(keys), _AT_ONCE):
        reads.view.check_cancelled()
        names = msgspec.json.encode(keys[start : start + _AT_ONCE].tolist()).decode()
        yield from reads.db.execute(query, {**values, "names": names, "until": reads.view.snapshot.at})
