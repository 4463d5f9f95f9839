"""python -m benchmarks [--edges N] [--only MEASURE...]"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import catalogs, ingest, marquez, postgres, retention, security, stalls, traces, walks
from benchmarks.analyses import annotations, changes, exports, impact, incidents, quality, tags, usage
from benchmarks.mesh import running_mesh
from benchmarks.report import heading
from benchmarks.warehouse import Warehouse

_SMALLEST = 100_000
_EDGES_PER_TABLE = 100
# These share one loaded mesh.
MEASURES = {
    "largest": walks.largest,
    "typical": walks.typical,
    "beside": stalls.beside_a_huge_walk,
    "impact": impact.measure,
    "incidents": incidents.measure,
    "changes": changes.measure,
    "tags": tags.measure,
    "usage": usage.measure,
    "exports": exports.measure,
    "quality": quality.measure,
    "throughput": ingest.throughput,
    "latency": ingest.latency,
    "bus": ingest.bus_bytes,
    "restart": walks.restart,
    "cold": ingest.cold_throughput,
    "rebuild": stalls.during_a_rebuild,
    "history": ingest.long_history,
    "postgres": postgres.compare,
    "annotations": annotations.measure,  # last, as it leaves a long history
}


def _measure(folder: Path, edges: int, names: list[str], scale: float) -> None:
    heading(f"The warehouse, at about {edges:,} edges")
    with running_mesh(folder, Warehouse(edges)) as mesh:
        mesh.load()
        for name in names:
            MEASURES[name](mesh, scale)


def _mixed(folder: Path, edges: int, scale: float) -> None:
    heading("With joins, filters and jobs without column lineage")
    with running_mesh(folder / "mixed", Warehouse(edges, mixed=True)) as mesh:
        stalls.load_while_probing(mesh)
        walks.largest_mixed(mesh, scale)
        walks.typical(mesh, scale)


def _growth(folder: Path, edges: int, scale: float) -> None:
    for smaller in (edges // 100, edges // 10):
        if smaller >= _SMALLEST:
            _measure(folder / f"edges-{smaller}", smaller, ["largest", "restart"], scale)


def _catalogs(folder: Path, edges: int, scale: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        catalogs.measure(Path(scratch), edges // _EDGES_PER_TABLE)


def _traces(folder: Path, edges: int, scale: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        traces.measure(Path(scratch), edges // 2)


def _retention(folder: Path, edges: int, scale: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        retention.measure(Path(scratch), scale)


def _security(folder: Path, edges: int, scale: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        security.measure(Path(scratch), edges, scale)


# These load meshes of their own.
VARIANTS = {
    "mixed": _mixed,
    "growth": _growth,
    "catalogs": _catalogs,
    "traces": _traces,
    "security": _security,
    "retention": _retention,
}


def main() -> None:
    every = [*MEASURES, *VARIANTS]
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--edges", type=float, default=10e6, help="about how many column edges")
    parser.add_argument("--only", nargs="*", choices=[*every, "marquez"], default=every)
    parser.add_argument("--scale", type=float, default=1, help="shortens the timed stretches")
    parser.add_argument("--folder", type=Path, help="keeps the data here, and reuses what is there")
    parser.add_argument("--marquez", metavar="URL", help="an empty Marquez to compare with; it is written to")
    options = parser.parse_args()
    if "marquez" in options.only and not options.marquez:
        parser.error("--only marquez needs --marquez URL")
    edges, shared = int(options.edges), [name for name in options.only if name in MEASURES]
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        if options.marquez:
            heading("Against Marquez")
            with running_mesh(Path(scratch, "marquez"), Warehouse(edges)) as mesh:
                marquez.compare(mesh, options.marquez)
        if shared or not options.only:
            _measure(folder, edges, shared, options.scale)
        for name in options.only:
            if name in VARIANTS:
                VARIANTS[name](folder, edges, options.scale)


if __name__ == "__main__":
    main()
