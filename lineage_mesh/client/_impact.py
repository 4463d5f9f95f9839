"""The client's calls about what a change or a fault reaches."""

from typing import Any

import msgspec

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.checks import CheckQuestion, CheckReport
from lineage_mesh.model.impact import AffectedList, AffectedQuestion, BackfillPlan, BackfillQuestion
from lineage_mesh.v1.impact_pb2 import DESCRIPTOR
from lineage_mesh.wire.questions import to_question
from lineage_mesh.wire.rpcs import rpc


class ImpactCalls(Connection):
    def affected(self, dataset: str | None = None, column: str | None = None, **options: Any) -> AffectedList:
        """What is downstream, with owners and paths. The options are the fields of `AffectedQuestion`."""
        question = to_question(AffectedQuestion, {"dataset": dataset, "column": column, **options})
        return self._ask(rpc(DESCRIPTOR, "ListAffected"), question, AffectedList)

    def backfill(self, dataset: str | None = None, column: str | None = None, **options: Any) -> BackfillPlan:
        """What to run again. The options are the fields of `BackfillQuestion`; `since` is required."""
        period = {end: str(options[end]) for end in ("since", "until") if options.get(end) is not None}
        question = to_question(BackfillQuestion, {"dataset": dataset, "column": column, **options, **period})
        return self._ask(rpc(DESCRIPTOR, "PlanBackfill"), question, BackfillPlan)

    def check(self, *changes: Any, **options: Any) -> CheckReport:
        """A change is a `ProposedChange` or a dictionary. The options are fields of `CheckQuestion`."""
        question = to_question(CheckQuestion, msgspec.to_builtins({"changes": changes, **options}))
        return self._ask(rpc(DESCRIPTOR, "CheckChanges"), question, CheckReport)
