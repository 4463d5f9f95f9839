"""Lets short work go first.

numpy and SQLite give up the GIL every few microseconds. Beside a busy thread, a small query has to win
it back hundreds of times, and takes several times as long. So long work pauses instead. The GIL is the
process's, and so is this.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Work counts as short for this long. It is also the longest pause.
_SHORT_SECONDS = 0.01
_NICENESS = 5


class _Short:
    def __init__(self) -> None:
        self.until = time.monotonic() + _SHORT_SECONDS
        self.done = threading.Event()


class _Own(threading.local):
    until = 0.0  # when this thread will next give way


_running: list[_Short] = []
_own = _Own()


@contextmanager
def going_first() -> Iterator[None]:
    """For work that is usually short. If it proves long, it gives way in its turn."""
    work = _Short()
    _own.until = work.until
    _running.append(work)
    try:
        yield
    finally:
        _running.remove(work)
        work.done.set()


def give_way() -> None:
    """Long work calls this often. It pauses for at most half of its time, so it is never starved."""
    if not _running or (started := time.monotonic()) < _own.until:
        return
    for work in _running[-1:]:
        if work.until > started:
            work.done.wait(work.until - started)
            _own.until = 2 * time.monotonic() - started


def lower_priority() -> None:
    """Has the system prefer other threads to this one, where cores are short."""
    if sys.platform == "linux":  # elsewhere it would apply to the whole process
        with suppress(OSError):
            os.nice(_NICENESS)
