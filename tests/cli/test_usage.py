"""Finding the server, settings, and the shell."""

import json
import socket
import subprocess
import sys

import pytest

from tests.cli.support import cli
from tests.support.processes import free_port, run_command


def test_version():
    assert cli("--version").stdout == "lineage-mesh 0.1.0\n"


def test_help_loads_nothing_heavy():
    code = "import sys, mesh_cli.main; print({'grpc', 'numpy', 'fastapi', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_flag_beats_the_environment_which_beats_the_file(node, tmp_path):
    dead = f"127.0.0.1:{free_port()}"
    (tmp_path / "live.toml").write_text(f'server = "{node.grpc}"', "utf-8-sig")
    (tmp_path / "dead.toml").write_text(f'server = "{dead}"')
    results = [
        cli("status", LINEAGE_MESH_CONFIG=str(tmp_path / "live.toml")),
        cli("status", "--config", tmp_path / "dead.toml", LINEAGE_MESH_SERVER=node.grpc),
        cli("status", "--server", node.grpc, LINEAGE_MESH_SERVER=dead),
    ]
    assert [result.stdout[:28] for result in results] == ["node 0.1.0  scope: region:eu"] * 3


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_a_dead_server_is_an_error(listening):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listening:
            dead.listen()
        result = cli("status", "--server", f"127.0.0.1:{dead.getsockname()[1]}", "--format", "json")
    assert (result.exit_code, json.loads(result.stdout)["error"]) == (2, "unavailable")
    assert result.stderr.startswith("Error: cannot reach a gRPC server at 127.0.0.1:")


def test_an_argument_that_is_not_utf8_is_a_usage_error(node):
    result = cli("search", "caf\udce9", "--server", node.grpc)
    assert (result.exit_code, result.stderr) == (2, "Error: 'caf\\udce9' is not valid UTF-8\n")


def test_a_url_is_not_an_address(node):
    result = cli("status", "--server", node.url)
    assert result.exit_code == 2
    assert "expected a gRPC address as HOST:PORT" in result.stderr


@pytest.mark.parametrize(("role", "cause"), [("node", "pass --region"), ("aggregator", "pass --nats")])
def test_a_server_names_the_setting_that_it_lacks(tmp_path, role, cause):
    result = run_command(role, "--data-dir", tmp_path, "--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0")
    assert result.returncode == 2
    assert result.stderr.startswith("Error: ")
    assert cause in result.stderr


def test_the_shell_completes_asset_names(company):
    words = f"lineage-mesh upstream --server {company.grpc} cdc."
    result = run_command(_LINEAGE_MESH_COMPLETE="complete_bash", COMP_WORDS=words, COMP_CWORD="4")
    assert result.stdout.split() == ["cdc.shop.customers", "cdc.shop.orders", "cdc.shop.refunds"]
