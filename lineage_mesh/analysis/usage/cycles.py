"""Groups of assets that feed one another, and which of them are meant to."""

from collections import Counter, deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from lineage_mesh.analysis.asset_graph import NO_JOB, EdgeKind, asset_graph, job_ref, one_for_copies
from lineage_mesh.analysis.ordering import Adjacency, strong_groups
from lineage_mesh.analysis.usage.naming import among, flagged, kinds_of_all, name_ranks, surveyed
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import JobRef
from lineage_mesh.model.arrays import Flags, Ints, distinct, renumber
from lineage_mesh.model.usage import CycleGroup, CycleKind, CyclesQuestion, LoopStep

_KINDS = tuple(CycleKind)
_CYCLE, _SERVICE, _REPLICATION, _INCREMENTAL = range(len(_KINDS))


class _Groups(NamedTuple):
    """By edge within a group. Its ends are nodes, of which an endpoint has two."""

    group: Ints
    kind: Ints
    edge: Ints
    source: Ints
    target: Ints
    is_telling: Flags  # a loop through it shows the group's kind


class _Cycles:
    def __init__(self, view: View) -> None:
        self._view = view
        self.graph = graph = asset_graph(view)
        self._is_endpoint = among(kinds_of_all(view), "endpoint", "external")
        self._has_endpoint = self._is_endpoint.take(graph.source) | self._is_endpoint.take(graph.target)
        parts = [self._of_jobs(), self._of_services(), self._self_loops()]
        found = _Groups(*map(np.concatenate, zip(*parts, strict=True)))
        numbers = np.concatenate([part.group * len(parts) + index for index, part in enumerate(parts)])
        used, numbers = np.unique(numbers, return_inverse=True)
        self.found, self.count = found._replace(group=numbers), len(used)
        self._rows = Adjacency(self.count, numbers)
        # In a group every asset is the source of some edge.
        members = distinct(numbers.astype(np.int64) << 32 | graph.source.take(found.edge))
        self.member_group, self.member = members >> 32, members & 0xFFFFFFFF
        self._names = name_ranks(view, distinct(self.member))

    def in_order(self) -> tuple[Ints, Ints]:
        """The groups, and their kinds."""
        kinds, names = np.zeros(self.count, np.int64), np.full(self.count, self.graph.size)
        kinds[self.found.group] = self.found.kind
        np.minimum.at(names, self.member_group, self._names.take(self.member))
        order = np.lexsort((names, -np.bincount(self.member_group, minlength=self.count), kinds))
        return order, kinds.take(order)

    def entry(self, group: int, listed: int, preferred: Flags) -> CycleGroup:
        view, graph, rows = self._view, self.graph, self._rows.of(group)
        view.check_cancelled()
        edges = self.found.edge.take(rows)
        assets = distinct(graph.source.take(edges))
        jobs = [view.fold.writers.key(job) for job in set(graph.job.take(edges).tolist()) - {NO_JOB}]
        places = distinct(view.fold.assets.shown_place.values.take(assets)).tolist()
        return CycleGroup(
            kind=_KINDS[self.found.kind[rows[0]]],
            loop=tuple(map(self._step, self._loop(rows, preferred))),
            assets=tuple(map(view.ref, assets.take(self._names.take(assets).argsort()[:listed]).tolist())),
            asset_count=len(assets),
            jobs=tuple(JobRef(*job) for job in sorted(jobs, key=lambda job: (job[2], job))[:listed]),
            job_count=len(jobs),
            regions=tuple(sorted({view.fold.places[place][0] for place in places})),
        )

    def _of_jobs(self) -> _Groups:
        graph, onto = self.graph, one_for_copies(self._view)
        edges = np.flatnonzero(~self._has_endpoint & (graph.source != graph.target))
        group, edges, source, target = _within_groups(edges, graph.source[edges], graph.target[edges])
        leaves = onto.take(source) != onto.take(target)
        jobs, one_job = graph.job.take(edges), np.zeros(group.max(initial=0) + 1, np.int32)
        one_job[group] = jobs
        has_several = _any_in_group(group, (jobs != one_job.take(group)) | (jobs == NO_JOB))
        is_real = _any_in_group(group, leaves)
        kind = np.where(is_real, np.where(has_several, _CYCLE, _INCREMENTAL), _REPLICATION)
        return _Groups(group, kind, edges, source, target, leaves | ~is_real)

    def _of_services(self) -> _Groups:
        """As in a walk, what has gone down a request comes back up only through a stored asset.

        So an endpoint's second node stands for what it was sent, and no response leaves it.
        """
        graph, is_endpoint = self.graph, self._is_endpoint
        edges = np.flatnonzero(graph.source != graph.target) if self._has_endpoint.any() else np.arange(0)
        sent_on = edges[is_endpoint.take(graph.source[edges]) & (graph.kind[edges] != EdgeKind.RESPONSE)]
        source = np.concatenate([graph.source[edges], graph.source[sent_on] + graph.size])
        edges = np.concatenate([edges, sent_on])
        target = graph.target[edges] + graph.size * (graph.kind[edges] == EdgeKind.REQUEST)
        group, edges, source, target = _within_groups(edges, source, target)
        is_read = ~is_endpoint.take(graph.source[edges]) & is_endpoint.take(graph.target[edges])
        found = _Groups(group, np.full(len(edges), _SERVICE), edges, source, target, is_read)
        kept = _any_in_group(group, is_read)
        return _Groups(*(each[kept] for each in found))

    def _self_loops(self) -> _Groups:
        edges = np.flatnonzero((self.graph.source == self.graph.target) & ~self._has_endpoint)
        assets = self.graph.source.take(edges)
        return _Groups(
            assets, np.full(len(edges), _INCREMENTAL), edges, assets, assets, np.ones(len(edges), bool)
        )

    def _loop(self, rows: Ints, preferred: Flags) -> Iterator[int]:
        """The edges of a shortest loop through one telling edge. Names break ties."""
        found, graph, names = self.found, self.graph, self._names
        edges = found.edge.take(rows)
        jobs = distinct(graph.job.take(edges))
        keys = [self._view.fold.writers.key(job) if job != NO_JOB else () for job in jobs.tolist()]
        job_ranks = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        by_job = job_ranks.take(jobs.searchsorted(graph.job.take(edges)))
        sources, targets = graph.source.take(edges), graph.target.take(edges)
        order = (by_job, names.take(targets), names.take(sources), ~preferred.take(sources))
        rows = rows.take(np.lexsort((*order, ~found.is_telling.take(rows))))
        steps = list(
            zip(*(each.take(rows).tolist() for each in (found.source, found.target, found.edge)), strict=True)
        )
        onward: dict[int, list[tuple[int, int, int]]] = {}
        for step in steps:
            onward.setdefault(step[0], []).append(step)
        start, second, _ = steps[0]
        reached_by, queue = {second: steps[0]}, deque([second])
        while start not in reached_by:
            for step in onward[queue.popleft()]:
                if reached_by.setdefault(step[1], step) is step:
                    queue.append(step[1])
        loop = [reached_by[start]]
        while loop[-1][0] != start:
            loop.append(reached_by[loop[-1][0]])
        return (edge for _, _, edge in reversed(loop))

    def _step(self, edge: int) -> LoopStep:
        view, graph = self._view, self.graph
        return LoopStep(
            source=view.ref(graph.source.item(edge)),
            target=view.ref(graph.target.item(edge)),
            kind=EdgeKind(graph.kind[edge]).name.lower(),
            job=job_ref(view, graph.job.item(edge)),
            stale=graph.binding.item(edge) < len(view.in_force) and view.stale(graph.binding[[edge]]).item(),
        )


def cycles(view: View, question: CyclesQuestion) -> dict[str, Any]:
    found = _Cycles(view)
    wanted = surveyed(view, question, found.graph.exists)
    groups, kinds = found.in_order()
    kept = flagged(found.count, found.member_group[wanted.take(found.member)]).take(groups)
    counts = Counter(kinds[kept].tolist())
    if question.kind:
        kept &= kinds == _KINDS.index(question.kind)
    listed = groups[kept].tolist()
    return {
        "groups": tuple(found.entry(group, question.listed, wanted) for group in question.page(listed)),
        "counts": {str(kind): counts[number] for number, kind in enumerate(_KINDS)},
        "total": len(listed),
        "next_offset": question.next_offset(len(listed)),
    }


def _within_groups(edges: Ints, source: Ints, target: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The edges that lie on some loop: their groups, themselves, and their ends."""
    ends = np.concatenate([source, target])
    nodes, numbers = renumber(ends, ends.max(initial=0) + 1)
    near, far = np.split(numbers.astype(np.int32), 2)
    groups = strong_groups(len(nodes), near, far)
    kept = groups.take(near) == groups.take(far)
    return groups.take(near[kept]), edges[kept], source[kept], target[kept]


def _any_in_group(group: Ints, flags: Flags) -> Flags:
    return np.bincount(group, flags).take(group) > 0
