"""From a survey's names to assets, and from assets to an order that does not depend on their ids."""

from collections.abc import Iterable

import numpy as np

from lineage_mesh.analysis import lookup
from lineage_mesh.analysis.assemble import asset_kinds, pick
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Owner, Ref
from lineage_mesh.model.arrays import Flags, Ints
from lineage_mesh.model.errors import NotFoundError
from lineage_mesh.model.names import ASSET_KINDS, place_of
from lineage_mesh.model.usage import Survey

STORED_KINDS = ("table", "path", "topic", "view")


def kinds_of_all(view: View) -> Ints:
    return asset_kinds(view, np.arange(len(view.snapshot.shown_as)))


def among(kinds: Ints, *wanted: str) -> Flags:
    return np.array([kind in wanted for kind in ASSET_KINDS]).take(kinds)


def flagged(size: int, members: Ints | list[int]) -> Flags:
    flags = np.zeros(size, bool)
    flags[members] = True
    return flags


def surveyed(view: View, question: Survey, exists: Flags) -> Flags:
    """The assets that the answer is to list."""
    if question.dataset:
        return flagged(len(exists), view.snapshot.copies(lookup.find_copy(view, question.start)))
    if not question.region and not question.namespace:
        return exists
    fold, shown_as = view.fold, view.snapshot.shown_as
    namespace = place_of(question.namespace).namespace if question.namespace else None
    places = [
        number
        for number in range(len(fold.places))
        if (question.region or None) in (None, fold.places[number][0])
        and namespace in (None, fold.places[number][1])
    ]
    names = np.flatnonzero(np.isin(fold.assets.place.values[: len(exists)], places))
    found = exists & flagged(
        len(exists), shown_as.take(list(filter(view.shows, names.tolist())) or names[:0])
    )
    if not found.any():
        limits = {"namespace": question.namespace, "region": question.region}
        given = {field: value for field, value in limits.items() if value}
        where = " and ".join(f"{field} {value!r}" for field, value in given.items())
        raise NotFoundError(f"no asset is in {where}", field=next(iter(given)))
    return found


def by_name(view: View, assets: Ints) -> Ints:
    """Sorts them by name, region and namespace."""
    table = view.fold.assets
    places = map(view.fold.places.__getitem__, table.shown_place.values.take(assets).tolist())
    keys = list(zip(pick(table.shown_name, assets), places, strict=True))
    return assets.take(np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp))


def name_ranks(view: View, assets: Ints) -> Ints:
    """By asset, for sorting these."""
    ranks = np.zeros(len(view.snapshot.shown_as), np.int32)
    ranks[by_name(view, assets)] = np.arange(len(assets))
    return ranks


def first_refs(view: View, assets: Ints, count: int) -> tuple[Ref, ...]:
    return tuple(map(view.ref, by_name(view, assets)[:count].tolist()))


def spelled(view: View, asset: int) -> str:
    region, _, name = view.fold.assets.shown(asset)
    return f"{name} ({region})"


def owner_names(owners: Iterable[Owner]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(owner.name for owner in owners))
