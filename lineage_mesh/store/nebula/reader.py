"""Answers a query's steps from NebulaGraph."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Flags, Ints, distinct, join
from lineage_mesh.model.edges import ASSET, asset_of, column_of, vertex
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.requests import Direction
from lineage_mesh.store.nebula.errors import NebulaError
from lineage_mesh.store.nebula.schema import DERIVES, HAS_COLUMN, vertex_of, vid
from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.protocol import Hops
from lineage_mesh.store.vertices import VertexTable

_REQUEST_VERTICES = 2000
# One hop a request: a GO of several steps passes through edges that its filter rejects.
# _src and _dst follow the direction of travel.
_FIELDS = f"YIELD {DERIVES.name}._src, {DERIVES.name}._dst, {DERIVES.name}._rank"
_STEPS = {
    Direction.DOWNSTREAM: f"OVER {DERIVES.name} {_FIELDS}",
    Direction.UPSTREAM: f"OVER {DERIVES.name} REVERSELY {_FIELDS}",
}
_COLUMNS = f"OVER {HAS_COLUMN.name} YIELD {HAS_COLUMN.name}._dst"


class _ReadAhead(NamedTuple):
    direction: Direction
    assets: Ints
    rows: Ints


class NebulaReader:
    """Knows only the vertices that its query has met. `vouch` raises if the space cannot be believed."""

    def __init__(self, sessions: Sessions, vouch: Callable[[], None]) -> None:
        self.vertices = VertexTable()
        self._sessions = sessions
        self._vouch = vouch
        self._ahead: _ReadAhead | None = None

    def frontier(self, vertices: Ints) -> Ints:
        return self.vertices.handles(vertices)

    def step(self, frontier: Ints, direction: Direction, in_force: Flags) -> Hops:
        vids = vid(self.vertices.vertices(frontier))
        near, far, rank = self._edges_at(vids, direction).T
        binding = (rank >> 32).astype(np.int32)
        kept = np.flatnonzero(binding < len(in_force))
        kept = kept[in_force.take(binding.take(kept))]
        # A vertex may be in the frontier more than once, or not at all.
        order = vids.argsort()
        places, rows = join(vids.take(order), near.take(kept))
        kept = kept.take(rows)
        neighbours = self.vertices.handles(vertex_of(far.take(kept)))
        return Hops(
            order.take(places).astype(np.int32),
            neighbours,
            rank.take(kept).astype(np.int32),
            binding.take(kept),
        )

    def columns(self, assets: Ints) -> Ints:
        return vertex_of(self._go(vid(vertex(assets, ASSET)), _COLUMNS, 1).ravel())

    def _edges_at(self, vids: Ints, direction: Direction) -> Ints:
        """Rows of (near, far, rank), for these vertices and perhaps others.

        A column walk asks for a frontier and then for its assets. One request serves both.
        """
        ahead = self._ahead
        if ahead is not None and ahead.direction == direction and np.isin(vids, ahead.assets).all():
            return ahead.rows
        assets = vid(vertex(distinct(asset_of(vids)), ASSET))
        rows = self._go(np.concatenate([vids, assets]), _STEPS[direction], 3)
        self._ahead = _ReadAhead(direction, assets, rows[column_of(vertex_of(rows[:, 0])) == ASSET])
        return rows

    def _go(self, vids: Ints, clauses: str, width: int) -> Ints:
        try:
            return self._rows(vids, clauses, width)
        except NebulaError as error:
            raise UnavailableError(error.message) from None

    def _rows(self, vids: Ints, clauses: str, width: int) -> Ints:
        def statement(some: Sequence[int]) -> str:
            return f"GO FROM {','.join(map(str, some))} {clauses}"

        starts = distinct(vids)
        found = [np.empty(0, np.int64)]
        for first in range(0, len(starts), _REQUEST_VERTICES):
            self._vouch()
            for rows in self._sessions.run_over(
                statement, starts[first : first + _REQUEST_VERTICES].tolist()
            ):
                found.append(np.fromiter(chain.from_iterable(rows), np.int64, len(rows) * width))
        return np.concatenate(found).reshape(-1, width)
