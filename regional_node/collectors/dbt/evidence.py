"""Works out from the node's graph in which namespace a project's tables are."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing

from lineage_mesh.model.facts import Name, Role, Source
from lineage_mesh.model.names import last_segment, place_of
from lineage_mesh.sql.dialects import dialect_for_namespace
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.sqlite import connect
from regional_node.collectors.dbt.columns import dialect_of
from regional_node.collectors.dbt.notes import Evidence, Strength

_NEXT_WRITER = "SELECT min(writer) FROM sightings WHERE asset = ? AND role = ? AND writer > ?"


def find_evidence(
    fold: Fold, region: str, tables: Mapping[str, str], adapter: str | None, namespace: str | None
) -> list[Evidence]:
    """All of the strongest kind, one for each namespace. `tables` gives the name of each node's table."""
    wanted = namespace and place_of(namespace).namespace
    by_events: dict[str, tuple[str, str]] = {}
    by_assets: dict[str, str] = {}
    with closing(connect(fold.path)) as db:
        for unique_id, table in tables.items():
            for asset in _namesakes(fold, region, table):
                normal, shown = fold.assets.key(asset)[1], fold.assets.shown(asset)[1]
                if normal in by_events or wanted not in (None, normal):
                    continue
                for role, writer in _witnesses(fold, db, asset):
                    _, job_namespace, job = fold.writers.key(writer)
                    if job == unique_id and role == Role.WRITE:
                        by_events[normal] = max(by_events.get(normal, ("", "")), (shown, job_namespace))
                    elif _could_hold(shown, adapter):
                        by_assets[normal] = shown
    if by_events or namespace:
        return [
            Evidence(Strength.EVENTS, namespace or shown, job) for shown, job in sorted(by_events.values())
        ]
    return [Evidence(Strength.ASSETS, shown) for shown in sorted(by_assets.values())]


def _namesakes(fold: Fold, region: str, table: str) -> Iterator[int]:
    assets = fold.assets
    for asset in tuple(assets.by_last_segment.get(last_segment(table), ())):
        home, namespace, name = assets.key(asset)
        if home == region and assets.rules.asset(Name(namespace, table)).name == name:
            yield asset


def _witnesses(fold: Fold, db: sqlite3.Connection, asset: int) -> Iterator[tuple[Role, int]]:
    """Who has named the asset, but for artifacts: they would be evidence for themselves."""
    for role in Role:
        writer = -1
        while (writer := db.execute(_NEXT_WRITER, (asset, role, writer)).fetchone()[0]) is not None:
            if SOURCES[fold.writers.source[writer]] != Source.DBT:
                yield role, writer


def _could_hold(namespace: str, adapter: str | None) -> bool:
    dialect = dialect_for_namespace(namespace)
    return place_of(namespace).store == adapter or (
        dialect is not None and dialect.name == dialect_of(adapter)
    )
