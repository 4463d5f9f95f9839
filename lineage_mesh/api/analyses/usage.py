"""heat, cleanup and cycles."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lineage_mesh.analysis.usage.cleanup import cleanup
from lineage_mesh.analysis.usage.cycles import cycles
from lineage_mesh.analysis.usage.doubts import Horizon
from lineage_mesh.analysis.usage.heat import heat
from lineage_mesh.analysis.usage.readers import readers_of
from lineage_mesh.analysis.usage.reads import Reads, reads_of
from lineage_mesh.analysis.view import View
from lineage_mesh.api.operations import Operation
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.times import to_datetime
from lineage_mesh.model.usage import (
    Cleanup,
    CleanupQuestion,
    Cycles,
    CyclesQuestion,
    Heat,
    HeatQuestion,
    Readers,
    ReadersQuestion,
    UsageSurvey,
)
from lineage_mesh.v1.usage_pb2 import DESCRIPTOR
from lineage_mesh.wire.rpcs import rpc

# These hide no reader.
_HARMLESS_GAPS = ("archived_runs", "duplicates_sampled", "retired_job_ran")


async def _of_reads(
    queries: Queries, question: UsageSurvey, analysis: Callable[[Reads], dict[str, Any]]
) -> dict[str, Any]:
    def work(view: View) -> dict[str, Any]:
        with reads_of(view, question.days) as reads:
            return {"since": to_datetime(reads.since), "until": to_datetime(view.now), **analysis(reads)}

    summary, fields = await queries.ask(work, question.edges)
    return summary | fields


async def get_heat(queries: Queries, question: HeatQuestion) -> Heat:
    """Ranks assets by their use and that of all they feed, with the copies of a table as one."""
    return Heat(**await _of_reads(queries, question, partial(heat, question=question)))


async def get_cleanup(queries: Queries, question: CleanupQuestion) -> Cleanup:
    """Lists unused assets in an order of deletion, those in doubt, duplicates, and old tables still read."""
    summary, _ = await queries.ask(lambda _: None, question.edges)
    while True:
        horizon = _horizon(summary, question)
        summary = await _of_reads(queries, question, partial(cleanup, question=question, horizon=horizon))
        # An answer's gaps are known only after its work. If the first came meanwhile, its verdicts are void.
        if horizon.gaps or not _horizon(summary, question).gaps:
            return Cleanup(**summary)


def _horizon(summary: dict[str, Any], question: CleanupQuestion) -> Horizon:
    _, _, region = summary["scope"].partition("region:")
    return Horizon(
        [gap for gap in summary["gaps"] if gap.reason not in _HARMLESS_GAPS],
        [each.region for each in summary["regions"] if not each.missing],
        None if question.local else region,
    )


async def list_readers(queries: Queries, question: ReadersQuestion) -> Readers:
    """Lists the readers of an asset under all its names and copies, and tells which have moved away."""
    return Readers(**await _of_reads(queries, question, partial(readers_of, question=question)))


async def list_cycles(queries: Queries, question: CyclesQuestion) -> Cycles:
    """Lists the groups of assets that feed one another, each with a loop that proves it."""
    summary, fields = await queries.ask(partial(cycles, question=question), question.edges)
    return Cycles(**summary, **fields)


OPERATIONS: tuple[Operation[Any], ...] = (
    Operation(rpc(DESCRIPTOR, "GetHeat"), "GET /v1/heat", HeatQuestion, Heat, get_heat),
    Operation(rpc(DESCRIPTOR, "GetCleanup"), "GET /v1/cleanup", CleanupQuestion, Cleanup, get_cleanup),
    Operation(
        rpc(DESCRIPTOR, "ListReaders"), "GET /v1/cleanup/readers", ReadersQuestion, Readers, list_readers
    ),
    Operation(rpc(DESCRIPTOR, "ListCycles"), "GET /v1/cycles", CyclesQuestion, Cycles, list_cycles),
)
