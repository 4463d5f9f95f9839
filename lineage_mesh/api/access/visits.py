"""The request that is being served, for code that its transport does not hand it to."""

import time
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import islice

from lineage_mesh.model.access import Caller, Scope

LISTED_NAMES = 20
# The outcomes that are not the code of an error.
OK, CANCELLED = "ok", "cancelled"


@dataclass(slots=True)
class Visit:
    operation: str  # "GET /path", or "package.Service/Method"
    peer: str
    authorization: str = field(default="", repr=False)
    certificate: tuple[str, ...] = ()  # the names in the client's, which TLS has verified
    caller: Caller | None = None  # None where authentication is off
    started: float = field(default_factory=time.monotonic)
    # For the audit log.
    request: object = None
    outcome: str = OK
    changes: "Changes | None" = None
    is_recorded: bool = False

    def begin_again(self) -> None:
        self.started, self.changes, self.is_recorded = time.monotonic(), None, False


@dataclass(slots=True)
class Changes:
    """What a request has written. It is kept only for an audit log."""

    counts: dict[str, int] = field(default_factory=dict)
    names: dict[str, dict[str, None]] = field(default_factory=dict)

    def count(self, **counts: int) -> None:
        for name, count in counts.items():
            self.counts[name] = self.counts.get(name, 0) + count

    def is_full(self, kind: str) -> bool:
        return len(self.names.get(kind, ())) > LISTED_NAMES

    def name(self, kind: str, names: Iterable[str]) -> None:
        """Keeps one more than is listed, to show that there are more."""
        listed = self.names.setdefault(kind, {})
        for name in islice((each for each in names if each not in listed), LISTED_NAMES + 1 - len(listed)):
            listed[name] = None


current_visit: ContextVar[Visit | None] = ContextVar("current_visit", default=None)
# The code of the error that the current RPC has been answered with.
rpc_failure: ContextVar[str | None] = ContextVar("rpc_failure", default=None)


def read_scope() -> Scope | None:
    """None is everything."""
    visit = current_visit.get()
    return visit.caller.reads if visit and visit.caller else None


def write_scope() -> Scope | None:
    visit = current_visit.get()
    return visit.caller.writes if visit and visit.caller else None


def audited_changes() -> Changes | None:
    visit = current_visit.get()
    return visit.changes if visit else None


def note_receipt(accepted: int, rejected: int, are_forbidden: Iterable[bool] = ()) -> None:
    if changes := audited_changes():
        changes.count(accepted=accepted, rejected=rejected)
        if forbidden := sum(are_forbidden):
            changes.count(forbidden=forbidden)
