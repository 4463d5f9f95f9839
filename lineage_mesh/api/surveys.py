"""Keeps a server's last survey of quality. Nothing is worked out until a scrape or a query asks."""

import asyncio
import contextlib
import math
import time
from functools import partial
from weakref import WeakKeyDictionary

import structlog

from lineage_mesh.analysis.quality import Survey, survey
from lineage_mesh.analysis.quality.coverage import Lags
from lineage_mesh.analysis.view import View
from lineage_mesh.api.queries import Queries
from lineage_mesh.model.errors import LineageError
from lineage_mesh.model.times import SECOND

# Jobs fall silent with no new fact.
_GOOD_FOR_SECONDS = 30.0
# A survey this cheap is made for every scrape that finds a change, and waited for.
_CHEAP_SECONDS = 0.1
_SECONDS_PER_JOB = 50e-6
_PATIENCE_SECONDS = 1.0
# Any other is followed by a rest this many times as long as its CPU time.
_REST = 50
_LONGEST_REST_SECONDS = 600.0

log = structlog.get_logger()


class Surveys:
    def __init__(self) -> None:
        self.last: Survey | None = None
        self._began = -math.inf
        self._cost = 0.0
        self._task: asyncio.Task[None] | None = None

    @property
    def age_seconds(self) -> float:
        return time.monotonic() - self._began

    def current(self, lags: Lags, view: View) -> Survey:
        """For a query's thread."""
        if view.is_scoped:
            return survey(view, lags)
        last = self.last
        if (
            last
            and (last.fold, last.position) == (view.fold, view.position)
            and self.age_seconds < _GOOD_FOR_SECONDS
        ):
            return last
        began, spent = time.monotonic(), time.thread_time()
        made = survey(view, lags)
        if began > self._began:
            self.last, self._began, self._cost = made, began, time.thread_time() - spent
        return made

    async def refresh(self, queries: Queries) -> None:
        """Starts a survey if one is due, and waits for it only on a small graph."""
        is_small = queries.graph.fold.writer_count * _SECONDS_PER_JOB < _CHEAP_SECONDS
        is_cheap = is_small and self._cost < _PATIENCE_SECONDS
        is_rested = self.age_seconds > min(_REST * self._cost, _LONGEST_REST_SECONDS)
        if (
            (is_cheap or is_rested)
            and not queries.graph.rebuilding
            and (self._task is None or self._task.done())
        ):
            self._task = asyncio.create_task(self._survey(queries))
        if is_cheap and self._task:
            await asyncio.wait([self._task], timeout=_PATIENCE_SECONDS)

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _survey(self, queries: Queries) -> None:
        try:
            with contextlib.suppress(LineageError):  # a store that is down has a metric of its own
                await queries.ask_unscoped(partial(self.current, lags_of(queries)))
        except Exception:
            log.exception("quality_survey_failed")


def lags_of(queries: Queries) -> Lags:
    """On the event loop."""
    regions = queries.role.regions(queries.graph.progress.applied)
    return {each.region: int(each.lag_seconds * SECOND) for each in regions if each.stale}


_surveys: WeakKeyDictionary[Queries, Surveys] = WeakKeyDictionary()


def surveys_of(queries: Queries) -> Surveys:
    return _surveys.setdefault(queries, Surveys())
