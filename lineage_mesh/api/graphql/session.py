"""One request's way to the graph: its loaders, its allowance, and what its parts have lacked."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from strawberry.dataloader import DataLoader

from lineage_mesh.analysis.view import View
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.answers import Gap, Summary
from lineage_mesh.model.errors import TooLargeError, UnavailableError
from lineage_mesh.model.requests import EdgeFilter
from lineage_mesh.store.fold.fold import Fold

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
HELD_BYTES = 512 << 20


class Session:
    """Lives on the request's own loop. All that it reads passes `Queries.ask`, on the server's."""

    def __init__(self, queries: Queries, loop: asyncio.AbstractEventLoop) -> None:
        self._queries = queries
        self._loop = loop
        self._turn = asyncio.Lock()  # so that a request takes one query thread at a time
        self._loaders: dict[Hashable, DataLoader[Any, Any]] = {}
        self._fold: Fold | None = None
        self._first: Summary | None = None
        self._gaps: dict[Gap, None] = {}
        self._held = 0
        self.names: list[str] = []  # those that it was asked about

    async def ask(self, work: Callable[[View], T], edges: EdgeFilter) -> tuple[Summary, T]:
        def checked(view: View) -> T:
            self._fold = self._fold or view.fold
            if view.fold is not self._fold:  # which has other ids
                raise UnavailableError("the graph was built again during the query; try again")
            return work(view)

        async with self._turn:
            asking = asyncio.run_coroutine_threadsafe(self._queries.ask(checked, edges), self._loop)
            fields, result = await asyncio.wrap_future(asking)
        summary = Summary(**fields)
        self._first = self._first or summary
        self._gaps.update(dict.fromkeys(summary.gaps))
        return summary, result

    async def read(self, work: Callable[[View], T], as_of: datetime | None) -> T:
        return (await self.ask(work, EdgeFilter(as_of=as_of)))[1]

    async def load(
        self, batch: Callable[[View, Sequence[K]], Sequence[T]], key: K, as_of: datetime | None
    ) -> T:
        """Calls with the same `batch` and time are answered together, and each key once."""

        async def load_all(keys: list[K]) -> Sequence[T]:
            return await self.read(lambda view: batch(view, keys), as_of)

        if (batch, as_of) not in self._loaders:
            self._loaders[batch, as_of] = DataLoader(load_all)
        loaded: T = await self._loaders[batch, as_of].load(key)
        return loaded

    def hold(self, size: int) -> None:
        """For walks, which no limit in the query bounds. With 0 it only checks."""
        self._held += size
        if self._held > HELD_BYTES:
            raise TooLargeError(
                f"the walks of this query need over {HELD_BYTES >> 20} MiB; "
                "ask for fewer at once, give them a depth, or use /v1/export"
            )

    @property
    def summary(self) -> Summary | None:
        """Regions are as the first part saw them, so the answer is at least that fresh."""
        if self._first is None:
            return None
        gaps = tuple(self._gaps)
        return Summary(scope=self._first.scope, complete=not gaps, gaps=gaps, regions=self._first.regions)
