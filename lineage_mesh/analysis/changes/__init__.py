"""What changed between two times: edges, schemas, SQL, drops and renames."""

import sqlite3
from contextlib import closing

from lineage_mesh.analysis.changes.copies import replication_changes
from lineage_mesh.analysis.changes.edges import edge_changes
from lineage_mesh.analysis.changes.lifecycle import lifecycle_changes
from lineage_mesh.analysis.changes.log import ChangeLog, joined, of_notes
from lineage_mesh.analysis.changes.schemas import schema_changes
from lineage_mesh.analysis.changes.statements import sql_changes
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.requests import Level
from lineage_mesh.store.sqlite import connect


def changes_between(
    view: View,
    since: int,
    until: int,
    assets: Ints | None = None,
    *,
    level: Level = Level.COLUMN,
    net: bool = False,
) -> ChangeLog:
    """The changes after `since` and up to `until` of some shown assets, or of all. An edge is its target's.

    With `net`, what was undone by `until` is left out.
    """
    window = Window.between(view, since, until, assets, level=level, net=net)
    with closing(connect(view.fold.path)) as db:
        db.execute("BEGIN")
        return changes_in(window, db)


def changes_in(window: Window, db: sqlite3.Connection, described: Window | None = None) -> ChangeLog:
    """`described` is the window for schemas, where that is another."""
    notes = list(schema_changes(described or window, db))
    for find in (sql_changes, lifecycle_changes, replication_changes):
        notes += find(window, db)
    return joined([of_notes(notes), *edge_changes(window, db)], notes)
