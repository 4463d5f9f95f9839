"""python -m benchmarks [--edges N] [--only MEASURE...]"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import ingest, postgres, walks
from benchmarks.mesh import LoadedMesh
from benchmarks.warehouse import Warehouse
from tests.support.processes import Mesh

MEASURES = {
    "largest": walks.largest,
    "typical": walks.typical,
    "beside": walks.beside_a_huge_walk,
    "throughput": ingest.throughput,
    "latency": ingest.latency,
    "bus": ingest.bus_bytes,
    "history": ingest.long_history,
    "restart": walks.restart,
    "postgres": postgres.compare,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--edges", type=float, default=10e6, help="about how many column edges")
    parser.add_argument("--only", nargs="*", choices=MEASURES, default=list(MEASURES))
    parser.add_argument("--scale", type=float, default=1, help="shortens the timed stretches")
    parser.add_argument("--folder", type=Path, help="keeps the data here, and reuses what is there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        with Mesh(folder) as processes:
            print("| Measure | Figure |\n|---|---|")
            mesh = LoadedMesh(processes, Warehouse(int(options.edges)))
            mesh.load()
            for name in options.only:
                MEASURES[name](mesh, options.scale)


if __name__ == "__main__":
    main()
