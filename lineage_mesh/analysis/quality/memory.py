"""What is kept between surveys of one fold, so that only what has changed is read again."""

import threading
from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from lineage_mesh.analysis.traits import Traits
from lineage_mesh.analysis.view import View
from lineage_mesh.model.annotations import Kind
from lineage_mesh.model.arrays import Growing, Ints
from lineage_mesh.model.facts import Name, SqlReview
from lineage_mesh.model.times import LATEST
from lineage_mesh.model.traits import ExpectedJob
from lineage_mesh.store.fold.dictionaries import ColumnNames, Writers
from lineage_mesh.store.fold.fold import Fold

_AT_ONCE = 1024


def mixed(values: Ints) -> Ints:
    """A 64-bit hash of each. Sums of these stand for sets."""
    hashes = (values.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for _ in range(2):
        hashes = (hashes ^ hashes >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return hashes


def signatures(count: int, owners: Ints, members: Ints) -> Ints:
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, owners, mixed(members))
    return sums


class Counts:
    """Two numbers for each thing, by a signature of all that they depend on."""

    def __init__(self) -> None:
        self._keys: Ints = np.zeros(1, np.uint64)
        self._values: Ints = np.zeros((1, 2), np.int32)

    def get(self, keys: Ints, count: Callable[[Ints], Ints], *, keep: bool) -> Ints:
        """`count` is given the indices of some that are not known. With `keep`, all others are forgotten."""
        places = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        values = self._values.take(places, axis=0)
        missing = np.flatnonzero(self._keys.take(places) != keys)
        for start in range(0, len(missing), _AT_ONCE):
            part = missing[start : start + _AT_ONCE]
            values[part] = count(part)
        if keep and len(missing):
            order = keys.argsort()
            self._keys, self._values = keys.take(order), values.take(order, axis=0)
        return values


class Memory:
    """Hold `lock`, but for `top_level`. It must not refer to its fold, which it would keep alive."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.completeness = Counts()
        self.agreement = Counts()
        # By content, of jobs' descriptions:
        self.engines = Growing(np.int8)  # plus one, as zero is a description that has not been read
        self.fingerprints = Growing(np.int64)  # a hash, or zero
        self.parents: dict[int, Name] = {}
        self.reviews: dict[int, SqlReview] = {}
        self._expected: tuple[object, list[ExpectedJob]] = (None, [])
        self._jobs = Growing(np.int32)
        self._columns_lock = threading.Lock()
        self._top_level = Growing(np.int32)

    def jobs(self, writers: Writers, count: int) -> Ints:
        """By writer, the first of the same job, be it hidden from the caller or not."""
        if (known := len(self._jobs)) < count:
            first: dict[tuple[int, str], int] = {}
            keys = zip(writers.place.values[:count].tolist(), writers.name, strict=False)
            self._jobs.extend([first.setdefault(key, writer) for writer, key in enumerate(keys)][known:])
        return self._jobs.values[:count]

    def expected_jobs(self, view: View) -> list[ExpectedJob]:
        if view.is_scoped or view.snapshot.at < LATEST:
            return Traits(view).expected_jobs
        said = view.snapshot.ledger.families.get(Kind.EXPECT)
        if said is not self._expected[0]:
            self._expected = (said, Traits(view).expected_jobs)
        return self._expected[1]

    def top_level(self, columns: ColumnNames) -> Ints:
        """By spelling, the key of the column, or of the struct that it is within."""
        with self._columns_lock:
            for spelling in range(len(self._top_level), len(columns.names)):
                outer = columns.names[spelling].partition(".")[0]
                self._top_level.append((outer and columns.find_key(outer)) or columns.keys[spelling])
            return self._top_level.values


_memories: WeakKeyDictionary[Fold, Memory] = WeakKeyDictionary()


def memory_of(fold: Fold) -> Memory:
    return _memories.setdefault(fold, Memory())
