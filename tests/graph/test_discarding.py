"""A log is taken out of the journal under a running graph."""

import threading

import pytest

from lineage_mesh.model.errors import NotFoundError, UnavailableError
from lineage_mesh.store.fold.fold import Fold
from tests.support.events import copy
from tests.support.graphs import pairs
from tests.support.processes import eventually


@pytest.fixture
def wrong_log(graph):
    """It comes first, so that the ids of all that stays will change."""
    graph.add(copy("wrong", 1, "x", "y", "c"), region="us")
    [log_id] = graph.journal.heads
    graph.add(copy("right", 1, "a", "b", "c"))
    graph.live.start()
    return log_id


def test_answers_say_what_they_lack_until_the_rest_is_folded_again(graph, wrong_log, monkeypatch):
    apply, reached, allowed = Fold.apply, threading.Event(), threading.Event()

    def held_up(*arguments):
        reached.set()
        assert allowed.wait(60)
        apply(*arguments)

    monkeypatch.setattr(Fold, "apply", held_up)
    graph.live.discard(wrong_log).result(60)
    try:
        assert reached.wait(60)
        status = graph.ask(graph.queries.status())
        assert [gap.reason for gap in status.gaps] == ["store_behind"]
        with pytest.raises(UnavailableError, match=r"being built again, and so far .* 'b'"):
            graph.up("b", "c")
    finally:
        allowed.set()
    eventually(lambda: not graph.live.rebuilding)
    for _ in range(2):
        answer = graph.up("b", "c")
        assert (pairs(answer.edges), answer.complete) == (["a.c > b.c"], True)
        with pytest.raises(NotFoundError):
            graph.up("y")
        graph.restart()


def test_a_query_that_a_discard_overtakes_is_refused(graph, wrong_log):
    with pytest.raises(UnavailableError, match="being built again"):
        graph.ask(graph.queries.ask(lambda view: graph.live.discard(wrong_log).result(60)))


def test_nobody_waits_for_a_position_that_has_gone(graph, wrong_log):
    [last_log] = graph.journal.heads.keys() - {wrong_log}
    gone = graph.journal.position
    graph.live.discard(last_log).result(60)
    assert graph.journal.position < gone
    assert graph.live.reached(gone).result(60) is None
