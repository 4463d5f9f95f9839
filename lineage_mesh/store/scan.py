"""Reads through the journal, its archive included."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec

from lineage_mesh.model.facts import Fact, Fragment, decode
from lineage_mesh.store.archive.parquet import Table
from lineage_mesh.store.archive.segments import Segment
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.precedence import give_way
from lineage_mesh.store.records import RawEvent, StoredFact

_PAGE = 1024
_PAGE_BYTES = 4 << 20


def facts_between(
    journal: Journal, after: int, last: int, check_stopped: Callable[[], None]
) -> Iterator[StoredFact]:
    while after < last and (page := journal.read_after(after, _PAGE, _PAGE_BYTES)):
        give_way()
        check_stopped()
        yield from (each for each in page if each.position <= last)
        after = page[-1].position


def reassembled(journal: Journal, last: StoredFact, total: int) -> bytes | None:
    """The fact that ends with this fragment; None if its fragments are not all there."""
    delta = journal.read_log(last.log.log_id, last.log.head - total + 1, 2**62, limit=total)
    pieces = [decode(body) for body in delta.facts] if delta else []
    fragments = [piece for piece in pieces if isinstance(piece, Fragment)]
    if [fragment.number for fragment in fragments] != list(range(1, len(pieces) + 1)) or not pieces:
        return None
    return b"".join(fragment.data for fragment in fragments)


def whole_fact(journal: Journal, stored: StoredFact) -> tuple[Fact | None, bytes]:
    """The fact that ends here, and its bytes. None for one that cannot be read."""
    try:
        fact = decode(stored.body)
        if not isinstance(fact, Fragment):
            return fact, stored.body
        body = reassembled(journal, stored, fact.total) if fact.number == fact.total else None
        return (decode(body), body) if body else (None, b"")
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None, b""


def raw_events(
    journal: Journal,
    formats: Sequence[str],
    may_hold: Callable[[Segment], bool],
    is_wanted: Callable[[RawEvent], bool],
) -> Iterator[RawEvent]:
    """Some may come twice. The journal's own come first, so that none is missed by moving meanwhile."""
    after, last = 0, journal.last_raw_event()
    while page := journal.numbered_raw_events(after, last, formats, _PAGE, _PAGE_BYTES):
        yield from (raw for _, raw in page if is_wanted(raw))
        after = page[-1][0]
    for segment in filter(may_hold, journal.archive.index.segments[Table.EVENTS]):
        yield from journal.archive.raw_events(segment, lambda raw: raw.format in formats and is_wanted(raw))


def without_raw_events(
    journal: Journal, origins: Iterable[bytes], check_stopped: Callable[[], None]
) -> list[bytes]:
    """Those that are neither in the journal nor, asked after that, in its archive."""
    left = dict.fromkeys(origins)
    for origin in list(left):
        if journal.select("SELECT 1 FROM raw_events WHERE origin = ?", (origin,)):
            del left[origin]
    for segment in reversed(journal.archive.index.segments[Table.EVENTS]):
        check_stopped()
        for (text,) in journal.archive.fetch(segment).rows(["origin"]) if left else ():
            left.pop(bytes.fromhex(text), None)
    return list(left)
