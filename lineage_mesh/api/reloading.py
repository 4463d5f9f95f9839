"""What a server makes of files that may change while it runs."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import structlog

from lineage_mesh.model.errors import ConfigError

T = TypeVar("T")
_CHECK_SECONDS = 0.5

log = structlog.get_logger()


class Reloading(Generic[T]):
    """`load` raises ConfigError. That stops a start; later, the last good value stays in force."""

    def __init__(self, paths: Sequence[Path], load: Callable[[], T]) -> None:
        self._paths = paths
        self._load = load
        self._stamps = self._stamp()
        self._value = load()
        self._due = time.monotonic() + _CHECK_SECONDS
        self.refusal: str | None = None

    def current(self) -> T:
        if (now := time.monotonic()) >= self._due:
            self._due = now + _CHECK_SECONDS
            if (stamps := self._stamp()) != self._stamps:
                self._stamps = stamps
                self._reload()
        return self._value

    def _reload(self) -> None:
        try:
            self._value, self.refusal = self._load(), None
            log.info("file_reloaded", file=str(self._paths[0]))
        except ConfigError as error:
            self.refusal = str(error)
            log.error("file_refused", cause=self.refusal)

    def _stamp(self) -> list[tuple[int, ...]]:
        stamps: list[tuple[int, ...]] = []
        for path in self._paths:
            try:
                status = path.stat()
                stamps.append((status.st_ino, status.st_size, status.st_ctime_ns))
            except OSError:
                stamps.append(())
        return stamps
