"""A parsing process. It serves the socket that it is given, and ends when its node does."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.sql.resolver import Resolver
from lineage_mesh.sql.results import (
    Column,
    Options,
    ScriptLineage,
    Statement,
    Table,
)
from regional_node.collectors.channel import Channel
from regional_node.collectors.privacy import fingerprint
from regional_node.collectors.sql.channel import Order, Question, Result
from regional_node.collectors.sql.salvage import pieces, rewritten, salvaged
from regional_node.collectors.sql.schemas import History

_ORDERS = msgspec.msgpack.Decoder(list[Order])
_HISTORY = msgspec.msgpack.Decoder(History)
_TICKS = 4


class TimeLimit:
    """Has the system end the process when a statement overruns, for compiled code cannot be interrupted."""

    def __init__(self, resolver: Resolver, seconds: float) -> None:
        self._resolver = resolver
        self._seconds = seconds
        self._progress = -1
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.signal(signal.SIGVTALRM, self._extend)

    @contextmanager
    def running(self) -> Iterator[None]:
        self._progress = -1
        self._extend()
        signal.setitimer(signal.ITIMER_VIRTUAL, self._seconds / _TICKS, self._seconds / _TICKS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _extend(self, *_: object) -> None:
        progress = self._resolver.hits + self._resolver.misses
        if progress != self._progress:
            self._progress = progress
            signal.setitimer(signal.ITIMER_PROF, self._seconds * (1 + 1 / _TICKS))


class Worker:
    def __init__(self, channel: Channel, seconds: float, cache_size: int) -> None:
        self._channel = channel
        self._resolver = Resolver(cache_size)
        self._limit = TimeLimit(self._resolver, seconds)
        self._too_slow = f"could not be parsed in {seconds:g} s, the node's sql.statement_seconds"
        self._histories: dict[tuple[int, Table], History] = {}
        self._dialects: set[str] = set()

    def serve(self) -> None:
        resolver = self._resolver
        while True:
            self._histories.clear()
            for order in self._channel.receive(_ORDERS):
                self._load(order.options.dialect)
                hits, misses = resolver.hits, resolver.misses
                lineage = msgspec.Raw(msgspec.msgpack.encode(self._resolve(order)))
                self._channel.send(Result(lineage, resolver.hits - hits, resolver.misses - misses))

    def _load(self, dialect: str) -> None:
        """Importing a grammar must not count against a statement."""
        if dialect not in self._dialects:
            self._dialects.add(dialect)
            with suppress(InvalidInputError):
                Resolver(0).resolve("SELECT (", Options(dialect), lambda _: None)

    def _resolve(self, order: Order) -> ScriptLineage:
        parts = list(pieces(order.script)) if order.overran else []
        left_out = {parts[number]: self._too_slow for number in order.overran}
        lineage = self._attempt(rewritten(order.script, dict.fromkeys(left_out, "")), order)
        if isinstance(lineage, str):
            rest = (each for each in pieces(order.script) if each not in left_out)
            tried = {each: self._attempt(each.text, order) for each in rest}
            left_out |= {each: fault for each, fault in tried.items() if isinstance(fault, str)}
            lineage = self._attempt(rewritten(order.script, dict.fromkeys(left_out, "")), order)
        if isinstance(lineage, str):
            return ScriptLineage((Statement(1, fingerprint(order.script), error=lineage),), ())
        if left_out:
            failed = (
                Statement(each.line, fingerprint(each.text), error=why) for each, why in left_out.items()
            )
            statements = sorted((*lineage.statements, *failed), key=lambda statement: statement.line)
            lineage = replace(lineage, statements=tuple(statements))
        if any(statement.error for statement in lineage.statements):
            return salvaged(lineage, order.script, left_out, lambda script: self._attempt(script, order))
        return lineage

    def _attempt(self, script: str, order: Order) -> ScriptLineage | str:
        """A fault of the resolver's own comes back as its description."""
        try:
            with self._limit.running():
                return self._resolver.resolve(script, order.options, partial(self._columns, order))
        except (EOFError, OSError):
            raise
        except InvalidInputError as error:
            return str(error)
        except Exception as error:
            return f"could not be read ({type(error).__name__})"

    def _columns(self, order: Order, table: Table) -> tuple[Column, ...] | None:
        key = (order.schemas, table)
        if key not in self._histories:
            self._channel.send(Question(table))
            self._histories[key] = self._channel.receive(_HISTORY)
        return order.moment.pick(self._histories[key])


def _end_with_node() -> None:
    """Nothing is written to standard input; it closes when the node ends, however it does."""
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    descriptor, seconds, cache_size = sys.argv[1:]
    threading.Thread(target=_end_with_node, daemon=True).start()
    with suppress(EOFError, OSError):
        channel = Channel(socket.socket(fileno=int(descriptor)))
        worker = Worker(channel, float(seconds), int(cache_size))
        channel.send(None)
        worker.serve()


if __name__ == "__main__":
    main()
