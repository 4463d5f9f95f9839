"""Runs commands against real servers."""

import json
import re

from typer.testing import CliRunner

from mesh_cli.main import app
from tests.support.events import run_event
from tests.support.processes import COMMAND, Process


def cli(*arguments, **environment):
    """In this process, which saves starting an interpreter for every command."""
    unset = {"LINEAGE_MESH_SERVER": None, "LINEAGE_MESH_CONFIG": None, "FORCE_COLOR": None}
    return CliRunner().invoke(app, list(map(str, arguments)), env=unset | environment, catch_exceptions=False)


def body(result):
    """The lines of a successful answer, without the footer, whose lags vary."""
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout.rpartition("\n\n")[0].splitlines()


def event(source, target, job=None):
    return run_event(job or f"make {target}", 1, [source], [target])


def lines(*documents):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in documents)


class Demo(Process):
    """A serving demo. Its temporary files go under `scratch`."""

    def __init__(self, folder, **environment):
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        super().__init__([COMMAND, "demo"], folder / "demo.log", {"TMPDIR": str(self.scratch), **environment})

    def is_ready(self):
        output = self.log.read_text()
        if "Press Ctrl-C to stop." not in output:
            return False
        self.grpc, self.url = re.search(r"^aggregator +(\S+) +(\S+)", output, re.MULTILINE).groups()
        return True

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()
