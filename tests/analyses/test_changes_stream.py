"""What the change stream tells of, without a server."""

import random

import pytest
from msgspec.structs import replace

from lineage_mesh.analysis.watching import pages
from lineage_mesh.model import facts
from lineage_mesh.model.errors import CursorLostError, InvalidInputError
from lineage_mesh.store.archive.places import Folder
from tests.history.test_pruning import retain
from tests.support.changes import Watcher, derive, random_events, subject, told, typed
from tests.support.events import STREAMING, copy, dataset, drop, rename, run_event
from tests.support.graphs import Graph, pairs


def apply(held, changes):
    for change in changes:
        if change.kind in ("edge_added", "edge_removed") and change.edge.source.column:
            (held.add if change.kind == "edge_added" else held.discard)(
                (subject(change), change.edge.job.name)
            )


@pytest.mark.parametrize("seed", range(4))
def test_a_copy_that_follows_the_stream_is_the_graph(tmp_path, monkeypatch, seed):
    """Events come in any order, and the reader reads now and then, across restarts."""
    chance, held = random.Random(seed), set()
    monkeypatch.setattr(pages, "_STEP_FACTS", 7)
    with Graph(tmp_path) as graph:
        watcher = Watcher(graph, kinds="edge")
        for event in random_events(chance):
            graph.add(event)
            if chance.random() < 0.02:
                graph.restart()
            if chance.random() < 0.3:
                apply(held, watcher.read())
                edges = graph.edges("column")
                assert held == {(*pairs([it]), it.job.name) for it in edges}
        replayed = set()
        apply(held, watcher.read())
        apply(replayed, Watcher(graph).read())
        assert replayed == held


def test_each_change_comes_once_whether_read_live_or_later(graph, monkeypatch):
    monkeypatch.setattr(pages, "_STEP_FACTS", 1)
    events = [
        run_event("j", 0.5, ["a"], [typed("b", "x int")], "START", run="first"),
        run_event("j", 1, ["a"], [typed("b", "x int")], run="first", sql={"query": "SELECT x FROM a"}),
        run_event("j", 2, ["a"], [typed("b", "x int")], sql={"query": "SELECT x FROM a"}),
        run_event("j", 3, kind="FAIL"),
        run_event("j", 4, ["c"], [typed("b", "x text")], sql={"query": "SELECT x FROM c"}),
    ]
    watcher = Watcher(graph)
    live = [change for event in events if graph.add(event) for change in watcher.read()]
    assert told(live) == [
        "1 edge_added a > b",
        "1 run_completed b",
        "2 run_completed b",
        "3 run_failed b",
        "4 sql_changed b",
        "4 column_changed b.x",
        "4 edge_removed a > b",
        "4 edge_added c > b",
        "4 run_completed b",
    ]
    assert (told(Watcher(graph).read()), watcher.read()) == (told(live), [])


def test_a_stream_that_keeps_reporting_is_told_of_once(graph):
    watcher, seen = Watcher(graph), []
    for hour in (1, 2, 3):
        graph.add(run_event("s", hour, ["a"], ["b"], "RUNNING", run="r", jobType=STREAMING))
        seen += watcher.read()
    assert told(seen) == ["1 edge_added a > b"]


def test_edges_come_back_when_the_rest_of_a_script_arrives(graph):
    watcher, held = Watcher(graph), set()
    for night in (1, 2):
        for step, column in enumerate("xy"):
            graph.add(copy("j", night + step / 2, "a", "b", column, parent=f"p{night}"))
            apply(held, watcher.read())
    assert held == {("a.x > b.x", "j"), ("a.y > b.y", "j")}


def parsed_later(graph, event, parsed):
    """The event's facts, and those by which its SQL turns out to have the lineage of another event."""
    sent, (*contents, last) = graph.facts_of(event), graph.facts_of(parsed)
    fact = facts.decode(sent[-1])
    uses = tuple(use for use in facts.decode(last).uses if use.derivation)
    amendment = replace(fact, source=facts.Source.PARSER, uses=uses, amends=fact.shape)
    return sent, [*contents, facts.encode(amendment)]


@pytest.mark.parametrize("reported", [None, {"x": ["a.x"]}])
def test_sql_that_is_parsed_after_its_run_was_read_leaves_the_reader_right(graph, reported):
    watcher, held = Watcher(graph, kinds=["edge", "lineage"]), set()
    for hour in (1, 2):
        event, seen = run_event("j", hour, ["a"], [dataset("b", lineage=reported)]), []
        for half in parsed_later(graph, event, copy("j", hour, "a", "b", "x", "y")):
            graph.add_facts(half)
            seen += watcher.read()
        apply(held, seen)
        assert held == {("a.x > b.x", "j"), ("a.y > b.y", "j")}
    assert told(seen) == (["2 edge_removed a.y > b.y", "2 edge_added a.y > b.y"] if reported else [])


def test_drops_renames_and_annotations_are_told_of(graph):
    graph.add(copy("j", 1, "a", "b", "x"), copy("k", 1, "a", "c", "x"), copy("l", 1, "a", "d", "x"))
    watcher = Watcher(graph, None, kinds=["edge", "asset", "annotation"])
    assert watcher.read() == []
    graph.add(drop("b", 2), rename("c", "e", 3)).annotate({"kind": "retire", "job": "l"}, hours=4)
    assert told(watcher.read()) == [
        "2 edge_removed a.x > b.x",
        "2 asset_dropped b",
        "3 asset_renamed c",
        "3 edge_removed a.x > c.x",
        "3 edge_added a.x > e.x",
        "4 edge_removed a.x > d.x",
        "4 annotation_changed d",
    ]


def test_what_rewrites_the_past_says_to_read_again(graph):
    first = graph.facts_of(copy("j", 1, "a", "b", "x", run="r"))
    graph.add_facts(first)
    watcher = Watcher(graph, None, dataset="b", kinds=["lineage", "catalog"])
    watcher.read()
    graph.add(run_event("j", 2, kind="FAIL", run="r"))
    assert told(watcher.read()) == ["2 lineage_revised b"]
    graph.add_facts(
        [facts.encode(facts.Retraction(facts.decode(first[-1]).origin, facts.Source.EMITTER, 1, 0))]
    )
    graph.add(run_event("k", 2, ["a"], ["b"])).catalog(
        "namespaces: [{namespace: 'mysql://m:3306', home: us}]", 3
    )
    assert [(it.kind, it.asset) for it in watcher.read()] == [
        ("lineage_revised", None),
        ("catalog_changed", None),
    ]


def test_a_filter_follows_what_is_upstream_as_that_changes(graph):
    graph.add(derive("j", 1, "report.net = a.x"), derive("k", 1, "other.y = a.x"))
    watcher = Watcher(graph, None, dataset="report", column="net", kinds=["edge", "column"])
    watcher.read()
    graph.add(derive("k", 2, "other.y = a.z"), derive("m", 2, "new.x = far.x"))
    assert watcher.read() == []
    graph.add(derive("j", 3, "report.net = new.x"))
    assert told(watcher.read()) == ["3 edge_removed a.x > report.net", "3 edge_added new.x > report.net"]
    graph.add(derive("m", 4, "new.x = far.y"), derive("n", 4, "new.unread = far.y"))
    assert told(watcher.read()) == ["4 edge_removed far.x > new.x", "4 edge_added far.y > new.x"]


def test_a_page_is_bounded_and_its_pieces_keep_the_cursor_back(graph, monkeypatch):
    monkeypatch.setattr(pages, "_STEP_CHANGES", 8)
    monkeypatch.setattr(pages, "_PAGE_CHANGES", 8)
    graph.add(*(copy(f"j{number}", 1, "a", f"t{number}", "x", "y") for number in range(20)))
    watcher = Watcher(graph)
    page = watcher.page()
    assert (8 <= len(page.changes) <= 16, page.caught_up) == (True, False)
    *firsts, last = page.pieces(1500)
    assert ({it.cursor for it in firsts}, last.cursor) == ({page.previous}, page.cursor)
    assert tuple(change for it in (*firsts, last) for change in it.changes) == page.changes
    assert len([*page.changes, *watcher.read()]) == 60


def test_a_cursor_that_cannot_be_served_says_why(graph, tmp_path):
    graph.add(run_event("j", 1, ["a"], ["b"]))
    watcher = Watcher(graph)
    watcher.read()
    position, server, proof = watcher.cursor.split("-")
    with Graph(tmp_path / "other") as other, pytest.raises(CursorLostError, match="another server"):
        Watcher(other, watcher.cursor).read()
    for cursor, cause in (
        (f"{position}0-{server}-{proof}", "ends before it"),
        (f"1-{server}-{proof}", "restored"),
    ):
        with pytest.raises(CursorLostError, match=cause):
            Watcher(graph, cursor).read()
    with pytest.raises(InvalidInputError, match="neither a cursor nor 'start'"):
        Watcher(graph, "yesterday").read()


def test_a_watched_column_without_edges_is_told_of_its_own_removal(graph):
    graph.add(run_event("j", 1, [], [typed("t", "x int", "y int", "z int")]))
    watcher = Watcher(graph, None, dataset="t", column="y", kinds="column")
    watcher.read()
    graph.add(run_event("j", 2, [], [typed("t", "x int")]))
    assert told(watcher.read()) == ["2 column_removed t.y"]


def test_the_failure_of_a_job_without_inputs_reaches_those_downstream(graph):
    graph.add(run_event("load", 1, [], ["source"]), run_event("j", 1, ["source"], ["report"]))
    watcher = Watcher(graph, None, dataset="report")
    watcher.read()
    graph.add(run_event("load", 2, kind="FAIL"))
    assert told(watcher.read()) == ["2 run_failed source"]


def test_a_cursor_goes_on_through_archived_facts(tmp_path):
    events = [run_event("j", day * 24, ["a" if day < 6 else "c"], ["b"]) for day in range(36)]
    with Graph(tmp_path / "graph", archive=Folder(tmp_path / "archive")) as graph:
        watcher = Watcher(graph.add(*events[:3]), kinds="edge")
        watcher.read()
        assert retain(graph.add(*events[3:]), 36 * 24).runs_pruned
        page = watcher.page()
    assert told(page.changes) == ["144 edge_removed a > b", "144 edge_added c > b"]
    assert ([gap.reason for gap in page.gaps], page.caught_up) == (["archived_runs"], True)
