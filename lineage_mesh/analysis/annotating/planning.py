"""Works out which facts a request adds, given what is in force."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace

from lineage_mesh.analysis.annotating.naming import Naming
from lineage_mesh.analysis.annotating.remarks import Remarks
from lineage_mesh.analysis.traits import time_zone
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotation_rules import NAMES, check, check_completed, check_text, duration
from lineage_mesh.model.annotations import Annotate, Annotation, Kind, Named
from lineage_mesh.model.errors import (
    InvalidInputError,
    LineageError,
    NotFoundError,
    TooLargeError,
)
from lineage_mesh.model.facts import AnnotationEntry
from lineage_mesh.model.ledger import Version, speaking, version_of
from lineage_mesh.model.times import LATEST, to_datetime, to_micros

MAX_CHANGES = 500_000


class Change(NamedTuple):
    version: Version
    previous: Version | None
    remark: str

    @property
    def action(self) -> str:
        return "undo" if self.version.entry.undone else "change" if self.previous else "add"


class Plan(NamedTuple):
    changes: list[Change]
    unchanged: int


@contextmanager
def _about(field: str) -> Iterator[None]:
    """Says which part of the request an error is about."""
    try:
        yield
    except LineageError as error:
        error.field = (
            f"{field}.{error.field}" if error.field not in (None, "", "dataset", "column_fqn") else field
        )
        raise


class Planner:
    """`region` is the node's, or empty on an aggregator."""

    def __init__(
        self, view: View, db: sqlite3.Connection, region: str, request: Annotate, author: str
    ) -> None:
        self._view = view
        self._region = region
        self._request = request
        self._author = author
        self._ledger = view.snapshot.ledger
        self._remarks = Remarks(view, db)
        self._naming = Naming(view, region)

    def plan(self) -> Plan:
        self._check_request()
        wanted = self._wanted()
        changes = [change for version in wanted.values() if (change := self._change(version))]
        undoings = [self._undoing(it) for it in self._to_undo(wanted) if not it.entry.undone]
        return Plan(changes + undoings, len(wanted) - len(changes))

    def _check_request(self) -> None:
        request = self._request
        for field in ("group", "reason", "author"):
            check_text(getattr(request, field), field)
        if request.replace and not request.group:
            raise InvalidInputError("needs a group", field="replace")
        if not (request.annotations or request.undo or request.replace):
            raise InvalidInputError("there is nothing to annotate or to undo", field="annotations")

    def _wanted(self) -> dict[str, Version]:
        """A pattern yields to a name, and otherwise two annotations may not contradict each other."""
        wanted: dict[str, Version] = {}
        named: set[str] = set()
        for index, given in enumerate(self._request.annotations):
            self._view.check_cancelled()
            is_pattern = bool(given.subject and "*" in given.subject.name)
            with _about(f"annotations[{index}]"):
                for annotation in self._completed(given):
                    version = self._version(annotation)
                    if version.id not in named:
                        wanted[version.id] = version
                    elif not is_pattern and _gist(wanted[version.id]) != _gist(version):
                        about = annotation.subject or annotation.tag
                        raise InvalidInputError(f"contradicts an earlier {annotation.kind} for {about}")
                    if not is_pattern:
                        named.add(version.id)
                if len(wanted) > MAX_CHANGES:
                    raise TooLargeError(f"the request makes more than {MAX_CHANGES:,} annotations")
        return wanted

    def _completed(self, given: Annotation) -> Iterator[Annotation]:
        check(given)
        said = self._with_defaults(given)
        fields = [field for field in NAMES if getattr(said, field)]
        for names in product(*(self._names(said, field) for field in fields)):
            annotation = replace(said, **dict(zip(fields, names, strict=True)), idle="")
            if annotation.successor and annotation.successor == annotation.asset:
                raise InvalidInputError("is the asset itself", field="successor")
            if not said.idle or self._is_idle(annotation, duration(said.idle)):
                check_completed(annotation)
                self._require_own(annotation)
                yield annotation

    def _with_defaults(self, said: Annotation) -> Annotation:
        if said.timezone and not time_zone(said.timezone):
            raise InvalidInputError(
                f"{said.timezone!r} is not a time zone such as Europe/Berlin", field="timezone"
            )
        if said.since and to_micros(said.since) > self._view.now:
            raise InvalidInputError("is in the future", field="since")
        return replace(
            said,
            tag=said.tag.strip(),
            value=said.value.strip() or ("true" if said.kind == Kind.TAG else ""),
            owners=tuple(dict.fromkeys(owner.strip() for owner in said.owners)),
            region=said.region or ("" if said.subject else self._region),
            reason=said.reason or self._request.reason,
            since=said.since and to_datetime(to_micros(said.since)),
            expires=said.expires and to_datetime(to_micros(said.expires)),
        )

    def _names(self, said: Annotation, field: str) -> list[Named]:
        named = getattr(said, field)
        with _about(field):
            if field == "job":
                return (
                    [self._naming.unseen_job(named)] if said.kind == Kind.EXPECT else self._naming.jobs(named)
                )
            is_added = said.kind == Kind.ADD_EDGE
            names = self._naming.assets(named, patterns=field == "asset" and not is_added, copies=is_added)
            if is_added and (len(names) > 1 or names[0].is_global):
                raise InvalidInputError(f"{named.name!r} is a global table; say which copy, by its region")
            return names[:1] if field == "successor" else names

    def _is_idle(self, annotation: Annotation, period: int) -> bool:
        job = annotation.job
        assert job is not None
        key = (job.region, job.namespace, job.name)
        last = self._remarks.last_run(key)
        return last is None or (last <= self._view.now - period and not self._remarks.needs_no_runs(key))

    def _require_own(self, said: Annotation) -> None:
        if self._region and said.home != self._region:
            about = said.subject or said.region
            raise InvalidInputError(
                f"{about} is outside this node's region, {self._region}; use the aggregator"
            )

    def _version(self, annotation: Annotation) -> Version:
        now = self._view.now
        since = to_micros(annotation.since) if annotation.since else now
        entry = AnnotationEntry(annotation, since, now, self._author, self._request.group)
        return version_of(self._view.fold.assets.rules, entry, self._region)

    def _change(self, version: Version) -> Change | None:
        history = self._ledger.history(version.id)
        previous = history[-1] if history and not history[-1].entry.undone else None
        if previous and _repeats(version, previous):
            return None
        return Change(self._after(version), previous, self._remarks.before(version))

    def _after(self, version: Version) -> Version:
        """Later than all others on its matter, even if a clock is behind."""
        history, entry = self._ledger.history(version.id), version.entry
        if history and history[-1].entry.recorded_time >= entry.recorded_time:
            return version._replace(entry=replace(entry, recorded_time=history[-1].entry.recorded_time + 1))
        return version

    def _to_undo(self, wanted: dict[str, Version]) -> list[Version]:
        found = {}
        for index, annotation_id in enumerate(self._request.undo):
            with _about(f"undo[{index}]"):
                version = speaking(self._ledger.history(annotation_id.strip().lower()), LATEST)
                if version is None:
                    raise NotFoundError(f"no annotation has the id {annotation_id[:80]!r}")
                if version.id in wanted:
                    raise InvalidInputError("is also among the annotations of this request")
                self._require_own(version.annotation)
                found[version.id] = version
        latest = (history[-1] for history in self._ledger.histories()) if self._request.replace else ()
        for version in latest:
            is_ours = version.entry.group == self._request.group and version.log_region == self._region
            if is_ours and version.id not in wanted and not version.entry.undone:
                found[version.id] = version
        return list(found.values())

    def _undoing(self, held: Version) -> Change:
        said, now = replace(held.annotation, since=None, reason=self._request.reason), self._view.now
        entry = AnnotationEntry(said, now, now, self._author, held.entry.group, undone=True)
        undoing = held._replace(entry=entry, log_region=self._region)
        is_foreign = held.log_region != self._region
        remark = f"it stays in force on the node of {held.log_region}" if is_foreign else ""
        return Change(self._after(undoing), held, remark)


def _gist(version: Version) -> Annotation:
    return replace(version.annotation, asset=None, source=None, reason="", since=None, tag="")


def _repeats(new: Version, old: Version) -> bool:
    """Leaving out the reason, the start or the group changes nothing."""
    said, held = new.annotation, old.annotation
    return (
        _gist(new) == _gist(old)
        and said.reason in ("", held.reason)
        and said.since in (None, held.since)
        and new.entry.group in ("", old.entry.group)
    )
