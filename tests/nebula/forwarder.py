"""A loopback port in front of a server, which a test can close, reopen, or put TLS on."""

import asyncio
import contextlib
import ssl
import subprocess
import threading

from lineage_mesh.store.nebula.target import Address
from tests.support.processes import free_port


def certificate(folder, name):
    """A self-signed certificate for the name, and a server's context that presents it."""
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    subprocess.run(
        [*command, "-subj", f"/CN={name}", "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    return cert, context


class Forwarder:
    def __init__(self, server, tls=None):
        self.address = Address("127.0.0.1", free_port())
        self._server, self._tls = server, tls
        self._writers = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.open()
        return self

    def __exit__(self, *_):
        self.cut()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def open(self):
        self._listener = self._do(asyncio.start_server(self._serve, *self.address, ssl=self._tls))

    def cut(self):
        self._do(self._cut())

    def _do(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    async def _cut(self):
        self._listener.close()
        while self._writers:
            self._writers.pop().transport.abort()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        if tasks:
            await asyncio.wait(tasks, timeout=1)

    async def _serve(self, reader, writer):
        self._writers.append(writer)
        with contextlib.suppress(OSError), contextlib.closing(writer):
            far_reader, far_writer = await asyncio.open_connection(*self._server)
            self._writers.append(far_writer)
            await asyncio.gather(_pump(reader, far_writer), _pump(far_reader, writer))


async def _pump(reader, writer):
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
