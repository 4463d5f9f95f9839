"""Structs and their protobuf messages have the same field names, so one conversion serves them all."""

from typing import Any, TypeVar

import msgspec
from google.protobuf import json_format
from google.protobuf.message import Message

from lineage_mesh.model.answers import Summary

M = TypeVar("M", bound=Message)
T = TypeVar("T")


def to_message(value: object, message: M) -> M:
    """Fills `message`. An answer's summary fields go into its `summary`, if it has one."""
    fields = msgspec.to_builtins(value)
    if "summary" in message.DESCRIPTOR.fields_by_name:
        fields["summary"] = {name: fields.pop(name) for name in Summary.__struct_fields__}
    return json_format.ParseDict(fields, message)


def to_fields(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )


def from_message(message: Message, kind: type[T]) -> T:
    fields = to_fields(message)
    fields.update(fields.pop("summary", {}))
    # Not strict, because protobuf's JSON form writes 64-bit integers as strings.
    return msgspec.convert(fields, kind, strict=False)
