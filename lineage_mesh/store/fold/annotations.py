"""Keeps operators' annotations. They hold names, not ids, so they may come before what they name."""

import sqlite3

from lineage_mesh.model.annotation_rules import check_completed
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import AnnotationEntry, decode
from lineage_mesh.model.ledger import Ledger, Version, version_of
from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.fold.added_edges import AddedEdges
from lineage_mesh.store.fold.contents import UnfoldableError
from lineage_mesh.store.fold.dictionaries import ColumnNames
from lineage_mesh.store.sqlite import insert_rows

_TABLE = "CREATE TABLE IF NOT EXISTS annotations (region TEXT, body BLOB)"


class Annotations:
    def __init__(
        self, db: sqlite3.Connection, columns: ColumnNames, rules: NamingRules, edges: AddedEdges
    ) -> None:
        self._db = db
        self._columns = columns
        self._rules = rules
        self._edges = edges
        self._unsettled: list[Version] = []
        self._unsaved: list[tuple[str, bytes]] = []
        db.execute(_TABLE)
        rows = db.execute("SELECT region, body FROM annotations")
        self._settled = Ledger().with_versions(self._version(region, body) for region, body in rows)
        self.ledger = self._settled  # what queries may read

    def add(self, region: str, entry: AnnotationEntry, body: bytes) -> None:
        said = entry.annotation
        try:
            check_completed(said)
        except InvalidInputError as error:
            raise UnfoldableError(f"its annotation is malformed: {error}") from None
        if region and said.home != region:
            raise UnfoldableError("it annotates what is not in its region")
        for named in (said.asset, said.source):
            if named and named.column:
                self._columns.intern(named.column)
        self._unsaved.append((region, body))
        self._unsettled.append(version_of(self._rules, entry, region))

    def settle(self) -> None:
        if self._unsettled:
            insert_rows(self._db, "INSERT INTO annotations", self._unsaved)
            self._settled = self._settled.with_versions(self._unsettled)
            for key in dict.fromkeys(it.id for it in self._unsettled if it.other):
                self._edges.follow(self._settled.history(key))
            self._unsettled, self._unsaved = [], []

    def publish(self) -> bool:
        changed, self.ledger = self.ledger is not self._settled, self._settled
        return changed

    def _version(self, region: str, body: bytes) -> Version:
        entry = decode(body)
        assert isinstance(entry, AnnotationEntry)
        return version_of(self._rules, entry, region)
