"""Settings that node and aggregator share. Flags override the environment, which overrides the TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from lineage_mesh.api.access.settings import (
    AuditSettings,
    AuthSettings,
    LimitSettings,
    TlsSettings,
    is_loopback,
)
from lineage_mesh.api.bus_settings import BusSettings
from lineage_mesh.api.retention_settings import RetentionSettings
from lineage_mesh.api.watching.settings import WatchSettings
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.model.names import REGION_PATTERN, REGION_RULE, NamingRules
from lineage_mesh.store.nebula.target import Target, parse_url

S = TypeVar("S", bound="ServerSettings")
_SECTIONS = ("node", "aggregator")
_CLIENT_KEYS = ("server", "client")
# Variables that a flag's name suggests. To ignore one would leave a server open without a word.
_MISTAKEN_VARIABLES = {
    "TOKENS_FILE": "AUTH__TOKENS_FILE",
    "TLS_CERT": "TLS__CERT_FILE",
    "TLS_KEY": "TLS__KEY_FILE",
    "TLS_CLIENT_CA": "TLS__CLIENT_CA_FILE",
    "AUDIT_LOG": "AUDIT__LOG_FILE",
    **{
        f"{table}_{name}".upper(): f"{table}__{name}".upper()
        for table, kind in (("AUTH", AuthSettings), ("TLS", TlsSettings), ("AUDIT", AuditSettings))
        for name in kind.model_fields
    },
}


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError(f"{address!r} is not HOST:PORT")
    return host.strip("[]"), int(port)


def _address(address: str) -> str:
    split_address(address)
    return address


def _pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return pattern


def _template(template: tuple[str, str]) -> tuple[str, str]:
    try:
        re.sub(_pattern(template[0]), template[1], "")
    except (re.error, IndexError) as error:
        raise ValueError(f"{template[1]!r} is not a replacement for {template[0]!r}: {error}") from None
    return template


def _nats_urls(urls: str) -> str:
    if not all(
        re.fullmatch(r"((nats|tls)://)?([^/@]*@)?[\w.\[\]:-]+/?", url.strip()) for url in urls.split(",")
    ):
        raise ValueError("expected nats://HOST:PORT, or several with commas between")
    return urls


def _region(region: str) -> str:
    if not re.fullmatch(REGION_PATTERN, region):
        raise ValueError(f"{region!r} {REGION_RULE}")
    return region


def _store(store: str) -> str:
    if store != "embedded":
        parse_url(store)
    return store


def _odd(number: int) -> int:
    if number % 2 == 0:
        raise ValueError("must be odd, so that the replicas have a majority")
    return number


Address = Annotated[str, AfterValidator(_address)]
Region = Annotated[str, AfterValidator(_region)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Template = Annotated[tuple[str, str], AfterValidator(_template)]
Seconds = Annotated[float, Field(gt=0)]


class NamingSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    builtin_templates: bool = True
    path_templates: tuple[Template, ...] = ()
    job_templates: tuple[Template, ...] = ()
    exclude_assets: tuple[Pattern, ...] = ()
    exclude_jobs: tuple[Pattern, ...] = ()

    @property
    def rules(self) -> NamingRules:
        return NamingRules(**self.model_dump())


class NebulaSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    password: SecretStr | None = None
    password_file: Path | None = None
    tls: bool = False
    tls_ca_file: Path | None = None
    tls_server_name: str | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    partitions: int = Field(default=Target.partitions, gt=0, le=10_000)
    replicas: Annotated[int, Field(gt=0), AfterValidator(_odd)] = Target.replicas
    timeout_seconds: Seconds = Target.timeout_seconds

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.tls_key_file and not self.tls_cert_file:
            raise ValueError("tls_key_file needs tls_cert_file")
        return self


class ServerSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LINEAGE_MESH_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )
    section: ClassVar[str]

    data_dir: Path
    grpc: Address = "127.0.0.1:50051"
    http: Address = "127.0.0.1:5000"
    nats: Annotated[str, AfterValidator(_nats_urls)] | None = Field(default=None, repr=False)
    bus: BusSettings = BusSettings()
    retention: RetentionSettings = RetentionSettings()
    store: Annotated[str, AfterValidator(_store)] = Field(default="embedded", repr=False)
    nebula: NebulaSettings = NebulaSettings()
    catalog: Path | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    allow_unauthenticated: bool = False
    tls: TlsSettings = TlsSettings()
    auth: AuthSettings = AuthSettings()
    audit: AuditSettings = AuditSettings()
    limits: LimitSettings = LimitSettings()
    naming: NamingSettings = NamingSettings()
    watch: WatchSettings = WatchSettings()

    @property
    def exposed_addresses(self) -> list[str]:
        return [each for each in (self.grpc, self.http) if not is_loopback(split_address(each)[0])]

    @model_validator(mode="after")
    def _stay_on_loopback(self) -> Self:
        authenticates = self.auth.enabled or self.tls.client_ca_file
        if self.exposed_addresses and not (authenticates or self.allow_unauthenticated):
            raise ValueError(
                f"{self.exposed_addresses[0]} is not a loopback address, and anyone who reaches it could "
                "read and write lineage; pass --tokens-file or --tls-client-ca, set up [[auth.oidc]], "
                "or pass --allow-unauthenticated if the network protects it"
            )
        return self


def load_settings(kind: type[S], config: Path | None, **flags: Any) -> S:
    """A flag that is None was not given."""
    for mistaken, meant in _MISTAKEN_VARIABLES.items():
        if os.getenv(f"LINEAGE_MESH_{mistaken}"):
            raise ConfigError(f"LINEAGE_MESH_{mistaken} is not a setting; use LINEAGE_MESH_{meant}")
    try:
        values = _merge(_read_file(config, kind.section) if config else {}, EnvSettingsSource(kind)())
        return kind(**_merge(values, {name: value for name, value in flags.items() if value is not None}))
    except SettingsError as error:
        raise ConfigError(f"{error}; a list or table in the environment is written as JSON") from None
    except ValidationError as error:
        raise ConfigError(explain(error)) from None


def load_auth(config: Path | None) -> AuthSettings:
    """Just that table, as a node would have it."""
    try:
        values = _merge(_read_file(config, "node") if config else {}, EnvSettingsSource(ServerSettings)())
        return AuthSettings.model_validate(values.get("auth", {}))
    except (SettingsError, ValidationError) as error:
        raise ConfigError(
            explain(error) if isinstance(error, ValidationError) else str(error), field="auth"
        ) from None


def explain(error: ValidationError) -> str:
    return "; ".join(_explain(problem, error.title.endswith("Settings")) for problem in error.errors())


def read_text(path: Path) -> str:
    """A file as editors save it. Raises ConfigError."""
    try:
        data = path.read_bytes()
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise ConfigError(f"{path} is not UTF-8 text") from None


def _read_file(path: Path, section: str) -> dict[str, Any]:
    """Top-level keys serve both roles; [node] and [aggregator] serve one."""
    try:
        document = tomllib.loads(read_text(path))
    except ValueError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    own = document.get(section, {})
    if not isinstance(own, dict):
        raise ConfigError(f"{path}: {section} must be a table, written [{section}]")
    for name in _CLIENT_KEYS:
        table = document.get(name)
        for key in table if isinstance(table, dict) else ():
            if key in ("auth", "tls", "audit", "limits", *AuthSettings.model_fields):
                raise ConfigError(f"{path}: {name}.{key} is not a setting; no server reads [{name}]")
    values = _merge(
        {key: value for key, value in document.items() if key not in (*_SECTIONS, *_CLIENT_KEYS)}, own
    )
    _anchor_paths(values, path.parent)
    return values


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    for key, value in values.items():
        if isinstance(value, dict):
            _anchor_paths(value, folder)
        elif isinstance(value, list):
            _anchor_paths({str(index): each for index, each in enumerate(value)}, folder)
        elif isinstance(value, str) and (
            key in ("data_dir", "archive_dir", "catalog") or key.endswith("_file")
        ):
            values[key] = folder / Path(value).expanduser()


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    nested = (key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict))
    return {**base, **over, **{key: _merge(base[key], over[key]) for key in nested}}


def _explain(problem: Any, has_flags: bool) -> str:
    name = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing" and has_flags and len(problem["loc"]) == 1:
        flag = name.replace("_", "-")
        return f"{name} is required: pass --{flag}, set LINEAGE_MESH_{name.upper()}, or use a config file"
    if problem["type"] == "extra_forbidden":
        return f"{name} is not a setting"
    message = str(problem["msg"]).removeprefix("Value error, ")
    return f"{name}: {message}" if name else message
