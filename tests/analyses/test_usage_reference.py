"""heat, cleanup and cycles against networkx, on random jobs in three regions."""

import math
import random
from itertools import combinations, pairwise

import networkx as nx
import pytest

from lineage_mesh.analysis.usage import activity
from tests.support.events import at, dataset, dataset_event
from tests.support.graphs import Graph
from tests.support.usage import ago, cleanup, cycles, heat, ran, watched

STORE = "snowflake://acme"
REGIONS = ("eu", "us", "apac")
ALL = {"limit": 1000, "listed": 1000}


class World:
    """Jobs have one output, or none if they only read. An idle one last ran before the period."""

    def __init__(self, graph, seed):
        chance = random.Random(seed)
        self.graph, self.tables = watched(graph, *REGIONS), [f"t{number:02}" for number in range(30)]
        self.columns = {it: chance.sample("abcdef", chance.choice([4, 5, 6])) for it in self.tables}
        graph.add(
            *(dataset_event(ago(300), dataset(it, STORE, schema=self.columns[it])) for it in self.tables)
        )
        self.jobs, events = {}, {region: [] for region in REGIONS}
        for number in range(chance.randrange(15, 45)):
            inputs = chance.sample(self.tables[: chance.choice([4, 30, 30])], chance.choice([1, 1, 2, 3]))
            outputs = chance.sample(self.tables, chance.random() > 0.1)
            runs = chance.choice([0, 1, 2, 7])
            self.jobs[f"job{number}"] = inputs, outputs, runs
            named = ([dataset(it, STORE) for it in side] for side in (inputs, outputs))
            days = [200, *range(1, runs + 1)]
            events[chance.choice(REGIONS)] += ran(f"job{number}", days, *named)
        for region, own in events.items():
            graph.add(*own, region=region)

    def edges(self, *, idle):
        found = nx.MultiDiGraph()
        found.add_nodes_from(self.tables)
        for job, (inputs, outputs, runs) in self.jobs.items():
            if runs or idle:
                found.add_edges_from((a, b, job, {"runs": runs}) for a in inputs for b in outputs)
        return found

    def queried(self):
        return [
            (it, runs)
            for inputs, outputs, runs in self.jobs.values()
            for it in inputs
            if runs and not outputs
        ]


@pytest.fixture(scope="module", params=range(10))
def world(request, tmp_path_factory):
    with Graph(tmp_path_factory.mktemp("world")) as graph:
        yield World(graph, request.param)


def test_heat_is_pagerank_against_the_flow(world):
    given = dict.fromkeys(world.tables, 0.0)
    for table, runs in world.queried():
        given[table] += math.log2(1 + runs)
    backwards = nx.MultiDiGraph()
    backwards.add_nodes_from([*world.tables, "lost"])
    for source, target, runs in world.edges(idle=True).edges(data="runs"):
        if source != target:
            given[source] += (weight := math.log2(1 + runs) or 0.1)
            backwards.add_edge(target, source, weight=weight)
    for table in world.tables:
        backwards.add_edge(table, "lost", weight=max(0, 1 - backwards.out_degree(table, "weight")))
    ranks = dict(given, lost=0)
    matrix = nx.google_matrix(backwards, 0.85, ranks, list(ranks))
    shares = [1 / len(ranks)] * len(ranks)
    for _ in range(300):
        shares = shares @ matrix

    answer = {it.asset.name: it for it in heat(world.graph, namespace=STORE, **ALL).assets}
    scale = sum(it.score for it in answer.values()) / shares[:-1].sum()
    expected = dict(zip(world.tables, shares[:-1] * scale, strict=True))
    assert {name: it.score for name, it in answer.items()} == pytest.approx(expected, abs=1e-3)
    assert list(answer) == sorted(answer, key=lambda name: (-answer[name].score, name))
    for name, entry in answer.items():
        assert sum(it.points for it in entry.consumers) == pytest.approx(entry.score, abs=1e-2)
        depths = nx.shortest_path_length(backwards, name)
        assert {it.asset.name: it.depth for it in entry.unprotected} | {name: 0} == {
            table: depth for table, depth in depths.items() if table != "lost"
        }


def test_unused_is_what_reaches_no_reader(world):
    active, read = world.edges(idle=False), {table for table, _ in world.queried()}
    unused = set(world.tables) - read.union(*(nx.ancestors(active, table) for table in read))
    groups = nx.condensation(nx.DiGraph(world.edges(idle=True).subgraph(unused)).reverse())
    steps = {
        table: step
        for step, layer in enumerate(nx.topological_generations(groups), 1)
        for group in layer
        for table in groups.nodes[group]["members"]
    }
    answer = cleanup(world.graph, **ALL)
    assert ({it.asset.name: it.step for it in answer.unused}, answer.cannot_tell) == (steps, ())
    assert [it.step for it in answer.unused] == sorted(steps.values())
    for entry in answer.unused:
        assert {it.name for it in entry.feeds} == set(active[entry.asset.name]) - {entry.asset.name}


def test_both_ways_of_reading_sightings_agree(world, monkeypatch):
    answers = []
    for events_for_each_job in (0, 1000):
        monkeypatch.setattr(activity, "_SKIPPING_PAYS", events_for_each_job)
        answers.append(cleanup(world.graph, as_of=at(ago(3)), **ALL))
    assert answers[0] == answers[1]


def test_duplicates_are_those_that_all_pairs_would_give(world):
    edges, expected = world.edges(idle=True), set()
    for a, b in combinations(world.tables, 2):
        left, right = (set(edges.predecessors(it)) - {it} for it in (a, b))
        fewer, more = sorted((left, right), key=len)
        are_siblings = fewer and (fewer == more or (fewer < more and 2 <= len(fewer) == len(more) - 1))
        columns, others = set(world.columns[a]), set(world.columns[b])
        if len(columns & others) >= 0.6 * len(columns | others) and (
            are_siblings or left == {b} or right == {a}
        ):
            expected.add(frozenset((a, b)))
    found = cleanup(world.graph, only="duplicates", similarity=0.6, **ALL).duplicates
    assert {frozenset((it.first.asset.name, it.second.asset.name)) for it in found} == expected


def test_cycles_are_the_strong_groups_and_self_loops(world):
    edges, answer = world.edges(idle=True), cycles(world.graph, **ALL)
    expected = [it for it in nx.strongly_connected_components(edges) if len(it) > 1]
    expected += [{table} for table in nx.nodes_with_selfloops(edges)]
    assert sorted([it.name for it in group.assets] for group in answer.groups) == sorted(
        map(sorted, expected)
    )
    for group in answer.groups:
        members = [it.name for it in group.assets]
        inner = {job for a, b, job in edges.subgraph(members).edges if a != b or len(members) == 1}
        assert ({it.name for it in group.jobs}, group.kind) == (
            inner,
            "cycle" if members[1:] else "incremental",
        )
        assert all(edges.has_edge(it.source.name, it.target.name, it.job.name) for it in group.loop)
        assert all(a.target == b.source for a, b in pairwise([*group.loop, group.loop[0]]))
        first = group.loop[0]
        assert len(group.loop) == 1 + nx.shortest_path_length(edges, first.target.name, first.source.name)
