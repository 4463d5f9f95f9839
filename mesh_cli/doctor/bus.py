"""NATS: its address, TLS, the login, JetStream and the regions. No message goes to the mesh's subjects."""

import asyncio
import contextlib
import json
import socket
import ssl
from collections.abc import AsyncIterator, Collection, Iterator
from typing import Any, NamedTuple, get_args
from urllib.parse import urlsplit

import nats.errors
from cryptography import x509
from nats.aio.client import Client
from nats.aio.msg import Msg

from lineage_mesh.api.buses import connection_options
from lineage_mesh.api.settings import ServerSettings
from lineage_mesh.bus.jetstream import STREAM_PREFIX
from lineage_mesh.bus.protocol import Topic
from lineage_mesh.model.facts import FRAGMENT_BYTES
from mesh_cli.doctor.certificates import expiry
from mesh_cli.doctor.findings import Finding, Verdict, failed, ok, warning

_PORT = 4222
_HEARTBEAT_SECONDS = 2.5
_LEAST_PAYLOAD = FRAGMENT_BYTES + 4096
_NO_JETSTREAM = (10039, 10076)  # for the account, or at all
_ONE_ATTEMPT: dict[str, Any] = {
    "allow_reconnect": False,
    "max_reconnect_attempts": 1,
    "reconnect_time_wait": 0,
}
_PERMISSIONS = "give the user the permissions of `node` in deploy/nats/region.conf"


class Bus(NamedTuple):
    """One URL of the setting."""

    url: str
    settings: ServerSettings
    region: str  # empty for an aggregator
    expected: Collection[str]
    seconds: float

    @property
    def host_and_port(self) -> tuple[str, int]:
        parts = urlsplit("//" + self.url.rpartition("://")[2].rpartition("@")[2])
        return parts.hostname or "", parts.port or _PORT

    def __str__(self) -> str:
        return f"NATS at {self.url.rpartition('://')[2].rpartition('@')[2]}"


def check_bus(bus: Bus) -> Iterator[Finding]:
    options, info = connection_options(bus.settings.bus), dict[str, Any]()
    greeting = list(_greet(bus, options, info))
    yield from greeting
    if all(each.verdict != Verdict.FAILED for each in greeting):

        async def gather() -> list[Finding]:
            return [each async for each in _log_in(bus, options, info)]

        yield from asyncio.run(gather())


def _greet(bus: Bus, options: dict[str, Any], info: dict[str, Any]) -> Iterator[Finding]:
    """On a socket of its own, as the library's errors do not tell these causes apart. Fills `info`."""
    try:
        link = socket.create_connection(bus.host_and_port, bus.seconds)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        yield failed(f"cannot reach {bus}: {cause}", "start nats-server, or correct `nats` or the firewall")
        return
    with link:
        with contextlib.suppress(OSError, ValueError, TypeError), link.makefile("rb") as lines:
            info.update(json.loads(lines.readline(1 << 20).removeprefix(b"INFO")))
        if "max_payload" not in info:
            yield failed(
                f"what answers as {bus} is not a NATS server", f"use its client port, usually {_PORT}"
            )
            return
        if info["max_payload"] < _LEAST_PAYLOAD:
            yield failed(
                f"{bus} takes only {info['max_payload']:,} bytes at once", "raise its max_payload to 1MB"
            )
        wants_tls = options["tls"] or bus.url.startswith("tls://")
        if info.get("tls_required") or (wants_tls and info.get("tls_available")):
            yield _shake_hands(bus, link, options, bool(info.get("tls_verify")))
        elif wants_tls:
            yield failed(
                f"{bus} does not offer TLS", "give that server a certificate, or turn TLS off in [bus]"
            )


def _shake_hands(bus: Bus, link: socket.socket, options: dict[str, Any], is_mutual: bool) -> Finding:
    own_fix = "set bus.tls_cert_file and bus.tls_key_file to a certificate of the authority that it trusts"
    context = options["tls"] or ssl.create_default_context()
    try:
        with context.wrap_socket(
            link, server_hostname=options["tls_hostname"] or bus.host_and_port[0]
        ) as tls:
            end = x509.load_der_x509_certificate(tls.getpeercert(True) or b"").not_valid_after_utc
            # TLS 1.3 tells of a refused client only after the handshake.
            with contextlib.suppress(TimeoutError):
                tls.settimeout(0.5 if is_mutual else 0.01)
                tls.recv(1)
    except ssl.SSLCertVerificationError as error:
        cause = error.verify_message
        fix = "set bus.tls_ca_file to the authority that signed it"
        if "mismatch" in cause:
            fix = "dial a name that it holds, or set bus.tls_server_name to one"
        elif "expired" in cause:
            fix = "renew that server's certificate"
        return failed(f"the certificate of {bus} is not trusted: {cause}", fix)
    except OSError as error:
        return failed(f"{bus} refuses the TLS connection: {getattr(error, 'reason', error)}", own_fix)
    return expiry(f"the certificate of {bus}", end, "renew that server's certificate")


async def _log_in(bus: Bus, options: dict[str, Any], info: dict[str, Any]) -> AsyncIterator[Finding]:
    client, refusals = Client(), list[str]()

    async def note(error: Exception) -> None:
        refusals.append(str(error).removeprefix("nats: "))

    try:
        try:
            await client.connect(
                bus.url, name="lineage-mesh doctor", error_cb=note, **_ONE_ATTEMPT, **options
            )
        except (nats.errors.Error, OSError, TimeoutError) as error:
            yield failed(
                f"{bus} refuses the login: {(refusals or [str(error)])[0] or 'it does not answer'}",
                "set bus.user and bus.password_file, or another of the credentials in [bus]",
            )
            return
        yield ok(f"{bus}, version {info.get('version')}, accepts the login")
        async for finding in _as_node(bus, client, info) if bus.region else _as_aggregator(bus, client):
            if not refusals:
                yield finding
        for refusal in refusals:
            yield failed(f"{bus}: {refusal}", _PERMISSIONS if bus.region else "allow the user that subject")
    finally:
        with contextlib.suppress(Exception):  # a refused client is half open
            await asyncio.wait_for(client.close(), 1)


async def _jetstream_answers(client: Client, subject: str, seconds: float) -> bool:
    try:
        reply = json.loads((await client.request(subject, b"", seconds)).data)
    except (nats.errors.NoRespondersError, TimeoutError):
        return False
    return reply.get("error", {}).get("err_code") not in _NO_JETSTREAM


async def _as_node(bus: Bus, client: Client, info: dict[str, Any]) -> AsyncIterator[Finding]:
    for topic in get_args(Topic):
        await (await client.subscribe(f"lineage.{bus.region}.{topic}")).unsubscribe()
    # All that a node's user may ask of JetStream. With no settings the request is invalid, and makes nothing.
    if await _jetstream_answers(
        client, f"$JS.API.STREAM.CREATE.{STREAM_PREFIX}{bus.region}", bus.seconds / 2
    ):
        yield ok(f"{bus} has JetStream for this user")
    else:
        yield failed(
            f"{bus} has no JetStream for this user", "start it with -js, and enable it for the account"
        )
    if (domain := info.get("domain") or bus.region) != bus.region:
        yield warning(
            f"{bus} has the JetStream domain {domain}, where an aggregator on a hub will not look",
            f"use the server of region {bus.region}, or give this one that domain",
        )


async def _as_aggregator(bus: Bus, client: Client) -> AsyncIterator[Finding]:
    heard: set[str] = set()

    async def hear(message: Msg) -> None:
        heard.add(message.subject.split(".")[1])

    async def has_stream(region: str) -> bool:
        question = f"API.CONSUMER.NAMES.{STREAM_PREFIX}{region}"
        subjects = (f"$JS.{question}", f"$JS.{region}.{question}")
        return any(
            await asyncio.gather(*(_jetstream_answers(client, it, bus.seconds / 4) for it in subjects))
        )

    await client.subscribe("lineage.*.heartbeat", cb=hear)
    await asyncio.sleep(min(_HEARTBEAT_SECONDS, bus.seconds / 2))
    regions, fix = (
        sorted(heard),
        "run `lineage-mesh doctor` in the region, and check its leaf link to this server",
    )
    for region in sorted(set(bus.expected) - heard):
        yield warning(f"no heartbeat of the expected region {region} reaches {bus}", fix)
    if not regions and not bus.expected:
        yield warning(f"no region's heartbeat reaches {bus}", fix)
    for region, is_reached in zip(regions, await asyncio.gather(*map(has_stream, regions)), strict=True):
        if is_reached:
            yield ok(f"region {region} is heard, and its JetStream answers")
        else:
            yield failed(
                f"region {region} is heard, and its JetStream does not answer",
                f"turn JetStream on; a leaf needs the domain {region}, and hub.conf's imports",
            )
