"""Drops and renames."""

import sqlite3
from collections.abc import Iterator

from lineage_mesh.analysis.changes.log import Note
from lineage_mesh.analysis.changes.window import Window
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.changes import ChangeKind
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.lifecycle import Mark, MarkKind

_MARKS = f"""SELECT marks.* FROM json_each(:keys) wanted CROSS JOIN marks WHERE asset = wanted.value
    AND at > :since AND at <= :until AND kind != {MarkKind.RENAMED_ONTO}"""


def lifecycle_changes(window: Window, db: sqlite3.Connection) -> Iterator[Note]:
    """Of the assets that are gone at the window's end and were not at its start, unlike a temporary table."""
    view, names = window.view, window.names
    gone = names[_absent_since(window.later, names) != FOREVER]
    if window.earlier:
        gone = gone[_absent_since(window.earlier, gone) == FOREVER]
    since = dict(zip(gone.tolist(), _absent_since(window.later, gone).tolist(), strict=True))
    marks = (mark for mark in map(Mark._make, window.rows(db, _MARKS, gone)) if mark.at == since[mark.asset])
    for asset, mark in {view.snapshot.shown_as.item(mark.asset): mark for mark in marks}.items():
        note = Note(
            mark.at, ChangeKind.ASSET_DROPPED, asset << 32, mark.writer, incompatible=True, run=mark.tie
        )
        if mark.kind == MarkKind.RENAMED_AWAY:
            old, new = (_name(view, each) for each in (asset, mark.other))
            note = note._replace(kind=ChangeKind.ASSET_RENAMED, before=old, after=new)
        yield note


def _absent_since(view: View, names: Ints) -> Ints:
    snapshot = view.snapshot
    return snapshot.absent_since.take(snapshot.shown_as.take(names, mode="clip"))


def _name(view: View, name: int) -> str | None:
    return view.fold.assets.shown_name[name] if view.shows(name) else None
