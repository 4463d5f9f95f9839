"""Which job said what about an asset, and when. Details are read from here at query time."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lineage_mesh.model.facts import Role, Source, State, Use, encode
from lineage_mesh.model.names import ASSET_KINDS, place_of
from lineage_mesh.model.times import LATEST
from lineage_mesh.store.fold.assets import SEEN, SIGHTED, USED, WRITTEN, Assets
from lineage_mesh.store.fold.contents import Contents, DescribedAsset
from lineage_mesh.store.fold.runs import Event
from lineage_mesh.store.fold.stitching import Stitching
from lineage_mesh.store.sqlite import insert_rows

ATTEMPTED = -1  # the role of an output in an event that reports a failure
CHECK = "check:"
STATISTICS = "statistics:"


class Seen(NamedTuple):
    """All the times that one writer gave an asset one description in one role."""

    role: int
    writer: int
    content: int
    first: int
    last: int


def job_subject(writer: int) -> int:
    """A job's own descriptions share the table with those of assets."""
    return -1 - writer


def sightings_of(db: sqlite3.Connection, asset: int, at: int) -> Iterator[Seen]:
    """Skips from one distinct key to the next, so the cost does not grow with the number of runs."""
    query = """
        SELECT role, writer, content, at, (SELECT max(at) FROM sightings WHERE asset = s.asset
            AND role = s.role AND writer = s.writer AND content = s.content AND at <= ?)
        FROM sightings s WHERE asset = ? AND (role, writer, content) >= (?, ?, ?)
        ORDER BY role, writer, content, at LIMIT 1"""
    key = (ATTEMPTED, 0, 0)
    while row := db.execute(query, (at, asset, *key)).fetchone():
        key = (row[0], row[1], row[2] + 1)
        if row[4] is not None:
            yield Seen(*row)


def latest_measures(db: sqlite3.Connection, asset: int, at: int) -> Iterator[tuple[int, str, bytes]]:
    """(time, name, body) of the latest result under each name."""
    name = ""
    following = "SELECT min(name) FROM measures WHERE asset = ? AND name > ?"
    latest = (
        "SELECT at, name, body FROM measures WHERE asset = ? AND name = ? AND at <= ? "
        "ORDER BY at DESC, origin DESC LIMIT 1"
    )
    while (name := db.execute(following, (asset, name)).fetchone()[0]) is not None:
        yield from db.execute(latest, (asset, name, at)).fetchall()


def _measures(use: Use) -> Iterator[tuple[str, bytes]]:
    if use.statistics:
        yield f"{STATISTICS}{use.role}", encode(use.statistics)
    for assertion in use.assertions:
        yield f"{CHECK}{assertion.name}\n{assertion.column or ''}", encode(assertion)


def _flags_of(role: int) -> int:
    return SEEN | WRITTEN * (role in (Role.WRITE, ATTEMPTED)) | USED * (role != Role.DESCRIBED)


class Sightings:
    def __init__(
        self, db: sqlite3.Connection, assets: Assets, contents: Contents, stitching: Stitching
    ) -> None:
        self._db = db
        self._assets = assets
        self._contents = contents
        self._stitching = stitching
        self._rows: list[tuple[object, ...]] = []
        self._measures: list[tuple[object, ...]] = []
        self._doubted: set[int] = set()
        # The keys of the sightings that give a schema, so that it is found among any number of others.
        self._schemas: set[tuple[int, int, int, int]] = set()
        self.redescribed: set[int] = set()  # assets whose schema may have changed; the fold takes them
        self.changed: list[Sequence[tuple[Any, ...]]] = []  # rows added or removed; the fold takes these too

    def add(self, writer: int, event: Event) -> None:
        at, origin = event.fact.event_time, event.fact.origin
        self._rows.extend(self._keys(writer, event))
        for use, asset, described, _ in event.uses:
            self._set_flags(asset, self._assets.flags[asset] | _flags_of(use.role))
            if described.kind and described.kind != ASSET_KINDS[self._assets.kind[asset]]:
                self._doubted.add(asset)
            if described.symlinks is not None:
                self._stitching.symlinks.add(asset, described.symlinks, at, at)
                self.redescribed.add(asset)
            # The columns that a query reads are no schema.
            if described.has_columns and (use.role != Role.READ or event.fact.source != Source.PARSER):
                self._schemas.add((asset, int(use.role), writer, described.row))
                self.redescribed.add(asset)
            if use.statistics or use.assertions:
                self._measures.extend(
                    (asset, name, at, origin, writer, body) for name, body in _measures(use)
                )

    def add_traced(self, writer: int, role: Role, described: DescribedAsset, period: tuple[int, int]) -> None:
        """Of all the times that traces give, only the first and the last are kept."""
        asset = described.asset
        assert asset is not None
        key, where = (
            (asset, int(role), writer, described.row),
            "(asset, role, writer, content) = (?, ?, ?, ?)",
        )
        known = self._db.execute(f"DELETE FROM sightings WHERE {where} RETURNING at", key).fetchall()
        times = sorted([*period, *(at for (at,) in known)])
        insert_rows(self._db, "INSERT OR IGNORE INTO sightings", [(*key, times[end], b"") for end in (0, -1)])
        self.changed.append([key])
        self._set_flags(asset, self._assets.flags[asset] | _flags_of(role))
        if described.kind and described.kind != ASSET_KINDS[self._assets.kind[asset]]:
            self._doubted.add(asset)

    def replace_stated(
        self, writer: int, origin: bytes, assets: Sequence[int], sighted: Sequence[tuple[DescribedAsset, int]]
    ) -> None:
        """What an annotation names, and since when. That keeps an asset in the graph while it lasts."""
        self._flush()
        query = "DELETE FROM sightings WHERE (asset, role, writer, origin) = (?, ?, ?, ?)"
        self._db.executemany(query, [(asset, Role.DESCRIBED, writer, origin) for asset in assets])
        self._rows += [(it.asset, int(Role.DESCRIBED), writer, it.row, at, origin) for it, at in sighted]
        self._doubted.update(assets)

    def remove(self, writer: int, event: Event) -> None:
        self.forget(writer, event)
        for _, asset, _, _ in event.uses:
            self._doubted.add(asset)
            self.redescribed.add(asset)

    def forget(self, writer: int, event: Event) -> None:
        """Enough for an event that others repeat, both before it and after it."""
        self._flush()
        self.changed.append(keys := list(self._keys(writer, event)))
        for key in keys:
            where = "(asset, role, writer, content, at, origin) = (?, ?, ?, ?, ?, ?)"
            self._db.execute(f"DELETE FROM sightings WHERE {where}", key)
        for use, asset, _, _ in event.uses:
            for name, _ in _measures(use):
                key = (asset, name, event.fact.event_time, event.fact.origin, writer)
                self._db.execute(
                    "DELETE FROM measures WHERE (asset, name, at, origin, writer) = (?,?,?,?,?)", key
                )

    def settle(self) -> None:
        self._flush()
        while self._doubted:
            self._recount(self._doubted.pop())

    def _keys(self, writer: int, event: Event) -> Iterator[tuple[object, ...]]:
        when = (event.fact.event_time, event.fact.origin)
        if event.job:
            yield job_subject(writer), 0, writer, event.job.row, *when
        for use, asset, described, _ in event.uses:
            failed = use.role == Role.WRITE and event.fact.state >= State.ABORTED
            yield asset, ATTEMPTED if failed else int(use.role), writer, described.row, *when

    def _flush(self) -> None:
        insert_rows(self._db, "INSERT OR IGNORE INTO sightings", self._rows)
        insert_rows(self._db, "INSERT OR IGNORE INTO measures", self._measures)
        insert_rows(self._db, "INSERT OR IGNORE INTO schemas", list(self._schemas))
        self._schemas.clear()
        self.changed.append(self._rows)
        self._rows = []
        self._measures.clear()

    def _set_flags(self, asset: int, flags: int) -> None:
        if (flags ^ self._assets.flags[asset]) & SIGHTED:
            self._assets.update(asset, flags=flags)
            self._stitching.identity.reconsider(asset)

    def _recount(self, asset: int) -> None:
        """Works out anew all that is kept about an asset outside this table."""
        flags, kinds = 0, []
        self._stitching.symlinks.forget(asset)
        for seen in sightings_of(self._db, asset, LATEST):
            described = self._contents.asset_by_row(seen.content)
            flags |= _flags_of(seen.role)
            if described.kind:
                kinds.append((seen.last, described.kind))
            if described.symlinks is not None:
                self._stitching.symlinks.add(asset, described.symlinks, seen.first, seen.last)
        self._set_flags(asset, flags)
        self._assets.update(asset, kind=max(kinds)[1] if kinds else place_of(self._assets.key(asset)[1]).kind)
