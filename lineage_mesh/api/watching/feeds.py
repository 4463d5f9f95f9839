"""Publishes changes on NATS. Each feed is a watcher whose cursor is a file in the data folder."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import structlog
from msgspec.structs import replace

from lineage_mesh.analysis.watching.cursors import stated_position
from lineage_mesh.api.process import in_background
from lineage_mesh.api.queries import Queries
from lineage_mesh.api.settings import ServerSettings
from lineage_mesh.api.watching.stream import ChangeStream
from lineage_mesh.bus.jetstream import NatsBus
from lineage_mesh.bus.protocol import Bus, BusError
from lineage_mesh.model.answers import Gap
from lineage_mesh.model.changes import Change
from lineage_mesh.model.errors import ConfigError, InvalidInputError, LineageError
from lineage_mesh.model.facts import digest
from lineage_mesh.model.watching import ChangePage, NoticeKind, WatchQuestion
from lineage_mesh.wire.files import write_whole

GLOBAL = "_global"  # in subjects, for the aggregator; no region can have this name
_UNANNOUNCED = "-"  # for the last message's cursor: subscribers have yet to hear that facts were passed over
_RETRY_SECONDS = 1.0
_SAVE_SECONDS = 60.0  # of a cursor that has passed nothing worth publishing

log = structlog.get_logger()


@asynccontextmanager
async def publishing_changes(
    settings: ServerSettings, queries: Queries, bus: Bus | None
) -> AsyncIterator[Callable[[], list[Gap]]]:
    """Gives the function that lists its problems."""
    feeds = []
    stream, origin = ChangeStream(queries), queries.graph.journal.region or GLOBAL
    for name, question in settings.watch.questions.items():
        if not isinstance(bus, NatsBus):
            raise ConfigError("publishing changes needs a NATS server: pass --nats", field="watch")
        feeds.append(await _Feed(stream, bus, origin, name, question, settings.data_dir).opened())
    async with in_background(*(feed.run for feed in feeds)):
        yield lambda: [Gap("feed_blocked", f"{it.subject}: {it.failure}") for it in feeds if it.failure]


class _Feed:
    def __init__(
        self,
        stream: ChangeStream,
        bus: NatsBus,
        origin: str,
        name: str,
        question: WatchQuestion,
        folder: Path,
    ) -> None:
        self._stream, self._bus, self._origin, self._question = stream, bus, origin, question
        self.subject = ".".join(filter(None, ("lineage", origin, "changes", name)))
        self._path = folder / ".".join(filter(None, ("changes", name, "cursor")))
        self._cursor = self._published = ""
        self.failure: str | None = None

    async def opened(self) -> "_Feed":
        """Without a file it starts now, before any request. Its file may have been lost, as by a restore."""
        try:
            if self._path.exists():
                self._published, _, self._cursor = (
                    self._path.read_text(errors="replace").strip().partition(" ")
                )
            else:
                cursor = (await self._stream.page(WatchQuestion(), None)).cursor
                self._published = _UNANNOUNCED if stated_position(cursor) else cursor
                await self._save(cursor)
        except OSError as error:
            raise ConfigError(f"cannot use {self._path}: {error.strerror}", field="watch") from None
        return self

    async def run(self) -> None:
        while True:
            try:
                await self._follow()
            except (LineageError, BusError, OSError) as error:
                if str(error) != self.failure:
                    log.warning("feed_blocked", subject=self.subject, cause=str(error))
                self.failure = str(error)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _follow(self) -> None:
        if self._published == _UNANNOUNCED:
            await self._announce_gap()
        question = replace(self._question, cursor=self._cursor or "damaged")
        try:
            async with aclosing(self._stream.pages(question, _SAVE_SECONDS)) as pages:
                async for page in pages:
                    await self._publish(page)
        except InvalidInputError as error:
            if error.field != "cursor":
                raise
            log.warning("feed_restarted", subject=self.subject, cause=str(error))
            self._published = _UNANNOUNCED
            await self._save((await self._stream.page(WatchQuestion(), None)).cursor)

    async def _announce_gap(self) -> None:
        notice = Change(time=datetime.now(UTC), kind=str(NoticeKind.LINEAGE_REVISED))
        present = await self._stream.page(WatchQuestion(), None)
        await self._send(replace(present, changes=(notice,), previous=self._cursor, cursor=self._cursor))
        await self._save(self._cursor)

    async def _publish(self, page: ChangePage) -> None:
        """`previous` is the cursor of the feed's last message, which shows a subscriber any gap."""
        if page.changes:
            await self._send(replace(page, previous=self._published))
        if page.cursor != self._cursor:
            await self._save(page.cursor)
        self.failure = None

    async def _send(self, page: ChangePage) -> None:
        for piece in page.pieces(self._bus.max_message_bytes // 2):
            key = digest(msgspec.json.encode((self.subject, piece.previous, piece.changes))).hex()
            await self._bus.publish_changes(self._origin, self.subject, key, msgspec.json.encode(piece))
        self._published = page.cursor

    async def _save(self, cursor: str) -> None:
        self._cursor = cursor
        line = f"{self._published} {cursor}\n".encode()
        await asyncio.to_thread(write_whole, self._path, [line], Path.stat)
