"""Finds the server and connects to it, failing quickly if it is not there."""

import json
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import grpc

from lineage_mesh.client import DEFAULT_SERVER, Credentials, Endpoint, LineageClient
from lineage_mesh.model.errors import ConfigError, InvalidInputError, UnavailableError
from mesh_cli.connection_flags import connection_flags
from mesh_cli.failures import exit_on_error
from mesh_cli.options import Format

_HEALTH_CHECK = "/grpc.health.v1.Health/Check"
_CONNECT_MILLISECONDS = 3000
_PROBE_SECONDS = 30
_ANSWER_SECONDS = 600


@contextmanager
def connect(server: str | None, config: Path | None, output: Format) -> Iterator[LineageClient]:
    """A client whose errors end the command with a message and exit status 2."""
    with exit_on_error(output):
        address, credentials = server_address(server, config), client_credentials(config)
        try:
            _require_server(address, Endpoint(address, credentials))
            with LineageClient(address, timeout=_ANSWER_SECONDS, credentials=credentials) as client:
                yield client
        except UnicodeEncodeError as error:
            raise InvalidInputError(f"{error.object[:80]!a} is not valid UTF-8") from None


def server_address(server: str | None, config: Path | None) -> str:
    address = server or (_configured_server(config) if config else None) or DEFAULT_SERVER
    if address.startswith(("http://", "https://")):
        raise ConfigError(f"expected a gRPC address as HOST:PORT, not the URL {address}", field="server")
    return address


def client_credentials(config: Path | None) -> Credentials:
    """Flags win over the environment, which wins over the file's [client] table."""
    table = _document(config).get("client", {}) if config else {}
    if not isinstance(table, dict):
        raise ConfigError(f"must be a table, written [client], in {config}", field="client")
    for key, value in table.items():
        if key not in Credentials.__dataclass_fields__ or not isinstance(value, str):
            problem = "must be text" if key in Credentials.__dataclass_fields__ else "is not a setting"
            raise ConfigError(f"{problem}, in {config}", field=f"client.{key}")
        if config and key.endswith("_file"):
            table[key] = Path(config).parent / Path(value).expanduser()
    return replace(Credentials.from_environment(table), **(connection_flags.get() or {}))


def _document(config: Path) -> dict[str, Any]:
    try:
        data = Path(config).read_bytes()
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot read {config}: {error}", field="config") from None


def _configured_server(config: Path) -> str | None:
    server = _document(config).get("server")
    if not isinstance(server, str | None):
        raise ConfigError(f'must be "HOST:PORT" in {config}', field="server")
    return server


def _require_server(address: str, endpoint: Endpoint) -> None:
    """The client retries patiently, which suits a server that restarts but not a mistyped address."""
    # Despite its name, this option is the time allowed for connecting.
    options = [("grpc.min_reconnect_backoff_ms", _CONNECT_MILLISECONDS)]
    with endpoint.channel(options) as channel:
        check: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(_HEALTH_CHECK)
        try:
            check(b"", timeout=_PROBE_SECONDS)
        except grpc.RpcError as error:
            endpoint.check_tls(error)
            if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                cause = str(error.details()).rpartition(": ")[2]
                raise UnavailableError(
                    f"cannot reach a gRPC server at {address} ({cause}). "
                    "Name a node or an aggregator with --server, or start `lineage-mesh demo`."
                ) from None
