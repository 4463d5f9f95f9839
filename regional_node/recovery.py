"""What an aggregator has promised to give back to the node, and how much of it has yet to come."""

from lineage_mesh.model.answers import Gap
from lineage_mesh.store.journal import Journal


class Recovery:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._aggregator = b""
        self._total = 0  # the facts that it last said the node should hold, while the node does not
        self.failure: str | None = None  # why the journal did not take the last page

    @property
    def awaited(self) -> bytes:
        """The aggregator that still owes facts, if one does."""
        return self._aggregator if self._lack() else b""

    def promise(self, aggregator: bytes, total: int) -> None:
        self._aggregator, self._total = aggregator, total

    def release(self, aggregator: bytes) -> None:
        """That one has nothing more, which says nothing of what another has."""
        if aggregator == self._aggregator:
            self._total = 0

    def gaps(self) -> list[Gap]:
        if not (lack := self._lack()):
            return []
        cause = f": {self.failure}" if self.failure else ""
        return [Gap("recovering", f"{lack} facts have yet to come back from an aggregator{cause}")]

    def _lack(self) -> int:
        if not self._total:
            return 0
        own = self._journal.heads.get(self._journal.own_log)
        lack = max(0, self._total - (self._journal.fact_count - (own.head if own else 0)))
        if not lack:
            self._total = 0
        return lack
