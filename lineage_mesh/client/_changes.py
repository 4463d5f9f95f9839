"""The client's calls about changes."""

import time
from collections.abc import Callable, Generator
from datetime import date
from typing import Any

import grpc
from msgspec.structs import replace

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.asset_history import AssetHistory, HistoryQuestion
from lineage_mesh.model.changes import Diff, DiffQuestion
from lineage_mesh.model.dependents import DependentsQuestion
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.impact import AffectedList
from lineage_mesh.model.watching import ChangePage, WatchQuestion
from lineage_mesh.v1.changes_pb2 import DESCRIPTOR
from lineage_mesh.v1.watch_pb2 import WatchRequest, WatchResponse
from lineage_mesh.v1.watch_pb2_grpc import WatchServiceStub
from lineage_mesh.wire.messages import from_message, to_message
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.rpcs import rpc
from lineage_mesh.wire.statuses import from_rpc_error

_CALL_SECONDS = 300  # a watch calls anew this often, or a link that died without a word would end it
_RECONNECT_SECONDS = 1.0


class ChangeCalls(Connection):
    def diff(
        self, dataset: str | None = None, column: str | None = None, *, since: date | str, **options: Any
    ) -> Diff:
        """What has changed since a time. The options are the fields of `DiffQuestion`."""
        question = to_question(
            DiffQuestion, {"dataset": dataset, "column": column, "since": since, **options}
        )
        return self._ask(rpc(DESCRIPTOR, "Diff"), question, Diff)

    def history(self, dataset: str, column: str | None = None, **options: Any) -> AssetHistory:
        """An asset's schema versions and runs. The options are the fields of `HistoryQuestion`."""
        question = to_question(HistoryQuestion, {"dataset": dataset, "column": column, **options})
        return self._ask(rpc(DESCRIPTOR, "GetHistory"), question, AssetHistory)

    def dependents(self, region: str, **options: Any) -> AffectedList:
        """The consumers outside a region that depend on it. The options are those of `DependentsQuestion`."""
        question = to_question(DependentsQuestion, {"region": region, **options})
        return self._ask(rpc(DESCRIPTOR, "ListDependents"), question, AffectedList)

    def watch(
        self,
        dataset: str | None = None,
        column: str | None = None,
        *,
        on_break: Callable[[UnavailableError], None] | None = None,
        **options: Any,
    ) -> Generator[ChangePage, None, None]:
        """Pages of changes, for ever. The options are the fields of `WatchQuestion`, `cursor` among them.

        Once it has begun, it resumes by itself after any break. `on_break` hears of each, and may raise.
        """
        question = to_question(WatchQuestion, {"dataset": dataset, "column": column, **options})

        def begin() -> tuple[Any, WatchResponse]:
            call = WatchServiceStub(self._channel).Watch(to_message(question, WatchRequest()), _CALL_SECONDS)
            return call, next(call)

        call, message = self._retry(begin)
        while True:
            try:
                if call is None:
                    call, message = begin()
                while True:
                    question = replace(question, cursor=message.cursor)
                    yield from_message(message, ChangePage)
                    message = next(call)
            except grpc.RpcError as error:
                if call is None or error.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
                    self._wait_out(error, on_break)
            finally:
                if call is not None:
                    call.cancel()
                call = None

    def _wait_out(self, failure: grpc.RpcError, on_break: Callable[[UnavailableError], None] | None) -> None:
        error = from_rpc_error(failure, self.server)
        if not isinstance(error, UnavailableError):
            raise error from None
        if on_break:
            on_break(error)
        time.sleep(_RECONNECT_SECONDS)
