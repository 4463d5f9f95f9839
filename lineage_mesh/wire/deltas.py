"""Deltas and heartbeats as bus messages."""

import zlib

import msgspec
import zstandard
from google.protobuf.message import DecodeError

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.replication import Delta, Heartbeat, LogHead
from lineage_mesh.v1 import delta_pb2

# What a message needs beside its facts.
ENVELOPE_BYTES = 4096
_MAX_FACT_BYTES = 16 << 20
_MAX_SEQUENCE = 2**62
_decode_facts = msgspec.msgpack.Decoder(list[bytes]).decode


def encode_delta(delta: Delta) -> bytes:
    message = delta_pb2.Delta(
        region=delta.region,
        log_id=delta.log_id,
        log_id_check=zlib.crc32(delta.log_id),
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
    if not (facts and message.log_id and 1 <= delta.first <= _MAX_SEQUENCE and delta.last == message.last):
        raise InvalidInputError("the delta's facts do not match its range")
    if message.HasField("log_id_check") and message.log_id_check != zlib.crc32(message.log_id):
        raise InvalidInputError("the delta's log id is corrupt")
    if message.region != region:
        raise InvalidInputError(
            f"a delta of region {message.region[:80]!r} came on the subject of {region!r}"
        )
    return delta


def to_head_message(head: LogHead) -> delta_pb2.LogHead:
    return delta_pb2.LogHead(log_id=head.log_id, head=head.head, digest=head.digest)


def from_head_message(region: str, message: delta_pb2.LogHead) -> LogHead:
    if message.head > _MAX_SEQUENCE:
        raise InvalidInputError(f"a log of {region!r} cannot have {message.head} facts")
    return LogHead(region, message.log_id, message.head, message.digest)


def encode_heartbeat(region: str, beat: Heartbeat) -> bytes:
    return delta_pb2.Heartbeat(
        region=region,
        logs=map(to_head_message, beat.logs.values()),
        node=beat.node,
        number=beat.number,
        roster=beat.roster,
        leaving=beat.leaving,
        awaits=beat.awaits,
    ).SerializeToString()


def decode_heartbeat(region: str, data: bytes) -> Heartbeat:
    try:
        message = delta_pb2.Heartbeat.FromString(data)
    except DecodeError as error:
        raise InvalidInputError(f"the heartbeat is corrupt: {error}") from None
    if message.region != region:
        raise InvalidInputError(f"a heartbeat on the subject of {region!r} is not that region's")
    logs = {each.log_id: from_head_message(region, each) for each in message.logs}
    return Heartbeat(logs, message.node, message.number, message.roster, message.leaving, message.awaits)
