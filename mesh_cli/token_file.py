"""Edits a tokens file as text, so that its comments and layout stay."""

import fcntl
import json
import os
import re
import tempfile
import tomllib
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lineage_mesh.api.access.tokens import PREFIX, TokenEntry, TokensFile, parse_tokens, token_hash
from lineage_mesh.api.settings import explain, load_auth, read_text
from lineage_mesh.model.errors import ConfigError, InvalidInputError, NotFoundError

SHORT_HASH = 12
_ENTRY = re.compile(r"^(?=[ \t]*\[\[[ \t]*(?:tokens|certificates)[ \t]*\]\])", re.M)
_NEXT_COMMENTS = re.compile(r"(?:^[ \t]*#.*\n\s*)*\Z", re.M)


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_assignments(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    if isinstance(value, datetime):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _assignments(fields: dict[str, Any]) -> list[str]:
    return [f"{key} = {toml_value(value)}" for key, value in fields.items() if value is not None]


def new_entry(fields: dict[str, Any], config: Path | None) -> str:
    """Checked as a server would, which refuses a whole file for one wrong entry."""
    try:
        TokenEntry(**fields).caller("token", load_auth(config).sensitivity.rules)
    except ValidationError as error:
        raise InvalidInputError(explain(error)) from None
    return "\n".join(["[[tokens]]", *_assignments(fields), ""])


def read(path: Path) -> TokensFile:
    return parse_tokens(read_text(path), path)


def add(path: Path, entry: str) -> None:
    _edit(path, lambda text: f"{text.rstrip()}\n\n{entry}".lstrip())


def remove(path: Path, name: str) -> int:
    is_token = bool(re.fullmatch(rf"{PREFIX}[\w-]{{43}}", name))
    name = token_hash(name) if is_token else name

    def is_meant(entry: dict[str, Any]) -> bool:
        return entry["name"] == name or (len(name) >= SHORT_HASH and entry["sha256"].lower().startswith(name))

    def meant_in(text: str) -> int:
        return sum(map(is_meant, tomllib.loads(text).get("tokens", ())))

    def without(text: str) -> str:
        head, *entries = _ENTRY.split(text)
        text = head + "".join(_NEXT_COMMENTS.findall(it)[0] if meant_in(it) else it for it in entries)
        if meant_in(text):
            raise ConfigError(f"{path} does not write its tokens as [[tokens]] tables; edit it by hand")
        return text

    count = sum(is_meant(each.model_dump()) for each in read(path).tokens)
    if not count:
        raise NotFoundError(f"{path} has no " + ("such token" if is_token else f"token named {name!r}"))
    _edit(path, without)
    return count


def _edit(path: Path, change: Callable[[str], str]) -> None:
    """Replaces the file in one step, so that no server reads half of it. Edits take turns."""
    path = path.resolve()
    try:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            text = change(read_text(path) if path.exists() else "")
            parse_tokens(text, path)
            _replace(path, text)
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise ConfigError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, text: str) -> None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        try:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
            with suppress(FileNotFoundError, PermissionError):
                old = path.stat()
                os.fchmod(file.fileno(), old.st_mode)
                os.fchown(file.fileno(), old.st_uid, old.st_gid)
            os.replace(file.name, path)
        except OSError:
            os.unlink(file.name)
            raise
