"""A diff is the difference of two graphs, which networkx works out from the listed edges."""

import random
from collections import Counter
from itertools import pairwise

import networkx as nx
import pytest

from tests.support.changes import HOURS, TABLES, diff, random_events, subject
from tests.support.events import at, drop, rename
from tests.support.graphs import Graph, short


def graph_at(graph, level, hour):
    edges = graph.edges(level, as_of=hour)
    return nx.MultiDiGraph([(short(it.source), short(it.target), it.job.name) for it in edges])


def differences(before, after):
    old, new = set(before.edges), set(after.edges)
    return {("edge_removed", *edge) for edge in old - new} | {("edge_added", *edge) for edge in new - old}


def edges_of(answer):
    found = [(it.kind, *subject(it).split(" > "), it.edge.job.name) for it in answer.changes if it.edge]
    assert answer.total == len(answer.changes)
    assert Counter(it.kind for it in answer.changes) == answer.counts
    return found


@pytest.mark.parametrize("level", ["table", "column"])
@pytest.mark.parametrize("seed", range(3))
def test_diffs_agree_with_networkx(tmp_path, seed, level):
    chance = random.Random(seed)
    with Graph(tmp_path) as graph:
        graph.add(*random_events(chance))
        graphs = {hour: graph_at(graph, level, hour) for hour in HOURS}
        steps = [
            (at(later), *change)
            for earlier, later in pairwise(HOURS)
            for change in differences(graphs[earlier], graphs[later])
        ]
        whole = diff(graph, 0, every_step=True, level=level)
        times = [it.time for it in whole.changes]
        assert times == sorted(times)
        assert sorted((time, *it) for time, it in zip(times, edges_of(whole), strict=True)) == sorted(steps)
        pages = [
            diff(graph, 0, every_step=True, level=level, limit=37, offset=it)
            for it in range(0, len(steps), 37)
        ]
        assert tuple(change for page in pages for change in page.changes) == whole.changes

        for _ in range(6):
            since, until = sorted(chance.sample(HOURS, 2))
            ends = graphs[since], graphs[until]
            expected = differences(*ends)
            answer = diff(graph, since, until, level=level)
            assert sorted(edges_of(answer)) == sorted(expected)
            assert {(it.time, *edge) for it, edge in zip(answer.changes, edges_of(answer), strict=True)} <= {
                *steps
            }

            start = chance.choice(sorted(ends[1]))
            name = {"column_fqn" if level == "column" else "dataset": start}
            for direction, reach, near in (("upstream", nx.ancestors, 2), ("downstream", nx.descendants, 1)):
                before, after = ({start} | (reach(it, start) if start in it else set()) for it in ends)
                answer = diff(graph, since, until, level=level, direction=direction, **name)
                assert sorted(edges_of(answer)) == sorted(it for it in expected if it[near] in before | after)
                before, after = ({each.partition(".")[0] for each in it} for it in (before, after))
                assert [it.name for it in answer.entered] == sorted(after - before)
                assert [it.name for it in answer.left] == sorted(before - after)


@pytest.mark.parametrize("seed", range(4))
def test_drops_renames_and_silent_runs_agree_too(tmp_path, seed):
    chance = random.Random(seed)
    events = random_events(chance)
    for event in chance.sample(events, 8):
        event["outputs"][0]["facets"].clear()
    events += [drop(chance.choice(TABLES), hour + 20) for hour in chance.sample(HOURS, 4)]
    events += [rename(*chance.sample(TABLES, 2), hour + 30) for hour in chance.sample(HOURS, 2)]
    with Graph(tmp_path) as graph:
        graph.add(*events)
        for level in ("table", "column"):
            graphs = {hour + 40: graph_at(graph, level, hour + 40) for hour in HOURS}
            for _ in range(10):
                since, until = sorted(chance.sample(sorted(graphs), 2))
                found = edges_of(diff(graph, since, until, level=level))
                spelled = [it for it in found if level == "table" or "." in it[1]]
                assert sorted(spelled) == sorted(differences(graphs[since], graphs[until]))
