"""A seeded warehouse: its OpenLineage events, and the same edges as arrays to check answers against."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lineage_mesh.model.arrays import Ints
from lineage_mesh.model.requests import Selector

REGIONS = ("eu", "us", "apac")
LAYERS = 12
COLUMNS = 36
EDGES_PER_TABLE = 2 * COLUMNS * (LAYERS - 1) / LAYERS
WIDE_COLUMNS = 3000
LONGEST_CHAIN = 26
# A vertex is table * _SLOTS + column.
_SLOTS = 4096
WHOLE_TABLE = _SLOTS - 1  # as a column
_SHARED_EVERY = 101  # these tables are in a bucket that every region reads
_START = datetime(2025, 1, 1, tzinfo=UTC)
BEFORE_REWIRING = _START + timedelta(hours=12)

Edge = tuple[int, int, int]  # source table, source column, target column


class Job(NamedTuple):
    name: str
    table: int
    edges: list[Edge]
    hours: float
    influences: tuple[tuple[int, int, str], ...] = ()  # source table, source column, subtype
    mapped: bool = True  # else its events say nothing of its edges' columns


class Warehouse:
    """Each column takes one column from each of two tables in the layer above, a few of them popular.

    Three hub columns feed the first layer and so reach over a third of everything. One column feeds a
    third of all tables directly. One table in twenty is rewired on the second day.

    In a `mixed` one, half the jobs also join and filter, and one in twenty gives no column lineage.
    """

    def __init__(self, edges: int, seed: int = 1, *, mixed: bool = False) -> None:
        self.mixed = mixed
        self.per_layer = max(_SHARED_EVERY, round(edges / EDGES_PER_TABLE / LAYERS / 3) * 3)
        self.per_layer += -self.per_layer % 3
        self.tables = self.per_layer * LAYERS
        self._random = random = np.random.default_rng(seed)
        self._inputs = np.stack([self._pick_inputs(0), self._pick_inputs(0.04), self._pick_inputs(0)], axis=1)
        self._columns = random.integers(0, COLUMNS, (self.tables, 2, COLUMNS), np.int8)
        self._hub_fed = random.random((self.per_layer, 3)) < 0.5
        self._rewired = random.random(self.tables) < 0.05
        self._joins = mixed & (random.random(self.tables) < 0.5)
        self._unmapped = mixed & (random.random(self.tables) < 0.05)
        self.hubs = [0, 1, 2]  # columns of table 0
        self.fan_out = 3
        self._extra = list(self._odd_jobs())

    def _pick_inputs(self, shared_share: float) -> Ints:
        tables = np.arange(self.tables)
        above = np.maximum(tables // self.per_layer - 1, 0) * self.per_layer
        local = (
            above
            + (self._random.random(self.tables) ** 1.5 * self.per_layer).astype(int) // 3 * 3
            + tables % 3
        )
        shared = -(-above // _SHARED_EVERY) + self._random.integers(
            0, self.per_layer // _SHARED_EVERY, self.tables
        )
        return np.where(self._random.random(self.tables) < shared_share, shared * _SHARED_EVERY, local)

    def _odd_jobs(self) -> Iterator[Job]:
        """Long chains, cycles and a wide table, all in the first region."""
        table = self.tables
        for chain in range(1, 6):
            source = self.tables - 3 * chain
            yield Job(
                f"feedback_{chain}", int(self._inputs[source, 0]), [(source, c, c) for c in range(COLUMNS)], 1
            )
            for _ in range(LONGEST_CHAIN - LAYERS + 1):
                yield Job(f"build_{table}", table, [(source, c, c) for c in range(COLUMNS)], 1)
                source, table = table, table + 3
        sources = (self.tables - 3 * (1 + c // COLUMNS % (self.per_layer // 3)) for c in range(WIDE_COLUMNS))
        yield Job("build_wide", table, [(source, c % COLUMNS, c) for c, source in enumerate(sources)], 1)

    def job(self, table: int, *, first_version: bool = False) -> Job:
        rewired = bool(self._rewired[table]) and not first_version
        first, second, replacement = self._inputs[table].tolist()
        left, right = self._columns[table].tolist()
        edges = [(replacement if rewired else first, left[c], c) for c in range(COLUMNS)]
        edges += [(second, right[c], c) for c in range(COLUMNS)]
        layer, index = divmod(table, self.per_layer)
        if layer == 1:
            edges += [(0, hub, (index + hub) % COLUMNS) for hub in self.hubs if self._hub_fed[index, hub]]
        if layer >= LAYERS - LAYERS // 3:
            edges.append((0, self.fan_out, index % COLUMNS))
        job = Job(f"build_{table}", table, list(dict.fromkeys(edges)), 25 if rewired else 1)
        if self._unmapped[table]:
            return job._replace(mapped=False)
        if self._joins[table]:
            first = edges[0][0]
            keys = ((first, left[0], "JOIN"), (second, right[0], "JOIN"), (first, left[1], "FILTER"))
            return job._replace(influences=keys)
        return job

    def current_jobs(self, *, first_version: bool = False) -> Iterator[Job]:
        yield from (
            self.job(table, first_version=first_version) for table in range(self.per_layer, self.tables)
        )
        yield from self._extra

    def jobs(self, region: str | None = None) -> Iterator[Job]:
        """Every version of every job."""
        for table in range(self.per_layer, self.tables):
            if region in (None, self.region(table)):
                yield self.job(table, first_version=True)
                if self._rewired[table]:
                    yield self.job(table)
        yield from (job for job in self._extra if region in (None, self.region(job.table)))

    def region(self, table: int) -> str:
        return REGIONS[table % 3]

    def name(self, table: int) -> tuple[str, str]:
        layer = min(table // self.per_layer, LAYERS)
        if table % _SHARED_EVERY == 0:
            return "s3://shared-warehouse", f"layer_{layer}/table_{table}"
        return "hive://metastore:9083", f"layer_{layer}.table_{table}"

    def selector(self, table: int, column: int) -> Selector:
        return Selector(self.name(table)[1], f"column_{column}")

    def event(self, job: Job, run: int = 0) -> bytes:
        """Later runs repeat the first one's lineage, a second apart."""
        names = {table: '"namespace":"{}","name":"{}"'.format(*self.name(table)) for table, _, _ in job.edges}
        by_column: dict[int, list[str]] = {}
        for table, source, target in job.edges:
            by_column.setdefault(target, []).append(f'{{{names[table]},"field":"column_{source}"}}')
        fields = ",".join(
            f'"column_{c}":{{"inputFields":[{",".join(each)}]}}' for c, each in by_column.items()
        )
        influences = ",".join(
            f'{{{names[table]},"field":"column_{source}",'
            f'"transformations":[{{"type":"INDIRECT","subtype":"{subtype}"}}]}}'
            for table, source, subtype in job.influences
        )
        rows = f',"dataset":[{influences}]' if influences else ""
        lineage = f',"columnLineage":{{{_FACET},"fields":{{{fields}}}{rows}}}' if job.mapped else ""
        inputs = ",".join(f'{{{name},"facets":{{{_SCHEMA}}}}}' for name in names.values())
        namespace, name = self.name(job.table)
        schema = _SCHEMA if len(by_column) == COLUMNS else _schema(len(by_column))
        time = (_START + timedelta(hours=job.hours, seconds=run)).isoformat()
        return (
            f'{{"eventTime":"{time}","eventType":"COMPLETE","producer":"{_PRODUCER}",'
            '"schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",'
            f'"run":{{"runId":"{job.table:08x}-{int(job.hours):04x}-4{len(job.name):03x}-8000-{run:012x}"}},'
            f'"job":{{"namespace":"warehouse","name":"{job.name}"}},"inputs":[{inputs}],'
            f'"outputs":[{{"namespace":"{namespace}","name":"{name}",'
            f'"facets":{{{schema}{lineage}}}}}]}}'
        ).encode()

    def edges(self, *, first_version: bool = False) -> tuple[Ints, Ints]:
        """Source and target vertices of the edges between columns, in order of source."""
        return in_order(
            (table * _SLOTS + source) << 32 | job.table * _SLOTS + target
            for job in self.current_jobs(first_version=first_version)
            if job.mapped
            for table, source, target in job.edges
        )

    @cached_property
    def current_edges(self) -> tuple[Ints, Ints]:
        return self.edges()

    def vertex(self, table: int, column: int) -> int:
        return table * _SLOTS + column

    def table_and_column(self, vertex: int) -> tuple[int, int]:
        return divmod(vertex, _SLOTS)


def in_order(edges: Iterable[int]) -> tuple[Ints, Ints]:
    """Sources and targets, from integers that hold both."""
    packed = np.sort(np.fromiter(edges, np.int64))
    return (packed >> 32).astype(np.int32), packed.astype(np.int32)


def _schema(columns: int) -> str:
    fields = ",".join(f'{{"name":"column_{column}","type":"string"}}' for column in range(columns))
    return f'"schema":{{{_FACET},"fields":[{fields}]}}'


_PRODUCER = "https://example.com/benchmark"
_FACET = f'"_producer":"{_PRODUCER}","_schemaURL":"https://openlineage.io/spec/facets/1-2-0/Facet.json"'
_SCHEMA = _schema(COLUMNS)
