import pytest
import structlog
from hypothesis import HealthCheck, Phase, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.graphs import Graph  # noqa: E402
from tests.support.processes import Mesh  # noqa: E402

# Shrinking a whole history takes many minutes; the blob that a failure prints replays it.
settings.register_profile(
    "mesh",
    deadline=None,
    suppress_health_check=list(HealthCheck),
    print_blob=True,
    phases=[Phase.explicit, Phase.reuse, Phase.generate],
)
settings.load_profile("mesh")
structlog.configure([structlog.processors.format_exc_info, structlog.processors.JSONRenderer()])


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
