"""Corrections, retention and a restore leave the space as a fill from the journal would."""

import shutil

from lineage_mesh.store.backup import restore
from tests.cli.support import cli
from tests.nebula.test_answers import contents
from tests.support.events import DB, at, copy
from tests.support.graphs import pairs
from tests.support.nebula import live, url_of
from tests.support.processes import eventually, run_command
from tests.tasks.support import STORIES

pytestmark = live


def assert_space_is_right(node, space, config):
    """Stops the node."""
    assert node.client.status().complete
    assert node.stop() == 0
    flags = ["--data-dir", node.data_dir, "--store", url_of(space), "--config", config]
    assert run_command("store", "check", *flags).returncode == 0
    kept_up = contents(space)
    assert run_command("store", "rebuild", *flags).returncode == 0
    assert contents(space) == kept_up != []


def test_retracting_reprocessing_archiving_and_restoring(mesh, space, tmp_path):
    config = tmp_path / "mesh.toml"
    config.write_text('[retention]\narchive_dir = "archive"')
    node = mesh.node("eu", None, "--store", url_of(space), "--config", config)

    def sources():
        return pairs(node.client.upstream("t").edges)

    stories = ["03-blind-spots/dbt.jsonl", "03-blind-spots/queries.csv", "11-failing-endpoint/traces.jsonl"]
    ingested = cli("ingest", *(STORIES / it for it in stories), "--namespace", DB, "--server", node.grpc)
    assert ingested.exit_code == 0, ingested.output
    node.client.ingest([copy("load", 24 * day, "b" if day % 4 > 1 else "a", "t", "x") for day in range(12)])
    node.client.backup(tmp_path / "backup")

    assert node.client.reprocess(job="load", since=at(24 * 6), retract=True).retracted == 6
    assert sources() == ["a > t"]
    node.client.reprocess(job="load", since=at(24 * 7), until=at(24 * 7 + 1))
    assert sources() == ["b > t"]
    node.client.ingest([copy("later", 24 * 20, "c", "t", "x")])
    node.client.run_retention()
    assert sources() == ["b > t", "c > t"]
    assert_space_is_right(node, space, config)
    assert node.logged("nebula_refilling") == []

    # The space is now ahead of the backup, and its ids may mean other things.
    shutil.rmtree(node.data_dir)
    restore(tmp_path / "backup", node.data_dir)
    node.start()
    eventually(lambda: node.client.status().complete)
    assert sources() == ["b > t"]
    assert_space_is_right(node, space, config)
    assert len(node.logged("nebula_refilling")) == 1
