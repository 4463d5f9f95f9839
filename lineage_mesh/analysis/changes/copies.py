"""The replication edges that came and went as catalogs changed."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator

from lineage_mesh.analysis.changes.log import Note
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.model.changes import ChangeKind


def replication_changes(window: Window, _: sqlite3.Connection) -> Iterator[Note]:
    """At asset level always, as columns pass between copies by name."""
    view, shown_as = window.view, window.view.snapshot.shown_as
    with view.fold.lock:
        histories = list(view.fold.stitching.copies.histories.values())
    steps: dict[tuple[int, int], dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for history in histories:
        if not any(window.since < end <= window.until for it in history for end in (it.since, it.until)):
            continue
        for period in history:
            for ends in period.flows():
                if max(ends) < len(shown_as) and window.wanted[ends[1]]:
                    source, target = shown_as.take(ends).tolist()
                    if source != target and view.shows(source):
                        steps[source, target][period.since] += 1
                        steps[source, target][period.until] -= 1
    for (source, target), by_time in steps.items():
        found, held = [], 0
        for time in sorted(by_time):
            was_held, held = held, held + by_time[time]
            if bool(held) != bool(was_held) and window.since < time <= window.until:
                kind = ChangeKind.EDGE_ADDED if held else ChangeKind.EDGE_REMOVED
                found.append(Note(time, kind, target << 32, source=source << 32))
        yield from found[len(found) - len(found) % 2 :] if window.net else found
