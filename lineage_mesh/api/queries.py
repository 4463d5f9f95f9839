"""The queries behind gRPC and REST. Their work runs in threads, and stops when the caller gives up."""

import asyncio
import contextlib
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

import numpy as np

from lineage_mesh import __version__
from lineage_mesh.analysis import (
    calls,
    column_search,
    details,
    evidence,
    impact,
    listing,
    lookup,
    paths,
    search,
)
from lineage_mesh.analysis.assemble import assemble, report_conflicts
from lineage_mesh.analysis.fitting import fitting_depth
from lineage_mesh.analysis.identity_problems import list_problems
from lineage_mesh.analysis.trail import Reach
from lineage_mesh.analysis.view import RESTRICTED, View
from lineage_mesh.analysis.visibility import Visibilities
from lineage_mesh.analysis.walk import Walk
from lineage_mesh.api.access.settings import SensitivitySettings
from lineage_mesh.api.access.visits import read_scope
from lineage_mesh.api.catalogs import Catalogs, catalog_statuses, failing, pending
from lineage_mesh.bus.protocol import Bus
from lineage_mesh.model.access import ANY_LEVEL, Scope
from lineage_mesh.model.answers import (
    AssetDetails,
    CatalogStatus,
    Gap,
    IdentityProblems,
    Impact,
    Refreshed,
    RegionStatus,
    Resolution,
    SearchResults,
    Status,
    Summary,
)
from lineage_mesh.model.edges import asset_of
from lineage_mesh.model.errors import InvalidInputError, LineageError, UnavailableError
from lineage_mesh.model.facts import Name
from lineage_mesh.model.questions import MAX_PAGE, check_range
from lineage_mesh.model.requests import Direction, EdgeFilter, Level, Selector
from lineage_mesh.model.subgraph import Lineage, Subgraph
from lineage_mesh.model.times import LATEST, to_micros
from lineage_mesh.store.fold.snapshot import Snapshot
from lineage_mesh.store.graph import LiveGraph, Reading
from lineage_mesh.store.precedence import give_way, going_first

T = TypeVar("T")
Applied = Mapping[bytes, tuple[str, int]]

_LISTED_DEPENDENCIES = 1000
_LISTED_QUARANTINE = 20
_THREADS = 8
_EVERYTHING = EdgeFilter()
# The gaps of a server whose subjects cannot name an asset. Any other's is kept from scoped callers.
_PLAIN_GAPS = ("stale_region", "missing_region")
_WITHHELD = "the details need a grant without limits"


class Role(Protocol):
    """What a node and an aggregator answer differently."""

    name: str
    scope: str
    # How long a query waits for the graph to show all that the journal holds.
    patience_seconds: float

    def regions(self, applied: Applied, every_log: bool = False) -> tuple[RegionStatus, ...]: ...

    def gaps(self) -> list[Gap]:
        """What every answer lacks at present, apart from stale and missing regions."""

    def problems(self) -> list[Gap]:
        """What needs an operator but does not make answers incomplete."""


def now() -> int:
    return time.time_ns() // 1000


class Queries:
    def __init__(
        self, graph: LiveGraph, role: Role, bus: Bus | None, catalogs: Catalogs | None = None
    ) -> None:
        self.graph = graph
        self.role = role
        self._catalogs = catalogs
        self._bus = bus
        self._visibilities = Visibilities()
        self._threads = ThreadPoolExecutor(_THREADS, "query")
        # Waits for facts that acknowledged input has yet to yield, or says that they are missing.
        self.settled: Callable[[], Awaitable[list[Gap]]] | None = None
        self.writing = asyncio.Lock()  # held by an operation that adds to the journal
        self.on_write: Callable[[], None] = lambda: None
        self.sensitivity = SensitivitySettings().rules
        self.host_problems: Callable[[], list[Gap]] = list

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def walk(
        self,
        start: Selector,
        direction: Direction,
        depth: int | None,
        level: Level | None,
        edges: EdgeFilter,
        max_edges: int | None = None,
    ) -> Lineage:
        check_range("depth", depth)
        check_range("max_edges", max_edges, 1)

        def work(view: View) -> dict[str, Any]:
            view.is_partial = False
            found = lookup.find_start(view, start, level)
            hops = depth
            if max_edges is not None:
                hops = fitting_depth(view, direction, found.level, found.vertices, depth, max_edges)
            reach = Walk(view, direction, found.level).run(found.vertices, hops)
            passed = calls.dependencies(view, direction, reach.vertex)
            beside = (
                sorted(assemble(view, passed).edges, key=lambda it: f"{it.source} {it.target}")
                if passed
                else []
            )
            return {"graph": _answer(view, reach), "dependencies": tuple(beside[:_LISTED_DEPENDENCIES])}

        summary, fields = await self.ask(work, edges)
        return Lineage(**summary, **fields)

    async def path(self, source: Selector, target: Selector, depth: int | None, edges: EdgeFilter) -> Lineage:
        check_range("depth", depth)

        def work(view: View) -> Subgraph:
            view.is_partial = False
            with _renaming_fields("target"):
                end = lookup.find_start(view, target)
            with _renaming_fields("source"):
                start = lookup.find_start(view, source, Level.COLUMN if end.level == Level.COLUMN else None)
            return _answer(view, paths.shortest_path(view, start, end, depth))

        summary, graph = await self.ask(work, edges)
        return Lineage(**summary, graph=graph)

    async def edges(self, level: Level, edges: EdgeFilter) -> tuple[Summary, Iterator[Subgraph]]:
        """Later pages are made as they are read: read them through `stream`."""

        def work(view: View) -> Iterator[Subgraph]:
            report_conflicts(view, None)
            pages = listing.list_edges(view, level)
            # The first page is made now, while a store that is down can still be a proper error.
            return chain(list(islice(pages, 1)), pages)

        summary, pages = await self.ask(work, edges)
        return Summary(**summary), pages

    async def impact(
        self, start: Selector, depth: int | None, edges: EdgeFilter, limit: int | None, offset: int
    ) -> Impact:
        check_range("depth", depth)
        size = _page_size(limit, offset, 100)

        def work(view: View) -> dict[str, Any]:
            view.is_partial = False
            affected = impact.affected_by(view, lookup.find_start(view, start), depth)
            return {
                "counts": affected.counts,
                "assets": tuple(impact.page_of(view, affected, offset, size)),
                "next_offset": offset + size if offset + size < affected.counts.assets else None,
            }

        summary, fields = await self.ask(work, edges)
        return Impact(**summary, **fields)

    async def search(
        self, text: str, region: str | None, limit: int | None, offset: int, *, columns: bool = False
    ) -> SearchResults:
        find = column_search.search_columns if columns else search.search
        size = _page_size(limit, offset, 50)
        summary, (results, total) = await self.ask(lambda view: find(view, text, region, offset, size))
        return SearchResults(**summary, results=tuple(results), total=total)

    async def asset(self, selector: Selector, edges: EdgeFilter) -> AssetDetails:
        """A global name stands for its primary."""
        summary, fields = await self.ask(
            lambda view: details.describe(view, lookup.find(view, selector)[0].assets[0]), edges
        )
        return AssetDetails(**summary, **fields)

    async def resolve(self, selector: Selector, edges: EdgeFilter) -> Resolution:
        def work(view: View) -> dict[str, Any]:
            asset = lookup.find_copy(view, selector)
            report_conflicts(view, np.array(view.snapshot.copies(asset)))
            return evidence.resolve(view, asset)

        summary, fields = await self.ask(work, edges)
        cited = {each.catalog for each in (*fields["copies"], *fields["links"])}
        return Resolution(
            **summary, **fields, catalogs=tuple(it for it in self.catalogs() if it.name in cited)
        )

    async def identity_problems(self, reason: str | None, limit: int | None, offset: int) -> IdentityProblems:
        size = _page_size(limit, offset, 100)
        summary, fields = await self.ask(lambda view: list_problems(view, reason, offset, size))
        return IdentityProblems(**summary, **fields)

    def catalogs(self) -> tuple[CatalogStatus, ...]:
        return catalog_statuses(self.graph, self._catalogs, now()) if self._sees_server() else ()

    async def reload_catalog(self) -> int:
        return await self._own_catalogs().reload()

    async def refresh_catalogs(self, selector: Selector | None) -> Refreshed:
        """About every name of the asset and its copies, or about everything."""

        def names(view: View) -> list[Name]:
            copies = view.snapshot.copies(lookup.find_copy(view, selector or Selector()))
            keys = (view.fold.assets.key(name) for copy in copies for name in view.snapshot.names(copy))
            return [Name(namespace, name, region) for region, namespace, name in keys]

        return await self._own_catalogs().refresh((await self.ask_unscoped(names)) if selector else None)

    def _own_catalogs(self) -> Catalogs:
        if self._catalogs is None:
            raise InvalidInputError(
                "this node has no catalog file; ask the aggregator, or start it with --catalog"
            )
        return self._catalogs

    async def status(self) -> Status:
        gaps = await self._settle() + await self.catch_up()
        bus = "none" if self._bus is None else "connected" if self._bus.connected else "disconnected"
        gaps += self._store_failure()
        summary = self._summary(self.graph.progress.applied, gaps, every_log=True)
        return Status(
            **summary,
            role=self.role.name,
            version=__version__,
            store=self.graph.store.name,
            bus=bus,
            catalogs=self.catalogs(),
        )

    async def problems(self) -> list[Gap]:
        summary, _ = await self.ask(lambda view: report_conflicts(view, None))
        refusal = self._catalogs and self._catalogs.refusal
        refused = [Gap("catalog_refused", refusal)] if refusal else []
        own = [*refused, *failing(self.catalogs()), *self.role.problems(), *self.host_problems()]
        return [*(gap for gap in summary["gaps"] if gap != RESTRICTED), *self._told(own)]

    async def ask(
        self, work: Callable[[View], T], edges: EdgeFilter = _EVERYTHING
    ) -> tuple[dict[str, Any], T]:
        """Runs `work` on a view of what the caller may see. Returns a `Summary`'s fields, and the result."""
        scope = read_scope()
        if scope and scope.limits_levels and self.graph.rebuilding:
            raise UnavailableError("the graph is being built again, and may not have every label yet")
        return await self._ask(work, edges, scope)

    async def ask_as_admin(self, work: Callable[[View], T]) -> tuple[dict[str, Any], T]:
        """Like `ask`, on the whole present graph: an admin acts on whole servers."""
        return await self._ask(work, _EVERYTHING, None)

    async def ask_unscoped(self, work: Callable[[View], T]) -> T:
        """For the server's own needs: the result may name what the caller must not see."""
        return (await self._ask(work, _EVERYTHING, None))[1]

    async def levels(self, names: Sequence[Name], scope: Scope) -> dict[Name, int]:
        """The sensitivity of each that is known, with all that is stored taken into account."""

        def work(snapshot: Snapshot) -> dict[Name, int]:
            levels, assets = self._visibilities.levels(snapshot, scope), snapshot.fold.assets
            found = (
                assets.find(it.region or self.graph.journal.region, *assets.rules.asset(it)[:2])
                for it in names
            )
            pairs = zip(names, found, strict=True)
            return {name: levels.item(it) for name, it in pairs if it is not None and it < len(levels)}

        return await self.ask_fold(work)

    async def ask_fold(self, work: Callable[[Snapshot], T]) -> T:
        """For ingest, which goes on without the store. The snapshot has all that the journal holds."""
        await self._settle()
        graph, wanted = self.graph, self.graph.journal.position
        await self._wait_briefly(graph.fold.position, wanted, graph.reached)
        if (missing := wanted - graph.fold.position) > 0:
            self._refuse([self._behind(missing)])
        return await self.in_thread(going_first()(graph.steady()(lambda: work(graph.snapshot(LATEST)))))

    async def _ask(
        self, work: Callable[[View], T], edges: EdgeFilter, scope: Scope | None
    ) -> tuple[dict[str, Any], T]:
        unsettled = await self._settle()
        gaps = await self.catch_up()
        cancelled = threading.Event()
        behind = 0  # the most of any of the times that it looks at

        def view_of(reading: Reading) -> View:
            nonlocal behind
            behind, visible = max(behind, reading.behind), None
            if scope is not None:
                present = reading.snapshot if reading.snapshot.at == LATEST else self.graph.snapshot(LATEST)
                visible = self._visibilities.of(reading.snapshot, present, scope)
            return View(reading, edges, now(), cancelled, visible, lambda at: view_of(self.graph.read(at)))

        @going_first()
        @self.graph.steady()
        def run() -> tuple[Applied, list[Gap], T]:
            reading = self.graph.read(LATEST if edges.as_of is None else to_micros(edges.as_of))
            view = view_of(reading)
            result = work(view)
            if view.is_partial:
                view.gaps.append(RESTRICTED)
            if behind and not gaps:
                gaps.append(self._behind(behind))
            return reading.applied, view.gaps, result

        try:
            applied, found, result = await asyncio.wrap_future(self._threads.submit(run))
        except asyncio.CancelledError:
            cancelled.set()
            raise
        return self._summary(applied, unsettled + gaps, found), result

    async def in_thread(self, work: Callable[[], T]) -> T:
        """For work that needs no view, and is too long for the event loop."""
        return await asyncio.wrap_future(self._threads.submit(work))

    async def stream(self, items: Iterator[T], *, cheap: bool = False) -> AsyncIterator[T]:
        """Makes each item in a thread, unless they are too cheap to be worth the hand-over."""

        def make() -> T | None:
            give_way()
            return next(items, None)

        while True:
            item = next(items, None) if cheap else await self.in_thread(make)
            if item is None:
                return
            yield item

    async def catch_up(self) -> list[Gap]:
        """Waits for the graph to show what the journal holds now, or says that it does not."""
        graph = self.graph
        wanted = graph.journal.position
        # A failing store is not waited for, but the fold is: names that it lacks would be "not found".
        await self._wait_briefly(graph.progress.position, wanted, graph.reached, graph.shown)
        position, _, failure = graph.progress
        if position < wanted and (self.role.patience_seconds or failure or graph.rebuilding):
            return [self._behind(wanted - position)]
        return []

    async def require_caught_up(self) -> None:
        self._refuse(await self.catch_up())

    def require_store(self) -> None:
        for gap in self._told(self._store_failure()):
            raise UnavailableError(gap.subject)

    def _store_failure(self) -> list[Gap]:
        cursor = self.graph.store.cursor
        failure = cursor and cursor.progress.failure
        return [Gap("store_unavailable", failure)] if failure else []

    async def _wait_briefly(self, position: int, wanted: int, *steps: Callable[[int], Future[None]]) -> None:
        hopeful = not (self.graph.failure or self.graph.rebuilding)
        if position < wanted and self.role.patience_seconds and hopeful:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self.role.patience_seconds):
                    for step in steps:
                        await asyncio.wrap_future(step(wanted))

    def _refuse(self, behind: list[Gap]) -> None:
        for gap in self._told(behind):
            raise UnavailableError(f"the graph is behind the journal: {gap.subject}")

    async def _settle(self) -> list[Gap]:
        return await self.settled() if self.settled else []

    def _sees_server(self) -> bool:
        """Whether the caller may read all that is this server's own."""
        scope, region = read_scope(), self.graph.journal.region
        whole = (it for it in (scope.grants if scope else ()) if not it.namespaces and it.level == ANY_LEVEL)
        return scope is None or (bool(region) and any(grant.covers_region(region) for grant in whole))

    def _told(self, gaps: Iterable[Gap]) -> Iterable[Gap]:
        if self._sees_server():
            return gaps
        return dict.fromkeys(gap if gap.reason in _PLAIN_GAPS else Gap(gap.reason, _WITHHELD) for gap in gaps)

    def _behind(self, facts: int) -> Gap:
        failure = self.graph.progress.failure
        cause = f": {failure}" if failure else ""
        return Gap("store_behind", f"{facts} stored facts are not in the graph yet{cause}")

    def _summary(
        self, applied: Applied, gaps: list[Gap], found: Sequence[Gap] = (), *, every_log: bool = False
    ) -> dict[str, Any]:
        """`gaps` are the server's, and `found` a view's."""
        regions = self.role.regions(applied, every_log)
        late = [Gap("missing_region" if r.missing else "stale_region", r.region) for r in regions if r.stale]
        fold = self.graph.fold
        unread = [f"{region}: {what}" for region, what in fold.quarantine(_LISTED_QUARANTINE)]
        if fold.quarantined > len(unread):
            unread.append(f"{fold.quarantined - len(unread)} more")
        late += pending(catalog_statuses(self.graph, self._catalogs, now()))
        every = (*late, *self.role.gaps(), *(Gap("quarantined_fact", each) for each in unread), *gaps)
        unique = tuple(dict.fromkeys((*self._told(every), *found)))
        return {"scope": self.role.scope, "complete": not unique, "gaps": unique, "regions": regions}


def _answer(view: View, reach: Reach) -> Subgraph:
    if view.fold.stitching.symlinks.conflicts:
        report_conflicts(view, asset_of(reach.vertex))
    return assemble(view, reach)


def _page_size(limit: int | None, offset: int, default: int) -> int:
    check_range("limit", limit, 1, MAX_PAGE)
    check_range("offset", offset)
    return limit or default


@contextlib.contextmanager
def _renaming_fields(end: str) -> Iterator[None]:
    """Says which end of a path an error is about."""
    try:
        yield
    except LineageError as error:
        error.field = end if error.field == "dataset" else f"{end}_{error.field}"
        raise
