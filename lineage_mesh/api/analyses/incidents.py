from typing import Any

from lineage_mesh.analysis.incidents.findings import caveat
from lineage_mesh.analysis.incidents.slas import report_slas
from lineage_mesh.analysis.incidents.why import diagnose
from lineage_mesh.api.operations import Operation
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.answers import Summary
from lineage_mesh.model.incidents import CheckSlas, Diagnose, Diagnosis, SlaReport
from lineage_mesh.v1.incidents_pb2 import DESCRIPTOR
from lineage_mesh.wire.rpcs import rpc


async def why(queries: Queries, question: Diagnose) -> Diagnosis:
    """What made an asset, a column or an endpoint late or wrong, ranked, and what else it has hit."""
    stale = _stale(queries)
    summary, fields = await queries.ask(lambda view: diagnose(view, question, stale), question.edges)
    if doubt := caveat(Summary(**summary), has_cause=fields["counts"].causes > 0):
        fields["finding"] += f" {doubt}"
    return Diagnosis(**summary, **fields)


async def slas(queries: Queries, question: CheckSlas) -> SlaReport:
    """Whether each SLA is met, at risk or missed, with its critical path and expected landing time."""
    stale = _stale(queries)
    summary, fields = await queries.ask(lambda view: report_slas(view, question, stale), question.edges)
    return SlaReport(**summary, **fields)


def _stale(queries: Queries) -> set[str]:
    return {each.region for each in queries.role.regions(queries.graph.progress.applied) if each.stale}


OPERATIONS: tuple[Operation[Any], ...] = (
    Operation(rpc(DESCRIPTOR, "Diagnose"), "GET /v1/why", Diagnose, Diagnosis, why),
    Operation(rpc(DESCRIPTOR, "CheckSlas"), "GET /v1/slas", CheckSlas, SlaReport, slas),
)
