"""The servers of deploy/nats/, with mutual TLS, and a link to each region that can be cut or silenced."""

import contextlib
import json
import secrets
import socket
import ssl
import threading
from pathlib import Path

import trustme

from mesh_cli.nats_server import find_nats_server
from tests.support.processes import Process, eventually, free_port

CONFIGS = Path(__file__).parents[2] / "deploy" / "nats"


class Link:
    """Forwards TCP on loopback."""

    def __init__(self, port):
        self._target = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets = []
        self._is_cut = False
        self._flowing = threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self._is_cut = True
        sockets, self._sockets = self._sockets, []
        _hang_up(*sockets)

    def silence(self):
        """Connections stay open, and nothing crosses, not even that one end has hung up."""
        self._flowing.clear()

    def heal(self):
        self._is_cut = False
        self._flowing.set()

    def close(self):
        self.cut()
        self._flowing.set()
        _hang_up(self._listener)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.socket()
                if self._is_cut or far.connect_ex(("127.0.0.1", self._target)):
                    _hang_up(near, far)
                    continue
                self._sockets += [near, far]
                # Before either pump starts, as one may close both at once.
                for each in (near, far):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self._flowing.wait()
                target.sendall(data)
        self._flowing.wait()
        _hang_up(source, target)


def _hang_up(*sockets):
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()


class Certificates:
    """An authority, and one certificate that serves servers and clients on loopback."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.ca, self.cert, self.key = (folder / name for name in ("ca.pem", "cert.pem", "key.pem"))
        authority = trustme.CA()
        issued = authority.issue_cert("127.0.0.1")
        authority.cert_pem.write_to_path(self.ca)
        issued.cert_chain_pems[0].write_to_path(self.cert)
        issued.private_key_pem.write_to_path(self.key)

    def context(self):
        context = ssl.create_default_context(cafile=self.ca)
        context.load_cert_chain(self.cert, self.key)
        return context


class ConfiguredNats(Process):
    def __init__(self, config, folder, certificates, **variables):
        folder.mkdir(parents=True, exist_ok=True)
        self.port, self.store = free_port(), folder / "store"
        self.url = f"tls://127.0.0.1:{self.port}"
        variables |= {
            "CLIENT_LISTEN": f"127.0.0.1:{self.port}",
            "STORE_DIR": self.store,
            "TLS_CA": certificates.ca,
            "TLS_CERT": certificates.cert,
            "TLS_KEY": certificates.key,
        }
        # nats-server reads a variable as config text, so a string needs its quotes.
        environment = {name: json.dumps(str(value)) for name, value in variables.items()}
        super().__init__([find_nats_server(), "-c", CONFIGS / config], folder / "nats.log", environment)

    def is_ready(self):
        return "Server is ready" in self.log.read_text()


class Leaves:
    """A hub, and a leaf for each of eu and us."""

    def __init__(self, mesh):
        self._mesh = mesh
        self.certificates = Certificates(mesh.folder / "certificates")
        self.passwords = {name: secrets.token_hex(12) for name in ("eu", "us", "aggregator")}
        leaf_port = free_port()
        self.hub = self._start(
            "hub.conf",
            "hub",
            LEAF_LISTEN=f"127.0.0.1:{leaf_port}",
            # One link for each region leaves no one address to give, so they are given none that answers.
            LEAF_ADVERTISE=f"127.0.0.1:{mesh.enter(_reserved_port())}",
            **{f"{name.upper()}_PASSWORD": password for name, password in self.passwords.items()},
        )
        self.links, self.leaves = {}, {}
        for region in ("eu", "us"):
            link = self.links[region] = mesh.enter(contextlib.closing(Link(leaf_port)))
            self.passwords |= {f"{user}@{region}": secrets.token_hex(12) for user in ("node", "admin")}
            self.leaves[region] = self._start(
                "region.conf",
                region,
                REGION=region,
                HUB_URL=f"tls://{region}:{self.passwords[region]}@{link.address}",
                NODE_PASSWORD=self.passwords[f"node@{region}"],
                ADMIN_PASSWORD=self.passwords[f"admin@{region}"],
            )
        eventually(
            lambda: all("Leafnode connection created" in it.log.read_text() for it in self.leaves.values())
        )

    def node(self, region, *, at=None, **options):
        """`at` is the region whose leaf and credentials it uses."""
        leaf = at or region
        return self._mesh.node(region, self.leaves[leaf], **self._settings("node", f"node@{leaf}"), **options)

    def aggregator(self, catalog=None, **options):
        return self._mesh.aggregator(
            self.hub, catalog, **self._settings("aggregator", "aggregator"), **options
        )

    def admin(self, region):
        """What nats-py needs to connect to a leaf with every permission."""
        return {
            "user": "admin",
            "password": self.passwords[f"admin@{region}"],
            "tls": self.certificates.context(),
        }

    def _start(self, config, name, **variables):
        folder = self._mesh.folder / f"nats-{name}"
        return self._mesh.start(ConfiguredNats(config, folder, self.certificates, **variables))

    def _settings(self, user, account):
        certificates = self.certificates
        settings = {
            "USER": user,
            "PASSWORD": self.passwords[account],
            "TLS_CA_FILE": certificates.ca,
            "TLS_CERT_FILE": certificates.cert,
            "TLS_KEY_FILE": certificates.key,
        }
        return {f"LINEAGE_MESH_BUS__{name}": str(value) for name, value in settings.items()}


@contextlib.contextmanager
def _reserved_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]
