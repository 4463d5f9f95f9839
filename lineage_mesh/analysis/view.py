"""The stitched graph as one query sees it: a store's edges, through identity and the query's filter."""

import threading
from array import array
from collections.abc import Callable

import numpy as np

from lineage_mesh.analysis.visibility import Visible
from lineage_mesh.model.answers import Gap, JobRef, Ref
from lineage_mesh.model.arrays import NO_INTS, Flags, Ints, distinct, join
from lineage_mesh.model.edges import ASSET, Shape, asset_of, column_of, vertex
from lineage_mesh.model.requests import Direction, EdgeFilter
from lineage_mesh.model.times import FOREVER, LATEST
from lineage_mesh.store.fold.assets import SEEN, USED
from lineage_mesh.store.fold.dictionaries import REPLICATION_LABEL
from lineage_mesh.store.fold.spans import DROPPED, STANDING
from lineage_mesh.store.graph import Reading
from lineage_mesh.store.precedence import give_way
from lineage_mesh.store.protocol import NO_HOPS, Hops


class QueryCancelledError(Exception):
    """Nobody is waiting for the answer any more."""


def shapes(*wanted: Shape) -> Flags:
    return np.array([shape in wanted for shape in Shape])


TABLE_SHAPES = shapes(Shape.COVERED, Shape.OPAQUE, Shape.BLIND)
COLUMN_SHAPES = shapes(Shape.COLUMN, Shape.INFLUENCE)
UNMAPPED_SHAPES = shapes(Shape.OPAQUE, Shape.BLIND)
_PROVES_COLUMN = shapes(Shape.COLUMN, Shape.INFLUENCE, Shape.SOURCELESS, Shape.DOUBTED)
RESTRICTED = Gap("restricted", "what the caller may not see is left out")


def one_region(region: str) -> Gap:
    advice = "ask the aggregator, or add --local to answer for this region alone"
    return Gap("one_region", f"this node sees only {region}; {advice}")


class View:
    """Vertices here are always those of the name that an asset is shown as.

    In `Hops`, a binding past the fold's last stands for a global table: the maker of a replication edge.

    For a scoped caller, no hop leads to a hidden asset, none `exists`, and `snapshot` lacks the hidden names
    and copies of visible ones. Code that takes a name or a job straight from `fold` must ask `shows` or
    `shows_jobs`.
    """

    def __init__(
        self,
        reading: Reading,
        edge_filter: EdgeFilter,
        now: int,
        cancelled: threading.Event,
        visible: Visible | None = None,
        view_at: Callable[[int], "View"] | None = None,
    ) -> None:
        self._view_at = view_at
        self.position = reading.position  # in the journal: the last fact that it reflects
        self.snapshot = visible.shown if visible else reading.snapshot
        self._joined = visible.joined if visible else reading.snapshot
        self._visible = visible
        self.scope = visible.scope if visible else None
        self.is_scoped = visible is not None
        # A query that only follows edges may clear this: it gets the gap where it meets a hidden one.
        self.is_partial = bool(visible and visible.hides_any)
        self.fold = reading.snapshot.fold
        self.filter = edge_filter
        self.now = now if self.snapshot.at == LATEST else min(now, self.snapshot.at)
        self.gaps: list[Gap] = []
        if self.fold.pruned.pending:
            self.gaps.append(
                Gap("archive_pending", "a late fact bears on archived runs, which are being read")
            )
        self.met_structs = False  # so that one edge may have been followed twice
        self._cancelled = cancelled
        self._reader = reading.store.reader()
        self.vertices = self._reader.vertices
        self._removals = self._joined.removals
        self._revived = NO_INTS
        self._in_force: Flags | None = None
        if len(self.snapshot.retired.slots):
            self._revived = self.snapshot.retired.revived(self.fold, self.snapshot.at)

    @property
    def in_force(self) -> Flags:
        """By binding. Worked out on first use: that may take the store, which a search can do without."""
        if self._in_force is None:
            in_force = self._keep_needed_drops() if len(self.snapshot.lingering) else self.snapshot.in_force
            if self.filter.exclude_stale:
                bindings = np.flatnonzero(in_force)
                in_force = in_force.copy()
                in_force[bindings[self.stale(bindings)]] = False
            self._in_force = in_force
        return self._in_force

    @in_force.setter
    def in_force(self, flags: Flags) -> None:
        self._in_force = flags

    def at(self, time: int) -> "View":
        """The same caller's view of another time. Its gaps are its own."""
        if time == self.snapshot.at:
            return self
        assert self._view_at is not None
        return self._view_at(time)

    def check_cancelled(self) -> None:
        """Also the place where a long query lets short ones pass."""
        give_way()
        if self._cancelled.is_set():
            raise QueryCancelledError

    def hops(self, vertices: Ints, direction: Direction, handles: Ints | None = None) -> Hops:
        """The stored edges in force at these vertices, under any of their names."""
        hops = self._every_hop(vertices, direction, handles)
        return hops if self._visible is None else self.without_hidden(vertices, hops)

    def without_hidden(self, vertices: Ints, hops: Hops) -> Hops:
        """Less those with a hidden end, which the answer then says that it lacks."""
        if self._visible is None or not len(hops.owner):
            return hops
        near, far = asset_of(vertices.take(hops.owner)), asset_of(self.vertices.vertices(hops.neighbour))
        kept = hops.where(self._visible.assets.take(near) & self._visible.assets.take(far))
        if kept is not hops:
            self.gaps.append(RESTRICTED)
        return kept

    def with_any_hop(self, vertices: Ints, direction: Direction) -> Ints:
        """Indices of the vertices that have an edge, be its far end hidden or not."""
        return self._every_hop(vertices, direction).owner

    def shows(self, name: int) -> bool:
        return self._visible is None or (name < len(self._visible.names) and bool(self._visible.names[name]))

    def shows_assets(self, names: Ints) -> Flags:
        """Whether the assets of these names are visible, be it under other names."""
        return np.ones(len(names), bool) if self._visible is None else self._visible.assets.take(names)

    def shows_jobs(self, writers: Ints) -> Flags:
        if self._visible is None or not len(writers):
            return np.ones(len(writers), bool)
        visible = self._visible.writers
        return visible.take(writers, mode="clip") & (writers < len(visible)) if len(visible) else writers < 0

    def shows_job(self, writer: int) -> bool:
        visible = self._visible
        return visible is None or (writer < len(visible.writers) and bool(visible.writers[writer]))

    def every_name(self, asset: int) -> list[int]:
        """Hidden ones too: for finding what was said of the asset, and never for an answer."""
        return self._joined.names(asset)

    def other_names(self, assets: Ints) -> tuple[Ints, Ints]:
        """Like `every_name`: the further names of assets, and for each the index of its asset."""
        return self._joined.other_names(assets)

    def _every_hop(self, vertices: Ints, direction: Direction, handles: Ints | None = None) -> Hops:
        self.check_cancelled()
        if not len(vertices):
            return NO_HOPS
        if len(self._revived):
            with_revived = self.in_force.copy()
            with_revived[self._revived] = True
            hops = self._stored_hops(vertices, direction, handles, with_revived)
        else:
            hops = self._stored_hops(vertices, direction, handles, self.in_force)
        if self._removals:
            hops = self._without_removed(vertices, direction, hops)
        return self._without_revived(hops) if len(self._revived) else hops

    def _without_removed(self, vertices: Ints, direction: Direction, hops: Hops) -> Hops:
        rows = self._removals.suspects.take(hops.binding).nonzero()[0]
        if not len(rows):
            return hops
        near, far = vertices.take(hops.owner.take(rows)), self.vertices.vertices(hops.neighbour.take(rows))
        source, target = (near, far) if direction == Direction.DOWNSTREAM else (far, near)
        kept = np.ones(len(hops.owner), bool)
        kept[rows] = ~self._removals.cover(source, target, hops.label.take(rows), hops.binding.take(rows))
        return hops.where(kept)

    def _without_revived(self, hops: Hops) -> Hops:
        """A retired job stays so if it runs again, but an answer that meets its edges says that."""
        kept = self.in_force.take(hops.binding)
        for writer in distinct(self.fold.bindings.writer.values.take(hops.binding[~kept])).tolist():
            job = JobRef(*self.fold.writers.key(writer))
            self.gaps.append(Gap("retired_job_ran", str(job)) if self.shows_job(writer) else RESTRICTED)
        return hops.where(kept)

    def _stored_hops(
        self, vertices: Ints, direction: Direction, handles: Ints | None, in_force: Flags
    ) -> Hops:
        handles = self._reader.frontier(vertices) if handles is None else handles
        if not self.snapshot.has_aliases:
            return self._reader.step(handles, direction, in_force)
        names, owners = self._joined.other_names(asset_of(vertices))
        if len(names):
            others = self._reader.frontier(vertex(names, column_of(vertices.take(owners))))
            hops = self._reader.step(np.concatenate([handles, others]), direction, in_force)
            borrowed = (hops.owner >= len(handles)).nonzero()[0]
            hops.owner[borrowed] = owners.take(hops.owner.take(borrowed) - len(handles))
        else:
            hops = self._reader.step(handles, direction, in_force)
        # Downstream the binding tells which far ends can be aliases, and that table is far smaller.
        doubted: Ints | slice = slice(None)
        if direction == Direction.DOWNSTREAM:
            doubted = self.snapshot.writes_to_alias.take(hops.binding).nonzero()[0]
        neighbours = hops.neighbour[doubted]
        far = self.vertices.vertices(neighbours)
        assets = asset_of(far)
        shown = self.snapshot.shown_as.take(assets)
        if len(moved := (shown != assets).nonzero()[0]):
            neighbours[moved] = self.vertices.handles(vertex(shown[moved], column_of(far[moved])))
            hops.neighbour[doubted] = neighbours
        return hops

    def replication(self, vertices: Ints, direction: Direction) -> Hops:
        """The edges between copies of global tables. Columns pass through by name."""
        if not self.snapshot.globals.tables:
            return NO_HOPS
        near, far, table = self._joined.flows[direction == Direction.UPSTREAM].T
        assets = asset_of(vertices)
        copies = np.flatnonzero(self.snapshot.global_table.take(assets) >= 0).astype(np.int32)
        if not len(copies):
            return NO_HOPS
        rows, owners = join(near, assets.take(copies))
        owners = copies.take(owners)
        handles = self.vertices.handles(vertex(far.take(rows), column_of(vertices.take(owners))))
        labels = np.full(len(rows), REPLICATION_LABEL, np.int32)
        return self.without_hidden(
            vertices, Hops(owners, handles, labels, table.take(rows) + len(self.in_force))
        )

    def shaped(self, hops: Hops, wanted: Flags) -> Hops:
        """The hops of some shapes that the query's filter lets through."""
        if not len(hops.label):
            return hops
        labels = self.fold.labels
        shape, indirect = labels.shape.values, labels.indirect.values
        by_label = len(shape) < len(hops.label)  # whichever is less work
        if not by_label:
            shape, indirect = shape.take(hops.label), indirect.take(hops.label)
        keep = wanted.take(shape)
        if self.filter.exclude_indirect:
            keep &= ~indirect[: len(keep)]
        return hops.where(keep.take(hops.label) if by_label else keep)

    def columns_ever(self, assets: Ints) -> Ints:
        """Vertices of the columns that the store knows, with edges in force or not."""
        names = np.concatenate([assets, self._joined.other_names(assets)[0]])
        found = self._reader.columns(names)
        return distinct(vertex(self.snapshot.shown_as.take(asset_of(found)), column_of(found)))

    def with_edges(self, columns: Ints) -> Ints:
        """Those of the column vertices that an edge in force touches."""
        return columns[self.have_edges(columns, self._reader.frontier(columns))]

    def have_edges(self, columns: Ints, handles: Ints) -> Flags:
        used = np.zeros(len(columns), bool)
        for direction in Direction:
            unused = np.flatnonzero(~used)
            hops = self._every_hop(columns.take(unused), direction, handles.take(unused))
            real = _PROVES_COLUMN.take(self.fold.labels.shape.values.take(hops.label))
            used[unused.take(hops.owner[real])] = True
        return used

    def stale(self, bindings: Ints) -> Flags:
        spans, slots = self.fold.spans, self.snapshot.slot.take(bindings)
        patience = self.fold.writers.patience.values.take(self.fold.bindings.writer.values.take(bindings))
        overdue = self.now - spans.last_seen.values.take(slots) > patience
        flags = spans.flags.values.take(slots)
        # Column lineage that its job has stopped reporting is in force past its end.
        unconfirmed = (spans.valid_to.values.take(slots) <= self.snapshot.at) & (flags & DROPPED == 0)
        stale: Flags = overdue & (patience > 0) & (flags & STANDING == 0) | unconfirmed
        return stale

    def exists(self, asset: int) -> bool:
        """Whether an event has named it, or a global table or a call in force does."""
        if self._visible is not None and not self._visible.known[asset]:
            return False
        if any(self.fold.assets.flags[name] & SEEN for name in self.every_name(asset)):
            return True
        is_copy = bool(self.snapshot.globals.tables) and self.snapshot.global_table.item(asset) >= 0
        return is_copy or bool(self.snapshot.calls.has_calls[asset])

    def dropped(self, asset: int) -> bool:
        return bool(self.snapshot.absent_since[asset] != FOREVER) or self._has_left_its_catalog(asset)

    def are_there(self, assets: Ints) -> Flags:
        """Which of many assets exist and are not dropped."""
        there: Flags = self.snapshot.absent_since.take(assets) == FOREVER
        is_plain = self.snapshot.flags.take(assets) & USED > 0
        is_plain &= self.fold.assets.flags.values.take(assets) & SEEN > 0
        if self._visible is not None:
            is_plain &= self._visible.known.take(assets)
        doubtful = np.flatnonzero(there & ~is_plain)
        there[doubtful] = [self.exists(it) and not self.dropped(it) for it in assets.take(doubtful).tolist()]
        return there

    def _has_left_its_catalog(self, asset: int) -> bool:
        """One that jobs use stays: a catalog may look while a table is being swapped."""
        listed = self.fold.stitching.tables.current
        if not listed or self.snapshot.at != LATEST or self.snapshot.flags[asset] & USED:
            return False
        entries = [listed[name] for name in self.every_name(asset) if name in listed]
        return bool(entries) and not any(entries)

    def ref(self, asset: int) -> Ref:
        assets = self.fold.assets
        shown = assets.shown(asset)
        aliases = sorted(name for name in self.spelled_names(asset) if name != shown)
        return Ref(*shown, aliases=tuple(Ref(*name) for name in aliases))

    def spelled_names(self, asset: int) -> list[tuple[str, str, str]]:
        assets = self.fold.assets
        keys = [(name, assets.key(name)) for name in self.snapshot.names(asset)]
        return [
            (key[0], *spelling) for name, key in keys for spelling in assets.spellings.get(name, [key[1:]])
        ]

    def column_name(self, asset: int, column: int) -> str:
        columns = self.fold.columns
        for name in self.spelling_donors(asset):
            for spelling in array("i", self.fold.assets.column_spellings.get(name, b"")):
                if columns.keys[spelling] == column:
                    return columns.names[spelling]
        return columns.names[column]

    def spelling_donors(self, asset: int) -> list[int]:
        """The names whose spelling of a column the asset takes, in order of preference."""
        copies = dict.fromkeys([asset, *self.snapshot.copies(asset)])
        key = self.fold.assets.key
        return [name for copy in copies for name in (copy, *sorted(self.snapshot.names(copy)[1:], key=key))]

    def _keep_needed_drops(self) -> Flags:
        """A dropped asset keeps its incoming edges while a live one derives from it."""
        snapshot = self.snapshot
        if snapshot.kept_alive is None:
            outputs = snapshot.shown_as.take(self.fold.bindings.output.values.take(snapshot.lingering))
            absent = snapshot.absent_since.take(outputs) != FOREVER
            lingering, outputs = snapshot.lingering[absent], outputs[absent]
            in_force = snapshot.in_force.copy()
            in_force[lingering] = True
            dropped = distinct(outputs)
            starts = vertex(dropped, ASSET)
            hops = self._stored_hops(starts, Direction.DOWNSTREAM, None, in_force) if len(starts) else NO_HOPS
            if self._removals:
                hops = self._without_removed(starts, Direction.DOWNSTREAM, hops)
            hops = hops.where(TABLE_SHAPES.take(self.fold.labels.shape.values.take(hops.label)))
            sources, targets = dropped.take(hops.owner), asset_of(self.vertices.vertices(hops.neighbour))
            needed = snapshot.absent_since == FOREVER
            while len(more := sources[needed.take(targets) & ~needed.take(sources)]):
                needed[more] = True
            in_force[lingering[~needed.take(outputs)]] = False
            snapshot.kept_alive = in_force
        return snapshot.kept_alive
