"""The bus on NATS: a JetStream stream for each region's deltas, and core NATS for the rest."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from typing import Any

import nats.errors
import nats.js.errors
import structlog
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, StreamConfig

from lineage_mesh.bus.protocol import Answer, BusError, Delivery, Topic
from lineage_mesh.bus.tasks import cancel_all

STREAM_PREFIX = "LINEAGE_"
_CHANGE_STREAM = "CHANGES_"  # any other name with the prefix above would be taken for a region's
# The journal is the record and repair reads from it, so a stream only has to bridge outages.
_STREAM_SECONDS = 7 * 24 * 3600
_STREAM_EXISTS = (10058, 10065)  # an operator's, with other settings or another name
_NO_JETSTREAM = (None, 10039, 10076)  # nobody answers, or it is off for the account or the server
_REFUSAL = re.compile(r'permissions violation for publish to "(\S+)"')
_ANSWER_SECONDS = 5.0
_FETCH_SECONDS = 1.0
_FETCH_MESSAGES = 64
_ANSWERS_AT_ONCE = 128
_RECONNECT_SECONDS = 0.5
_DELETION_SECONDS = 2.0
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
    """`urls` is one URL, or several with commas between. `options` gives nats-py its credentials and TLS."""

    def __init__(self, urls: str, name: str, options: Callable[[], Mapping[str, Any]] = dict) -> None:
        self._options = options
        self._urls = [url.strip() for url in urls.split(",")]
        self._name = name
        self._client = Client()
        self._handlers: dict[str, Callable[[Msg], Awaitable[None]]] = {}
        self._pulls: dict[str, JetStreamContext.PullSubscription] = {}
        self._has_published = False
        self._keeps_changes: bool | None = None  # whether the server has a stream for them, once asked
        self._keeper: asyncio.Task[None] | None = None
        self._answering: set[asyncio.Task[None]] = set()
        self._cause = ""  # of the last error
        self._logged_errors: set[str] = set()
        self._refused: set[str] = set()  # subjects, in the lower case that nats-py gives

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
            await cancel_all([self._keeper, *self._answering])
        await self._hang_up()

    async def publish_delta(self, region: str, message_id: str, data: bytes) -> None:
        subject = f"lineage.{region}.delta"
        with _as_bus_error():
            streams = self._jetstream()
            publish = partial(streams.publish, subject, data, headers={"Nats-Msg-Id": message_id})
            try:
                await publish()
            except nats.js.errors.NoStreamResponseError:
                if self._has_published:
                    # A server that is still deleting the stream would remove the new one's files too.
                    await asyncio.sleep(_DELETION_SECONDS)
                config = StreamConfig(
                    name=STREAM_PREFIX + region, subjects=[subject], max_age=_STREAM_SECONDS
                )
                await streams.add_stream(config)
                await publish()
            self._has_published = True

    async def publish_changes(self, origin: str, subject: str, message_id: str, data: bytes) -> None:
        """Returns once their stream has it; where the server has no JetStream, once the server has."""
        keeps, self._keeps_changes = self._keeps_changes, None  # after a failure, ask again
        with (
            self._unless_refused(subject, f"$JS.API.STREAM.CREATE.{_CHANGE_STREAM}{origin}"),
            _as_bus_error(),
        ):
            if keeps is None:
                keeps = await self._make_change_stream(origin)
            if keeps:
                await self._jetstream().publish(subject, data, headers={"Nats-Msg-Id": message_id})
            else:
                await self._live().publish(subject, data)
                # nats-py sends its ping ahead of what it has buffered, so only the second follows the data.
                for _ in range(2):
                    await self._live().flush(int(_ANSWER_SECONDS))
        self._keeps_changes = keeps

    @contextlib.contextmanager
    def _unless_refused(self, *subjects: str) -> Iterator[None]:
        """A server drops a message that its user may not publish, and says so only on the side."""
        self._refused.difference_update(subject.lower() for subject in subjects)
        try:
            yield
        except BusError:
            if not any(subject.lower() in self._refused for subject in subjects):
                raise
        for subject in (it for it in subjects if it.lower() in self._refused):
            raise BusError(f"NATS does not permit this server's user to publish to {subject}")

    async def _make_change_stream(self, origin: str) -> bool:
        subjects = [f"lineage.{origin}.changes", f"lineage.{origin}.changes.*"]
        try:
            config = StreamConfig(name=_CHANGE_STREAM + origin, subjects=subjects, max_age=_STREAM_SECONDS)
            await self._jetstream().add_stream(config)
        except nats.js.errors.BadRequestError as error:
            if error.err_code not in _STREAM_EXISTS:
                raise
        except nats.js.errors.ServiceUnavailableError as error:
            if error.err_code not in _NO_JETSTREAM:
                raise
            return False
        return True

    async def publish_heartbeat(self, region: str, data: bytes) -> None:
        with _as_bus_error():
            await self._live().publish(f"lineage.{region}.heartbeat", data)

    async def serve(self, region: str, topic: Topic, answer: Answer) -> None:
        async def respond(message: Msg) -> None:
            try:
                if (reply := await answer(message.data)) is not None:
                    with contextlib.suppress(BusError), _as_bus_error():
                        await message.respond(reply)
            except Exception:
                log.exception("request_failed", subject=message.subject)

        async def on_request(message: Msg) -> None:
            """Side by side, so that a slow answer holds up no other. Whoever gets none asks again."""
            if message.reply and len(self._answering) < _ANSWERS_AT_ONCE:
                task = asyncio.create_task(respond(message))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)

        await self._subscribe(f"lineage.{region}.{topic}", on_request)

    async def regions(self) -> set[str]:
        with _as_bus_error():
            names = [stream.config.name or "" for stream in await self._jetstream().streams_info()]
        return {name.removeprefix(STREAM_PREFIX) for name in names if name.startswith(STREAM_PREFIX)}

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
            # The sender chooses where an acknowledgement goes, which must not be another region's subject.
            if each.reply.startswith("$JS.ACK.") and f".{STREAM_PREFIX}{region}." in each.reply
        ]

    async def watch_heartbeats(self, handle: Callable[[str, bytes], None]) -> None:
        async def on_heartbeat(message: Msg) -> None:
            handle(message.subject.split(".")[1], message.data)

        await self._subscribe("lineage.*.heartbeat", on_heartbeat)

    async def request(self, region: str, topic: Topic, data: bytes) -> bytes:
        with _as_bus_error():
            return (await self._live().request(f"lineage.{region}.{topic}", data, _ANSWER_SECONDS)).data

    @staticmethod
    async def _reply(send: Callable[[], Awaitable[None]]) -> None:
        with _as_bus_error():
            await send()

    def _live(self) -> Client:
        if not self.connected:
            raise BusError(f"not connected: {self._cause}" if self._cause else "not connected")
        return self._client

    def _jetstream(self, domain: str | None = None) -> JetStreamContext:
        return self._live().jetstream(timeout=_ANSWER_SECONDS, domain=domain)

    async def _open_pull(self, region: str, consumer: str) -> JetStreamContext.PullSubscription:
        """The stream is on this server, or on a leaf node whose JetStream domain is the region's name."""
        config = ConsumerConfig(
            ack_policy=AckPolicy.EXPLICIT, ack_wait=10, inactive_threshold=_STREAM_SECONDS
        )
        arguments = (f"lineage.{region}.delta", consumer, STREAM_PREFIX + region, config)
        try:
            pull = await self._jetstream().pull_subscribe(*arguments)
        except (nats.js.errors.Error, TimeoutError):
            pull = await self._jetstream(region).pull_subscribe(*arguments)
        self._pulls[region] = pull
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
                self._cause = ""
                log.info("bus_connected")
                await lost.wait()
                log.warning("bus_disconnected")
            except Exception as error:  # whatever it is, the next attempt may go better
                await self._on_error(error)
            await self._hang_up()
            await asyncio.sleep(_RECONNECT_SECONDS)

    async def _connect(self, lost: asyncio.Event) -> None:
        async def on_closed() -> None:
            lost.set()

        client = Client()
        self._urls.append(self._urls.pop(0))
        try:
            await client.connect(
                self._urls[0],
                name=self._name,
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                connect_timeout=int(_ANSWER_SECONDS),
                ping_interval=5,
                max_outstanding_pings=2,
                closed_cb=on_closed,
                error_cb=self._on_error,
                **await asyncio.to_thread(self._options),
            )
        except BaseException:
            with contextlib.suppress(Exception):  # a refused client leaves its socket open
                await asyncio.wait_for(client.close(), _RECONNECT_SECONDS)
            raise
        self._client, self._pulls = client, {}
        for subject, handle in list(self._handlers.items()):
            await client.subscribe(subject, cb=handle)

    async def _hang_up(self) -> None:
        if self._client.is_connected:
            with contextlib.suppress(nats.errors.Error, TimeoutError, OSError):
                await asyncio.wait_for(self._client.close(), _ANSWER_SECONDS)

    async def _on_error(self, error: Exception) -> None:
        self._cause = cause = re.sub(r"://[^/@\s]*@", "://", str(error) or type(error).__name__)
        self._refused.update(_REFUSAL.findall(cause.lower()))
        if cause not in self._logged_errors:
            self._logged_errors.add(cause)
            log.warning("bus_error", cause=cause)
