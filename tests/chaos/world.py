"""Two regions and an aggregator on leaf nodes, under load, and what must hold after any fault."""

import contextlib
import itertools
import threading
import time

import httpx

from tests.support.faults import metric, on_bus, step
from tests.support.leaves import Leaves
from tests.support.processes import eventually, run_command

_numbers = itertools.count()


class Load:
    """Sends events to a node all the time, and remembers those that it acknowledged."""

    def __init__(self, node, region, pause):
        self.node, self.region = node, region
        self.sent, self.acknowledged, self.refusals = set(), [], []
        self.paused = threading.Lock()
        self._pause = pause
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self):
        self._stopping.set()
        self._thread.join()

    def _run(self):
        with httpx.Client(timeout=60, trust_env=False) as http:
            while not self._stopping.wait(self._pause):
                with self.paused:
                    self._send(http, [f"{self.region}_{next(_numbers)}" for _ in range(2)])

    def _send(self, http, names):
        self.sent.update(names)
        try:
            answer = http.post(f"{self.node.url}/api/v1/lineage/batch", json=[*map(step, names)])
        except httpx.TransportError as error:
            self.refusals.append(error)
            return
        if answer.is_success:
            self.acknowledged += names
        else:
            self.refusals.append(answer)


def shown(server):
    return {edge.target.name for edge in server.client.edges() if edge.source.name == "source"}


def reasons(server):
    return {gap.reason for gap in server.client.status().gaps}


class World:
    def __init__(self, mesh, *, pause=0.1, prepare=lambda server: None):
        """`prepare` may alter a server before it is first started."""
        self.mesh, self.bus, self._pause = mesh, Leaves(mesh), pause
        catalog = mesh.folder / "catalog.yaml"
        catalog.write_text("regions: [eu, us]\n")
        self.nodes = {region: self.bus.node(region, wait=None) for region in ("eu", "us")}
        self.hub = self.bus.aggregator(catalog, wait=None, LINEAGE_MESH_STALE_AFTER_SECONDS="4")
        servers = [*self.nodes.values(), self.hub]
        for server in servers:
            prepare(server)
            server.launch()
        for server in servers:
            server.wait_until_ready()
        self.loads = []
        self.lost = set()  # acknowledged, and gone with a disk before any aggregator had them
        self.lasting_gaps = set()
        for region, node in self.nodes.items():
            self.load(node, region)
        eventually(lambda: all(load.acknowledged for load in self.loads))
        assert self.hub.client.verify(timeout=60).ok

    def load(self, node, region):
        self.loads.append(self.mesh.enter(contextlib.closing(Load(node, region, self._pause))))
        return self.loads[-1]

    def acknowledged(self, region=None):
        loads = [load for load in self.loads if region in (None, load.region)]
        return {name for load in loads for name in list(load.acknowledged)} - self.lost

    def on_leaf(self, region, action):
        """Runs `action` with the JetStream of the region's own server."""
        url, options = self.bus.leaves[region].url, self.bus.admin(region)
        return on_bus(url, lambda connection: action(connection.jetstream()), **options)

    def assert_serving(self, *regions):
        """Each takes more events, refuses none, and shows them."""
        loads = [load for load in self.loads[:2] if load.region in (regions or self.nodes)]
        marks = [(len(load.acknowledged), len(load.refusals)) for load in loads]
        for load, (taken, refused) in zip(loads, marks, strict=True):
            eventually(lambda load=load, taken=taken: len(load.acknowledged) >= taken + 10)
            assert set(load.acknowledged[taken:]) <= shown(load.node)
            assert load.refusals[refused + 1 :] == []  # one may have been under way

    def assert_noticed(self, region):
        """Answers say that they lack the region, and verify fails."""

        def is_stale():
            gaps = self.hub.client.downstream("source", region=region, depth=0).gaps
            return ("stale_region", region) in [(gap.reason, gap.subject) for gap in gaps]

        eventually(is_stale)
        assert not self.hub.client.verify(region, timeout=0.5).ok

    def assert_heals(self):
        """Returns the seconds that it took."""
        since = time.monotonic()
        wanted = {region: self.acknowledged(region) for region in self.nodes}
        found = self.hub.client.verify(timeout=90)
        seconds = time.monotonic() - since
        assert found.ok, found
        everything = shown(self.hub)
        assert everything <= {name for load in self.loads for name in load.sent.copy()}
        for region, node in self.nodes.items():
            assert wanted[region] - everything == set()
            eventually(lambda region=region, node=node: wanted[region] <= shown(node))
        done = run_command("verify", "--deep", "--server", self.hub.grpc)
        assert done.returncode == 0, done.stdout + done.stderr
        eventually(self._has_only_lasting_gaps)
        self._assert_streams_flow()
        for server in (self.hub, *self.nodes.values()):
            assert server.logged("background_job_failed") + server.logged("request_failed") == []
        return seconds

    def _has_only_lasting_gaps(self):
        passing = reasons(self.hub) - self.lasting_gaps
        assert not passing, f"the aggregator still reports {sorted(passing)}"
        return True

    def _assert_streams_flow(self):
        """Repair alone would hide a stream that never came back."""
        samples = [f'lineage_deltas_total{{outcome="applied",region="{region}"}}' for region in self.nodes]
        for sample, before in [(sample, metric(self.hub, sample)) for sample in samples]:
            eventually(lambda sample=sample, before=before: metric(self.hub, sample) > before)
