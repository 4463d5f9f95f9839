"""Answers the aggregators: pages of logs, heads and checks. Takes back the logs that the node has lost."""

import asyncio
from collections.abc import Callable

import structlog
from google.protobuf.message import DecodeError
from prometheus_client import CollectorRegistry, Counter

from lineage_mesh.bus.protocol import Bus
from lineage_mesh.model.errors import InvalidInputError, LineageError, UnavailableError
from lineage_mesh.model.replication import LogHead
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.integrity import check_page
from lineage_mesh.v1.delta_pb2 import (
    CheckRequest,
    NodeReply,
    NodeRequest,
    RepairRequest,
    RestoreRequest,
    RosterRequest,
)
from lineage_mesh.wire.deltas import (
    ENVELOPE_BYTES,
    decode_delta,
    encode_delta,
    encode_heartbeat,
    from_head_message,
    to_head_message,
)
from regional_node.announcer import Announcer
from regional_node.recovery import Recovery

_HEAD_BYTES = 64

log = structlog.get_logger()


class Responder:
    def __init__(
        self,
        graph: LiveGraph,
        bus: Bus,
        announcer: Announcer,
        recovery: Recovery,
        on_restored: Callable[[LogHead], None],
    ) -> None:
        self._graph = graph
        self._journal = graph.journal
        self._region = graph.journal.region
        self._bus = bus
        self._announcer = announcer
        self._recovery = recovery
        self._on_restored = on_restored
        self._served = Counter("lineage_repair_served_facts", "Facts that were pulled.", registry=None)
        self._recovered = Counter(
            "lineage_recovered_facts", "Facts that an aggregator gave back.", registry=None
        )

    async def start(self, registry: CollectorRegistry) -> None:
        registry.register(self._served)
        registry.register(self._recovered)
        await self._bus.serve(self._region, "repair", self.repair)
        await self._bus.serve(self._region, "node", self.answer)

    async def repair(self, data: bytes) -> bytes | None:
        try:
            request = RepairRequest.FromString(data)
        except DecodeError:
            return None
        if request.node not in (b"", self._journal.own_log):
            return None
        size = min(request.max_bytes, self._bus.max_message_bytes) - ENVELOPE_BYTES
        try:
            delta = await asyncio.to_thread(self._journal.read_log, request.log_id, request.first, size)
        except UnavailableError as error:
            log.warning("repair_failed", log=request.log_id.hex(), cause=str(error))
            return None
        if delta is None:
            return None
        self._served.inc(len(delta.facts))
        return await asyncio.to_thread(encode_delta, delta)

    async def answer(self, data: bytes) -> bytes | None:
        try:
            request = NodeRequest.FromString(data)
        except DecodeError:
            return None
        if request.node not in (b"", self._journal.own_log):
            return None
        try:
            match request.WhichOneof("question"):
                case "roster":
                    reply = self._roster(request.roster)
                case "check":
                    reply = await self._check(request.check)
                case "restore":
                    reply = await self._restore(request.restore)
                case "release":
                    self._recovery.release(request.release.aggregator)
                    reply = NodeReply()
                case _:
                    reply = NodeReply(heartbeat=encode_heartbeat(self._region, self._announcer.heartbeat()))
        except LineageError as error:
            reply = NodeReply(failure=str(error))
        return reply.SerializeToString()

    def _roster(self, request: RosterRequest) -> NodeReply:
        heads = self._announcer.roster(request.digest)
        if heads is None:
            raise UnavailableError("the node has a newer roster")
        page = heads[request.offset : request.offset + self._bus.max_message_bytes // _HEAD_BYTES]
        return NodeReply(roster=map(to_head_message, page))

    async def _check(self, request: CheckRequest) -> NodeReply:
        after, held = from_head_message(self._region, request.after), self._held(request.after.log_id)
        if not after.head < request.last <= held.head:
            raise InvalidInputError(f"the node holds {held.head} facts of that log")
        reached = await asyncio.to_thread(check_page, self._journal, after, request.last)
        return NodeReply(reached=to_head_message(reached or after), damaged=reached is None)

    async def _restore(self, request: RestoreRequest) -> NodeReply:
        delta = await asyncio.to_thread(decode_delta, self._region, request.delta)
        if delta.log_id == self._journal.own_log:
            raise InvalidInputError("only the node itself writes to its log")
        self._recovery.promise(request.aggregator, request.total)
        try:
            if from_head_message(self._region, request.replaces) == (copy := self._held(delta.log_id)):
                log.warning("log_replaced", log=delta.log_id.hex(), facts=copy.head)
                await asyncio.wrap_future(self._graph.discard(copy.log_id))
            before = self._held(delta.log_id).head
            await asyncio.to_thread(self._journal.apply, [delta])
        except UnavailableError as error:
            self._recovery.failure = str(error)
            raise
        self._recovery.failure = None
        self._graph.notify()
        reached = self._held(delta.log_id)
        if reached.head > before:
            self._recovered.inc(min(reached.head - before, len(delta.facts)))
            self._on_restored(reached)
        return NodeReply(reached=to_head_message(reached))

    def _held(self, log_id: bytes) -> LogHead:
        return self._journal.heads.get(log_id) or LogHead(self._region, log_id)
