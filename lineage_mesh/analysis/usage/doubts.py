"""The ways in which an asset can be in use though no reader of it is known."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lineage_mesh.analysis.assemble import contested_names, pick
from lineage_mesh.analysis.asset_graph import NO_JOB, one_for_copies
from lineage_mesh.analysis.evidence import lookalikes
from lineage_mesh.analysis.quality import blind_jobs
from lineage_mesh.analysis.usage.naming import by_name, flagged, spelled
from lineage_mesh.analysis.usage.readers import in_order
from lineage_mesh.analysis.usage.reads import DASHBOARD, JOB, QUERY, SERVICE, Reads
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.facts import Source
from lineage_mesh.model.names import last_segment, place_of
from lineage_mesh.model.times import to_datetime
from lineage_mesh.model.usage import DoubtReason
from lineage_mesh.store.fold.assets import WRITTEN
from lineage_mesh.store.fold.dictionaries import SOURCES

_FEEDS = {JOB: "job runs", QUERY: "logged queries", SERVICE: "traces"}
_NAMED_GAPS = 3
_ROOT = "/"


class Horizon(NamedTuple):
    """What the server knows of its own limits."""

    gaps: Sequence[Gap]
    regions: Sequence[str]
    only_region: str | None  # of a node, unless the caller has asked for a local answer


class Doubt(NamedTuple):
    reason: DoubtReason
    assets: Flags
    detail: str | Callable[[int], str]


class Doubts:
    def __init__(self, reads: Reads, is_used: Flags) -> None:
        self._reads, self._view, self._is_used = reads, reads.view, is_used
        fold, self._size = reads.view.fold, reads.graph.size
        self._all = np.ones(self._size, bool)
        self._places = [fold.places[place] for place in range(len(fold.places))]
        self._place = fold.assets.place.values[: self._size]
        self._named = np.flatnonzero(reads.jobs.take(reads.sighted.writer) != NO_JOB)  # rows of `sighted`

    def every(self, horizon: Horizon, checks: Flags) -> Iterator[Doubt]:
        """`checks` are the reads that only test their asset."""
        if gaps := sorted(horizon.gaps):
            named = "; ".join(f"{gap.reason}: {gap.subject}" for gap in gaps[:_NAMED_GAPS])
            yield Doubt(DoubtReason.INCOMPLETE, self._all, named + "; and more" * (len(gaps) > _NAMED_GAPS))
        if horizon.only_region:
            detail = f"this node knows only the readers in {horizon.only_region}"
            yield Doubt(DoubtReason.ONE_REGION, self._all, detail)
        yield from self._of_regions(horizon.regions)
        yield from self._of_coverage()
        yield from self._of_readers(checks)
        yield from self._of_assets()
        yield from self._of_identity()
        yield self._of_folders()

    def _of_regions(self, connected: Sequence[str]) -> Iterator[Doubt]:
        """An unwatched region may have read anything; a short feed hides reads only of its own stores."""
        reads, writers, seen = self._reads, self._view.fold.writers, self._reads.sighted
        kinds = reads.writer_kinds.take(seen.writer.take(self._named))
        sources = writers.source.values.take(seen.writer.take(self._named))
        # Files and declarations come when they change, so their times say nothing of watching.
        has_runs = (kinds != JOB) | np.isin(
            sources, [SOURCES.index(Source.EMITTER), SOURCES.index(Source.DBT)]
        )
        places = writers.place.values.take(seen.writer.take(self._named))
        for region in sorted({region for region, _ in self._places}.union(connected)):
            is_here = np.array([each == region for each, _ in self._places], bool)
            own = is_here.take(places)
            if not own.any():
                if not self._view.is_partial:
                    assets = self._all if region in connected else self._in_places(is_here)
                    yield Doubt(DoubtReason.SHORT_HISTORY, assets, f"{region} has reported no job")
                continue
            whole = list(self._of_times(f"events from {region}", self._named[own], self._all))
            yield from whole
            for kind, feed in _FEEDS.items():
                if len(rows := self._named[own & has_runs & (kinds == kind)]):
                    assets = self._in_places(self._places_of(rows))
                    found = self._of_times(f"{feed} from {region}", rows, assets)
                    yield from (it for it in found if all(it.reason != each.reason for each in whole))
                    if kind == SERVICE:
                        detail = f"services in {region} use its store, and their traces are sampled"
                        yield Doubt(DoubtReason.SAMPLING, assets, detail)

    def _of_coverage(self) -> Iterator[Doubt]:
        """A job whose lineage is not known may read whatever its region can reach."""
        writers = self._reads.sighted.writer.take(self._named)
        places = self._view.fold.writers.place.values.take(writers)
        is_worldwide = np.array([place_of(namespace).worldwide for _, namespace in self._places], bool)
        for region, counts in blind_jobs(self._view).items():
            is_here = np.array([each == region for each, _ in self._places], bool)
            stores = is_here | is_worldwide | self._places_of(self._named[is_here.take(places)])
            states = ", ".join(f"{count:,} {state}" for state, count in counts.items())
            detail = f"some jobs in {region} have unknown reads ({states})"
            yield Doubt(DoubtReason.COVERAGE, self._in_places(stores), detail)

    def _of_times(self, what: str, rows: Ints, assets: Flags) -> Iterator[Doubt]:
        reads, now = self._reads, self._view.now
        first, last = reads.sighted.first.take(rows).min(), reads.sighted.last.take(rows).max()
        if first > reads.since:
            yield Doubt(DoubtReason.SHORT_HISTORY, assets, f"{what} go back only to {_day(first)}")
        if last < now - (now - reads.since) // 3:
            yield Doubt(DoubtReason.QUIET, assets, f"{what} end on {_day(last)}")

    def _places_of(self, rows: Ints) -> Flags:
        """The stores of these sightings, under all the names of their assets."""
        assets = flagged(self._size, self._reads.sighted.asset.take(rows))
        return flagged(len(self._places), self._place[assets.take(self._view.snapshot.shown_as)])

    def _in_places(self, places: Flags) -> Flags:
        return flagged(self._size, self._view.snapshot.shown_as[places.take(self._place)])

    def _of_readers(self, checks: Flags) -> Iterator[Doubt]:
        reads, writers = self._reads, self._view.fold.writers
        patience = reads.of_jobs(writers.patience.values[: len(reads.jobs)]).take(reads.job)
        is_idle = ~reads.is_active & ~reads.is_retired
        is_due = is_idle & (self._view.now - reads.last <= patience)
        is_mute = reads.job_has_run & ~np.isin(reads.job, reads.job[reads.is_active])
        is_shown = is_idle & reads.has_edge & (reads.kind == DASHBOARD) & (reads.job != NO_JOB)
        for reason, rows, words in (
            (DoubtReason.RARE_READER, is_due, "{} runs seldom, and read it on {}"),
            (
                DoubtReason.COVERAGE,
                is_idle & is_mute,
                "{} still runs, but has named no input since it read this on {}",
            ),
            (DoubtReason.DASHBOARD, is_shown, "{} built a dashboard on it on {}, which may still query it"),
            (DoubtReason.CHECKED, checks, "{} reads it for quality checks, last on {}"),
        ):

            def detail(asset: int, rows: Flags = rows, words: str = words) -> str:
                first, stop = reads.asset.searchsorted([asset, asset + 1])
                own = first + np.flatnonzero(rows[first:stop])
                row = in_order(reads, own, -reads.last.take(own))[0]
                return words.format(writers.name[reads.job[row]], _day(reads.last[row]))

            yield Doubt(reason, flagged(self._size, reads.asset[rows]), detail)

    def _of_assets(self) -> Iterator[Doubt]:
        reads, view, onto = self._reads, self._view, one_for_copies(self._view)
        is_new = (reads.first_seen > reads.since) & (reads.first_seen <= view.snapshot.at)
        yield Doubt(DoubtReason.NEW, is_new, lambda asset: f"first seen on {_day(reads.first_seen[asset])}")
        yield Doubt(DoubtReason.SLA, flagged(self._size, list(reads.traits.slas)), "it has an SLA")
        yield Doubt(
            DoubtReason.SPARE_COPY,
            flagged(self._size, onto[self._is_used]).take(onto),
            lambda asset: f"another copy of {view.snapshot.global_name(asset)} is in use, and may fail over",
        )

    def _of_identity(self) -> Iterator[Doubt]:
        """Where a stitch is missing, an asset's readers are found under another name that nothing writes."""
        reads, view, shown_as = self._reads, self._view, self._view.snapshot.shown_as
        details = {
            shown_as.item(name): subject for subject, names in contested_names(view, None) for name in names
        }
        is_source = self._is_used & reads.is_stored & (view.snapshot.flags & WRITTEN == 0)
        is_source[reads.graph.target] = False
        names = view.fold.assets
        for segment in set(map(last_segment, pick(names.name, np.flatnonzero(is_source.take(shown_as))))):
            namesakes = [shown_as.item(it) for it in names.by_last_segment[segment] if it < self._size]
            for asset in namesakes if len(namesakes) > 1 else ():
                if reads.is_live[asset] and not self._is_used[asset]:
                    view.check_cancelled()
                    twins = np.array(list(lookalikes(view, asset)), np.intp)
                    for twin in by_name(view, twins[is_source.take(twins)])[:1].tolist():
                        details[asset] = f"it may be {spelled(view, twin)}, which is read and never written"
        yield Doubt(DoubtReason.IDENTITY, flagged(self._size, list(details)), details.__getitem__)

    def _of_folders(self) -> Doubt:
        """A folder's reader reads all within it, and deleting a folder deletes all within it."""
        view, shown_as = self._view, self._view.snapshot.shown_as
        holds_paths = np.array([place_of(namespace).holds_paths for _, namespace in self._places], bool)
        names = np.flatnonzero(holds_paths.take(self._place) & self._reads.is_live.take(shown_as)).tolist()
        names = list(filter(view.shows, names))
        paths = {
            view.fold.assets.key(name)[1:]: shown_as.item(name)
            for name in names
            if self._is_used[shown_as[name]]
        }
        around: dict[tuple[str, str], int] = {}
        for (namespace, path), asset in sorted(paths.items()):
            for folder in _folders(path):
                around.setdefault((namespace, folder), asset)
        details = {}
        for name in (name for name in names if not self._is_used[shown_as[name]]) if paths else ():
            _, namespace, path = view.fold.assets.key(name)
            outer = [paths[namespace, it] for it in _folders(path) if (namespace, it) in paths]
            if outer:
                details[shown_as.item(name)] = f"it lies within {spelled(view, outer[0])}, which is in use"
            elif (inner := around.get((namespace, path))) is not None:
                details[shown_as.item(name)] = f"it holds {spelled(view, inner)}, which is in use"
        return Doubt(DoubtReason.NESTED_PATH, flagged(self._size, list(details)), details.__getitem__)


def _folders(path: str) -> Iterator[str]:
    """Those that enclose it, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path
    yield _ROOT


def _day(time: int) -> str:
    return f"{to_datetime(int(time)):%Y-%m-%d}"
