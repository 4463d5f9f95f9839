"""Small numpy tools for graphs held as parallel arrays."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ints: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[np.bool_]

NO_INTS: Ints = np.empty(0, np.int32)
_PART = 65_536


def range_numbers(stops: Ints) -> Ints:
    """For ranges that follow one another from 0, the number of each index's range.

    Several times faster than `repeat`, which also keeps the GIL.
    """
    return np.bincount(stops)[:-1].cumsum()


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every index in the given ranges, and for each the number of its range."""
    ends = (stops - starts).cumsum()
    owners = range_numbers(ends)
    indices = (stops - ends).take(owners)
    indices += np.arange(len(owners))
    return indices, owners


def join(sorted_keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Index pairs (into `sorted_keys`, into `wanted`) of all equal values."""
    if not len(sorted_keys):
        return NO_INTS, NO_INTS
    if sorted_keys.dtype == np.int32:  # ids; else each search would make a wider copy of all the keys
        wanted = wanted.astype(np.int32, copy=False)
    starts = sorted_keys.searchsorted(wanted)
    found = (sorted_keys.take(starts, mode="clip") == wanted).nonzero()[0]
    if not len(found):
        return NO_INTS, NO_INTS
    places, owners = ranges(starts.take(found), sorted_keys.searchsorted(wanted.take(found), "right"))
    return places, found.take(owners)


def concatenate(parts: list[Ints]) -> Ints:
    if len(parts) == 1:
        return parts[0]
    return np.concatenate(parts) if parts else NO_INTS


def distinct(values: Ints) -> Ints:
    """The sorted distinct values; faster than np.unique, which hashes."""
    if len(values) < 2:
        return values
    ordered = values.copy()
    ordered.sort()
    keep = np.empty(len(ordered), bool)
    keep[0] = True
    np.not_equal(ordered[1:], ordered[:-1], out=keep[1:])
    return ordered.compress(keep)


def parts_of(values: Ints) -> Iterator[Ints]:
    """Pieces small enough for the arrays made from them to stay in the processor's cache."""
    return (values[start : start + _PART] for start in range(0, len(values), _PART))


def by_parts(function: Callable[[Ints], Ints], values: Ints, kind: DTypeLike) -> Ints:
    """`function(values)`, where that works value by value, without large temporary arrays."""
    if len(values) <= _PART:
        return function(values).astype(kind, copy=False)
    results = np.empty(len(values), kind)
    for part, result in zip(parts_of(values), parts_of(results), strict=True):
        result[:] = function(part)
    return results


def occurring(values: Ints, limit: int) -> Ints:
    """The sorted distinct values, all of which are in range(limit)."""
    if len(values) * 16 < limit:
        return distinct(values)
    present = np.zeros(limit, bool)
    for part in parts_of(values):
        present[part.astype(np.intp)] = True
    return present.nonzero()[0]


def renumber(values: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct values, and each value's index among them in the smallest signed type that fits."""
    used = occurring(values, limit).astype(np.intp, copy=False)
    kind = np.min_scalar_type(-len(used) - 1)
    if len(values) * 16 < limit:
        return used, used.searchsorted(values).astype(kind)
    numbers = np.empty(limit, kind)
    numbers[used] = np.arange(len(used))
    return used, by_parts(numbers.take, values, kind)


def first_of_each(keys: list[Ints], preferences: list[Ints]) -> Ints:
    """For each distinct row of `keys`, the index of the row whose `preferences` sort first."""
    order = np.lexsort([*reversed(preferences), *reversed(keys)])
    starts = np.zeros(len(order), bool)
    starts[:1] = True
    for key in keys:
        ordered = key.take(order)
        starts[1:] |= ordered[1:] != ordered[:-1]
    return np.sort(order[starts])


class Growing:
    """An array that grows at its end. Views taken earlier stay valid."""

    def __init__(self, dtype: DTypeLike, room: int = 16) -> None:
        self._buffer: Ints = np.zeros(room, dtype)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> int:
        value: int = self._buffer.item(index)
        return value

    def __setitem__(self, index: int, value: int) -> None:
        self._buffer[index] = value

    @property
    def values(self) -> Ints:
        size = self._size  # read first: another thread may be growing the buffer
        return self._buffer[:size]

    def append(self, value: int) -> None:
        if self._size == len(self._buffer):
            self.reserve(self._size + 1)
        self._buffer[self._size] = value
        self._size += 1

    def extend(self, values: Ints | list[int]) -> None:
        size = self._size + len(values)
        self.reserve(size)
        self._buffer[self._size : size] = values
        self._size = size

    def grow_to(self, size: int) -> None:
        """Pads with zeros."""
        self.reserve(size)
        self._size = max(size, self._size)

    def reserve(self, size: int) -> None:
        """Makes room, so that growing to `size` copies nothing."""
        if size > len(self._buffer):
            # Pages that are never written cost no memory, so doubling is free.
            buffer = np.zeros(2 * size, self._buffer.dtype)
            buffer[: self._size] = self._buffer[: self._size]
            self._buffer = buffer
