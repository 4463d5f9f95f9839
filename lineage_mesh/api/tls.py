"""A server's certificate, for gRPC and HTTP alike. Files that are replaced serve the next connections."""

import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import grpc
from cryptography import x509

from lineage_mesh.api.access.settings import TlsSettings
from lineage_mesh.api.reloading import Reloading
from lineage_mesh.model.answers import Gap
from lineage_mesh.wire.certificates import load_authorities, load_identity

WARNING_DAYS = 14


class _Loaded(NamedTuple):
    http: ssl.SSLContext
    grpc: grpc.ServerCertificateConfiguration
    expires: datetime


class ServerTls:
    def __init__(self, cert_file: Path, settings: TlsSettings) -> None:
        self._cert_file = cert_file
        self._key_file = settings.key_file or cert_file
        self._client_ca_file = settings.client_ca_file
        files = [cert_file, self._key_file, *filter(None, [settings.client_ca_file])]
        self._files = Reloading(files, self._load)

    def http_context(self) -> ssl.SSLContext:
        return self._files.current().http

    def grpc_credentials(self) -> grpc.ServerCredentials:
        serving = self._files.current()

        def newer() -> Any:
            nonlocal serving
            if (current := self._files.current()) is serving:
                return None
            serving = current
            return current.grpc

        return grpc.dynamic_ssl_server_credentials(serving.grpc, newer, self._client_ca_file is not None)

    @property
    def expires(self) -> datetime:
        return self._files.current().expires

    def problems(self) -> list[Gap]:
        expires = self.expires
        found = [Gap("certificate_refused", self._files.refusal)] if self._files.refusal else []
        if (expires - datetime.now(UTC)).days < WARNING_DAYS:
            found.append(
                Gap("certificate_expiring", f"{self._cert_file} is valid until {expires.isoformat()}")
            )
        return found

    def _load(self) -> _Loaded:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        key, chain = load_identity(context, self._cert_file, self._key_file)
        authorities = None
        if self._client_ca_file:
            authorities = load_authorities(context, self._client_ca_file)
            context.verify_mode = ssl.CERT_REQUIRED
        configuration = grpc.ssl_server_certificate_configuration([(key, chain)], authorities)
        return _Loaded(context, configuration, x509.load_pem_x509_certificate(chain).not_valid_after_utc)
