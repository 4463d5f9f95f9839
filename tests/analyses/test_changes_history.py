import random

import networkx as nx
import pytest

from lineage_mesh.analysis.changes import history as module
from lineage_mesh.api.analyses.changes import get_dependents, get_history
from lineage_mesh.model.asset_history import HistoryQuestion
from lineage_mesh.model.dependents import DependentsQuestion
from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from tests.support.changes import derive, diff, told, typed
from tests.support.events import at, dataset, drop, run_event


def history(graph, name, **options):
    return graph.ask(get_history(graph.queries, HistoryQuestion(dataset=name, **options)))


def hit(version):
    return sorted(f"{it.kind} {(it.job or it.asset).name}" for it in version.hit)


@pytest.fixture
def orders(graph):
    schemas = {
        1: ("id int", "note text"),
        2: ("id int", "note text"),
        4: ("id bigint", "note text"),
        6: ("id text",),
    }
    graph.add(*(run_event("load", hour, ["raw"], [typed("orders", *it)]) for hour, it in schemas.items()))
    graph.add(run_event("load", 5, kind="FAIL"), run_event("load", 5.5, ["raw"], ["elsewhere"]))
    graph.add(derive("notes", 1, "mined.words = orders.note"), derive("report", 1, "top.words = mined.words"))
    return graph.add(derive("gone", 1, "old.id = orders.id"), derive("gone", 3, "old.id = other.id"))


def test_versions_have_their_changes_and_those_they_hit_at_the_time(orders):
    orders.add(derive("notes", 7, "mined.words = other.note"), derive("new", 7, "fresh.id = orders.id"))
    third, second, first = history(orders, "orders").versions
    assert [(it.number, it.since, it.until, it.run) for it in (first, second, third)] == [
        (1, at(1), at(4), "load@1"),
        (2, at(4), at(6), "load@4"),
        (3, at(6), None, "load@6"),
    ]
    assert [(it.name, it.type) for it in first.columns] == [("id", "int"), ("note", "text")]
    assert (told(second.changes), second.incompatible) == (["4 column_changed orders.id"], False)
    assert told(third.changes) == ["6 column_removed orders.note", "6 column_changed orders.id"]
    assert hit(third) == ["job notes", "job report", "table mined", "table top"]


def test_runs_are_those_that_wrote_it_or_failed_to(orders):
    runs = history(orders, "orders").runs
    assert [(it.run.id, it.run.state, it.version) for it in runs] == [
        ("load@6", "complete", 3),
        ("load@5", "failed", 2),
        ("load@4", "complete", 2),
        ("load@2", "complete", 1),
        ("load@1", "complete", 1),
    ]
    page = history(orders, "orders", runs_limit=2, runs_offset=1, limit=1, offset=1)
    assert (page.runs, page.runs_total, page.next_runs_offset) == (runs[1:3], 5, 3)
    assert ([it.number for it in page.versions], page.total, page.next_offset) == ([2], 3, 2)


def test_a_period_or_a_column_narrows_it(orders):
    period = history(orders, "orders", since=at(4.5), as_of=at(5.7))
    assert ([it.number for it in period.versions], [it.run.id for it in period.runs]) == ([2], ["load@5"])
    assert [it.number for it in history(orders, "orders", column="NOTE").versions] == [3, 1]
    assert history(orders, "orders", column="id").versions[0].hit_total == 0
    with pytest.raises(NotFoundError):
        history(orders, "orders", column="nothing")


def test_a_drop_is_the_last_version_and_a_page_ends_after_a_great_hit(orders, monkeypatch):
    monkeypatch.setattr(module, "_HIT_IN_A_PAGE", 3)
    answer = history(orders.add(drop("orders", 8)), "orders")
    [last] = answer.versions
    assert (told(last.changes), last.columns, last.hit_total) == (["8 asset_dropped orders"], (), 4)
    assert (answer.total, answer.next_offset) == (4, 1)


def test_a_column_that_came_and_went_has_a_history_and_a_misspelt_one_has_none(graph):
    schemas = {1: ("x int", "y int"), 2: ("x int", "y int", "z int"), 3: ("x int",)}
    graph.add(*(run_event("j", hour, [], [typed("t", *it)]) for hour, it in schemas.items()))
    steps = ["2 column_added t.z", "3 column_removed t.z"]
    assert told(it.changes[0] for it in history(graph, "t", column="z").versions[::-1]) == steps
    found = diff(graph, 0, dataset="t", column="z", every_step=True)
    assert (told(found.changes), found.gaps) == (steps, ())
    with pytest.raises(NotFoundError, match="no known column 'zz'"):
        diff(graph, 0, dataset="t", column="zz")
    with pytest.raises(InvalidInputError, match="as_of: must not be before since"):
        history(graph, "t", since=at(2), as_of=at(1))


@pytest.mark.parametrize("seed", range(3))
def test_dependents_agree_with_networkx(graph, seed):
    chance, regions, reference = random.Random(seed), ["eu", "us", "apac"], nx.DiGraph()
    homes = {f"t{number}": regions[number % 3] for number in range(30)}
    places = ", ".join(f"{{namespace: 'mysql://{it}:3306', home: {it}}}" for it in regions)
    graph.catalog(f"namespaces: [{places}]", 0)
    reference.add_nodes_from(homes)
    for target in chance.sample(sorted(homes), 20):
        source = chance.choice(sorted(homes.keys() - {target}))
        reference.add_edges_from([(source, f"make {target}"), (f"make {target}", target)])
        ends = [[dataset(name, f"mysql://{homes[name]}:3306")] for name in (source, target)]
        runs_in = chance.choice(regions)
        reference.nodes[f"make {target}"]["region"] = runs_in
        graph.add(run_event(f"make {target}", 1, *ends), region=runs_in)
    nx.set_node_attributes(reference, homes, "region")
    for region in regions:
        reached = {it for name in homes if homes[name] == region for it in nx.descendants(reference, name)}
        found = graph.ask(get_dependents(graph.queries, DependentsQuestion(region=region))).affected
        outside = sorted(it for it in reached if reference.nodes[it]["region"] != region)
        assert sorted((it.job or it.asset).name for it in found) == outside
        assert {it.path[0].source.region for it in found} == {region}
        for other in set(regions) - {region}:
            question = DependentsQuestion(region=region, in_region=(other,))
            there = graph.ask(get_dependents(graph.queries, question)).affected
            assert list(there) == [it for it in found if it.region == other]
    for other, error in (("eu", InvalidInputError), ("mars", NotFoundError)):
        with pytest.raises(error, match="in_region"):
            graph.ask(get_dependents(graph.queries, DependentsQuestion(region="eu", in_region=(other,))))
    with pytest.raises(NotFoundError, match="there are some in apac, eu, us"):
        graph.ask(get_dependents(graph.queries, DependentsQuestion(region="mars")))
