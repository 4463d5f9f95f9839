"""HistoryService over gRPC."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from lineage_mesh.api.grpc_services import Context, errors_as_statuses, optional_time
from lineage_mesh.api.retention_service import RetentionService
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.history import Corrected, Correction
from lineage_mesh.store.backup import backup_chunks
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.v1 import history_pb2
from lineage_mesh.wire.messages import from_message, to_message

_STALLED_SECONDS = 120
Correct = Callable[[Correction], Awaitable[Corrected]]


class HistoryService:
    def __init__(self, graph: LiveGraph, retention: RetentionService, correct: Correct | None) -> None:
        self._retention = retention
        self._correct = correct
        self._folder = graph.journal.path.parent
        self._backing_up = asyncio.Lock()  # each stages a copy of the journal

    async def Backup(self, request: history_pb2.BackupRequest, context: Context) -> None:
        async with errors_as_statuses(context), self._backing_up:
            stopped, thread = threading.Event(), ThreadPoolExecutor(1, "backup")
            chunks = backup_chunks(self._folder, stopped)
            try:
                while data := await asyncio.wrap_future(thread.submit(next, chunks, b"")):
                    async with asyncio.timeout(_STALLED_SECONDS):
                        await context.write(history_pb2.BackupResponse(data=data))
            except TimeoutError:
                raise UnavailableError("the backup was not being read, and others may be waiting") from None
            finally:
                stopped.set()
                thread.submit(chunks.close)
                thread.shutdown(wait=False)

    async def Reprocess(
        self, request: history_pb2.ReprocessRequest, context: Context
    ) -> history_pb2.ReprocessResponse:
        async with errors_as_statuses(context):
            if self._correct is None:
                raise InvalidInputError("an aggregator has no raw events; reprocess at the region's node")
            for field in ("since", "until"):
                optional_time(request, field)
            done = await self._correct(from_message(request, Correction))
        return to_message(done, history_pb2.ReprocessResponse())

    async def GetArchive(
        self, request: history_pb2.GetArchiveRequest, context: Context
    ) -> history_pb2.GetArchiveResponse:
        async with errors_as_statuses(context):
            state = await self._retention.state(check=request.check)
        return to_message(state, history_pb2.GetArchiveResponse())

    async def RunRetention(
        self, request: history_pb2.RunRetentionRequest, context: Context
    ) -> history_pb2.RunRetentionResponse:
        async with errors_as_statuses(context):
            done = await self._retention.run_now()
        return to_message(done, history_pb2.RunRetentionResponse())
