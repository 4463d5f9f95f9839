"""Corrected edges and retired jobs, in walks and in history."""

import random

import networkx as nx
import pytest

from lineage_mesh.model.answers import Gap
from lineage_mesh.model.errors import InvalidInputError, NotFoundError
from lineage_mesh.model.facts import AnnotationEntry, decode, encode
from lineage_mesh.store.journal import AGGREGATOR
from tests.support.events import DB, HIVE, STREAMING, at, copy, dataset, job_event, run_event
from tests.support.graphs import Graph, pairs, short


def edge(kind, source, target, **more):
    return {"kind": f"{kind}_edge", "source": source, "asset": target, **more}


@pytest.fixture
def graph(tmp_path):
    with Graph(tmp_path / "graph") as opened:
        yield opened.add(copy("load", 1, "a", "b", "x", "y"), copy("send", 1, "b", "c", "x"))


def test_an_added_column_edge_is_walked_from_its_time_until_it_is_undone(graph):
    [change] = graph.annotate(edge("add", "a.y", "c.x"), hours=2).changes
    graph.add(copy("send", 3, "b", "c", "x"))
    graph.restart()
    assert graph.tables() == ["a > b", "a > c", "b > c"]
    answer = graph.down("a", "y")
    assert (pairs(answer.edges), answer.complete) == (["a.y > b.y", "a.y > c.x"], True)
    [added] = [it for it in graph.up("c", "x").edges if it.reported_by == "operator"]
    assert (added.job, added.run, added.valid_from, added.stale) == (None, change.id, at(2), False)
    assert graph.tables(as_of=1.5) == ["a > b", "b > c"]
    graph.annotate(undo=[change.id])
    assert graph.tables() == ["a > b", "b > c"]
    assert "a.y > c.x" in graph.columns(as_of=4)


def test_an_added_table_edge_may_bring_an_asset_in_and_says_nothing_of_columns(graph):
    sheet = {"name": "Sheet", "namespace": "dashboard://bi", "region": "us"}
    [change] = graph.annotate(edge("add", "c", sheet)).changes
    assert pairs(graph.up("Sheet", depth=1).edges) == ["c > Sheet"]
    answer = graph.down("a", "x")
    assert [(short(it), it.possible) for it in answer.nodes if it.region == "us"] == [("Sheet", True)]
    assert graph.asset("c").last_seen == at(1)
    graph.annotate(undo=[change.id])
    with pytest.raises(NotFoundError):
        graph.up("Sheet")
    with pytest.raises(InvalidInputError, match="needs a column"):
        graph.annotate(edge("add", "a", "c.x"))


def test_a_removed_edge_stays_away_whatever_runs_say(graph):
    graph.annotate(edge("remove", "a.x", "b.x"), hours=2)
    graph.add(copy("load", 3, "a", "b", "x", "y", "z"))
    assert graph.columns() == ["a.y > b.y", "a.z > b.z", "b.x > c.x"]
    assert not graph.down("a", "x").edges
    assert "a.x > b.x" in graph.columns(as_of=1.5)
    graph.annotate(edge("remove", "a", "b"), edge("add", "a.y", "b.x"), hours=4)
    assert graph.columns() == ["a.y > b.x", "b.x > c.x"]


def test_a_removal_may_be_for_one_job_and_follows_an_alias(graph):
    graph.add(run_event("other", 1, [dataset("dw.a", HIVE)], ["b"]))
    graph.annotate(edge("remove", "a", "b", job="other"))
    assert graph.tables() == ["a > b", "b > c", "dw.a > b"]
    same = [{"region": "eu", "namespace": ns, "name": name} for ns, name in ((DB, "a"), (HIVE, "dw.a"))]
    graph.catalog(f"same: [{same}]", 0)
    assert [it.job.name for it in graph.up("b").edges] == ["load"]


def test_a_removal_that_would_do_nothing_is_remarked_on(graph):
    real = [edge("remove", *ends) for ends in (("a", "b"), ("a.x", "b"), ("a", "b.y"), ("a.y", "b.y"))]
    idle = [edge("remove", "b", "a"), edge("remove", "a.x", "b.y"), edge("remove", "a", "b", job="send")]
    assert graph.annotate(*real, dry_run=True).remarks == 0
    assert graph.annotate(*idle, dry_run=True).remarks == 3


def test_a_retired_job_stays_so_and_answers_say_if_it_runs_again(graph):
    graph.annotate({"kind": "retire", "job": "send"}, hours=2)
    assert (graph.tables(), graph.tables(as_of=1.5)) == (["a > b"], ["a > b", "b > c"])
    assert graph.down("a").complete
    assert not graph.asset("b").readers
    graph.add(copy("send", 3, "b", "c", "x"))
    answer = graph.down("a", "x")
    assert pairs(answer.edges) == ["a.x > b.x"]
    assert answer.gaps == (Gap("retired_job_ran", "send (eu, jobs)"),)
    assert graph.up("b").complete


def test_only_idle_jobs_are_retired_in_bulk(graph):
    graph.add(copy("send", 24 * 365 * 100, "b", "c", "x"))
    tried = graph.annotate({"kind": "retire", "job": "*", "idle": "1h"}, dry_run=True)
    assert [it.annotation.job.name for it in tried.changes] == ["load"]
    assert graph.tables() == ["a > b", "b > c"]


def test_what_needs_no_runs_is_not_idle(graph):
    view = dataset("view", datasetType={"datasetType": "VIEW"})
    graph.add(run_event("create", 1, ["c"], [view]), job_event("declared", 1, ["c"], []))
    for job in ("streams", "stopped"):
        graph.add(run_event(job, 1, ["c"], kind="START", run=job, jobType=STREAMING))
    graph.add(run_event("stopped", 2, kind="ABORT", run="stopped", jobType=STREAMING))
    tried = graph.annotate({"kind": "retire", "job": "*", "idle": "1h"}, dry_run=True)
    assert {it.annotation.job.name for it in tried.changes} == {"load", "send", "stopped"}


def annotation_facts(graph):
    stored = graph.journal.read_after(0, 10_000, 1 << 24)
    return [it.body for it in stored if isinstance(decode(it.body), AnnotationEntry)]


@pytest.mark.parametrize("seed", range(4))
def test_corrections_agree_with_networkx_in_any_order_of_arrival(tmp_path, seed):
    chance, tables = random.Random(seed), [f"t{number}" for number in range(7)]
    jobs = {f"j{number}": chance.sample(tables, 2) for number in range(12)}
    events = [copy(job, 0, source, target, "x") for job, (source, target) in jobs.items()]
    tables = sorted({table for pair in jobs.values() for table in pair})
    with Graph(tmp_path / "first") as graph, Graph(tmp_path / "second") as other:
        graph.add(*events)
        said = []
        for _ in range(14):
            kind, hours = chance.choice(["add", "remove", "remove", "retire"]), chance.randint(1, 4)
            subject = chance.choice(sorted(jobs))
            pair = tuple(chance.choice([jobs[subject], chance.sample(tables, 2)]))
            given = (
                edge(kind, *(f"{it}.x" for it in pair))
                if kind != "retire"
                else {"kind": kind, "job": subject}
            )
            graph.annotate(given, hours=hours)
            said.append((subject if kind == "retire" else pair, kind, hours))
        facts = annotation_facts(graph) * 2
        chance.shuffle(facts)
        for fact in facts[:10]:
            other.add_facts([fact], AGGREGATOR)
        other.add(*events).add_facts(facts[10:], AGGREGATOR)
        for hours in (0.5, 2.5, None):
            last = {subject: kind for subject, kind, since in said if hours is None or since <= hours}
            expected = nx.DiGraph([pair for pair, kind in last.items() if kind == "add"])
            expected.add_nodes_from(tables)
            expected.add_edges_from(
                it for job, it in jobs.items() if job not in last and last.get(tuple(it)) != "remove"
            )
            assert graph.columns(as_of=hours) == other.columns(as_of=hours)
            for table in tables:
                reached = {it.name for it in other.down(table, "x", as_of=hours).nodes}
                assert reached == {table} | nx.descendants(expected, table)


def test_a_region_cannot_annotate_another(graph):
    graph.annotate(edge("remove", "a", "b"))
    [fact] = annotation_facts(graph)
    entry = decode(fact)
    graph.add_facts(
        [encode(AnnotationEntry(entry.annotation, entry.time, entry.time + 1, "", "", True))], "us"
    )
    assert graph.tables() == ["b > c"]
    assert "not in its region" in graph.down("a").gaps[0].subject
