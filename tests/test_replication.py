"""The rules of logs, deltas and lag, and the journal that keeps them."""

import sqlite3
from contextlib import closing

import pytest

from lineage_mesh.model.errors import ConfigError
from lineage_mesh.model.replication import Freshness, Verdict
from lineage_mesh.store.journal import AGGREGATOR, Entry, Journal


def test_deltas_apply_in_order_and_once(tmp_path):
    with (
        closing(Journal(tmp_path / "eu", "eu")) as node,
        closing(Journal(tmp_path / "hub", AGGREGATOR)) as hub,
    ):
        node.append([Entry([b"1", b"2", b"3", b"4"], {}, None)])
        [log_id] = node.heads

        def delta(first, last):
            return node.read_log(log_id, first, 1000, limit=last - first + 1)

        forged, foreign = delta(3, 4)._replace(facts=[b"3", b"x"]), delta(3, 4)._replace(region="us")
        assert hub.apply([delta(2, 3), delta(1, 2), delta(1, 2), forged, foreign, delta(2, 4)]) == [
            Verdict.GAP, Verdict.APPLY, Verdict.DUPLICATE, Verdict.DIVERGED, Verdict.DIVERGED, Verdict.APPLY,
        ]  # fmt: skip
        assert hub.heads == node.heads
        assert [fact.body for fact in hub.read_after(0, 10, 1000)] == [b"1", b"2", b"3", b"4"]


def test_each_start_has_a_new_log_that_ships_its_own_content_once(tmp_path):
    for _ in range(2):
        with closing(Journal(tmp_path, "eu")) as journal:
            journal.append([Entry([b"run"], {b"id": b"content"}, None)] * 2)
    with closing(Journal(tmp_path, "eu")) as journal:
        assert [journal.read_log(log, 1, 1000).facts for log in journal.heads] == [
            [b"content", b"run", b"run"]
        ] * 2


def test_a_folder_is_refused_to_a_second_process_another_region_and_an_older_release(tmp_path):
    with closing(Journal(tmp_path, "eu")), pytest.raises(ConfigError, match="another process"):
        Journal(tmp_path, "eu")
    with pytest.raises(ConfigError, match="node of region eu"):
        Journal(tmp_path, "us")
    with closing(sqlite3.connect(tmp_path / "journal.db")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(ConfigError, match="has format 2"):
        Journal(tmp_path, "eu")


def test_lag_is_the_age_of_the_newest_heartbeat_that_is_fully_applied():
    freshness = Freshness(started=100, stale_after=10)

    def seen(applied, now):
        status = freshness.status("eu", {b"log": applied} if applied else {}, now)
        return status.lag_seconds, status.stale, status.missing

    assert seen(0, 101) == (1, True, True)
    for now, head in ((102, 5), (103, 9), (104, 20)):
        freshness.heard("eu", {b"log": head}, now)
    assert seen(4, 105) == (5, True, False)
    assert seen(10, 105) == (2, False, False)
    assert seen(20, 106) == (2, False, False)
    assert seen(20, 120) == (16, True, False)
