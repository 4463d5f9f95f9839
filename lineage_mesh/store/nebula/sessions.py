"""Runs statements on whichever graphd answers, with retries. nebula3's own pools refuse to start
while any address is down, and do not log in again."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from lineage_mesh.store.nebula.channel import Channel, GraphdChannel
from lineage_mesh.store.nebula.errors import (
    NebulaError,
    PassingError,
    SchemaLagError,
    TooBigError,
    UnreachableError,
    error_for,
)
from lineage_mesh.store.nebula.target import Address, Target

T = TypeVar("T")
Row = tuple[Any, ...]

# Long enough for another graphd or a new login. Outages are the business of the caller.
_RETRY_SECONDS = 1.0


class _Datum(msgspec.Struct, gc=False):
    row: Row


class _Result(msgspec.Struct):
    data: list[_Datum] | None = None


class _Status(msgspec.Struct):
    code: int
    message: str = ""


class _Reply(msgspec.Struct):
    errors: list[_Status]
    results: list[_Result] = []


_decode_reply = msgspec.json.Decoder(_Reply).decode


@dataclass
class _Session:
    channel: Channel
    in_space: bool = False

    def run(self, statement: str) -> list[Row]:
        raw = self.channel.execute(statement)
        try:
            reply = _decode_reply(raw)
        except UnicodeDecodeError:
            # An error message quotes the statement, and may cut it in the middle of a character.
            reply = _decode_reply(raw.decode(errors="replace"))
        if reply.errors[0].code != 0:
            raise error_for(reply.errors[0].code, reply.errors[0].message)
        return [datum.row for result in reply.results for datum in result.data or ()]


class Sessions:
    """Thread-safe: each statement has a session to itself. Every statement must be safe to repeat."""

    def __init__(self, target: Target, connect: Callable[[Target, Address], Channel] = GraphdChannel) -> None:
        self.target = target
        self._connect = connect
        self._lock = threading.Lock()
        self._idle: list[_Session] = []
        self._preferred = 0
        self._closed = threading.Event()

    def run(self, statement: str, *, in_space: bool = True, schema_seconds: float = 0.0) -> list[Row]:
        """`schema_seconds` is how long the servers may take to hear of a schema change."""

        def spent(state: RetryCallState) -> bool:
            lagging = state.outcome is not None and not isinstance(
                state.outcome.exception(), UnreachableError
            )
            limit = max(schema_seconds if lagging else 0.0, _RETRY_SECONDS)
            tried_all = state.attempt_number >= len(self.target.addresses)
            return tried_all and (state.seconds_since_start or 0.0) >= limit

        retrying = Retrying(
            retry=retry_if_exception_type(PassingError),
            wait=wait_exponential(0.02, max=0.5),
            stop=spent,
            sleep=self._pause,
            reraise=True,
        )
        return retrying(self._attempt, statement, in_space)

    def run_over(self, statement: Callable[[Sequence[T]], str], items: Sequence[T]) -> Iterator[list[Row]]:
        """Runs one statement for all the items, or several if the server lacks the memory for one."""
        try:
            rows = self.run(statement(items))
        except TooBigError:
            if len(items) < 2:
                raise
            yield from self.run_over(statement, items[: len(items) // 2])
            yield from self.run_over(statement, items[len(items) // 2 :])
        else:
            yield rows

    def close(self) -> None:
        self._closed.set()
        self._drop_idle()

    def _pause(self, seconds: float) -> None:
        self._closed.wait(seconds)

    def _attempt(self, statement: str, in_space: bool) -> list[Row]:
        session = self._take()
        try:
            if in_space and not session.in_space:
                session.run(f"USE `{self.target.space}`")
                session.in_space = True
            rows = session.run(statement)
        except (SchemaLagError, TooBigError):
            session.in_space = False  # the space may have been made again, under a new id
            self._give_back(session)
            raise
        except BaseException as error:
            session.channel.close()
            if isinstance(error, UnreachableError):
                self._preferred += 1
            # Whatever ended this session has probably ended the others.
            self._drop_idle()
            raise
        self._give_back(session)
        return rows

    def _take(self) -> _Session:
        with self._lock:
            if self._closed.is_set():
                raise NebulaError("the store is closed")
            if self._idle:
                return self._idle.pop()
        addresses, first = self.target.addresses, self._preferred
        failures = []
        for number in range(first, first + len(addresses)):
            try:
                channel = self._connect(self.target, addresses[number % len(addresses)])
            except UnreachableError as error:
                failures.append(str(error))
            else:
                self._preferred = number
                return _Session(channel)
        raise UnreachableError("; ".join(failures))

    def _give_back(self, session: _Session) -> None:
        with self._lock:
            self._idle.append(session)
        if self._closed.is_set():
            self._drop_idle()

    def _drop_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for session in idle:
            session.channel.close()
