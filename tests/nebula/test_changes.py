"""What the store is told about the fold. Needs no server."""

from contextlib import closing

import pytest

from lineage_mesh.model.times import FOREVER, to_micros
from lineage_mesh.store.nebula.changes import Changes
from lineage_mesh.store.nebula.subjects import Topic
from tests.support.events import HIVE, at, copy, dataset, run_event
from tests.support.graphs import Graph, embedded


@pytest.fixture
def graph(tmp_path):
    with Graph(tmp_path, new_store=embedded) as opened:
        yield opened


@pytest.fixture
def changed(graph):
    def take(topic=None):
        changes.look()
        subjects = [subject.parts for subject in changes.subjects() if topic in (None, subject.topic)]
        changes.written()
        return subjects

    with closing(Changes(graph.live.fold)) as changes:
        yield take


def test_an_unchanged_run_changes_nothing(graph, changed):
    for hour in (1, 2, 3):
        changed()
        graph.add(run_event("j", hour - 0.5, ["a"], ["b"], "START", run=f"r{hour}"))
        started = changed()
        graph.add(copy("j", hour, "a", "b", "x", run=f"r{hour}"))
        assert bool(started or changed()) == (hour == 1)


def test_a_binding_that_returns_has_two_periods(graph, changed):
    one, two, three = (to_micros(at(hour)) for hour in (1, 2, 3))
    graph.add(run_event("j", 1, ["a"], ["t"]), run_event("j", 3, ["a"], ["t"]))
    assert changed(Topic.BINDING) == [{(0,): (one, FOREVER)}]
    graph.add(run_event("j", 2, ["b"], ["t"]))
    assert changed(Topic.BINDING) == [{(0,): (three, FOREVER), (1,): (one, two)}, {(0,): (two, three)}]


def test_a_link_between_known_names_is_noticed(graph, changed):
    graph.add(run_event("j", 1, [dataset("t", HIVE)], [dataset("p", "s3://lake")]))
    changed()
    graph.add(run_event("k", 2, [], [dataset("p", "s3://lake", symlink=(HIVE, "t"))]))
    assert [values[0] for parts in changed(Topic.ASSET) for part, values in parts.items() if part] == [
        "symlink"
    ]


def test_ids_last_through_a_restart_but_not_through_a_rollback(tmp_path):
    with Graph(tmp_path, new_store=embedded) as graph:
        first = (
            graph.add(run_event("j", 1, ["a"], ["t"])).live.fold.incarnations.current,
            graph.journal.position,
        )
    older = (tmp_path / "graph.db").read_bytes()
    with Graph(tmp_path, new_store=embedded) as graph:
        second = (
            graph.add(run_event("k", 1, ["t"], ["u"])).live.fold.incarnations.current,
            graph.journal.position,
        )
        graph.restart()
        continues = graph.live.fold.incarnations.continues
        assert (continues(*first), continues(*second), continues(first[0], second[1])) == (True, True, False)
    (tmp_path / "graph.db").write_bytes(older)
    with Graph(tmp_path, new_store=embedded) as graph:
        continues = graph.live.fold.incarnations.continues
        assert (continues(*first), continues(*second)) == (True, False)
