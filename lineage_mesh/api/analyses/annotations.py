import asyncio
from contextlib import closing, suppress
from typing import Any

from lineage_mesh.analysis.annotating.listing import list_annotations
from lineage_mesh.analysis.annotating.planning import Change, Plan, Planner
from lineage_mesh.analysis.view import View
from lineage_mesh.api.access.visits import audited_changes, current_visit
from lineage_mesh.api.operations import Operation
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.annotations import (
    Annotate,
    Annotated,
    AnnotationChange,
    AnnotationList,
    ListAnnotations,
)
from lineage_mesh.model.facts import encode
from lineage_mesh.store.records import Entry
from lineage_mesh.store.sqlite import connect
from lineage_mesh.v1.annotations_pb2 import DESCRIPTOR
from lineage_mesh.wire.rpcs import rpc

_FOLD_PATIENCE_SECONDS = 30


async def annotate(queries: Queries, request: Annotate) -> Annotated:
    """Records or undoes owners, tags, SLAs, corrections and more: all of the request, or none of it."""
    visit = current_visit.get()
    caller = visit.caller if visit else None
    author = caller.name if caller else request.author or "anonymous"

    def work(view: View) -> Plan:
        with closing(connect(view.fold.path)) as db:
            return Planner(view, db, queries.graph.journal.region, request, author).plan()

    # Each request is planned against what the one before it wrote.
    async with queries.writing:
        await _shown(queries)
        await queries.require_caught_up()
        summary, plan = await queries.ask_as_admin(work)
        actions = [change.action for change in plan.changes]
        counts = {
            "added": actions.count("add"),
            "changed": actions.count("change"),
            "undone": actions.count("undo"),
        }
        if plan.changes and not request.dry_run:
            _audit(plan, counts)
            await asyncio.shield(_store(queries, plan))
    # Those with a remark come first, so that the first page shows what needs a look.
    listed = sorted(plan.changes, key=lambda change: not change.remark)
    return Annotated(
        **summary,
        added=counts["added"],
        changed=counts["changed"],
        undone=counts["undone"],
        dry_run=request.dry_run,
        unchanged=plan.unchanged,
        remarks=sum(bool(change.remark) for change in listed),
        changes=tuple(map(_told, request.page(listed))),
        next_offset=request.next_offset(len(listed)),
    )


async def _store(queries: Queries, plan: Plan) -> None:
    def append() -> None:
        queries.graph.journal.append([Entry([encode(it.version.entry) for it in plan.changes], {}, None)])

    await queries.in_thread(append)
    queries.graph.notify()
    queries.on_write()
    await _shown(queries)


async def _shown(queries: Queries) -> None:
    """An aggregator's queries do not wait for its fold."""
    graph = queries.graph
    if not (graph.failure or graph.rebuilding):
        with suppress(TimeoutError):
            shown = asyncio.wrap_future(graph.shown(graph.journal.position))
            await asyncio.wait_for(shown, _FOLD_PATIENCE_SECONDS)


def _audit(plan: Plan, counts: dict[str, int]) -> None:
    if changes := audited_changes():
        changes.count(**counts)
        said = ((it.action, it.version.id, it.version.annotation) for it in plan.changes)
        changes.name(
            "annotations", (f"{how} {key} {it.kind} {it.subject or it.tag}" for how, key, it in said)
        )


def _told(change: Change) -> AnnotationChange:
    version, previous = change.version, change.previous
    return AnnotationChange(
        id=version.id,
        action=change.action,
        annotation=version.annotation,
        previous=previous.annotation if previous else None,
        remark=change.remark,
    )


async def annotations(queries: Queries, question: ListAnnotations) -> AnnotationList:
    """The annotations in force, or with `history` every version: who said what, when and why."""
    summary, fields = await queries.ask(lambda view: list_annotations(view, question), question.edges)
    return AnnotationList(**summary, **fields)


OPERATIONS: tuple[Operation[Any], ...] = (
    Operation(
        rpc(DESCRIPTOR, "Annotate"), "POST /v1/annotations", Annotate, Annotated, annotate, writes=True
    ),
    Operation(
        rpc(DESCRIPTOR, "ListAnnotations"),
        "GET /v1/annotations",
        ListAnnotations,
        AnnotationList,
        annotations,
    ),
)
