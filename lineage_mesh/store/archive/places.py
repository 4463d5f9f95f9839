"""Where segments are kept. Every failure is an UnavailableError."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.wire.files import sync_folder, write_whole

NEEDS_EXTRA = "the archive needs {}: install lineage-mesh with its extra `archive`"
_CONNECT_SECONDS, _READ_SECONDS, _ATTEMPTS = 5, 60, 2


class Place(Protocol):
    location: str

    def put(self, key: str, data: bytes) -> None:
        """Whole or not at all, and durable on return."""

    def get(self, key: str) -> bytes: ...

    def require(self, key: str) -> None:
        """Raises unless it is there."""

    def delete(self, key: str) -> None:
        """It need not be there."""


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self.location = str(self._path)

    def put(self, key: str, data: bytes) -> None:
        path = self._path / key
        with self._trying("write", key):
            # Who may read the archive is decided at its top.
            self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            for unfinished in path.parent.glob(f".{path.name}.*"):
                unfinished.unlink()
            write_whole(path, [data], lambda written: written.chmod(0o444))
            for folder in (path.parent.parent, self._path, self._path.parent):
                sync_folder(folder)

    def get(self, key: str) -> bytes:
        with self._trying("read", key):
            return (self._path / key).read_bytes()

    def require(self, key: str) -> None:
        with self._trying("find", key):
            (self._path / key).stat()

    def delete(self, key: str) -> None:
        with self._trying("delete", key):
            (self._path / key).unlink(missing_ok=True)

    @contextlib.contextmanager
    def _trying(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnavailableError(f"cannot {verb} {self.location}/{key}: {error.strerror}") from None


class Bucket:
    """Credentials come from where AWS's own tools find them."""

    def __init__(self, url: str, endpoint: str | None, region: str | None) -> None:
        self.location = url.rstrip("/")
        self._bucket, _, self._prefix = f"{self.location}/".removeprefix("s3://").partition("/")
        self._endpoint, self._region = endpoint, region

    def put(self, key: str, data: bytes) -> None:
        with self._trying("write", key) as address:
            self._client.put_object(**address, Body=data)

    def get(self, key: str) -> bytes:
        with self._trying("read", key) as address:
            return bytes(self._client.get_object(**address)["Body"].read())

    def require(self, key: str) -> None:
        with self._trying("find", key) as address:
            self._client.head_object(**address)

    def delete(self, key: str) -> None:
        with self._trying("delete", key) as address:
            self._client.delete_object(**address)

    @cached_property
    def _client(self) -> Any:
        import boto3
        from botocore.config import Config

        config = Config(
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=_READ_SECONDS,
            retries={"mode": "standard", "total_max_attempts": _ATTEMPTS},
        )
        return boto3.Session(region_name=self._region).client(
            "s3", endpoint_url=self._endpoint, config=config
        )

    @contextlib.contextmanager
    def _trying(self, verb: str, key: str) -> Iterator[dict[str, str]]:
        try:
            from botocore.exceptions import BotoCoreError, ClientError

            try:
                yield {"Bucket": self._bucket, "Key": self._prefix + key}
            except (BotoCoreError, ClientError, ValueError) as error:
                raise UnavailableError(f"cannot {verb} {self.location}/{key}: {error}") from None
        except ImportError:
            raise UnavailableError(NEEDS_EXTRA.format("boto3")) from None
