"""Excel workbooks, as a zip that is sent while it is written.

Libraries take microseconds for each cell, and give no byte until the last. Millions of edges allow neither.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from isal import isal_zlib

from lineage_mesh.analysis.export.source import Sink, Source
from lineage_mesh.analysis.export.table import Rows, Sort, column_names, encoded, table_of
from lineage_mesh.analysis.export.workbook_parts import (
    HEADING_STYLE,
    SHEET_END,
    TEXT_STYLE,
    TIME_STYLE,
    fixed_parts,
    sheet_path,
    sheet_start,
)

SHEET_ROWS = 1_048_575  # under the heading
_SHEET_BYTES = 2**31 - (64 << 20)  # more would need Zip64, which Excel does not take in a streamed part
_CELL_UNITS = 32_767  # of UTF-16
_PART_CHARACTERS = 16_000  # each is at most two units
_DAY_ZERO, _FIRST_DAY = datetime(1899, 12, 30, tzinfo=UTC), datetime(1900, 3, 1, tzinfo=UTC)
_ESCAPED = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_SORTS = {str: Sort.TEXT, bool: Sort.FLAG, int: Sort.NUMBER, float: Sort.NUMBER, datetime: Sort.TIME}


def write(source: Source) -> Iterator[bytes]:
    sink = Sink()
    with ZipFile(sink, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        book = _Workbook(archive, sink)
        tables = (encoded(table_of(page.graph, source.head), book.cell) for page in source)
        yield from book.add(
            "Edges", column_names(source.head), (Rows(it, b"<row>", b"</row>") for it in tables)
        )
        yield from _add_notes(book, source)
        for path, text in fixed_parts(book.sheets).items():
            archive.writestr(path, text)
    yield sink.take()


def _add_notes(book: "_Workbook", source: Source) -> Iterator[bytes]:
    head = source.head
    asked = [it for it in msgspec.structs.asdict(head.question).items() if it[1] is not None]
    about: list[Sequence[object]] = [
        ("scope", head.scope),
        ("complete", head.complete),
        ("edges", source.edges),
        ("exported_at", head.exported_at),
        *((name, str(value) if isinstance(value, str) else value) for name, value in asked),
        *(("gap", gap.reason, gap.subject) for gap in head.gaps),
    ]
    yield from book.add("About", ("item", "value", "subject"), [_Listed(book, about)])
    fields = ("region", "position", "lag_seconds", "stale", "missing")
    regions = [[getattr(region, field) for field in fields] for region in head.regions]
    yield from book.add("Regions", fields, [_Listed(book, regions)])
    if book.long_texts:
        parts = [
            (number, 1 + start // _PART_CHARACTERS, text[start : start + _PART_CHARACTERS])
            for text, number in book.long_texts.items()
            for start in range(0, len(text), _PART_CHARACTERS)
        ]
        yield from book.add("Long texts", ("number", "part", "text"), [_Listed(book, parts)])


class _Listed:
    """A few rows of plain values, in the manner of `Rows`."""

    def __init__(self, book: "_Workbook", rows: Sequence[Sequence[object]]) -> None:
        self._book = book
        self._rows = rows

    def batches(self) -> Iterator[range]:
        return (range(row, row + 1) for row in range(len(self._rows)))

    def joined(self, rows: range) -> bytes:
        cells = (b"".join(self._book.cell(_SORTS[type(it)], it) for it in self._rows[row]) for row in rows)
        return b"".join(b"<row>%s</row>" % row for row in cells)


class _Workbook:
    def __init__(self, archive: ZipFile, sink: Sink) -> None:
        self._sink = sink
        self._archive = archive
        self.sheets: list[str] = []
        self.long_texts: dict[str, int] = {}

    def add(self, name: str, heading: Sequence[str], tables: Iterable[Rows | _Listed]) -> Iterator[bytes]:
        """Yields what there is to send. Rows go on to further sheets, which are numbered."""
        first = b"<row>%s</row>" % b"".join(_text(each, HEADING_STYLE) for each in heading)
        for number, pieces in groupby(_by_sheet(tables), itemgetter(0)):
            self.sheets.append(name if number == 1 else f"{name} {number}")
            with self._archive.open(sheet_path(len(self.sheets)), "w") as part:
                # zipfile has no setting for this. ISA-L is several times as fast as zlib.
                vars(part)["_compressor"] = isal_zlib.compressobj(1, wbits=-isal_zlib.MAX_WBITS)
                part.write(sheet_start(heading) + first)
                for _, piece in pieces:
                    part.write(piece)
                    yield self._sink.take()
                part.write(SHEET_END)

    def cell(self, sort: Sort, value: Any) -> bytes:
        if value is None or value == ():
            return b"<c/>"
        if sort == Sort.FLAG:
            return b'<c t="b"><v>%d</v></c>' % value
        if sort == Sort.NUMBER:
            return b"<c><v>%r</v></c>" % value
        if sort == Sort.TIME and value >= _FIRST_DAY:
            return b'<c s="%d"><v>%r</v></c>' % (TIME_STYLE, (value - _DAY_ZERO) / timedelta(days=1))
        text = value if sort == Sort.TEXT else ", ".join(value) if sort == Sort.TEXTS else value.isoformat()
        if len(text) > _PART_CHARACTERS and len(text.encode("utf-16-le")) > 2 * _CELL_UNITS:
            number = self.long_texts.setdefault(text, len(self.long_texts) + 1)
            text = f"[cut; whole on the sheet Long texts, number {number}] {text[:_PART_CHARACTERS]}"
        return _text(text, TEXT_STYLE)


def _by_sheet(tables: Iterable[Rows | _Listed]) -> Iterator[tuple[int, bytes]]:
    sheet, room, size = 1, SHEET_ROWS, 0
    yield sheet, b""
    for table in tables:
        for rows in table.batches():
            while rows:
                if not room or size > _SHEET_BYTES:
                    sheet, room, size = sheet + 1, SHEET_ROWS, 0
                taken, rows = rows[:room], rows[room:]
                piece = table.joined(taken)
                room, size = room - len(taken), size + len(piece)
                yield sheet, piece


def _text(text: str, style: int) -> bytes:
    """An inline string is never a formula or a number, and its style keeps it text when it is edited."""
    space = "" if text.isprintable() and " " not in text else ' xml:space="preserve"'
    escaped = _ESCAPED.sub(lambda found: _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_", text)
    return f'<c s="{style}" t="inlineStr"><is><t{space}>{escaped}</t></is></c>'.encode()
