"""The audit log: a line of JSON for each request, written in batches by a thread."""

import os
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

import msgspec
import structlog
from google.protobuf.message import Message

from lineage_mesh.api.access.settings import AuditSettings
from lineage_mesh.api.access.visits import LISTED_NAMES, Visit
from lineage_mesh.api.redaction import redacted, redacted_text
from lineage_mesh.model.errors import ConfigError, UnavailableError
from lineage_mesh.wire.messages import to_fields

_FLUSH_SECONDS = 0.2
_WAITING_BYTES = 32 << 20
_LISTED_VALUES = 32
_VALUE_CHARACTERS = 1024
_UNLOGGED_PARAMETERS = ("var",)  # values for SQL

log = structlog.get_logger()


class AuditLog:
    """While the file cannot be written, lines wait in memory; once too many do, requests are refused."""

    def __init__(self, path: Path, settings: AuditSettings) -> None:
        self._path = path
        self._settings = settings
        self._lines: deque[bytes] = deque()
        self._added = self._written = 0  # bytes; each has one thread that changes it
        self._stopping = threading.Event()
        self.failure: str | None = None
        try:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._append(b"")
        except OSError as error:
            raise ConfigError(f"audit.log_file: cannot write {path}: {error.strerror}") from None
        self._thread = threading.Thread(target=self._run, name="audit", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._flush()

    def require_room(self) -> None:
        if self._added - self._written > _WAITING_BYTES:
            raise UnavailableError("the server cannot write its audit log; try again shortly")

    def record(self, visit: Visit, need: str | None) -> None:
        if self._added - self._written <= 2 * _WAITING_BYTES:
            line = msgspec.json.encode(_fields(visit, need)) + b"\n"
            self._lines.append(line)
            self._added += len(line)

    def _run(self) -> None:
        while not self._stopping.wait(_FLUSH_SECONDS):
            self._flush()

    def _flush(self) -> None:
        if not self._lines:
            return
        batch = b"".join([self._lines.popleft() for _ in range(len(self._lines))])
        try:
            self._rotate_if_full()
            self._append(batch)
        except OSError as error:
            self._lines.appendleft(batch)
            if self.failure is None:
                log.error("audit_log_failing", file=str(self._path), cause=error.strerror)
            self.failure = f"cannot write {self._path}: {error.strerror}"
        else:
            self._written += len(batch)
            self.failure = None

    def _append(self, data: bytes) -> None:
        """Opens the file each time, so that another program may move it away."""
        file = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            size, rest = os.fstat(file).st_size, memoryview(data)
            try:
                while rest:
                    rest = rest[os.write(file, rest) :]
            except OSError:
                with suppress(OSError):
                    os.ftruncate(file, size)  # no half line stays
                raise
        finally:
            os.close(file)

    def _rotate_if_full(self) -> None:
        with suppress(FileNotFoundError):
            if self._path.stat().st_size >= self._settings.max_mib * 2**20:
                names = [
                    self._path,
                    *(Path(f"{self._path}.{n + 1}") for n in range(self._settings.keep_files)),
                ]
                free = next((n for n, name in enumerate(names) if not name.exists()), len(names) - 1)
                for number in range(free, 0, -1):
                    names[number - 1].replace(names[number])


def _fields(visit: Visit, need: str | None) -> dict[str, Any]:
    caller, certificate = visit.caller, visit.certificate[0] if visit.certificate else None
    fields: dict[str, Any] = {
        "time": datetime.now(UTC),
        "caller": caller.name if caller else certificate,
        "via": caller.via if caller else certificate and "certificate",
        "peer": visit.peer,
        "operation": visit.operation if need else redacted_text(visit.operation[:1000])[:200],
        "need": need,
        "outcome": visit.outcome,
        "seconds": round(time.monotonic() - visit.started, 6),
    }
    if visit.request:
        fields["request"] = redacted(_shortened(_parameters(visit.request)))
    if visit.changes:
        fields.update(visit.changes.counts)
        for kind, names in visit.changes.names.items():
            listed = list(names)
            fields[kind] = listed[:LISTED_NAMES] + ["..."] * (len(listed) > LISTED_NAMES)
    return fields


def _parameters(request: object) -> object:
    """Of a query string, of a GraphQL request, or of the message of a call that is not ingest."""
    if isinstance(request, bytes):
        pairs = parse_qsl(request.decode(errors="replace"))
        return {name: value for name, value in pairs if name not in _UNLOGGED_PARAMETERS}
    if isinstance(request, dict):
        return request
    if isinstance(request, Message):
        with suppress(ValueError, OverflowError):
            return msgspec.to_builtins(to_fields(request))
    return "malformed"


def _shortened(value: object) -> object:
    """Each part by itself, so that padding one does not keep another out of the log."""
    if isinstance(value, dict):
        return {name[:100]: _shortened(each) for name, each in islice(value.items(), _LISTED_VALUES)}
    if isinstance(value, list | tuple):
        return list(map(_shortened, value[:_LISTED_VALUES]))
    return value[:_VALUE_CHARACTERS] if isinstance(value, str) else value
