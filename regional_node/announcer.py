"""Makes a node's heartbeats, which stay small however many logs it holds."""

from collections.abc import Mapping

from lineage_mesh.model.replication import Heartbeat, LogHead, roster_digest
from lineage_mesh.store.journal import Journal
from regional_node.recovery import Recovery

_LISTED_LOGS = 32


class Announcer:
    """Logs that have not changed of late are left to a roster, which each aggregator fetches once."""

    def __init__(self, journal: Journal, recovery: Recovery) -> None:
        self._journal = journal
        self._recovery = recovery
        self._number = 0
        self._heads: Mapping[bytes, LogHead] = {}
        self._changed: Mapping[bytes, LogHead] = {}
        self._roster: Mapping[bytes, LogHead] = {}
        self._digest = b""
        # The previous one too, for an aggregator that is halfway through it.
        self._rosters: dict[bytes, list[LogHead]] = {}

    def heartbeat(self, *, leaving: bool = False) -> Heartbeat:
        if (heads := self._journal.heads) is not self._heads:
            self._heads, roster = heads, self._roster
            self._changed = {log: head for log, head in heads.items() if roster.get(log) != head}
            if len(self._changed) > _LISTED_LOGS or not roster.keys() <= heads.keys():
                self._renew_roster()
        self._number += 1
        return Heartbeat(
            self._changed, self._journal.own_log, self._number, self._digest, leaving, self._recovery.awaited
        )

    def roster(self, digest: bytes) -> list[LogHead] | None:
        return self._rosters.get(digest)

    def _renew_roster(self) -> None:
        own, previous = self._journal.own_log, self._digest
        self._roster = {log: head for log, head in self._heads.items() if log != own}
        self._changed = {own: self._heads[own]} if own in self._heads else {}
        listed = list(self._roster.values())
        self._digest = roster_digest(listed)
        self._rosters = {previous: self._rosters.get(previous, []), self._digest: listed}
