"""What a change reaches, what to run again, and whether a change is safe."""

from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from lineage_mesh.analysis.affected import list_affected
from lineage_mesh.analysis.backfill import plan_backfill
from lineage_mesh.analysis.checks.proposals import read_proposal
from lineage_mesh.analysis.checks.verdicts import conclude, judge
from lineage_mesh.analysis.view import View
from lineage_mesh.api.operations import Operation
from lineage_mesh.api.proposed_sql import resolve_scripts
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.rest import with_plus
from lineage_mesh.model.answers import Summary
from lineage_mesh.model.check_markdown import as_markdown
from lineage_mesh.model.checks import CheckQuestion, CheckReport
from lineage_mesh.model.impact import AffectedList, AffectedQuestion, BackfillPlan, BackfillQuestion
from lineage_mesh.model.requests import EdgeFilter
from lineage_mesh.model.times import to_micros
from lineage_mesh.v1.impact_pb2 import DESCRIPTOR
from lineage_mesh.wire.rpcs import rpc


async def affected(queries: Queries, question: AffectedQuestion) -> AffectedList:
    """The assets, columns and jobs downstream, by use, region and owner, each with a proving path."""
    summary, fields = await queries.ask(lambda view: list_affected(view, question), question.edges)
    return AffectedList(**summary, **fields)


async def backfill(queries: Queries, question: BackfillQuestion) -> BackfillPlan:
    """The jobs to run again, in order, after an asset or column was wrong from `since` to `until`."""
    ends = {"since": with_plus(question.since), "until": question.until and with_plus(question.until)}
    since, until = replace(question, **ends).period(datetime.now(UTC))
    summary, fields = await queries.ask(
        lambda view: plan_backfill(view, question, to_micros(since)), EdgeFilter(as_of=until)
    )
    return BackfillPlan(**summary, **fields, since=since, until=until)


async def check(queries: Queries, question: CheckQuestion) -> CheckReport:
    """Whether dropping, renaming or retyping, or a proposed schema or SQL script, breaks a consumer."""
    scripts = await resolve_scripts(queries, question)

    def work(view: View) -> dict[str, Any]:
        return judge(view, read_proposal(view, question, scripts), question)

    summary, fields = await queries.ask(work)
    report = conclude(Summary(**summary), question, **fields)
    if not question.markdown:
        return report
    return replace(report, markdown=await queries.in_thread(lambda: as_markdown(report, question.offset)))


OPERATIONS: tuple[Operation[Any], ...] = (
    Operation(
        rpc(DESCRIPTOR, "ListAffected"), "GET /v1/lineage/impact", AffectedQuestion, AffectedList, affected
    ),
    Operation(
        rpc(DESCRIPTOR, "PlanBackfill"), "GET /v1/lineage/backfill", BackfillQuestion, BackfillPlan, backfill
    ),
    Operation(rpc(DESCRIPTOR, "CheckChanges"), "POST /v1/check", CheckQuestion, CheckReport, check),
)
