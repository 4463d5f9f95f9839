"""Finds the ids of what annotations name."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineage_mesh.model.annotations import Named
from lineage_mesh.model.edges import ASSET
from lineage_mesh.model.ledger import Key
from lineage_mesh.model.names import place_of
from lineage_mesh.store.fold.dictionaries import SOURCES

if TYPE_CHECKING:
    from lineage_mesh.store.fold.fold import Fold
    from lineage_mesh.store.fold.snapshot import Snapshot


def names_under(snapshot: "Snapshot", key: Key) -> Sequence[int]:
    """None for a name that the snapshot does not know yet."""
    region, namespace, name = key
    if not region:
        table = snapshot.globals.by_name.get(name)
        return table.members if table else ()
    assets, count = snapshot.fold.assets, len(snapshot.shown_as)
    found = assets.find(*key)
    if found is not None and found < count:
        return (found,)
    # A bucket's path is the same asset whichever region names it first.
    return (
        [it for it in assets.in_namespace(namespace, name) if it < count]
        if place_of(namespace).worldwide
        else ()
    )


def column_id(fold: "Fold", named: Named | None) -> int:
    """Its column's key, or ASSET."""
    return (fold.columns.find_key(named.column) or ASSET) if named and named.column else ASSET


def writers_of(fold: "Fold", job: Key) -> list[int]:
    """The job, as each source reports it."""
    return [writer for source in SOURCES if (writer := fold.writers.find(*job, source)) is not None]
