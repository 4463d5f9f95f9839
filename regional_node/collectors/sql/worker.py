"""A parsing process. It serves the socket that it is given, and ends when its node does."""

import os
import signal
import socket
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec
from lineage_mesh.sql.resolver import Resolver
from msgspec.structs import replace

from lineage_mesh.model.facts import UNPARSED
from lineage_mesh.sql.results import Column, Output, Schemas, ScriptLineage, Statement, Table, Unresolved
from regional_node.collectors.privacy import fingerprint
from regional_node.collectors.sql.channel import Channel, Order, Question, Result
from regional_node.collectors.sql.salvage import Piece, pieces, rewritten, stand_in
from regional_node.collectors.sql.schemas import History

_ORDERS = msgspec.msgpack.Decoder(list[Order])
_HISTORY = msgspec.msgpack.Decoder(History)
_TICKS = 4


class OverrunError(Exception):
    pass


class TimeLimit:
    """Interrupts a statement that overruns. Compiled code cannot be, so then the system ends the process."""

    def __init__(self, resolver: Resolver, seconds: float) -> None:
        self._resolver = resolver
        self._seconds = seconds
        self._progress = self._ticks = 0
        signal.signal(signal.SIGVTALRM, self._tick)

    @contextmanager
    def running(self) -> Iterator[None]:
        self._restart()
        signal.setitimer(signal.ITIMER_VIRTUAL, self._seconds / _TICKS, self._seconds / _TICKS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _restart(self) -> None:
        self._progress, self._ticks = self._resolver.hits + self._resolver.misses, 0
        signal.setitimer(signal.ITIMER_PROF, self._seconds * 1.5 + 0.5)

    def _tick(self, *_: object) -> None:
        self._ticks += 1
        if self._progress != self._resolver.hits + self._resolver.misses:
            self._restart()
        elif self._ticks >= _TICKS:
            self._ticks = 0
            raise OverrunError


class Worker:
    def __init__(self, channel: Channel, seconds: float, cache_size: int) -> None:
        self._channel = channel
        self._resolver = Resolver(cache_size)
        self._limit = TimeLimit(self._resolver, seconds)
        self._too_slow = f"took over {seconds:g} s to parse; raise sql.statement_seconds on the node"
        self._histories: dict[tuple[int, Table], History] = {}

    def serve(self) -> None:
        resolver = self._resolver
        while True:
            self._histories.clear()
            for order in self._channel.receive(_ORDERS):
                hits, misses = resolver.hits, resolver.misses
                lineage = msgspec.Raw(msgspec.msgpack.encode(self._resolve(order)))
                self._channel.send(Result(lineage, resolver.hits - hits, resolver.misses - misses))

    def _resolve(self, order: Order) -> ScriptLineage:
        script = order.script
        left_out = (
            [each for number, each in enumerate(pieces(script)) if number in order.overran]
            if order.overran
            else []
        )
        lineage = self._attempt(rewritten(script, dict.fromkeys(left_out, "")), order)
        if left_out:
            slow = (Statement(each.line, fingerprint(each.text), error=self._too_slow) for each in left_out)
            statements = sorted((*lineage.statements, *slow), key=lambda statement: statement.line)
            lineage = replace(lineage, statements=tuple(statements))
        if any(each.error and not each.outputs for each in lineage.statements):
            lineage = self._salvage(lineage, order, left_out)
        return lineage

    def _attempt(self, script: str, order: Order) -> ScriptLineage:
        try:
            with self._limit.running():
                return self._resolver.resolve(script, order.options, self._schemas(order))
        except OverrunError:
            # The node finds the statement at fault, as it does when the system ends the process.
            os._exit(128 + signal.SIGPROF)
        except Exception as error:
            failure = Statement(1, fingerprint(script), error=f"could not be read ({type(error).__name__})")
            return ScriptLineage((failure,), ())

    def _schemas(self, order: Order) -> Schemas:
        def columns(table: Table) -> tuple[Column, ...] | None:
            key = (order.schemas, table)
            if key not in self._histories:
                with _uninterrupted():
                    self._channel.send(Question(table))
                    self._histories[key] = self._channel.receive(_HISTORY)
            return order.moment.pick(self._histories[key])

        return columns

    def _salvage(self, lineage: ScriptLineage, order: Order, left_out: list[Piece]) -> ScriptLineage:
        """Resolves the script again with stand-ins for what failed, so their names are completed as usual."""
        found = _pieces_of(lineage.statements, order.script)
        failed = {index: piece for index, piece in found.items() if lineage.statements[index].error}
        stand_ins = {**dict.fromkeys(left_out, ""), **{each: stand_in(each.text) for each in failed.values()}}
        if not any(stand_ins.values()):
            return lineage
        script = rewritten(order.script, stand_ins)
        again = self._attempt(script, order).statements
        outputs = {piece: again[index].outputs for index, piece in _pieces_of(again, script).items()}
        statements = list(lineage.statements)
        for index, piece in failed.items():
            made = [
                each
                for key in outputs
                if (key.line, key.text.rstrip()) == (piece.line, stand_ins[piece])
                for each in outputs[key]
            ]
            statements[index] = replace(
                statements[index], outputs=tuple(_unparsed(each, piece) for each in made)
            )
        return replace(lineage, statements=tuple(statements))


def _pieces_of(statements: tuple[Statement, ...], script: str) -> dict[int, Piece]:
    """By the statements' indices, on the lines where both ways of splitting the script agree."""
    by_line: dict[int, list[Piece]] = {}
    for piece in pieces(script):
        by_line.setdefault(piece.line, []).append(piece)
    counts = Counter(statement.line for statement in statements)
    agreed = {line: iter(some) for line, some in by_line.items() if len(some) == counts[line]}
    return {index: next(agreed[each.line]) for index, each in enumerate(statements) if each.line in agreed}


def _unparsed(output: Output, piece: Piece) -> Output:
    doubt = Unresolved(UNPARSED, f"the statement at line {piece.line}", None, output.sources)  # type: ignore[arg-type]
    return Output(output.table, "insert", output.sources, unresolved=(doubt,))


@contextmanager
def _uninterrupted() -> Iterator[None]:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGVTALRM])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGVTALRM])


def _end_with_node() -> None:
    """Nothing is written to standard input; it closes when the node ends, however it does."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGVTALRM])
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
