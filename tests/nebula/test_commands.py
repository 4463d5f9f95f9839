"""store rebuild and store check."""

import json

import pytest

from tests.cli.support import cli
from tests.support.events import copy
from tests.support.graphs import Graph, embedded
from tests.support.nebula import live, ngql, store_in, url_of
from tests.support.processes import free_port, run_command


@pytest.fixture
def folder(tmp_path):
    with Graph(tmp_path / "data", new_store=embedded) as graph:
        graph.add(copy("j", 1, "a", "b", "x", "y"), copy("k", 1, "b", "c", "x"))
    return tmp_path / "data"


def test_rebuild_and_check_follow_the_section_of_the_folders_role(folder):
    config = folder.with_name("mesh.toml")
    config.write_text(
        '[node]\ndata_dir = "absent"\n[aggregator]\ndata_dir = "data"\nnaming.exclude_jobs = ["/k"]'
    )
    rebuilt = run_command("store", "rebuild", "--config", config)
    assert rebuilt.stdout.startswith("Rebuilt the embedded store from ")
    assert "facts stored" in rebuilt.stderr
    checked = run_command("store", "check", "--config", config)
    assert (checked.returncode, checked.stdout) == (0, "The store agrees with the journal on all 3 edges.\n")


def test_a_folder_that_is_absent_or_in_use_is_an_error(folder):
    absent = cli("store", "rebuild", "--data-dir", folder / "absent")
    assert (absent.exit_code, "is not a data folder" in absent.stderr) == (2, True)
    with Graph(folder, new_store=embedded):
        busy = run_command("store", "rebuild", "--data-dir", folder)
    assert (busy.returncode, "another process is using" in busy.stderr) == (2, True)


def test_a_rebuild_says_why_it_cannot_begin(folder):
    url = f"nebula://me:hunter2@127.0.0.1:{free_port()}/eu"
    result = run_command("store", "rebuild", "--data-dir", folder, "--store", url)
    assert (result.returncode, "Error: cannot reach NebulaGraph" in result.stderr) == (2, True)
    assert "hunter2" not in result.stderr


@live
def test_moving_to_nebulagraph_finding_damage_and_repairing_it(folder, space):
    def store(command, *flags):
        return run_command("store", command, "--data-dir", folder, "--store", url_of(space), *flags)

    assert (store("check").returncode, ngql(space, "MATCH (v) RETURN v")) == (1, [])
    assert store("rebuild").returncode == 0
    assert store("check").stdout == "The store agrees with the journal on all 5 edges.\n"

    [(source, target, rank)] = ngql(
        space,
        "MATCH (:asset{name: 'a'})-[:has_column]->(a)-[e:derives]->(b) WHERE b.`column`.name == 'y' "
        "RETURN id(a), id(b), rank(e)",
    )
    ngql(space, f"DELETE EDGE derives {source}->{target}@{rank}")
    damaged = store("check", "--format", "json")
    assert damaged.returncode == 1
    found = [
        (each["job"], each["direction"], each["found"]) for each in json.loads(damaged.stdout)["differences"]
    ]
    assert sorted(found) == [("j", "downstream", 2), ("j", "upstream", 2)]

    assert (store("rebuild").returncode, store("check").returncode) == (0, 0)
    with Graph(folder, new_store=store_in(space)) as graph:
        assert graph.columns() == ["a.x > b.x", "a.y > b.y", "b.x > c.x"]
