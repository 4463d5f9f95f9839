"""What the demo does and says, all through the public API."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import tenacity

from lineage_mesh.client import DEFAULT_SERVER, Credentials, LineageClient
from lineage_mesh.model.errors import LineageError, UnavailableError
from lineage_mesh.model.requests import Direction
from mesh_cli.demo.example import SUGGESTIONS, TRACED_COLUMN, example_folder
from mesh_cli.demo.mesh import Mesh
from mesh_cli.ingest.loader import load
from mesh_cli.ingest.sql import SqlOptions
from mesh_cli.options import DEFAULT_ROW_LIMIT
from mesh_cli.output.ingest_report import print_ingest_report, report_totals
from mesh_cli.output.terminal import Terminal, styled
from mesh_cli.output.walks import print_walk

_CATCH_UP_SECONDS = 60


def load_example(mesh: Mesh) -> None:
    """Returns once the aggregator has everything."""
    terminal, positions = Terminal(), {}
    for region, node in mesh.nodes.items():
        with LineageClient(node.grpc, credentials=Credentials()) as client:
            report = load(client, [str(example_folder() / region)], SqlOptions(job="streams"))
        if report.rejected:
            print_ingest_report(report)
            raise LineageError(f"the {region} node rejected part of the example")
        terminal.line("  ", styled(f"{region:<5}", "green"), report_totals(report))
        positions[region] = report.position
    with LineageClient(mesh.aggregator.grpc, credentials=Credentials()) as client:
        _require_positions(client, positions)


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(UnavailableError),
    stop=tenacity.stop_after_delay(_CATCH_UP_SECONDS),
    wait=tenacity.wait_fixed(0.05),
    reraise=True,
)
def _require_positions(aggregator: LineageClient, positions: dict[str, int]) -> None:
    seen = {each.region: each.position for each in aggregator.status().regions if not each.stale}
    if behind := [region for region, position in positions.items() if seen.get(region, 0) < position]:
        raise UnavailableError(f"the aggregator did not catch up with {', '.join(behind)}")


def print_trace(mesh: Mesh) -> None:
    terminal = Terminal()
    terminal.heading("Where does the US revenue figure come from?")
    terminal.line(
        styled(
            f"$ lineage-mesh upstream {TRACED_COLUMN.dataset} --column {TRACED_COLUMN.column} --no-indirect",
            "dim",
        )
    )
    terminal.line()
    with LineageClient(mesh.aggregator.grpc, credentials=Credentials()) as client:
        print_walk(client.upstream(TRACED_COLUMN, indirect=False), Direction.UPSTREAM, DEFAULT_ROW_LIMIT)


def print_invitation(mesh: Mesh, catalog: Path) -> None:
    terminal = Terminal()
    terminal.heading("Serving")
    servers = {"aggregator": mesh.aggregator, **{f"node {region}": at for region, at in mesh.nodes.items()}}
    terminal.table(
        ("", "GRPC", "HTTP"), ((name, at.grpc, f"http://{at.http}") for name, at in servers.items())
    )
    terminal.line("Edit the catalog to restitch the graph: ", str(catalog))
    terminal.heading("Try, in another terminal")
    if mesh.aggregator.grpc != os.environ.get("LINEAGE_MESH_SERVER", DEFAULT_SERVER):
        terminal.line(f"  export LINEAGE_MESH_SERVER={mesh.aggregator.grpc}")
    for suggestion in SUGGESTIONS:
        terminal.line(f"  {_program()} {suggestion}")
    terminal.line()
    nodes = " ".join(f"{region.upper()}={at.grpc}" for region, at in mesh.nodes.items())
    terminal.line(f"For the recipes in docs/tasks.md: export {nodes}")
    terminal.heading("Explore, in a browser")
    terminal.line("  ", styled(f"http://{mesh.aggregator.http}/", "green"))
    terminal.line()
    terminal.line("Press Ctrl-C to stop.")


def _program() -> str:
    """How to call this program, which `make demo` does not put on PATH."""
    script = Path(sys.argv[0])
    if script.name != "lineage-mesh":
        return f"{shlex.quote(sys.executable)} -m mesh_cli"
    on_path = shutil.which(script.name)
    if on_path and script.samefile(on_path):
        return script.name
    return shlex.quote(
        str(script.relative_to(Path.cwd()) if script.parent.is_relative_to(Path.cwd()) else script)
    )
