"""What scopes are judged by: each asset's level of sensitivity, and the assets that each job has named."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import TypeAlias

import msgspec
import numpy as np

from lineage_mesh.model.access import NO_LEVEL, Sensitivity
from lineage_mesh.model.annotations import Kind
from lineage_mesh.model.arrays import Growing, Ints
from lineage_mesh.model.facts import AssetDescription, decode
from lineage_mesh.model.ledger import History, Key, Version
from lineage_mesh.model.times import LATEST
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.fold.sightings import sightings_of
from lineage_mesh.store.fold.snapshot import Snapshot
from lineage_mesh.store.fold.subjects import names_under
from lineage_mesh.store.sqlite import connect

# From one distinct key to the next, so that the cost does not grow with the number of runs.
_EVERY_KEY = """
    WITH RECURSIVE found(asset, role, writer, content) AS (
        VALUES (-1, 99, 0, 0)
        UNION ALL
        SELECT s.asset, s.role, s.writer, s.content FROM found f, sightings s
        WHERE (s.asset, s.role, s.writer, s.content, s.at, s.origin) = (
            SELECT asset, role, writer, content, at, origin FROM sightings
            WHERE (asset, role, writer, content) >= (f.asset, f.role, f.writer, f.content + 1)
            ORDER BY asset, role, writer, content, at, origin LIMIT 1))
    SELECT * FROM found"""
_FIELDS = msgspec.msgpack.Decoder(list[msgspec.Raw])
_TAGS = 1 + AssetDescription.__struct_fields__.index("tags")


Label: TypeAlias = tuple[tuple[str, str], int]  # (key, column), level


def stated_labels(sensitivity: Sensitivity, version: Version) -> Iterator[Label]:
    """Of an operator's tag on an asset, or its removal."""
    said = version.annotation
    for subject, level in sensitivity.labels(
        ((said.tag, said.value, said.asset.column),) if said.asset else ()
    ):
        yield subject, level if said.kind == Kind.TAG else NO_LEVEL


class Labels:
    """Built for the first scoped caller, and then kept in step with the fold. For one thread at a time."""

    def __init__(self, fold: Fold, sensitivity: Sensitivity) -> None:
        self.fold = fold
        self.sensitivity = sensitivity
        self.version = 0
        # Each name and writer that have met. A retraction leaves them, which only hides more.
        self.names, self.writers = Growing(np.int32), Growing(np.int32)
        self.jobs = Growing(np.int32)  # by writer: the first one of the same job
        self._met: set[int] = set()
        self._first_writers: dict[tuple[int, str], int] = {}
        self._read: set[int] = set()
        self._said: dict[int, list[Label]] = {}  # by content, if it has labels
        # By name: the level stated for the whole, and the least that its columns and other tags call for.
        self._levels: dict[int, tuple[int, int]] = {}
        self._labels: dict[int, tuple[Label, ...]] = {}  # by name
        self._stated: tuple[Mapping[str, History] | None, list[tuple[Key, Label]]] = (None, [])
        fold.take_sighted()
        with closing(connect(fold.path)) as db:
            self._take(db, db.execute(_EVERY_KEY))

    def update(self) -> None:
        if keys := self.fold.take_sighted():
            with closing(connect(self.fold.path)) as db:
                self._take(db, keys)

    def levels(self, *snapshots: Snapshot) -> Ints:
        """By name. The names of an asset and the copies of a table share the highest, in each snapshot.

        The first snapshot is the present one.
        """
        both = np.full((2, len(self.fold.assets)), NO_LEVEL, np.int8)
        stated_too = self._with_operators(snapshots[0])
        for by_name in filter(None, (self._levels, stated_too)):
            both[:, list(by_name)] = np.array(list(by_name.values()), np.int8).T
        if self._levels or stated_too:
            for snapshot in snapshots:
                shown_as, tables = snapshot.shown_as, snapshot.global_table.take(snapshot.shown_as)
                groups = np.where(tables < 0, shown_as, len(shown_as) + tables)
                for levels in both[:, : len(groups)]:
                    highest = np.full(len(groups) + len(snapshot.globals.tables), NO_LEVEL, np.int8)
                    labelled = np.flatnonzero(levels != NO_LEVEL)
                    np.maximum.at(highest, groups.take(labelled), levels.take(labelled))
                    levels[:] = highest.take(groups)
        stated, least = both
        found: Ints = np.maximum(np.where(stated == NO_LEVEL, self.sensitivity.unlabelled, stated), least)
        return found

    def _with_operators(self, present: Snapshot) -> dict[int, tuple[int, int]]:
        """The levels of the names that operators have labelled. Their word on a tag replaces producers'."""
        histories = present.ledger.families.get(Kind.TAG)
        if histories is not self._stated[0]:
            versions = present.ledger.in_force(Kind.TAG, LATEST)
            pairs = [
                (it.asset, each)
                for it in versions
                if it.asset
                for each in stated_labels(self.sensitivity, it)
            ]
            self._stated = (histories, pairs)
        stated: dict[int, dict[tuple[str, str], int]] = {}
        for key, (subject, level) in self._stated[1]:
            for name in names_under(present, key):
                stated.setdefault(present.shown_as.item(name), {})[subject] = level
        return {
            name: self._level_of(
                [*(it for it in self._labels.get(name, ()) if it[0] not in own), *own.items()]
            )
            for asset, own in stated.items()
            for name in present.names(asset)
        }

    def _take(self, db: sqlite3.Connection, keys: Iterable[tuple[int, ...]]) -> None:
        labelled, met = set(), []
        for name, _, writer, content in keys:
            if name < 0:  # a job's own description
                continue
            if (pair := name << 32 | writer) not in self._met:
                self._met.add(pair)
                met.append((name, writer))
            if self._labels_in(db, content):
                labelled.add(name)
        self.names.extend([name for name, _ in met])
        self.writers.extend([writer for _, writer in met])
        writers, known = self.fold.writers, len(self.jobs)
        for writer in range(known, len(writers.name)):
            self.jobs.append(
                self._first_writers.setdefault((writers.place[writer], writers.name[writer]), writer)
            )
        labels = {name: self._labels_of(db, name) for name in labelled}
        self.version += bool(met) or len(self.jobs) > known or not labels.items() <= self._labels.items()
        self._labels.update(labels)
        self._levels.update((name, self._level_of(each)) for name, each in labels.items())

    def _labels_in(self, db: sqlite3.Connection, content: int) -> list[Label] | None:
        if content not in self._read:
            (body,) = db.execute("SELECT body FROM contents WHERE id = ?", (content,)).fetchone()
            if len(_FIELDS.decode(body)) > _TAGS:  # most have no tags, and long schemas
                description = decode(body)
                assert isinstance(description, AssetDescription)
                if labels := list(self.sensitivity.labels(description.tags)):
                    self._said[content] = labels
            self._read.add(content)
        return self._said.get(content)

    def _labels_of(self, db: sqlite3.Connection, name: int) -> tuple[Label, ...]:
        """A label stands until its source gives that tag another value; leaving the tag out ends nothing."""
        latest: dict[tuple[str, str, int], tuple[int, int]] = {}
        for seen in list(sightings_of(db, name, LATEST)):
            for subject, level in self._labels_in(db, seen.content) or ():
                key = (*subject, self.fold.writers.source[seen.writer])
                latest[key] = max((seen.last, level), latest.get(key, (seen.last, level)))
        return tuple(sorted({(key[:2], level) for key, (_, level) in latest.items()}))

    def _level_of(self, labels: Iterable[Label]) -> tuple[int, int]:
        stated = least = NO_LEVEL
        for (tag, column), level in labels:
            if tag in self.sensitivity.keys and not column:
                stated = max(stated, level)
            else:
                least = max(least, level)
        return stated, least
