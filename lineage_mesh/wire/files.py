"""What stored files share."""

import os
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def newer_format(subject: object, version: int, known: int) -> str:
    return f"{subject} has format {version}; this release reads {known}. Use a newer release of lineage-mesh."


def write_whole(path: Path, chunks: Iterable[bytes], check: Callable[[Path], T]) -> T:
    """The file appears only once it is whole, checked and durable. Only its owner can read it."""
    descriptor, name = tempfile.mkstemp(".partial", f".{path.name}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(descriptor)
        result = check(Path(name))
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)
    return result


def sync_folder(folder: Path) -> None:
    """Makes the names in it durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
