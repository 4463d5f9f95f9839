"""No secret reaches a log."""

import json
import subprocess
import sys

import pytest

from lineage_mesh.api.redaction import redacted, redacted_text
from tests.support.processes import eventually, free_port

CRASH = """
import contextlib, logging, sys, threading, structlog
from lineage_mesh.api.process import serve_until_signal

def fail():
    try:
        int(sys.argv[1])
    except ValueError as error:
        raise OSError(f"cannot reach nats://app:{sys.argv[1]}@bus:4222") from error

@contextlib.asynccontextmanager
async def server():
    try:
        fail()
    except OSError:
        structlog.get_logger().exception("ours", password=sys.argv[1])
        logging.getLogger("library").exception("theirs failed on %r", sys.argv[1])
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    yield fail()

serve_until_signal(server())
"""


@pytest.mark.parametrize(
    ("text", "logged"),
    [
        ("nats://app:s3cret@a:4222,nats://s3cret@b:4222", "nats://***@b:4222"),
        ("nats://a:4222,nats://s3cret@b:4222", "nats://a:4222,nats://***@b:4222"),
        ("nebula://root:p/a@ss#@db:9669/mesh is down", "nebula://***@db:9669/mesh is down"),
        ("nebula://root:12/34@db:9669/mesh", "nebula://***@db:9669/mesh"),
        ("jdbc:sqlserver://db;user=sa;Password=s3cret;x=1", "jdbc:sqlserver://db;user=sa;Password=***;x=1"),
        ("https://b/k?X-Amz-Signature=abc&sig=def&n=1", "https://b/k?X-Amz-Signature=***&sig=***&n=1"),
        ("{'client_secret': 'a b', 'id': 1}", "{'client_secret': ***, 'id': 1}"),
        ("Authorization: Bearer abc.def-ghi", "Authorization: Bearer ***"),
        (f"lmt_{'x' * 43} and eyJhbGciOi.eyJzdWIi.c2ln", "*** and ***"),
        ("http://host:8181/v1/config answered 401", "http://host:8181/v1/config answered 401"),
    ],
)
def test_what_looks_like_a_credential_is_masked(text, logged):
    assert redacted_text(text) == logged


def test_fields_named_as_secrets_are_masked_at_any_depth():
    given = {"a": [{"sasl.password": 1234, "tokens_file": "t.toml"}], "count": 2}
    assert redacted(given) == {"a": [{"sasl.password": "***", "tokens_file": "t.toml"}], "count": 2}


def test_tracebacks_keep_their_frames_and_lose_their_data():
    ended = subprocess.run(
        [sys.executable, "-c", CRASH, "hunter2"], capture_output=True, text=True, timeout=120
    )
    records = [json.loads(line) for line in ended.stderr.splitlines()]
    assert [each["event"] for each in records] == ["ours", "theirs failed on ***", "crashed", "crashed"]
    assert all(part in each["exception"] for each in records for part in ("in fail", "ValueError", "***@bus"))
    assert (ended.returncode, "hunter2" in ended.stderr) == (1, False)


def test_a_node_does_not_repeat_the_passwords_of_what_it_cannot_reach(mesh):
    address = f"127.0.0.1:{free_port()}"
    closed = f"app:hunter2@{address}"
    (mesh.folder / "token").write_text("hunter2")
    catalog = mesh.folder / "catalog.yaml"
    catalog.write_text(
        f"catalogs: [{{name: lake, type: iceberg, region: eu, uri: 'http://{address}', token_file: token}}]"
    )
    flags = ["--nats", f"nats://{closed}", "--store", f"nebula://{closed}/mesh", "--catalog", catalog]
    node = mesh.node("eu", None, *flags, "--log-level", "debug")
    eventually(lambda: "catalog_failing" in node.http.get("/v1/problems").text + node.log.read_text())
    shown = [node.http.get(path).text for path in ("/v1/status", "/v1/problems", "/metrics")]
    node.stop()
    assert "hunter2" not in "".join(shown) + node.log.read_text()
