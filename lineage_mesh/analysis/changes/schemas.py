"""The versions of assets' schemas, and how each differs from the one before."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import msgspec
import numpy as np

from lineage_mesh.analysis.changes.log import Note
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.facts import AssetDescription, Field, Role
from lineage_mesh.model.names import column_key
from lineage_mesh.model.type_changes import TypeChange, type_change

_OWNING = (Role.WRITE, Role.DESCRIBED)
_OWNS = f"role IN ({Role.WRITE}, {Role.DESCRIBED})"
_COUNTS = f"(k.{_OWNS} OR NOT EXISTS (SELECT 1 FROM schemas WHERE asset = k.asset AND {_OWNS}))"
_KEYS = (
    f"SELECT k.* FROM json_each(:keys) wanted CROSS JOIN schemas k WHERE asset = wanted.value AND {_COUNTS}"
)
_VARIED = """SELECT asset, min(content), max(content) FROM json_each(:keys) wanted CROSS JOIN schemas
    WHERE asset = wanted.value GROUP BY wanted.key"""
_BODIES = """SELECT contents.id, hash, body FROM json_each(:keys) wanted CROSS JOIN contents
    WHERE contents.id = wanted.value"""
_OF_KEY = "(s.asset, s.role, s.writer, s.content) = (k.asset, k.role, k.writer, k.content)"
_SIGHTINGS = f"""SELECT k.asset, k.role, k.writer, k.content, at, origin
    FROM json_each(:keys) wanted CROSS JOIN schemas k CROSS JOIN sightings s
    WHERE k.asset = wanted.value AND {_OF_KEY} AND at <= :until AND {_COUNTS}
    AND at >= coalesce((SELECT max(at) FROM sightings s WHERE {_OF_KEY} AND at <= :since), :since)"""
_COLUMNS = 1 + AssetDescription.__struct_fields__.index("columns")
_split = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_decode_fields = msgspec.msgpack.Decoder(tuple[Field, ...]).decode

Columns = dict[str, Field]  # by key


class Difference(NamedTuple):
    kind: ChangeKind
    key: str
    before: Field | None
    after: Field | None


class Version(NamedTuple):
    time: int
    writer: int
    origin: bytes
    columns: Columns
    differences: list[Difference] | None  # None for an asset's first


class _Sighting(NamedTuple):
    """They sort as in an asset's details."""

    at: int
    role: int
    job: str
    hash: bytes
    writer: int
    origin: bytes
    schema: bytes


def schema_changes(window: Window, db: sqlite3.Connection) -> Iterator[Note]:
    shown_as = window.view.snapshot.shown_as
    names, lowest, highest = np.fromiter(window.rows(db, _VARIED, window.names), (np.int64, 3)).T
    assets = shown_as.take(names)
    varied = assets[(lowest != highest) | (np.bincount(assets).take(assets) > 1)]
    names = names[np.isin(assets, varied)]
    for asset, versions in versions_of(window, db, names.tolist(), even_unchanged=False):
        notes = (
            (difference, note_of(window, asset, version, difference))
            for version in versions
            if version.time > window.since
            for difference in version.differences or ()
        )
        yield from _net(notes) if window.net else (note for _, note in notes)


def versions_of(
    window: Window, db: sqlite3.Connection, names: list[int], *, even_unchanged: bool = True
) -> Iterator[tuple[int, list[Version]]]:
    """By shown asset, up to the window's end. Those before its start are not all there."""
    view, shown_as = window.view, window.view.snapshot.shown_as
    keys = list(window.rows(db, _KEYS, np.array(names, np.int64)))
    schemas: dict[bytes, bytes] = {}  # so that equal ones are held once
    contents = {}
    for row, content_id, body in window.rows(db, _BODIES, np.unique([key[3] for key in keys])):
        schema = bytes(_split(body)[_COLUMNS])
        contents[row] = content_id, schemas.setdefault(schema, schema)
    said: dict[int, set[bytes]] = defaultdict(set)
    for name, _, _, content in keys:
        said[shown_as.item(name)].add(contents[content][1])
    names = sorted(
        (name for name in names if even_unchanged or len(said[shown_as.item(name)]) > 1), key=shown_as.item
    )
    jobs = view.fold.writers.name
    for asset, rows in groupby(
        window.rows(db, _SIGHTINGS, np.array(names)), lambda row: shown_as.item(row[0])
    ):
        sightings = sorted(
            _Sighting(at, role, jobs[writer], contents[content][0], writer, origin, contents[content][1])
            for _, role, writer, content, at, origin in rows
            if content in contents
        )
        yield asset, list(_versions(window, sightings))


@lru_cache(256)
def _columns(schema: bytes) -> Columns:
    return {column_key(field.path): field for field in _decode_fields(schema)}


def _versions(window: Window, sightings: list[_Sighting]) -> Iterator[Version]:
    """Sources spell types in their own ways, so each is compared with itself, and a change is told once.

    Readers count only where nothing else gives a schema. Theirs may be partial, so they remove nothing.
    """
    sources = window.view.fold.writers.source
    is_whole = any(each.role in _OWNING for each in sightings)
    last_of_instant = {
        (each.at, sources[each.writer] if is_whole else each.writer): each
        for each in sightings
        if (each.role in _OWNING) == is_whole
    }
    held: dict[int, tuple[bytes, Columns]] = {}
    told: dict[str, tuple[ChangeKind, int]] = {}
    for (at, witness), each in last_of_instant.items():
        schema, old = held.get(witness, (b"", None))
        if schema == each.schema:
            continue
        new = _columns(each.schema)
        if old is not None:
            new = _completed(old, new) if is_whole else old | _completed(old, new)
        elif not held:
            yield Version(at, each.writer, each.origin, new, None)
        held[witness] = each.schema, new
        differences = [
            it
            for it in (_differences(old, new) if old is not None else ())
            if it.key not in told or told[it.key][0] != it.kind or told[it.key][1] == witness
        ]
        told.update((it.key, (it.kind, witness)) for it in differences)
        if differences:
            yield Version(at, each.writer, each.origin, new, differences)


def _completed(old: Columns, new: Columns) -> Columns:
    """A schema that leaves a type out has not changed it."""
    untyped = [key for key, field in new.items() if not field.type and key in old]
    return new | {key: msgspec.structs.replace(new[key], type=old[key].type) for key in untyped}


def _differences(old: Columns, new: Columns) -> Iterator[Difference]:
    for key, field in old.items():
        if key not in new:
            yield Difference(ChangeKind.COLUMN_REMOVED, key, field, None)
    for key, field in new.items():
        if key not in old:
            yield Difference(ChangeKind.COLUMN_ADDED, key, None, field)
        elif field != old[key] and _differ(old[key], field):
            yield Difference(ChangeKind.COLUMN_CHANGED, key, old[key], field)


def _differ(old: Field, new: Field) -> bool:
    retyped = bool(old.type and new.type) and type_change(old.type, new.type) != TypeChange.SAME
    return retyped or {old.nullable, new.nullable} == {True, False}


def _is_incompatible(old: Field | None, new: Field | None) -> bool:
    """For whoever reads the column."""
    if old is None or new is None:
        return new is None
    may_be_null_now = old.nullable is False and new.nullable is True
    return may_be_null_now or type_change(old.type, new.type) == TypeChange.INCOMPATIBLE


def _spelled(field: Field | None) -> str | None:
    if field is None:
        return None
    return f"{field.type or ''}{' not null' * (field.nullable is False)}".strip() or None


def note_of(window: Window, asset: int, version: Version, difference: Difference) -> Note:
    column = window.view.fold.columns.find_key(difference.key)
    assert column is not None
    note = Note(version.time, difference.kind, asset << 32 | column, version.writer, origin=version.origin)
    return _between(note, difference.before, difference.after)


def _between(note: Note, old: Field | None, new: Field | None) -> Note:
    return note._replace(before=_spelled(old), after=_spelled(new), incompatible=_is_incompatible(old, new))


def _net(notes: Iterable[tuple[Difference, Note]]) -> Iterator[Note]:
    """For each column, from before its first change to after its last."""
    first: dict[str, Field | None] = {}
    last: dict[str, tuple[Field | None, Note]] = {}
    for difference, note in notes:
        first.setdefault(difference.key, difference.before)
        last[difference.key] = difference.after, note
    for key, (new, note) in last.items():
        old = first[key]
        for difference in _differences({key: old} if old else {}, {key: new} if new else {}):
            yield _between(note._replace(kind=difference.kind), old, new)
