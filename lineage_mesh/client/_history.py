"""The client's calls about backups, corrections and the archive."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc

from lineage_mesh.client._connection import Connection
from lineage_mesh.model.history import ArchiveState, Backup, Corrected, Correction, Retained
from lineage_mesh.model.times import parse_time
from lineage_mesh.v1 import history_pb2, history_pb2_grpc
from lineage_mesh.wire.backups import save
from lineage_mesh.wire.messages import from_message, to_message
from lineage_mesh.wire.statuses import from_rpc_error


class HistoryCalls(Connection):
    """These take as long as the history is large, so the client's timeout does not apply."""

    @cached_property
    def _history(self) -> history_pb2_grpc.HistoryServiceStub:
        return history_pb2_grpc.HistoryServiceStub(self._channel)

    def backup(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Backup:
        """Writes a backup of the server to a file here, which appears only once it is whole and checked."""

        def attempt() -> Backup:
            with closing(self._backup_chunks()) as chunks:
                return save(chunks, Path(path), overwrite=overwrite)

        return self._retry(attempt)

    def reprocess(
        self,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        by_arrival: bool = False,
        job: str | None = None,
        job_namespace: str | None = None,
        producer: str | None = None,
        kinds: str | Sequence[str] = (),
        everything: bool = False,
        retract: bool = False,
        keep_retracted: bool = False,
        dry_run: bool = False,
    ) -> Corrected:
        """Has a node read again, or retract, the raw events that meet every condition.

        In `job`, `job_namespace` and `producer`, * stands for any text. Reprocessing undoes a retraction.
        """
        correction = Correction(
            since=None if since is None else parse_time(str(since), "since"),
            until=None if until is None else parse_time(str(until), "until"),
            by_arrival=by_arrival,
            job=job,
            job_namespace=job_namespace,
            producer=producer,
            kinds=(kinds,) if isinstance(kinds, str) else tuple(kinds),
            everything=everything,
            retract=retract,
            keep_retracted=keep_retracted,
            dry_run=dry_run,
        )
        request = to_message(correction, history_pb2.ReprocessRequest())
        return from_message(self._once(self._history.Reprocess, request), Corrected)

    def archive(self, *, check: bool = False) -> ArchiveState:
        """With `check`, the server first reads every segment and compares its checksum."""
        request = history_pb2.GetArchiveRequest(check=check)
        return from_message(self._retry(lambda: self._history.GetArchive(request)), ArchiveState)

    def run_retention(self) -> Retained:
        """Has the server move what is due to its archive now."""
        return from_message(
            self._once(self._history.RunRetention, history_pb2.RunRetentionRequest()), Retained
        )

    def _once(self, method: Any, request: object) -> Any:
        """A second attempt would be harmless, but its report would leave out what the first had done."""
        try:
            return method(request)
        except grpc.RpcError as error:
            raise from_rpc_error(error, self.server) from None

    def _backup_chunks(self) -> Generator[bytes, None, None]:
        stream = self._history.Backup(history_pb2.BackupRequest())
        try:
            yield from (each.data for each in stream)
        finally:
            stream.cancel()
