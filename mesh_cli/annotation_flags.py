"""Makes annotations from the flags of `annotate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lineage_mesh.model.annotation_rules import sla_fields, tag_fields
from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.times import parse_time

_ASSETS, _JOBS, _EITHER = "a NAME", "--job", "a NAME or --job"
# A flag that only qualifies others, and those others.
_QUALIFIERS = {
    "column": ("assets",),
    "idle": ("retire",),
    "days": ("sla",),
    "indirect": ("add_source",),
    "waive_for": ("waive_until",),
    "function": ("approve_masking",),
    "for_tag": ("approve_masking", "block", "allow_regions"),
}


@dataclass(frozen=True, kw_only=True)
class Flags:
    assets: Sequence[str]
    jobs: Sequence[str]
    column: str | None
    namespace: str | None
    region: str | None
    owner: Sequence[str]
    tag: Sequence[str]
    untag: Sequence[str]
    sla: Sequence[str]
    days: str | None
    deprecate: bool
    successor: str | None
    add_source: Sequence[str]
    remove_source: Sequence[str]
    indirect: bool
    retire: bool
    idle: str | None
    waive_until: str | None
    waive_for: str | None
    approve_masking: bool
    function: str | None
    block: bool
    allow_regions: str | None
    for_tag: str | None
    since: str | None

    @property
    def says_anything(self) -> bool:
        return any(self._statements()) or any(getattr(self, flag) for flag in (*_QUALIFIERS, "since"))

    def annotations(self) -> list[Annotation]:
        for flag, others in _QUALIFIERS.items():
            if getattr(self, flag) and not any(getattr(self, other) for other in others):
                raise InvalidInputError(f"{_spelled(flag)} needs {' or '.join(map(_spelled, others))}")
        since = parse_time(self.since, "since") if self.since else None
        found = []
        for flag, takes, kind, values in self._statements():
            subjects = self._subjects(takes, kind)
            if not subjects:
                raise InvalidInputError(f"{_spelled(flag)} needs {takes}")
            found += [Annotation(kind, since=since, **subject, **values) for subject in subjects]
        for given, field, shown in ((self.assets, "asset", _ASSETS), (self.jobs, "job", _JOBS)):
            if given and not any(getattr(each, field) for each in found):
                raise InvalidInputError(
                    f"nothing is said of {given[0]!r}; add a flag that takes {shown}, or --list"
                )
        return found

    def _statements(self) -> Iterator[tuple[str, str, Kind, dict[str, Any]]]:
        if self.owner:
            yield "owner", _EITHER, Kind.OWNER, {"owners": tuple(self.owner)}
        yield from (("tag", _EITHER, Kind.TAG, tag_fields(each)) for each in self.tag)
        yield from (("untag", _EITHER, Kind.UNTAG, {"tag": each}) for each in self.untag)
        if self.sla:
            parts = [sla_fields(each) for each in self.sla]
            if len({"deadline" in each for each in parts}) < len(parts):
                raise InvalidInputError("--sla takes at most one deadline and one maximum age")
            yield "sla", _ASSETS, Kind.SLA, {**parts[0], **parts[-1], "days": _listed(self.days)}
        if self.deprecate or self.successor:
            yield "deprecate", _ASSETS, Kind.DEPRECATE, {"successor": _named(self.successor)}
        for name in self.add_source:
            yield "add_source", _ASSETS, Kind.ADD_EDGE, {"source": Named(name), "indirect": self.indirect}
        for name in self.remove_source:
            yield "remove_source", _ASSETS, Kind.REMOVE_EDGE, {"source": Named(name)}
        if self.retire:
            yield "retire", _JOBS, Kind.RETIRE, {"idle": self.idle or ""}
        if self.waive_until:
            expires = parse_time(self.waive_until, "waive-until")
            yield "waive_until", _EITHER, Kind.WAIVER, {"expires": expires, "source": _named(self.waive_for)}
        if self.approve_masking:
            values = {"tag": self.for_tag or "", "function": self.function or ""}
            yield "approve_masking", "a NAME, --job or --function", Kind.MASKING, values
        if self.block:
            yield "block", _ASSETS, Kind.BLOCK, {"tag": self.for_tag or ""}
        if self.allow_regions:
            regions = {"allowed_regions": _listed(self.allow_regions)}
            yield "allow_regions", "--for-tag", Kind.POLICY, tag_fields(self.for_tag or "") | regions

    def _subjects(self, takes: str, kind: Kind) -> list[dict[str, Any]]:
        region, namespace = self.region or "", self.namespace or ""
        assets = [{"asset": Named(name, self.column or "", namespace, region)} for name in self.assets]
        jobs = [{"job": Named(name, "", "" if assets else namespace, region)} for name in self.jobs]
        if kind in (Kind.MASKING, Kind.REMOVE_EDGE) and assets and jobs:
            return [asset | job for asset in assets for job in jobs]
        if kind == Kind.POLICY:
            return [{"region": region}] if self.for_tag else []
        if kind == Kind.MASKING and self.function and not (assets or jobs):
            return [{"region": region}]
        return assets if takes == _ASSETS else jobs if takes == _JOBS else assets + jobs


def _spelled(flag: str) -> str:
    return _ASSETS if flag == "assets" else "--" + flag.replace("_", "-")


def _named(name: str | None) -> Named | None:
    return Named(name) if name else None


def _listed(text: str | None) -> tuple[str, ...]:
    return tuple(each.strip() for each in text.split(",")) if text else ()
