"""The [tls], [auth], [audit] and [limits] tables."""

import ipaddress
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

from lineage_mesh.model.access import ANY_LEVEL, AccessRole, Grant, Sensitivity
from lineage_mesh.model.names import REGION_PATTERN

# None with a shared secret: whoever can check such a token can also make one.
Algorithm = Literal["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]
Text = Annotated[str, StringConstraints(min_length=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(gt=0)]
_Region = Annotated[str, StringConstraints(pattern=f"^{REGION_PATTERN}$")]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def trusted_url(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or parts.scheme not in (
        "https",
        "http" if is_loopback(parts.hostname) else "https",
    ):
        raise ValueError("must be an https:// URL, or an http:// one on loopback")
    return url


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class TlsSettings(Table):
    cert_file: Path | None = None
    key_file: Path | None = None
    client_ca_file: Path | None = None

    @model_validator(mode="after")
    def _has_certificate(self) -> Self:
        if (self.key_file or self.client_ca_file) and not self.cert_file:
            raise ValueError("key_file and client_ca_file need cert_file")
        return self


class GrantSettings(Table):
    """An empty list is refused, as it could be read as either none or all."""

    role: AccessRole
    regions: Annotated[tuple[_Region, ...], Field(min_length=1)] | None = None
    namespaces: Annotated[tuple[Text, ...], Field(min_length=1)] | None = None
    sensitivity: Word | None = None

    @model_validator(mode="after")
    def _admin_has_whole_servers(self) -> Self:
        if self.role == AccessRole.ADMIN and (self.namespaces or self.sensitivity):
            raise ValueError("an admin acts on whole servers, so only regions can limit that role")
        return self

    def grant(self, sensitivity: Sensitivity) -> Grant:
        """Raises ValueError."""
        level = _level(self.sensitivity or sensitivity.levels[-1], sensitivity.levels)
        is_highest = level == len(sensitivity.levels) - 1
        return Grant(self.role, self.regions, self.namespaces, ANY_LEVEL if is_highest else level)


class SensitivitySettings(Table):
    levels: tuple[Word, ...] = Field(
        default=("public", "internal", "confidential", "restricted"), min_length=1, max_length=100
    )
    unlabelled: Word = "internal"
    keys: tuple[Word, ...] = ("sensitivity", "security_level", "classification")
    implied: dict[Word, Word] = {"pii": "confidential"}

    @property
    def rules(self) -> Sensitivity:
        implied = tuple(
            (key, _level(level, self.levels, f"sensitivity.implied.{key}"))
            for key, level in self.implied.items()
        )
        unlabelled = _level(self.unlabelled, self.levels, "sensitivity.unlabelled")
        return Sensitivity(self.levels, unlabelled, self.keys, implied)


def _level(name: str, levels: tuple[str, ...], setting: str = "the sensitivity") -> int:
    if name not in levels:
        raise ValueError(f"{setting} {name!r} is not one of {', '.join(levels)}")
    return levels.index(name)


class ClaimRule(Table):
    claim: Text
    value: Text
    grants: tuple[GrantSettings, ...]


class IssuerSettings(Table):
    issuer: Text
    audience: Text
    jwks_url: Annotated[str, AfterValidator(trusted_url)] | None = None
    ca_file: Path | None = None
    algorithms: tuple[Algorithm, ...] = Field(default=("RS256", "ES256"), min_length=1)
    name_claim: Text = "sub"
    leeway_seconds: float = Field(default=30, ge=0, le=600)
    refresh_seconds: Positive = 300
    rules: tuple[ClaimRule, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_be_discovered(self) -> Self:
        if self.jwks_url is None:
            try:
                trusted_url(self.issuer)
            except ValueError as error:
                raise ValueError(f"without jwks_url, issuer {error}") from None
        return self


class AuthSettings(Table):
    tokens_file: Path | None = None
    oidc: tuple[IssuerSettings, ...] = ()
    open_metrics: bool = False
    sensitivity: SensitivitySettings = SensitivitySettings()

    @property
    def enabled(self) -> bool:
        return bool(self.tokens_file or self.oidc)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        sensitivity = self.sensitivity.rules
        for grant in (grant for issuer in self.oidc for rule in issuer.rules for grant in rule.grants):
            grant.grant(sensitivity)
        if len({each.issuer for each in self.oidc}) < len(self.oidc):
            raise ValueError("oidc lists an issuer twice")
        return self


class AuditSettings(Table):
    log_file: Path | None = None
    max_mib: Positive = 100
    keep_files: Count = 10


class LimitSettings(Table):
    requests_per_second: Positive | None = None
    burst_seconds: Positive = 2
    queries: Count = 64
    query_wait_seconds: Positive = 30
    watchers: Count = 128
    http_connections: Count = 2048
    grpc_calls: Count = 512
    grpc_uploads: Count = 8
    grpc_streams: Count = 32
    transfer_seconds: Positive = 120
    graphql_depth: Count = 16
    graphql_cost: Count = 100_000

    @property
    def patrol_seconds(self) -> float:
        """How often to look for stalled transfers."""
        return min(1.0, self.transfer_seconds / 4)
