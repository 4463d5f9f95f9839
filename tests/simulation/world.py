"""One seeded run: load and faults for a while, then calm, with the guarantees checked throughout."""

import asyncio
import contextlib
import itertools
import os
import shutil
import sqlite3
import tempfile
from collections import Counter
from pathlib import Path
from random import Random
from unittest import mock

import structlog

from global_aggregator.verify import verify
from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.model.replication import Delta, LogHead, chain
from lineage_mesh.store import journal
from lineage_mesh.wire.deltas import encode_delta
from regional_node import announcer
from tests.simulation.loop import VirtualLoop, owner
from tests.simulation.model import Model, Violation, require
from tests.simulation.network import MAX_DELAY, Network, Weather
from tests.simulation.processes import Aggregator, Node, bodies, copy_folder

FAULTY_SECONDS = 30
HEALING_SECONDS = 90
_MEMORY_DISK = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


class World:
    def __init__(self, seed, folder):
        self.seed, self.folder = seed, folder
        self.random = Random(seed)
        self.loop = VirtualLoop(self.random)
        self.network = Network(self.random)
        self.model = Model()
        self.trace, self.failures, self.counts = [], [], Counter()
        self.regions = ["eu", "us"][: self.random.randint(1, 2)]
        self.running = {}
        self._down = {}  # name: the process that last had it
        self._backups = {}
        self._numbers = itertools.count()
        self._is_writing = True

    def note(self, who, what, **details):
        self.counts[what] += 1
        self.trace.append((self.loop.time(), who, what, details))

    def log(self, _logger, _level, record):
        """Takes the product's log into the trace."""
        what, process = record.pop("event"), owner.get()
        if record.get("exc_info"):
            self.failures.append(
                f"{what}: {structlog.processors.format_exc_info(None, '', record)['exception']}"
            )
        self.note(process.name if process else "", what, **record)
        raise structlog.DropEvent

    async def run(self):
        random = self.random
        for region in self.regions:
            self._start(Node, region, region)
        for number in range(random.randint(1, 2)):
            self._start(Aggregator, f"aggregator{number}", journal.AGGREGATOR)
        faults = [
            self.kill,
            self.stop,
            self.restart,
            self.restart,
            self.partition,
            self.partition,
            self.rejoin,
        ]
        faults += [self.change_weather, self.purge, self.recreate, self.fill_disk, self.verify]
        # False facts are told from true ones by the node's copy, so they do not come with losses of that.
        losses = [self.back_up, self.restore, self.restore, self.lose_disk, self.clone]
        faults += random.choice([losses, losses, losses, [self.forge, self.forge, self.rot]])
        self.change_weather()
        work = [asyncio.create_task(each) for each in (self._write(), self._query())]
        try:
            while self.loop.time() < FAULTY_SECONDS and not self.failures:
                await asyncio.sleep(random.expovariate(1 / 1.5))
                if stopping := random.choice(faults)():
                    await stopping
            if not self.failures:
                await self._heal()
            require(not self.failures, "".join(self.failures[:1]))
        finally:
            for process in self.running.values():
                process.kill()
            await cancel_all([*work, *(asyncio.all_tasks() - {asyncio.current_task()})])

    def kill(self):
        if process := self._pick():
            self._end(process, "kill").kill()

    def stop(self):
        if process := self._pick():
            return self._end(process, "stop").stop()
        return None

    def restart(self):
        if not self._down:
            self.kill()
        self._revive(self.random.choice(list(self._down)))

    def partition(self):
        if process := self._pick():
            process.port.link = self.random.choice(["cut", "silent"])
            self.note(process.name, "partition", link=process.port.link)

    def rejoin(self):
        self.note("", "rejoin")
        for process in self.running.values():
            process.port.link = "up"
            process.fill_disk(False)

    def change_weather(self):
        chances = [self.random.choice([0, 0, 0.05, 0.3]) for _ in range(3)]
        self.network.weather = Weather(*chances, self.random.choice([0.01, 0.1, MAX_DELAY]))
        self.note("", "weather", **vars(self.network.weather))

    def purge(self):
        region = self.random.choice(self.regions)
        if stream := self.network.streams.get(region):
            stream.messages[:] = [None] * len(stream.messages)
            self.note(region, "purge")

    def recreate(self):
        region = self.random.choice(self.regions)
        if self.network.streams.pop(region, None):
            self.note(region, "delete_stream")

    def fill_disk(self):
        if process := self._pick():
            process.fill_disk(True)
            self.note(process.name, "fill_disk")

    def back_up(self):
        if process := self._pick():
            self._backups[process.name] = self._copy(process, f"{process.name}.backup")
            self.note(process.name, "back_up")

    def restore(self):
        if not self._backups:
            return self.back_up()
        name = self.random.choice(list(self._backups))
        self._replace_disk(name, "restore")
        copy_folder(self.folder / f"{name}.backup", self.folder / name)
        self.model.on_disk[name] = self._backups[name]
        return self._revive(name)

    def lose_disk(self):
        name = self.random.choice([*self.running, *self._down])
        self._replace_disk(name, "lose_disk")
        self._revive(name)

    def clone(self):
        if (process := self._pick()) and len(self.running) < 6:
            name = f"{process.name}+{next(self._numbers)}"
            self.note(process.name, "clone", to=name)
            self.model.on_disk[name] = self._copy(process, name)
            self._start(type(process), name, process.region)

    def forge(self):
        """A delta with right digests, and facts that the node never wrote."""
        if node := self._pick(Node):
            own = node.journal.own_log
            held = node.journal.heads.get(own) or LogHead(node.region, own)
            facts = [
                f"{node.region} forged {next(self._numbers)}".encode()
                for _ in range(self.random.randint(1, 3))
            ]
            self.model.false.update(dict.fromkeys(facts, node))
            delta = Delta(node.region, own, held.head + 1, facts, chain(held.digest, facts)[-1])
            self.network.store(node.region, encode_delta(delta))
            self.note(node.name, "forge", facts=facts)

    def rot(self):
        aggregator = self._pick(Aggregator)
        if aggregator and (facts := sorted(aggregator.graph.shown & self.model.sent)):
            fact = self.random.choice(facts)
            with contextlib.closing(sqlite3.connect(aggregator.journal.path)) as db, db:
                db.execute("UPDATE facts SET body = ? WHERE body = ?", (fact.upper(), fact))
            self.model.false[fact.upper()] = None
            self.note(aggregator.name, "rot", fact=fact)

    def verify(self):
        if aggregator := self._pick(Aggregator):
            aggregator.spawn(self._verify(aggregator, self.random.choice([1, 8]), self.random.random() < 0.3))

    async def _verify(self, aggregator, timeout, deep):
        began = self.loop.time()
        found = await verify(aggregator.follower, deep=deep, timeout=timeout)
        self.note(aggregator.name, "verified" if found.ok else "not_verified", regions=found.regions)
        self.model.check_verification(aggregator, found, began, self.loop.time())
        return found

    async def _heal(self):
        self.network.weather = Weather()
        self.rejoin()
        for name in list(self._down):
            if "+" not in name or self.random.random() < 0.5:
                self._revive(name)
        self.model.has_lost_an_aggregator |= any(name.startswith("aggregator") for name in self._down)
        survivors = {fact for process in self.running.values() for fact in bodies(process.journal)}
        began = self.loop.time()
        await self._verify_everywhere(began)
        self.note("", "healed", seconds=self.loop.time() - began)
        self._is_writing = False
        survivors |= {fact for node in self._all(Node) for fact in node.acknowledged}
        # What one aggregator alone has reaches the others through a node; so does what a stream still held.
        while True:
            await self._verify_everywhere(began)
            await asyncio.sleep(3)
            try:
                return self.model.check_end(self._all(Node), self._all(Aggregator), survivors)
            except Violation:
                if self.loop.time() - began > HEALING_SECONDS:
                    raise

    async def _verify_everywhere(self, began):
        for aggregator in self._all(Aggregator):
            while not (found := await self._verify(aggregator, 30, deep=True)).ok:
                require(
                    self.loop.time() - began < HEALING_SECONDS, f"{aggregator.name} stays at {found.regions}"
                )
                await asyncio.sleep(1)

    async def _write(self):
        while self._is_writing:
            if node := self._pick(Node):
                count = self.random.choice([1, 1, 2, 9])
                facts = [f"{node.region} fact {next(self._numbers)}".encode() for _ in range(count)]
                self.model.sent.update(facts)
                node.ingest(facts)
            await asyncio.sleep(self.random.expovariate(1 / 0.7))

    async def _query(self):
        while True:
            await asyncio.sleep(self.random.expovariate(1 / 0.5))
            for aggregator in self._all(Aggregator):
                try:
                    self.model.check_answer(aggregator, self.loop.time())
                except Violation as violation:
                    self.note(aggregator.name, "violation")
                    self.failures.append(str(violation))

    def _all(self, kind):
        return [process for process in self.running.values() if isinstance(process, kind)]

    def _pick(self, kind=object):
        return self.random.choice(self._all(kind) or [None])

    def _start(self, kind, name, region):
        process = self.running[name] = kind(self, name, region)
        self.note(name, "start", log=process.journal.own_log.hex())
        if kind is Node:
            self.model.node_started(process)

    def _revive(self, name):
        last = self._down.pop(name)
        self._start(type(last), name, last.region)

    def _end(self, process, how):
        self.note(process.name, how)
        self._down[process.name] = self.running.pop(process.name)
        if isinstance(process, Node):
            self.model.node_ended(process)
        return process

    def _copy(self, process, name):
        copy_folder(process.folder, self.folder / name)
        return set(getattr(process, "acknowledged", ()))

    def _replace_disk(self, name, how):
        if name in self.running:
            self._end(self.running[name], "kill").kill()
        self.note(name, how)
        shutil.rmtree(self.folder / name)
        self.model.on_disk.pop(name, None)
        self.model.has_lost_an_aggregator |= name.startswith("aggregator")


def simulate(seed):
    """Returns the world, whose `violation` is None if the guarantees held."""
    connect, logging = journal.connect, structlog.get_config()
    with tempfile.TemporaryDirectory(dir=_MEMORY_DISK) as folder:
        world = World(seed, Path(folder))
        world.violation = None
        with (
            mock.patch("secrets.token_bytes", world.random.randbytes),
            mock.patch.object(journal, "connect", lambda path, **_: connect(path, synchronous="OFF")),
            # So that a few restarts are enough to need a roster.
            mock.patch.object(announcer, "_LISTED_LOGS", world.random.choice([1, 32])),
            contextlib.closing(world.loop),
        ):
            structlog.configure(
                processors=[world.log], wrapper_class=structlog.make_filtering_bound_logger(0)
            )
            try:
                world.loop.run_until_complete(world.run())
            except Violation as violation:
                world.violation = (
                    f"seed {seed}: {violation}\nTo replay it: make simulate ARGS='--replay {seed}'"
                )
            finally:
                structlog.configure(**logging)
    return world


def trace_lines(world):
    return [
        f"{at:8.3f} {who:14} {what} {' '.join(f'{key}={value}' for key, value in details.items())}".rstrip()
        for at, who, what, details in world.trace
    ]
