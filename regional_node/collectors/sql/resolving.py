"""Resolves stored SQL with the schemas that the node knows, and notes which those were."""

import asyncio
import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import structlog

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.facts import Name, digest, encode
from lineage_mesh.sql.results import Table
from regional_node.collectors.sql.graph_schemas import GraphSchemas
from regional_node.collectors.sql.ledger import Ledger, Record, Watch
from regional_node.collectors.sql.pool import Parsed, ParserPool, Task, failure
from regional_node.collectors.sql.schemas import History, Moment, fixed, history_digest, schema_digest
from regional_node.collectors.sql.work import Fed, Finder, Made, Neighbours, Work

_REMEMBERED_RESULTS = 2048
_REMEMBERED_CHARACTERS = 64 << 10

log = structlog.get_logger()


class Outcome(NamedTuple):
    work: Work
    parsed: Parsed
    made: Made
    record: Record


class _Lookups:
    """One batch's view of the schemas. Each name is read once, so what is noted is what was used."""

    def __init__(self, schemas: GraphSchemas) -> None:
        self._schemas = schemas
        self._histories: dict[str, tuple[History, bytes]] = {}
        self._found = cache(self._find)
        self._digest = cache(schema_digest)
        self.of = cache(self._callback)

    def used(self, work: Work, parsed: Parsed, moment: Moment) -> tuple[list[bytes], list[Watch]]:
        """Digests of the schemas that a result depends on, and the watches for those that can change."""
        schemas, watches = [], []
        for table in parsed.lineage.consulted:
            key, history, version = self._found(work.finder, table)
            schemas.append(self._digest(moment.pick(history)))
            if key:
                watches.append(Watch(key, version, schemas[-1]))
        return schemas, watches

    def _callback(self, finder: Finder) -> Callable[[Table], History]:
        return lambda table: self._found(finder, table)[1]

    def _find(self, finder: Finder, table: Table) -> tuple[str, History, bytes]:
        found = finder.schema_of(table)
        if not isinstance(found, Name):
            return "", fixed(found), b""
        key = self._schemas.key(found)
        if key not in self._histories:
            history = self._schemas.history(found)
            self._histories.setdefault(key, (history, history_digest(history)))
        return key, *self._histories[key]


class _Job(NamedTuple):
    work: Work
    key: bytes
    neighbours: Neighbours
    moment: Moment


class Resolving:
    """A text that is repeated exactly, on the same schemas, does not go to a worker again."""

    def __init__(self, pool: ParserPool, schemas: GraphSchemas, ledger: Ledger) -> None:
        self._pool = pool
        self._schemas = schemas
        self._ledger = ledger
        self._lock = threading.Lock()
        self._results: OrderedDict[bytes, tuple[Parsed, list[bytes]]] = OrderedDict()

    async def resolve(self, works: Sequence[Work]) -> list[Outcome]:
        """A script that breaks this code is found by halving, and fails alone."""
        try:
            return await self._resolve(works)
        except (UnavailableError, sqlite3.Error, OSError, MemoryError):
            raise  # the machine's trouble, not the script's
        except Exception as error:
            if len(works) > 1:
                half = len(works) // 2
                return await self.resolve(works[:half]) + await self.resolve(works[half:])
            log.exception("sql_collector_failed")
            parsed = failure("", f"could not be read ({type(error).__name__})")
            nothing = Record(works[0].origin, b"", Moment(), (), None, 0, Fed(), Neighbours())
            return [Outcome(works[0], parsed, Made([], []), nothing)]

    async def _resolve(self, works: Sequence[Work]) -> list[Outcome]:
        lookups = _Lookups(self._schemas)
        jobs, known = await asyncio.to_thread(self._recall, works, lookups)
        new = [index for index in range(len(jobs)) if index not in known]
        tasks = [
            Task(job.work.text, job.work.options, lookups.of(job.work.finder), job.moment)
            for job in map(jobs.__getitem__, new)
        ]
        known.update(zip(new, await self._pool.resolve(tasks), strict=True))
        return await asyncio.to_thread(
            lambda: [self._finish(job, known[index], lookups) for index, job in enumerate(jobs)]
        )

    def _recall(self, works: Sequence[Work], lookups: _Lookups) -> tuple[list[_Job], dict[int, Parsed]]:
        jobs, known = [], {}
        for index, work in enumerate(works):
            neighbours = Neighbours()
            if work.file:
                neighbours = self._ledger.neighbours(work.file, work.raw.event_time, work.raw.recorded_time)
            job = _Job(work, digest(encode((work.text, work.options))), neighbours, work.moment(neighbours))
            jobs.append(job)
            held = self._results.get(job.key)
            if held and held[1] == lookups.used(work, held[0], job.moment)[0]:
                known[index] = held[0]
                self._pool.hits.inc(len(held[0].lineage.statements))
        return jobs, known

    def _finish(self, job: _Job, parsed: Parsed, lookups: _Lookups) -> Outcome:
        work = job.work
        schemas, watches = lookups.used(work, parsed, job.moment)
        if len(work.text) < _REMEMBERED_CHARACTERS:
            with self._lock:
                self._results[job.key] = (parsed, schemas)
                self._results.move_to_end(job.key)
                if len(self._results) > _REMEMBERED_RESULTS:
                    self._results.popitem(last=False)
        made = work.make(parsed, job.neighbours)
        facts = digest(encode(made.observations))
        arrival = work.raw.recorded_time
        record = Record(work.origin, facts, job.moment, watches, work.file, arrival, made.fed, job.neighbours)
        return Outcome(work, parsed, made, record)
