"""Parses SQL in processes of its own, so that no statement can stall or crash the node."""

import asyncio
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import msgspec
import structlog
from prometheus_client import CollectorRegistry, Counter

from lineage_mesh.api.metrics import start_at_zero
from lineage_mesh.model.errors import TooLargeError, UnavailableError
from lineage_mesh.model.facts import digest
from lineage_mesh.sql.results import Options, ScriptLineage, Statement, Table
from regional_node.collectors.channel import Channel, start_process
from regional_node.collectors.privacy import fingerprint
from regional_node.collectors.sql.channel import Order, Question, Result
from regional_node.collectors.sql.receipts import outcome_of
from regional_node.collectors.sql.salvage import pieces
from regional_node.collectors.sql.schemas import History, Moment
from regional_node.collectors.sql.settings import SqlSettings

_REPLY = msgspec.msgpack.Decoder(Question | Result)
_LINEAGE = msgspec.msgpack.Decoder(ScriptLineage)
_NOTHING = msgspec.msgpack.Decoder(None)
_VALUES = re.compile(r"'[^']*'?|/\*.*?\*/|[\d\s,]+")
_ROUTING_CHARACTERS = 400
# A worker takes turns between requests after this much.
_BATCH_TASKS = 256
_BATCH_CHARACTERS = 1 << 20
_REMEMBERED_RESULT_BYTES = 16 << 10
_START_SECONDS = 120
_CAUSES = ("request", "facet", "dbt", "span", "again")

log = structlog.get_logger()


class Task(NamedTuple):
    """`schemas` is called from a thread. Tasks that share it, as one object, share its answers."""

    script: str
    options: Options
    schemas: Callable[[Table], History]
    moment: Moment = Moment()


@dataclass(frozen=True)
class Parsed:
    lineage: ScriptLineage = field(compare=False)
    key: bytes  # the same for equal lineage


class _EndedError(Exception):
    """The process ended while it had an order."""

    def __init__(self, status: int) -> None:
        self.status = status


class ParserPool:
    """A process starts when it is first needed. Like statements go to one, whose cache then knows them."""

    def __init__(self, settings: SqlSettings, registry: CollectorRegistry) -> None:
        self._max_characters = int(settings.max_script_mib * (1 << 20))
        lookups = Counter(
            "lineage_sql_cache_lookups", "Of the statement cache.", ["result"], registry=registry
        )
        self.hits, self.misses = lookups.labels("hit"), lookups.labels("miss")
        self.losses = Counter(
            "lineage_sql_workers_lost", "Parsing processes that overran or died.", registry=registry
        )
        self._statements = Counter(
            "lineage_sql_statements", "SQL statements resolved.", ["cause", "outcome"], registry=registry
        )
        start_at_zero(self._statements, _CAUSES, ("resolved", "unresolved", "failed"))
        self._workers = [_Worker(self, settings) for _ in range(settings.workers)]

    def count(self, cause: str, scripts: Iterable[ScriptLineage]) -> None:
        """The caller knows which results are final."""
        found = [outcome_of(statement) for each in scripts for statement in each.statements]
        for outcome in set(found):
            self._statements.labels(cause, outcome).inc(found.count(outcome))

    async def close(self) -> None:
        await asyncio.gather(*(asyncio.to_thread(worker.close) for worker in self._workers))

    def check_size(self, characters: int) -> None:
        if characters > self._max_characters:
            limit = f"{self._max_characters / (1 << 20):g} MiB"
            raise TooLargeError(
                f"is over {limit}; split it, or raise sql.max_script_mib on the node", field="sql"
            )

    async def resolve(self, tasks: Sequence[Task]) -> list[Parsed]:
        """Bad SQL is a failed statement in its result. UnavailableError means that no process will start."""
        results: dict[int, Parsed] = {}
        shares: list[list[int]] = [[] for _ in self._workers]
        for index, task in enumerate(tasks):
            try:
                self.check_size(len(task.script))
            except TooLargeError as error:
                results[index] = failure("", f"the script {error.message}")
            else:
                shape = _VALUES.sub("", task.script[:_ROUTING_CHARACTERS])[: _ROUTING_CHARACTERS // 2]
                shares[hash(shape) % len(shares)].append(index)

        async def run(worker: _Worker, share: list[int]) -> None:
            for batch in _batches(tasks, share):
                done = worker.thread.submit(worker.resolve, [tasks[index] for index in batch])
                results.update(zip(batch, await asyncio.wrap_future(done), strict=True))

        await asyncio.gather(*map(run, self._workers, shares))
        return [results[index] for index in range(len(tasks))]


class _Worker:
    """One process at a time, and the thread that talks to it."""

    def __init__(self, pool: ParserPool, settings: SqlSettings) -> None:
        self._pool = pool
        self._settings = settings
        self.thread = ThreadPoolExecutor(1, "sql")
        self._lock = threading.Lock()
        self._closed = False
        self._running: tuple[subprocess.Popen[bytes], Channel] | None = None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._running:
                self._running[0].kill()
        self.thread.shutdown(cancel_futures=True)
        self._stop()

    def resolve(self, tasks: Sequence[Task]) -> list[Parsed]:
        results: list[Parsed] = []
        while len(results) < len(tasks):
            try:
                self._exchange(tasks[len(results) :], results)
            except _EndedError as ended:
                results.append(self._recover(tasks[len(results)], ended.status))
        return results

    def _recover(self, task: Task, status: int) -> Parsed:
        """Tries each statement alone, and then the script without those that end a process."""
        parts = [task._replace(script=piece.text) for piece in pieces(task.script)]
        at_fault = [0] if len(parts) == 1 and status == -signal.SIGPROF else []
        results: list[Parsed] = []
        while len(results) + len(at_fault) < len(parts):
            try:
                self._exchange(parts[len(results) + len(at_fault) :], results)
            except _EndedError:
                at_fault.append(len(results) + len(at_fault))
        try:
            self._exchange([task], results, tuple(at_fault))
        except _EndedError:
            return failure(task.script, "the script cannot be parsed within the node's limits; split it")
        return results[-1]

    def _exchange(self, tasks: Sequence[Task], results: list[Parsed], overran: tuple[int, ...] = ()) -> None:
        groups: dict[int, int] = {}
        orders = [
            Order(
                task.script,
                task.options,
                task.moment,
                groups.setdefault(id(task.schemas), len(groups)),
                overran,
            )
            for task in tasks
        ]
        channel = self._channel()
        try:
            # The process keeps its own limit. This one is for a process that has been stopped.
            size = max(len(task.script) for task in tasks)
            channel.connection.settimeout(60 + self._settings.statement_seconds * (10 + size / 10_000))
            channel.send(orders)
            for task in tasks:
                while isinstance(reply := channel.receive(_REPLY), Question):
                    channel.send(task.schemas(reply.table))
                self._pool.hits.inc(reply.hits)
                self._pool.misses.inc(reply.misses)
                body = bytes(reply.lineage)
                results.append((_remembered if len(body) < _REMEMBERED_RESULT_BYTES else _decoded)(body))
        except (OSError, EOFError):
            status = self._stop()
            if not self._closed:
                self._pool.losses.inc()
                log.warning("sql_worker_lost", status=status, overran=status == -signal.SIGPROF)
            raise _EndedError(status) from None
        except BaseException:
            self._stop()  # it is in the middle of an order
            raise

    def _channel(self) -> Channel:
        if self._running and self._running[0].poll() is None:
            return self._running[1]
        self._stop()
        try:
            channel = self._start()
            channel.connection.settimeout(_START_SECONDS)
            channel.receive(_NOTHING)
        except (OSError, EOFError) as error:
            cause = str(error) or f"it ended with status {self._stop()}"
            self._stop()
            raise UnavailableError(f"cannot start a process to parse SQL: {cause}") from None
        return channel

    def _start(self) -> Channel:
        with self._lock:
            if self._closed:
                raise UnavailableError("the node is stopping")
            limits = (self._settings.statement_seconds, self._settings.cached_statements)
            self._running = start_process(f"{__package__}.worker", *limits)
            return self._running[1]

    def _stop(self) -> int:
        """Returns the process's exit status."""
        with self._lock:
            running, self._running = self._running, None
        if running is None:
            return 0
        process, channel = running
        channel.close()
        with process:
            process.kill()
        return process.returncode


def _batches(tasks: Sequence[Task], indices: list[int]) -> Iterator[list[int]]:
    start = size = 0
    for stop, index in enumerate(indices, 1):
        size += len(tasks[index].script)
        if size >= _BATCH_CHARACTERS or stop - start >= _BATCH_TASKS or stop == len(indices):
            yield indices[start:stop]
            start, size = stop, 0


def _decoded(body: bytes) -> Parsed:
    return Parsed(_LINEAGE.decode(body), digest(body))


_remembered = lru_cache(2048)(_decoded)


def failure(script: str, reason: str) -> Parsed:
    lineage = ScriptLineage((Statement(1, fingerprint(script), error=reason),), ())
    return _decoded(msgspec.msgpack.encode(lineage))
