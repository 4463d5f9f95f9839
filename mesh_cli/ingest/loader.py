"""Reads each source and hands its documents to the sender of their kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, groupby, islice

from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import ForbiddenError, InvalidInputError, UnavailableError
from lineage_mesh.wire.documents import Document, split_documents
from mesh_cli.ingest.applications import send_application
from mesh_cli.ingest.dbt import DbtSender
from mesh_cli.ingest.declarations import send_declaration
from mesh_cli.ingest.events import EventSender
from mesh_cli.ingest.formats import Format, detect_format
from mesh_cli.ingest.kinds import Kind, detect_kind
from mesh_cli.ingest.progress import IngestProgress
from mesh_cli.ingest.query_logs.sender import LogSender
from mesh_cli.ingest.reading import Reader
from mesh_cli.ingest.report import Origin, Report
from mesh_cli.ingest.sources import Source, find_sources
from mesh_cli.ingest.sql import SqlOptions, SqlSender
from mesh_cli.ingest.traces import TraceSender

_EXPECTED = (
    "expected JSON, JSON Lines, SQL, OTLP, an application in YAML, "
    "or a query log with a column such as query or sql"
)


def load(client: LineageClient, arguments: Iterable[str], sql: SqlOptions | None = None) -> Report:
    """Sends the named files and folders to the node."""
    report = Report()
    sources = find_sources(arguments, report)
    if _is_aggregator(client):
        raise InvalidInputError(
            f"{client.server} is an aggregator; lineage goes in at a regional node. Name one with --server."
        )
    sizes = [source.size for source in sources if source.size is not None]
    try:
        with IngestProgress(sum(sizes) if len(sizes) == len(sources) else None, report) as progress:
            _Loader(client, report, progress, sql or SqlOptions()).load(sources)
    except UnavailableError as error:
        raise UnavailableError(
            f"{error.message}; stopped at {report.accepted:,} accepted. Sending it all again is safe."
        ) from None
    except ForbiddenError as error:
        raise ForbiddenError(
            f"{error.message}; stopped at {report.accepted:,} accepted", field=error.field
        ) from None
    report.sort()
    return report


def _is_aggregator(client: LineageClient) -> bool:
    try:
        return client.status().role != "node"
    except ForbiddenError:  # a writer need not be a reader; an aggregator then refuses the first batch
        return False


class _Loader:
    def __init__(
        self, client: LineageClient, report: Report, progress: IngestProgress, sql: SqlOptions
    ) -> None:
        self._report = report
        self._progress = progress
        self._events = EventSender(client, report)
        self._sql = SqlSender(client, report, sql)
        self._log = LogSender(self._sql, report, sql)
        self._dbt = DbtSender(client, report, sql.namespace, sql.job_namespace)
        self._traces = TraceSender(client, report)
        self._client = client
        self._senders: dict[Kind, Callable[[Origin, str], None]] = {
            Kind.OPENLINEAGE: self._events.send,
            Kind.DECLARATION: partial(send_declaration, client, report),
            Kind.SQL: self._log.send_document,
            Kind.DBT: self._dbt.send,
            Kind.TRACES: self._traces.send,
        }

    def load(self, sources: Sequence[Source]) -> None:
        with closing(self._log):
            for source in sources:
                self._load_source(source, is_only_source=len(sources) == 1)
                self._log.flush()
            self._flush()
            self._traces.finish()

    def _flush(self) -> None:
        self._events.flush()
        self._log.flush()
        self._sql.flush()
        self._dbt.flush()
        self._traces.flush()

    def _load_source(self, source: Source, *, is_only_source: bool) -> None:
        reader = Reader(source, self._progress.advance, on_pause=self._flush)
        chunks = reader.chunks()
        head = list(islice(chunks, 1))
        found = detect_format(source, head[0]) if head else Format.JSON
        if found == Format.JSON:
            sent = self._send_documents(source, split_documents(chain(head, chunks)))
            if not sent and not reader.failure:
                self._report.skip(source.label, "empty")
        elif found in (Format.SQL, Format.PROTOBUF, Format.APPLICATION):
            head += chunks
            if not reader.failure:  # a part of the file must not replace the whole
                self._send_whole(found, source, head, is_only_source=is_only_source)
        elif found == Format.QUERY_TABLE:
            self._log.send_table(source.label, head[0], chunks)
        elif source.in_folder:
            self._report.skip(source.label, "not JSON, SQL or a query log")
        else:
            self._report.reject(Origin(source.label), f"unknown kind of file; {_EXPECTED}")
        if reader.failure:
            self._report.reject(Origin(source.label), reader.failure)

    def _send_whole(
        self, found: Format, source: Source, chunks: list[bytes], *, is_only_source: bool
    ) -> None:
        if found == Format.SQL:
            self._sql.send_file(source, chunks, is_only_source=is_only_source)
        elif found == Format.PROTOBUF:
            self._traces.send_protobuf(source.label, b"".join(chunks))
        else:
            self._flush()
            send_application(self._client, self._report, source.label, b"".join(chunks))

    def _send_documents(self, source: Source, documents: Iterable[Document]) -> int:
        sent = 0
        for origin, data in _located(source, documents):
            sent += 1
            try:
                text = data.decode()
                kind = detect_kind(text)
            except UnicodeDecodeError as error:
                self._report.reject(origin, f"not UTF-8: byte {error.start + 1} is {data[error.start]:#04x}")
            except InvalidInputError as error:
                self._report.reject(origin, error.message)
            else:
                if kind == Kind.DECLARATION:
                    self._flush()  # a declaration's cycle check must see the events before it
                self._senders[kind](origin, text)
        return sent


def _located(source: Source, documents: Iterable[Document]) -> Iterator[tuple[Origin, bytes]]:
    for line, on_line in groupby(documents, lambda document: document.line):
        for number, document in enumerate(on_line, 1):
            yield Origin(source.label, line, number if number > 1 else None), document.data
