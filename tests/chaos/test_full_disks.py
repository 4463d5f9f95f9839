"""A small file system that really fills, and a limit on file size, which stops the server's log too."""

import contextlib
import resource
import subprocess
from pathlib import Path

import pytest

from tests.chaos.world import World, reasons, shown
from tests.support.faults import metric
from tests.support.processes import Mesh, eventually

MOUNT = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs -o size=64m none "$0" && exec "$@"',
]


class SmallFileSystem:
    """Mounted where only the server sees it."""

    cause = "disk is full"

    def __init__(self, folder):
        try:
            subprocess.run([*MOUNT, folder, "true"], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("this machine does not allow a private mount")

    def prepare(self, server):
        server.data_dir.mkdir()
        server.arguments = [*MOUNT, str(server.data_dir), *server.arguments]

    @contextlib.contextmanager
    def full(self, server):
        filler = Path(f"/proc/{server.process.pid}/root{server.data_dir}/filler")
        with pytest.raises(OSError, match="No space left"), filler.open("wb", buffering=0) as file:
            for _ in range(2 * 64 * 256):
                file.write(bytes(4096))
        try:
            yield
        finally:
            filler.unlink()


class FileSizeLimit:
    cause = "disk I/O error"

    def __init__(self, folder):
        if not hasattr(resource, "prlimit"):
            pytest.skip("this system cannot limit a running process")

    def prepare(self, server):
        """The limit is set from outside."""

    @contextlib.contextmanager
    def full(self, server):
        usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
        try:
            yield
        finally:
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)


@pytest.fixture(scope="module", params=[SmallFileSystem, FileSizeLimit], ids=["tmpfs", "size_limit"])
def disk_and_world(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mesh")
    disk = request.param(folder)
    with Mesh(folder) as mesh:
        yield disk, World(mesh, prepare=disk.prepare)


def test_a_full_disk_at_a_node(disk_and_world, record_property):
    disk, world = disk_and_world
    node, load = world.nodes["eu"], world.loads[0]
    with disk.full(node):
        eventually(lambda: len(load.refusals) >= 30)
        for refusal in load.refusals:
            assert (refusal.status_code, "Retry-After" in refusal.headers) == (503, True)
            assert disk.cause in refusal.json()["message"]
        # It answers, and either shows all that it has acknowledged or says that it does not.
        assert set(load.acknowledged) <= shown(node) or "store_behind" in reasons(node)
        assert world.hub.client.verify().ok
        world.assert_serving("us")
    record_property("seconds", world.assert_heals())
    world.assert_serving()


def test_a_full_disk_at_the_aggregator(disk_and_world, record_property):
    disk, world = disk_and_world
    hub = world.hub
    before = shown(hub)
    with disk.full(hub):
        world.assert_noticed("eu")
        assert any(
            it.reason == "journal_unwritable" and disk.cause in it.subject for it in hub.client.problems()
        )
        [region] = hub.client.verify("eu", timeout=1).regions
        assert (region.state, disk.cause in region.detail) == ("behind", True)
        assert metric(hub, 'lineage_journal_writable{region="eu"}') == 0
        assert before <= shown(hub)
        world.assert_serving()
    record_property("seconds", world.assert_heals())
