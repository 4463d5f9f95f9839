"""diff, history and dependents."""

from typing import Any

from lineage_mesh.analysis.changes.diff import diff
from lineage_mesh.analysis.changes.history import history
from lineage_mesh.analysis.dependents import list_dependents
from lineage_mesh.analysis.view import View
from lineage_mesh.api.operations import Operation
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.asset_history import AssetHistory, HistoryQuestion
from lineage_mesh.model.changes import Diff, DiffQuestion
from lineage_mesh.model.dependents import DependentsQuestion
from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.impact import AffectedList
from lineage_mesh.model.requests import EdgeFilter
from lineage_mesh.v1.changes_pb2 import DESCRIPTOR
from lineage_mesh.wire.rpcs import rpc


async def get_diff(queries: Queries, question: DiffQuestion) -> Diff:
    """The changes to edges, schemas and SQL between two times, oldest first."""
    summary, fields = await queries.ask(lambda view: diff(view, question), question.edges(question.until))
    return Diff(**summary, **fields)


async def get_history(queries: Queries, question: HistoryQuestion) -> AssetHistory:
    """An asset's schema versions and runs, with incompatible changes and whom they hit."""
    summary, fields = await queries.ask(lambda view: history(view, question), question.edges)
    return AssetHistory(**summary, **fields)


async def get_dependents(queries: Queries, question: DependentsQuestion) -> AffectedList:
    """The consumers outside a region that depend on it, each with its owners and a path."""
    edges = EdgeFilter(as_of=question.as_of, include_calls=question.calls)

    def work(view: View) -> dict[str, Any]:
        if not (region := queries.graph.journal.region):
            return list_dependents(view, question)
        advice = f"this node knows only what {region} reports; ask the aggregator"
        view.gaps.append(Gap("one_region", advice))
        try:
            return list_dependents(view, question)
        except NotFoundError as error:
            raise NotFoundError(f"{error.message}; {advice}", field=error.field) from None

    summary, fields = await queries.ask(work, edges)
    return AffectedList(**summary, **fields)


OPERATIONS: tuple[Operation[Any], ...] = (
    Operation(rpc(DESCRIPTOR, "Diff"), "GET /v1/diff", DiffQuestion, Diff, get_diff),
    Operation(rpc(DESCRIPTOR, "GetHistory"), "GET /v1/history", HistoryQuestion, AssetHistory, get_history),
    Operation(
        rpc(DESCRIPTOR, "ListDependents"),
        "GET /v1/dependents",
        DependentsQuestion,
        AffectedList,
        get_dependents,
    ),
)
