"""Splits a query log that is not JSON into rows: CSV and its kin, and MySQL's own text."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from mesh_cli.ingest.query_logs.rows import columns_of

_TITLE_LINES = 10
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
# PostgreSQL's csvlog has no header. Later versions add columns at the end.
_CSVLOG = (
    "log_time", "user_name", "database_name", "process_id", "connection_from", "session_id", "line", "tag",
    "session_start", "virtual_transaction", "transaction", "error_severity", "sql_state", "message", "detail",
    "hint", "internal_query", "internal_position", "context", "query",
)  # fmt: skip
_CSVLOG_ROW = re.compile(r"\d{4}-\d\d-\d\d [\d:.]+ [\w+-]+,.*?,[0-9a-f]+\.[0-9a-f]+,\d+,")
_GENERAL_LOG = ("event_time", "thread_id", "command_type", "argument")
_GENERAL_ROW = re.compile(
    r"(?:(\d{4}-\S+)|(\d\d)(\d\d)(\d\d) +(\d?\d)(:\S+)|\t)\t *(\d+) ([A-Z][\w ]*)(?:\t|$)"
)
_GENERAL_BANNER = re.compile(r"\S+, Version: .* started with:|Tcp port: |Time\s+Id\s+Command\s+Argument")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "", "N": ""}

csv.field_size_limit(sys.maxsize)

Row = tuple[int, dict[str, str]]  # with its line


class Layout(NamedTuple):
    names: tuple[str, ...]
    delimiter: str = ","
    first_row: int = 0  # the number of lines before it


def find_layout(head: str) -> Layout | None:
    """None unless the text is a query log."""
    for number, line in enumerate(islice(_lines([head]), _TITLE_LINES)):
        if _CSVLOG_ROW.match(line):
            return Layout(_CSVLOG, first_row=number)
        if _GENERAL_ROW.match(line):
            return Layout(_GENERAL_LOG, first_row=number)
        splits = [(tuple(next(csv.reader([line], delimiter=each), ())), each) for each in ",\t;|"]
        names, delimiter = max(splits, key=lambda split: len(split[0]))
        if columns_of(names).hold_queries:
            return Layout(names, delimiter, number + 1)
    return None


def read_rows(text: Iterable[str], layout: Layout, reject: Callable[[int, str], None]) -> Iterator[Row]:
    lines = islice(_lines(text), layout.first_row, None)
    if layout.names is _GENERAL_LOG:
        yield from _general_log(enumerate(lines, layout.first_row + 1))
        return
    width = len(layout.names)
    for line, cells in _cells(lines, layout, reject):
        if width == 1:
            cells = [layout.delimiter.join(cells)]
        if not any(cell.strip() for cell in cells) or tuple(cells) == layout.names:
            continue
        if len(cells) < width or (any(cells[width:]) and layout.names is not _CSVLOG):
            reject(line, f"has {len(cells)} fields where the header has {width}")
        else:
            yield line, dict(zip(layout.names, cells, strict=False))


def _cells(
    lines: Iterator[str], layout: Layout, reject: Callable[[int, str], None]
) -> Iterator[tuple[int, list[str]]]:
    # The clients of these two write backslash escapes between tabs, and no quotes.
    if layout.delimiter == "\t" and columns_of(layout.names).dialect in ("clickhouse", "mysql"):
        for line, text in enumerate(lines, layout.first_row + 1):
            yield line, [_unescaped(cell) for cell in text.rstrip("\r\n").split("\t")]
        return
    reader = csv.reader(lines, delimiter=layout.delimiter, strict=True, skipinitialspace=True)
    while True:
        line = layout.first_row + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            reject(line, f"not valid CSV: {error}")


def _unescaped(cell: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell)


def _general_log(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
    """A statement goes on until the next row. MariaDB leaves out a time that has not changed."""
    row: Row | None = None
    time = ""
    for number, line in lines:
        if start := _GENERAL_ROW.match(line):
            if row:
                yield row
            iso, year, month, day, hour, rest, thread, command = start.groups()
            time = iso or (f"20{year}-{month}-{day}T{hour:0>2}{rest}" if year else time)
            row = number, dict(zip(_GENERAL_LOG, (time, thread, command, line[start.end() :]), strict=True))
        elif row and not _GENERAL_BANNER.match(line):
            row[1]["argument"] += line
    if row:
        yield row


def _lines(text: Iterable[str]) -> Iterator[str]:
    """With their ends, of any kind."""
    rest = ""
    for piece in text:
        rest += piece
        # A last CR may be half of a CRLF.
        end = max(rest.rfind("\n"), rest.rfind("\r", 0, -1)) + 1
        yield from _LINE.findall(rest, 0, end)
        rest = rest[end:]
    if rest:
        yield rest
