"""The built page's files, read and compressed once each."""

import gzip
import hashlib
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

STATIC = Path(__file__).with_name("static")
_UNBUILT = Path(__file__).with_name("unbuilt.html")
_ASSET_NAME = re.compile(r"\w[\w.-]{0,200}", re.ASCII)
# Not from `mimetypes`, whose answers depend on the machine: a browser runs no script of the wrong type.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".woff2": "font/woff2",
}


class File(NamedTuple):
    media_type: str
    tag: str
    plain: bytes
    gzipped: bytes


def index() -> File:
    """Without a bundle, a page that says how to get one."""
    return _file(STATIC / "index.html") or _read(_UNBUILT, 0)


def asset(name: str) -> File | None:
    return _file(STATIC / "assets" / name) if _ASSET_NAME.fullmatch(name) else None


def _file(path: Path) -> File | None:
    try:
        return _read(path, path.stat().st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=64)
def _read(path: Path, modified: int) -> File:
    """`modified` is in the cache's key, so that a running server notices a new build."""
    plain = path.read_bytes()
    media_type = _MEDIA_TYPES.get(path.suffix, "application/octet-stream")
    return File(media_type, hashlib.sha256(plain).hexdigest()[:32], plain, gzip.compress(plain, 6, mtime=0))
