"""Why an asset, a column or an endpoint is late or wrong."""

from collections import Counter
from collections.abc import Container
from typing import Any

import msgspec
import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.changes import changes_between
from lineage_mesh.analysis.changes.naming import named
from lineage_mesh.analysis.changes.ordering import in_order
from lineage_mesh.analysis.incidents import fallout
from lineage_mesh.analysis.incidents.findings import NO_RUNS_NOTE, VALUES_NOTE, finding
from lineage_mesh.analysis.incidents.inquiry import Inquiry
from lineage_mesh.analysis.incidents.pulses import NO_WRITER
from lineage_mesh.analysis.incidents.situation import given_sla, moment, situation
from lineage_mesh.analysis.incidents.suspects import Weight
from lineage_mesh.analysis.incidents.upstream import ENDPOINT
from lineage_mesh.analysis.lookup import find, find_start
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Edge
from lineage_mesh.model.arrays import distinct
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.incidents import (
    BuiltOutput,
    Diagnose,
    DiagnosisCounts,
    KnockOn,
    OtherReader,
)
from lineage_mesh.model.names import ASSET_KINDS
from lineage_mesh.model.times import BEGINNING


def diagnose(view: View, question: Diagnose, stale: Container[str]) -> dict[str, Any]:
    """The fields of `Diagnosis`, but for its summary."""
    found, column = find(view, question.start)
    asset = found.assets[0]
    given = {} if question.sla is None else {asset: given_sla(question.sla)}
    with situation(view, stale, given) as now:
        inquiry = Inquiry(now, question, asset, find_start(view, question.start))
        return {"asset": msgspec.structs.replace(view.ref(asset), column=column), **_fields(inquiry)}


def _fields(inquiry: Inquiry) -> dict[str, Any]:
    now, view, question, log = inquiry.now, inquiry.view, inquiry.question, inquiry.log
    delayed = fallout.knock_ons(now, inquiry.asset, inquiry.ranked)
    chain, shown = now.forecast.chain(inquiry.asset), question.page(delayed)
    stages = now.stages([*chain, *(it.asset for it in shown)])
    per_cause = Counter(it.cause for it in delayed)
    ranks = range(1, len(inquiry.ranked) + 1)
    causes = inquiry.causes(question.page(ranks), per_cause)
    kind = ASSET_KINDS[asset_kinds(view, np.array([inquiry.asset])).item()]
    output_count, outputs = _outputs(inquiry)
    endpoint_count, path = _path(inquiry, is_endpoint=kind == "endpoint")
    counts = DiagnosisCounts(
        causes=len(ranks),
        changes=len(log),
        knock_ons=len(delayed),
        slas_at_risk=sum(it.verdict is not None for it in delayed),
        outputs=output_count,
        other_endpoints=endpoint_count,
    )
    first = next(iter(inquiry.causes(ranks[:1], per_cause)), None)
    is_likely = bool(inquiry.ranked) and inquiry.ranked[0].weight <= Weight.REWIRED
    return {
        "kind": kind,
        "time": moment(view.now),
        "searched_from": moment(inquiry.period.first),
        "searched_to": moment(inquiry.period.last),
        "finding": finding(first, is_likely=is_likely, is_endpoint=kind == "endpoint"),
        "notes": (VALUES_NOTE,) if now.forecast[inquiry.asset].health else (VALUES_NOTE, NO_RUNS_NOTE),
        "state": stages[inquiry.asset].state,
        "landed": stages[inquiry.asset].landed,
        "expected": stages[inquiry.asset].expected,
        "sla": next(iter(now.statuses(inquiry.verdicts)), None),
        "counts": counts,
        "causes": tuple(causes),
        "chain": tuple(stages[each] for each in chain),
        "knock_ons": tuple(
            KnockOn(cause=rank, stage=stages[asset], sla=it and it.state, deadline=it and moment(it.deadline))
            for rank, asset, it in shown
        ),
        "changes": tuple(named(view, log, in_order(view, log, question.offset, question.limit))),
        **outputs,
        **path,
        "next_offset": question.next_offset(max(msgspec.structs.astuple(counts))),
    }


def _outputs(inquiry: Inquiry) -> tuple[int, dict[str, Any]]:
    """Since the cause that was asked for, else the likeliest that changed data, else the date given."""
    now, log = inquiry.now, inquiry.log
    spoiling = (rank for rank, it in enumerate(inquiry.ranked, 1) if it.check or len(it.rows))
    rank = inquiry.question.cause or next(spoiling, None)
    is_late = bool(inquiry.ranked) and inquiry.ranked[0].weight <= Weight.MADE_IT_LATE
    if rank and (inquiry.question.cause or inquiry.period.is_given or not is_late):
        suspect = inquiry.ranked[rank - 1]
        start, time = np.array([suspect.vertex]), suspect.time
        if suspect.check:  # the data was there before it was checked
            time = max((it for it in now.pulses[suspect.asset].times if it <= time), default=time)
        elif len(suspect.rows):
            changes = log.where(suspect.rows)
            # The columns that changed say what the new SQL did. One that has gone has no edges to follow.
            columns = changes.target[~changes.are(ChangeKind.SQL_CHANGED)]
            is_whole = not len(columns) or changes.are(ChangeKind.COLUMN_REMOVED).any()
            start = np.array([suspect.asset << 32]) if is_whole else distinct(columns)
    elif inquiry.period.is_given:
        rank, start, time = None, inquiry.start.vertices, inquiry.period.near
    else:
        return 0, {"outputs": ()}
    built = fallout.built_since(now, start, time)
    page = [(asset, now.pulses[asset].writer) for asset in inquiry.question.page(built)]
    kinds = asset_kinds(inquiry.view, np.array([asset for asset, _ in page], np.int32)).tolist()
    outputs = tuple(
        BuiltOutput(
            asset=inquiry.view.ref(asset),
            kind=ASSET_KINDS[kind],
            job=now.job(writer),
            owners=owners,
            built=moment(now.pulses[asset].landed) if now.pulses[asset].is_batch else None,
        )
        for (asset, writer), kind, owners in zip(page, kinds, now.owners(page), strict=True)
    )
    return len(built), {"outputs": outputs, "outputs_since": moment(time), "outputs_cause": rank}


def _path(inquiry: Inquiry, *, is_endpoint: bool) -> tuple[int, dict[str, Any]]:
    """From where the data starts, through the likeliest cause or the one that was asked for."""
    now, view = inquiry.now, inquiry.view
    upstream, node, route = inquiry.upstream, 0, [inquiry.asset]
    onward: tuple[Edge, ...] = ()
    if inquiry.ranked:
        suspect = inquiry.leading(inquiry.ranked[(inquiry.question.cause or 1) - 1])
        (upstream, node), onward = inquiry.place(suspect), inquiry.path_from(suspect)
        route = list(suspect.route) or upstream.assets_between(node)
    earlier, before = upstream.origin(node)
    shown_as = view.snapshot.shown_as
    assets = shown_as.take([each for each in (*earlier, *route) if each < len(shown_as)])
    [owners] = now.owners([(assets.item(0), NO_WRITER)])
    fields = {"hops": (*before, *onward), "source_owners": owners, "other_endpoints": ()}
    if not is_endpoint:
        return 0, fields
    log = changes_between(view, BEGINNING, view.now, assets)
    log = log.where(~log.is_first)
    latest = log.where(log.time == log.time.max(initial=BEGINNING))
    latest = latest.where(latest.incompatible) if latest.incompatible.any() else latest
    spoiled = assets[len(earlier) :] if inquiry.ranked else assets[:0]
    tables = spoiled[asset_kinds(view, spoiled) != ENDPOINT].tolist() or fallout.tables_read_by(
        now, inquiry.asset
    )
    readers = fallout.Readers(now, tables, assets.tolist())
    page = inquiry.question.page(readers.endpoints)
    told = zip(page, now.owners([(each, NO_WRITER) for each in page]), readers.paths(page), strict=True)
    return len(readers.endpoints), fields | {
        "latest_change": next(iter(named(view, latest, in_order(view, latest, 0, 1))), None),
        "other_endpoints": tuple(
            OtherReader(endpoint=view.ref(each), table=path[0].source, owners=owners, path=path)
            for each, owners, path in told
        ),
    }
