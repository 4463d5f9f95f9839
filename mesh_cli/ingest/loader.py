"""Reads each source and hands its documents to the sender of their kind."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice

from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import InvalidInputError, UnavailableError
from lineage_mesh.wire.documents import Document, split_documents
from mesh_cli.ingest.declarations import send_declaration
from mesh_cli.ingest.events import EventSender
from mesh_cli.ingest.kinds import Kind, detect_kind
from mesh_cli.ingest.progress import IngestProgress
from mesh_cli.ingest.reading import Reader
from mesh_cli.ingest.report import Origin, Report
from mesh_cli.ingest.sources import Source, find_sources

_OBJECT_START = re.compile(rb'\{\s*"')


def load(client: LineageClient, arguments: Iterable[str]) -> Report:
    """Sends the named files and folders to the node."""
    report = Report()
    sources = find_sources(arguments, report)
    if client.status().role != "node":
        raise InvalidInputError(
            f"{client.server} is an aggregator; lineage goes in at a regional node. Name one with --server."
        )
    sizes = [source.size for source in sources if source.size is not None]
    try:
        with IngestProgress(sum(sizes) if len(sizes) == len(sources) else None, report) as progress:
            _Loader(client, report, progress).load(sources)
    except UnavailableError as error:
        raise UnavailableError(
            f"{error.message}; stopped at {report.accepted:,} accepted. Sending it all again is safe."
        ) from None
    report.sort()
    return report


class _Loader:
    def __init__(self, client: LineageClient, report: Report, progress: IngestProgress) -> None:
        self._report = report
        self._progress = progress
        self._events = EventSender(client, report)
        self._senders: dict[Kind, Callable[[Origin, str], None]] = {
            Kind.OPENLINEAGE: self._events.send,
            Kind.DECLARATION: partial(send_declaration, client, report),
        }

    def load(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self._load_source(source)
        self._events.flush()

    def _load_source(self, source: Source) -> None:
        reader = Reader(source, self._progress.advance, on_pause=self._events.flush)
        chunks = reader.chunks()
        head = list(islice(chunks, 1))
        if not head or _holds_json(source, head[0]):
            sent = self._send_documents(source, split_documents(chain(head, chunks)))
            if not sent and not reader.failure:
                self._report.skip(source.label, "empty")
        elif source.in_folder:
            self._report.skip(source.label, "not JSON")
        else:
            self._report.reject(Origin(source.label), "unknown kind of file; expected JSON or JSON Lines")
        if reader.failure:
            self._report.reject(Origin(source.label), reader.failure)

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
                if kind != Kind.OPENLINEAGE:
                    self._events.flush()  # a declaration's cycle check must see the events before it
                self._senders[kind](origin, text)
        return sent


def _holds_json(source: Source, head: bytes) -> bool:
    """A file that was only found must start as JSON; one that was asked for may have noise at the top."""
    if source.named_as_json or source.size is None:
        return True
    documents = islice(split_documents([head]), 1 if source.in_folder else None)
    return any(_OBJECT_START.match(document.data) for document in documents)


def _located(source: Source, documents: Iterable[Document]) -> Iterator[tuple[Origin, bytes]]:
    for line, on_line in groupby(documents, lambda document: document.line):
        for number, document in enumerate(on_line, 1):
            yield Origin(source.label, line, number if number > 1 else None), document.data
