"""Edges in order of one of their ends, so that a walk reads memory in order."""

from functools import cached_property

import numpy as np

from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, join, range_numbers, ranges
from lineage_mesh.store.protocol import NO_HOPS, Hops

# With more handles than this for each edge, a table by handle would be mostly empty.
_SPARSE = 8
_BLOCK_BITS = 4
_FILTERED_FRONTIER = 512


class Stretch:
    """The edges of consecutive bindings, found by their near end. It never changes.

    It has either `ends`, the near end of each edge, or `offsets`, where each handle's edges begin.
    """

    def __init__(
        self, fields: list[Ints], newest: int, ends: Ints = NO_INTS, offsets: Ints = NO_INTS
    ) -> None:
        self._far, self._label, self._binding = self._fields = fields
        self._newest = newest
        if len(ends) and len(ends) * _SPARSE >= ends[-1]:
            ends, offsets = NO_INTS, _offsets(ends, ends.item(-1) + 2)
        self._ends = ends
        self._offsets = offsets

    @classmethod
    def of(cls, near: Ints, far: Ints, label: Ints, binding: Ints) -> "Stretch":
        """Of at least one edge."""
        # Sorting the end and the edge number as one integer is several times faster than argsort.
        packed = near.astype(np.int64) << 32 | np.arange(len(near))
        packed.sort()
        order = packed & 0xFFFFFFFF
        label = label.astype(np.min_scalar_type(-int(label.max()) - 1))
        fields = [values.take(order) for values in (far, label, binding)]
        return cls(fields, int(binding.max()), (packed >> 32).astype(np.int32))

    def __len__(self) -> int:
        return len(self._far)

    def step(self, frontier: Ints, in_force: Flags) -> Hops:
        places, owners = self._find(frontier)
        if not len(places):
            return NO_HOPS
        binding = self._binding.take(places)
        keep = in_force.take(binding, mode="clip")
        if self._newest >= len(in_force):
            keep &= binding < len(in_force)
        if len(kept := keep.nonzero()[0]) < len(keep):
            places, owners, binding = places.take(kept), owners.take(kept), binding.take(kept)
        return Hops(owners, self._far.take(places), self._label.take(places), binding)

    def merged_with(self, newer: "Stretch") -> "Stretch":
        """Takes one pass over each, and little memory beyond the result."""
        ends = newer._ends if len(newer._ends) else range_numbers(newer._offsets[1:]).astype(np.int32)
        if len(self._ends):
            places = self._ends.searchsorted(ends, "right")
        else:
            places = self._offsets[1:].take(ends, mode="clip").astype(np.intp)
        places += np.arange(len(places))
        own = np.ones(len(self) + len(newer), bool)
        own[places] = False

        def interleave(older: Ints, added: Ints) -> Ints:
            both = np.empty(len(own), np.result_type(older, added))
            both[own], both[places] = older, added
            return both

        fields = list(map(interleave, self._fields, newer._fields))
        if len(self._ends):
            return Stretch(fields, newer._newest, interleave(self._ends, ends))
        offsets = _offsets(ends, max(len(self._offsets), ends.item(-1) + 2))
        offsets[: len(self._offsets)] += self._offsets
        offsets[len(self._offsets) :] += len(self)
        return Stretch(fields, newer._newest, offsets=offsets)

    def _find(self, frontier: Ints) -> tuple[Ints, Ints]:
        """The places of edges, and the index in the frontier that each belongs to."""
        if not len(self._ends):
            offsets = self._offsets
            return ranges(offsets.take(frontier, mode="clip"), offsets[1:].take(frontier, mode="clip"))
        if len(frontier) < _FILTERED_FRONTIER:
            return join(self._ends, frontier)
        likely = self._blocks.take(frontier >> _BLOCK_BITS, mode="clip").nonzero()[0]
        places, owners = join(self._ends, frontier.take(likely))
        return places, likely.take(owners)

    @cached_property
    def _blocks(self) -> Flags:
        """Which blocks of handles have edges here. It spares most of a large frontier the search."""
        blocks = np.zeros((self._ends.item(-1) >> _BLOCK_BITS) + 2, bool)
        blocks[self._ends >> _BLOCK_BITS] = True
        return blocks


def _offsets(ends: Ints, size: int) -> Ints:
    """For each handle, how many of the sorted `ends` are lower."""
    last = np.append((ends[1:] != ends[:-1]).nonzero()[0], len(ends) - 1)
    offsets = np.zeros(size, np.int32)
    offsets[1:][ends.take(last)] = np.diff(last, prepend=-1)
    return offsets.cumsum(out=offsets)
