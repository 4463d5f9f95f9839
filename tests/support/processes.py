"""Real nats-server, node and aggregator processes on loopback.

Servers use the embedded store, unless LINEAGE_MESH_TEST_NEBULA names a NebulaGraph server.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

from lineage_mesh.client import LineageClient
from mesh_cli.nats_server import find_nats_server
from tests.support import nebula

COMMAND = str(Path(sys.executable).with_name("lineage-mesh"))


def eventually(check, seconds=60, pause=0.03):
    """Repeats `check` until it returns something true without an AssertionError, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            result = check()
            assert result, f"{check} stayed {result!r}"
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**extra):
    return {**{k: v for k, v in os.environ.items() if not k.startswith("LINEAGE_MESH_")}, **extra}


def run_command(*arguments, stdin=None, **environment):
    """Runs lineage-mesh to its end."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
        env=clean_environment(**environment),
    )


class Process:
    def __init__(self, arguments, log, environment=None):
        self.arguments = [str(each) for each in arguments]
        self.log = log
        self.environment = environment or {}
        self.process = None

    def launch(self):
        with self.log.open("wb") as output:
            environment = clean_environment(**self.environment)
            self.process = subprocess.Popen(self.arguments, stdout=output, stderr=output, env=environment)
        return self

    def start(self):
        return self.launch().wait_until_ready()

    def wait_until_ready(self):
        def ready():
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.arguments} ended:\n{self.log.read_text()}")
            return self.is_ready()

        eventually(ready)
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code."""
        if self.process.poll() is None:
            self.process.send_signal(how)
        return self.process.wait(60)

    def kill(self):
        self.stop(signal.SIGKILL)


class Nats(Process):
    def __init__(self, folder, config=""):
        binary = find_nats_server()
        assert binary, "these tests need nats-server: run make test, which fetches it"
        folder.mkdir(parents=True, exist_ok=True)
        port = free_port()
        self.url = f"nats://127.0.0.1:{port}"
        self.store = folder / "store"
        (folder / "nats.conf").write_text(config)
        arguments = [
            binary,
            "-c",
            folder / "nats.conf",
            "-a",
            "127.0.0.1",
            "-p",
            port,
            "-js",
            "-sd",
            self.store,
        ]
        super().__init__(arguments, folder / "nats.log")

    def is_ready(self):
        return "Server is ready" in self.log.read_text()


class Server(Process):
    """A node or an aggregator. Once ready it has `grpc`, `url`, a `client` and an `http` client."""

    def __init__(self, role, data_dir, *flags, environment=None):
        self.data_dir = data_dir
        listeners = ["--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        arguments = [COMMAND, role, "--data-dir", data_dir, *listeners, *flags]
        super().__init__(arguments, data_dir.with_suffix(".log"), environment)

    def logged(self, event):
        lines = self.log.read_text().splitlines(keepends=True)
        records = (json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n"))
        return [record for record in records if record["event"] == event]

    def is_ready(self):
        for ready in self.logged("ready"):
            self.grpc, self.url = ready["grpc"], f"http://{ready['http']}"
            self.client = LineageClient(self.grpc)
            self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
            return True
        return False

    def stop(self, how=signal.SIGTERM):
        if hasattr(self, "client"):
            self.client.close()
            self.http.close()
        return super().stop(how)

    def lose_disk(self):
        """Of a stopped server. Its space is then another data folder's, which an operator has to empty."""
        shutil.rmtree(self.data_dir)
        if nebula.SERVER and (url := self.environment.get("LINEAGE_MESH_STORE")):
            nebula.clear(url.rpartition("/")[2])

    def positions(self):
        return {region.region: region.position for region in self.client.status().regions}


class Mesh:
    """Starts processes under one folder, and ends them all on leaving."""

    def __init__(self, folder):
        self.folder = folder
        self._processes = []
        self._loans = ExitStack()
        self._spaces = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._processes:
            if process.process is not None:
                process.kill()
        self._loans.close()

    def enter(self, context):
        """Leaves it once the processes have ended."""
        return self._loans.enter_context(context)

    def _server(self, role, folder, flags, environment, wait):
        if nebula.SERVER and "--store" not in flags and "LINEAGE_MESH_STORE" not in environment:
            if folder not in self._spaces:
                self._spaces[folder] = self._loans.enter_context(nebula.spaces.lend())
            environment["LINEAGE_MESH_STORE"] = nebula.url_of(self._spaces[folder])
        return self.start(Server(role, folder, *flags, environment=environment), wait)

    def start(self, process, wait=True):
        """With `wait` None, the caller launches it."""
        self._processes.append(process)
        if wait is None:
            return process
        return process.start() if wait else process.launch()

    def nats(self, config=""):
        return self.start(Nats(self.folder / f"nats-{len(self._processes)}", config))

    def node(self, region, nats=None, *flags, name=None, wait=True, **environment):
        bus = ["--nats", nats.url] if nats else []
        folder = self.folder / (name or region)
        return self._server("node", folder, ["--region", region, *bus, *flags], environment, wait)

    def aggregator(self, nats, catalog=None, *flags, name="aggregator", wait=True, **environment):
        flags = ["--nats", nats.url, *(["--catalog", catalog] if catalog else []), *flags]
        return self._server("aggregator", self.folder / name, flags, environment, wait)


def wait_until_caught_up(aggregator, *nodes):
    """Until the aggregator has all that the nodes have, and knows it."""
    wanted = {region: position for node in nodes for region, position in node.positions().items()}

    def caught_up():
        fresh = {each.region: each.position for each in aggregator.client.status().regions if not each.stale}
        assert wanted.items() <= fresh.items()
        return True

    eventually(caught_up)
