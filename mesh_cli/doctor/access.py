"""Who gets in: the listeners, tokens, issuers and the audit log."""

import asyncio
import socket
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from lineage_mesh.api.access.oidc import why_no_keys
from lineage_mesh.api.access.settings import AuthSettings, IssuerSettings
from lineage_mesh.api.access.tokens import Tokens, parse_tokens
from lineage_mesh.api.settings import ServerSettings, read_text, split_address
from lineage_mesh.api.tls import WARNING_DAYS
from mesh_cli.doctor.findings import Finding, failed, ok, warning
from mesh_cli.doctor.folder import why_unwritable
from mesh_cli.output.labels import counted


def check_listeners(settings: ServerSettings, *, is_running: bool) -> Iterator[Finding]:
    if settings.grpc == settings.http and split_address(settings.grpc)[1]:
        yield failed(f"grpc and http are both {settings.grpc}", "give each its own port")
    for name, address in () if is_running else (("grpc", settings.grpc), ("http", settings.http)):
        try:
            family, *_, target = socket.getaddrinfo(*split_address(address), type=socket.SOCK_STREAM)[0]
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(target)
        except OSError as error:
            fix = f"stop what is using it, or choose another address for {name}"
            yield failed(f"{name} cannot listen on {address}: {error.strerror}", fix)
    if exposed := " and ".join(settings.exposed_addresses):
        if not (settings.auth.enabled or settings.tls.client_ca_file):
            fix = "set auth.tokens_file, unless the network protects it"
            yield warning(f"anyone who reaches {exposed} can read and write lineage", fix)
        elif not settings.tls.cert_file:
            yield warning(
                f"tokens travel to {exposed} in plain text", "set tls.cert_file, unless a proxy ends TLS"
            )


def check_tokens(path: Path, auth: AuthSettings) -> Iterator[Finding]:
    Tokens(path, auth.sensitivity.rules)
    file = parse_tokens(read_text(path), path)
    if file.tokens or file.certificates or auth.oidc:
        yield ok(f"{path} has {counted(len(file.tokens), 'token')}")
    else:
        yield warning(f"{path} lets nobody in", "add a token: lineage-mesh token create")
    now = datetime.now(UTC)
    for token in file.tokens:
        if token.expires and token.expires < now + timedelta(days=WARNING_DAYS):
            when = f"{'expired' if token.expires < now else 'expires'} on {token.expires:%Y-%m-%d}"
            yield warning(f"the token {token.name} {when}", "give its holder a new one, and revoke this one")


def check_issuer(issuer: IssuerSettings) -> Iterator[Finding]:
    if cause := asyncio.run(why_no_keys(issuer)):
        fix = "correct its issuer, jwks_url or ca_file in [[auth.oidc]]"
        yield failed(f"the keys of {issuer.issuer} cannot be fetched: {cause}", fix)
    else:
        yield ok(f"the issuer {issuer.issuer} gives its keys")


def check_audit_log(path: Path) -> Iterator[Finding]:
    if cause := why_unwritable(path, is_folder=False):
        yield failed(f"the audit log cannot be written: {cause}", "choose another audit.log_file")
    else:
        yield ok(f"the audit log {path} can be written")
