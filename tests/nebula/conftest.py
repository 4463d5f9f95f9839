import pytest

from tests.support.nebula import spaces


@pytest.fixture
def space():
    """The name of an empty space that has the schema."""
    with spaces.lend() as name:
        yield name
