"""Finds assets and jobs by parts of their names."""

import heapq
from collections.abc import Iterator

import numpy as np

from lineage_mesh.analysis.assemble import asset_kinds
from lineage_mesh.analysis.view import View
from lineage_mesh.model.answers import Match
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.names import ASSET_KINDS, last_segment

# Closeness, then assets before jobs, then the shorter name; and what it is.
_Hit = tuple[int, bool, int, str, str, str, int]


def search(view: View, text: str, region: str | None, offset: int, limit: int) -> tuple[list[Match], int]:
    """A page of matches and their total. Dropped assets are left out."""
    words = sorted(text.lower().split(), key=len, reverse=True)
    if not words:
        raise InvalidInputError("needs at least one word", field="text")
    hits = [*_assets(view, words, region), *_jobs(view, words, region)]
    return [_match(view, hit) for hit in heapq.nsmallest(offset + limit, hits)[offset:]], len(hits)


def _containing(view: View, names: list[str], words: list[str]) -> Iterator[tuple[int, int]]:
    """Indices of the names that hold every word, each with how close it is: 0 is the name itself."""
    view.check_cancelled()
    first = words[0]
    for index in [index for index, name in enumerate(names) if first in name.lower()]:
        view.check_cancelled()
        name = names[index].lower()
        if all(word in name for word in words):
            segment = last_segment(name)
            yield (
                index,
                0 if name == first else 1 if segment == first else 2 if segment.startswith(first) else 3,
            )


def _assets(view: View, words: list[str], region: str | None) -> Iterator[_Hit]:
    assets, snapshot = view.fold.assets, view.snapshot
    named = [
        hit for hit in _containing(view, assets.name[: len(snapshot.shown_as)], words) if view.shows(hit[0])
    ]
    tables = snapshot.globals.tables
    for index, closeness in _containing(view, [table.name for table in tables], words):
        named += [(member, closeness) for member in tables[index].members]
    best: dict[int, int] = {}
    for name, closeness in named:
        if not region or (assets.key(name)[0] == region and view.shows(name)):
            asset = snapshot.shown_as.item(name)
            best[asset] = min(closeness, best.get(asset, closeness))
    there = view.are_there(np.fromiter(best, np.int32)).tolist()
    for (asset, closeness), is_there in zip(best.items(), there, strict=True):
        view.check_cancelled()
        if is_there:
            its_region, namespace, shown = assets.shown(asset)
            yield closeness, False, len(shown), shown, its_region, namespace, asset


def _jobs(view: View, words: list[str], region: str | None) -> set[_Hit]:
    writers = view.fold.writers
    hits = set()
    for writer, closeness in _containing(view, writers.name[:], words):
        its_region, namespace, name = writers.key(writer)
        if writers.seen[writer] and region in (None, "", its_region) and view.shows_job(writer):
            hits.add((closeness, True, len(name), name, its_region, namespace, -1))
    return hits


def _match(view: View, hit: _Hit) -> Match:
    _, is_job, _, name, region, namespace, asset = hit
    if is_job:
        return Match(region, namespace, name, kind="job")
    kind = ASSET_KINDS[asset_kinds(view, np.array([asset])).item()]
    aliases = view.ref(asset).aliases
    return Match(
        region, namespace, name, aliases=aliases, kind=kind, global_name=view.snapshot.global_name(asset)
    )
