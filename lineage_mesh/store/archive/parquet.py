"""The archive's three tables. docs/formats.md describes them; columns may be added, never changed."""

import contextlib
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.store.archive.places import NEEDS_EXTRA
from lineage_mesh.wire.files import newer_format

FORMAT_VERSION = 1
_VERSION_KEY = b"lineage_mesh.format"


class Table(StrEnum):
    EVENTS = "events"
    RUNS = "runs"
    FACTS = "facts"


_COLUMNS = {
    Table.EVENTS: {
        "number": "integer",
        "region": "text",
        "origin": "text",
        "format": "text",
        "event_time": "time",
        "recorded_time": "time",
        "producer": "text",
        "job_namespace": "text",
        "job_name": "text",
        "run_id": "text",
        "event_type": "text",
        "body": "text",
        "body_bytes": "bytes",
    },
    Table.RUNS: {
        "region": "text",
        "origin": "text",
        "source": "text",
        "generation": "integer",
        "recorded_time": "time",
        "event_time": "time",
        "state": "text",
        "job_namespace": "text",
        "job_name": "text",
        "run_id": "text",
        "parent_run_id": "text",
        "error_class": "text",
        "inputs": "names",
        "outputs": "names",
    },
    Table.FACTS: {
        "position": "integer",
        "region": "text",
        "log_id": "bytes",
        "sequence": "integer",
        "digest": "bytes",
        "body": "bytes",
    },
}


def pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise UnavailableError(NEEDS_EXTRA.format("pyarrow")) from None
    return pyarrow


def encode(table: Table, rows: Sequence[Sequence[object]]) -> bytes:
    """A row has the table's columns in order. Times are microseconds."""
    arrow = pyarrow()
    types = {
        "integer": arrow.int64(),
        "text": arrow.string(),
        "bytes": arrow.binary(),
        "time": arrow.timestamp("us", "UTC"),
        "names": arrow.list_(arrow.struct([("namespace", arrow.string()), ("name", arrow.string())])),
    }
    columns = zip(_COLUMNS[table].items(), zip(*rows, strict=True), strict=True)
    arrays = {name: arrow.array(values, types[kind]) for (name, kind), values in columns}
    sink = arrow.BufferOutputStream()
    arrow.parquet.write_table(
        arrow.table(arrays, metadata={_VERSION_KEY: str(FORMAT_VERSION)}), sink, compression="zstd"
    )
    return bytes(sink.getvalue())


class Reader:
    def __init__(self, table: Table, data: bytes, subject: str) -> None:
        self._arrow, self._kinds = pyarrow(), _COLUMNS[table]
        self._file = self._arrow.parquet.ParquetFile(self._arrow.BufferReader(data))
        version = int(self._file.schema_arrow.metadata[_VERSION_KEY])
        if version > FORMAT_VERSION:
            raise UnavailableError(newer_format(subject, version, FORMAT_VERSION))

    def rows(self, names: Sequence[str] | None = None, indices: Sequence[int] | None = None) -> list[Any]:
        """Of the named columns and at those indices, or else of all."""
        names, integer = list(names or self._kinds), self._arrow.int64()
        read = self._file.read(names, use_threads=False)
        read = read if indices is None else read.take(indices)
        columns = (read[name].cast(integer) if self._kinds[name] == "time" else read[name] for name in names)
        return list(zip(*(column.to_pylist() for column in columns), strict=True))


def release_memory() -> None:
    """Arrow's allocator would keep what the largest segment took."""
    if arrow := sys.modules.get("pyarrow"):
        with contextlib.suppress(AttributeError):  # another thread may still be importing it
            arrow.default_memory_pool().release_unused()
