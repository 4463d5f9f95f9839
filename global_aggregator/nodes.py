"""The requests that an aggregator makes of one region's nodes. Each may raise BusError."""

import asyncio
from collections.abc import Mapping

from google.protobuf.message import DecodeError

from global_aggregator.replica import Replica
from lineage_mesh.bus.protocol import Bus, BusError, Topic
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.freshness import Peer, Roster
from lineage_mesh.model.replication import Delta, Heartbeat, LogHead, roster_digest
from lineage_mesh.v1.delta_pb2 import (
    CheckRequest,
    NodeReply,
    NodeRequest,
    ReleaseRequest,
    RepairRequest,
    RestoreRequest,
    RosterRequest,
)
from lineage_mesh.wire.deltas import (
    ENVELOPE_BYTES,
    decode_delta,
    decode_heartbeat,
    encode_delta,
    from_head_message,
    to_head_message,
)

# No answer, a corrupt one, or a journal on either side that cannot be written.
FAILURES = (BusError, InvalidInputError, UnavailableError)


class Nodes:
    def __init__(self, replica: Replica, bus: Bus) -> None:
        self._replica = replica
        self._region = replica.region
        self._bus = bus
        self.aggregator = bytes.fromhex(replica.graph.journal.id)  # as the nodes know this one

    @property
    def page_bytes(self) -> int:
        return self._bus.max_message_bytes

    async def heartbeat(self, peer: Peer | None) -> Heartbeat:
        """One that is made after the request, unlike those that come by themselves. Of any node for None."""
        beat = decode_heartbeat(self._region, (await self._ask(peer, NodeRequest())).heartbeat)
        self._replica.heard(beat)
        return beat

    async def roster(self, peer: Peer, roster: Roster) -> Mapping[bytes, LogHead]:
        heads: list[LogHead] = []
        while roster.heads is None:
            question = RosterRequest(digest=roster.digest, offset=len(heads))
            page = (await self._ask(peer, NodeRequest(roster=question))).roster
            heads += (from_head_message(self._region, each) for each in page)
            if roster_digest(heads) == roster.digest:
                roster.heads = {each.log_id: each for each in heads}
                self._replica.freshness.review(peer)
            elif not page:
                raise InvalidInputError("the roster does not match its digest")
        return roster.heads

    async def page(self, peer: Peer, log_id: bytes, first: int, max_bytes: int) -> Delta:
        """At least one fact."""
        request = RepairRequest(log_id=log_id, first=first, max_bytes=max_bytes, node=peer.id)
        reply = await self._request(peer, "repair", request.SerializeToString())
        delta = await asyncio.to_thread(decode_delta, self._region, reply)
        if (delta.log_id, delta.first) != (log_id, first):
            raise InvalidInputError("the node sent another page than was asked for")
        return delta

    async def is_sound(self, peer: Peer, head: LogHead) -> bool:
        """Whether the bytes that the node has stored lead to that head."""
        reached = LogHead(self._region, head.log_id)
        while reached.head < head.head:
            question = CheckRequest(after=to_head_message(reached), last=head.head)
            reply = await self._ask(peer, NodeRequest(check=question))
            if reply.damaged or reply.reached.head <= reached.head:
                return False
            reached = from_head_message(self._region, reply.reached)
        return reached == head

    async def restore(
        self, peer: Peer, log_id: bytes, first: int, last: int, total: int, replaces: LogHead | None
    ) -> LogHead:
        """Gives the node one page, and returns what it then holds."""

        def page() -> bytes:
            size = self.page_bytes - ENVELOPE_BYTES
            delta = self._replica.graph.journal.read_log(log_id, first, size, limit=last - first + 1)
            if delta is None or delta.region != self._region:
                raise UnavailableError("the log has been discarded")
            return encode_delta(delta)

        question = RestoreRequest(
            delta=await asyncio.to_thread(page),
            total=total,
            replaces=replaces and to_head_message(replaces),
            aggregator=self.aggregator,
        )
        return from_head_message(self._region, (await self._ask(peer, NodeRequest(restore=question))).reached)

    async def release(self, peer: Peer) -> None:
        """Takes back the total that `restore` promised."""
        await self._ask(peer, NodeRequest(release=ReleaseRequest(aggregator=self.aggregator)))

    async def _ask(self, peer: Peer | None, request: NodeRequest) -> NodeReply:
        if peer is not None and not peer.id:
            raise InvalidInputError("the node is of an older release")
        request.node = peer.id if peer else b""
        try:
            reply = NodeReply.FromString(await self._request(peer, "node", request.SerializeToString()))
        except DecodeError as error:
            raise InvalidInputError(f"the node's reply is corrupt: {error}") from None
        if reply.failure:
            raise UnavailableError(reply.failure[:300])
        return reply

    async def _request(self, peer: Peer | None, topic: Topic, data: bytes) -> bytes:
        number = peer and peer.beat.number
        try:
            return await self._bus.request(self._region, topic, data)
        except BusError:
            if peer is not None and peer.beat.number == number:
                peer.answers = False
            raise
