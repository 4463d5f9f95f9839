"""Asks each node for its heads once, waits until queries see those facts, and compares digests there."""

import asyncio
import contextlib
import itertools
import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from global_aggregator.follower import Follower
from global_aggregator.nodes import FAILURES, Nodes
from global_aggregator.replica import Replica
from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.freshness import Peer, covers
from lineage_mesh.model.names import REGION_PATTERN, REGION_RULE
from lineage_mesh.model.replication import LogHead
from lineage_mesh.model.verification import (
    DEFAULT_VERIFY_SECONDS,
    MAX_VERIFY_SECONDS,
    RegionVerification,
    Verification,
)

_POLL_SECONDS = 0.1
_ASK_AGAIN_SECONDS = 0.25
_PATIENCE_SECONDS = (1, 1, 1, 5)
# An aggregator that has just started has yet to hear from some regions.
_LISTENING_SECONDS = 3.0


async def verify(
    follower: Follower, regions: Sequence[str] = (), *, deep: bool = False, timeout: float | None = None
) -> Verification:
    """Returns as soon as every region is ok or damaged, or else at the timeout."""
    timeout = DEFAULT_VERIFY_SECONDS if timeout is None else timeout
    if not 0 < timeout <= MAX_VERIFY_SECONDS:
        raise InvalidInputError(f"must be over 0 and at most {MAX_VERIFY_SECONDS:g} seconds", field="timeout")
    for region in regions:
        if not re.fullmatch(REGION_PATTERN, region):
            raise InvalidInputError(f"{region[:80]!r} {REGION_RULE}", field="region")
    checks: dict[str, _Check] = {}
    tasks: list[asyncio.Task[None]] = []
    deadline = follower.clock() + timeout
    try:
        while True:
            for region in regions or _known_regions(follower):
                if region not in checks:
                    checks[region] = _Check(follower, region, deep)
                    tasks.append(asyncio.create_task(checks[region].run()))
            has_listened = bool(regions) or follower.clock() - follower.started >= _LISTENING_SECONDS
            if (
                tasks and has_listened and all(task.done() for task in tasks)
            ) or follower.clock() >= deadline:
                break
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        await cancel_all(tasks)
    for task in tasks:
        if not task.cancelled():
            task.result()
    found = tuple(checks[region].outcome for region in sorted(checks))
    return Verification(bool(found) and all(each.state == "ok" for each in found), deep, found)


def _known_regions(follower: Follower) -> list[str]:
    return sorted(
        {*follower.replicas, *(it.region for it in follower.regions(follower.graph.progress.applied))}
    )


class _Check:
    """Of one region. `outcome` is how things stand, whenever it is read."""

    def __init__(self, follower: Follower, region: str, deep: bool) -> None:
        self._follower = follower
        self._region = region
        self._deep = deep
        self._answers: dict[Peer, Mapping[bytes, LogHead]] = {}
        self._sound: set[tuple[Peer | None, LogHead]] = set()
        self.outcome = RegionVerification(region, "missing", "it has never been heard from")

    async def run(self) -> None:
        while (replica := self._follower.replicas.get(self._region)) is None:
            await asyncio.sleep(_POLL_SECONDS)
        nodes, held = Nodes(replica, self._follower.bus), replica.heads
        asking: dict[Peer | None, asyncio.Task[None]] = {}
        try:
            while True:
                # None is whichever answers first, which may be a node that has only just started.
                for peer in (None, *replica.peers):
                    if peer not in asking:
                        asking[peer] = asyncio.create_task(self._ask(replica, nodes, peer))
                try:
                    await self._compare(replica, nodes, held)
                except FAILURES as error:
                    self.outcome = replace(self.outcome, state="unchecked", detail=str(error))
                    await asyncio.sleep(_ASK_AGAIN_SECONDS)
                if self.outcome.state in ("ok", "damaged"):
                    return
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            await cancel_all(asking.values())

    async def _ask(self, replica: Replica, nodes: Nodes, asked: Peer | None) -> None:
        """Mostly brief, as a request is lost while a link is down. Now and then a slow link gets its time."""
        for patience in itertools.cycle(_PATIENCE_SECONDS):
            if self._answers if asked is None else asked in self._answers or asked not in replica.peers:
                return
            with contextlib.suppress(*FAILURES, TimeoutError):
                async with asyncio.timeout(patience):
                    beat = await nodes.heartbeat(asked)
                peer = replica.freshness.peers.get(beat.node)
                if peer is not None and peer.roster.digest == beat.roster:
                    heads = {**await nodes.roster(peer, peer.roster), **beat.logs}
                    self._answers.setdefault(peer, heads)
                    continue
            await asyncio.sleep(_ASK_AGAIN_SECONDS)

    async def _compare(self, replica: Replica, nodes: Nodes, held: Mapping[bytes, LogHead]) -> None:
        peers = replica.peers
        answers = {peer: self._answers[peer] for peer in peers if peer in self._answers}
        wanted: dict[bytes, int] = {}
        for heads in answers.values():
            wanted.update({key: each.head for key, each in heads.items() if each.head > wanted.get(key, 0)})
        progress = replica.graph.progress
        shown = sum(min(head, progress.applied.get(key, ("", 0))[1]) for key, head in wanted.items())
        total = sum(wanted.values())

        def conclude(state: str, detail: str = "") -> None:
            self.outcome = RegionVerification(
                self._region, state, detail, len(answers), len(wanted), total, shown
            )

        if not peers and not held:
            return conclude("missing", "it has never been heard from")
        if not peers or len(answers) < len(peers):
            silent = ", ".join(peer.name for peer in peers if peer not in answers)
            cause = "" if self._follower.bus.connected else ", as the aggregator is off the bus"
            return conclude(
                "silent", (f"node {silent} does not answer" if silent else "no node answers") + cause
            )
        for key, node in replica.damaged:
            here, there = replica.held(key).head, wanted.get(key, 0)
            if (here < there) if node else (here > there and key not in replica.freshness.peers):
                where = "the node" if node else "the aggregator"
                return conclude(
                    "damaged",
                    f"log {key.hex()} does not match its digests at {where}, which alone has all of it",
                )
        if replica.diverged:
            return conclude("diverged", f"log {next(iter(replica.diverged)).hex()} differs from the node's")
        if shown < total:
            cause = replica.failure or progress.failure or ""
            return conclude("behind", f"{total - shown} facts are missing" + (f": {cause}" if cause else ""))
        if replica.graph.awaits_archive:
            return conclude("behind", "a late fact bears on archived runs, which have yet to be read")
        for peer, heads in answers.items():
            for theirs in heads.values():
                if not await replica.agrees(theirs):
                    replica.note_divergence(theirs.log_id)
                    replica.news.set()
                    return conclude("diverged", f"log {theirs.log_id.hex()} differs from the node's")
            # Of what was here at the start, but for any that has since been found wrong.
            kept = {key: min(each, replica.held(key), key=lambda it: it.head) for key, each in held.items()}
            if not covers(peer.heads or {}, {key: each for key, each in kept.items() if each.head}):
                return conclude("recovering", f"node {peer.name} lacks facts that the aggregator has")
        if self._deep:
            conclude(
                "unchecked", "the heads match, but the time ran out before the stored bytes were checked"
            )
            if damage := await self._find_damage(replica, nodes, answers):
                return conclude("damaged", damage)
        lost = sum(count for count, _ in replica.freshness.unreachable(replica.graph.journal.heads).values())
        return conclude("ok", f"{lost} more facts went with a former node" if lost else "")

    async def _find_damage(
        self, replica: Replica, nodes: Nodes, answers: Mapping[Peer, Mapping[bytes, LogHead]]
    ) -> str | None:
        """Repair is told of all that is found, and replaces what another has a sound copy of."""
        found = []
        edition = replica.graph.journal.edition
        for peer, heads in answers.items():
            for head in heads.values():
                for holder in (None, peer):
                    if (holder, head) in self._sound:
                        continue
                    if await (nodes.is_sound(holder, head) if holder else replica.is_sound(head)):
                        self._sound.add((holder, head))
                    else:
                        found.append((head.log_id, holder))
        if edition != replica.graph.journal.edition:
            raise InvalidInputError("a log was replaced meanwhile")
        for log_id, holder in found:
            replica.note_damage(log_id, holder)
            replica.news.set()
        if not found:
            return None
        log_id, holder = found[0]
        more = f", nor do {len(found) - 1} more copies" if len(found) > 1 else ""
        where = f"node {holder.name}" if holder else "the aggregator"
        return f"log {log_id.hex()} does not match its digests at {where}{more}"
