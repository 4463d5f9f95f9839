"""Fills a graph store from the journal alone."""

import contextlib
import time
from collections.abc import Callable

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.names import NamingRules
from lineage_mesh.store.derived import discard
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.protocol import GraphStore

_POLL_SECONDS = 0.2
# A cluster can take most of a minute to replace a leader.
_OUTAGE_SECONDS = 90.0


def rebuild(
    journal: Journal, rules: NamingRules, store: GraphStore, report: Callable[[int, int], None]
) -> None:
    """Closes the store. `report` is told how many facts the store holds, of how many."""
    journal.archive.require_newest()
    discard(journal.path.with_name("graph.db"))
    with contextlib.closing(LiveGraph(journal, rules, store)) as graph:
        folded = 0

        def keep_pace() -> bool:
            """The fold stays one batch ahead, so that progress is the store's."""
            nonlocal folded
            _await_store(graph, folded, report)
            folded = graph.fold.position
            return False

        graph.catch_up(keep_pace)
        _await_store(graph, journal.position, report)


def _await_store(graph: LiveGraph, wanted: int, report: Callable[[int, int], None]) -> None:
    healthy_at = time.monotonic()
    while True:
        position, _, failure = graph.progress
        report(position, graph.journal.position)
        if position >= wanted:
            return
        if failure is None:
            healthy_at = time.monotonic()
            with contextlib.suppress(TimeoutError):
                graph.shown(wanted).result(_POLL_SECONDS)
        elif position == 0 or time.monotonic() - healthy_at > _OUTAGE_SECONDS:
            raise UnavailableError(failure)
        else:
            time.sleep(_POLL_SECONDS)
