import json
from unittest import mock

import pytest
from typer.testing import CliRunner

from mesh_cli.commands.doctor import app


class Report:
    def __init__(self, result):
        self.text = result.stdout + result.stderr
        answer = json.loads(result.stdout)
        self.checks = answer["checks"]
        assert answer["healthy"] == (not self.of("failed")) == (result.exit_code == 0)
        assert all(each["fix"] for each in self.checks if each["status"] in ("failed", "warning"))

    def of(self, status, check=None):
        """Each with its fix."""
        return [
            f"{each['message']} => {each['fix']}"
            for each in self.checks
            if each["status"] == status and check in (None, each["check"])
        ]

    def failure(self, check):
        """The only one."""
        (found,) = self.of("failed")
        assert self.of("failed", check) == [found]
        return found


@pytest.fixture
def doctor(tmp_path):
    """Checks a node of eu, or with `region=None` an aggregator. Later flags win."""

    def run(*flags, region="eu", **environment):
        role = ["node", "--region", region] if region else ["aggregator"]
        own = ["--data-dir", tmp_path / "new", "--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        arguments = list(map(str, (*role, *own, "--format", "json", *flags)))
        environment = {"LINEAGE_MESH_SERVER": None, "LINEAGE_MESH_CONFIG": None, **environment}
        # The command alone is far quicker to build than all of them. Its logging would outlast the test.
        with mock.patch("mesh_cli.doctor.examine.configure_logging"):
            return Report(CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False))

    return run
