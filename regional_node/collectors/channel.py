"""A helper process of the node's, and the messages between the two."""

import socket
import subprocess
import sys
from typing import TypeVar

import msgspec

T = TypeVar("T")
_ENCODER = msgspec.msgpack.Encoder()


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


def start_process(module: str, *arguments: object) -> tuple["subprocess.Popen[bytes]", Channel]:
    """The module's first argument is the descriptor of its end of the channel."""
    ours, theirs = socket.socketpair()
    with theirs:
        # In a session of its own, so that Ctrl-C reaches only the node, which then ends it.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, (theirs.fileno(), *arguments))],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    return process, Channel(ours)
