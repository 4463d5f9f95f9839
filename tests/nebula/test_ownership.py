"""The store notices a space that is not as it left it, and never destroys what is not its own."""

import shutil

import pytest

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.store.nebula.channel import GraphdChannel
from tests.support.events import copy, run_event
from tests.support.graphs import Graph
from tests.support.nebula import live, ngql, spaces, store_in
from tests.support.processes import eventually

pytestmark = live

FIRST, SECOND = run_event("j", 1, ["a"], ["t"]), run_event("k", 1, ["t"], ["u"])


@pytest.fixture
def writes(monkeypatch):
    sent, execute = [], GraphdChannel.execute

    def note(channel, statement):
        if statement.startswith(("INSERT", "DELETE", "CLEAR")):
            sent.append(statement)
        return execute(channel, statement)

    monkeypatch.setattr(GraphdChannel, "execute", note)
    return sent


def answers(graph):
    try:
        return graph.tables()
    except UnavailableError:
        return None


def failure(graph):
    return eventually(lambda: graph.live.progress.failure, 120)


def test_an_unchanged_run_writes_nothing_and_a_restart_only_the_cursor(graph, writes):
    for hour in (1, 2, 3):
        writes.clear()
        graph.add(run_event("j", hour - 0.5, ["a"], ["b"], "START", run=f"r{hour}"))
        graph.add(copy("j", hour, "a", "b", "x", run=f"r{hour}"))
        assert bool(writes) == (hour == 1)
    assert graph.live.progress.position == graph.journal.position
    graph.restart()
    assert [statement.split("`")[1] for statement in writes] == ["mesh_cursor"]


@pytest.mark.parametrize(
    "loss",
    ["CLEAR SPACE {}", "DROP SPACE {}", "DELETE VERTEX -2", "DROP TAG INDEX job_by_name; CLEAR SPACE {}"],
)
def test_a_space_that_loses_data_is_never_believed_and_is_filled_again(tmp_path, loss):
    name = spaces.new_name()
    with Graph(tmp_path, new_store=store_in(name)) as graph:
        graph.add(FIRST)
        ngql(name, loss.format(name))
        assert answers(graph) in (None, ["a > t"])
        graph.add(SECOND)
        eventually(lambda: graph.live.progress.position == graph.journal.position, 120)
        assert graph.tables() == ["a > t", "t > u"]


@pytest.mark.parametrize("lost", ["graph.db", "nebula.db"])
def test_the_space_is_filled_again_when_a_derived_file_is_lost(tmp_path, space, writes, lost):
    with Graph(tmp_path, new_store=store_in(space)) as graph:
        graph.add(SECOND).add(FIRST)
    (tmp_path / lost).write_bytes(b"rubbish" * 1000)
    with Graph(tmp_path, new_store=store_in(space)) as graph:
        assert graph.tables() == ["a > t", "t > u"]
    assert sum(statement.startswith("CLEAR") for statement in writes) == 1


def test_the_space_of_another_data_folder_is_left_alone(graph, tmp_path, writes):
    graph.add(FIRST)
    writes.clear()
    with Graph(tmp_path / "other", new_store=store_in(graph.space)) as other:
        other.add(SECOND)
        with pytest.raises(UnavailableError, match="belongs to another data folder"):
            other.tables()
    assert (writes, graph.tables()) == ([], ["a > t"])


def test_a_copy_of_the_data_folder_takes_over_and_the_original_stops(tmp_path, space):
    with Graph(tmp_path / "original", new_store=store_in(space)) as original:
        original.add(FIRST)
        shutil.copytree(tmp_path / "original", tmp_path / "copy")
        with Graph(tmp_path / "copy", new_store=store_in(space)) as clone:
            clone.add(SECOND)
            eventually(lambda: "has taken over" in failure(original))
            assert (answers(original), answers(clone)) == (None, ["a > t", "t > u"])


@pytest.mark.parametrize(
    ("vid_type", "statement", "cause"),
    [
        ("FIXED_STRING(8)", "CREATE TAG person(name string)", "has FIXED_STRING(8) vertex ids"),
        ("INT64", "CREATE TAG person(name string)", "that are not ours (person)"),
        ("INT64", "CREATE TAG asset(name int64)", "tag asset lacks region string"),
    ],
)
def test_a_space_with_another_schema_is_left_alone(tmp_path, writes, vid_type, statement, cause):
    name = spaces.new_name()
    ngql(name, f"CREATE SPACE {name}(partition_num = 1, vid_type = {vid_type})", in_space=False)
    ngql(name, statement)
    with Graph(tmp_path, new_store=store_in(name)) as graph:
        assert cause in failure(graph)
    assert (writes, len(ngql(name, "SHOW TAGS"))) == ([], 1)


def test_what_people_added_to_our_space_is_never_cleared(tmp_path, writes):
    name = spaces.new_name()
    with Graph(tmp_path, new_store=store_in(name)) as graph:
        graph.add(FIRST)
        ngql(name, "CREATE TAG note(text string)")
        graph.restart()
        assert graph.tables() == ["a > t"]
    (tmp_path / "graph.db").unlink()
    with Graph(tmp_path, new_store=store_in(name)) as graph:
        assert "would erase what others added (note)" in failure(graph)
    assert not any(statement.startswith("CLEAR") for statement in writes)


def test_too_few_storage_hosts_are_explained(tmp_path):
    with Graph(tmp_path, new_store=store_in(spaces.new_name(), replicas=99)) as graph:
        assert "the space needs 99. Start storaged, register each with ADD HOSTS" in failure(graph)
