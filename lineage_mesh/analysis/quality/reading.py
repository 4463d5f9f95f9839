"""Reads the fold's file in bulk. Each row costs a hand-over of the GIL, so a query returns only one."""

import sqlite3
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import msgspec
import numpy as np

from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints, range_numbers

_AT_ONCE = 4096
_JOINS_BYTES = sqlite3.sqlite_version_info >= (3, 40)  # an older group_concat may stop at a zero byte
_decode_numbers = msgspec.json.Decoder(list[int]).decode


class Reader:
    def __init__(self, view: View, db: sqlite3.Connection) -> None:
        self.view = view
        self.db = db

    def columns(self, wanted: tuple[str, ...], source: str, items: Ints, start: str = "") -> list[Ints]:
        """Integer expressions over `source`, which has some of the items as json_each(:items)."""
        query = f"{start} SELECT {', '.join(f'group_concat({each})' for each in wanted)} FROM {source}"
        found: list[list[Ints]] = [[np.empty(0, np.int64)] for _ in wanted]
        for row in self._rows(query, items):
            for parts, text in zip(found, row, strict=True):
                parts.append(np.array(_decode_numbers(f"[{text or ''}]"), np.int64))
        return [np.concatenate(parts) for parts in found]

    def blobs(self, table: str, column: str, ids: Ints) -> Iterator[bytes]:
        for data, lengths in self._joined(table, column, ids):
            yield from (data[start:end] for start, end in pairwise(accumulate(lengths, initial=0)))

    def edges(self, bindings: Ints) -> tuple[Ints, Ints]:
        """Rows of (source, its column, target column, label), and for each the index of its binding."""
        parts = list(self._joined("bindings", "edges", bindings))
        sizes = np.array([length for _, lengths in parts for length in lengths], np.int64) // 16
        rows = np.frombuffer(b"".join(data for data, _ in parts), np.int32).reshape(-1, 4)
        return rows, range_numbers(sizes.cumsum())

    def _joined(self, table: str, column: str, ids: Ints) -> Iterator[tuple[bytes, list[int]]]:
        joined = (
            f"CAST(group_concat({column}, '') AS BLOB)"
            if _JOINS_BYTES
            else f"group_concat(hex({column}), '')"
        )
        query = (
            f"SELECT {joined}, group_concat(length({column})) "
            f"FROM json_each(:items) CROSS JOIN {table} ON {table}.id = value"
        )
        for data, lengths in self._rows(query, ids):
            yield (
                (data or b"") if _JOINS_BYTES else bytes.fromhex(data or ""),
                _decode_numbers(f"[{lengths}]"),
            )

    def _rows(self, query: str, items: Ints) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(items), _AT_ONCE):
            self.view.check_cancelled()
            listed = msgspec.json.encode(items[start : start + _AT_ONCE].tolist()).decode()
            yield self.db.execute(query, {"items": listed}).fetchone()
