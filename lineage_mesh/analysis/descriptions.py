"""What has been said about an asset or a job, merged over its names and sources."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import msgspec
import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.facts import AssetDescription, Field, JobDescription, Role, Source, decode
from lineage_mesh.model.names import column_key
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.sightings import Seen, sightings_of

D = TypeVar("D", AssetDescription, JobDescription)
T = TypeVar("T")
_OWNING = (Role.WRITE, Role.DESCRIBED)
_QUERIED = (Role.READ, SOURCES.index(Source.PARSER))
_SOLE_SCHEMAS = f"""SELECT asset, body FROM (
    SELECT asset, content FROM schemas s WHERE asset IN (SELECT value FROM json_each(?)) GROUP BY asset
    HAVING count(DISTINCT content) = 1 AND count(*) FILTER (
        WHERE role IN {tuple(map(int, _OWNING))} AND EXISTS (SELECT 1 FROM sightings WHERE
            (asset, role, writer, content) = (s.asset, s.role, s.writer, s.content) AND at <= ?))
) JOIN contents ON id = content"""
_decode_asset = msgspec.msgpack.Decoder(AssetDescription).decode


class Said(NamedTuple, Generic[D]):
    seen: Seen
    source: int
    description: D


def said_of(view: View, db: sqlite3.Connection, subjects: Iterable[int], kind: type[D]) -> list[Said[D]]:
    """Oldest first."""
    said = []
    descriptions: dict[int, D] = {}
    for subject in subjects:
        for seen in sightings_of(db, subject, view.snapshot.at):
            view.check_cancelled()
            if seen.content not in descriptions:
                content = decode(
                    db.execute("SELECT body FROM contents WHERE id = ?", (seen.content,)).fetchone()[0]
                )
                assert isinstance(content, kind)
                descriptions[seen.content] = content
            said.append(Said(seen, view.fold.writers.source[seen.writer], descriptions[seen.content]))
    # Files sent together take effect in the order of their names, as migrations do.
    job = view.fold.writers.name
    return sorted(said, key=lambda it: (it.seen.last, it.seen.role, job[it.seen.writer], it.description.id))


def latest(said: list[Said[D]], facet: Callable[[D], T | None]) -> list[T]:
    """Each source's latest word on a facet, the most recent first."""
    by_source: dict[int, T] = {}
    for each in reversed(said):
        if each.source not in by_source and (value := facet(each.description)) is not None:
            by_source[each.source] = value
    return list(by_source.values())


class Schema(NamedTuple):
    fields: list[Field]
    whole: bool  # a writer or a catalog gave it, so a column that it lacks does not exist


def schema_of(said: list[Said[AssetDescription]]) -> Schema:
    """The schema of a reader or of a failed write adds to the latest full one and removes nothing."""
    full = [each for each in said if each.seen.role in _OWNING and each.description.columns is not None]
    since = full[-1].seen.last if full else None
    newer = {  # by content, since thousands of readers may give the same
        each.seen.content: each.description.columns or ()
        for each in reversed(said)
        if each.seen.role not in _OWNING and (since is None or each.seen.last > since)
    }
    schemas = latest(full, lambda description: description.columns)
    return Schema(_merged([*schemas, *newer.values()]), any(schemas))


def stated_schemas(view: View, db: sqlite3.Connection, assets: Ints) -> Iterator[tuple[int, Sequence[Field]]]:
    """The fields of those that have a whole schema, less the columns that only a query has named.

    Those with one name, whose schema has always been the same, are read all at once.
    """
    plain = msgspec.json.encode(np.delete(assets, view.other_names(assets)[1]).tolist()).decode()
    sole = dict(db.execute(_SOLE_SCHEMAS, (plain, view.snapshot.at)))
    for asset in assets.tolist():
        if asset in sole:
            fields: Sequence[Field] = _decode_asset(sole[asset]).columns or ()
            if len({column_key(it.path) for it in fields}) < len(fields):
                fields = _merged([fields])
        else:
            said = said_of(view, db, view.every_name(asset), AssetDescription)
            schema = schema_of([it for it in said if (it.seen.role, it.source) != _QUERIED])
            fields = schema.fields if schema.whole else ()
        if fields:
            yield asset, fields


def _merged(schemas: Iterable[Sequence[Field]]) -> list[Field]:
    fields: dict[str, Field] = {}
    for field in chain.from_iterable(schemas):
        fields.setdefault(column_key(field.path), field)
    return list(fields.values())
