"""The client's calls about late and wrong data."""

from typing import Any

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.incidents import CheckSlas, Diagnose, Diagnosis, SlaReport
from lineage_mesh.v1.incidents_pb2 import DESCRIPTOR
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.rpcs import rpc


class IncidentCalls(Connection):
    def why(self, dataset: str | None = None, **options: Any) -> Diagnosis:
        """The options are the fields of `Diagnose`, such as `column`, `since` and `as_of`."""
        question = to_question(Diagnose, {"dataset": dataset, **options})
        return self._ask(rpc(DESCRIPTOR, "Diagnose"), question, Diagnosis)

    def slas(self, dataset: str | None = None, **options: Any) -> SlaReport:
        """A page, the most urgent first. The options are the fields of `CheckSlas`."""
        question = to_question(CheckSlas, {"dataset": dataset, **options})
        return self._ask(rpc(DESCRIPTOR, "CheckSlas"), question, SlaReport)
