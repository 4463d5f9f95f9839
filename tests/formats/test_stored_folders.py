"""Data folders, archives and backups that releases wrote. Add a file for each version; never remake one.

Each has every kind of raw event and a catalog file. Version 2 has also retracted the job `mistake`, archived
and pruned, and comes with its archive and a backup.
"""

import sqlite3
import tarfile
from contextlib import closing
from fnmatch import fnmatch
from pathlib import Path

import pytest

from lineage_mesh.model.errors import ConfigError
from lineage_mesh.model.names import NamingRules
from lineage_mesh.store import journal_schema
from lineage_mesh.store.backup import back_up_folder, restore
from lineage_mesh.store.fold.fold import Fold
from lineage_mesh.store.folder import KEPT_FILES
from lineage_mesh.store.journal import Journal
from lineage_mesh.store.nebula.ledger import Ledger as NebulaLedger
from regional_node.collectors.sql.ledger import Ledger
from tests.support.events import at
from tests.support.graphs import pairs
from tests.support.processes import run_command

EDGES = [
    "b.x > declared.x",
    "c.x > b.x",
    "dw.raw.people.email > dw.main.mail.email",
    "public.src.x > public.facet.x",
    "public.src.x > public.filed.x",
]
MISTAKE = "a.x > wrong.x"


def unpack(version, folder):
    with tarfile.open(Path(__file__).with_name(f"folder-{version}.tar.xz")) as tar:
        tar.extractall(folder, filter="data")
    return folder / "eu"


def query(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def facts_in(folder):
    return query(folder / "journal.db", "SELECT sum(head) FROM logs")[0][0]


def test_a_folder_of_version_1_opens_whole_and_only_in_one_process(mesh, tmp_path):
    facts = facts_in(unpack(1, tmp_path))
    node = mesh.node("eu", None, "--catalog", tmp_path / "catalog.yaml")
    assert pairs(node.client.edges("column")) == [MISTAKE, *EDGES]
    assert "a.x > b.x" in pairs(node.client.edges("column", as_of=at(5)))
    done = node.client.reprocess(everything=True, dry_run=True)
    assert (done.selected, done.skipped, node.positions()) == (46, 0, {"eu": facts})
    assert query(node.data_dir / "journal.db", "PRAGMA user_version") == [(journal_schema.FORMAT_VERSION,)]

    derived = ("lock", "graph.db", "nebula.db", "*-wal", "*-shm")
    names = [each.name for each in node.data_dir.iterdir()]
    assert [name for name in names if not any(fnmatch(name, each) for each in (*KEPT_FILES, *derived))] == []

    second = run_command("node", "--region", "eu", "--data-dir", node.data_dir)
    assert (second.returncode, "another process is using" in second.stderr) == (2, True)
    node.kill()
    Journal(node.data_dir, "eu").close()


def test_a_backup_and_an_archive_of_version_1(mesh, tmp_path):
    unpack(2, tmp_path)
    assert restore(tmp_path / "backup-1.tar.zst", tmp_path / "restored").journal_format == 2
    node = mesh.node(
        "eu",
        name="restored",
        LINEAGE_MESH_RETENTION__ARCHIVE_DIR=str(tmp_path / "archive"),
        LINEAGE_MESH_RETENTION__KEEP_YEARS="1000",
    )
    assert pairs(node.client.edges("column")) == EDGES
    assert list(node.client.archive(check=True).problems) == []
    assert node.client.reprocess(job="mistake").restored == 1
    assert pairs(node.client.edges("column")) == [MISTAKE, *EDGES]


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    path = unpack(1, tmp_path) / "journal.db"
    tables = query(path, "SELECT * FROM sqlite_schema")
    first, second, *rest = journal_schema._STEPS
    monkeypatch.setattr(journal_schema, "_STEPS", (first, (*second, "NOT SQL"), *rest))
    with pytest.raises(ConfigError, match="cannot open"):
        Journal(path.parent, "eu")
    assert (query(path, "PRAGMA user_version"), query(path, "SELECT * FROM sqlite_schema")) == (
        [(1,)],
        tables,
    )


def test_a_backup_of_an_old_folder_leaves_it_to_its_own_release(tmp_path):
    folder = unpack(1, tmp_path)
    assert back_up_folder(folder, tmp_path / "backup").journal_format == 1
    assert query(folder / "journal.db", "PRAGMA user_version") == [(1,)]


def test_a_newer_folder_is_refused_untouched(tmp_path):
    folder = unpack(2, tmp_path)
    query(folder / "journal.db", "PRAGMA user_version = 99")
    before = {each.name: each.read_bytes() for each in folder.iterdir()}
    refused = run_command("node", "--region", "eu", "--data-dir", folder)
    assert (refused.returncode, "has format 99; this release reads" in refused.stderr) == (2, True)
    with pytest.raises(ConfigError, match="has format 99"):
        back_up_folder(folder, tmp_path / "backup")
    assert {each.name: each.read_bytes() for each in folder.iterdir()} == before


def test_derived_files_of_another_version_are_started_anew(tmp_path):
    folder = unpack(1, tmp_path)
    for name in ("graph.db", "sql.db"):
        query(folder / name, "UPDATE progress SET recipe = '9' || recipe")
    NebulaLedger(folder / "nebula.db").close()
    query(folder / "nebula.db", "INSERT INTO stamps VALUES (1, 'newer', 1)")
    query(folder / "nebula.db", "PRAGMA user_version = 99")
    with (
        closing(Journal(folder, "eu")) as journal,
        closing(Fold(journal, NamingRules())) as fold,
        closing(Ledger(journal)) as ledger,
        closing(NebulaLedger(folder / "nebula.db")) as nebula,
    ):
        assert (fold.position, ledger.cursor, nebula.stamps()) == (0, 0, {})
