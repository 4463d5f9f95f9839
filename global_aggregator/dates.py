"""Remembers when each region was last whole, so that a restart during an outage does not make it young."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import msgspec
import structlog

from lineage_mesh.model.answers import RegionStatus
from lineage_mesh.wire.files import write_whole

_SAVE_SECONDS = 10.0

log = structlog.get_logger()


class _Whole(msgspec.Struct, frozen=True):
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    position: int  # a graph that shows fewer facts, as after a restore, is older than that


class RegionDates:
    def __init__(self, folder: Path, regions: Callable[[], Iterable[RegionStatus]]) -> None:
        self._regions = regions
        self._path = folder / "freshness.json"
        try:
            self._saved = msgspec.json.decode(self._path.read_bytes(), type=dict[str, _Whole])
        except FileNotFoundError:
            self._saved = {}
        except (OSError, ValueError, msgspec.DecodeError) as error:
            log.warning("freshness_unreadable", path=str(self._path), cause=str(error))
            self._saved = {}

    def dated(self, status: RegionStatus) -> RegionStatus:
        """Dates a region that has not been whole since the start, from which its lag is otherwise counted."""
        whole = self._saved.get(status.region)
        if whole is None or not _is_undated(status) or status.position < whole.position:
            return status
        lag = (datetime.now(UTC) - whole.at).total_seconds()
        if lag < status.lag_seconds:  # whole since the start, but now there is a node with older facts
            return status
        return msgspec.structs.replace(status, lag_seconds=round(lag, 3), as_of=whole.at)

    async def keep(self) -> None:
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            await self.save()

    async def save(self) -> None:
        """A failure only leaves an earlier date, and a full disk is reported by the journal."""
        now, dates = datetime.now(UTC), dict(self._saved)
        for status in (it for it in self._regions() if not _is_undated(it)):
            at = now - timedelta(seconds=status.lag_seconds)
            dates[status.region] = _Whole(at.replace(microsecond=0), status.position)
        if dates != self._saved:
            self._saved = dates
            with suppress(OSError):
                await asyncio.to_thread(write_whole, self._path, [msgspec.json.encode(dates)], Path.stat)


def _is_undated(status: RegionStatus) -> bool:
    return status.stale and status.as_of is None
