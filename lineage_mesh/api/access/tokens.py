"""API tokens, and the file that gives them and client certificates their grants."""

import hashlib
import re
import secrets
import time
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, StringConstraints, ValidationError, model_validator

from lineage_mesh.api.access.settings import GrantSettings, Positive, Table, Text
from lineage_mesh.api.reloading import Reloading
from lineage_mesh.api.settings import explain, read_text
from lineage_mesh.model.access import Caller, Sensitivity
from lineage_mesh.model.errors import ConfigError, UnauthenticatedError

PREFIX = "lmt_"  # so that scanners, and our own logs, know a token when they see one
_SHA256 = "[0-9a-fA-F]{64}"
_COMMENT_LINE = re.compile(r"^[ \t]*#.*", re.M)


def new_token() -> str:
    return PREFIX + secrets.token_urlsafe(32)


def token_hash(token: str) -> str:
    """A token is 256 random bits, so a salt or a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _zoned(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Holder(Table):
    name: Text
    grants: tuple[GrantSettings, ...]
    requests_per_second: Positive | None = None

    def caller(self, via: str, sensitivity: Sensitivity) -> Caller:
        try:
            grants = tuple(each.grant(sensitivity) for each in self.grants)
        except ValueError as error:
            raise ConfigError(f"{self.name}: {error}") from None
        return Caller(self.name, via, grants, sensitivity, self.requests_per_second)


class TokenEntry(Holder):
    sha256: Annotated[str, StringConstraints(pattern=f"^{_SHA256}$", to_lower=True)]
    expires: Annotated[datetime, AfterValidator(_zoned)] | None = None


class TokensFile(Table):
    tokens: tuple[TokenEntry, ...] = ()
    certificates: tuple[Holder, ...] = ()

    @model_validator(mode="after")
    def _has_no_repeats(self) -> Self:
        """Else removing an entry might not revoke its token."""
        if len({each.sha256 for each in self.tokens}) < len(self.tokens):
            raise ValueError("two tokens have one sha256")
        if len({each.name for each in self.certificates}) < len(self.certificates):
            raise ValueError("two certificates have one name")
        return self


def parse_tokens(text: str, path: Path) -> TokensFile:
    """Raises ConfigError."""
    try:
        return TokensFile(**tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise ConfigError(f"{path}: {explain(error)}") from None


class _Known(NamedTuple):
    tokens: dict[str, tuple[Caller, datetime | None]]
    certificates: dict[str, Caller]


class Tokens:
    def __init__(self, path: Path, sensitivity: Sensitivity) -> None:
        self._path = path
        self._sensitivity = sensitivity
        self._known = _Known({}, {})
        self.file = Reloading([path], self._load)

    def _load(self) -> _Known:
        text = read_text(self._path)
        try:
            file = parse_tokens(text, self._path)
            self._known = _Known(
                {it.sha256: (it.caller("token", self._sensitivity), it.expires) for it in file.tokens},
                {it.name: it.caller("certificate", self._sensitivity) for it in file.certificates},
            )
        except ConfigError:
            self._drop_removed(text)
            raise
        return self._known

    def _drop_removed(self, text: str) -> None:
        """A mistake elsewhere in the file must not undo a revocation."""
        text = _COMMENT_LINE.sub("", text)
        for sha256 in self._known.tokens.keys() - set(re.findall(_SHA256, text.lower())):
            del self._known.tokens[sha256]
        for name in list(self._known.certificates):
            if not re.search(f"[\"']{re.escape(name)}[\"']", text):
                del self._known.certificates[name]

    def of_token(self, token: str) -> Caller | None:
        caller, expires = self.file.current().tokens.get(token_hash(token), (None, None))
        if caller and expires and expires.timestamp() <= time.time():
            raise UnauthenticatedError(f"the token {caller.name} expired at {expires.isoformat()}")
        return caller

    def of_certificate(self, names: tuple[str, ...]) -> Caller | None:
        known = self.file.current().certificates
        return next((known[name] for name in names if name in known), None)
