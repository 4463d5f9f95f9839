"""What a graph store does: hold edges, and follow them one frontier at a time.

Edges come in bindings: all that one job's run gave one output. A binding's edges never change.
When a binding is in force, and which names are one asset, is the fold's business, so no answer
depends on a store knowing either.
"""

from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from lineage_mesh.model.arrays import NO_INTS, Flags, Ints
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.vertices import VertexTable

if TYPE_CHECKING:
    from lineage_mesh.store.fold.fold import Fold


class Hops(NamedTuple):
    """Edges that touch a frontier, in no order."""

    owner: Ints  # the index, in the frontier, of the near end
    neighbour: Ints  # the handle of the far end
    label: Ints
    binding: Ints

    def where(self, keep: Flags) -> "Hops":
        kept = keep.nonzero()[0]
        if len(kept) == len(keep):
            return self
        return Hops(*[values.take(kept) for values in self]) if len(kept) else NO_HOPS


NO_HOPS = Hops(NO_INTS, NO_INTS, NO_INTS, NO_INTS)


def merge_hops(parts: Iterable[Hops]) -> Hops:
    filled = [part for part in parts if len(part.owner)]
    if len(filled) > 1:
        return Hops(*map(np.concatenate, zip(*filled, strict=True)))
    return filled[0] if filled else NO_HOPS


class GraphReader(Protocol):
    """Serves one query, on one thread."""

    vertices: VertexTable

    def frontier(self, vertices: Ints) -> Ints:
        """Handles that serve only to `step` from, so a store need make none for a vertex without edges."""

    def step(self, frontier: Ints, direction: Direction, in_force: Flags) -> Hops:
        """The edges out of (downstream) or into (upstream) the handles, of the bindings marked in force.

        Bindings past the end of `in_force` are newer than the query and are left out.
        """

    def columns(self, assets: Ints) -> Ints:
        """The vertices of the assets' columns: at least those that an edge in force touches."""


class Progress(NamedTuple):
    """How much of the journal queries see."""

    position: int
    applied: Mapping[bytes, tuple[str, int]]  # log id: region, facts
    failure: str | None = None  # why it is not advancing


class StoreCursor(Protocol):
    """The place of a store that follows the fold in its own time. Thread-safe."""

    progress: Progress

    def notify(self) -> None:
        """Says that the fold has published."""

    def reached(self, position: int) -> Future[None]:
        """Done once the store holds the journal up to `position`, or has a failure. It may be cancelled."""


class GraphStore(Protocol):
    name: str

    @property
    def cursor(self) -> StoreCursor | None:
        """None for a store that has taken everything in when `follow` returns."""

    def follow(self, fold: "Fold") -> None:
        """Takes in what the fold has committed. Called on the fold's thread, before queries see it."""

    def reader(self) -> GraphReader:
        """Thread-safe."""

    def close(self) -> None: ...
