"""Tokens, and servers in the test's own process."""

import asyncio
import json
import threading
from concurrent.futures import Future
from contextlib import contextmanager

import httpx

from lineage_mesh.api.access.tokens import token_hash
from lineage_mesh.client import Credentials, LineageClient
from mesh_cli.token_file import toml_value
from regional_node.server import running_node
from regional_node.settings import NodeSettings

ANY_PORTS = {"grpc": "127.0.0.1:0", "http": "127.0.0.1:0"}


def token_of(name):
    return f"lmt_{token_hash(name)[:43]}"


def bearer(name):
    return {"authorization": f"Bearer {token_of(name)}"}


def write_tokens(path, **holders):
    """Each holder has a grant or a list of them, and the token that `token_of` gives."""
    path.write_text(
        "".join(
            f'[[tokens]]\nname = "{name}"\nsha256 = "{token_hash(token_of(name))}"\n'
            f"grants = {toml_value(grants if isinstance(grants, list) else [grants])}\n"
            for name, grants in holders.items()
        )
    )
    return path


def client_of(server, name, **credentials):
    return LineageClient(
        server.grpc, attempts=1, credentials=Credentials(token=token_of(name), **credentials)
    )


def web_of(server, **options):
    return httpx.Client(base_url=f"http://{server.http}", trust_env=False, timeout=60, **options)


def tagged(level, column=None, key="sensitivity"):
    """A `tags` facet."""
    return {"tags": [{"key": key, "value": level, "field": column}]}


def audit_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines(keepends=True) if line.endswith("\n")]


@contextmanager
def in_thread(server):
    """Runs a node or an aggregator, and gives its addresses."""
    listening, ending = Future(), Future()

    async def serve():
        try:
            async with server as addresses:
                listening.set_result(addresses)
                await asyncio.wrap_future(ending)
        except Exception as error:
            listening.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=(serve(),), daemon=True)
    thread.start()
    try:
        yield listening.result(60)
    finally:
        ending.set_result(None)
        thread.join()


def node_in_thread(folder, **settings):
    return in_thread(running_node(NodeSettings(region="eu", data_dir=folder / "eu", **ANY_PORTS, **settings)))
