"""Applies facts to the fold's file, a batch to a transaction. Node and aggregator run the same code."""

import threading
from collections.abc import Mapping, Sequence

import msgspec

from lineage_mesh.model import facts
from lineage_mesh.model.facts import AnnotationEntry, CatalogEntry, Fragment, Observation, Retraction, Traffic
from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.checkpoints import Checkpoints
from lineage_mesh.store.fold.added_edges import AddedEdges
from lineage_mesh.store.fold.annotations import Annotations
from lineage_mesh.store.fold.assets import Assets
from lineage_mesh.store.fold.bindings import Bindings
from lineage_mesh.store.fold.contents import Contents, UnfoldableError
from lineage_mesh.store.fold.database import open_database
from lineage_mesh.store.fold.dictionaries import ColumnNames, Labels, Places, Writers
from lineage_mesh.store.fold.events import Events
from lineage_mesh.store.fold.incarnations import Incarnations
from lineage_mesh.store.fold.lifecycle import Lifecycle
from lineage_mesh.store.fold.pruned import InRegion, Pruned, Wanted
from lineage_mesh.store.fold.pruning import Pruner
from lineage_mesh.store.fold.rounds import Rounds
from lineage_mesh.store.fold.rulings import Rulings
from lineage_mesh.store.fold.runs import Runs
from lineage_mesh.store.fold.sightings import Sightings
from lineage_mesh.store.fold.spans import Spans
from lineage_mesh.store.fold.stitching import Stitching
from lineage_mesh.store.fold.timelines import Timelines
from lineage_mesh.store.fold.traced_edges import TracedEdges
from lineage_mesh.store.fold.traffic import TrafficFold
from lineage_mesh.store.journal import Journal, StoredFact
from lineage_mesh.store.precedence import give_way
from lineage_mesh.store.scan import reassembled
from lineage_mesh.store.sqlite import insert_rows, transaction

_PRUNED_AT_ONCE = 256


class Fold:
    """One thread calls `apply` and `publish`. Queries read what is published, under `lock`.

    If `apply` raises, the file is unchanged but this object is spoilt: close it and open another.
    """

    def __init__(self, journal: Journal, rules: NamingRules) -> None:
        self._journal = journal
        self.path = journal.path.with_name("graph.db")
        self._db = db = open_database(self.path, journal, rules)
        self.places = Places()
        self.columns = ColumnNames(db)
        self.labels = Labels(db)
        self.writers = Writers(db, self.places)
        self.assets = Assets(db, self.places, self.columns, rules)
        self._contents = Contents(db, self.assets, self.columns)
        self.bindings = Bindings(db, self._contents, self.assets, self.columns, self.labels, self.writers)
        self.stitching = Stitching(db, self.assets)
        self.spans = Spans(db)
        rounds = Rounds(db)
        self.lifecycle = Lifecycle(
            db, self.stitching.identity, self.assets, self.bindings, rounds, self.spans
        )
        self.pruned = Pruned(db)
        self.rulings = Rulings(db)
        self._timelines = Timelines(db, rounds, self.spans, self.lifecycle, self.pruned)
        self._runs = Runs(
            db, self._contents, self.writers, self.bindings, rounds, self.lifecycle, self.pruned
        )
        self._sightings = Sightings(db, self.assets, self._contents, self.stitching)
        self._events = Events(db, self._contents, self.writers, self._sightings, self._runs, self.pruned)
        self._pruner = Pruner(db, self._events, rounds, self.stitching.identity, self.pruned)
        self.traced = TracedEdges(db, self.labels, self.writers, self.bindings, self.spans)
        self._traffic = TrafficFold(
            db, self._contents, self.assets, self.columns, self.writers, self._sightings, self.traced
        )
        added = AddedEdges(self._contents, self.writers, self.bindings, self.spans, self._sightings)
        self.annotations = Annotations(db, self.columns, rules, added)
        self._position: int = db.execute("SELECT position FROM progress").fetchone()[0]
        self.incarnations = Incarnations(db, self._position)
        self._applied = {log: (region, count) for log, region, count in db.execute("SELECT * FROM applied")}
        self._quarantine: list[tuple[str, str]] = db.execute(
            "SELECT region, subject FROM quarantine"
        ).fetchall()

        self.lock = threading.Lock()
        self.revision = 0  # changes whenever the edges in force, identity or annotations may have
        self.position = 0
        self.binding_count = 0
        self.writer_count = 0
        self.applied: Mapping[bytes, tuple[str, int]] = {}  # log id: region, facts folded
        self.quarantined = 0
        self._redescribed: set[int] = set()
        self._sighted: set[tuple[int, ...]] | None = None
        self.publish()
        self._checkpoints = Checkpoints(self.path, db)

    def close(self) -> None:
        self._checkpoints.close()
        self._db.close()

    def quarantine(self, limit: int) -> list[tuple[str, str]]:
        """(region, description) of the first facts that could not be folded."""
        return self._quarantine[: min(limit, self.quarantined)]

    def take_redescribed(self) -> set[int]:
        """The assets whose schemas may have changed since the last call. For one caller only."""
        with self.lock:
            taken, self._redescribed = self._redescribed, set()
        return taken

    def take_sighted(self) -> set[tuple[int, ...]]:
        """(asset, role, writer, content) of the sightings changed since the last call. For one caller only.

        They are not kept until the first call.
        """
        with self.lock:
            taken, self._sighted = self._sighted, set()
        return taken or set()

    def apply(self, batch: Sequence[StoredFact], refuse: str | None = None) -> None:
        """With `refuse`, quarantines the facts for that reason without looking at them."""
        with transaction(self._db):
            for stored in batch:
                give_way()
                try:
                    if refuse:
                        raise UnfoldableError(refuse)
                    self._add(stored, stored.body)
                except (msgspec.DecodeError, UnicodeDecodeError, UnfoldableError) as error:
                    self._set_aside(stored, error)
            self._settle()
            ends = {stored.log.log_id: (stored.log.region, stored.log.head) for stored in batch}
            insert_rows(self._db, "REPLACE INTO applied", [(log, *end) for log, end in ends.items()])
            last = batch[-1]
            self._db.execute("UPDATE progress SET position = ?, digest = ?", (last.position, last.log.digest))
        self._checkpoints.committed()
        self._applied.update(ends)
        self._position = last.position

    def prune(self, writer: int, cut: int) -> tuple[int, int]:
        """A short step through the writers. Returns the runs removed, and the writer to go on with."""
        looked = removed = 0
        with transaction(self._db):
            while writer < len(self.writers.name) and looked < _PRUNED_AT_ONCE and not self.pruned.pending:
                seen, gone, done = (
                    self._pruner.step(writer, cut) if self.writers.name[writer] else (0, 0, True)
                )
                looked, removed, writer = looked + seen + 1, removed + gone, writer + done
        return removed, writer

    def recall(self, batch: Sequence[tuple[StoredFact, Observation, bytes]]) -> None:
        """Folds again those of these observations that were pruned."""
        with transaction(self._db):
            for stored, fact, body in batch:
                give_way()
                if not self._db.execute(
                    "SELECT 1 FROM quarantine WHERE position = ?", (stored.position,)
                ).fetchone():
                    self._events.recall(stored.log.region, fact, body)
            self._settle()

    def finish_recall(self, wanted: Wanted, corrected: set[InRegion]) -> None:
        with transaction(self._db):
            self.pruned.satisfy(wanted, corrected)
        self._pruner.start_over(wanted.writers)

    def publish(self) -> None:
        with self.lock:
            changes = [self.spans.publish(), self.lifecycle.publish(), self.stitching.publish()]
            changes.append(self.traced.publish(self.lifecycle.absent_since))
            changes.append(self.annotations.publish())
            self.revision += any(changes)
            self.binding_count = len(self.bindings)
            self.writer_count = len(self.writers.name)
            self.applied = dict(self._applied)
            self.quarantined = len(self._quarantine)
            self._redescribed |= self._sightings.redescribed
            self._sightings.redescribed.clear()
            self.pruned.publish()
            if self._sighted is not None:
                self._sighted.update(row[:4] for rows in self._sightings.changed for row in rows)
            self._sightings.changed.clear()
            self.position = self._position

    def _add(self, stored: StoredFact, body: bytes) -> None:
        region = stored.log.region
        match fact := facts.decode(body):
            case Observation():
                self._events.add(region, fact, body)
            case Retraction():
                self._events.admit(region, fact)
                self.rulings.add(region, fact)
            case CatalogEntry():
                self.stitching.entries.add(region, fact)
            case Traffic():
                self._traffic.add(region, fact)
            case AnnotationEntry():
                self.annotations.add(region, fact, body)
            case Fragment():
                if body is not stored.body:
                    raise UnfoldableError("a fragment holds another")
                if fact.number == fact.total:
                    self._add(stored, self._reassemble(stored, fact.total))
            case _:
                self._contents.add(region, fact, body)

    def _reassemble(self, last: StoredFact, total: int) -> bytes:
        body = reassembled(self._journal, last, total)
        if body is None:
            raise UnfoldableError("its fragments are not all there")
        return body

    def _set_aside(self, stored: StoredFact, error: Exception) -> None:
        entry = (stored.log.region, f"fact {stored.log.head} of log {stored.log.log_id.hex()}: {error}"[:300])
        self._db.execute("INSERT INTO quarantine VALUES (?, ?, ?)", (stored.position, *entry))
        self._quarantine.append(entry)

    def _settle(self) -> None:
        self._events.save()
        self._traffic.settle()
        self.annotations.settle()
        self._sightings.settle()
        self.lifecycle.identity_changed(self.stitching.settle())
        self._runs.settle()
        self._timelines.settle()
        for dictionary in (self.assets, self.columns, self.labels, self.writers):
            dictionary.save()
