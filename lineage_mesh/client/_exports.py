"""The client's call for the graph as a file."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import grpc
import msgspec
import zstandard

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.model.exports import (
    Exported,
    ExportFormat,
    ExportHead,
    ExportQuestion,
    format_named,
    format_of_file,
)
from lineage_mesh.model.requests import Direction, Level, Selector
from lineage_mesh.v1 import exports_pb2, exports_pb2_grpc
from lineage_mesh.wire.exports import about_path, is_stream, saving
from lineage_mesh.wire.messages import from_message, to_message
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.statuses import from_rpc_error


class ExportCalls(Connection):
    def export(
        self,
        to: str | os.PathLike[str] | BinaryIO,
        dataset: str | Selector | None = None,
        column: str | None = None,
        *,
        format: ExportFormat | str | None = None,
        direction: Direction | str | None = None,
        namespace: str | None = None,
        region: str | None = None,
        depth: int | None = None,
        level: Level | str | None = None,
        as_of: datetime | str | None = None,
        indirect: bool = True,
        stale: bool = True,
        calls: bool = False,
        verbatim: bool = False,
    ) -> Exported:
        """Writes the whole graph, or the walk from `dataset` in `direction`. It has no time limit.

        A path gives the format by its suffix, and appears only once it is whole. CSV, JSON Lines and
        OpenLineage get what this returns beside them, in PATH.about.json. An open file gets CSV by default.
        """
        path = Path(to) if isinstance(to, str | os.PathLike) else None
        start = msgspec.structs.asdict(dataset if isinstance(dataset, Selector) else Selector(dataset))
        given = {"column": column, "namespace": namespace, "region": region}
        values = {
            **start,
            **{name: value for name, value in given.items() if value is not None},
            "format": _format(format, path),
            "direction": direction,
            "depth": depth,
            "level": level,
            "as_of": as_of,
            "indirect": indirect,
            "stale": stale,
            "calls": calls,
            "verbatim": verbatim,
        }
        question = to_question(ExportQuestion, values)
        if not isinstance(to, str | os.PathLike):
            return self._export(question, to)
        with saving(path := Path(to)) as file:
            exported = self._export(question, file)
            has_about = not (question.format.holds_summary or is_stream(path))
            if has_about:  # so that the new file is never beside the old one's
                about_path(path).unlink(missing_ok=True)
        if has_about:
            with saving(about_path(path)) as file:
                file.write(msgspec.json.format(msgspec.json.encode(exported)) + b"\n")
        return exported

    def _export(self, question: ExportQuestion, file: BinaryIO) -> Exported:
        """Only the opening is tried again, as what has been written cannot always be taken back."""
        request = to_message(question, exports_pb2.ExportRequest(zstd=True))

        def opened() -> tuple[Any, Any]:
            stream = exports_pb2_grpc.ExportServiceStub(self._channel).Export(request)
            return stream, next(stream)

        stream, first = self._retry(opened)
        try:
            end = _copy(stream, file)
        except grpc.RpcError as error:
            cause = from_rpc_error(error, self.server)
            raise type(cause)(f"the export broke off: {cause}") from None
        finally:
            stream.cancel()
        head = msgspec.structs.asdict(from_message(first.head, ExportHead))
        return Exported(**head, edges=end.edges, size=end.size)


def _format(given: str | None, path: Path | None) -> ExportFormat:
    if given is not None:
        return format_named(given)
    found = (
        format_of_file(path.name) if path and not (is_stream(path) and not path.suffix) else ExportFormat.CSV
    )
    if found is None:
        suffixes = ", ".join(kind.suffix for kind in ExportFormat)
        raise InvalidInputError(f"is required, unless the file ends in one of {suffixes}", field="format")
    return found


def _copy(stream: Iterator[exports_pb2.ExportResponse], file: BinaryIO) -> exports_pb2.ExportEnd:
    size, end, decompress = 0, None, zstandard.ZstdDecompressor().decompress
    for response in stream:
        data = decompress(response.data) if response.HasField("data") else b""
        size += len(data)
        while data:  # an unbuffered file may take only a part
            data = data[file.write(data) :]
        end = response.end if response.HasField("end") else end
    if end is None or end.size != size:
        raise UnavailableError("the export broke off: its stream ended early")
    return end
