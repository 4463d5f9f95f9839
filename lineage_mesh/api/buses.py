"""Opens the bus that the settings name."""

import contextlib
import re
import ssl
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Any

from nats.aio.client import RawCredentials

from lineage_mesh.api.bus_settings import BusSettings
from lineage_mesh.api.settings import ServerSettings, read_text
from lineage_mesh.bus.jetstream import NatsBus
from lineage_mesh.bus.protocol import Bus
from lineage_mesh.model.errors import ConfigError

_CREDS_PART = r"-+BEGIN {0}-+\s+(\S+)\s+-+END"


@contextlib.asynccontextmanager
async def opened_bus(settings: ServerSettings, name: str, given: Bus | None) -> AsyncIterator[Bus | None]:
    bus = given
    if bus is None and settings.nats:
        options = partial(connection_options, settings.bus)
        options()  # a wrong file stops the start
        bus = NatsBus(settings.nats, name, options)
    if bus is None:
        yield None
        return
    await bus.start()
    try:
        yield bus
    finally:
        await bus.close()


def connection_options(bus: BusSettings) -> dict[str, Any]:
    """For nats-py. Made for each connection, so that renewed secrets and certificates need no restart."""
    options: dict[str, Any] = {"user": bus.user, "tls": _tls(bus), "tls_hostname": bus.tls_server_name}
    for name, secret, path in (
        ("password", bus.password, bus.password_file),
        ("token", bus.token, bus.token_file),
    ):
        if secret is not None:
            options[name] = secret.get_secret_value()
        elif path is not None:
            options[name] = _read(f"{name}_file", path)
    if bus.nkey_seed_file:
        options["nkeys_seed_str"] = _seed("nkey_seed_file", _read("nkey_seed_file", bus.nkey_seed_file))
    if bus.creds_file:
        options["user_credentials"] = _credentials(_read("creds_file", bus.creds_file))
    return options


def _read(setting: str, path: Path) -> str:
    try:
        secret = read_text(path).rstrip("\r\n")
    except ConfigError as error:
        raise ConfigError(str(error), field=f"bus.{setting}") from None
    if not secret:
        raise ConfigError(f"{path} is empty", field=f"bus.{setting}")
    return secret


def _seed(setting: str, text: str) -> str:
    try:
        import nkeys
    except ImportError:
        raise ConfigError("needs the extra `nkeys` to be installed", field=f"bus.{setting}") from None
    try:
        is_of_user = nkeys.from_seed(bytearray(text.strip().encode())).public_key.startswith(b"U")
    except (nkeys.NkeysError, ValueError, IndexError):
        is_of_user = False
    if not is_of_user:
        raise ConfigError("it holds no user's seed, which starts with SU", field=f"bus.{setting}")
    return text.strip()


def _credentials(text: str) -> RawCredentials:
    """Written out afresh, as nats-py misreads other line endings and never returns if the JWT is missing."""
    parts = {}
    for title in ("NATS USER JWT", "USER NKEY SEED"):
        if not (found := re.search(_CREDS_PART.format(title), text)):
            raise ConfigError(f"it has no {title}", field="bus.creds_file")
        parts[title] = found[1]
    _seed("creds_file", parts["USER NKEY SEED"])
    return RawCredentials("".join(f"BEGIN {title}\n{value}\nEND\n" for title, value in parts.items()))


def _tls(bus: BusSettings) -> ssl.SSLContext | None:
    if not (bus.tls or bus.tls_ca_file or bus.tls_server_name or bus.tls_cert_file):
        return None
    try:
        context = ssl.create_default_context(cafile=bus.tls_ca_file)
        if bus.tls_cert_file:
            context.load_cert_chain(bus.tls_cert_file, bus.tls_key_file, password="")
    except OSError as error:
        files = ", ".join(
            str(file) for file in (bus.tls_ca_file, bus.tls_cert_file, bus.tls_key_file) if file
        )
        raise ConfigError(f"cannot load the TLS files {files}: {error.strerror}", field="bus") from None
    return context
