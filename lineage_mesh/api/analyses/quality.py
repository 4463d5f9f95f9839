from typing import Any

from lineage_mesh.analysis.quality import Survey
from lineage_mesh.analysis.quality.scores import REASONS, score
from lineage_mesh.analysis.view import View
from lineage_mesh.api.access.visits import read_scope
from lineage_mesh.api.operations import Operation
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.surveys import lags_of, surveys_of
from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.quality import ENGINES, GetQuality, Quality, engine_number
from lineage_mesh.v1.quality_pb2 import DESCRIPTOR
from lineage_mesh.wire.rpcs import rpc


async def get_quality(queries: Queries, question: GetQuality) -> Quality:
    """Coverage, completeness and accuracy by region and engine, and a page of what lowers them."""
    surveys, lags = surveys_of(queries), lags_of(queries)
    takes_last = question.quick and read_scope() is None
    if takes_last:
        await surveys.refresh(queries)

    def work(view: View) -> dict[str, Any]:
        found = surveys.last if takes_last else surveys.current(lags, view)
        if found is None or found.fold is not view.fold:
            queries.require_store()  # else "not yet" would last as long as the outage, without a cause
            return {"overall": score([]), "by_region": (), "by_engine": (), "findings": (), "total": 0}
        return {
            **_fields(view, found, question),
            "age_seconds": 0.0 if view.is_scoped else surveys.age_seconds,
        }

    summary, fields = await queries.ask(work)
    regions = sorted(each.region for each in summary["regions"])
    if regions and question.region and question.region not in regions and not fields["by_region"]:
        raise NotFoundError(f"this server knows no such region; it has {', '.join(regions)}", field="region")
    return Quality(**summary, **fields)


def _fields(view: View, found: Survey, question: GetQuality) -> dict[str, Any]:
    engine = ENGINES[engine_number(question.engine)] if question.engine else None
    chosen = {
        key: figures
        for key, figures in sorted(found.figures.items())
        if question.region in (None, "", key[0]) and engine in (None, key[1])
    }
    reasons = {REASONS.index(each) for each in question.reasons or REASONS}
    findings = [
        each
        for each in found.findings
        if each.reason in reasons
        and (each.region, ENGINES[each.engine]) in chosen
        and each.expected >= question.expected
    ]
    return {
        "overall": score(chosen.values(), question.region or None, engine),
        "by_region": tuple(
            score((figures for key, figures in chosen.items() if key[0] == region), region, engine)
            for region in dict.fromkeys(region for region, _ in chosen)
        ),
        "by_engine": tuple(score([figures], *key) for key, figures in chosen.items()),
        "findings": tuple(found.gaps(view, list(question.page(findings)))),
        "total": len(findings),
        "next_offset": question.next_offset(len(findings)),
    }


OPERATIONS: tuple[Operation[Any], ...] = (
    Operation(rpc(DESCRIPTOR, "GetQuality"), "GET /v1/quality", GetQuality, Quality, get_quality),
)
