"""Assets and jobs one link at a time, for callers that choose their own way through them."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import msgspec
import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.asset_graph import NO_JOB, asset_graph, job_numbers
from lineage_mesh.analysis.descriptions import said_of
from lineage_mesh.analysis.details import outline, summarise_job
from lineage_mesh.analysis.lookup import nothing_in
from lineage_mesh.analysis.run_history import run_history
from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import JobRef, JobSummary, Ref
from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.errors import AmbiguousNameError, InvalidInputError, NotFoundError
from lineage_mesh.model.facts import AssetDescription
from lineage_mesh.model.names import ASSET_KINDS, place_of
from lineage_mesh.model.times import BEGINNING, LATEST
from lineage_mesh.store.fold.dictionaries import SOURCES
from lineage_mesh.store.fold.sightings import job_subject, sightings_of
from lineage_mesh.store.sqlite import connect

_CANDIDATES = 50
_ONLY_LATER = """SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM sightings WHERE asset = value)
    AND NOT EXISTS (SELECT 1 FROM sightings WHERE asset = value AND at <= ?)"""


class NamedAsset(NamedTuple):
    id: int
    ref: Ref
    kind: str
    global_name: str | None
    dropped: bool


class Criteria(NamedTuple):
    words: str = ""
    region: str | None = None
    namespace: str | None = None

    def fitting(self, keys: Iterable[tuple[int, tuple[str, str, str]]]) -> list[int]:
        words, namespace = self.words.lower().split(), self.namespace and place_of(self.namespace).namespace
        return [
            number
            for number, key in keys
            if (not self.region or key[0] == self.region)
            and (not namespace or namespace == place_of(key[1].partition("#")[0]).namespace)
            and (not words or all(word in key[2].lower() for word in words))
        ]

    def among(self, keys: Sequence[tuple[int, tuple[str, str, str]]], what: str) -> list[int]:
        """Like `fitting`, but a misspelt region or namespace does not pass for an empty one."""
        found = self.fitting(keys)
        if not found and (self.region or self.namespace) and not self._replace(words="").fitting(keys):
            raise nothing_in(what, self.region, self.namespace)
        return found


def name_assets(view: View, assets: Sequence[int]) -> list[NamedAsset]:
    kinds = asset_kinds(view, np.array(assets, np.int32)).tolist()
    return [
        NamedAsset(it, view.ref(it), ASSET_KINDS[kind], view.snapshot.global_name(it), view.dropped(it))
        for it, kind in zip(assets, kinds, strict=True)
    ]


def in_order(view: View, names: Iterable[int]) -> list[int]:
    """The visible assets that have these names, by name."""
    shown_as = view.snapshot.shown_as
    assets = {shown_as.item(name) for name in names if name < len(shown_as)}
    shown = view.fold.assets.shown
    return sorted(filter(view.shows, assets), key=lambda asset: shown(asset)[::-1])


def list_assets(view: View, criteria: Criteria, kind: str | None) -> list[int]:
    """Those that are there at the view's time, and fit under any of their names."""
    if kind is not None and kind not in ASSET_KINDS:
        raise InvalidInputError(f"must be one of {', '.join(ASSET_KINDS)}, not {kind[:80]!r}", field="kind")
    graph, shown_as = asset_graph(view), view.snapshot.shown_as
    names = filter(view.shows, np.flatnonzero((graph.exists & ~graph.dropped).take(shown_as)).tolist())
    fitting = criteria.among([(name, view.fold.assets.key(name)) for name in names], "asset")
    assets = np.array(in_order(view, _known_by_then(view, fitting)), np.int32)
    found: list[int] = (
        assets[asset_kinds(view, assets) == ASSET_KINDS.index(kind)] if kind else assets
    ).tolist()
    return found


def list_jobs(view: View, criteria: Criteria) -> list[JobRef]:
    writers, numbers = view.fold.writers, job_numbers(view)
    seen = np.flatnonzero((numbers != NO_JOB) & writers.seen.values[: len(numbers)]).tolist()
    fitting = criteria.among([(writer, writers.key(writer)) for writer in seen], "job")
    return jobs_of(view, map(job_subject, _known_by_then(view, list(map(job_subject, fitting)))))


def _known_by_then(view: View, subjects: list[int]) -> list[int]:
    if view.snapshot.at == LATEST:
        return subjects
    with closing(connect(view.fold.path)) as db:
        later = {
            it
            for (it,) in db.execute(_ONLY_LATER, (msgspec.json.encode(subjects).decode(), view.snapshot.at))
        }
    return [it for it in subjects if it not in later]


def jobs_of(view: View, writers: Iterable[int]) -> list[JobRef]:
    """By name."""
    return [JobRef(*key) for key in sorted(set(map(view.fold.writers.key, writers)), key=lambda it: it[::-1])]


def find_job(view: View, name: str, namespace: str | None, region: str | None) -> JobRef:
    """By its stable name, or by one of those that runs have had."""
    writers, names = view.fold.writers, {name, view.fold.assets.rules.job(name)} - {""}
    named = (it for it, its_name in enumerate(writers.name) if its_name in names)
    keys = ((it, writers.key(it)) for it in named if writers.seen[it] and view.shows_job(it))
    found = jobs_of(view, Criteria("", region, namespace).fitting(keys))
    if not found:
        raise NotFoundError(
            f"no job is named {name[:200]!r}; `jobs` finds them by part of a name", field="name"
        )
    if len(found) > 1:
        message = f"{name!r} fits {len(found)} jobs; add a region or a namespace"
        candidates = [Ref(it.region, it.namespace, it.name) for it in found[:_CANDIDATES]]
        raise AmbiguousNameError(message, field="name", candidates=candidates)
    return found[0]


def writers_of(view: View, job: JobRef) -> Ints:
    found = (view.fold.writers.find(job.region, job.namespace, job.name, source) for source in SOURCES)
    return np.array([it for it in found if it is not None and view.shows_job(it)], np.int32)


def outline_assets(view: View, assets: Iterable[int]) -> list[dict[str, Any]]:
    with closing(connect(view.fold.path)) as db:
        return [outline(view, it, said_of(view, db, view.every_name(it), AssetDescription)) for it in assets]


def outline_jobs(view: View, jobs: Iterable[JobRef]) -> list[JobSummary]:
    def summary(db: sqlite3.Connection, job: JobRef) -> JobSummary:
        last_seen = {
            writer: max(
                (it.last for it in sightings_of(db, job_subject(writer), view.snapshot.at)), default=BEGINNING
            )
            for writer in writers_of(view, job).tolist()
        }
        return summarise_job(view, db, job, last_seen, ()) if last_seen else JobSummary(job=job)

    with closing(connect(view.fold.path)) as db:
        return [summary(db, job) for job in jobs]


def users_of(view: View, assets: Sequence[int], roles: Iterable[int]) -> list[list[JobRef]]:
    """The jobs that have written, or read, each, and are not retired."""
    with run_history(view) as runs:
        used, writers = runs.jobs_of(np.array(assets, np.int32), roles)
    active = ~np.isin(writers, list(Traits(view).retired_writers))
    return [jobs_of(view, writers[active & (used == asset)].tolist()) for asset in assets]


def ends_of(view: View, jobs: Sequence[tuple[JobRef, bool]]) -> list[list[int]]:
    """The inputs, or with True the outputs, of each job's edges and last run. A mere reader has no edges."""
    graph, numbers, found = asset_graph(view), job_numbers(view), []
    with run_history(view) as runs:
        for job, outputs in jobs:
            writers = writers_of(view, job)
            made = np.isin(graph.job, numbers.take(writers))
            names = (graph.target if outputs else graph.source)[made].tolist()
            for [run] in runs.latest(writers).values():
                names += run.outputs if outputs else run.inputs
            found.append(in_order(view, names))
    return found
