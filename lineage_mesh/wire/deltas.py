"""Deltas and heartbeats as bus messages."""

from collections.abc import Iterable

import msgspec
import zstandard
from google.protobuf.message import DecodeError

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.replication import Delta, LogHead
from lineage_mesh.v1 import delta_pb2

_MAX_FACT_BYTES = 16 << 20
_decode_facts = msgspec.msgpack.Decoder(list[bytes]).decode


def encode_delta(delta: Delta) -> bytes:
    message = delta_pb2.Delta(
        region=delta.region,
        log_id=delta.log_id,
        first=delta.first,
        last=delta.last,
        digest=delta.digest,
        facts=zstandard.compress(msgspec.msgpack.encode(delta.facts), 1),
    )
    return message.SerializeToString()


def decode_delta(region: str, data: bytes) -> Delta:
    """`region` is the one that the subject names."""
    try:
        message = delta_pb2.Delta.FromString(data)
        if not 0 <= zstandard.frame_content_size(message.facts) <= _MAX_FACT_BYTES:
            raise InvalidInputError("the delta's size is missing or too large")
        facts = _decode_facts(zstandard.decompress(message.facts))
    except (DecodeError, zstandard.ZstdError, msgspec.DecodeError) as error:
        raise InvalidInputError(f"the delta is corrupt: {error}") from None
    delta = Delta(message.region, message.log_id, message.first, facts, message.digest)
    if not (facts and message.log_id and delta.first >= 1 and delta.last == message.last):
        raise InvalidInputError("the delta's facts do not match its range")
    if message.region != region:
        raise InvalidInputError(
            f"a delta of region {message.region[:80]!r} came on the subject of {region!r}"
        )
    return delta


def encode_heartbeat(region: str, heads: Iterable[LogHead]) -> bytes:
    logs = [delta_pb2.LogHead(log_id=each.log_id, head=each.head, digest=each.digest) for each in heads]
    return delta_pb2.Heartbeat(region=region, logs=logs).SerializeToString()


def decode_heartbeat(region: str, data: bytes) -> list[LogHead]:
    try:
        message = delta_pb2.Heartbeat.FromString(data)
    except DecodeError as error:
        raise InvalidInputError(f"the heartbeat is corrupt: {error}") from None
    if message.region != region or any(each.head >= 2**63 for each in message.logs):
        raise InvalidInputError(f"a heartbeat on the subject of {region!r} is not that region's")
    return [LogHead(region, each.log_id, each.head, each.digest) for each in message.logs]
