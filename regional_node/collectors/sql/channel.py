"""What a node and one of its parsing processes say to each other."""

import socket
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

from lineage_mesh.sql.results import Options, Table
from regional_node.collectors.sql.schemas import Moment

T = TypeVar("T")
_ENCODER = msgspec.msgpack.Encoder()


class Order(Struct, array_like=True):
    script: str
    options: Options
    moment: Moment
    schemas: int  # orders of one batch with the same number share their schemas
    overran: tuple[int, ...] = ()  # the script's pieces that have ended a process, and are to be left out


class Question(Struct, array_like=True, tag=1):
    """Is answered with the table's `History`."""

    table: Table


class Result(Struct, array_like=True, tag=2):
    """One for each order, in order."""

    lineage: Raw
    hits: int
    misses: int


class Channel:
    """Blocking. Raises OSError or EOFError once the other end has gone."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._incoming = connection.makefile("rb", buffering=1 << 18)

    def close(self) -> None:
        self._incoming.close()
        self.connection.close()

    def send(self, message: object) -> None:
        body = _ENCODER.encode(message)
        self.connection.sendall(len(body).to_bytes(8) + body)

    def receive(self, decoder: "msgspec.msgpack.Decoder[T]") -> T:
        size = int.from_bytes(self._incoming.read(8))
        body = self._incoming.read(size)
        if not size or len(body) < size:
            raise EOFError
        return decoder.decode(body)
