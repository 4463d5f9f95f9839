"""The backup file: a Zstandard-compressed tar whose first member lists the others with their checksums."""

import hashlib
import os
import re
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import msgspec
import zstandard

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.history import Backup, BackupFile
from lineage_mesh.wire.files import newer_format, write_whole

FORMAT_VERSION = 1
_MANIFEST = "backup.json"
_MANIFEST_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 20
_FILE_NAME = re.compile(r"\w[^/\0]*")


class _Versioned(msgspec.Struct):
    format: int


def describe_file(path: Path) -> BackupFile:
    with path.open("rb") as file:
        return BackupFile(path.name, path.stat().st_size, hashlib.file_digest(file, "sha256").hexdigest())


def packed(backup: Backup, folder: Path) -> Iterator[bytes]:
    """The backup of the files in a folder that no longer changes."""
    compressor = zstandard.ZstdCompressor(3, write_checksum=True).compressobj()
    yield from filter(None, map(compressor.compress, _tar(backup, folder)))
    yield compressor.flush()


def _tar(backup: Backup, folder: Path) -> Iterator[bytes]:
    """tarfile's own writer would have to be pushed through a thread to be streamed."""

    def member(name: str, size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
        header = tarfile.TarInfo(name)
        header.size, header.mode, header.mtime = size, 0o600, int(backup.created.timestamp())
        yield header.tobuf()
        yield from chunks
        yield bytes(-size % tarfile.BLOCKSIZE)

    manifest = msgspec.json.format(msgspec.json.encode(backup))
    yield from member(_MANIFEST, len(manifest), [manifest])
    for each in backup.files:
        with (folder / each.name).open("rb") as file:
            yield from member(each.name, each.size, _chunks(file))
    yield bytes(2 * tarfile.BLOCKSIZE)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(_CHUNK_BYTES):
        yield chunk


def save(chunks: Iterable[bytes], path: Path, *, overwrite: bool = False) -> Backup:
    try:
        if path.exists() and not path.is_file():
            raise InvalidInputError(f"{path} is not a file; give the name of the file to write")
        if path.exists() and not overwrite:
            raise InvalidInputError(f"{path} exists; choose another name, or ask to overwrite it")
        return write_whole(path, chunks, lambda written: unpack(written, None))
    except OSError as error:
        raise InvalidInputError(f"cannot write {path}: {error.strerror}") from None


def unpack(path: Path, folder: Path | None) -> Backup:
    """Checks every file, and writes it to `folder` if there is one. Raises OSError if that fails."""
    try:
        source = path.open("rb")
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None
    try:
        with (
            source,
            zstandard.ZstdDecompressor().stream_reader(source) as stream,
            tarfile.open(fileobj=stream, mode="r|", bufsize=_CHUNK_BYTES) as tar,
        ):
            backup = _manifest(path, _next_member(tar, _MANIFEST).read(_MANIFEST_BYTES))
            for each in backup.files:
                _copy(_next_member(tar, each.name), each, folder)
            # Zstandard's own checksum, which covers the manifest, comes last.
            while stream.read(_CHUNK_BYTES):
                pass
            return backup
    except (tarfile.TarError, zstandard.ZstdError, ValueError, msgspec.DecodeError) as error:
        raise InvalidInputError(f"{path} is damaged, or is not a backup: {error}") from None


def _next_member(tar: tarfile.TarFile, name: str) -> IO[bytes]:
    member = tar.next()
    file = tar.extractfile(member) if member and member.isfile() and member.name == name else None
    if file is None or not _FILE_NAME.fullmatch(name):
        raise ValueError(f"{name[:80]!r} is not where it should be")
    return file


def _manifest(path: Path, text: bytes) -> Backup:
    version = msgspec.json.decode(text, type=_Versioned).format
    if version > FORMAT_VERSION:
        raise InvalidInputError(newer_format(path, version, FORMAT_VERSION))
    return msgspec.json.decode(text, type=Backup)


def _copy(source: IO[bytes], expected: BackupFile, folder: Path | None) -> None:
    checksum = hashlib.sha256()
    with ExitStack() as stack:
        target = folder and stack.enter_context((folder / expected.name).open("xb"))
        for chunk in _chunks(source):
            checksum.update(chunk)
            if target:
                target.write(chunk)
        if target:
            target.flush()
            os.fchmod(target.fileno(), 0o600)
            os.fsync(target.fileno())
    if checksum.hexdigest() != expected.sha256:
        raise ValueError(f"the checksum of {expected.name} is wrong")
