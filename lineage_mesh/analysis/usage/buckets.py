"""Which tables are worth comparing. Hashes bring them together, so the work grows with their number only."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from itertools import combinations

import numpy as np

from lineage_mesh.analysis.assemble import pick
from lineage_mesh.analysis.view import View
from lineage_mesh.model.arrays import Flags, Ints, join

Pair = tuple[int, int]

COMPARED_IN_FULL = 24  # tables in a bucket
_NEIGHBOURS = 2
_ORDERS = 3
_MARK = r"v\d+|(?:copy|clone|bak|bkp|backup|old|new|tmp|temp|final)(?:[_-]?\d+)?"
_MARKED = re.compile(
    rf"(?:[_-](?:{_MARK}))+$|(?<![^./])(?:copy_of|backup|bak|old|new|tmp|temp)_(?![^./]*[./])"
)


def mixed(values: Ints) -> Ints:
    """A hash of each, so that the sum of some stands for their set."""
    hashes: Ints = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes = (hashes ^ hashes >> np.uint64(shift)) * np.uint64(factor)
    hashes ^= hashes >> np.uint64(31)
    return hashes


def by_sources(source: Ints, target: Ints, is_table: Flags) -> list[list[int]]:
    """Tables with the same sources, and with them those that have these, two at least, and one more."""
    hashes, sums = mixed(source), np.zeros(len(is_table), np.uint64)
    np.add.at(sums, target, hashes)
    counts = np.bincount(target, minlength=len(is_table))
    tables = np.flatnonzero(is_table & (counts > 0))
    tables = tables.take(sums.take(tables).argsort())
    keys, starts = np.unique(sums.take(tables), return_index=True)
    wide = np.flatnonzero(is_table.take(target) & (counts.take(target) > 2))
    found, rows = join(keys, sums.take(target.take(wide)) - hashes.take(wide))
    bucket = np.concatenate([np.arange(len(keys)).repeat(np.diff(starts, append=len(tables))), found])
    members = np.concatenate([tables, target.take(wide.take(rows))])
    shared = np.bincount(bucket).take(bucket) > 1
    buckets = defaultdict(list)
    for number, table in zip(bucket[shared].tolist(), members[shared].tolist(), strict=True):
        buckets[number].append(table)
    return list(buckets.values())


def stem(name: str) -> str:
    """Without the marks that people give to copies: `orders_v2`, `orders_bak_20250301`, `tmp_orders`."""
    return _MARKED.sub("", name.lower())


def by_stems(view: View, tables: Ints) -> list[list[int]]:
    assets, buckets = view.fold.assets, defaultdict(list)
    names = pick(assets.name, tables)
    stems = list(map(stem, names))
    shared = {each for each, name in zip(stems, names, strict=True) if len(each) < len(name)}
    for table, each in zip(tables.tolist(), stems, strict=True) if shared else ():
        if each in shared:
            buckets[assets.place[table], each].append(table)
    return [bucket for bucket in buckets.values() if len(bucket) > 1]


def pairs_in(bucket: list[int], *features: Callable[[int], Set[int]]) -> Iterator[Pair]:
    """In a crowded bucket, only neighbours in order of the features' MinHashes, where like ones are close."""
    if len(bucket) <= COMPARED_IN_FULL:
        yield from combinations(bucket, 2)
        return
    for of_table in features:
        sets = {table: np.fromiter(found, np.uint64) for table in bucket if (found := of_table(table))}
        if len(sets) < 2:
            continue
        hashes = np.concatenate(list(sets.values()))
        starts = np.cumsum([0, *map(len, sets.values())])[:-1]
        for _ in range(_ORDERS):
            first, hashes = mixed(hashes), mixed(mixed(hashes))
            keys = (
                np.add.reduceat(hashes, starts),
                *(np.minimum.reduceat(it, starts) for it in (hashes, first)),
            )
            tables = np.array(list(sets)).take(np.lexsort(keys)).tolist()
            for distance in range(1, _NEIGHBOURS + 1):
                yield from zip(tables, tables[distance:], strict=False)
