"""Runs commands, and the recipes in docs/tasks, against the example company."""

import json
import re
import shlex
from contextlib import chdir
from pathlib import Path

from lineage_mesh.client import LineageClient
from tests.cli.support import cli
from tests.support.processes import eventually

ROOT = Path(__file__).parents[2]
STORIES = ROOT / "examples" / "tasks"
ELIDED = "..."


class Company:
    def __init__(self, mesh, catalog):
        self.mesh, self.catalog = mesh, catalog
        self.servers = {"aggregator": mesh.aggregator, **mesh.nodes}

    def run(self, *arguments, at="aggregator"):
        return cli(*arguments, LINEAGE_MESH_SERVER=self.servers[at].grpc)

    def json(self, *arguments, at="aggregator", status=0):
        result = self.run(*arguments, "--format", "json", at=at)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)

    def settle(self):
        """Waits until the aggregator shows all that the nodes hold."""

        def regions(server):
            with LineageClient(server.grpc) as client:
                return client.status().regions

        held = {it.region: it.position for node in self.mesh.nodes.values() for it in regions(node)}
        eventually(lambda: all(it.position >= held.get(it.region, 0) for it in regions(self.mesh.aggregator)))

    def follow(self, recipe):
        """Runs each `$ lineage-mesh` line of a recipe, and finds the lines under it in its output, in order.

        $EU, $US and $APAC are the nodes. "..." stands for any text.
        """
        text = (ROOT / "docs" / "tasks" / recipe).read_text()
        values = {region.upper(): node.grpc for region, node in self.mesh.nodes.items()}
        blocks = "".join(re.findall(r"^```console\n(.*?)^```", text, re.M | re.S))
        steps = [each.splitlines() for each in re.split(r"^\$ ", blocks.replace("\\\n", ""), flags=re.M)[1:]]
        assert steps
        for command, *shown in steps:
            program, *arguments = shlex.split(re.sub(r"\$(\w+)", lambda it: values[it[1]], command), True)
            assert program == "lineage-mesh"
            with chdir(ROOT):
                result = self.run(*arguments)
            assert result.exit_code != 2, result.output
            _require_lines(shown, result.output)
            self.settle()


def _require_lines(wanted, output):
    lines = (" ".join(line.split()) for line in output.splitlines())
    for line in (" ".join(line.split()) for line in wanted):
        pattern = ".*".join(re.escape(part.strip()) for part in line.split(ELIDED))
        if line not in ("", ELIDED):
            assert any(re.fullmatch(pattern, each) for each in lines), f"{line!r} is not in:\n{output}"
