"""Loads PEM files, and says what is wrong with them: gRPC would only fail its handshakes."""

import ssl
from datetime import UTC, datetime
from pathlib import Path

from lineage_mesh.model.errors import ConfigError


def load_authorities(context: ssl.SSLContext, file: Path) -> bytes:
    data = _read(file)
    try:
        context.load_verify_locations(file)
    except ssl.SSLError:
        raise ConfigError(f"{file} holds no certificate in PEM") from None
    return data


def load_identity(context: ssl.SSLContext, cert_file: Path, key_file: Path) -> tuple[bytes, bytes]:
    """Returns the key and the chain of certificates."""
    from cryptography import x509  # slow to import

    key, chain = _read(key_file), _read(cert_file)
    try:
        certificate = x509.load_pem_x509_certificate(chain)
    except ValueError:
        raise ConfigError(f"{cert_file} holds no certificate in PEM") from None
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if end < datetime.now(UTC):
        raise ConfigError(f"the certificate in {cert_file} expired at {end.isoformat()}")
    if datetime.now(UTC) < start:
        raise ConfigError(f"the certificate in {cert_file} is not valid until {start.isoformat()}")
    try:
        context.load_cert_chain(cert_file, key_file, password="")
    except OSError as error:
        if "MISMATCH" in str(error) or "NO_CERTIFICATE_ASSIGNED" in str(error):
            raise ConfigError(f"{key_file} is not the key of the certificate in {cert_file}") from None
        raise ConfigError(f"{key_file} holds no usable private key in PEM without a passphrase") from None
    return key, chain


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {file}: {error.strerror}") from None
