"""Sends OpenLineage events in batches."""

from lineage_mesh.client import LineageClient
from mesh_cli.ingest.batches import Batcher
from mesh_cli.ingest.kinds import Kind
from mesh_cli.ingest.report import Finding, Origin, Report

_BATCH_EVENTS = 1000
_BATCH_CHARACTERS = 4 << 20


class EventSender(Batcher[str]):
    def __init__(self, client: LineageClient, report: Report) -> None:
        super().__init__(report, _BATCH_EVENTS, _BATCH_CHARACTERS)
        self._client = client

    def send(self, origin: Origin, text: str) -> None:
        self.add(origin, text, len(text))

    def _deliver(self, origins: list[Origin], items: list[str]) -> None:
        report, receipt = self._report, self._client.ingest(items)
        report.count(receipt, Kind.OPENLINEAGE)
        for problems, findings in ((receipt.errors, report.errors), (receipt.warnings, report.warnings)):
            findings += (Finding(*origins[each.index], each.field or None, each.reason) for each in problems)
