"""Opens the journal, and the graph store that the settings name."""

import asyncio
import contextlib
import dataclasses
import ssl
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

from lineage_mesh.api.settings import NebulaSettings, ServerSettings
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.store.archive.places import Bucket, Folder, Place
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.nebula.target import Target, Tls, parse_url
from lineage_mesh.store.protocol import GraphStore

if TYPE_CHECKING:
    from lineage_mesh.store.nebula.sessions import Sessions


@contextlib.asynccontextmanager
async def opened_graph(settings: ServerSettings, region: str) -> AsyncIterator[LiveGraph]:
    with contextlib.closing(open_journal(settings, region)) as journal:
        store = open_store(settings, journal)
        opening = asyncio.ensure_future(asyncio.to_thread(LiveGraph, journal, settings.naming.rules, store))
        try:
            graph = await asyncio.shield(opening)
            graph.start()
            yield graph
        finally:
            # A thread cannot be cancelled, and the journal must outlive it.
            await asyncio.to_thread((await opening).close)


def open_journal(settings: ServerSettings, region: str) -> Journal:
    return Journal(settings.data_dir, region, archive_place(settings))


def archive_place(settings: ServerSettings) -> Place | None:
    retention = settings.retention
    if retention.archive_url:
        return Bucket(retention.archive_url, retention.s3_endpoint, retention.s3_region)
    return Folder(retention.archive_dir) if retention.archive_dir else None


def open_store(settings: ServerSettings, journal: Journal) -> GraphStore:
    if settings.store == EmbeddedStore.name:
        return EmbeddedStore()
    # nebula3 is slow to import.
    from lineage_mesh.store.nebula.store import NebulaStore

    return NebulaStore(nebula_sessions(settings), journal)


def nebula_sessions(settings: ServerSettings) -> "Sessions":
    from lineage_mesh.store.nebula.sessions import Sessions

    return Sessions(nebula_target(settings))


def nebula_target(settings: ServerSettings) -> Target:
    target, nebula = parse_url(settings.store), settings.nebula
    return dataclasses.replace(
        target,
        password=target.password or _password(nebula),
        tls=_tls(nebula),
        partitions=nebula.partitions,
        replicas=nebula.replicas,
        timeout_seconds=nebula.timeout_seconds,
    )


def _password(nebula: NebulaSettings) -> str:
    if nebula.password is not None:
        return nebula.password.get_secret_value()
    try:
        return nebula.password_file.read_text("utf-8-sig").rstrip("\r\n") if nebula.password_file else ""
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise ConfigError(f"nebula.password_file: cannot read {nebula.password_file}: {cause}") from None


def _tls(nebula: NebulaSettings) -> Tls | None:
    if not (nebula.tls or nebula.tls_ca_file or nebula.tls_server_name or nebula.tls_cert_file):
        return None
    authorities = nebula.tls_ca_file or ssl.get_default_verify_paths().cafile
    if not authorities:
        raise ConfigError("nebula.tls_ca_file is required: this system has no file of trusted certificates")
    tls = Tls(Path(authorities), nebula.tls_server_name, nebula.tls_cert_file, nebula.tls_key_file)
    try:
        context = ssl.create_default_context(cafile=tls.ca_file)
        if tls.cert_file:
            context.load_cert_chain(tls.cert_file, tls.key_file, password="")
    except OSError as error:
        files = ", ".join(str(file) for file in (tls.ca_file, tls.cert_file, tls.key_file) if file)
        raise ConfigError(f"nebula: cannot load the TLS files {files}: {error.strerror}") from None
    return tls
