"""The channel to a server, and how calls on it are retried."""

import os
from collections.abc import Callable
from typing import Any, Self, TypeVar

import grpc
import tenacity

from lineage_mesh.client._credentials import Credentials, Endpoint
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.questions import Question
from lineage_mesh.wire.messages import from_message, to_message
from lineage_mesh.wire.rpcs import Rpc
from lineage_mesh.wire.statuses import from_rpc_error

T = TypeVar("T")

DEFAULT_SERVER = "127.0.0.1:50051"
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("SingleThreadedUnaryStream", 1),  # else each walk starts a thread, and each chunk is handed over
]


class Connection:
    def __init__(
        self,
        server: str | None = None,
        *,
        timeout: float = 60,
        attempts: int = 6,
        credentials: Credentials | None = None,
    ) -> None:
        self.server = server or os.environ.get("LINEAGE_MESH_SERVER") or DEFAULT_SERVER
        self._timeout = timeout
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(UnavailableError),
            stop=tenacity.stop_after_attempt(attempts),
            wait=tenacity.wait_exponential(0.2, 5) + tenacity.wait_random(0, 0.1),
            reraise=True,
        )
        self._endpoint = Endpoint(self.server, credentials or Credentials.from_environment())
        self._channel = self._endpoint.channel(_CHANNEL_OPTIONS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def _ask(self, rpc: Rpc, question: Question, answer: type[T]) -> T:
        method = self._channel.unary_unary(rpc.path, rpc.request.SerializeToString, rpc.response.FromString)
        return from_message(self._unary(method, to_message(question, rpc.request())), answer)

    def _unary(self, method: Any, request: object) -> Any:
        return self._retry(lambda: method(request, timeout=self._timeout))

    def _retry(self, call: Callable[[], T]) -> T:
        def attempt() -> T:
            try:
                return call()
            except grpc.RpcError as error:
                self._endpoint.check_tls(error)
                raise from_rpc_error(error, self.server) from None

        return self._retrying(attempt)
