"""Running a server as a process: logs, signals, and tasks that must not die unnoticed."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

import structlog
import uvloop

from lineage_mesh.api.runtime import return_free_memory, tune_runtime
from lineage_mesh.bus.tasks import cancel_all

log = structlog.get_logger()


def configure_logging(level: str = "info") -> None:
    """One JSON object a line on standard error, from our code and from libraries alike."""
    steps: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    threshold = logging.getLevelNamesMapping()[level.upper()]
    structlog.configure(
        processors=[*steps, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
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
    """Starts a job again if it fails."""
    while True:
        try:
            return await job()
        except Exception:
            log.exception("background_job_failed")
            await asyncio.sleep(1)
