import pytest

from tests.sql_ingest.support import Place
from tests.support.processes import Mesh


@pytest.fixture(scope="package")
def node(tmp_path_factory):
    with Mesh(tmp_path_factory.mktemp("node")) as mesh:
        yield mesh.node("eu")


@pytest.fixture
def place(node):
    return Place(node)
