"""Picks a format's writer, and cuts what it writes into pieces for the wire."""

from collections.abc import Callable, Iterator
from importlib import import_module

from lineage_mesh.analysis.export.source import Source
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.exports import ExportFormat

Writer = Callable[[Source], Iterator[bytes]]

_PIECE_BYTES = 1 << 20
_HELD_BYTES = 12
_MODULES = {
    ExportFormat.CSV: "csv_rows",
    ExportFormat.XLSX: "workbook",
    ExportFormat.PARQUET: "parquet",
    ExportFormat.JSONL: "json_rows",
    ExportFormat.MERMAID: "diagrams",
    ExportFormat.DOT: "diagrams",
    ExportFormat.OPENLINEAGE: "events",
}


def writer_of(kind: ExportFormat) -> Writer:
    try:
        write: Writer = import_module(f"{__package__}.{_MODULES[kind]}").write
    except ImportError as error:
        if not (error.name or "").startswith("pyarrow"):
            raise
        message = "parquet needs pyarrow on the server; install lineage-mesh there with the extra [parquet]"
        raise InvalidInputError(message, field="format") from None
    return write


def pieces(written: Iterator[bytes]) -> Iterator[bytes]:
    """Only the last ends where a row does, so a stream that breaks leaves a row that cannot be read."""
    held = b""
    for data in written:
        while len(held) + len(data) > _HELD_BYTES:
            stop = min(_PIECE_BYTES, len(data) - _HELD_BYTES)
            if stop < 1:
                held, data = b"", held + data
                continue
            if (line_end := data.find(b"\n", stop - 1, stop + _HELD_BYTES - 1)) > _HELD_BYTES:
                stop = line_end - _HELD_BYTES
            yield held + memoryview(data)[:stop]
            held, data = b"", data[stop:]
        held += data
    if held:
        yield held
