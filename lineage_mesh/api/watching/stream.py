"""Hands out pages of changes as the graph moves on. A reader's next page is made only when it asks."""

import asyncio
import contextlib
import time
from collections.abc import AsyncGenerator, Awaitable, Callable

from msgspec.structs import replace

from lineage_mesh.analysis.changes.cones import cone_of
from lineage_mesh.analysis.view import View
from lineage_mesh.analysis.watching.cursors import cursor_at, position_of, stated_position
from lineage_mesh.analysis.watching.pages import Page, next_page
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.watching import ChangePage, WatchQuestion

# Looking from time to time costs the fold nothing, and lets a run's events arrive together.
_LOOK_SECONDS = 0.2
_PAGES_AT_ONCE = 2  # so that watchers leave threads for queries


class ChangeStream:
    def __init__(self, queries: Queries, before_page: Callable[[], Awaitable[None]] | None = None) -> None:
        self._before_page = before_page
        self._queries = queries
        self._turns = asyncio.Semaphore(_PAGES_AT_ONCE)
        self.closing = asyncio.Event()

    async def page(
        self, question: WatchQuestion, cursor: str | None, *, checks_start: bool = False
    ) -> ChangePage:
        """The changes that follow a cursor at once. Without one, there are none yet."""
        journal = self._queries.graph.journal

        def work(view: View) -> tuple[Page, str, str, bool]:
            position = position_of(journal, cursor)
            previous = cursor_at(journal, position)
            if checks_start:
                cone_of(view, question)
            page = next_page(view, journal, question, position) if cursor else Page([], position)
            return page, previous, cursor_at(journal, page.position), page.position >= view.position

        async with self._turns:
            if self._before_page:
                await self._before_page()
            summary, (page, previous, following, is_at_end) = await self._queries.ask(work, question.edges())
        return ChangePage(
            **summary, changes=tuple(page.changes), previous=previous, cursor=following, caught_up=is_at_end
        )

    async def pages(self, question: WatchQuestion, quiet_seconds: float) -> AsyncGenerator[ChangePage, None]:
        """The first at once. After it an empty one comes only on catching up, or after so long a silence."""
        page = await self.page(question, question.cursor, checks_start=True)
        while True:
            yield page
            last, deadline = page, time.monotonic() + quiet_seconds
            while True:
                if page.caught_up:
                    await self._moved(stated_position(page.cursor), deadline)
                if self.closing.is_set():
                    return
                page = await self.page(question, page.cursor)
                if page.changes or page.caught_up > last.caught_up or time.monotonic() >= deadline:
                    break
            page = replace(page, previous=last.cursor)

    async def _moved(self, position: int, deadline: float) -> None:
        while not self.closing.is_set() and (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.closing.wait(), min(left, _LOOK_SECONDS))
            if self._queries.graph.progress.position > position:
                return
