"""Settings, logins and TLS."""

import dataclasses
from contextlib import closing

import pytest

from lineage_mesh.api.settings import load_settings
from lineage_mesh.api.stores import nebula_target
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.store.nebula.channel import GraphdChannel
from lineage_mesh.store.nebula.errors import NebulaError
from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.target import Address, Target, Tls
from regional_node.settings import NodeSettings
from tests.nebula.forwarder import Forwarder, certificate
from tests.support.nebula import live, target_of
from tests.support.processes import free_port


def target(folder, store, nebula=""):
    (folder / "mesh.toml").write_text(f"[nebula]\n{nebula}")
    return nebula_target(
        load_settings(NodeSettings, folder / "mesh.toml", region="eu", data_dir=folder, store=store)
    )


def test_the_url_gives_login_addresses_and_space(tmp_path):
    found = target(
        tmp_path, "nebula://me:p@ss/w%3Ard@a.example:1,[::1]:2,b/eu_1", "partitions = 7\nreplicas = 3"
    )
    addresses = (Address("a.example", 1), Address("::1", 2), Address("b", 9669))
    assert found == Target(addresses, "eu_1", "me", "p@ss/w:rd", None, 7, 3)
    assert "ss/w" not in repr(found)


def test_the_password_comes_from_the_url_the_environment_or_a_file(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("from file\r\n")
    assert target(tmp_path, "nebula://me@h/s", 'password_file = "secret"').password == "from file"
    monkeypatch.setenv("LINEAGE_MESH_NEBULA__PASSWORD", "1e3")
    assert target(tmp_path, "nebula://me@h/s", 'password_file = "secret"').password == "1e3"
    assert target(tmp_path, "nebula://me:own@h/s").password == "own"


@pytest.mark.parametrize(
    ("store", "nebula", "cause"),
    [
        ("neo4j://me:hunter2@h/s", "", "expected embedded or nebula://"),
        ("nebula://me:hunter2@h:9669", "", "expected embedded or nebula://"),
        ("nebula://me:hunter2/s", "", "an address is not HOST:PORT"),
        ("nebula://me:hunter2@h:99999/s", "", "an address is not HOST:PORT"),
        ("nebula://me:hunter2@h/s`; DROP", "", "the space must be a letter"),
        ("nebula://me:hunter2@h/s", "replicas = 2", "nebula.replicas: must be odd"),
        ("nebula://me@h/s", 'pasword = "hunter2"', "nebula.pasword is not a setting"),
        ("nebula://me@h/s", 'password_file = "absent"', "nebula.password_file: cannot read"),
        ("nebula://me:hunter2@h/s", 'tls_ca_file = "mesh.toml"', "cannot load the TLS files"),
    ],
)
def test_wrong_settings_say_what_to_fix_and_never_the_password(tmp_path, store, nebula, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        target(tmp_path, store, nebula)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("trusted", "name", "cause"),
    [("other", "graphd", "CERTIFICATE_VERIFY_FAILED"), ("graphd", None, "failed to verify certificate name")],
)
def test_tls_refuses_an_unknown_certificate_or_a_wrong_name(tmp_path, trusted, name, cause):
    certificates = {each: certificate(tmp_path, each) for each in ("graphd", "other")}
    with Forwarder(Address("127.0.0.1", free_port()), certificates["graphd"][1]) as front:
        wary = Target((front.address,), "s", tls=Tls(certificates[trusted][0], name))
        with pytest.raises(NebulaError, match=cause):
            GraphdChannel(wary, front.address)


@live
def test_tls_with_a_trusted_certificate_past_a_dead_address(tmp_path):
    plain = target_of("unused")
    cert, context = certificate(tmp_path, "graphd")
    with Forwarder(plain.addresses[0], context) as front:
        addresses = (Address("127.0.0.1", free_port()), front.address)
        with closing(
            Sessions(dataclasses.replace(plain, addresses=addresses, tls=Tls(cert, "graphd")))
        ) as sessions:
            assert sessions.run("YIELD 1 + 1", in_space=False) == [(2,)]


@live
def test_a_refused_login_does_not_show_the_password():
    with closing(Sessions(target_of("unused", password="hunter2"))) as sessions:
        try:
            sessions.run("YIELD 1", in_space=False)
        except NebulaError as error:
            message = str(error)
        else:
            pytest.skip("the server has authentication turned off")
    assert ("refused the login" in message, "hunter2" in message) == (True, False)
