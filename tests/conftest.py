import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.processes import Mesh  # noqa: E402

settings.register_profile("mesh", deadline=None, suppress_health_check=list(HealthCheck), print_blob=True)
settings.load_profile("mesh")


@pytest.fixture
def mesh(tmp_path):
    with Mesh(tmp_path) as started:
        yield started


@pytest.fixture(scope="module")
def shared_mesh(tmp_path_factory):
    with Mesh(tmp_path_factory.mktemp("mesh")) as started:
        yield started
