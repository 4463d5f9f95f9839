"""Sends the queries of a log in the order in which they ran, which exports seldom keep."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import replace

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.times import to_datetime, to_micros
from lineage_mesh.wire.text import decoded
from mesh_cli.ingest.query_logs.rows import Columns, Query, columns_of, flattened, read_row, read_time
from mesh_cli.ingest.query_logs.sessions import Sessions
from mesh_cli.ingest.query_logs.tables import find_layout, read_rows
from mesh_cli.ingest.report import Origin, Report
from mesh_cli.ingest.sql import SqlOptions, SqlSender

_ROW = msgspec.msgpack.Decoder(tuple[Origin, Query])


class LogSender:
    """Rows wait in a temporary file until `flush`."""

    def __init__(self, sender: SqlSender, report: Report, options: SqlOptions) -> None:
        self._sender = sender
        self._report = report
        self._options = options
        self._sessions = Sessions()
        self._spool = sqlite3.connect("")
        self._spool.execute("CREATE TABLE queries (id INTEGER PRIMARY KEY, time INTEGER, row BLOB)")
        self._latest: dict[str, tuple[int | None, int]] = {}  # by session: its last row, and that one's text

    def close(self) -> None:
        self._spool.close()

    def send_document(self, origin: Origin, text: str) -> None:
        row = flattened(json.loads(text))
        self._add(origin, row, columns_of(tuple(row)))

    def send_table(self, file: str, head: bytes, chunks: Iterable[bytes]) -> None:
        layout = find_layout("".join(decoded([head])))
        assert layout is not None
        columns, text = columns_of(layout.names), decoded(chain([head], chunks))
        rows = read_rows(text, layout, lambda line, reason: self._report.reject(Origin(file, line), reason))
        if not sum(self._add(Origin(file, line), row, columns) for line, row in rows):
            self._report.skip(file, "a log with no query in it")

    def flush(self) -> None:
        previous, repeats = None, 0
        for time, origin, query in self._in_order():
            # Queries with one time keep their order, a microsecond apart.
            repeats, previous = (repeats + 1 if time == previous else 0), time
            moment = to_datetime(time)
            self._send(origin, query, moment and moment + timedelta(microseconds=repeats))
        self._spool.execute("DELETE FROM queries")
        self._latest.clear()

    def _add(self, origin: Origin, row: Mapping[str, Any], columns: Columns) -> bool:
        """Tells whether the row is a query's."""
        query = read_row(row, columns)
        if query is not None and query.failed:
            self._leave_out(query)
        elif query is not None:
            self._keep(origin, query)
        return query is not None

    def _keep(self, origin: Origin, query: Query) -> None:
        try:
            body = msgspec.msgpack.encode((origin, query))
            added = self._spool.execute("INSERT INTO queries VALUES (NULL, ?, ?)", (self._time(query), body))
        except InvalidInputError as error:
            self._report.reject(origin, error.message, error.field)
        except UnicodeError:
            self._report.reject(origin, "holds half of a Unicode character")
        else:
            if query.dialect == "postgres":
                self._latest[query.session] = (added.lastrowid, hash(query.sql))

    def _leave_out(self, query: Query) -> None:
        self._report.failed_queries += 1
        row, text = self._latest.pop(query.session, (None, 0))
        if query.undoes and text == hash(query.sql):
            self._spool.execute("DELETE FROM queries WHERE id = ?", (row,))

    def _time(self, query: Query) -> int | None:
        try:
            moment = read_time(query.time) if query.time else self._options.time
        except InvalidInputError:
            if (moment := self._options.time) is None:
                raise
        return None if moment is None else to_micros(moment)

    def _in_order(self) -> Iterator[tuple[int | None, Origin, Query]]:
        end = "(SELECT time FROM queries ORDER BY id {} LIMIT 1)"
        (newest_first,) = self._spool.execute(f"SELECT {end.format('')} > {end.format('DESC')}").fetchone()
        order = "DESC" if newest_first else ""
        for time, row in self._spool.execute(f"SELECT time, row FROM queries ORDER BY time, id {order}"):
            yield time, *_ROW.decode(row)

    def _send(self, origin: Origin, query: Query, time: datetime | None) -> None:
        options = self._options
        script = replace(
            options.script(query.sql),
            dialect=options.dialect or query.dialect or None,
            default_db=query.database or options.default_db,
            default_schema=query.schema or options.default_schema,
            event_time=time,
            run_id=query.id or None,
            user=query.user or None,
            setup=self._sessions.setup_for(query.session, query.sql) if query.session else "",
        )
        self._sender.send(origin, script)
