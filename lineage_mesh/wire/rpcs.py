"""Finds an RPC's path and message classes, so that one piece of code can serve or call any."""

from typing import Any, NamedTuple

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.message_factory import GetMessageClass


class Rpc(NamedTuple):
    service: str  # with its package
    name: str
    request: Any
    response: Any

    @property
    def path(self) -> str:
        return f"/{self.service}/{self.name}"


def rpc(file: FileDescriptor, name: str) -> Rpc:
    """Of the one service in a proto file."""
    [service] = file.services_by_name.values()
    method = service.methods_by_name[name]
    return Rpc(
        service.full_name, name, GetMessageClass(method.input_type), GetMessageClass(method.output_type)
    )
