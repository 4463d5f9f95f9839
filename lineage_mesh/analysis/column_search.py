"""Finds the columns that have lineage, by parts of their names and of their assets' names."""

import heapq
from collections.abc import Sequence

import numpy as np

from lineage_mesh.analysis.browsing import name_assets
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Match
from lineage_mesh.model.arrays import NO_INTS, Ints, concatenate, distinct
from lineage_mesh.model.edges import asset_of, column_of
from lineage_mesh.model.errors import InvalidInputError

_MAX_WORDS = 32
_ASSETS_AT_ONCE = 4096


def search_columns(
    view: View, text: str, region: str | None, offset: int, limit: int
) -> tuple[list[Match], int]:
    """A page and the total. Each word is in the name of the column or its asset, and one in the former."""
    words = list(dict.fromkeys(text.lower().replace(".", " ").split()))
    if not text.strip() or len(words) > _MAX_WORDS:
        raise InvalidInputError(f"needs from 1 to {_MAX_WORDS} words", field="text")
    names = [name.lower() for name in view.fold.columns.names[:]]
    found = _matching(view, words, names, region) if words else NO_INTS
    if not len(found):
        return [], 0
    page = np.array(_first(view, found, names, words, offset + limit)[offset:], np.int64)
    matches = [
        Match(
            asset.ref.region,
            asset.ref.namespace,
            asset.ref.name,
            view.column_name(asset.id, column),
            asset.ref.aliases,
            kind=asset.kind,
            global_name=asset.global_name,
        )
        for asset, column in zip(
            name_assets(view, asset_of(page).tolist()), column_of(page).tolist(), strict=True
        )
    ]
    return matches, len(found)


def _words_in(view: View, names: Sequence[str], words: list[str]) -> Ints:
    """For each name, a bit for each word that it holds."""
    bits = np.zeros(len(names), np.int64)
    for bit, word in enumerate(words):
        view.check_cancelled()
        bits[[index for index, name in enumerate(names) if word in name]] |= 1 << bit
    return bits


def _matching(view: View, words: list[str], names: list[str], region: str | None) -> Ints:
    in_column, every = _words_in(view, names, words), (1 << len(words)) - 1
    if not in_column.any():
        return NO_INTS
    assets, shown_as = view.fold.assets, view.snapshot.shown_as
    usable = [
        it for it in range(len(shown_as)) if view.shows(it) and (not region or assets.key(it)[0] == region)
    ]
    owners, in_asset = shown_as.take(np.array(usable, np.int32)), np.zeros(len(shown_as), np.int64)
    np.bitwise_or.at(in_asset, owners, _words_in(view, [assets.name[it].lower() for it in usable], words))
    candidates = distinct(owners)
    candidates = candidates[in_asset.take(candidates) | np.bitwise_or.reduce(in_column) == every]
    candidates = candidates[view.are_there(candidates)].astype(np.int32)
    found = []
    # In parts, so that a search which the next letter has outdated ends soon.
    for first in range(0, len(candidates), _ASSETS_AT_ONCE):
        view.check_cancelled()
        vertices = view.columns_ever(candidates[first : first + _ASSETS_AT_ONCE])
        vertices = vertices[column_of(vertices) < len(names)]
        own = in_column.take(column_of(vertices))
        found.append(
            view.with_edges(vertices[(own > 0) & (own | in_asset.take(asset_of(vertices)) == every)])
        )
    return concatenate(found)


def _first(view: View, vertices: Ints, names: list[str], words: list[str], count: int) -> list[int]:
    """A column that is one of the words comes first, then the shorter names, then by asset."""
    columns, shown = column_of(vertices), view.fold.assets.shown
    by_column = sorted(
        distinct(columns).tolist(), key=lambda it: (names[it] not in words, len(names[it]), names[it])
    )
    places = np.zeros(len(names), np.int32)
    places[by_column] = np.arange(len(by_column))
    place = places.take(columns)
    last = min(count, len(place)) - 1
    early = np.flatnonzero(place <= np.partition(place, last)[last])
    rows = zip(
        place[early].tolist(), asset_of(vertices[early]).tolist(), vertices[early].tolist(), strict=True
    )
    return [row[2] for row in heapq.nsmallest(count, rows, lambda row: (row[0], shown(row[1])[::-1]))]
