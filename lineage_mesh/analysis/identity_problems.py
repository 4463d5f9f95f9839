"""Where the stitching may be wrong or missing."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from lineage_mesh.analysis.assemble import contested_names
from lineage_mesh.analysis.descriptions import said_of, schema_of
from lineage_mesh.analysis.evidence import SAME_UUID, catalog_tables, likeness, lookalikes
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import IdentityProblem, Ref
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import AssetDescription, Role
from lineage_mesh.model.names import column_key, place_of
from lineage_mesh.model.times import FOREVER
from lineage_mesh.store.fold.assets import SEEN, WRITTEN
from lineage_mesh.store.sqlite import connect

# Each gives a subject, and the assets that it is about.
Finder: TypeAlias = Callable[[View, sqlite3.Connection], Iterator[tuple[str, Sequence[int]]]]

_LISTED_COLUMNS = 5
_IS_READ = f"SELECT 1 FROM sightings WHERE asset = ? AND role IN ({Role.READ:d}, {Role.CITED:d}) LIMIT 1"


def list_problems(view: View, reason: str | None, offset: int, size: int) -> dict[str, Any]:
    """The fields of `IdentityProblems`, but for its summary. The gravest kinds come first."""
    if reason and reason not in _FINDERS:
        raise InvalidInputError(f"must be one of {', '.join(_FINDERS)}", field="reason")
    shown = view.fold.assets.shown
    with closing(connect(view.fold.path)) as db:
        db.execute("BEGIN")
        found = [
            (name, subject, assets)
            for name in ([reason] if reason else _FINDERS)
            for subject, assets in sorted(
                _FINDERS[name](view, db), key=lambda it: (it[0], *map(shown, it[1]))
            )
            if not view.is_scoped or (assets and all(map(view.shows, assets)))
        ]
    return {
        "problems": tuple(
            IdentityProblem(name, subject, tuple(Ref(*shown(asset)) for asset in assets))
            for name, subject, assets in found[offset : offset + size]
        ),
        "counts": dict(Counter(name for name, _, _ in found)),
        "next_offset": offset + size if offset + size < len(found) else None,
    }


def _distinct(view: View, names: Sequence[int]) -> list[int]:
    return list(dict.fromkeys(map(view.snapshot.shown_as.item, names)))


def _two_primaries(view: View, db: sqlite3.Connection) -> Iterator[tuple[str, Sequence[int]]]:
    for table in view.snapshot.globals.tables:
        if len(table.primaries) > 1 and len(primaries := _distinct(view, table.primaries)) > 1:
            yield f"{table.name} has {len(primaries)} primaries", primaries


def _contested(view: View, db: sqlite3.Connection) -> Iterator[tuple[str, Sequence[int]]]:
    yield from contested_names(view, None)


def _differing_schemas(view: View, db: sqlite3.Connection) -> Iterator[tuple[str, Sequence[int]]]:
    for table in view.snapshot.globals.tables:
        view.check_cancelled()
        said = [catalog_tables(view, [member]) for member in table.members]
        if all(said) and len({each.schema for tables in said for each in tables}) == 1:
            continue
        schemas = {copy: it for copy in _distinct(view, table.members) if (it := _columns(view, db, copy))}
        for first, second in combinations(schemas, 2):
            if differences := _differences(view, (first, second), schemas):
                more = f", and {len(differences) - _LISTED_COLUMNS} more" * (
                    len(differences) > _LISTED_COLUMNS
                )
                yield f"{table.name}: {', '.join(differences[:_LISTED_COLUMNS])}{more}", (first, second)
                break


def _columns(view: View, db: sqlite3.Connection, asset: int) -> dict[str, str]:
    """Types by name, from the latest whole schema; a struct's members are part of its type."""
    said = said_of(view, db, view.snapshot.names(asset), AssetDescription)
    whole = [
        each for each in said if each.seen.role in (Role.WRITE, Role.DESCRIBED) and each.description.columns
    ]
    fields = schema_of(whole[-1:]).fields
    types = {column_key(field.path): "".join((field.type or "").lower().split()) for field in fields}
    return {name: type_ for name, type_ in types.items() if name.rpartition(".")[0] not in types}


def _differences(view: View, pair: tuple[int, int], schemas: dict[int, dict[str, str]]) -> list[str]:
    """Each source spells types its own way, so they count only between catalogs of one kind."""
    keys = [view.fold.assets.key(asset) for asset in pair]
    first, second = (schemas[asset] for asset in pair)
    found = [f"{name} only in {keys[0][0]}" for name in first if name not in second]
    found += (f"{name} only in {keys[1][0]}" for name in second if name not in first)
    in_catalogs = all(catalog_tables(view, view.snapshot.names(asset)) for asset in pair)
    if in_catalogs and len({place_of(key[1]).store for key in keys}) == 1:
        found += (
            f"{name} is {type_} and {second[name]}"
            for name, type_ in first.items()
            if type_ and second.get(name) and type_ != second[name]
        )
    return found


def _unknown_roles(view: View, db: sqlite3.Connection) -> Iterator[tuple[str, Sequence[int]]]:
    for name, tables in view.fold.stitching.tables.current.copy().items():
        for role in {table.role for table in tables.values()} - {"", "primary", "replica"}:
            yield f"the role {role!r} is neither primary nor replica, and counts as replica", (name,)


def _unmatched(view: View, db: sqlite3.Connection) -> Iterator[tuple[str, Sequence[int]]]:
    for name in view.fold.stitching.unmatched_names():
        yield f"only the catalog file names {Ref(name.region, name.namespace, name.name)}", ()


def _lookalikes(view: View, db: sqlite3.Connection) -> Iterator[tuple[str, Sequence[int]]]:
    snapshot, assets = view.snapshot, view.fold.assets
    groups: dict[tuple[str, str], list[int]] = {}
    for name in np.flatnonzero(snapshot.flags.take(snapshot.shown_as) & SEEN).tolist():
        groups.setdefault(likeness(view, name), []).append(name)
    candidates = [names for names in groups.values() if len(names) > 1]
    candidates += (
        list(names) for names in view.fold.stitching.tables.by_uuid.copy().values() if len(names) > 1
    )
    listed: set[int] = set()
    for names in candidates:
        view.check_cancelled()
        members = _distinct(view, [name for name in names if name < len(snapshot.shown_as)])
        tables = set(snapshot.global_table.take(members).tolist())
        if len(members) < 2 or (len(tables) == 1 and tables != {-1}):
            continue
        for asset in sorted(members, key=assets.shown):
            if asset in listed or view.dropped(asset) or not view.shows(asset):
                continue
            if alike := lookalikes(view, asset):
                listed.update(alike, snapshot.copies(asset))
                common = "Iceberg UUID" if SAME_UUID in alike.values() else "name"
                others = "another asset" if len(alike) == 1 else f"{len(alike)} other assets"
                subject = (
                    f"{assets.shown_name[asset]} shares its {common} with {others}, but nothing joins them"
                )
                yield subject, (asset, *sorted(alike, key=assets.shown))


def _unwritten(view: View, db: sqlite3.Connection) -> Iterator[tuple[str, Sequence[int]]]:
    snapshot = view.snapshot
    written = snapshot.flags & WRITTEN > 0
    written[snapshot.shown_as.take(view.fold.bindings.output.values.take(np.flatnonzero(view.in_force)))] = (
        True
    )
    source, target, _ = snapshot.flows[0].T
    written[target[written.take(source)]] = True
    is_shown = snapshot.shown_as == np.arange(len(written))
    for asset in np.flatnonzero(is_shown & ~written & (snapshot.absent_since == FOREVER)).tolist():
        view.check_cancelled()
        if any(db.execute(_IS_READ, (name,)).fetchone() for name in snapshot.names(asset)):
            yield f"{view.fold.assets.shown_name[asset]} is read, and nothing writes it", (asset,)


_FINDERS: dict[str, Finder] = {
    "two_primaries": _two_primaries,
    "identity_conflict": _contested,
    "schemas_differ": _differing_schemas,
    "unknown_role": _unknown_roles,
    "unmatched_name": _unmatched,
    "lookalike": _lookalikes,
    "unwritten_input": _unwritten,
}
