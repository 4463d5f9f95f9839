"""Makes the aggregator's copy of a region and its nodes' copies the same, whichever lacks something."""

import asyncio
import contextlib
from collections.abc import Mapping

import structlog

from global_aggregator.nodes import FAILURES, Nodes
from global_aggregator.replica import Replica
from lineage_mesh.model.freshness import Peer, covers
from lineage_mesh.model.replication import LogHead, Verdict

_REST_SECONDS = 0.1
# A log that has not moved for this long is not coming by the stream.
_STALL_SECONDS = 0.9
_LOGS_AT_ONCE = 16
# Longer transfers take turns. Side by side, each page could have an archive's segment read anew.
_SHORT_FACTS = 1000
# Each replacement has the whole graph folded again.
_REPLACEMENT_SECONDS = 10.0

Copies = Mapping[Peer, LogHead]

log = structlog.get_logger()


class Repair:
    def __init__(self, replica: Replica, nodes: Nodes) -> None:
        self._replica = replica
        self._nodes = nodes
        self._moved: dict[bytes, tuple[int, float]] = {}  # of each log that differs: its head, since when
        self._replaced: dict[tuple[bytes, bytes | None], float] = {}
        self._totals: dict[Peer, int] = {}
        self._given: dict[Peer, None] = {}
        self._long_transfer = asyncio.Lock()
        self._failure = ""

    async def run(self) -> None:
        news = self._replica.news
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_STALL_SECONDS + _REST_SECONDS if self._moved else None):
                    await news.wait()
            news.clear()
            await self._round()
            await asyncio.sleep(_REST_SECONDS)

    async def _round(self) -> None:
        for peer in self._replica.peers:
            if peer.answers:
                with contextlib.suppress(*FAILURES):
                    await self._nodes.roster(peer, peer.roster)
        announced = {peer: heads for peer in self._replica.peers if (heads := peer.heads) is not None}
        for peer, theirs in announced.items():
            if self._waits_in_vain(peer, theirs):
                with contextlib.suppress(*FAILURES):
                    await self._nodes.release(peer)
        logs = self._differing(announced)
        for start in range(0, len(logs), _LOGS_AT_ONCE):
            async with asyncio.TaskGroup() as group:
                for log_id in logs[start : start + _LOGS_AT_ONCE]:
                    nothing = LogHead(self._replica.region, log_id)
                    copies = {peer: heads.get(log_id, nothing) for peer, heads in announced.items()}
                    group.create_task(self._try_to_reconcile(log_id, copies))
        given, self._given = self._given, {}
        for peer in given:  # or the next round would give it all again
            with contextlib.suppress(*FAILURES):
                await self._nodes.heartbeat(peer)

    def _waits_in_vain(self, peer: Peer, theirs: Mapping[bytes, LogHead]) -> bool:
        """Facts that were promised to it may since have gone, with a wrong log or by a restore."""
        if not peer.answers or peer.beat.awaits != self._nodes.aggregator:
            return False
        live = self._replica.freshness.peers
        return covers(theirs, {key: each for key, each in self._replica.heads.items() if key not in live})

    def _differing(self, announced: Mapping[Peer, Mapping[bytes, LogHead]]) -> list[bytes]:
        replica, ours, now = self._replica, self._replica.heads, self._replica.clock()
        for key in [key for key in replica.damaged if key[1] not in (None, *replica.freshness.peers)]:
            del replica.damaged[key]
        logs = {**replica.diverged, **{log_id: None for log_id, _ in replica.damaged}}
        self._totals = {}
        for peer, theirs in announced.items():
            if ours == theirs:
                continue
            every = {**theirs, **ours}
            logs.update({key: None for key in every if ours.get(key) != theirs.get(key)})
            self._totals[peer] = sum(
                max(each.head, theirs.get(key, each).head)
                for key, each in every.items()
                if key != peer.id and key not in replica.freshness.peers
            )
        earlier, self._moved = self._moved, {}
        for log_id in logs:
            head = replica.held(log_id).head
            known = earlier.get(log_id)
            self._moved[log_id] = known if known and known[0] == head else (head, now)
        return list(logs)

    async def _try_to_reconcile(self, log_id: bytes, copies: Copies) -> None:
        ours = self._replica.held(log_id).head
        is_long = any(abs(each.head - ours) > _SHORT_FACTS for each in copies.values())
        try:
            async with self._long_transfer if is_long else contextlib.nullcontext():
                await self._reconcile(log_id, copies)
        except FAILURES as error:
            if self._failure != str(error):
                log.warning("repair_failed", region=self._replica.region, log=log_id.hex(), cause=str(error))
            self._failure = str(error)

    async def _reconcile(self, log_id: bytes, copies: Copies) -> None:
        """The node that writes a log is right about it. Failing that, the longest copy is."""
        replica = self._replica
        holders = sorted(
            (peer for peer, copy in copies.items() if copy.head or peer.id == log_id),
            key=lambda peer: (peer.id != log_id, -copies[peer].head, copies[peer].digest, not peer.answers),
        )
        ours = replica.held(log_id)
        head, since = self._moved[log_id]
        stalled = ours.head == head and replica.clock() - since >= _STALL_SECONDS
        source = next((peer for peer in holders if peer.answers), None)
        if source is not None and copies[source].head > ours.head:
            is_wrong = stalled and not await self._pull(source, copies[source])
        else:
            is_wrong = stalled and bool(holders) and not await self._is_right(holders[0], copies[holders[0]])
        ours = replica.held(log_id)
        if is_wrong and ours.head:
            return await self._replace_ours(holders[0], copies[holders[0]])
        # What only a damaged copy has is first given to the node.
        if (
            source
            and (log_id, None) in replica.damaged
            and (source.id == log_id or copies[source].head >= ours.head)
        ):
            return await self._replace_ours(source, copies[source])
        if log_id in replica.diverged:
            await self._review_divergence(log_id, copies)
        # While its writer is alive, a log is passed on only as far as that has vouched for it.
        if holders and holders[0].id == log_id and holders[0].answers:
            ours = min(ours, copies[holders[0]], key=lambda each: each.head)
        for peer, theirs in copies.items():
            if peer.answers and peer.id not in (b"", log_id):
                await self._restore(peer, theirs, ours, copies.get(holders[0]) if holders else None)
        return None

    async def _pull(self, peer: Peer, theirs: LogHead) -> bool:
        """False if the node's copy does not continue the one here."""
        replica, log_id, size = self._replica, theirs.log_id, self._nodes.page_bytes
        first = replica.held(log_id).head + 1
        while (ours := replica.held(log_id)).head < theirs.head:
            delta = await self._nodes.page(peer, log_id, ours.head + 1, size)
            [verdict] = await replica.apply([delta])
            if verdict == Verdict.APPLY:
                replica.counts["repaired"] += delta.last - ours.head
            elif verdict == Verdict.DIVERGED:
                if ours.head and (await self._nodes.page(peer, log_id, ours.head, 0)).digest != ours.digest:
                    return False
                if len(delta.facts) == 1:
                    if not await self._nodes.is_sound(peer, theirs):
                        replica.note_damage(log_id, peer)
                    self._moved[log_id] = (ours.head, replica.clock() + _REPLACEMENT_SECONDS)
                    return True
                size = sum(map(len, delta.facts)) // 2  # to get all that comes before the bad fact
        log.info("repaired", region=replica.region, log=log_id.hex(), first=first, last=ours.head)
        self._failure = ""
        return True

    async def _is_right(self, peer: Peer, theirs: LogHead) -> bool:
        """Whether the copy here begins with the node's, and has nothing that its writer never wrote."""
        ours = self._replica.held(theirs.log_id)
        if ours.head < theirs.head:
            return True
        if ours.head > theirs.head and peer.id == theirs.log_id and peer.answers:
            beat = await self._nodes.heartbeat(peer)
            return peer.id in beat.logs and beat.logs[peer.id].head >= ours.head
        return await self._replica.agrees(theirs)

    async def _review_divergence(self, log_id: bytes, copies: Copies) -> None:
        for theirs in copies.values():
            if not await self._replica.agrees(theirs):
                return
        self._replica.diverged.pop(log_id, None)
        log.info("log_healed", region=self._replica.region, log=log_id.hex())

    async def _replace_ours(self, peer: Peer, theirs: LogHead) -> None:
        """Only once the node's copy is known to be sound."""
        replica, log_id = self._replica, theirs.log_id
        if (log_id, None) not in replica.damaged:
            replica.note_divergence(log_id)
        if not peer.answers or not self._is_due(log_id, None):
            return
        if not await self._nodes.is_sound(peer, theirs):
            replica.note_damage(log_id, peer)
            return
        replica.note_divergence(log_id)  # until it is whole again
        facts = replica.held(log_id).head
        await asyncio.wrap_future(replica.graph.discard(log_id))
        replica.damaged.pop((log_id, None), None)
        replica.counts["replacements"] += 1
        log.warning("log_replaced", region=replica.region, log=log_id.hex(), facts=facts)
        await self._pull(peer, theirs)

    async def _restore(self, peer: Peer, theirs: LogHead, ours: LogHead, best: LogHead | None) -> None:
        """Gives the node the rest of a log, or all of it if its copy is damaged or is not the writer's."""
        replica, log_id = self._replica, ours.log_id
        damaged = (log_id, peer.id) in replica.damaged
        if ours.head < theirs.head or (ours == theirs and not damaged):
            return
        if best is not None and best.head <= replica.held(log_id).head and not await replica.agrees(best):
            return
        wrong = None
        if damaged or not await replica.agrees(theirs):
            if not damaged:
                replica.note_divergence(log_id)
            trusted = damaged or log_id in replica.freshness.peers
            if not (trusted and self._is_due(log_id, peer.id) and await replica.is_sound(ours)):
                return
            wrong, theirs = theirs, LogHead(replica.region, log_id)
        self._given[peer] = None
        first, total = theirs.head + 1, self._totals.get(peer, 0)
        while theirs.head < ours.head:
            reached = await self._nodes.restore(peer, log_id, theirs.head + 1, ours.head, total, wrong)
            if reached.head <= theirs.head:
                if self._is_due(log_id, b"") and not await replica.is_sound(ours):
                    replica.note_damage(log_id, None)
                return
            replica.damaged.pop((log_id, peer.id), None)
            replica.counts["restored"] += min(reached.head, ours.head) - theirs.head
            wrong, theirs = None, reached
        if log_id not in replica.freshness.peers:  # between two live nodes it goes on all the time
            log.info("restored", region=replica.region, node=peer.name, log=log_id.hex(), first=first)

    def _is_due(self, log_id: bytes, node: bytes | None) -> bool:
        now = self._replica.clock()
        self._replaced = {key: at for key, at in self._replaced.items() if now - at < _REPLACEMENT_SECONDS}
        if (log_id, node) in self._replaced:
            return False
        self._replaced[log_id, node] = now
        return True
