"""Owners, tags, SLAs and all else that operators and producers have said, as one view sees them."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from lineage_mesh.analysis import overrides
from lineage_mesh.analysis.annotated import (
    assets_under,
    shows_asset_key,
    shows_job_key,
    with_replicas,
)
from lineage_mesh.analysis.reported import Index, Reported, index_of, reported, tagged_names
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotation_rules import DAYS, duration, sla_fields, time_of_day
from lineage_mesh.model.annotations import Annotation, Kind
from lineage_mesh.model.answers import Gap, JobRef, Owner, Tag
from lineage_mesh.model.edges import ASSET
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.ledger import Key, Version
from lineage_mesh.model.times import to_micros
from lineage_mesh.model.traits import (
    Block,
    Correction,
    Deprecation,
    ExpectedJob,
    Masking,
    Note,
    Policy,
    Sla,
    TagRow,
    Waiver,
)
from lineage_mesh.store.fold.sightings import job_subject
from lineage_mesh.store.fold.subjects import column_id, writers_of

SLA_TAG = "sla"


class Traits:
    """For one query. Assets are those that the view shows, and what it hides is left out.

    Ask for many at once: each call reads the fold's file.
    """

    def __init__(self, view: View) -> None:
        self._view = view

    def owners(self, assets: Iterable[int]) -> dict[int, tuple[Owner, ...]]:
        """Of each asset, perhaps none."""
        said = self._of_assets(assets, self._index.owned)
        return {asset: overrides.asset_owners(self._view, asset, it.owners) for asset, it in said.items()}

    def job_owners(self, writers: Iterable[int]) -> dict[int, tuple[Owner, ...]]:
        """By writer, those of its job."""
        if not self._index.has_jobs and Kind.OWNER not in self._view.snapshot.ledger.families:
            return dict.fromkeys(map(int, writers), ())
        return {w: overrides.job_owners(self._view, job, it.owners) for w, job, it in self._of_jobs(writers)}

    def tags(self, assets: Iterable[int]) -> dict[int, tuple[Tag, ...]]:
        """Of each asset and its columns."""
        said = self._of_assets(assets, tagged_names(self._index, None))
        return {
            asset: tuple(each.tag for each in overrides.asset_tags(self._view, asset, it.tags))
            for asset, it in said.items()
        }

    def all_tags(self, keys: Collection[str] | None = None) -> list[TagRow]:
        """Every tag of an asset or a column, or those with some keys in any case. It is in order of asset.

        A tag on a column that no schema, edge or annotation has named is left out.
        """
        view, shown_as = self._view, self._view.snapshot.shown_as
        wanted = None if keys is None else {key.lower() for key in keys}
        names = tagged_names(self._index, wanted)
        assets = {shown_as.item(name) for name in names if name < len(shown_as)}
        stated = (
            it for it in self._in_force(Kind.TAG) if wanted is None or it.annotation.tag.lower() in wanted
        )
        assets.update(asset for key in {it.asset for it in stated} for asset in with_replicas(view, key))
        rows = []
        for asset, said in self._of_assets(sorted(filter(view.shows, assets)), names).items():
            for tag, *flags in overrides.asset_tags(view, asset, said.tags):
                column = view.fold.columns.find_key(tag.column) if tag.column else ASSET
                if column is not None and (wanted is None or tag.key.lower() in wanted):
                    rows.append(TagRow(asset, column, tag.key, tag.value, *flags))
        return rows

    @cached_property
    def slas(self) -> dict[int, Sla]:
        """An operator's, or else a tag `sla` whose value is one. A global name's holds for each copy."""
        slas = {}
        for row in reversed(self.all_tags([SLA_TAG])):
            said = Annotation(Kind.SLA, **sla_fields(row.value))  # type: ignore[arg-type]
            if row.column == ASSET and not row.inherited and (sla := _sla(said, None)):
                slas[row.asset] = sla
        for version in self._in_force(Kind.SLA):
            sla = _sla(version.annotation, _note(version))
            for asset in assets_under(self._view, version.asset):
                if sla:
                    slas[asset] = sla
                else:
                    self._view.gaps.append(Gap("unknown_time_zone", version.annotation.timezone))
        return slas

    @cached_property
    def waivers(self) -> list[Waiver]:
        """Expired ones too, so that an answer can say so."""
        view, found = self._view, []
        for version, asset in self._on_assets(Kind.WAIVER):
            said, sources = version.annotation, tuple(with_replicas(view, version.other))
            assert said.expires is not None
            if sources or not version.other:
                consumer = (asset, column_id(view.fold, said.asset), _job(version))
                expiry = (said.expires, to_micros(said.expires) <= view.now)
                found.append(
                    Waiver(*consumer, sources, column_id(view.fold, said.source), *expiry, _note(version))
                )
        return found

    @cached_property
    def maskings(self) -> list[Masking]:
        found = []
        for version, asset in self._on_assets(Kind.MASKING):
            said = version.annotation
            limits = (said.function.lower(), said.tag.lower(), said.region)
            found.append(
                Masking(asset, column_id(self._view.fold, said.asset), _job(version), *limits, _note(version))
            )
        return found

    @cached_property
    def blocks(self) -> list[Block]:
        return [
            Block(
                asset, column_id(self._view.fold, it.annotation.asset), it.annotation.tag.lower(), _note(it)
            )
            for it, asset in self._on_assets(Kind.BLOCK)
            if asset is not None
        ]

    @cached_property
    def policies(self) -> list[Policy]:
        pairs = ((it.annotation, _note(it)) for it in self._in_force(Kind.POLICY))
        return [
            Policy(it.tag.lower(), it.value.lower(), it.region, it.allowed_regions, by) for it, by in pairs
        ]

    @cached_property
    def deprecations(self) -> dict[int, Deprecation]:
        """That of a primary holds for its replicas, unless its successor is one of them."""
        view, found = self._view, {}
        for version in self._in_force(Kind.DEPRECATE):
            named, successors = version.annotation.successor, assets_under(view, version.other)
            name = named.name if named and version.other and shows_asset_key(view, version.other) else ""
            assets = with_replicas(view, version.asset)
            for asset in assets if set(assets).isdisjoint(successors) else assets_under(view, version.asset):
                found[asset] = Deprecation(next(iter(successors), None), name, _note(version))
        return found

    @cached_property
    def retired_jobs(self) -> dict[JobRef, Note]:
        return {job: _note(it) for it in self._in_force(Kind.RETIRE) if (job := _job(it))}

    @cached_property
    def retired_writers(self) -> set[int]:
        """Their edges are out of the view already, but not their runs and reads."""
        jobs = (it.job for it in self._in_force(Kind.RETIRE) if it.job)
        return {writer for job in jobs for writer in writers_of(self._view.fold, job)}

    @cached_property
    def expected_jobs(self) -> list[ExpectedJob]:
        found = []
        for version in self._in_force(Kind.EXPECT):
            said, entry = version.annotation, version.entry
            assert version.job is not None
            every = duration(said.every) if said.every else None
            found.append(
                ExpectedJob(JobRef(*version.job), said.engine, said.owners, every, entry.group, entry.time)
            )
        return found

    @cached_property
    def corrections(self) -> list[Correction]:
        """The view's edges have them applied already."""
        view = self._view
        return [
            Correction(
                it.annotation.kind == Kind.ADD_EDGE,
                *(source, column_id(view.fold, it.annotation.source)),
                *(target, column_id(view.fold, it.annotation.asset)),
                _job(it),
                _note(it),
            )
            for it in self._in_force(Kind.ADD_EDGE)
            for source in assets_under(view, it.other)
            for target in assets_under(view, it.asset)
        ]

    @cached_property
    def _index(self) -> Index:
        return index_of(self._view.fold)

    def _in_force(self, kind: Kind) -> list[Version]:
        view = self._view
        versions = view.snapshot.ledger.in_force(kind, view.snapshot.at)
        return (
            [it for it in versions if not it.job or shows_job_key(view, it.job)]
            if view.is_scoped
            else versions
        )

    def _on_assets(self, kind: Kind) -> Iterator[tuple[Version, int | None]]:
        """Each with each asset that it is about, or with None if it names no asset."""
        for version in self._in_force(kind):
            for asset in assets_under(self._view, version.asset) if version.asset else [None]:
                yield version, asset

    def _of_assets(self, assets: Iterable[int], speaking: set[int]) -> dict[int, Reported]:
        said = dict.fromkeys(map(int, assets), Reported())
        groups = ((asset, self._view.every_name(asset)) for asset in said) if speaking else ()
        names = {asset: group for asset, group in groups if not speaking.isdisjoint(group)}
        if names:
            said.update(zip(names, reported(self._view, self._index, names.values()), strict=True))
        return said

    def _of_jobs(self, writers: Iterable[int]) -> Iterator[tuple[int, Key, Reported]]:
        view = self._view
        jobs = {writer: view.fold.writers.key(writer) for writer in map(int, writers)}
        shown = list({job for writer, job in jobs.items() if view.shows_job(writer)})
        said = dict.fromkeys(shown, Reported())
        if self._index.has_jobs:
            groups = ([job_subject(writer) for writer in writers_of(view.fold, job)] for job in shown)
            said.update(zip(shown, reported(view, self._index, groups), strict=True))
        nobody = ("", "", "")
        return ((w, job, said[job]) if job in said else (w, nobody, Reported()) for w, job in jobs.items())


def _note(version: Version) -> Note:
    return Note(version.id, version.entry.author, version.annotation.reason, version.entry.time)


def _job(version: Version) -> JobRef | None:
    return JobRef(*version.job) if version.job else None


def time_zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name or "UTC")
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def _sla(said: Annotation, note: Note | None) -> Sla | None:
    terms = _terms(said.deadline, said.timezone, said.days, said.max_age)
    return terms and Sla(*terms[:-1], note)


@lru_cache(1024)
def _terms(deadline: str, timezone: str, days: tuple[str, ...], max_age: str) -> Sla | None:
    """Many assets share a few."""
    try:
        clock = time_of_day(deadline) if deadline else None
        age = duration(max_age) if max_age or not deadline else None
    except InvalidInputError:
        return None
    zone = time_zone(timezone)
    return Sla(clock, zone, frozenset(map(DAYS.index, days or DAYS)), age, None) if zone else None
