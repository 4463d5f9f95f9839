"""Reads a log's digests, and checks them against the stored bytes."""

import sqlite3

from lineage_mesh.model.replication import EMPTY_DIGEST, LogHead, chain
from lineage_mesh.store.journal import Journal

_PAGE_BYTES = 4 << 20


def stored_digest(journal: Journal, log_id: bytes, sequence: int) -> bytes | None:
    if sequence == 0:
        return EMPTY_DIGEST
    held = journal.heads.get(log_id)
    if held is not None and held.head == sequence:
        return held.digest
    delta = journal.read_log(log_id, sequence, 0, limit=1)
    return delta and delta.digest


def check_page(journal: Journal, after: LogHead, last: int) -> LogHead | None:
    """Recomputes the digests of some facts from `after` on, up to `last`. None if they are not as stored."""
    try:
        delta = journal.read_log(after.log_id, after.head + 1, _PAGE_BYTES, limit=last - after.head)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return None
    if delta is None or not delta.facts or chain(after.digest, delta.facts)[-1] != delta.digest:
        return None
    return after._replace(head=delta.last, digest=delta.digest)
