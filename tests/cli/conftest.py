import pytest

from tests.cli.support import Demo
from tests.support.processes import Mesh


@pytest.fixture(scope="package")
def node(tmp_path_factory):
    """Shared, so each test uses names of its own."""
    with Mesh(tmp_path_factory.mktemp("node")) as mesh:
        yield mesh.node("eu")


@pytest.fixture(scope="package")
def company(tmp_path_factory):
    with Demo(tmp_path_factory.mktemp("demo")) as demo:
        yield demo
