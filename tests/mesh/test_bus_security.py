"""The bus's credentials and TLS, and the accounts of deploy/nats/, on real servers."""

import asyncio
import base64
import json
import os
from contextlib import asynccontextmanager

import nats
import nkeys
import pytest
from pydantic import ValidationError

from lineage_mesh.api.bus_settings import BusSettings
from lineage_mesh.api.buses import connection_options
from lineage_mesh.bus.jetstream import NatsBus
from lineage_mesh.bus.protocol import BusError
from lineage_mesh.model.errors import ConfigError
from tests.support.faults import metric, on_bus, write, written
from tests.support.leaves import Certificates, Leaves
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def leaves(shared_mesh):
    return Leaves(shared_mesh)


def test_a_regions_credentials_cannot_publish_as_another_nor_answer_for_it(leaves):
    started = [
        leaves.node("eu", wait=False, LINEAGE_MESH_HEARTBEAT_SECONDS="0.2"),
        leaves.node("eu", at="us", name="misplaced", wait=False, LINEAGE_MESH_HEARTBEAT_SECONDS="0.2"),
        leaves.aggregator(wait=False),
    ]
    eu, misplaced, hub = (server.wait_until_ready() for server in started)
    write(misplaced, "from_us")
    eventually(lambda: metric(misplaced, "lineage_outbox_facts") == 0)
    write(eu, "from_eu")
    eventually(lambda: 'region="eu"' in hub.http.get("/metrics").text)
    eventually(lambda: metric(hub, 'lineage_deltas_total{outcome="applied",region="eu"}'))

    async def overhear(connection):
        """With every permission that the region can give itself, and while eu is asked everything."""
        heard = await connection.subscribe(">")
        await connection.flush()
        for subject in ("lineage.eu.node", "$JS.eu.API.CONSUMER.NAMES.LINEAGE_eu"):
            await connection.publish(subject, reply="answers")
        assert (await asyncio.to_thread(hub.client.verify, "eu", deep=True)).ok
        await connection.flush()
        return [await heard.next_msg() for _ in range(heard.pending_msgs)]

    assert misplaced.stop() == 0
    heard = on_bus(leaves.leaves["us"].url, overhear, **leaves.admin("us"), no_echo=True)
    assert [message.subject for message in heard if message.data] == []
    assert (written(hub), len(hub.logged("node_heard"))) == (["from_eu"], 1)
    for process in (*started, leaves.hub, *leaves.leaves.values()):
        assert not any(password in process.log.read_text() for password in leaves.passwords.values())


def test_the_accounts_let_changes_be_published(leaves):
    async def overheard(origin, url, user, password, listener=None):
        files = leaves.certificates
        options = {"user": user, "password": password, "tls": files.context()}
        bus = NatsBus(url, "test", lambda: options)
        await bus.start()
        try:
            async with await nats.connect(url, **listener or options) as connection, asyncio.timeout(60):
                heard = await connection.subscribe(f"lineage.{origin}.changes.*")
                await connection.flush()
                while not bus.connected:
                    await asyncio.sleep(0.01)
                await bus.publish_changes(origin, f"lineage.{origin}.changes.feed", "1", b"page")
                return (await heard.next_msg(60)).data
        finally:
            await bus.close()

    node = ("eu", leaves.leaves["eu"].url, "node", leaves.passwords["node@eu"])
    assert asyncio.run(overheard(*node, leaves.admin("eu"))) == b"page"
    aggregator = ("_global", leaves.hub.url, "aggregator", leaves.passwords["aggregator"])
    assert asyncio.run(overheard(*aggregator)) == b"page"


def test_only_a_regions_own_leaf_is_asked_to_repair_it(leaves):
    async def ask(connection):
        async with await nats.connect(leaves.leaves["eu"].url, **leaves.admin("eu")) as eu:

            async def answer(message):
                await message.respond(b"eu")

            await eu.subscribe("lineage.*.repair", cb=answer)
            async with asyncio.timeout(60):
                while not await reply(connection, "lineage.eu.repair"):
                    await asyncio.sleep(0.02)
            return await reply(connection, "lineage.us.repair")

    async def reply(connection, subject):
        try:
            return (await connection.request(subject, timeout=0.5)).data
        except nats.errors.Error:
            return None

    options = {"user": "aggregator", "password": leaves.passwords["aggregator"]}
    assert on_bus(leaves.hub.url, ask, **options, tls=leaves.certificates.context()) is None


def outcome(url, **settings):
    """That it connected, or what an operator is told."""

    @asynccontextmanager
    async def opened():
        bus = NatsBus(url, "test", lambda: connection_options(BusSettings(**settings)))
        await bus.start()
        try:
            yield bus
        finally:
            await bus.close()

    async def run():
        async with opened() as bus, asyncio.timeout(60):
            while True:
                try:
                    await bus.publish_heartbeat("test", b"")
                    return "connected"
                except BusError as error:
                    if ":" in str(error):
                        return str(error)
                await asyncio.sleep(0.01)

    return asyncio.run(run())


def test_both_ends_of_a_connection_must_prove_who_they_are(leaves, tmp_path, mesh):
    ours, other = leaves.certificates, Certificates(tmp_path / "other")
    (tmp_path / "password").write_text(leaves.passwords["aggregator"] + "\r\n")
    right = {
        "user": "aggregator",
        "password_file": tmp_path / "password",
        "tls_ca_file": ours.ca,
        "tls_cert_file": ours.cert,
        "tls_key_file": ours.key,
    }
    url = leaves.hub.url
    assert outcome(url, **right) == "connected"
    assert "certificate verify failed" in outcome(url, **right | {"tls_ca_file": other.ca})
    assert "mismatch" in outcome(url, **right, tls_server_name="hub.example.com")
    for cert, key in ((None, None), (other.cert, other.key)):
        assert outcome(url, **right | {"tls_cert_file": cert, "tls_key_file": key}) != "connected"
    for user, password in (("aggregator", "guessed"), ("eu", leaves.passwords["eu"])):
        refusal = outcome(url, **right | {"user": user, "password": password, "password_file": None})
        assert ("Authorization" in refusal, password in refusal) == (True, False)
    assert "secure connection" in outcome(mesh.nats().url, tls=True)


def new_key(prefix):
    return nkeys.from_seed(bytearray(nkeys.encode_seed(os.urandom(32), prefix)))


def new_jwt(subject, issuer, **claims):
    def part(data):
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    body = {"sub": subject.public_key.decode(), "iss": issuer.public_key.decode(), "iat": 1, "jti": "test"}
    header = {"typ": "JWT", "alg": "ed25519-nkey"}
    signed = b".".join(
        part(json.dumps(it).encode()) for it in (header, body | {"nats": {**claims, "version": 2}})
    )
    return (signed + b"." + part(issuer.sign(signed))).decode()


def test_a_token_an_nkey_and_a_creds_file_are_accepted(mesh, tmp_path):
    url = mesh.nats('authorization { token: "sesame" }').url
    assert (outcome(url, token="sesame"), "Authorization" in outcome(url, token="barley")) == (
        "connected",
        True,
    )

    operator, account = new_key(nkeys.PREFIX_BYTE_OPERATOR), new_key(nkeys.PREFIX_BYTE_ACCOUNT)
    user, system = new_key(nkeys.PREFIX_BYTE_USER), new_key(nkeys.PREFIX_BYTE_ACCOUNT)
    (tmp_path / "seed").write_bytes(user.seed + b"\n")
    url = mesh.nats(f"authorization {{ users: [{{ nkey: {user.public_key.decode()} }}] }}").url
    assert outcome(url, nkey_seed_file=tmp_path / "seed") == "connected"

    unlimited = {"subs": -1, "data": -1, "payload": -1}
    limits = {**unlimited, "conn": -1}
    accounts = ", ".join(
        f'{it.public_key.decode()}: "{new_jwt(it, operator, type="account", limits=limits)}"'
        for it in (account, system)
    )
    url = mesh.nats(
        f'operator: "{new_jwt(operator, operator, type="operator")}"\nresolver: MEMORY\n'
        f"system_account: {system.public_key.decode()}\nresolver_preload: {{ {accounts} }}"
    ).url
    parts = {
        "NATS USER JWT": new_jwt(user, account, type="user", **unlimited),
        "USER NKEY SEED": user.seed.decode(),
    }
    text = "".join(
        f"-----BEGIN {name}-----\r\n{it}\r\n------END {name}------\r\n" for name, it in parts.items()
    )
    (tmp_path / "user.creds").write_text(text)
    assert outcome(url, creds_file=tmp_path / "user.creds") == "connected"


@pytest.mark.parametrize(
    ("setting", "content", "message"),
    [
        ("token_file", None, "bus.token_file: cannot read"),
        ("token_file", "\n", "is empty"),
        ("nkey_seed_file", "hunter2", "holds no user's seed"),
        ("creds_file", "hunter2", "has no NATS USER JWT"),
        ("tls_ca_file", "hunter2", "cannot load the TLS files"),
    ],
)
def test_a_wrong_file_is_named_and_not_quoted(tmp_path, setting, content, message):
    if content is not None:
        (tmp_path / "file").write_text(content)
    with pytest.raises(ConfigError, match=message) as raised:
        connection_options(BusSettings(**{setting: tmp_path / "file"}))
    assert "hunter2" not in str(raised.value)


def test_settings_that_contradict_each_other_are_refused():
    for settings in (
        {"user": "a"},
        {"password": "a"},
        {"token": "a", "creds_file": "b"},
        {"tls_key_file": "a"},
    ):
        with pytest.raises(ValidationError):
            BusSettings(**settings)
    assert "hunter2" not in repr(BusSettings(user="a", password="hunter2"))
