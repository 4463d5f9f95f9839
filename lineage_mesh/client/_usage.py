"""The client's calls for heat, clean-up and cycles."""

from typing import Any

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.usage import (
    Cleanup,
    CleanupQuestion,
    Cycles,
    CyclesQuestion,
    Heat,
    HeatQuestion,
    Readers,
    ReadersQuestion,
)
from lineage_mesh.v1.usage_pb2 import DESCRIPTOR
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.rpcs import rpc


class UsageCalls(Connection):
    def heat(self, dataset: str | None = None, **options: Any) -> Heat:
        """A page of the ranking, or one asset's place in it. The options are the fields of `HeatQuestion`."""
        question = to_question(HeatQuestion, {"dataset": dataset, **options})
        return self._ask(rpc(DESCRIPTOR, "GetHeat"), question, Heat)

    def cleanup(self, dataset: str | None = None, **options: Any) -> Cleanup:
        """What can go, what may not, and duplicates. The options are the fields of `CleanupQuestion`."""
        question = to_question(CleanupQuestion, {"dataset": dataset, **options})
        return self._ask(rpc(DESCRIPTOR, "GetCleanup"), question, Cleanup)

    def readers(self, dataset: str, **options: Any) -> Readers:
        """Who still reads an asset, and who has moved. The options are the fields of `ReadersQuestion`."""
        question = to_question(ReadersQuestion, {"dataset": dataset, **options})
        return self._ask(rpc(DESCRIPTOR, "ListReaders"), question, Readers)

    def cycles(self, dataset: str | None = None, **options: Any) -> Cycles:
        """The groups of assets that feed one another. The options are the fields of `CyclesQuestion`."""
        question = to_question(CyclesQuestion, {"dataset": dataset, **options})
        return self._ask(rpc(DESCRIPTOR, "ListCycles"), question, Cycles)
