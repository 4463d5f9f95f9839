"""The demo's life: start, show, serve until a signal, and leave nothing behind."""

import asyncio
import shutil
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from lineage_mesh.api.process import configure_logging
from mesh_cli.demo.example import REGIONS, example_folder
from mesh_cli.demo.mesh import running_mesh
from mesh_cli.demo.tour import load_example, print_invitation, print_trace
from mesh_cli.nats_server import find_nats_server
from mesh_cli.output.terminal import Terminal, styled


def run_demo(once: bool, free_ports: bool = False) -> None:
    nats_server = find_nats_server()
    configure_logging("error")
    with TemporaryDirectory(prefix="lineage-mesh-demo-") as folder:
        uvloop.run(_run(Path(folder), nats_server, once, default_ports=not (once or free_ports)))


async def _run(folder: Path, nats_server: Path | None, once: bool, *, default_ports: bool) -> None:
    stopping, terminal = _stop_on_signals(), Terminal()
    if nats_server is None:
        terminal.line(styled("No nats-server was found, so the regions use the in-process bus.", "yellow"))
    catalog = Path(shutil.copyfile(example_folder() / "catalog.yaml", folder / "catalog.yaml"))
    async with running_mesh(folder, REGIONS, catalog, nats_server, default_ports=default_ports) as mesh:
        bus = f"NATS JetStream at {mesh.nats}" if mesh.nats else "the in-process bus"
        terminal.line(f"Started {len(mesh.nodes)} regional nodes and an aggregator on {bus}.")
        for step in (load_example, print_trace):
            if not stopping.is_set():
                await asyncio.to_thread(step, mesh)
        if not once and not stopping.is_set():
            print_invitation(mesh, catalog)
            await stopping.wait()


def _stop_on_signals() -> asyncio.Event:
    """The step in hand finishes, so that no server goes under a request. A second Ctrl-C does not wait."""
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()

    def stop() -> None:
        stopping.set()
        loop.remove_signal_handler(signal.SIGINT)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, stop)
    return stopping
