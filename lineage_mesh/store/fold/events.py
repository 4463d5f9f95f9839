"""Keeps the observations that count, each under the writer of its run."""

import sqlite3

from lineage_mesh.model.facts import Observation, Retraction, Source, decode, digest, encode
from lineage_mesh.model.times import BEGINNING
from lineage_mesh.store.fold.contents import Contents
from lineage_mesh.store.fold.dictionaries import Writers
from lineage_mesh.store.fold.pruned import Pruned
from lineage_mesh.store.fold.runs import Event, Runs
from lineage_mesh.store.fold.sightings import Sightings
from lineage_mesh.store.sqlite import insert_rows


class Events:
    """The facet that gives a job its stable name may be on only some of a run's events. It names them all."""

    def __init__(
        self,
        db: sqlite3.Connection,
        contents: Contents,
        writers: Writers,
        sightings: Sightings,
        runs: Runs,
        pruned: Pruned,
    ) -> None:
        self._db = db
        self._contents = contents
        self._writers = writers
        self._sightings = sightings
        self._runs = runs
        self._pruned = pruned
        self._recalling = False
        self._unsaved: list[tuple[object, ...]] = []
        self._has_generations = bool(db.execute("SELECT 1 FROM generations LIMIT 1").fetchone())
        self._has_stable_names = bool(db.execute("SELECT 1 FROM stable_names LIMIT 1").fetchone())

    def add(self, region: str, fact: Observation, body: bytes) -> None:
        event = Event.resolve(self._contents, region, fact)
        if not self.admit(region, fact) or (event.job and event.job.excluded):
            return
        if fact.event_time < self._pruned.cut:
            self._pruned.want_job(job_as_sent(region, event))
        name = self._job_name(region, event)
        if event.job and event.job.stable_name and not event.fact.amends:
            row = (_run_as_sent(region, event), event.job.stable_name, fact.origin)
            self._db.execute("INSERT OR IGNORE INTO stable_names VALUES (?, ?, ?)", row)
            self._has_stable_names = True
            name = self._follow_name(region, event, name)
        self._place(region, name, event, body)

    def admit(self, region: str, fact: Observation | Retraction) -> bool:
        """Tells whether the fact counts, and withdraws the older generations of its origin."""
        key = (fact.origin, region, str(fact.source))
        newest = 0
        if self._has_generations:
            query = "SELECT generation FROM generations WHERE origin = ? AND region = ? AND source = ?"
            (newest,) = self._db.execute(query, key).fetchone() or (0,)
        if fact.generation > newest:
            self._db.execute("REPLACE INTO generations VALUES (?, ?, ?, ?)", (*key, fact.generation))
            self._has_generations = True
            self._withdraw(region, fact)
        if fact.generation and (fact.event_time or BEGINNING) < self._pruned.cut and not self._recalling:
            self._pruned.want_origin(region, fact.origin)
        return fact.generation >= newest

    def recall(self, region: str, fact: Observation, body: bytes) -> None:
        """Adds an event that has been folded before, unless it is still there."""
        rows = self._db.execute(
            "SELECT writer FROM events WHERE origin = ? AND body = ?", (fact.origin, body)
        )
        if all(self.region_of(writer) != region for (writer,) in rows.fetchall()):
            self._recalling = True
            self.add(region, fact, body)
            self._recalling = False

    def region_of(self, writer: int) -> str:
        return self._writers.key(writer)[0]

    def of_run(self, writer: int, key: str, after: int = 0, limit: int = -1) -> list[tuple[int, Event]]:
        """With their rows, in order of those."""
        query = "SELECT id, body FROM events WHERE writer = ? AND run = ? AND id > ? ORDER BY id LIMIT ?"
        rows = self._db.execute(query, (writer, key, after, limit))
        return [(row, self._read(self.region_of(writer), body)) for row, body in rows.fetchall()]

    def forget(self, row: int, writer: int, event: Event) -> None:
        """Deletes the rows of an event that is being pruned."""
        self._db.execute("DELETE FROM events WHERE id = ?", (row,))
        self._sightings.forget(self._witness(writer, event), event)
        if event.job and event.job.stable_name:
            key = (_run_as_sent(self.region_of(writer), event), event.fact.origin)
            self._db.execute("DELETE FROM stable_names WHERE run = ? AND origin = ?", key)

    def save(self) -> None:
        insert_rows(self._db, "INSERT INTO events (origin, writer, run, body)", self._unsaved)
        self._unsaved.clear()

    def _job_name(self, region: str, event: Event) -> str:
        if event.job is None:
            return ""
        if not self._has_stable_names:
            return event.job.name
        query = "SELECT max(name) FROM stable_names WHERE run = ?"
        return self._db.execute(query, (_run_as_sent(region, event),)).fetchone()[0] or event.job.name

    def _place(self, region: str, name: str, event: Event, body: bytes) -> None:
        writer = self._writers.intern(
            region, event.job.namespace if event.job else "", name, event.fact.run_source
        )
        self._writers.update(writer, self._writers.seen, True)
        if event.fact.event_time < self._pruned.cut:
            self._pruned.want(writer)
        key = event.run_key
        self._unsaved.append((event.fact.origin, writer, key, body))
        self._sightings.add(self._witness(writer, event), event)
        self._runs.add(writer, key, event)

    def _witness(self, writer: int, event: Event) -> int:
        """An amendment joins the emitter's run, but describes assets in its own source's name."""
        fact = event.fact
        return self._writers.intern(*self._writers.key(writer), fact.source) if fact.amends else writer

    def _remove(self, row: int, writer: int, event: Event) -> None:
        self.save()
        self._db.execute("DELETE FROM events WHERE id = ?", (row,))
        if event.fact.event_time < self._pruned.cut:
            self._pruned.want(writer)
        self._sightings.remove(self._witness(writer, event), event)
        self._runs.rebuild(writer, event.run_key)
        remains = self._db.execute("SELECT 1 FROM events WHERE writer = ? LIMIT 1", (writer,)).fetchone()
        self._writers.update(writer, self._writers.seen, bool(remains))

    def _follow_name(self, region: str, event: Event, old_name: str) -> str:
        """Moves the run's other events if its job's name is no longer `old_name`; returns the name."""
        assert event.job is not None
        name = self._job_name(region, event)
        writer = self._writers.find(region, event.job.namespace, old_name, event.fact.run_source)
        if name != old_name and writer is not None:
            self.save()
            query = "SELECT id, body FROM events WHERE writer = ? AND run = ?"
            for row, body in self._db.execute(query, (writer, event.run_key)).fetchall():
                other = self._read(region, body)
                if _run_as_sent(region, other) == _run_as_sent(region, event):
                    self._remove(row, writer, other)
                    self._place(region, name, other, body)
        return name

    def _withdraw(self, region: str, newer: Observation | Retraction) -> None:
        self.save()
        withdrawn = []
        query = "SELECT id, writer, body FROM events WHERE origin = ?"
        for row, writer, body in self._db.execute(query, (newer.origin,)).fetchall():
            if self._writers.key(writer)[0] == region:
                event = self._read(region, body)
                if event.fact.source == newer.source:
                    withdrawn.append(event)
                    self._remove(row, writer, event)
        for event in withdrawn:
            if event.job and event.job.stable_name and not event.fact.amends:
                name = self._job_name(region, event)
                key = (_run_as_sent(region, event), newer.origin)
                self._db.execute("DELETE FROM stable_names WHERE run = ? AND origin = ?", key)
                self._follow_name(region, event, name)

    def _read(self, region: str, body: bytes) -> Event:
        fact = decode(body)
        assert isinstance(fact, Observation)
        return Event.resolve(self._contents, region, fact)


def job_as_sent(region: str, event: Event) -> bytes:
    return digest(
        encode((region, event.fact.run_source, event.job and (event.job.namespace, event.job.name)))
    )


def _run_as_sent(region: str, event: Event) -> bytes:
    job = (event.job.namespace, event.job.name) if event.job else None
    return sent_run_key(region, event.fact.run_source, job, event.run_key)


def sent_run_key(region: str, source: Source, job: tuple[str, str] | None, run: str) -> bytes:
    return digest(encode((region, source, job, run)))
