"""Which cluster and space to use, and how to reach them."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

URL_FORM = "nebula://USER:PASSWORD@HOST:PORT[,HOST:PORT]/SPACE"
_URL = re.compile(r"nebula://(?:(?P<login>.*)@)?(?P<hosts>[^/@]+)/(?P<space>[^/@]*)", re.DOTALL)
_HOST = re.compile(r"(?:(?P<name>[\w.-]+)|\[(?P<ipv6>[0-9a-fA-F:.]+)\])(?::(?P<port>[0-9]{1,5}))?")
_SPACE = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,127}")
_DEFAULT_PORT = 9669


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Tls(NamedTuple):
    ca_file: Path
    server_name: str | None = None
    cert_file: Path | None = None
    key_file: Path | None = None


@dataclass(frozen=True)
class Target:
    addresses: tuple[Address, ...]
    space: str
    user: str = "root"
    password: str = field(default="", repr=False)
    tls: Tls | None = None
    partitions: int = 10
    replicas: int = 1
    timeout_seconds: float = 30.0


def parse_url(url: str) -> Target:
    """No error quotes the URL: in a mistyped one, any part may be the password."""
    parts = _URL.fullmatch(url)
    if parts is None:
        raise ValueError(f"expected embedded or {URL_FORM}")
    if not _SPACE.fullmatch(parts["space"]):
        raise ValueError("the space must be a letter followed by letters, digits and underscores")
    user, _, password = (parts["login"] or "").partition(":")
    addresses = tuple(map(_address, parts["hosts"].split(",")))
    return Target(addresses, parts["space"], unquote(user) or Target.user, unquote(password))


def _address(text: str) -> Address:
    parts = _HOST.fullmatch(text.strip())
    if parts is None or not 0 < (port := int(parts["port"] or _DEFAULT_PORT)) < 65536:
        raise ValueError(f"an address is not HOST:PORT; expected {URL_FORM}")
    return Address(parts["name"] or parts["ipv6"], port)
