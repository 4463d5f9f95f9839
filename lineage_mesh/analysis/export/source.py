"""What each format is written from."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from lineage_mesh.analysis.export.pages import Page
from lineage_mesh.analysis.view import View
from lineage_mesh.model.exports import ExportHead


@dataclass
class Source:
    view: View
    head: ExportHead
    pages: Iterator[Page]
    edges: int = 0  # in the pages read so far
    size: int = 0  # of the file so far

    def __iter__(self) -> Iterator[Page]:
        for page in self.pages:
            self.edges += len(page.graph.edge_source)
            yield page

    @property
    def about(self) -> bytes:
        return msgspec.json.encode(self.head)


class Sink:
    """A file that cannot seek, for libraries that write to one."""

    closed = False

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)
