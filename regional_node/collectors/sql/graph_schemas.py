"""Schemas from what the node's graph has been told."""

import sqlite3
import threading

from lineage_mesh.model.facts import AssetDescription, JobDescription, Name, Role, Source, decode
from lineage_mesh.sql.results import Column, top_level
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.sightings import job_subject
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.sqlite import connect
from regional_node.collectors.sql.schemas import History, Version

_KEY = "(asset, role, writer, content) = (s.asset, s.role, s.writer, s.content)"
_DESCRIPTIONS = f"""
    SELECT role, writer, content, (SELECT min(at) FROM sightings WHERE {_KEY}),
        (SELECT max(at) FROM sightings WHERE {_KEY}) FROM schemas s WHERE asset = ?"""
_A_JOB_DESCRIPTION = "SELECT content FROM sightings WHERE asset = ? LIMIT 1"


class GraphSchemas:
    """Thread-safe. A writer's schema goes before a reader's, and the name's own before its aliases'."""

    def __init__(self, graph: LiveGraph) -> None:
        self._graph = graph
        self._lock = threading.Lock()
        self._fold = graph.fold
        self._db = connect(self._fold.path)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def key(self, name: Name) -> str:
        """The same for all spellings of a name."""
        return "\n".join(self._graph.fold.assets.rules.asset(name)[:2])

    def changed(self) -> set[str]:
        """The keys of the names whose schemas may have changed since the last call."""
        fold = self._graph.fold
        names = (name for asset in fold.take_redescribed() for name in _names(fold, asset))
        return {"\n".join(fold.assets.key(name)[1:]) for name in names}

    def history(self, name: Name) -> History:
        return self.history_by_key(self.key(name))

    def history_by_key(self, key: str) -> History:
        fold = self._graph.fold
        namespace, _, name = key.partition("\n")
        asset = fold.assets.find(self._graph.journal.region, namespace, name)
        if asset is None:
            return ()
        ranked: dict[tuple[bool, bool], set[Version]] = {}
        with self._lock:
            db = self._connection(fold)
            for each in _names(fold, asset):
                for role, writer, content, first, last in db.execute(_DESCRIPTIONS, (each,)).fetchall():
                    # dbt's artifacts cite a table for the columns that someone has documented.
                    is_partial = role == Role.CITED and SOURCES[fold.writers.source[writer]] == Source.DBT
                    if first is not None and not is_partial:
                        rank = (role not in (Role.WRITE, Role.DESCRIBED), each != asset)
                        if versions := _versions(fold, db, writer, content, {first, last}):
                            ranked.setdefault(rank, set()).update(versions)
        best = ranked[min(ranked)] if ranked else ()
        return tuple(sorted(best, key=lambda each: (each.since, each.parsed_from, repr(each.columns))))

    def _connection(self, fold: Fold) -> sqlite3.Connection:
        """A fold that has been opened again may have a new file."""
        if fold is not self._fold:
            self._db.close()
            self._fold, self._db = fold, connect(fold.path)
        return self._db


def columns_of(description: AssetDescription) -> tuple[Column, ...]:
    fields = {field.path: field for field in description.columns or ()}
    return top_level([Column(path, field.type, None, field.nullable) for path, field in fields.items()])


def _names(fold: Fold, asset: int) -> list[int]:
    with fold.lock:
        ring, found = fold.stitching.next_name, [asset]
        while asset < len(ring) and (name := ring[found[-1]]) != asset:
            found.append(name)
    return found


def _versions(
    fold: Fold, db: sqlite3.Connection, writer: int, content: int, times: set[int]
) -> list[Version]:
    description = _content(db, content)
    assert isinstance(description, AssetDescription)
    columns = columns_of(description)
    source = SOURCES[fold.writers.source[writer]]
    # Until it has a catalog, dbt lists only the columns that someone has documented, and no types.
    if source == Source.EMITTER and not all(each.type for each in columns) and _is_dbt(db, writer):
        return []
    job = fold.writers.name[writer] if source == Source.PARSER else ""
    return [Version(time, columns, job) for time in times]


def _is_dbt(db: sqlite3.Connection, writer: int) -> bool:
    row = db.execute(_A_JOB_DESCRIPTION, (job_subject(writer),)).fetchone()
    job = row and _content(db, row[0])
    return isinstance(job, JobDescription) and job.engine == "dbt"


def _content(db: sqlite3.Connection, row: int) -> object:
    return decode(db.execute("SELECT body FROM contents WHERE id = ?", (row,)).fetchone()[0])
