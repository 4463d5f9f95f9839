"""When jobs began to run other SQL. Its text stays in the region, so statements are known by fingerprint."""

import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from lineage_mesh.analysis.changes.log import Note
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.model.arrays import distinct
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.facts import JobDescription, Role, decode
from lineage_mesh.model.runs import Lane
from lineage_mesh.model.times import BEGINNING
from lineage_mesh.store.fold.sightings import job_subject

_OF_JOB = "FROM sightings WHERE asset = -1 - {0} AND role = 0 AND writer = {0}"
# From one description to the next, for the jobs that have several.
_DESCRIPTIONS = f"""WITH RECURSIVE found(job, content) AS (
    SELECT value, 0 FROM json_each(:keys)
    WHERE (SELECT min(content) {_OF_JOB.format("value")}) < (SELECT max(content) {_OF_JOB.format("value")})
    UNION ALL SELECT job, (SELECT min(content) {_OF_JOB.format("job")} AND content > found.content)
    FROM found WHERE content IS NOT NULL)
    SELECT job, content, body FROM found CROSS JOIN contents WHERE contents.id = content"""
_ROUNDS = f"FROM rounds WHERE asset = ? AND writer = ? AND lane = {Lane.SETTLED}"
_STATEMENTS = """SELECT at, origin FROM sightings
    WHERE (asset, role, writer, content) = (?, 0, ?, ?) AND at > ? AND at <= ?"""
_WRITES = f"""SELECT origin FROM sightings
    WHERE asset = ? AND role = {Role.WRITE} AND writer = ? AND at > ? AND at <= ?"""


def sql_changes(window: Window, db: sqlite3.Connection) -> Iterator[Note]:
    view, bindings, count = window.view, window.view.fold.bindings, len(window.view.in_force)
    outputs, writers = bindings.output.values[:count], bindings.writer.values[:count]
    chosen = window.wanted.take(outputs) & view.shows_jobs(writers)
    pairs = distinct(writers[chosen].astype(np.int64) << 32 | outputs[chosen])
    fingerprints: dict[int, dict[int, str]] = defaultdict(dict)
    for writer, content, body in window.rows(db, _DESCRIPTIONS, distinct(pairs >> 32)):
        description = decode(body)
        assert isinstance(description, JobDescription)
        if description.sql_fingerprint:
            fingerprints[writer][content] = description.sql_fingerprint
    varied = [writer for writer, known in fingerprints.items() if len(set(known.values())) > 1]
    for pair in pairs[np.isin(pairs >> 32, varied)].tolist():
        view.check_cancelled()
        writer, name = divmod(pair, 1 << 32)
        notes = list(_changes(window, db, name, writer, fingerprints[writer]))
        if window.net and notes:
            notes = [notes[-1]._replace(before=notes[0].before)] if notes[0].before != notes[-1].after else []
        yield from notes


def _changes(
    window: Window, db: sqlite3.Connection, name: int, writer: int, fingerprints: dict[int, str]
) -> Iterator[Note]:
    """A job may take several statements to write an asset, so each round's are compared with the last's."""
    query = f"SELECT at {_ROUNDS} AND at <= ? ORDER BY at DESC LIMIT 1 OFFSET 2"
    (start,) = db.execute(query, (name, writer, window.since)).fetchone() or (BEGINNING,)
    ends = [at for (at,) in db.execute(f"SELECT at {_ROUNDS} AND at > ? ORDER BY at", (name, writer, start))]
    writes = {origin for (origin,) in db.execute(_WRITES, (name, writer, start, window.until))}
    seen = sorted(
        (at, fingerprint, origin)
        for content, fingerprint in fingerprints.items()
        for at, origin in db.execute(_STATEMENTS, (job_subject(writer), writer, content, start, window.until))
        if origin in writes
    )
    target, earlier = window.view.snapshot.shown_as.item(name) << 32, None
    for number, of_round in groupby(seen, lambda each: bisect_left(ends, each[0])):
        if number == len(ends):  # no run of these has finished
            return
        firsts = {fingerprint: (at, origin) for at, fingerprint, origin in reversed(list(of_round))}
        if earlier is not None and (new := firsts.keys() - earlier):
            at, origin = min(firsts[fingerprint] for fingerprint in new)
            if at > window.since:
                before, after = (", ".join(sorted(each)) for each in (earlier, firsts))
                yield Note(at, ChangeKind.SQL_CHANGED, target, writer, before, after, origin=origin)
        earlier = set(firsts)
