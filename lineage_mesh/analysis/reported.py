"""The owners and tags that producers have sent, for many assets or jobs at once."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterable
from contextlib import closing
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from lineage_mesh.analysis.view import View
from lineage_mesh.model.facts import AssetDescription, JobDescription, Owners, Tags, encode
from lineage_mesh.store.fold.contents import DescribedAsset, DescribedJob
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.sqlite import connect

_AT_ONCE = 4096
_ASSET, _JOB = DescribedAsset.__struct_config__.tag, DescribedJob.__struct_config__.tag
_OWNERS_AT = {
    tag: 1 + kind.__struct_fields__.index("owners")
    for tag, kind in ((_ASSET, AssetDescription), (_JOB, JobDescription))
}
# The second byte of what a content resolves to is its tag.
_DESCRIPTIONS = f"""SELECT id, resolved, body FROM contents WHERE id > ? AND id <= ?
    AND substr(resolved, 2, 1) IN (x'0{_ASSET}', x'0{_JOB}')"""
# From one distinct key to the next, so that the cost does not grow with the number of runs.
_SIGHTINGS = """
    WITH RECURSIVE found(asset, role, writer, content) AS (
        SELECT value, -2, 0, 0 FROM json_each(:subjects)
        UNION ALL
        SELECT s.asset, s.role, s.writer, s.content FROM found f, sightings s
        WHERE (s.asset, s.role, s.writer, s.content, s.at, s.origin) = (
            SELECT asset, role, writer, content, at, origin FROM sightings
            WHERE asset = f.asset AND (role, writer, content) >= (f.role, f.writer, f.content + 1)
            ORDER BY role, writer, content, at, origin LIMIT 1))
    SELECT *, (SELECT max(at) FROM sightings WHERE asset = f.asset AND role = f.role AND writer = f.writer
        AND content = f.content AND at <= :at) FROM found f WHERE role > -2"""
_LEFT_OUT = [msgspec.Raw(encode(None))] * (max(_OWNERS_AT.values()) + 2)  # for a fact that ends early
_parts = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode
_owners = msgspec.msgpack.Decoder(Owners | None).decode
_tags = msgspec.msgpack.Decoder(Tags | None).decode
_described = msgspec.msgpack.Decoder(DescribedAsset).decode


class _Facets(NamedTuple):
    id: bytes
    owners: Owners | None
    tags: Tags | None


class Reported(NamedTuple):
    """Each source's latest word, the most recent first."""

    owners: Owners = ()
    tags: Tags = ()


class Index:
    """The descriptions that have owners or tags. It only grows."""

    def __init__(self) -> None:
        self.facets: dict[int, _Facets] = {}  # by content
        self.owned: set[int] = set()  # names
        self.tagged: dict[str, set[int]] = {}  # names, by the tag's key in lower case
        self.has_jobs = False
        self._last = 0

    def update(self, db: sqlite3.Connection) -> None:
        (last,) = db.execute("SELECT coalesce(max(id), 0) FROM contents").fetchone()
        shared: dict[object, Any] = {}
        for content, resolved, body in db.execute(_DESCRIPTIONS, (self._last, last)):
            parts, place = [*_parts(body), *_LEFT_OUT], _OWNERS_AT[resolved[1]]
            owners, tags = _owners(parts[place]), _tags(parts[place + 1])
            if owners is None and tags is None:
                continue
            facets = (shared.setdefault(it, it) for it in (owners, tags))
            self.facets[content] = _Facets(bytes(parts[1]), *facets)
            if resolved[1] == _JOB:
                self.has_jobs = True
            elif (name := _described(resolved).asset) is not None:
                if owners:
                    self.owned.add(name)
                for key, _, _ in tags or ():
                    self.tagged.setdefault(key.lower(), set()).add(name)
        self._last = last


_lock = threading.Lock()
_indices: WeakKeyDictionary[Fold, Index] = WeakKeyDictionary()


def index_of(fold: Fold) -> Index:
    with _lock, closing(connect(fold.path)) as db:
        index = _indices.setdefault(fold, Index())
        index.update(db)
        return index


def tagged_names(index: Index, keys: Collection[str] | None) -> set[int]:
    """Those that have ever had one of the tags."""
    with _lock:
        return set().union(*(names for key, names in index.tagged.items() if keys is None or key in keys))


def reported(view: View, index: Index, groups: Iterable[list[int]]) -> list[Reported]:
    """For each group of subjects, which are the names of one asset or the writers of one job."""
    wanted = list(groups)
    subjects = sorted({subject for group in wanted for subject in group})
    said: dict[int, list[tuple[int, int, str, _Facets, int]]] = {}
    job, source = view.fold.writers.name, view.fold.writers.source
    with closing(connect(view.fold.path)) as db:
        for start in range(0, len(subjects), _AT_ONCE):
            view.check_cancelled()
            values = {"subjects": json.dumps(subjects[start : start + _AT_ONCE]), "at": view.snapshot.at}
            for subject, role, writer, content, last in db.execute(_SIGHTINGS, values):
                if last is not None and (facets := index.facets.get(content)):
                    said.setdefault(subject, []).append((last, role, job[writer], facets, source[writer]))
    return [_merged([row for subject in group for row in said.get(subject, ())]) for group in wanted]


def _merged(rows: list[tuple[int, int, str, _Facets, int]]) -> Reported:
    if len(rows) == 1:
        return Reported(rows[0][3].owners or (), rows[0][3].tags or ())
    owners: dict[int, Owners] = {}
    tags: dict[int, Tags] = {}
    for *_, facets, source in sorted(rows, key=lambda it: (*it[:3], it[3].id), reverse=True):
        if facets.owners is not None:
            owners.setdefault(source, facets.owners)
        if facets.tags is not None:
            tags.setdefault(source, facets.tags)
    return Reported(
        tuple(owner for each in owners.values() for owner in each),
        tuple(it for each in tags.values() for it in each),
    )
