"""Reads a server's settings as the server would, and chooses the checks that they call for."""

import dataclasses
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from catalog_resolver.file import CatalogFile, read_catalog
from catalog_resolver.watched import read_bytes
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api.settings import ServerSettings, load_settings, read_text, split_address
from lineage_mesh.api.stores import nebula_target
from lineage_mesh.model.errors import ConfigError, InvalidInputError
from lineage_mesh.model.facts import ExpectedRegions
from lineage_mesh.store.journal import AGGREGATOR
from mesh_cli.doctor import access, certificates, folder, sources
from mesh_cli.doctor.bus import Bus, check_bus
from mesh_cli.doctor.findings import Check, Finding, Result, failed, ok, run_checks, skipped
from mesh_cli.doctor.masking import secrets_in, without
from regional_node.settings import NodeSettings

_KINDS: dict[str, type[ServerSettings]] = {"node": NodeSettings, "aggregator": AggregatorSettings}
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}
_TELLING = {"region", "data_dir", "nats", "catalog", "store", "grpc", "http", "tls", "auth", "kafka"}
_READABLE = "make the file readable, in PEM"


def guess_roles(config: Path | None, flags: dict[str, Any], environment: set[str]) -> list[str]:
    """Those whose settings are given. `environment` has the variables' names, less their prefix."""
    document: dict[str, Any] = {}
    try:
        document = tomllib.loads(read_text(config)) if config else {}
    except (ConfigError, ValueError):
        return ["node"]  # whose check will say what is wrong
    given = {*document, *environment, *(name for name, value in flags.items() if value)} - {
        "server",
        "client",
    }
    if "region" not in flags and (sections := [role for role in _KINDS if role in document]):
        return sections
    # A key that no client reads is a server's, be it misspelt.
    if not (given & _TELLING or given & document.keys()):
        return []
    head = folder.journal_head(Path(flags["data_dir"])) if flags.get("data_dir") else None
    return ["node" if given & {"region", "kafka"} or (head and head.region) else "aggregator"]


class Examination:
    def __init__(self, role: str, config: Path | None, flags: dict[str, Any], seconds: float) -> None:
        self._role = role
        self._seconds = seconds
        self._found: list[Result] = []
        self._settings = self._load(config, flags)
        self._region: str = getattr(self._settings, "region", AGGREGATOR)
        self._catalog = self._read_catalog(self._settings.catalog if self._settings else None)
        self.is_running = bool(self._settings and folder.is_in_use(self._settings.data_dir))
        self.scope = f"region:{self._region}" if self._region else "global"

    @property
    def address(self) -> str | None:
        """Where it answers, if it runs and its port is fixed."""
        if self._settings is None or not self.is_running:
            return None
        host, port = split_address(self._settings.grpc)
        address = f"{_EVERY_ADDRESS[host]}:{port}" if host in _EVERY_ADDRESS else self._settings.grpc
        return address if port else None

    def run(self, further: list[Check]) -> list[Result]:
        checks = list(self._checks(self._settings)) if self._settings else []
        # A check that waits for several things in turn gets the time to say which it was.
        results = [*self._found, *run_checks([*checks, *further], 2 * self._seconds + 2)]
        secrets = {*secrets_in(self._settings), *secrets_in(self._catalog.catalogs)}
        return [replace(each, message=without(secrets, each.message)) for each in results]

    def _note(self, area: str, finding: Finding) -> None:
        self._found.append(Result(area, *finding))

    def _load(self, config: Path | None, flags: dict[str, Any]) -> ServerSettings | None:
        load = partial(load_settings, _KINDS[self._role], config, **flags)
        try:
            settings = load()
        except ConfigError as error:
            self._note("configuration", failed(error, "correct it; docs/configuration.md lists the settings"))
            with suppress(ConfigError):  # a server that is only too open can still be checked
                return load(allow_unauthenticated=True)
            self._note("configuration", skipped("the other checks need valid settings"))
            return None
        of_region = f" of region {settings.region}" if isinstance(settings, NodeSettings) else ""
        self._note("configuration", ok(f"the settings of the {self._role}{of_region} are valid"))
        return settings

    def _read_catalog(self, path: Path | None) -> CatalogFile:
        file = CatalogFile({}, {})
        try:
            if path:
                file = read_catalog(read_bytes(path), path, self._region)
                self._note("catalogs", ok(f"{path} is valid"))
        except InvalidInputError as error:
            self._note("catalogs", failed(error, "correct the catalog file; docs/identity.md gives its form"))
        return file

    def _checks(self, settings: ServerSettings) -> Iterator[Check]:
        yield from self._access(settings)
        yield from self._bus(settings)
        yield from self._store(settings)
        for name, catalog in self._catalog.catalogs.items():
            run = partial(sources.check_catalog, catalog, self._seconds)
            fix = "start it, or correct its address and credentials in the catalog file"
            yield Check("catalogs", f"catalog {name}", run, fix)
        if isinstance(settings, NodeSettings) and settings.kafka.topics:
            yield Check(
                "kafka", "Kafka", partial(sources.check_kafka, settings, self._seconds), "correct [kafka]"
            )
        yield from self._certificates(settings)

    def _access(self, settings: ServerSettings) -> Iterator[Check]:
        check = partial(Check, "configuration")
        listeners = partial(access.check_listeners, settings, is_running=self.is_running)
        yield check("the addresses to listen on", listeners, "correct grpc and http")
        if tokens := settings.auth.tokens_file:
            run = partial(access.check_tokens, tokens, settings.auth)
            yield check("auth.tokens_file", run, "correct the file, or make one: lineage-mesh token create")
        for issuer in settings.auth.oidc:
            yield check(issuer.issuer, partial(access.check_issuer, issuer), "correct [[auth.oidc]]")
        if log := settings.audit.log_file:
            yield check("audit.log_file", partial(access.check_audit_log, log), "choose another file")

    def _bus(self, settings: ServerSettings) -> Iterator[Check]:
        if not settings.nats:
            if self._region and not settings.watch.questions:
                self._note(
                    "nats", skipped("no NATS is set, so this node stands alone", "to join a mesh, set `nats`")
                )
            else:
                needy = "publishing changes" if self._region else "an aggregator"
                self._note("nats", failed(f"{needy} needs NATS", "set `nats`"))
            return
        statements = self._catalog.statements.values()
        expected = {region for it in statements if isinstance(it, ExpectedRegions) for region in it.regions}
        for url in settings.nats.split(","):
            bus = Bus(url.strip(), settings, self._region, expected, self._seconds)
            yield Check("nats", str(bus), partial(check_bus, bus), "correct `nats` and the files in [bus]")

    def _store(self, settings: ServerSettings) -> Iterator[Check]:
        check = partial(Check, "store")
        run = partial(folder.check_folder, settings.data_dir, self._region, self._seconds)
        yield check(str(settings.data_dir), run, "check the disk, and the folder's owner")
        fix = "correct [retention], or put the archive's files back"
        yield check("the archive", partial(folder.check_archive, settings), fix)
        if settings.store != "embedded":
            yield check("NebulaGraph", partial(self._nebula, settings), "start it, or correct [nebula]")

    def _nebula(self, settings: ServerSettings) -> Iterator[Finding]:
        # nebula3 is slow to import.
        from lineage_mesh.store.nebula.sessions import Sessions
        from mesh_cli.doctor.nebula import check_nebula

        head = folder.journal_head(settings.data_dir)
        target = dataclasses.replace(nebula_target(settings), timeout_seconds=self._seconds)
        return check_nebula(Sessions(target), head.id if head else "")

    def _certificates(self, settings: ServerSettings) -> Iterator[Check]:
        tls, bus, nebula = settings.tls, settings.bus, settings.nebula
        identities = {
            "tls.cert_file": (tls.cert_file, tls.key_file),
            "bus.tls_cert_file": (bus.tls_cert_file, bus.tls_key_file),
            "nebula.tls_cert_file": (nebula.tls_cert_file, nebula.tls_key_file),
        }
        authorities = {
            "tls.client_ca_file": tls.client_ca_file,
            "bus.tls_ca_file": bus.tls_ca_file,
            "nebula.tls_ca_file": nebula.tls_ca_file,
            **{f"{each.issuer}'s ca_file": each.ca_file for each in settings.auth.oidc},
            **{
                f"catalog {name}'s tls_ca_file": getattr(each, "tls_ca_file", None)
                for name, each in self._catalog.catalogs.items()
            },
        }
        if not any((*authorities.values(), *(cert for cert, _ in identities.values()))):
            self._note("certificates", skipped("the settings name no certificate"))
        for name, (cert, key) in identities.items():
            if cert:
                run = partial(certificates.check_identity, name, cert, key, serves=name == "tls.cert_file")
                yield Check("certificates", name, run, _READABLE)
        for name, file in authorities.items():
            if file:
                yield Check(
                    "certificates", name, partial(certificates.check_authorities, name, file), _READABLE
                )
