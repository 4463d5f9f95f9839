from typing import Any

from lineage_mesh.analysis.tags.origins import tags_in_use
from lineage_mesh.analysis.tags.trace import trace_tags
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View, one_region
from lineage_mesh.api.operations import Operation
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.tags import ListTags, TagList, TagTrace, TraceTags
from lineage_mesh.v1.tags_pb2 import DESCRIPTOR
from lineage_mesh.wire.rpcs import rpc


async def tags(queries: Queries, question: ListTags) -> TagList:
    """The tags that producers and operators have put on assets and columns."""
    summary, found = await queries.ask(
        lambda view: tags_in_use(Traits(view).all_tags(), queries.sensitivity), question.edges
    )
    page = tuple(question.page(found))
    return TagList(**summary, tags=page, total=len(found), next_offset=question.next_offset(len(found)))


async def trace(queries: Queries, question: TraceTags) -> TagTrace:
    """Where tags go, what is classed below its source, and what has left its allowed regions.

    The page is taken from each sort of finding.
    """

    def work(view: View) -> dict[str, Any]:
        if (region := queries.graph.journal.region) and question.is_audit and not question.local:
            view.gaps.append(one_region(region))
        return trace_tags(view, question, queries.sensitivity)

    summary, fields = await queries.ask(work, question.edges)
    return TagTrace(**summary, **fields)


OPERATIONS: tuple[Operation[Any], ...] = (
    Operation(rpc(DESCRIPTOR, "ListTags"), "GET /v1/tags", ListTags, TagList, tags),
    Operation(rpc(DESCRIPTOR, "TraceTags"), "GET /v1/tags/trace", TraceTags, TagTrace, trace),
)
