"""The rules of logs, deltas and lag, and the journal that keeps them."""

import asyncio
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from lineage_mesh.api.process import in_background
from lineage_mesh.bus.memory import MemoryBus
from lineage_mesh.model.errors import ConfigError
from lineage_mesh.model.freshness import Freshness
from lineage_mesh.model.names import NamingRules
from lineage_mesh.model.replication import Heartbeat, LogHead, Verdict
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import AGGREGATOR, Entry, Journal
from lineage_mesh.wire.deltas import decode_delta
from regional_node.relay import Relay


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


def test_facts_that_arrive_while_a_delta_is_sent_wait_for_company(tmp_path):
    bus, sent = MemoryBus(), []

    async def relay_all(graph):
        relay = Relay(graph, bus, SimpleNamespace(heartbeat_seconds=1))

        def add(fact):
            graph.journal.append([Entry([fact], {}, None)])
            relay.notify()

        async def publish(region, _, data):
            sent.append(list(decode_delta(region, data).facts))
            if len(sent) == 1:
                add(b"2")
                asyncio.get_running_loop().call_later(0.05, add, b"3")

        bus.publish_delta = publish
        add(b"1")
        async with in_background(relay.publish):
            while sum(map(len, sent)) < 3:
                await asyncio.sleep(0.01)

    with (
        closing(Journal(tmp_path, "eu")) as journal,
        closing(LiveGraph(journal, NamingRules(), EmbeddedStore())) as graph,
    ):
        asyncio.run(relay_all(graph))
    assert sent == [[b"1"], [b"2", b"3"]]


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
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(ConfigError, match="has format 99"):
        Journal(tmp_path, "eu")


def beat(number, node=b"a", leaving=False, **heads):
    logs = {log.encode(): LogHead("eu", log.encode(), head) for log, head in heads.items()}
    return Heartbeat(logs, node, number, leaving=leaving)


def seen(freshness, now, **applied):
    status = freshness.status({log.encode(): count for log, count in applied.items()}, {}, now)
    return status.lag_seconds, status.stale


@pytest.fixture
def freshness():
    return Freshness("eu", started=100, stale_after=10, forget_after=15)


def test_lag_is_the_age_of_the_newest_heartbeat_that_is_fully_applied(freshness):
    assert (seen(freshness, 101), freshness.status({}, {}, 101).missing) == ((1, True), True)
    for now, head in ((102, 5), (103, 9), (104, 20)):
        freshness.heard(beat(now, a=head), now)
    assert seen(freshness, 105, a=4) == (5, True)
    assert seen(freshness, 105, a=10) == (2, False)
    assert seen(freshness, 106, a=20) == (2, False)
    # A slow query, or a graph that is being built again, shows less than was once applied.
    assert seen(freshness, 106, a=5) == (4, False)
    assert seen(freshness, 106) == (6, True)
    freshness.heard(beat(104, a=20), 119)
    assert seen(freshness, 120, a=20) == (16, True)


def test_a_region_is_as_fresh_as_its_stalest_node_until_that_is_forgotten(freshness):
    for now in (101, 102):
        freshness.heard(beat(now, b"a", a=now), now)
        freshness.heard(beat(now, b"b", b=1), now)
    freshness.heard(beat(113, b"b", b=1), 113)
    assert seen(freshness, 113, a=101, b=1) == (12, True)
    freshness.heard(beat(117, b"b", b=1), 117)
    assert seen(freshness, 117, a=101, b=1) == (0, False)
    assert freshness.unreachable({b"a": LogHead("eu", b"a", 101)}) == {b"a": (1, 117)}
    assert freshness.unreachable({b"a": LogHead("eu", b"a", 102)}) == {}


def test_a_restarted_node_takes_over_at_once_and_so_does_the_clone_of_one_that_has_left(freshness):
    freshness.heard(beat(1, b"a", a=3), 101)
    freshness.heard(beat(1, b"b", a=7), 103)
    assert (list(freshness.peers), seen(freshness, 104, a=3)) == ([b"b"], (3, False))
    freshness.heard(beat(1, b"c", a=1), 104)
    freshness.heard(beat(2, b"b", leaving=True, a=7), 105)
    freshness.heard(beat(2, b"c", a=1), 106)
    assert (list(freshness.peers), seen(freshness, 106, a=7)) == ([b"c"], (0, False))


def test_clones_that_hold_the_same_both_count(freshness):
    for now in (101, 102, 103):
        for node in (b"a", b"b"):
            freshness.heard(beat(now, node, old=5), now + (node == b"b") / 2)
    assert sorted(freshness.peers) == [b"a", b"b"]


def test_a_roster_that_comes_after_its_node_was_forgotten_vouches_for_nothing(freshness):
    freshness.heard(beat(1, b"a", a=14), 101)
    clone = beat(1, b"clone")._replace(roster=b"digest")
    forgotten = freshness.heard(clone, 102)
    freshness.heard(beat(1, b"restored"), 103)
    assert sorted(freshness.peers) == [b"a", b"restored"]
    freshness.heard(clone._replace(number=2), 104)
    forgotten.roster.heads = beat(1, a=14).logs
    freshness.review(forgotten)
    assert sorted(freshness.peers) == [b"a", b"clone", b"restored"]
