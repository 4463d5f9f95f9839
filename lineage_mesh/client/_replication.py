"""The client's calls about how regions reach the aggregator."""

from collections.abc import Iterable

import grpc

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.verification import DEFAULT_VERIFY_SECONDS, MAX_VERIFY_SECONDS, Verification
from lineage_mesh.v1.replication_pb2 import VerifyRequest, VerifyResponse
from lineage_mesh.v1.replication_pb2_grpc import ReplicationServiceStub
from lineage_mesh.wire.messages import from_message


class ReplicationCalls(Connection):
    def verify(
        self,
        regions: Iterable[str] | str = (),
        *,
        deep: bool = False,
        timeout: float = DEFAULT_VERIFY_SECONDS,
    ) -> Verification:
        """Whether an aggregator matches its regions' heads. It waits up to `timeout` seconds for that."""
        names = [regions] if isinstance(regions, str) else regions
        request = VerifyRequest(regions=names, deep=deep, timeout_seconds=timeout)
        seconds = self._timeout + (timeout if 0 < timeout <= MAX_VERIFY_SECONDS else 0)

        def call() -> VerifyResponse:
            try:
                answer: VerifyResponse = ReplicationServiceStub(self._channel).Verify(
                    request, timeout=seconds
                )
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.UNIMPLEMENTED:
                    raise InvalidInputError(f"{self.server} cannot verify; ask an aggregator") from None
                raise
            return answer

        return from_message(self._retry(call), Verification)
