"""A cursor is a position in the journal, with proof of which journal and of what it held there."""

import re

from lineage_mesh.model.errors import CursorLostError, InvalidInputError
from lineage_mesh.model.facts import digest
from lineage_mesh.model.watching import START
from lineage_mesh.store.journal import Journal

_FORM = re.compile(r"([0-9]{1,18})-([0-9a-f]{8})-([0-9a-f]{8})")
_ADVICE = "watch again without a cursor, and use diff for what happened meanwhile"


def cursor_at(journal: Journal, position: int) -> str:
    return f"{position}-{_mark(journal.id.encode())}-{_proof(journal, position)}"


def stated_position(cursor: str) -> int:
    """Of one that this server has just given."""
    return int(cursor.partition("-")[0])


def position_of(journal: Journal, cursor: str | None) -> int:
    """No cursor is the present."""
    if not cursor or cursor == START:
        return 0 if cursor else journal.position
    if not (parts := _FORM.fullmatch(cursor)):
        raise InvalidInputError(f"{cursor[:80]!r} is neither a cursor nor {START!r}", field="cursor")
    position = int(parts[1])
    if parts[2] != _mark(journal.id.encode()):
        cause = "it was given by another server, or before this one's data folder was replaced"
    elif position > journal.position:
        cause = "the journal now ends before it, as after a restore from a backup"
    elif parts[3] != _proof(journal, position):
        cause = "the journal has been restored or repaired since it was given"
    else:
        return position
    raise CursorLostError(f"cannot be served: {cause}; {_ADVICE}", field="cursor")


def _proof(journal: Journal, position: int) -> str:
    return _mark(journal.edition.encode() + journal.digest_at(position))


def _mark(data: bytes) -> str:
    return digest(data)[:4].hex()
