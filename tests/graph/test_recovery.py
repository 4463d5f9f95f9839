"""The fold is derived: whatever happens to it, the journal gives the same graph again."""

import shutil

import msgspec
import pytest

from lineage_mesh.model.facts import FRAGMENT_BYTES
from lineage_mesh.store.derived import discard
from lineage_mesh.store.fold.runs import Runs
from tests.support.events import copy, run_event
from tests.support.graphs import Graph


@pytest.mark.parametrize(
    "unreadable",
    [
        b"\xc1 not a fact",
        msgspec.msgpack.encode([99, "from a newer version"]),
        msgspec.msgpack.encode([7, 2, 2, b"half"]),
    ],
)
def test_an_unreadable_fact_is_a_gap_and_blocks_nothing(graph, unreadable):
    graph.add_facts([unreadable, *graph.facts_of(run_event("j", 1, ["a"], ["t"]))])
    graph.restart()
    answer = graph.down("a")
    assert (len(answer.nodes), [gap.reason for gap in answer.gaps]) == (2, ["quarantined_fact"])


def test_fields_that_a_newer_version_appends_are_ignored(graph):
    *contents, body = graph.facts_of(
        run_event("j", 1, ["a"], ["t"], run_facets={"nominalTime": {"nominalEndTime": "2025-01-01"}})
    )
    graph.add_facts([*contents, msgspec.msgpack.encode([*msgspec.msgpack.decode(body), "new"])])
    assert graph.tables() == ["a > t"]


def test_a_fact_that_breaks_the_fold_is_isolated(graph, monkeypatch):
    add = Runs.add
    monkeypatch.setattr(
        Runs, "add", lambda self, writer, key, event: 1 / 0 if key == "bad" else add(self, writer, key, event)
    )
    graph.add(*(run_event(job, 1, ["a"], [job], run=job) for job in ("one", "bad", "two")))
    assert graph.tables() == ["a > one", "a > two"]
    assert "ZeroDivisionError" in graph.down("a").gaps[0].subject


def test_a_fact_too_big_for_one_message_is_whole_again(graph):
    event = copy("j", 1, "a", "t", *(f"a_rather_long_column_name_{number}" for number in range(3000)))
    assert max(map(len, graph.facts_of(event))) > 2 * FRAGMENT_BYTES
    assert len(graph.add(event).columns()) == 3000


def test_a_damaged_or_outrun_graph_file_is_made_again(tmp_path):
    with Graph(tmp_path) as graph:
        graph.add(run_event("j", 1, ["a"], ["t"]))
    shutil.copy(tmp_path / "journal.db", tmp_path / "backup")
    (tmp_path / "graph.db").write_bytes(b"rubbish" * 1000)
    with Graph(tmp_path) as graph:
        assert graph.add(run_event("k", 1, ["t"], ["u"])).tables() == ["a > t", "t > u"]
    shutil.copy(tmp_path / "backup", tmp_path / "journal.db")
    with Graph(tmp_path) as graph:
        assert graph.tables() == ["a > t"]


def test_a_query_does_not_wait_for_a_rebuild_but_says_what_it_lacks(tmp_path, monkeypatch):
    with Graph(tmp_path) as graph:
        graph.add(run_event("j", 1, ["a"], ["t"]))
    discard(tmp_path / "graph.db")
    monkeypatch.setattr("lineage_mesh.store.graph._REBUILD_FACTS", 1)
    with monkeypatch.context() as unfolded:
        unfolded.setattr(Graph, "settle", lambda self: None)
        graph = Graph(tmp_path)
    with graph:
        graph.queries.role.patience_seconds = 3600
        assert [gap.reason for gap in graph.search("t").gaps] == ["store_behind"]
        graph.settle()
        assert (graph.search("t").total, graph.live.rebuilding) == (1, False)
