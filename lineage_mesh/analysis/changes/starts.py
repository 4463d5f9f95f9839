"""Where a question about changes starts. Its column need only have existed once."""

from contextlib import closing

import numpy as np

from lineage_mesh.analysis.lookup import Found, Start, find, has_column, start_at
from lineage_mesh.analysis.view import View
from lineage_mesh.model.edges import vertex
from lineage_mesh.model.facts import AssetDescription, decode
from lineage_mesh.model.names import column_key
from lineage_mesh.model.requests import Level, Selector
from lineage_mesh.store.sqlite import connect

_SCHEMAS = "SELECT body FROM contents WHERE id IN (SELECT content FROM schemas WHERE asset = ?)"


def start_of(view: View, selector: Selector, level: Level | None = None) -> Start:
    """A walk's start, but a column that has no edges stays known once it has left the schema."""
    found, column = find(view, selector)
    if (
        column
        and level != Level.TABLE
        and (key := view.fold.columns.find_key(column))
        and not has_column(view, found, column)
        and _was_in_a_schema(view, found, column_key(column))
    ):
        return Start(vertex(np.array(found.assets, np.int32), np.full(len(found.assets), key)), Level.COLUMN)
    return start_at(view, found, column, level, "column" if selector.column else "column_fqn")


def _was_in_a_schema(view: View, found: Found, key: str) -> bool:
    copies = {copy for asset in found.assets for copy in view.snapshot.copies(asset)}
    with closing(connect(view.fold.path)) as db:
        for name in (name for copy in copies for name in view.every_name(copy)):
            for (body,) in db.execute(_SCHEMAS, (name,)):
                view.check_cancelled()
                said = decode(body)
                assert isinstance(said, AssetDescription)
                if any(column_key(field.path) == key for field in said.columns or ()):
                    return True
    return False
