"""What has been said about an asset or a job, merged over its names and sources."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from lineage_mesh.analysis.view import View
from lineage_mesh.model.facts import AssetDescription, Field, JobDescription, Role, decode
from lineage_mesh.model.names import column_key
from lineage_mesh.store.fold.sightings import Seen, sightings_of

D = TypeVar("D", AssetDescription, JobDescription)
T = TypeVar("T")
_OWNING = (Role.WRITE, Role.DESCRIBED)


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
    fields: dict[str, Field] = {}
    for field in (field for schema in (*schemas, *newer.values()) for field in schema):
        fields.setdefault(column_key(field.path), field)
    return Schema(list(fields.values()), any(schemas))
