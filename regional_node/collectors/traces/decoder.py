"""A second process that decodes requests while the one thread that assembles spans is busy.

Decoding is two thirds of what a span costs. Whatever the process cannot do, the thread does itself.
"""

import asyncio
import contextlib
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import structlog

from lineage_mesh.api.runtime import tune_runtime
from lineage_mesh.model.errors import InvalidInputError
from regional_node.collectors.channel import Channel, start_process
from regional_node.collectors.traces.decoded import Decoded, Numbering, Questions, Reader
from regional_node.collectors.traces.otlp_json import read_json
from regional_node.collectors.traces.otlp_protobuf import read_protobuf
from regional_node.collectors.traces.zipkin import read_zipkin

_READERS = (read_protobuf, read_json, read_zipkin)
_ORDER = msgspec.msgpack.Decoder(tuple[int, bytes, int])
_RESULT = msgspec.msgpack.Decoder(Decoded | None)
# Less is not worth handing over, and more would hold up the event loop as it comes back.
_SIZES = range(16 << 10, 4 << 20)
_QUEUED = 3
_PATIENCE_SECONDS = 60
_REST_SECONDS = 60

log = structlog.get_logger()


class Decoder:
    """The process starts when it is first needed."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "decoder")
        self._running: tuple[subprocess.Popen[bytes], Channel] | None = None
        self._questions = Questions()
        self._queued = 0
        self._resting_until = 0.0

    @property
    def is_busy(self) -> bool:
        return self._queued > 0

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._stop()

    async def reader_for(self, body: bytes, read: Reader, now: int) -> Reader:
        """One that has less left to do than `read`, if there is room for the body."""
        if len(body) not in _SIZES or self._queued >= _QUEUED or time.monotonic() < self._resting_until:
            return read
        self._queued += 1
        try:
            order = (_READERS.index(read), body, now)
            return await asyncio.wrap_future(self._thread.submit(self._exchange, order)) or read
        finally:
            self._queued -= 1

    def _exchange(self, order: tuple[int, bytes, int]) -> Reader | None:
        try:
            self._running = self._running or start_process(__name__)
            channel = self._running[1]
            channel.connection.settimeout(_PATIENCE_SECONDS)
            channel.send(order)
            decoded = channel.receive(_RESULT)
        except (OSError, EOFError) as error:
            log.warning("span_decoder_lost", cause=str(error) or "it has ended")
            self._resting_until = time.monotonic() + _REST_SECONDS
            self._stop()
            return None
        if decoded and not decoded.first:
            self._questions = Questions()
        return self._questions.reader_of(decoded) if decoded else None

    def _stop(self) -> None:
        if self._running:
            (process, channel), self._running = self._running, None
            process.kill()
            process.communicate()
            channel.close()


def _serve(channel: Channel) -> None:
    numbering = Numbering()
    while True:
        reader, body, now = channel.receive(_ORDER)
        try:
            channel.send(numbering.decode(body, _READERS[reader], now))
        except InvalidInputError:
            channel.send(None)


if __name__ == "__main__":
    tune_runtime()
    with contextlib.suppress(EOFError, OSError):
        _serve(Channel(socket.socket(fileno=int(sys.argv[1]))))
