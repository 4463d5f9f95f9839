"""Text as editors and export tools save it."""

import codecs
import json
from collections.abc import Iterable, Iterator
from itertools import chain


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


def decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    """From UTF-8, UTF-16 or UTF-32, without a BOM. Bytes that are not UTF-8 are taken for Windows-1252."""
    rest, head = iter(chunks), b""
    while len(head) < 4 and (chunk := next(rest, None)) is not None:
        head += chunk
    encoding = json.detect_encoding(head)
    errors = "windows-1252" if encoding.startswith("utf-8") else "replace"
    return codecs.iterdecode(chain([head], rest), encoding, errors)
