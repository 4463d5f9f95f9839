"""Futures that wait for a position in the journal."""

import threading
from concurrent.futures import Future


class Waiters:
    """Thread-safe. Whoever waits may cancel their future."""

    def __init__(self) -> None:
        self._waiting: list[tuple[int, Future[None]]] = []
        self._lock = threading.Lock()

    def add(self, position: int) -> Future[None]:
        future: Future[None] = Future()
        with self._lock:
            self._waiting = [waiter for waiter in self._waiting if not waiter[1].done()]
            self._waiting.append((position, future))
        return future

    def release(self, position: int) -> None:
        with self._lock:
            due = [future for wanted, future in self._waiting if wanted <= position]
            self._waiting = [waiter for waiter in self._waiting if waiter[0] > position]
        for future in due:
            if future.set_running_or_notify_cancel():
                future.set_result(None)
