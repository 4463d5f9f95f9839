"""The change stream. watch.proto explains each field."""

from collections.abc import Iterator
from enum import StrEnum

import msgspec

from lineage_mesh.model.answers import Summary
from lineage_mesh.model.changes import AboutChanges, Change, ChangeKind
from lineage_mesh.model.questions import check_range

START = "start"  # the cursor before all that a server holds
MAX_WAIT_SECONDS = 60
_CHANGE_BYTES = 256 * 1024


class NoticeKind(StrEnum):
    """What only the stream tells of."""

    RUN_COMPLETED = "run_completed"
    RUN_FAILED = "run_failed"
    ANNOTATION_CHANGED = "annotation_changed"
    CATALOG_CHANGED = "catalog_changed"
    LINEAGE_REVISED = "lineage_revised"


class WatchQuestion(AboutChanges, frozen=True, kw_only=True):
    cursor: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_kinds(*ChangeKind, *NoticeKind)


class PollQuestion(WatchQuestion, frozen=True, kw_only=True):
    wait_seconds: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("wait_seconds", self.wait_seconds, 0, MAX_WAIT_SECONDS)


class ChangePage(Summary, frozen=True, kw_only=True):
    """The changes after `previous`. Go on from `cursor` once they are dealt with."""

    changes: tuple[Change, ...]
    previous: str
    cursor: str
    caught_up: bool

    def pieces(self, max_bytes: int = _CHANGE_BYTES) -> Iterator["ChangePage"]:
        """Only the last moves the cursor on, so that a reader who stops between them misses nothing."""
        first = size = 0
        for index, change in enumerate(self.changes):
            more = len(msgspec.json.encode(change)) + 1
            if size and size + more > max_bytes:
                changes = self.changes[first:index]
                yield msgspec.structs.replace(self, changes=changes, cursor=self.previous, caught_up=False)
                first, size = index, 0
            size += more
        yield msgspec.structs.replace(self, changes=self.changes[first:])
