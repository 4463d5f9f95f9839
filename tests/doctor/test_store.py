import json
import shutil
import socket
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.target import Address, Target
from mesh_cli.doctor.nebula import check_nebula
from tests.nebula.recording import SPACE, Playback
from tests.support.catalog_stubs import serving_http, use_dummy_aws_keys
from tests.support.events import run_event
from tests.support.processes import Mesh, eventually, free_port


def contents(folder):
    return {each.name: (each.read_bytes(), each.stat().st_mtime_ns) for each in folder.iterdir()}


@pytest.fixture(scope="module")
def killed(tmp_path_factory):
    """A data folder whose write-ahead logs are still there."""
    with Mesh(tmp_path_factory.mktemp("killed")) as mesh:
        node = mesh.node("eu", None, "--store", "embedded")
        node.http.post("/api/v1/lineage", json=run_event("job", 1, ["a"], ["b"])).raise_for_status()
    return node.data_dir


@pytest.fixture
def folder(killed, tmp_path):
    """As after a clean stop."""
    copy = shutil.copytree(killed, tmp_path / "eu")
    for path in list(copy.glob("*.db")):
        execute(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    return copy


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


def test_a_sound_folder_is_left_as_it_is(doctor, killed, folder):
    for each in (killed, folder):
        before = contents(each)
        report = doctor("--data-dir", each)
        assert not report.of("failed") and sum("is sound" in it for it in report.of("ok", "store")) == 2
        assert contents(each) == before


def test_an_empty_folder_stays_empty(doctor, tmp_path):
    assert "has no journal yet" in doctor("--data-dir", tmp_path).text
    assert not contents(tmp_path)


def test_a_folder_of_another_server_or_release(doctor, folder):
    assert "of the node of region eu" in doctor("--data-dir", folder, region="us").failure("store")
    execute(folder / "journal.db", "PRAGMA user_version = 99")
    assert "run the release that wrote it" in doctor("--data-dir", folder).failure("store")


@pytest.mark.parametrize(("name", "fix"), [("journal.db", "restore a backup"), ("graph.db", "delete it")])
@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_file(doctor, folder, name, fix, start):
    with (folder / name).open("r+b") as file:
        file.seek(start)
        file.write(b"\x55" * 8192)
    found = doctor("--data-dir", folder).failure("store")
    assert f"{name} is damaged" in found and fix in found


def test_a_folder_that_cannot_be_used(doctor, tmp_path, monkeypatch):
    (file := tmp_path / "file").touch()
    assert f"{file} is not a folder" in doctor("--data-dir", file / "eu").failure("store")
    (tmp_path / "half" / "unfinished-restore-1").mkdir(parents=True)
    assert "did not finish" in doctor("--data-dir", tmp_path / "half").failure("store")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3 << 20))
    assert "has 3 MiB free" in doctor().failure("store")


def test_the_archive(doctor, folder, tmp_path, monkeypatch):
    def check(**retention):
        variables = {f"LINEAGE_MESH_RETENTION__{name}": str(value) for name, value in retention.items()}
        return doctor("--data-dir", folder, **variables)

    assert "is not a folder" in check(ARCHIVE_DIR=folder / "lock").failure("store")
    use_dummy_aws_keys(monkeypatch)
    code = lambda request: "NoSuchKey" if request.path.startswith("/there/") else "NoSuchBucket"  # noqa: E731
    with serving_http(lambda it: (404, f"<Error><Code>{code(it)}</Code></Error>")) as url:
        assert not check(ARCHIVE_URL="s3://there", S3_ENDPOINT=url).of("failed")
        assert "NoSuchBucket" in check(ARCHIVE_URL="s3://gone", S3_ENDPOINT=url).failure("store")
    execute(
        folder / "journal.db", "INSERT INTO segments VALUES ('1.parquet', 'facts', 1, 1, 1, 1, x'', 0, 0, 0)"
    )
    assert "none is configured" in check().failure("store")
    assert "cannot find" in check(ARCHIVE_DIR=tmp_path).failure("store")
    (tmp_path / "1.parquet").touch()
    assert not check(ARCHIVE_DIR=tmp_path).of("failed")


def test_nebulagraph_down(doctor):
    report = doctor("--store", f"nebula://root:very-secret@127.0.0.1:{free_port()}/lineage")
    assert "cannot reach NebulaGraph" in report.failure("store") and "very-secret" not in report.text


@pytest.mark.parametrize(
    ("made", "replicas", "verdict", "said"),
    [
        (False, 1, "ok", "the first start makes the space"),
        (False, 3, "failed", "has 1 storage hosts online"),
        (True, 1, "failed", "belongs to another data folder"),
    ],
)
def test_nebulagraph_on_answers_recorded_from_a_real_server(made, replicas, verdict, said):
    recorded = Playback().remaining
    replies = dict(reversed(recorded))
    for statement, reply in recorded if made else ():
        if statement.startswith("USE") or reply.get("results", [{}])[0].get("data"):
            replies[statement] = reply

    def execute(statement):
        assert statement.split()[0] in ("SHOW", "DESCRIBE", "USE", "FETCH")
        return json.dumps(replies[statement]).encode()

    channel = SimpleNamespace(execute=execute, close=lambda: None)
    target = Target((Address("127.0.0.1", 1),), SPACE, replicas=replicas)
    (finding,) = check_nebula(Sessions(target, lambda *_: channel), "another journal")
    assert finding.verdict == verdict and said in finding.message


def test_a_running_server_is_asked_too(mesh, doctor, tmp_path):
    bus = mesh.nats()
    (catalog := tmp_path / "catalog.yaml").write_text("regions: [eu]\n")
    server = mesh.aggregator(bus, catalog, "--store", "embedded")
    own = ("--data-dir", server.data_dir, "--grpc", server.grpc, "--nats", bus.url, "--timeout", 2)
    with socket.create_server(("127.0.0.1", 0)) as other:  # the server that the shell's other commands ask
        report = doctor(*own, region=None, LINEAGE_MESH_SERVER=f"127.0.0.1:{other.getsockname()[1]}")
    assert "missing_region: eu => start its node" in report.failure("server")
    assert "journal.db is sound" in report.text
    bus.stop()
    eventually(lambda: server.client.status().bus == "disconnected")
    assert "it is not connected to NATS" in doctor("--server", server.grpc).of("failed", "server")[0]
    server.stop()
    assert "cannot ask the server" in doctor("--server", server.grpc).failure("server")
