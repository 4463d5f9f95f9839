"""Sends OpenLineage events in batches."""

from lineage_mesh.client import LineageClient
from lineage_mesh.model.errors import TooLargeError
from mesh_cli.ingest.kinds import Kind
from mesh_cli.ingest.report import Finding, Origin, Report

_BATCH_EVENTS = 1000
_BATCH_CHARACTERS = 4 << 20


class EventSender:
    def __init__(self, client: LineageClient, report: Report) -> None:
        self._client = client
        self._report = report
        self._batch: list[tuple[Origin, str]] = []
        self._characters = 0

    def send(self, origin: Origin, text: str) -> None:
        # A huge event travels alone, so that a refusal of its size costs no other.
        if len(self._batch) == _BATCH_EVENTS or self._characters + len(text) > _BATCH_CHARACTERS:
            self.flush()
        self._batch.append((origin, text))
        self._characters += len(text)

    def flush(self) -> None:
        batch, self._batch, self._characters = self._batch, [], 0
        if not batch:
            return
        report = self._report
        try:
            receipt = self._client.ingest(text for _, text in batch)
        except TooLargeError as error:
            for origin, _ in batch:
                report.reject(origin, f"too large: {error.message}")
            return
        report.count(receipt, Kind.OPENLINEAGE)
        for problems, findings in ((receipt.errors, report.errors), (receipt.warnings, report.warnings)):
            findings += (Finding(*batch[each.index][0], each.field or None, each.reason) for each in problems)
