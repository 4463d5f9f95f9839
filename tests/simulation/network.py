"""A bus that loses, repeats, delays and corrupts, and streams that do so without a word."""

import asyncio
import contextlib
from collections import defaultdict
from dataclasses import dataclass, field

from lineage_mesh.bus.protocol import BusError, Delivery
from lineage_mesh.wire.deltas import ENVELOPE_BYTES

MAX_DELAY = 0.4
_ANSWER_SECONDS = 5.0
_ACK_WAIT = 10.0


@dataclass
class Weather:
    """The chance of each mishap, for each message."""

    loss: float = 0.0
    repeat: float = 0.0
    corruption: float = 0.0
    delay: float = 0.01


@dataclass
class Stream:
    messages: list = field(default_factory=list)  # None for one that is gone
    # For each consumer: how many it has been offered, and when each unacknowledged one is due again.
    offered: dict = field(default_factory=lambda: defaultdict(int))
    due: dict = field(default_factory=lambda: defaultdict(dict))


class Network:
    def __init__(self, random):
        self.random = random
        self.weather = Weather()
        self.streams = {}
        self.ports = []
        self._arrivals = defaultdict(asyncio.Event)

    def happens(self, chance):
        return chance and self.random.random() < chance

    def delay(self):
        return self.random.random() * self.weather.delay

    def spoilt(self, data):
        if not self.happens(self.weather.corruption):
            return data
        at = self.random.randrange(len(data))
        return data[:at] + bytes([data[at] ^ 1 << self.random.randrange(8)]) + data[at + 1 :]

    def carry(self, target, deliver):
        """A repeat can come much later, but only after the message itself."""

        def arrive(again):
            if target is None or target.link == "up":
                deliver()
                if again and self.happens(self.weather.repeat):
                    loop.call_later(self.random.choice([0.01, 1, 20]) * self.random.random(), arrive, False)

        loop = asyncio.get_running_loop()
        if not self.happens(self.weather.loss):
            loop.call_later(self.delay(), arrive, True)

    def store(self, region, data):
        lost = self.happens(self.weather.loss)
        self.streams.setdefault(region, Stream()).messages.append(None if lost else self.spoilt(data))
        self._arrivals.pop(region, asyncio.Event()).set()

    async def await_arrival(self, region, seconds):
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._arrivals[region].wait()


class Port:
    """One process's Bus. Its link is up, cut, or silent: cut without the process knowing."""

    max_message_bytes = ENVELOPE_BYTES + 80

    def __init__(self, network, process):
        self._network = network
        self._process = process
        self._loop = asyncio.get_running_loop()
        self.link = "up"
        self.answers = {}
        self.watcher = None
        network.ports.append(self)

    @property
    def connected(self):
        return self.link != "cut"

    def close(self):
        self.link = "cut"
        self._network.ports.remove(self)

    async def publish_delta(self, region, message_id, data):
        def store(reply):
            self._network.store(region, data)
            reply(None)

        await self._exchange([None], lambda _, reply: store(reply))

    async def publish_heartbeat(self, region, data):
        if self._can_send():
            sender, sent = self._process, self._loop.time()
            for port in self._network.ports:
                if port.watcher:
                    self._network.carry(port, lambda port=port: port.hear(region, data, sender, sent))

    def hear(self, region, data, sender, sent):
        self._process.heartbeats.append((self._loop.time(), sender, sent))
        self._process.context.run(self.watcher, region, data)

    async def serve(self, region, topic, answer):
        self.answers[region, topic] = answer

    async def regions(self):
        return set(self._network.streams) if self._can_send() else set()

    async def watch_heartbeats(self, handle):
        self.watcher = handle

    async def request(self, region, topic, data):
        async def respond(port, reply):
            answer = await port.answers[region, topic](data)
            if answer is not None and port.link == "up":
                reply(self._network.spoilt(answer) if topic == "repair" else answer)

        targets = [port for port in self._network.ports if (region, topic) in port.answers and port.connected]
        return await self._exchange(targets, lambda port, reply: port._spawn(respond(port, reply)))

    def _spawn(self, work):
        self._process.spawn(work)

    async def fetch_deltas(self, region, consumer):
        network = self._network
        self._can_send()
        if region not in network.streams:
            raise BusError("no such stream")
        stream = network.streams[region]
        if self.link != "up" or stream.offered[consumer] == len(stream.messages):
            await network.await_arrival(region, 1)
        await asyncio.sleep(network.delay())
        if not self._can_send():
            return []
        now, due = self._loop.time(), stream.due[consumer]
        due.update(dict.fromkeys(range(stream.offered[consumer], len(stream.messages)), now))
        stream.offered[consumer] = len(stream.messages)
        numbers = [number for number, at in due.items() if at <= now and stream.messages[number]]
        due.update(dict.fromkeys(numbers, now + _ACK_WAIT))
        network.random.shuffle(numbers)

        def delivery(number):
            async def acknowledge():
                if self._can_send():
                    network.carry(None, lambda: due.pop(number, None))

            async def postpone():
                if self._can_send() and number in due:
                    due[number] = self._loop.time() + 1

            return Delivery(stream.messages[number], acknowledge, postpone)

        return [delivery(number) for number in numbers if not network.happens(network.weather.loss)]

    def _can_send(self):
        if self.link == "cut":
            raise BusError("not connected")
        return self.link == "up"

    async def _exchange(self, targets, handle):
        answered = self._loop.create_future()

        def reply(answer):
            self._network.carry(self, lambda: answered.done() or answered.set_result(answer))

        if self._can_send():
            if not targets:
                raise BusError("no responders")
            for target in targets:
                self._network.carry(target, lambda target=target: handle(target, reply))
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                return await answered
        except TimeoutError:
            raise BusError("timeout") from None
