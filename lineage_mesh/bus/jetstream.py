"""The bus on NATS: a JetStream stream for each region's deltas, and core NATS for the rest."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

import nats.errors
import nats.js.errors
import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, StreamConfig

from lineage_mesh.bus.protocol import BusError, Delivery
from lineage_mesh.bus.tasks import cancel_all

_STREAM = "LINEAGE_"
# The journal is the record and repair reads from it, so a stream only has to bridge outages.
_STREAM_SECONDS = 7 * 24 * 3600
_ANSWER_SECONDS = 5.0
_FETCH_SECONDS = 1.0
_FETCH_MESSAGES = 64
_RECONNECT_SECONDS = 0.5
# nats-py does not count headers, and a message that they push over the limit closes the client.
_HEADER_BYTES = 2048

log = structlog.get_logger()


@contextlib.contextmanager
def _as_bus_error() -> Iterator[None]:
    try:
        yield
    except (nats.errors.Error, TimeoutError, OSError) as error:
        raise BusError(str(error) or type(error).__name__) from error


class NatsBus:
    """`urls` is one URL, or several with commas between."""

    def __init__(self, urls: str, name: str) -> None:
        self._urls = [url.strip() for url in urls.split(",")]
        self._name = name
        self._client = Client()
        self._handlers: dict[str, Callable[[Msg], Awaitable[None]]] = {}
        self._pulls: dict[str, JetStreamContext.PullSubscription] = {}
        self._keeper: asyncio.Task[None] | None = None
        self._logged_errors: set[str] = set()

    @property
    def connected(self) -> bool:
        return self._client.is_connected

    @property
    def max_message_bytes(self) -> int:
        return min(512 * 1024, self._client.max_payload - _HEADER_BYTES)

    async def start(self) -> None:
        self._keeper = asyncio.create_task(self._stay_connected())

    async def close(self) -> None:
        if self._keeper is not None:
            await cancel_all([self._keeper])
        await self._hang_up()

    async def publish_delta(self, region: str, message_id: str, data: bytes) -> None:
        subject = f"lineage.{region}.delta"
        with _as_bus_error():
            streams = self._jetstream()
            publish = partial(streams.publish, subject, data, headers={"Nats-Msg-Id": message_id})
            try:
                await publish()
            except nats.js.errors.NoStreamResponseError:
                config = StreamConfig(name=_STREAM + region, subjects=[subject], max_age=_STREAM_SECONDS)
                await streams.add_stream(config)
                await publish()

    async def publish_heartbeat(self, region: str, data: bytes) -> None:
        with _as_bus_error():
            await self._live().publish(f"lineage.{region}.heartbeat", data)

    async def serve_repairs(self, region: str, answer: Callable[[bytes], Awaitable[bytes | None]]) -> None:
        async def on_request(message: Msg) -> None:
            if message.reply and (reply := await answer(message.data)) is not None:
                await message.respond(reply)

        await self._subscribe(f"lineage.{region}.repair", on_request)

    async def regions(self) -> set[str]:
        with _as_bus_error():
            names = [stream.config.name or "" for stream in await self._jetstream().streams_info()]
        return {name.removeprefix(_STREAM) for name in names if name.startswith(_STREAM)}

    async def fetch_deltas(self, region: str, consumer: str) -> list[Delivery]:
        try:
            with _as_bus_error():
                pull = self._pulls.get(region) or await self._open_pull(region, consumer)
                try:
                    messages = await pull.fetch(_FETCH_MESSAGES, _FETCH_SECONDS)
                except TimeoutError:
                    # A consumer that vanished with its stream looks just like an idle one.
                    await pull.consumer_info()
                    return []
        except BusError:
            if (broken := self._pulls.pop(region, None)) is not None:
                with contextlib.suppress(nats.errors.Error):
                    await broken.unsubscribe()
            raise
        return [
            Delivery(
                each.data, partial(self._reply, each.ack), partial(self._reply, partial(each.nak, delay=1))
            )
            for each in messages
        ]

    async def watch_heartbeats(self, handle: Callable[[str, bytes], None]) -> None:
        async def on_heartbeat(message: Msg) -> None:
            handle(message.subject.split(".")[1], message.data)

        await self._subscribe("lineage.*.heartbeat", on_heartbeat)

    async def request_repair(self, region: str, data: bytes) -> bytes:
        with _as_bus_error():
            return (await self._live().request(f"lineage.{region}.repair", data, _ANSWER_SECONDS)).data

    @staticmethod
    async def _reply(send: Callable[[], Awaitable[None]]) -> None:
        with _as_bus_error():
            await send()

    def _live(self) -> Client:
        if not self.connected:
            raise BusError("not connected")
        return self._client

    def _jetstream(self) -> JetStreamContext:
        return self._live().jetstream(timeout=_ANSWER_SECONDS)

    async def _open_pull(self, region: str, consumer: str) -> JetStreamContext.PullSubscription:
        config = ConsumerConfig(
            ack_policy=AckPolicy.EXPLICIT, ack_wait=10, inactive_threshold=_STREAM_SECONDS
        )
        subject, stream = f"lineage.{region}.delta", _STREAM + region
        pull = self._pulls[region] = await self._jetstream().pull_subscribe(subject, consumer, stream, config)
        return pull

    async def _subscribe(self, subject: str, handle: Callable[[Msg], Awaitable[None]]) -> None:
        self._handlers[subject] = handle
        if self.connected:
            await self._client.subscribe(subject, cb=handle)

    async def _stay_connected(self) -> None:
        """A new client for each connection. The library's own reconnection gives up after a while,
        and meanwhile buffers heartbeats, which would arrive as news when they are old."""
        while True:
            lost = asyncio.Event()
            try:
                await self._connect(lost)
                self._logged_errors.clear()
                log.info("bus_connected")
                await lost.wait()
                log.warning("bus_disconnected")
            except (nats.errors.Error, TimeoutError, OSError) as error:
                await self._on_error(error)
            await self._hang_up()
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _connect(self, lost: asyncio.Event) -> None:
        async def on_closed() -> None:
            lost.set()

        client = Client()
        self._urls.append(self._urls.pop(0))
        await client.connect(
            self._urls[0],
            name=self._name,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            ping_interval=5,
            max_outstanding_pings=3,
            closed_cb=on_closed,
            error_cb=self._on_error,
        )
        self._client, self._pulls = client, {}
        for subject, handle in list(self._handlers.items()):
            await client.subscribe(subject, cb=handle)

    async def _hang_up(self) -> None:
        if self._client.is_connected:
            with contextlib.suppress(nats.errors.Error, TimeoutError, OSError):
                await asyncio.wait_for(self._client.close(), _ANSWER_SECONDS)

    async def _on_error(self, error: Exception) -> None:
        cause = re.sub(r"://[^/@\s]*@", "://", str(error) or type(error).__name__)
        if cause not in self._logged_errors:
            self._logged_errors.add(cause)
            log.warning("bus_error", cause=cause)
