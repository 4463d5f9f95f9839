"""What else a cause has hit: what waits for it, what was built from it, and which endpoints read it."""

import heapq
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.asset_graph import EdgeKind, job_numbers
from lineage_mesh.analysis.incidents.forecast import Health, flagged
from lineage_mesh.analysis.incidents.situation import Situation
from lineage_mesh.analysis.incidents.suspects import Suspect, Weight
from lineage_mesh.analysis.incidents.upstream import ENDPOINT
from lineage_mesh.analysis.incidents.verdicts import Verdict
from lineage_mesh.analysis.ordering import reached_from
from lineage_mesh.analysis.proofs import Proofs
from lineage_mesh.analysis.run_history import PastRun
from lineage_mesh.analysis.trail import Edges, Reach
from lineage_mesh.analysis.walk import Walk, is_column
from lineage_mesh.model.answers import Edge
from lineage_mesh.model.arrays import Ints, occurring
from lineage_mesh.model.edges import ASSET, asset_of, vertex
from lineage_mesh.model.incidents import CauseKind, SlaState
from lineage_mesh.model.requests import Direction, Level
from lineage_mesh.model.rhythm import LANDINGS


class Delayed(NamedTuple):
    cause: int  # a rank
    asset: int
    verdict: Verdict | None  # of an SLA that is not met


def knock_ons(now: Situation, start: int, ranked: Sequence[Suspect]) -> list[Delayed]:
    """The other assets that would raise an alert, each under the likeliest cause that holds it up."""
    forecast, ranks = now.forecast, _heads(now, ranked)
    if not ranks:
        return []
    graph, heads = (
        forecast.graph,
        {it.asset for it in ranked if it.kind != CauseKind.FAILED_CHECK} & set(ranks),
    )
    below = reached_from(flagged(graph.size, np.array(list(ranks))), graph.source, graph.target) >= 0
    forecast.cover(np.flatnonzero(below))
    verdicts = now.verdicts(asset for asset in now.slas if below[asset] and asset != start)
    found = []
    for asset, outlook in forecast.items():  # inputs come first
        if not below[asset]:
            continue
        pulse, verdict = now.pulses[asset], verdicts.get(asset)
        if verdict and verdict.state not in (SlaState.AT_RISK, SlaState.MISSED):
            verdict = None
        is_behind = forecast.is_behind(asset)
        follows = verdict or is_behind or pulse.late_by or not pulse.is_batch
        causes = [
            ranks[each]
            for each in (asset, *(outlook.held_by or ([forecast.via(asset)] if follows else [])))
            if each in ranks
        ]
        if not causes or (outlook.root == asset and asset not in ranks):
            continue
        ranks[asset] = min(causes)
        has_stopped = pulse.run is not None and outlook.health >= Health.WAITING
        is_alerting = (is_behind and outlook.due < now.view.now) or has_stopped or pulse.late_by
        if asset != start and (verdict or (is_alerting and asset not in heads)):
            found.append(Delayed(ranks[asset], asset, verdict))
    name = now.view.fold.assets.shown
    return sorted(
        found, key=lambda it: (it.cause, not it.verdict, it.verdict and it.verdict.urgency, name(it.asset))
    )


def _heads(now: Situation, ranked: Sequence[Suspect]) -> dict[int, int]:
    """By asset from which a delay spreads, the rank of its cause."""
    ranks: dict[int, int] = {}
    of_runs: dict[PastRun | None, int] = {}
    for rank, each in enumerate(ranked, 1):
        if each.weight == Weight.STOPS_THE_CHAIN:
            ranks.setdefault(now.forecast[each.route[-1]].root, rank)
        elif each.kind in (CauseKind.FAILED_RUN, CauseKind.LATE_RUN) and each.weight != Weight.OVER:
            ranks.setdefault(each.asset, rank)
            of_runs.setdefault(each.run, rank)
    # A run may have been meant to write other tables too.
    jobs = job_numbers(now.view).take(np.array([run.writer for run in of_runs if run], np.int32))
    siblings = np.unique(now.graph.target[np.isin(now.graph.job, jobs)])
    now.pulses.load(siblings)
    for asset in siblings.tolist():
        if (run := now.pulses[asset].run) and run in of_runs:
            ranks.setdefault(asset, of_runs[run])
    return ranks


def built_since(now: Situation, start: Ints, time: int) -> list[int]:
    """The assets that data in these vertices at a time has reached since, in that order."""
    view, graph, pulses = now.view, now.graph, now.pulses
    level = Level.COLUMN if is_column(start).all() else Level.TABLE
    start = start if level == Level.COLUMN else vertex(asset_of(start), ASSET)
    reach = Walk(view, Direction.DOWNSTREAM, level, keep_edges=False).run(start, None)
    assets = occurring(asset_of(reach.vertex), graph.size)
    pulses.load(assets)
    inside = flagged(graph.size, assets)
    graph = graph.where(inside.take(graph.source) & inside.take(graph.target))
    targets, offsets = graph.target.take(graph.out_of.edges).tolist(), graph.out_of.offsets.tolist()
    reached: dict[int, tuple[int, int]] = {}  # when, and in how many steps
    queue = sorted((time, 0, asset) for asset in set(asset_of(start).tolist()))
    seen = {asset for *_, asset in queue}
    while queue:
        time, steps, asset = heapq.heappop(queue)
        reached[asset] = time, steps
        for target in targets[offsets[asset] : offsets[asset + 1]]:
            if target in seen:
                continue
            seen.add(target)
            pulse = pulses[target]
            first = bisect_left(pulse.times, time)
            # Where the landings that are known all came later, an earlier one may have too.
            if not pulse.is_batch or (first == 0 and len(pulse.times) >= LANDINGS):
                heapq.heappush(queue, (time, steps + 1, target))
            elif first < len(pulse.times):
                heapq.heappush(queue, (pulse.times[first], steps + 1, target))
    name = view.fold.assets.shown
    built = (
        it for it, (since, _) in reached.items() if not pulses[it].is_batch or pulses[it].landed >= since
    )
    return sorted(built, key=lambda asset: (reached[asset], name(asset)))


class Readers:
    """The endpoints that read tables, and their callers. Nothing else of their services counts."""

    def __init__(self, now: Situation, tables: Sequence[int], known: Sequence[int]) -> None:
        view, graph = now.view, now.graph
        is_endpoint = asset_kinds(view, np.arange(graph.size)) == ENDPOINT
        starts = flagged(graph.size, np.array(tables, np.int32))
        is_read = starts.take(graph.source) | (graph.kind == EdgeKind.RESPONSE)
        graph = graph.where(is_endpoint.take(graph.target) & is_read)
        assets = np.flatnonzero(reached_from(starts, graph.source, graph.target) >= 0)
        graph = graph.where(np.isin(graph.source, assets))
        ends = (assets.searchsorted(each).astype(np.int32) for each in (graph.source, graph.target))
        edges = Edges(next(ends), next(ends), graph.label, graph.binding, np.zeros(len(graph.label), np.int8))
        self._assets = assets
        self._proofs = Proofs(
            view, Reach(vertex(assets, ASSET), (~starts.take(assets)).astype(np.int16), edges)
        )
        self.endpoints = sorted(set(assets.tolist()) - {*tables, *known}, key=view.fold.assets.shown)

    def paths(self, endpoints: Sequence[int]) -> list[tuple[Edge, ...]]:
        return self._proofs.paths(self._assets.searchsorted(endpoints).tolist())


def tables_read_by(now: Situation, endpoint: int) -> list[int]:
    """The stored assets that it reads, itself or through the endpoints that it calls."""
    graph = now.graph
    answers = graph.where(graph.kind == EdgeKind.RESPONSE)
    called = reached_from(flagged(graph.size, np.array([endpoint])), answers.target, answers.source) >= 0
    sources = np.unique(graph.source[called.take(graph.target)])
    tables: list[int] = sources[asset_kinds(now.view, sources) != ENDPOINT].tolist()
    return tables
