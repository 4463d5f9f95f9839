"""The baseline for large walks: a recursive query on PostgreSQL, given every advantage."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.mesh import LoadedMesh
from benchmarks.report import milliseconds, row, timed
from lineage_mesh.model.arrays import distinct
from tests.support.processes import free_port

_SETTINGS = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c shared_buffers=2GB -c work_mem=1GB "
_SETTINGS += "-c maintenance_work_mem=1GB -c jit=off -c random_page_cost=1.1 -c max_wal_size=8GB"
_REACHED = """WITH RECURSIVE reached(id) AS (
    SELECT {start} UNION SELECT target FROM edges JOIN reached ON source = id)"""


class Postgres(NamedTuple):
    programs: Path
    port: int

    def run(self, sql: str, rows: Iterable[str] = ()) -> bytes:
        command = [
            self.programs / "psql",
            "-XAtq",
            "-h127.0.0.1",
            f"-p{self.port}",
            "-Ubench",
            "postgres",
            "-c",
            sql,
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
            assert client.stdin is not None
            client.stdin.writelines(map(str.encode, rows))
            output, _ = client.communicate()
        if client.returncode:
            raise RuntimeError(f"psql failed on: {sql}")
        return output


@contextmanager
def running_postgres() -> Iterator[Postgres | None]:
    """None where it is not installed."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if found is None:
        yield None
        return
    server = Postgres(Path(found).resolve().parent, free_port())
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        control = partial(subprocess.run, check=True, user=user, cwd=folder, stdout=subprocess.DEVNULL)
        control([server.programs / "initdb", "-Ddata", "-Ubench", "-Atrust", "-EUTF8", "--no-locale"])
        control([found, "-Ddata", "-llog", "-w", "-o", f"-p {server.port} {_SETTINGS}", "start"])
        try:
            yield server
        finally:
            control([found, "-Ddata", "-mimmediate", "stop"])


def compare(mesh: LoadedMesh, scale: float) -> None:
    """PostgreSQL holds only the current edges, sorted by source, with no history, aliases or provenance."""
    warehouse, client = mesh.warehouse, mesh.hub.client
    with running_postgres() as postgres:
        if postgres is None:
            row("PostgreSQL", "not installed")
            return
        _load(postgres, mesh)
        hub = warehouse.hubs[0]
        reached, start = _REACHED.format(start=warehouse.vertex(0, hub)), warehouse.selector(0, hub)
        count = f"{reached} SELECT count(*) FROM reached"
        nodes = "SELECT id, NULL::int, asset, name FROM reached JOIN columns USING (id)"
        edges = "SELECT source, target, NULL, NULL FROM reached JOIN edges ON source = id"
        whole = f"COPY ({reached} {nodes} UNION ALL {edges}) TO STDOUT"
        postgres.run(count)
        theirs, counted = timed(partial(postgres.run, count))
        # A depth that is never reached keeps the answer from being a remembered one.
        ours, impact = timed(partial(client.impact, start, depth=1000))
        _report("counting the largest chain", theirs, ours, int(counted) == impact.counts.columns + 1)
        theirs, text = timed(partial(postgres.run, whole))
        ours, answer = timed(partial(client.downstream, start))
        _report(
            "sending it with names", theirs, ours, text.count(b"\n") == len(answer.nodes) + len(answer.edges)
        )


def _load(postgres: Postgres, mesh: LoadedMesh) -> None:
    warehouse = mesh.warehouse
    sources, targets = warehouse.current_edges
    postgres.run("CREATE UNLOGGED TABLE edges (source int, target int)")
    postgres.run("CREATE UNLOGGED TABLE columns (id int, asset text, name text)")
    pairs = zip(sources.tolist(), targets.tolist(), strict=True)
    postgres.run("COPY edges FROM STDIN", (f"{source}\t{target}\n" for source, target in pairs))
    columns = (
        (v, *warehouse.table_and_column(v)) for v in distinct(np.concatenate([sources, targets])).tolist()
    )
    postgres.run(
        "COPY columns FROM STDIN", (f"{v}\t{warehouse.name(t)[1]}\tcolumn_{c}\n" for v, t, c in columns)
    )
    postgres.run("CREATE INDEX ON edges (source) INCLUDE (target); CREATE UNIQUE INDEX ON columns (id)")
    postgres.run("VACUUM ANALYZE")


def _report(what: str, theirs: float, ours: float, agree: bool) -> None:
    if not agree:
        raise RuntimeError(f"PostgreSQL and the mesh disagree on {what}")
    row(
        f"PostgreSQL and the mesh, {what}",
        f"{milliseconds(theirs)} and {milliseconds(ours)}: {theirs / ours:.1f} times",
    )
