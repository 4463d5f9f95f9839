import os

import pytest
import structlog
from hypothesis import HealthCheck, Phase, settings

pytest.register_assert_rewrite("tests.support", "tests.tasks.support")

from tests.support.graphs import Graph  # noqa: E402
from tests.support.nebula import SERVER, spaces  # noqa: E402
from tests.support.processes import Mesh  # noqa: E402

collect_ignore = ["interop", "chaos"]  # make test-interop and make chaos name these folders

# Shrinking a whole history takes many minutes; the blob that a failure prints replays it.
settings.register_profile(
    "mesh",
    deadline=None,
    suppress_health_check=list(HealthCheck),
    print_blob=True,
    derandomize="PROPERTY_EXAMPLES" not in os.environ,
    phases=[Phase.explicit, Phase.reuse, Phase.generate],
)
settings.load_profile("mesh")
structlog.configure([structlog.processors.format_exc_info, structlog.processors.JSONRenderer()])


def pytest_configure(config):
    config.addinivalue_line("markers", "nebula: needs a real NebulaGraph server")
    # nebula3 sets up TLS in the old way.
    config.addinivalue_line("filterwarnings", "ignore:ssl\\.:DeprecationWarning:nebula3.*")


def pytest_collection_modifyitems(config, items):
    left_out = [] if SERVER else [item for item in items if item.get_closest_marker("nebula")]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


def pytest_terminal_summary(terminalreporter):
    if not SERVER:
        terminalreporter.write_line(
            "The live NebulaGraph tests were skipped. "
            "To run them: make test-nebula NEBULA=nebula://USER:PASSWORD@HOST:PORT"
        )


@pytest.fixture(scope="session", autouse=True)
def _live_store():
    if not SERVER:
        yield
        return
    from tests.support.nebula_servers import servers_on_nebula

    with servers_on_nebula():
        yield
    spaces.drop_all()


@pytest.fixture
def mesh(tmp_path):
    with Mesh(tmp_path) as started:
        yield started


@pytest.fixture(scope="module")
def shared_mesh(tmp_path_factory):
    with Mesh(tmp_path_factory.mktemp("mesh")) as started:
        yield started


@pytest.fixture
def graph(tmp_path):
    with Graph(tmp_path / "graph") as opened:
        yield opened
