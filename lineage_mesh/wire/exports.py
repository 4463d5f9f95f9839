"""Saves an export so that no part of one can be taken for the whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from lineage_mesh.model.errors import InvalidInputError

ABOUT_SUFFIX = ".about.json"


def about_path(path: Path) -> Path:
    return path.with_name(path.name + ABOUT_SUFFIX)


def is_stream(path: Path) -> bool:
    """A pipe or a device, which is written to and never replaced."""
    return (
        path.is_relative_to("/dev/fd")
        or path == Path("/dev/stdout")
        or (path.exists() and not path.is_file())
    )


@contextmanager
def saving(path: Path) -> Iterator[BinaryIO]:
    """The file appears, or replaces the old one, only if the block ends well."""
    try:
        if is_stream(path):
            with path.open("ab") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode & 0o777)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInputError(f"cannot write {path}: {error.strerror or error}", field="output") from None
