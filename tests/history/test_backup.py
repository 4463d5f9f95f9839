import io
import itertools
import json
import shutil
import sqlite3
import tarfile
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
import zstandard

from lineage_mesh.model.errors import ConfigError, InvalidInputError, UnavailableError
from lineage_mesh.store.backup import back_up_folder, restore
from lineage_mesh.store.folder import RESTORING_PREFIX, SCRATCH_PREFIX
from lineage_mesh.store.journal import Entry, Journal
from lineage_mesh.v1 import history_pb2
from tests.cli.support import cli
from tests.support.events import copy
from tests.support.faults import metric
from tests.support.graphs import pairs
from tests.support.processes import eventually, run_command, wait_until_caught_up


@pytest.fixture
def backup(tmp_path):
    with closing(Journal(tmp_path / "old", "eu")) as journal:
        journal.append([Entry([b"fact %d" % number for number in range(500)], {}, None)])
    back_up_folder(tmp_path / "old", tmp_path / "backup")
    return tmp_path / "backup"


def edges(server):
    return pairs(server.client.edges())


def test_a_backup_under_writes_is_one_instant_of_the_node(servers, shared_mesh, tmp_path):
    node, acknowledged, done = servers.node, [], threading.Event()
    (node.data_dir / "kafka-rejected.jsonl").write_text('{"value": "<xml/>"}\n')

    def write():
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            node.http.post(
                "/api/v1/lineage", json=copy(f"j{number}", 1, "a", f"t{number}", "x")
            ).raise_for_status()
            acknowledged.append(number)
            done.wait(0.005)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        before = eventually(lambda: len(acknowledged) > 10 and len(acknowledged))
        made = run_command("backup", tmp_path / "eu.tar.zst", "--server", node.grpc, "--format", "json")
    finally:
        done.set()
        writer.join()
    assert made.returncode == 0, made.stderr
    assert (tmp_path / "eu.tar.zst").stat().st_mode & 0o077 == 0
    restored = cli("restore", tmp_path / "eu.tar.zst", "--data-dir", shared_mesh.folder / "again")
    assert "the node of eu" in restored.stdout

    again = shared_mesh.node("eu", name="again")
    found = edges(again)
    assert len(found) >= before
    assert found == sorted(f"a > t{number}" for number in range(len(found)))
    assert again.positions() == json.loads(made.stdout)["positions"]
    assert (again.data_dir / "kafka-rejected.jsonl").read_text() == '{"value": "<xml/>"}\n'
    with closing(sqlite3.connect(again.data_dir / "journal.db")) as db:
        assert db.execute("SELECT count(*) FROM raw_events").fetchone() == (len(found),)
    again.kill()


def test_a_restored_aggregator_catches_up(servers, shared_mesh, tmp_path):
    node, hub = servers.node, servers.hub
    node.http.post("/api/v1/lineage", json=copy("early", 1, "a", "early", "x"))
    wait_until_caught_up(hub, node)
    assert hub.client.backup(tmp_path / "hub").region is None
    node.http.post("/api/v1/lineage", json=copy("late", 1, "a", "late", "x"))
    wait_until_caught_up(hub, node)
    hub.kill()
    shutil.rmtree(hub.data_dir)
    restore(tmp_path / "hub", hub.data_dir)
    wait_until_caught_up(hub.start(), node)
    assert {"a > early", "a > late"} <= set(edges(hub))
    # It reads the stream for itself, so it could not take deltas from an original that still ran.
    eventually(lambda: metric(hub, 'lineage_deltas_total{outcome="duplicate",region="eu"}'))


def test_nothing_else_opens_a_running_servers_folder(servers, backup, tmp_path):
    folder = servers.node.data_dir
    for command in (("restore", backup), ("backup", tmp_path / "new")):
        refused = cli(*command, "--data-dir", folder)
        assert (refused.exit_code, "another process is using" in refused.stderr) == (2, True)
    assert not (tmp_path / "new").exists()
    assert servers.node.client.backup(tmp_path / "new").region == "eu"


def test_an_abandoned_backup_leaves_nothing_on_the_server(servers, tmp_path):
    client = servers.node.client
    stream = client._history.Backup(history_pb2.BackupRequest())
    next(stream)
    stream.cancel()
    client.backup(tmp_path / "next")
    eventually(lambda: not list(servers.node.data_dir.glob(f"{SCRATCH_PREFIX}*")))


def test_a_file_is_replaced_only_on_request(servers, tmp_path):
    client, path = servers.node.client, tmp_path / "taken"
    path.write_text("precious")
    for target, reason in (
        (path, "exists"),
        (tmp_path, "not a file"),
        (tmp_path / "no" / "x", "cannot write"),
    ):
        with pytest.raises(InvalidInputError, match=reason):
            client.backup(target)
    assert path.read_text() == "precious"
    assert client.backup(path, overwrite=True).region == "eu"
    assert list(tmp_path.iterdir()) == [path]


def repacked(data, change):
    """`change` edits the members, by name."""
    with tarfile.open(fileobj=io.BytesIO(zstandard.decompress(data, 1 << 24))) as tar:
        members = {each.name: tar.extractfile(each).read() for each in tar}
    change(members)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            tar.addfile(header, io.BytesIO(content))
    return zstandard.compress(packed.getvalue())


def with_manifest(**fields):
    def change(members):
        members["backup.json"] = json.dumps(json.loads(members["backup.json"]) | fields).encode()

    return lambda data: repacked(data, change)


def misnamed(members):
    members["backup.json"] = members["backup.json"].replace(b'"journal.db"', b'"../journal.db"')
    members["../journal.db"] = members.pop("journal.db")


DAMAGE = {
    "empty": (lambda data: b"", "damaged"),
    "text": (lambda data: b"not a backup" * 100, "damaged"),
    "cut": (lambda data: data[: len(data) // 2], "damaged"),
    "a flipped bit": (lambda data: data[:2000] + bytes([data[2000] ^ 1]) + data[2001:], "damaged"),
    "other content": (lambda data: repacked(data, lambda it: it.update({"journal.db": b"x"})), "checksum"),
    "a missing file": (lambda data: repacked(data, lambda it: it.pop("journal.db")), "journal.db"),
    "a path for a name": (lambda data: repacked(data, misnamed), "damaged"),
    "no files": (with_manifest(files=[]), "no journal.db"),
    "newer": (with_manifest(format=2, files="changed"), "has format 2; this release reads 1"),
    "a newer journal": (with_manifest(journal_format=99), "journal in .* has format 99"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_bad_backup_is_refused_and_leaves_nothing(case, backup, tmp_path):
    damage, reason = DAMAGE[case]
    backup.write_bytes(damage(backup.read_bytes()))
    (tmp_path / "empty").mkdir()
    for name in ("empty", "absent"):
        with pytest.raises(InvalidInputError, match=reason):
            restore(backup, tmp_path / name)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["backup", "empty", "old"]
    assert not list((tmp_path / "empty").iterdir())


def test_restore_spares_a_folder_that_holds_anything(backup, tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "notes").touch()
    with pytest.raises(ConfigError, match=r"not empty \(it has notes\)"):
        restore(backup, tmp_path / "used")
    assert [each.name for each in (tmp_path / "used").iterdir()] == ["notes"]


def test_a_killed_restore_does_not_pass_for_a_new_server(tmp_path):
    (tmp_path / f"{RESTORING_PREFIX}1").mkdir()
    with pytest.raises(ConfigError, match="did not finish"):
        Journal(tmp_path, "eu")


def test_a_backup_does_not_fill_the_servers_disk(backup, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1 << 20))
    with pytest.raises(UnavailableError, match="1 MiB are free"):
        back_up_folder(tmp_path / "old", tmp_path / "second")
    assert not (tmp_path / "second").exists()


def test_without_an_archive_nothing_moves(servers):
    with pytest.raises(InvalidInputError, match="no archive is configured"):
        servers.node.client.run_retention()
    shown = cli("archive", "status", "--server", servers.node.grpc)
    assert (shown.exit_code, "nothing moves and nothing is deleted" in shown.stdout) == (0, True)
