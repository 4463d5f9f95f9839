"""Nodes and aggregators: the product's Journal, Relay and Follower, with a set of facts for a graph."""

import asyncio
import contextvars
import shutil
from concurrent.futures import Future
from types import SimpleNamespace

from prometheus_client import CollectorRegistry

from global_aggregator.follower import Follower
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.store.journal import AGGREGATOR, Entry, Journal
from lineage_mesh.store.protocol import Progress
from regional_node.relay import Relay
from tests.simulation.loop import owner
from tests.simulation.network import Port


def copy_folder(source, target):
    """Between two steps of the simulation, when no write is under way."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("*-shm"))


def bodies(journal):
    return {fact.body for fact in journal.read_after(0, 10**6, 2**40)}


class Graph:
    """In place of LiveGraph, it folds facts into a set, in its own time."""

    awaits_archive = False

    def __init__(self, process, random):
        self.journal = process.journal
        self.progress = Progress(0, {})
        self.shown, self.ever_shown = set(), set()
        self._process, self._random = process, random
        self._is_due = False
        self._fold()

    def notify(self):
        if not self._is_due:
            self._is_due = True
            self._later(self._fold)

    def discard(self, log_id):
        def discard():
            if not done.set_running_or_notify_cancel():
                return
            try:
                if log_id in self.journal.heads:
                    self.journal.discard(log_id)
                    self.progress, self.shown = Progress(0, {}), set()
                    self.notify()
                done.set_result(None)
            except UnavailableError as error:
                done.set_exception(error)

        done = Future()
        self._later(discard)
        return done

    def _later(self, work):
        delay = self._random.choice([0.05] * 9 + [3]) * self._random.random()
        asyncio.get_running_loop().call_later(delay, lambda: self._process.ended is None and work())

    def _fold(self):
        self._is_due = False
        if facts := self.journal.read_after(self.progress.position, 10**6, 2**40):
            ends = {fact.log.log_id: (fact.log.region, fact.log.head) for fact in facts}
            self.progress = Progress(facts[-1].position, {**self.progress.applied, **ends})
            self.shown.update(fact.body for fact in facts)
            self.ever_shown |= self.shown


class Process:
    def __init__(self, world, name, region):
        self.name, self.region, self.folder = name, region, world.folder / name
        self._loop = asyncio.get_running_loop()
        self.began, self.ended = self._loop.time(), None
        self.journal = Journal(self.folder, region)
        self.graph = Graph(self, world.random)
        self.port = Port(world.network, self)
        self.context = contextvars.copy_context()
        self.context.run(owner.set, self)
        self._failures = world.failures
        self._tasks = []
        # Its clock starts anywhere, and runs fast or slow.
        self.rate, offset = world.random.uniform(0.8, 1.25), world.random.uniform(-1e6, 1e6)
        self.clock = lambda: offset + self._loop.time() * self.rate

    def spawn(self, work):
        def note_failure(task):
            if not task.cancelled() and task.exception():
                self._failures.append(f"{self.name} raised {task.exception()!r}")

        self._tasks.append(self._loop.create_task(work, context=self.context.copy()))
        self._tasks[-1].add_done_callback(note_failure)

    def fill_disk(self, is_full):
        self.journal._writer.execute(f"PRAGMA query_only = {is_full}")

    def kill(self):
        """What its tasks do as they unwind reaches neither the bus nor the disk."""
        self.ended = self._loop.time()
        self.port.close()
        self.journal.close()
        for task in self._tasks:
            task.cancel()

    async def stop(self):
        self._tasks[0].cancel()
        await asyncio.wait(self._tasks[:1])
        self.kill()


class Node(Process):
    def __init__(self, world, name, region):
        super().__init__(world, name, region)
        self.inherited = bodies(self.journal)
        self.acknowledged = {}  # fact: when
        self.relay = Relay(self.graph, self.port, SimpleNamespace(heartbeat_seconds=1 / self.rate))
        self.spawn(self._run())

    def ingest(self, facts):
        try:
            self.journal.append([Entry(facts, {}, None)])
        except UnavailableError:
            return
        self.acknowledged.update(dict.fromkeys(facts, self._loop.time()))
        self.graph.notify()
        self.relay.notify()

    async def _run(self):
        async with self.relay.running(CollectorRegistry()):
            await asyncio.Event().wait()


class Aggregator(Process):
    def __init__(self, world, name, region=AGGREGATOR):
        super().__init__(world, name, region)
        self.heartbeats = []  # when each came, from which node, and when that sent it
        settings = SimpleNamespace(stale_after_seconds=5, forget_node_seconds=15)
        self.follower = Follower(self.graph, self.port, settings, lambda: world.regions, self.clock)
        self.spawn(self._run())

    async def _run(self):
        try:
            await self.follower.run()
        finally:
            await self.follower.close()
