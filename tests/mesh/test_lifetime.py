"""Servers that cannot start say why, and those that can have nothing to complain of."""

import json
import socket

import pytest

from tests.support.events import run_event
from tests.support.processes import run_command, wait_until_caught_up


def test_a_healthy_mesh_logs_only_json_and_no_errors_and_stops_cleanly(mesh):
    bus = mesh.nats()
    node, hub = mesh.node("eu", bus), mesh.aggregator(bus)
    node.client.ingest([run_event("j", 1, ["a"], ["b"])])
    wait_until_caught_up(hub, node)
    second = run_command("node", "--region", "eu", "--data-dir", node.data_dir)
    assert (second.returncode, "another process" in second.stderr) == (2, True)
    for server in (node, hub):
        assert server.stop() == 0
        assert "error" not in {json.loads(line)["level"] for line in server.log.read_text().splitlines()}


@pytest.mark.parametrize(("taken", "free"), [("--grpc", "--http"), ("--http", "--grpc")])
def test_a_taken_port_is_named(mesh, tmp_path, taken, free):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"
        flags = [
            "--data-dir",
            tmp_path / "hub",
            "--nats",
            mesh.nats().url,
            taken,
            address,
            free,
            "127.0.0.1:0",
        ]
        result = run_command("aggregator", *flags)
    assert result.returncode == 2
    assert f"cannot listen on {address}" in result.stderr
