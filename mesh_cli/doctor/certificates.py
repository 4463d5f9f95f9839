"""Certificates, their keys, and the authorities that are trusted."""

import ssl
import stat
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

from lineage_mesh.api.tls import WARNING_DAYS
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.wire.certificates import load_authorities, load_identity
from mesh_cli.doctor.findings import Finding, failed, ok, warning


def expiry(subject: str, end: datetime, fix: str) -> Finding:
    days = (end - datetime.now(UTC)).days
    if days < 0:
        return failed(f"{subject} expired on {end:%Y-%m-%d}", fix)
    message = f"{subject} is valid until {end:%Y-%m-%d}"
    return warning(f"{message}, under {days + 1} days from now", fix) if days < WARNING_DAYS else ok(message)


def check_identity(
    setting: str, cert_file: Path, key_file: Path | None, *, serves: bool
) -> Iterator[Finding]:
    key_file = key_file or cert_file
    try:
        _, data = load_identity(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), cert_file, key_file)
    except ConfigError as error:
        yield failed(
            f"{setting}: {error}", "give a valid certificate and its key, in PEM, with no passphrase"
        )
        return
    chain = x509.load_pem_x509_certificates(data)
    end = min(each.not_valid_after_utc for each in chain)
    yield expiry(
        f"{setting} {cert_file}", end, "renew it; the server takes up the new files without a restart"
    )
    if serves and not any(isinstance(it.value, x509.SubjectAlternativeName) for it in chain[0].extensions):
        yield warning(
            f"{setting} {cert_file} has no subject alternative name, so many clients will refuse it",
            "issue it again with the names that clients dial",
        )
    if key_file.stat().st_mode & stat.S_IROTH:
        yield warning(f"every user can read the key {key_file}", f"chmod o-r {key_file}")


def check_authorities(setting: str, file: Path) -> Iterator[Finding]:
    """A bundle may keep an old authority beside its successor, so the last to expire counts."""
    try:
        data = load_authorities(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), file)
    except ConfigError as error:
        yield failed(f"{setting}: {error}", "give the authority's certificate in PEM")
        return
    end = max(each.not_valid_after_utc for each in x509.load_pem_x509_certificates(data))
    yield expiry(f"{setting} {file}", end, "add the authority's new certificate to the file")
