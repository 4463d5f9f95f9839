import shutil
from contextlib import redirect_stdout
from io import StringIO

import pytest
from structlog.testing import capture_logs

from mesh_cli.demo.example import REGIONS, example_folder
from mesh_cli.demo.mesh import running_mesh
from mesh_cli.demo.tour import load_example
from mesh_cli.nats_server import find_nats_server
from tests.security.support import in_thread
from tests.tasks.support import Company


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    """The demo's mesh, loaded."""
    folder = tmp_path_factory.mktemp("company")
    catalog = shutil.copyfile(example_folder() / "catalog.yaml", folder / "catalog.yaml")
    servers = running_mesh(folder, REGIONS, catalog, find_nats_server(), default_ports=False)
    # Else the servers' log would land in the output of whichever command is running.
    with capture_logs(), in_thread(servers) as mesh:
        with redirect_stdout(StringIO()):
            load_example(mesh)
        yield Company(mesh, catalog)
