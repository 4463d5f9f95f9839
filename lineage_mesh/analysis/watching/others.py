"""The changes that facts other than events have made: traffic, annotations, catalogs and retractions."""

import sqlite3
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lineage_mesh.analysis.changes.edges import edge_changes
from lineage_mesh.analysis.changes.log import NONE, ChangeLog
from lineage_mesh.analysis.changes.operators import REWIRING
from lineage_mesh.analysis.changes.window import Window, names_of
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.watching.news import Notice
from lineage_mesh.analysis.watching.runs import window_from
from lineage_mesh.model.facts import (
    HEALTH,
    AnnotationEntry,
    Call,
    CatalogEntry,
    CatalogTable,
    ExpectedRegions,
    Source,
    Traffic,
    decode,
)
from lineage_mesh.model.ledger import version_of
from lineage_mesh.model.requests import Level
from lineage_mesh.model.times import SECOND
from lineage_mesh.model.watching import NoticeKind
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.subjects import column_id, names_under, writers_of

_HALVES_APART = 30 * SECOND


def traced_changes(
    view: View, db: sqlite3.Connection, traffic: list[tuple[str, Traffic]], level: Level
) -> Iterator[ChangeLog]:
    """A traced edge begins with its first span. That of a call may come before the half that completes it."""
    periods = []
    for region, tally in ((region, tally) for region, each in traffic for tally in each.tallies):
        query = "SELECT body FROM contents WHERE hash = ? AND region = ?"
        for (body,) in db.execute(query, (tally.relation, region)):
            is_inbound = isinstance(relation := decode(body), Call) and relation.caller is None
            periods.append(
                (tally.first - _HALVES_APART * is_inbound, tally.first + _HALVES_APART * is_inbound)
            )
    if not periods:
        return
    fold, count = view.fold, len(view.in_force)
    is_traced = fold.writers.source.values == SOURCES.index(Source.TRACE)
    outputs = fold.bindings.output.values[:count][is_traced.take(fold.bindings.writer.values[:count])]
    starts, ends = np.sort(periods, axis=0).T
    wanted = names_of(view, view.snapshot.shown_as.take(outputs))
    for log in edge_changes(window_from(view, int(starts[0]) - 1, wanted, level), db):
        is_within = starts.searchsorted(log.time, "right") > ends.searchsorted(log.time)
        yield log.where(is_within & is_traced.take(log.writer))


def rewirings(
    view: View, db: sqlite3.Connection, entries: list[AnnotationEntry], level: Level
) -> Iterator[ChangeLog]:
    """The edges that operators have added, removed, or retired with their jobs."""
    rewiring = [entry for entry in entries if entry.annotation.kind in REWIRING]
    for time in sorted({entry.time for entry in rewiring}):
        assets = [asset for entry in rewiring if entry.time == time for asset in _annotated(view, entry)]
        window = Window.between(view, time - 1, time, np.array(assets, np.intp), level=level, net=False)
        yield from edge_changes(replace(window, bridges=False), db)


def annotation_notices(view: View, entry: AnnotationEntry) -> Iterator[Notice]:
    """A rule that names neither an asset nor a job may concern any."""
    said = entry.annotation
    what = f"{said.kind} undone" if entry.undone else str(said.kind)
    notice = Notice(entry.time, NoticeKind.ANNOTATION_CHANGED, after=what, operator=entry.author)
    if said.subject is None:
        yield notice._replace(operator=None) if view.is_scoped else notice
    column = column_id(view.fold, said.asset)
    yield from (notice._replace(target=asset << 32 | column) for asset in _annotated(view, entry))


def _annotated(view: View, entry: AnnotationEntry) -> list[int]:
    """The visible assets that it names, or that its job writes."""
    fold, version = view.fold, version_of(view.fold.assets.rules, entry, "")
    names = np.array(names_under(view.snapshot, version.asset) if version.asset else (), np.intp)
    if version.job and not version.asset:
        writers = list(filter(view.shows_job, writers_of(fold, version.job)))
        count = len(view.in_force)
        names = fold.bindings.output.values[:count][np.isin(fold.bindings.writer.values[:count], writers)]
    return sorted(set(view.snapshot.shown_as.take(names[view.shows_assets(names)]).tolist()))


def catalog_notices(view: View, region: str, entry: CatalogEntry) -> Iterator[Notice]:
    """Rules and withdrawals may concern any asset."""
    statement, target = entry.statement, NONE
    if entry.key == HEALTH or isinstance(statement, ExpectedRegions):
        return
    if isinstance(statement, CatalogTable):
        assets = view.fold.assets
        name = assets.find(statement.name.region or region, *assets.rules.asset(statement.name)[:2])
        if name is None or name >= len(view.snapshot.shown_as) or not view.shows(name):
            return
        target = view.snapshot.shown_as.item(name) << 32
    yield Notice(entry.time, NoticeKind.CATALOG_CHANGED, target)
