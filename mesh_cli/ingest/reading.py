"""Reads a source as chunks of bytes, unpacking gzip."""

import gzip
import io
import select
import sys
import zlib
from collections.abc import Callable, Iterator

from mesh_cli.ingest.sources import Source

_CHUNK_BYTES = 1 << 18
_PAUSE_SECONDS = 0.2
# A pipe may have only one byte ready, and no JSON starts with this one.
_GZIP_FIRST_BYTE = b"\x1f"


class Reader:
    """A failure ends the chunks quietly and is left in `failure`, so that what came before it is kept."""

    def __init__(self, source: Source, on_read: Callable[[int], None], on_pause: Callable[[], None]) -> None:
        self.failure: str | None = None
        self._source = source
        self._on_read = on_read
        self._on_pause = on_pause

    def chunks(self) -> Iterator[bytes]:
        path = self._source.path
        try:
            with open(path or sys.stdin.fileno(), "rb", closefd=path is not None) as file:
                yield from self._unpacked(file)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self.failure = f"the gzip data is damaged or cut short: {error}"
        except OSError as error:
            self.failure = f"cannot be read: {error.strerror}"

    def _unpacked(self, file: io.BufferedReader) -> Iterator[bytes]:
        stream = gzip.GzipFile(fileobj=file) if file.peek(1).startswith(_GZIP_FIRST_BYTE) else file
        position = 0
        while chunk := stream.read1(_CHUNK_BYTES):
            before, position = position, file.tell() if self._source.size else position + len(chunk)
            self._on_read(position - before)
            yield chunk
            if self._source.size is None and not select.select([file], [], [], _PAUSE_SECONDS)[0]:
                self._on_pause()
