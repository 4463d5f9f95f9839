"""Runs containers' commands as processes: each with its own settings and secrets, but on loopback."""

import contextlib
import socket
import ssl

import httpx

from lineage_mesh.client import Credentials, LineageClient
from mesh_cli.nats_server import find_nats_server
from tests.deploy.containers import HUB_HOST
from tests.deploy.prometheus import Prometheus
from tests.support.leaves import Link
from tests.support.processes import COMMAND, Process

_PORTS = {"nats": (4222, 7422), "lineage-mesh": (5000, 50051)}


def _held_port():
    """A closed connection keeps it from other tests for the time that a server needs to start."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return listener.getsockname()[1]


class _Logging(Process):
    def is_ready(self):
        return any(sign in self.log.read_text() for sign in ("Server is ready", '"event": "ready"'))


class Stack:
    """`containers` have Compose's names. Each region dials the hub through one of `links`."""

    def __init__(self, mesh, deploy, containers):
        self._mesh, self._secrets = mesh, deploy / "secrets"
        self.ca_file = self._secrets / "authority/ca.pem"
        self.addresses = {
            f"{name}:{port}": f"127.0.0.1:{_held_port()}"
            for name, container in containers.items()
            for port in _PORTS.get(container.program, ())
        }
        leaf_port = int(self.addresses["hub-nats:7422"].rpartition(":")[2])
        self.links = {region: mesh.enter(contextlib.closing(Link(leaf_port))) for region in ("eu", "us")}
        self.processes = {name: self._process(name, each) for name, each in containers.items()}
        for process in self.processes.values():
            mesh.start(process, wait=False)
        for process in self.processes.values():
            process.wait_until_ready()

    def token(self, name):
        return (self._secrets / "tokens" / name).read_text()

    def client(self, server, token):
        credentials = Credentials(token=self.token(token), ca_file=self.ca_file)
        return self._mesh.enter(LineageClient(self.addresses[f"{server}:50051"], credentials=credentials))

    def http(self, server, token=None):
        client = httpx.Client(
            base_url=f"https://{self.addresses[f'{server}:5000']}",
            headers={"Authorization": f"Bearer {self.token(token)}"} if token else {},
            verify=ssl.create_default_context(cafile=self.ca_file),
            timeout=60,
            trust_env=False,
        )
        return self._mesh.enter(client)

    def _process(self, name, container):
        site = "hub" if name == "aggregator" else name.partition("-")[0]
        # The hub advertises the link that tests cut, so that eu finds no way around it.
        link = self.links.get(site, self.links["eu"]).address
        addresses = self.addresses | {"hub-nats:7422": link, f"{HUB_HOST}:7422": link}
        addresses["nats:4222"] = self.addresses.get(f"{site}-nats:4222")
        for port in _PORTS.get(container.program, ()):
            addresses[f"0.0.0.0:{port}"] = self.addresses[f"{name}:{port}"]
        root, log = self._mesh.folder / name, self._mesh.folder / f"{name}.log"
        arguments, environment = container.unpacked(root, addresses)
        if container.program == "prometheus":
            return Prometheus(arguments, log)
        if container.program == "nats":
            if "8222" in arguments:
                port = _held_port()
                self.addresses[f"{name}:8222"] = f"127.0.0.1:{port}"
                arguments = [*(str(port) if it == "8222" else it for it in arguments), "--addr", "127.0.0.1"]
            return _Logging([find_nats_server(), *arguments], log, environment)
        return _Logging([COMMAND, *arguments], log, environment | {"LINEAGE_MESH_STORE": "embedded"})
