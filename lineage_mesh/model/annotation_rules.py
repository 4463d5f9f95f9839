"""What makes an annotation well formed, and which annotations replace each other."""

import re
from collections.abc import Iterator
from datetime import time
from functools import lru_cache

from msgspec.structs import asdict, replace

from lineage_mesh.model.annotations import Annotation, Kind, Named
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.names import MAX_NAME_LENGTH, REGION_PATTERN, REGION_RULE, place_of
from lineage_mesh.model.times import DAY, HOUR, SECOND

_EITHER = ("asset", "job")
# For each kind: groups of fields of which one each is needed, and the further fields that it may have.
FIELDS: dict[Kind, tuple[tuple[tuple[str, ...], ...], tuple[str, ...]]] = {
    Kind.OWNER: ((_EITHER, ("owners",)), ()),
    Kind.TAG: ((_EITHER, ("tag",)), ("value",)),
    Kind.UNTAG: ((_EITHER, ("tag",)), ()),
    Kind.SLA: ((("asset",), ("deadline", "max_age")), ("timezone", "days")),
    Kind.WAIVER: ((_EITHER, ("expires",)), ("source",)),
    Kind.MASKING: (((*_EITHER, "function"),), ("tag", "region")),
    Kind.BLOCK: ((("asset",),), ("tag",)),
    Kind.POLICY: ((("tag",), ("allowed_regions",)), ("value", "region")),
    Kind.DEPRECATE: ((("asset",),), ("successor",)),
    Kind.RETIRE: ((("job",),), ("idle",)),
    Kind.EXPECT: ((("job",),), ("engine", "every", "owners")),
    Kind.ADD_EDGE: ((("source",), ("asset",)), ("indirect",)),
    Kind.REMOVE_EDGE: ((("source",), ("asset",)), ("job",)),
}
DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
NAMES = ("asset", "job", "source", "successor")
# The kinds of one family contradict each other, so the later replaces the earlier.
_FAMILIES = {Kind.UNTAG: Kind.TAG, Kind.REMOVE_EDGE: Kind.ADD_EDGE}
_ON_WHOLE_ASSETS = (Kind.OWNER, Kind.SLA, Kind.DEPRECATE)
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": 60 * SECOND, "s": SECOND}
_WORDS = "weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[wdhms]"
_PERIOD = re.compile(rf"(\d{{1,10}}(?:\.\d{{1,6}})?) *({_WORDS}) *", re.ASCII)
_LONGEST = 36_525 * DAY
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def family(kind: Kind) -> Kind:
    return _FAMILIES.get(kind, kind)


def duration(text: str, field: str = "") -> int:
    """In microseconds."""
    lowered = text.strip().lower()
    micros = sum(float(count) * _UNITS[unit[0]] for count, unit in _PERIOD.findall(lowered))
    if _PERIOD.sub("", lowered) or not SECOND <= micros <= _LONGEST:
        raise InvalidInputError(f"{text[:80]!r} is not a duration such as 90m, 6h or 30d", field=field)
    return int(micros)


def time_of_day(text: str, field: str = "") -> time:
    found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", text.strip(), re.ASCII)
    if not found:
        raise InvalidInputError(f"{text[:80]!r} is not a time of day such as 05:00", field=field)
    return time(int(found[1]), int(found[2]))


def sla_fields(text: str) -> dict[str, str]:
    """Of the short form: `05:00`, `05:00 Europe/Berlin` or `6h`."""
    if ":" not in text:
        return {"max_age": text}
    deadline, _, zone = text.strip().partition(" ")
    return {"deadline": deadline, "timezone": zone.strip()}


def tag_fields(text: str) -> dict[str, str]:
    """Of the short form: `pii` or `tier=gold`."""
    key, _, value = text.partition("=")
    return {"tag": key.strip(), "value": value.strip()}


def check_text(text: str, field: str) -> None:
    if len(text) > MAX_NAME_LENGTH:
        raise InvalidInputError(f"is longer than {MAX_NAME_LENGTH} characters", field=field)
    if _CONTROLS.search(text):
        raise InvalidInputError("has a control character", field=field)


def check(annotation: Annotation) -> None:
    # Those of a bulk request differ only in their subject's name, so the rest is checked once.
    if named := annotation.subject:
        field = "asset" if annotation.asset else "job"
        _check_word(named.name, f"{field}.name")
        annotation = replace(annotation, **{field: replace(named, name=field)})
    _check_all(annotation)


def _check_word(text: str, field: str) -> None:
    check_text(text, field)
    if not text.strip():
        raise InvalidInputError("is empty", field=field)


@lru_cache(64)
def _check_all(annotation: Annotation) -> None:
    given = {name: value for name, value in asdict(annotation).items() if value}
    _check_fields(annotation, set(given))
    for field, text in _texts(given):
        _check_word(text, field)
        if field.endswith(("region", "regions")) and not re.fullmatch(REGION_PATTERN, text):
            raise InvalidInputError(f"{text[:80]!r} {REGION_RULE}", field=field)
        if field in ("max_age", "every", "idle"):
            duration(text, field)
        elif field == "deadline":
            time_of_day(text, field)
        elif field == "days" and text not in DAYS:
            raise InvalidInputError(f"{text[:80]!r} is not one of {', '.join(DAYS)}", field=field)
    whole = ("job", "successor", *(("asset",) if annotation.kind in _ON_WHOLE_ASSETS else ()))
    for field in whole:
        if field in given and given[field].column:
            raise InvalidInputError(
                f"takes no column in an annotation of kind {annotation.kind}", field=field
            )


def check_completed(annotation: Annotation) -> None:
    """For one whose names have been looked up."""
    check(annotation)
    for field in NAMES:
        if (named := getattr(annotation, field)) and not (
            named.region or (named.is_global and field != "job")
        ):
            raise InvalidInputError("needs a region", field=field)
    source, target = annotation.source, annotation.asset
    if annotation.kind != Kind.ADD_EDGE or not source or not target:
        return
    if source.is_global or target.is_global:
        raise InvalidInputError("an added edge joins copies, not global tables; give each end's region")
    if target.column and not source.column and not place_of(source.namespace).holds_endpoints:
        raise InvalidInputError("needs a column, as the edge's target has one", field="source")


def _check_fields(annotation: Annotation, given: set[str]) -> None:
    kind = annotation.kind
    needed, optional = FIELDS[kind]
    for group in needed:
        if given.isdisjoint(group):
            raise InvalidInputError(f"an annotation of kind {kind} needs {' or '.join(group)}")
    for field in sorted(given.difference(optional, ("kind", "reason", "since"), *needed)):
        raise InvalidInputError(f"is no part of an annotation of kind {kind}", field=field)
    if _EITHER in needed and given.issuperset(_EITHER):
        raise InvalidInputError("give an asset or a job, not both", field="job")
    if annotation.region and annotation.subject:
        raise InvalidInputError("goes inside the asset or the job", field="region")
    for field in ("timezone", "days"):
        if field in given and not annotation.deadline:
            raise InvalidInputError("needs a deadline", field=field)


def _texts(given: dict[str, object]) -> Iterator[tuple[str, str]]:
    for field, value in given.items():
        if isinstance(value, Named):
            parts = asdict(value).items()
            yield from ((f"{field}.{part}", text) for part, text in parts if text or part == "name")
        elif isinstance(value, tuple):
            yield from ((field, text) for text in value)
        elif isinstance(value, str):
            yield field, value
