"""Running a server as a process: logs, signals, and tasks that must not die unnoticed."""

import asyncio
import gc
import logging
import signal
import sys
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

import structlog
import uvloop

from lineage_mesh.api.redaction import discreet_traceback, redacted, without_quotations
from lineage_mesh.api.runtime import return_free_memory, tune_runtime
from lineage_mesh.bus.tasks import cancel_all
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.store.sqlite import is_machine_trouble

_RETRY_SECONDS = 1.0
_REMINDER_SECONDS = 300.0

log = structlog.get_logger()


class _Logger(structlog.WriteLogger):
    def msg(self, message: str) -> None:
        """A log on a full disk loses lines, and must not end the threads that report it."""
        with suppress(OSError):
            super().msg(message)

    debug = info = warning = error = critical = exception = msg


def _without_secrets(_: object, __: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
    if failure := event.pop("exc_info", None):
        error = sys.exception() if failure is True else failure[1] if isinstance(failure, tuple) else failure
        event["exception"] = error and discreet_traceback(error)
    if "_record" in event:  # a library's; asyncio's show the tasks and values at fault
        event["event"] = without_quotations(str(event["event"]))
    return {key: value if key.startswith("_") else redacted(value, key) for key, value in event.items()}


def _log_crash(error: BaseException | None) -> None:
    log.error("crashed", thread=threading.current_thread().name, exc_info=error)


def configure_logging(level: str = "info") -> None:
    """One JSON object a line on standard error, from our code and from libraries alike."""
    steps: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _without_secrets,
    ]
    threshold = logging.getLevelNamesMapping()[level.upper()]
    structlog.configure(
        processors=[*steps, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=lambda *_: _Logger(sys.stderr),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=structlog.processors.JSONRenderer(), foreign_pre_chain=steps
        )
    )
    logging.basicConfig(handlers=[handler], level=max(threshold, logging.WARNING), force=True)


def serve_until_signal(server: AbstractAsyncContextManager[object], log_level: str = "info") -> None:
    """Stops cleanly on SIGTERM or SIGINT, even while the server is still starting."""
    configure_logging(log_level)
    sys.excepthook = lambda _, error, __: _log_crash(error)
    threading.excepthook = lambda failure: _log_crash(failure.exc_value)
    tune_runtime()

    async def serve() -> None:
        async with server, in_background(return_free_memory):
            gc.freeze()  # what start-up has loaded stays, so no collection need look at it
            await asyncio.Event().wait()

    async def main() -> None:
        task = asyncio.create_task(serve())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()
        log.info("stopped")

    uvloop.run(main())


@asynccontextmanager
async def in_background(*jobs: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(keep_running(job)) for job in jobs]
    try:
        yield
    finally:
        await cancel_all(tasks)


async def keep_running(job: Callable[[], Awaitable[None]]) -> None:
    """Starts a job again if it fails. Trouble with the machine is no bug, and may last: it gets one line."""
    last_cause, last_time = "", 0.0
    while True:
        try:
            return await job()
        except Exception as error:
            if not (isinstance(error, UnavailableError) or is_machine_trouble(error)):
                log.exception("background_job_failed")
            elif str(error) != last_cause or time.monotonic() - last_time > _REMINDER_SECONDS:
                last_cause, last_time = str(error), time.monotonic()
                log.warning("background_job_blocked", cause=last_cause)
        await asyncio.sleep(_RETRY_SECONDS)
