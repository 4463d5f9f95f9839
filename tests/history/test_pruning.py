"""A server that has archived and pruned answers as one that has not."""

import json
import os
import random
import sqlite3
from contextlib import closing

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_mesh.model import facts
from lineage_mesh.model.errors import LineageError, UnavailableError
from lineage_mesh.model.times import DAY, to_micros
from lineage_mesh.store.archive.places import Folder
from lineage_mesh.store.derived import discard
from lineage_mesh.store.fold import pruning
from lineage_mesh.store.retention import Retention
from tests.support.events import STREAMING, at, copy, dataset, drop, run_event
from tests.support.graphs import Graph
from tests.support.histories import HOURS, NAMES, histories

EXAMPLES = int(os.environ.get("PROPERTY_EXAMPLES", 6))
IS_THOROUGH = "PROPERTY_EXAMPLES" in os.environ
GROWING = ("events", "runs", "rounds", "sightings", "measures", "stable_names")


def retain(graph, hours):
    return Retention(graph.live).run(to_micros(at(hours)) + 90 * DAY, 90 * DAY, 3650 * DAY)


def recall(graph):
    Retention(graph.live).recall()
    graph.settle()


def rebuild(graph, folder):
    graph._shut()
    discard(folder / "graph.db")
    graph._open()


def query(graph, statement):
    with closing(sqlite3.connect(graph.live.fold.path)) as db:
        return db.execute(statement).fetchall()


def rows_in(graph):
    return {table: query(graph, f"SELECT count(*) FROM {table}")[0][0] for table in GROWING}


def retraction(graph, event, *, timed=True):
    fact = facts.decode(graph.facts_of(event)[-1])
    return facts.encode(facts.Retraction(fact.origin, fact.source, 1, 0, fact.event_time if timed else None))


def answers(graph):
    def rows(values):
        return sorted(msgspec.json.encode(value, order="sorted") for value in values)

    seen = {}
    for as_of in (*HOURS, 2.1, 7.3, None):
        seen[as_of] = rows(graph.edges("table", as_of=as_of)), rows(graph.edges("column", as_of=as_of))
    for namespace, name in NAMES:
        where = {"namespace": namespace, "region": "eu"}
        try:
            seen[name] = rows([graph.asset(name, **where), graph.resolve(name, as_of=4, **where)])
            walk = graph.up(name, level="column", as_of=5, **where)
            seen[name, "walk"] = rows(walk.nodes), rows(walk.edges), walk.gaps
        except LineageError as error:
            seen[name] = type(error)
    return seen


def repeated(templates, chance):
    """Jobs that run again and again, with the odd change. They share ids with the history's own runs."""
    events, template = [], templates[0]
    starts, parents, twice = (chance.random() < 0.4 for _ in range(3))
    streams = chance.random() < 0.25
    numbers = chance.sample(range(-22, 22), 44)
    for step, number in enumerate(numbers):
        if chance.random() < 0.08:
            template = chance.choice(templates)
        hour = step / 2.5 - 1
        for part in range(1 + twice):
            event = json.loads(json.dumps(template))
            parent = {0: "p", 1: "q"}.get(number, f"p{number}") if parents else None
            run = run_event("j", hour + part / 20, run=f"r{number + 100 * part}", parent=parent)
            event |= {key: run[key] for key in ("run", "eventTime")}
            event["outputs"][0]["facets"]["outputStatistics"] = {"rowCount": step}
            if streams:
                event["job"]["facets"]["jobType"] = STREAMING
                event["run"] = {"runId": f"r{step // 15}"}
            if starts:
                began = at(hour - chance.choice([0.1] * 8 + [0.5, 2])).isoformat()
                events.append(event | {"eventType": "START", "eventTime": began})
            events.append(event | {"eventType": chance.choice(["COMPLETE"] * 30 + ["FAIL", "RUNNING"])})
    return events


@settings(max_examples=EXAMPLES)
@given(histories(), st.integers())
def test_pruning_late_facts_and_rebuilds_change_no_answer(tmp_path_factory, history, seed):
    folder, chance = tmp_path_factory.mktemp("pruning"), random.Random(seed)
    usual = [copy("j", 0, "a", "b", "x"), copy("j", 0, "c", "b", "x", "y")]
    drawn = [event for _, event in history.events if "job" in event]
    regular = repeated(chance.sample(usual + drawn[:3], 2), chance)
    with (
        pytest.MonkeyPatch.context() as patch,
        Graph(folder / "whole") as whole,
        Graph(folder / "pruned", archive=Folder(folder / "archive")) as pruned,
    ):
        patch.setattr(pruning, "_STEP_EVENTS", chance.choice([5, 1024]))
        patch.setattr(pruning, "_STEP_RUNS", chance.choice([2, 5, 256]))
        late = history.deliveries(whole)
        late += [
            ("eu", [retraction(whole, each, timed=chance.random() < 0.7)])
            for each in chance.sample(regular, 3)
        ]
        chance.shuffle(late)
        early = [
            ("eu", [body for event in regular for body in whole.facts_of(event)]),
            *late[: len(late) // 3],
        ]
        for region, bodies in early:
            whole.add_facts(bodies, region)
            pruned.add_facts(bodies, region)
        retain(pruned, 9)
        assert answers(pruned) == answers(whole)

        for region, bodies in late[len(late) // 3 :]:
            whole.add_facts(bodies, region)
            pruned.add_facts(bodies, region)
            if chance.random() < 0.1:
                pruned.restart()
            if chance.random() < 0.7:
                recall(pruned)
                if IS_THOROUGH:
                    assert answers(pruned) == answers(whole)
                retain(pruned, 9)
        recall(pruned)
        expected = answers(whole)
        assert answers(pruned) == expected
        rebuild(pruned, folder / "pruned")
        retain(pruned, 9)
        assert answers(pruned) == expected


def hourly(first, last, source="a"):
    events = []
    for hour in range(first, last):
        options = {"run": f"r{hour}", "parent": f"p{hour}", "dbt_node": {"unique_id": "model.m"}}
        output = dataset(
            "b", schema=["x"], lineage={"x": [f"{source}.x"]}, outputStatistics={"rowCount": hour}
        )
        events.append(run_event("j", hour - 0.1, [source], [output], "START", **options))
        for step in range(1 + hour % 3):
            events.append(run_event("j", hour - 0.05 + step / 100, [source], [output], "RUNNING", **options))
        events.append(run_event("j", hour, [source], [output], **options))
    return events


@pytest.fixture
def pruned(tmp_path):
    with Graph(tmp_path / "data", archive=Folder(tmp_path / "archive")) as graph:
        graph.add(*hourly(0, 100))
        assert retain(graph, 60.5).runs_pruned == 59
        yield graph


def periods(graph, *hours):
    return [
        [(edge.source.name, edge.valid_from, edge.valid_to) for edge in graph.edges(as_of=hour)]
        for hour in hours
    ]


def test_the_rows_of_unchanged_runs_level_off(pruned):
    before = rows_in(pruned)
    for start in (100, 199):
        pruned.add(*hourly(start, start + 99))
        pruned.restart()
        assert retain(pruned, start + 59.5).runs_pruned == 99
    assert rows_in(pruned) == before
    assert periods(pruned, 30) == [[("a", at(0), None)]]
    assert not pruned.live.fold.pruned.pending


def test_the_rows_of_a_run_that_never_ends_level_off(tmp_path):
    def reports(hours):
        return [copy("j", hour, "a", "b", "x", kind="RUNNING", run="r", jobType=STREAMING) for hour in hours]

    with Graph(tmp_path / "data", archive=Folder(tmp_path / "archive")) as graph:
        for start in (0, 100, 200):
            graph.add(*reports(range(start, start + 100)))
            assert not graph.live.fold.pruned.pending
            retain(graph, start + 90)
            assert rows_in(graph)["events"] == 12
        assert [(edge.valid_from, edge.last_seen) for edge in graph.edges()] == [(at(0), at(299))]
        assert not graph.asset("b", as_of=50).complete
        graph.add_facts([retraction(graph, *reports([0]))])
        recall(graph)
        assert [edge.valid_from for edge in graph.edges()] == [at(1)]


def test_a_late_run_takes_its_place_among_pruned_ones(pruned):
    pruned.add(copy("j", 30.5, "c", "b", "x", dbt_node={"unique_id": "model.m"}))
    assert [gap.reason for gap in pruned.up("b").gaps] == ["archive_pending"]
    recall(pruned)
    expected = [[("a", at(0), at(30.5))], [("c", at(30.5), at(31))], [("a", at(31), None)]]
    assert (periods(pruned, 30.2, 30.7, 31.2), pruned.up("b").complete) == (expected, True)
    assert retain(pruned, 60.5).runs_pruned == 57
    assert periods(pruned, 30.2, 30.7, 31.2) == expected


def test_a_late_drop_ends_at_the_next_pruned_run(pruned):
    pruned.add(drop("b", 30.5))
    recall(pruned)
    assert periods(pruned, 30.7, 31.2) == [[], [("a", at(31), None)]]


def test_a_late_event_joins_its_pruned_run_without_the_facet_that_names_the_job(pruned):
    pruned.add(run_event("j", 30.2, [], [], "FAIL", run="r30", parent="p30"))
    recall(pruned)
    [writer] = pruned.asset("b", as_of=30.5).writers
    assert (writer.job.name, writer.last_run.state, writer.last_run.started) == (
        "model.m",
        "failed",
        at(29.9),
    )


def test_retracting_the_hot_runs_shows_the_last_pruned_one(pruned):
    pruned.add_facts([retraction(pruned, event) for event in hourly(50, 100)])
    recall(pruned)
    assert [edge.last_seen for edge in pruned.edges()] == [at(49)]
    assert pruned.asset("b").statistics == {"rows": 49}


def test_retracting_the_end_of_a_pruned_run_leaves_it_unfinished(pruned):
    pruned.add_facts([retraction(pruned, hourly(30, 31)[-1])])
    recall(pruned)
    assert pruned.asset("b", as_of=30.5).writers[0].last_run.state == "running"


def test_a_jobs_rhythm_comes_from_pruned_runs_once_the_hot_ones_are_retracted(tmp_path):
    hours = [*range(0, 300, 10), *range(300, 324)]
    events = [copy("j", hour, "a", "b", "x") for hour in hours]
    with Graph(tmp_path / "data", archive=Folder(tmp_path / "archive")) as graph:
        graph.add(*events)
        assert retain(graph, 295).runs_pruned == 28
        graph.add_facts([retraction(graph, each) for each in events[-20:]])
        recall(graph)
        assert [[edge.stale for edge in graph.edges(as_of=hour)] for hour in (325, 340)] == [[False], [True]]


def test_runs_stay_where_they_end_another_period(tmp_path):
    """An unfinished run shows until the next one ends, and so does one whose last event came much later."""
    odd = [
        copy("j", 10.5, "c", "b", "x", kind="START"),
        copy("j", 20.5, "d", "b", "x", run="slow"),
        copy("j", 70.5, "d", "b", "x", run="slow", kind="OTHER"),
        drop("b", 30.5),
    ]
    with Graph(tmp_path / "data", archive=Folder(tmp_path / "archive")) as graph:
        graph.add(*(copy("j", hour, "a", "b", "x") for hour in range(100)), *odd)
        assert retain(graph, 60.5).runs_pruned > 40
        kept = query(graph, "SELECT run FROM runs WHERE run NOT LIKE '%.5'")
    assert {(f"j@{hour}",) for hour in (10, 11, 20, 21, 30, 31)} <= set(kept)


def test_details_of_a_pruned_time_say_what_they_lack(pruned):
    old, recent = pruned.asset("b", as_of=30), pruned.asset("b", as_of=70)
    assert ([gap.reason for gap in old.gaps], [each.name for each in old.columns]) == (
        ["archived_runs"],
        ["x"],
    )
    assert (recent.complete, recent.writers[0].last_run.id) == (True, "r70")


def test_runs_that_are_wanted_stay_so_until_the_archive_is_back(pruned, tmp_path):
    (tmp_path / "archive").rename(tmp_path / "away")
    pruned.add(drop("b", 30.5), copy("k", 101, "b", "d", "x"))
    pruned.restart()
    with pytest.raises(UnavailableError, match="cannot read"):
        recall(pruned)
    assert (pruned.tables(), pruned.up("d").complete) == (["a > b", "b > d"], False)
    (tmp_path / "away").rename(tmp_path / "archive")
    recall(pruned)
    assert periods(pruned, 31.2) == [[("a", at(31), None)]]
