"""The aggregator's copy of one region: what it holds, who the nodes are, and what is wrong with it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence

import structlog

from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.freshness import Freshness, Peer
from lineage_mesh.model.replication import Delta, Heartbeat, LogHead, Verdict
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.integrity import check_page, stored_digest

# Facts that went with a node's disk never come, so in the end they are a problem and no longer a gap.
_AWAITED_SECONDS = 3600.0
# What waits is tried again far sooner. With nothing waiting, no write may come to show that all is well.
_FAILURE_SECONDS = 60.0
_LISTED_LOGS = 20

log = structlog.get_logger()


class Replica:
    def __init__(
        self, region: str, graph: LiveGraph, freshness: Freshness, clock: Callable[[], float]
    ) -> None:
        self.region = region
        self.graph = graph
        self.freshness = freshness
        self.clock = clock
        self.news = asyncio.Event()  # there may be something to repair
        self.diverged: dict[bytes, None] = {}
        # Copies whose bytes do not match their digests, by log and node. No node means the aggregator.
        self.damaged: dict[tuple[bytes, bytes | None], None] = {}
        self.counts: Counter[str] = Counter()
        self._failure: str | None = None
        self._failed_at = 0.0

    @property
    def failure(self) -> str | None:
        """Why the journal did not take the last deltas, if that was of late."""
        return self._failure if self.clock() - self._failed_at < _FAILURE_SECONDS else None

    @property
    def peers(self) -> list[Peer]:
        return list(self.freshness.peers.values())

    @property
    def heads(self) -> dict[bytes, LogHead]:
        return {key: each for key, each in self.graph.journal.heads.items() if each.region == self.region}

    def held(self, log_id: bytes) -> LogHead:
        """Never another region's log, whatever id this one's nodes give."""
        held = self.graph.journal.heads.get(log_id)
        return held if held and held.region == self.region else LogHead(self.region, log_id)

    def heard(self, beat: Heartbeat) -> None:
        known = beat.node in self.freshness.peers
        if (peer := self.freshness.heard(beat, self.clock())) is None:
            return
        if not known:
            log.info("node_heard", region=self.region, node=peer.name, nodes=len(self.freshness.peers))
        for theirs in beat.logs.values():
            ours = self.held(theirs.log_id)
            if ours.head == theirs.head and ours != theirs:
                self.note_divergence(theirs.log_id)
        self.news.set()

    def note_divergence(self, log_id: bytes) -> None:
        if log_id not in self.diverged:
            self.diverged[log_id] = None
            self.counts["divergences"] += 1
            log.error("log_diverged", region=self.region, log=log_id.hex())

    def note_damage(self, log_id: bytes, peer: Peer | None) -> None:
        key = (log_id, peer.id if peer else None)
        if key not in self.damaged:
            self.damaged[key] = None
            log.error("log_damaged", region=self.region, log=log_id.hex(), node=peer and peer.name)

    async def apply(self, deltas: Sequence[Delta]) -> list[Verdict]:
        try:
            verdicts = await asyncio.to_thread(self.graph.journal.apply, deltas)
        except UnavailableError as error:
            if self.failure != str(error):
                log.error("journal_write_failed", region=self.region, cause=str(error))
            self._failure, self._failed_at = str(error), self.clock()
            raise
        finally:
            self.graph.notify()
        if self._failure and Verdict.APPLY in verdicts:
            self._failure = None
            log.info("journal_writable", region=self.region)
        return verdicts

    async def agrees(self, theirs: LogHead) -> bool:
        """Whether the copy here begins with all of theirs."""
        ours = self.held(theirs.log_id)
        if ours.head <= theirs.head:
            return ours == theirs
        digest = await asyncio.to_thread(stored_digest, self.graph.journal, theirs.log_id, theirs.head)
        return digest == theirs.digest

    async def is_sound(self, head: LogHead) -> bool:
        """Whether the bytes stored here lead to that head."""
        reached: LogHead | None = LogHead(self.region, head.log_id)
        while reached is not None and reached.head < head.head:
            reached = await asyncio.to_thread(check_page, self.graph.journal, reached, head.head)
        return reached == head

    def gaps(self) -> list[Gap]:
        found = [
            *(Gap("diverged_log", self._about(each)) for each in self.diverged),
            *(Gap("damaged_log", self._about(each)) for each, node in self.damaged if node is None),
            *self._unreachable(recent=True),
        ]
        if failure := self.failure:
            found.insert(0, Gap("journal_unwritable", failure))
        return found[:_LISTED_LOGS]

    def problems(self) -> list[Gap]:
        at_nodes = [
            Gap("damaged_log", f"{self._about(log_id)}, at node {self.freshness.peers[node].name}")
            for log_id, node in self.damaged
            if node is not None and node in self.freshness.peers
        ]
        return [*at_nodes, *self._unreachable(recent=False)][:_LISTED_LOGS]

    def _unreachable(self, *, recent: bool) -> list[Gap]:
        return [
            Gap("unreachable_facts", f"{self._about(log_id)}: its node went with {count} facts unsent")
            for log_id, (count, since) in self.freshness.unreachable(self.graph.journal.heads).items()
            if (self.clock() - since < _AWAITED_SECONDS) == recent
        ]

    def _about(self, log_id: bytes) -> str:
        return f"{self.region}: log {log_id.hex()}"
