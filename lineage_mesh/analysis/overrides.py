"""Puts operators' word on owners and tags over producers'."""

from collections.abc import Iterable
from typing import NamedTuple

from lineage_mesh.analysis.annotated import inherited_keys, own_keys
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotations import Kind
from lineage_mesh.model.answers import Owner, Tag
from lineage_mesh.model.facts import Owners, Tags
from lineage_mesh.model.ledger import Key, Version
from lineage_mesh.model.names import column_key

OPERATOR = "operator"  # the type of an owner that an operator has named


class StatedTag(NamedTuple):
    tag: Tag
    by_operator: bool
    inherited: bool  # from the primary of its global table


def _about(view: View, kind: Kind, keys: Iterable[Key], *, jobs: bool = False) -> list[Version]:
    versions = view.snapshot.ledger.in_force(kind, view.snapshot.at, keys)
    return [it for it in versions if (it.asset is None) == jobs]


def _owners(stated: list[Version], reported: Owners = ()) -> tuple[Owner, ...]:
    if stated:
        return tuple(Owner(name, OPERATOR) for name in stated[-1].annotation.owners)
    return tuple(Owner(*owner) for owner in dict.fromkeys(reported))


def asset_owners(view: View, asset: int, reported: Owners) -> tuple[Owner, ...]:
    """A replica that has none takes those that an operator gave its primary."""
    if Kind.OWNER not in view.snapshot.ledger.families:
        return _owners([], reported)
    own = _owners(_about(view, Kind.OWNER, own_keys(view, asset)), reported)
    return own or _owners(_about(view, Kind.OWNER, inherited_keys(view, asset)))


def job_owners(view: View, job: Key, reported: Owners) -> tuple[Owner, ...]:
    if Kind.OWNER not in view.snapshot.ledger.families:
        return _owners([], reported)
    return _owners(_about(view, Kind.OWNER, [job], jobs=True), reported)


def asset_tags(view: View, asset: int, reported: Tags) -> list[StatedTag]:
    if Kind.TAG not in view.snapshot.ledger.families:
        return _tags(reported, [], [])
    own, inherited = (_about(view, Kind.TAG, keys(view, asset)) for keys in (own_keys, inherited_keys))
    return _tags(reported, own, inherited)


def job_tags(view: View, job: Key, reported: Tags) -> list[StatedTag]:
    return _tags(reported, _about(view, Kind.TAG, [job], jobs=True), [])


def _tags(reported: Tags, own: list[Version], inherited: list[Version]) -> list[StatedTag]:
    stated: dict[tuple[str, str], StatedTag | None] = {}
    for versions in (inherited, own):
        for version in versions:
            said = version.annotation
            column = said.asset.column if said.asset else ""
            tag = StatedTag(Tag(said.tag, said.value, column or None), True, versions is inherited)
            stated[said.tag.lower(), column_key(column)] = tag if said.kind == Kind.TAG else None
    kept = (
        StatedTag(Tag(key, value, column), False, False)
        for key, value, column in dict.fromkeys(reported)
        if not stated or (key.strip().lower(), column_key(column or "")) not in stated
    )
    return [*filter(None, stated.values()), *kept]
