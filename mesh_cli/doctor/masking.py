"""Keeps secrets out of findings: another server's error may quote what it was sent."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel, SecretStr

from lineage_mesh.api.redaction import redacted_text
from lineage_mesh.api.settings import read_text
from lineage_mesh.model.errors import ConfigError

_SECRET_FILES = ("password_file", "token_file", "credential_file", "nkey_seed_file")
_SECRET_NAME = re.compile("password|secret|token|jaas|key.pem")
# A shorter one would blot out ordinary words, and so give itself away.
_SHORTEST = 7


def secrets_in(value: object, name: str = "") -> Iterator[str]:
    """Of settings, and the files that they name."""
    if isinstance(value, BaseModel | dict):
        for key, each in value.items() if isinstance(value, dict) else value:
            yield from secrets_in(each, key)
    elif isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, Path) and name in _SECRET_FILES:
        with suppress(ConfigError):
            yield from (text := read_text(value).strip(), text.partition(":")[2])
    elif isinstance(value, str):
        for password in re.findall(r"(?:^|://|,)(?:[^:/@]*:)?([^@]+)@", value):
            yield from (password, unquote(password))
        if _SECRET_NAME.search(name):
            yield value


def without(secrets: set[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, "***")
    return redacted_text(text)
