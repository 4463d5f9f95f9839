"""How a client proves who it is, and whom it trusts."""

import os
import re
import socket
import ssl
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

import grpc

from lineage_mesh.model.errors import ConfigError
from lineage_mesh.wire.certificates import load_authorities, load_identity

TLS_SCHEME = "tls://"
_PROBE_SECONDS = 2
_HTTP2_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """A token that is a function, or in a file, is taken anew for each call, so it may be renewed.

    Any of the other fields turns TLS on, as does a server written tls://HOST:PORT. Without `ca_file`, the
    system's authorities are trusted. `cert_file` and `key_file` are for mutual TLS.
    """

    token: str | Callable[[], str] | None = field(default=None, repr=False)
    token_file: str | Path | None = None
    ca_file: str | Path | None = None
    cert_file: str | Path | None = None
    key_file: str | Path | None = None
    server_name: str | None = None  # the name in the server's certificate, if it is not the host

    @classmethod
    def from_environment(cls, defaults: Mapping[str, Any] | None = None) -> Self:
        """Each field's variable is LINEAGE_MESH_ and its name in capitals."""
        given = {
            it.name: value for it in fields(cls) if (value := os.getenv(f"LINEAGE_MESH_{it.name.upper()}"))
        }
        no_token = dict.fromkeys(("token", "token_file") if given.keys() & {"token", "token_file"} else ())
        return cls(**{**(defaults or {}), **no_token, **given})

    def bearer(self) -> str:
        token = self.token() if callable(self.token) else self.token or ""
        if self.token_file and not self.token:
            try:
                token = Path(self.token_file).read_text("utf-8-sig", "replace")
            except OSError as error:
                if str(self.token_file).startswith(("lmt_", "eyJ")):  # so the message must not repeat it
                    raise ConfigError("is a token, not a file that holds one", field="token_file") from None
                raise ConfigError(f"cannot read {self.token_file}: {error.strerror}") from None
        if not re.fullmatch("[!-~]+", token := token.strip()):
            raise ConfigError("must be one word of printable ASCII", field="token")
        return f"Bearer {token}"


class Endpoint:
    """A server, and the way to it."""

    def __init__(self, server: str, credentials: Credentials) -> None:
        self._address = server.removeprefix(TLS_SCHEME)
        self._given = given = credentials
        self._uses_tls = server != self._address or any((given.ca_file, given.cert_file, given.server_name))
        if given.key_file and not given.cert_file:
            raise ConfigError("needs cert_file", field="key_file")

    def channel(self, options: Sequence[tuple[str, object]]) -> grpc.Channel:
        given = self._given
        if self._uses_tls:
            renamed = [("grpc.ssl_target_name_override", given.server_name)] if given.server_name else []
            channel = grpc.secure_channel(self._address, self._tls()[1], [*options, *renamed])
        else:
            channel = grpc.insecure_channel(self._address, options)
        return grpc.intercept_channel(channel, _Bearer(given)) if given.token or given.token_file else channel

    def check_tls(self, error: grpc.RpcError) -> None:
        """Raises ConfigError if TLS is why a call failed. gRPC would say little more than "socket closed"."""
        details = str(error.details())
        host, _, port = self._address.rpartition(":")
        if error.code() != grpc.StatusCode.UNAVAILABLE or "failed to connect" not in details:
            return
        if not port.isdecimal() or re.search("refused|timed? ?out|unreachable", details, re.I):
            return
        try:
            with socket.create_connection(
                (host := host.strip("[]"), int(port)), _PROBE_SECONDS
            ) as connection:
                trouble = self._tls_trouble(connection, host) if self._uses_tls else _if_tls(connection)
        except OSError:
            return
        if trouble:
            raise ConfigError(f"{self._address} {trouble}")

    def _tls(self) -> tuple[ssl.SSLContext, grpc.ChannelCredentials]:
        given, context = self._given, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_alpn_protocols(["h2"])
        ca_file = given.ca_file or ssl.get_default_verify_paths().cafile
        authorities = load_authorities(context, Path(ca_file)) if ca_file else None
        key = chain = None
        if given.cert_file:
            key, chain = load_identity(
                context, Path(given.cert_file), Path(given.key_file or given.cert_file)
            )
        return context, grpc.ssl_channel_credentials(authorities, key, chain)

    def _tls_trouble(self, connection: socket.socket, host: str) -> str | None:
        given = self._given
        try:
            secured = self._tls()[0].wrap_socket(connection, server_hostname=given.server_name or host)
        except ssl.SSLCertVerificationError as error:
            trusted = given.ca_file or "the system's authorities"
            return (
                f"has a certificate that is refused: {error.verify_message.rstrip('.')} (trusting {trusted})"
            )
        except (ssl.SSLError, ConnectionResetError) as error:
            if "WRONG_VERSION_NUMBER" in str(error) or "RECORD_LAYER" in str(error):
                return "does not speak TLS; leave out tls:// and the CA and certificate files"
            return f"ended the TLS handshake, and may not speak TLS: {error}"
        # In TLS 1.3 a server judges the client's certificate only after the handshake.
        with secured:
            try:
                secured.sendall(_HTTP2_PREFACE)
                if secured.recv(1):
                    return None
            except (ssl.SSLError, ConnectionError):
                pass
        if given.cert_file:
            return f"refused the client certificate in {given.cert_file}; it may trust another authority"
        return "wants a client certificate; give a certificate file and its key"


def _if_tls(connection: socket.socket) -> str:
    """Raises OSError unless the server answers a handshake. Nothing is sent, so any certificate does."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    context.wrap_socket(connection).close()
    return "speaks TLS; give a CA file, or write the server as tls://HOST:PORT"


class _Details(NamedTuple):
    method: str
    timeout: float | None
    metadata: Any
    credentials: Any
    wait_for_ready: bool | None
    compression: Any


class _Bearer(
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    """gRPC's own call credentials need TLS, which loopback and a proxy beside the client do without."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials

    def _intercept(self, continuation: Any, client_call_details: Any, request: Any) -> Any:
        details = _Details(*(getattr(client_call_details, name) for name in _Details._fields))
        metadata = (*(details.metadata or ()), ("authorization", self._credentials.bearer()))
        return continuation(details._replace(metadata=metadata), request)

    intercept_unary_unary = intercept_unary_stream = _intercept
    intercept_stream_unary = intercept_stream_stream = _intercept  # type: ignore[assignment]
