import shutil
import time

from lineage_mesh.store import checkpoints
from lineage_mesh.store.checkpoints import Checkpoints
from lineage_mesh.store.sqlite import connect
from tests.support.processes import eventually


def _opened(path):
    db = connect(path)
    db.execute("CREATE TABLE rows (body BLOB)")
    return db, Checkpoints(path, db)


def test_a_commit_reaches_the_file_itself_without_the_writer(tmp_path):
    db, copier = _opened(tmp_path / "a.db")
    db.execute("INSERT INTO rows VALUES ('marker')")
    copier.committed()

    def without_its_log():
        return b"marker" in shutil.copy(tmp_path / "a.db", tmp_path / "copy.db").read_bytes()

    eventually(without_its_log)
    copier.close()
    db.close()


def test_the_log_starts_anew_under_a_writer_that_never_pauses(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_CROWDED_PAGES", 50)
    monkeypatch.setattr(checkpoints, "_PAUSE_SECONDS", 0)
    db, copier = _opened(tmp_path / "a.db")

    def restarts():
        with (tmp_path / "a.db-wal").open("rb") as log:
            return int.from_bytes(log.read(16)[12:])

    rows, deadline = 0, time.monotonic() + 60
    while restarts() < 3 and time.monotonic() < deadline:
        db.execute("BEGIN IMMEDIATE")
        db.execute("INSERT INTO rows VALUES (zeroblob(20000))")
        time.sleep(0.002)  # so that checkpoints fall within transactions
        db.execute("COMMIT")
        copier.committed()
        rows += 1
    assert restarts() >= 3
    copier.close()
    assert db.execute("SELECT count(*) FROM rows").fetchone() == (rows,)
    db.close()
