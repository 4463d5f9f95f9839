from types import SimpleNamespace

import pytest


@pytest.fixture(scope="module")
def servers(shared_mesh):
    nats = shared_mesh.nats()
    node, hub = shared_mesh.node("eu", nats, wait=False), shared_mesh.aggregator(nats, wait=False)
    return SimpleNamespace(nats=nats, node=node.wait_until_ready(), hub=hub.wait_until_ready())
