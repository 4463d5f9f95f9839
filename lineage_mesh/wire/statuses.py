"""Errors as gRPC statuses, and back."""

import grpc
from google.protobuf.message import Message
from google.rpc import status_pb2
from grpc_status import rpc_status

from lineage_mesh.model.answers import Ref
from lineage_mesh.model.errors import (
    AmbiguousNameError,
    CursorLostError,
    ForbiddenError,
    InvalidInputError,
    LineageError,
    NotFoundError,
    RateLimitedError,
    TooLargeError,
    UnauthenticatedError,
    UnavailableError,
)
from lineage_mesh.v1.common_pb2 import ErrorDetail
from lineage_mesh.wire.messages import from_message, to_message

_CODES: dict[type[LineageError], grpc.StatusCode] = {
    InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    AmbiguousNameError: grpc.StatusCode.INVALID_ARGUMENT,
    CursorLostError: grpc.StatusCode.OUT_OF_RANGE,
    TooLargeError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    NotFoundError: grpc.StatusCode.NOT_FOUND,
    UnauthenticatedError: grpc.StatusCode.UNAUTHENTICATED,
    ForbiddenError: grpc.StatusCode.PERMISSION_DENIED,
    UnavailableError: grpc.StatusCode.UNAVAILABLE,
    RateLimitedError: grpc.StatusCode.UNAVAILABLE,  # which OTLP exporters retry
}
_BY_NAME = {kind.code: kind for kind in _CODES}
# A status travels in trailers, which clients cap at 8 KiB.
_TEXT_BYTES = 600
_DETAIL_BYTES = 4500


def to_status(error: LineageError, extra: Message | None = None) -> grpc.Status:
    """Candidates and `extra` are attached as far as they fit."""
    detail = ErrorDetail(error=error.code, message=_shorten(error.message))
    if error.field:
        detail.field = _shorten(error.field)
    for candidate in error.candidates:
        message = to_message(candidate, detail.candidates.add())
        if detail.ByteSize() > _DETAIL_BYTES:
            detail.candidates.remove(message)
            break
    code = _CODES.get(_BY_NAME.get(error.code, LineageError), grpc.StatusCode.INTERNAL)
    status = status_pb2.Status(code=code.value[0], message=_shorten(str(error)))
    status.details.add().Pack(detail)
    if extra is not None and detail.ByteSize() + extra.ByteSize() <= _DETAIL_BYTES:
        status.details.add().Pack(extra)
    return rpc_status.to_status(status)


def from_rpc_error(error: grpc.RpcError, server: str) -> LineageError:
    status = rpc_status.from_call(error)  # type: ignore[arg-type]
    detail = ErrorDetail()
    if status is not None and any(packed.Unpack(detail) for packed in status.details):
        candidates = [from_message(candidate, Ref) for candidate in detail.candidates]
        kind = _BY_NAME.get(detail.error, LineageError)
        return kind(detail.message, field=detail.field or None, candidates=candidates)
    match error.code():
        case grpc.StatusCode.UNAVAILABLE:
            return UnavailableError(f"cannot reach a gRPC server at {server}: {error.details()}")
        case grpc.StatusCode.DEADLINE_EXCEEDED:
            return UnavailableError(f"{server} did not answer in time")
        case grpc.StatusCode.RESOURCE_EXHAUSTED:
            return TooLargeError(str(error.details()))
        case grpc.StatusCode.UNIMPLEMENTED:
            return InvalidInputError(
                f"{server} does not offer this call: it is of an older release, or it is an aggregator, "
                "and only a regional node takes events"
            )
        case code:
            return LineageError(f"{server} answered {code.name}: {error.details()}")


def _shorten(text: str) -> str:
    encoded = text.encode()
    return text if len(encoded) <= _TEXT_BYTES else encoded[:_TEXT_BYTES].decode(errors="ignore") + "..."
