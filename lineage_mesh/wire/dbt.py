"""dbt's artifacts as they are sent: without the bulk that a node does not read."""

import contextlib
import gzip
import os
import zlib
from collections.abc import Mapping
from typing import Any, TypeAlias

import msgspec

from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.wire.text import decoded

# A file's path, its content, or the parsed document.
Artifact: TypeAlias = str | os.PathLike[str] | bytes | Mapping[str, Any]

_OBJECT = msgspec.json.Decoder(dict[str, msgspec.Raw])
_UNREAD_SECTIONS = {"macros", "docs", "disabled", "parent_map", "child_map", "group_map", "unit_tests"}
_UNREAD_OF_NODES = {
    "raw_code",
    "raw_sql",
    "extra_ctes",
    "unrendered_config",
    "refs",
    "sources",
    "fqn",
    "docs",
}
_LARGE_BYTES = 16 << 20


def artifact_json(artifact: Artifact, field: str) -> str:
    try:
        data = _content(artifact)
        text = "".join(decoded([gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data]))
    except (OSError, EOFError, TypeError, ValueError, zlib.error) as error:
        raise InvalidInputError(f"cannot be read: {error}", field=field) from None
    # The node says better what is wrong with it.
    with contextlib.suppress(msgspec.DecodeError, RecursionError):
        return _slimmed(text)
    return text


def _content(artifact: Artifact) -> bytes:
    if isinstance(artifact, bytes):
        return artifact
    if isinstance(artifact, str) and artifact.lstrip("\ufeff \t\r\n").startswith("{"):
        return artifact.encode()
    if isinstance(artifact, str | os.PathLike):
        with open(artifact, "rb") as file:
            return file.read()
    return msgspec.json.encode(artifact)


def _slimmed(text: str) -> str:
    sections: dict[str, Any] = _without(text, _UNREAD_SECTIONS)
    if len(sections.get("nodes", b"")) > _LARGE_BYTES:
        nodes = _OBJECT.decode(sections["nodes"])
        sections["nodes"] = {key: _without(node, _UNREAD_OF_NODES) for key, node in nodes.items()}
    return msgspec.json.encode(sections).decode()


def _without(document: str | msgspec.Raw, keys: set[str]) -> dict[str, msgspec.Raw]:
    return {key: value for key, value in _OBJECT.decode(document).items() if key not in keys}
