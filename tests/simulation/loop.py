"""An event loop on a virtual clock, whose threads are only delays."""

import asyncio
import contextvars

# The simulated process that the running code belongs to.
owner = contextvars.ContextVar("owner", default=None)


class VirtualLoop(asyncio.BaseEventLoop):
    def __init__(self, random):
        super().__init__()
        self._random = random
        self._now = 0.0
        self._selector = self

    def time(self):
        return self._now

    def select(self, timeout):
        assert timeout is not None, "every task waits for another"
        self._now += timeout
        return ()

    def run_in_executor(self, executor, function, *arguments):
        """The work is done at one moment and its result seen at a later one, unless its process dies."""
        done, process = self.create_future(), owner.get()

        def work():
            if process is not None and process.ended is not None:
                done.cancel()
                return
            try:
                settle, outcome = done.set_result, function(*arguments)
            except Exception as error:
                settle, outcome = done.set_exception, error
            self.call_later(self._random.random() / 50, lambda: done.done() or settle(outcome))

        self.call_later(self._random.random() / 50, work)
        return done

    def _process_events(self, events):
        """There are no sockets."""

    def _write_to_self(self):
        """Nor other threads to wake it."""
