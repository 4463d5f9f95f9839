"""The journal with part of it in the archive."""

import asyncio
import hashlib
import itertools
import json
import shutil
import sys
from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

import duckdb
import pytest
from prometheus_client import CollectorRegistry

from global_aggregator import repair
from global_aggregator.follower import Follower
from global_aggregator.settings import AggregatorSettings
from lineage_mesh.api.process import in_background
from lineage_mesh.bus.memory import MemoryBus
from lineage_mesh.model.errors import NotFoundError, UnavailableError
from lineage_mesh.model.names import NamingRules
from lineage_mesh.model.replication import Verdict
from lineage_mesh.model.times import DAY, to_micros
from lineage_mesh.store.archive import mover, parquet
from lineage_mesh.store.archive.places import Folder
from lineage_mesh.store.derived import discard
from lineage_mesh.store.embedded import EmbeddedStore
from lineage_mesh.store.graph import LiveGraph
from lineage_mesh.store.journal import AGGREGATOR, Journal
from lineage_mesh.store.rebuild import rebuild
from lineage_mesh.store.retention import Retention
from lineage_mesh.store.scan import facts_between, raw_events
from lineage_mesh.wire.deltas import ENVELOPE_BYTES
from regional_node.collectors.openlineage.events import OpenLineageCollector
from regional_node.raw_events import KINDS, heading_of
from regional_node.relay import Relay
from tests.support.events import at, copy
from tests.support.graphs import Graph
from tests.support.processes import eventually

YEAR = 365 * DAY


class Crash(BaseException):
    pass


class AllRead:
    formats, heading = tuple(KINDS), staticmethod(heading_of)

    def read_through(self):
        return 2**62

    def in_use(self):
        return ()

    def release(self, origins):
        pass


class Node:
    def __init__(self, folder):
        self.journal = Journal(folder / "data", "eu", Folder(folder / "archive"))
        self.graph = LiveGraph(self.journal, NamingRules(), EmbeddedStore())

    def close(self):
        self.graph.close()
        self.journal.close()

    def add(self, *hours, columns=("x",)):
        for hour in hours:
            text = json.dumps(copy("j", hour, "a", "b", *columns)).encode()
            self.journal.append([OpenLineageCollector().collect(text, to_micros(at(hour)))[0]])
        self.graph.catch_up()

    def retain(self, hour, hot=0):
        return Retention(self.graph, AllRead()).run(to_micros(at(hour)) + hot, hot, 7 * YEAR)

    def record(self):
        journal = self.journal
        events = {(raw.origin, *raw[1:4]) for raw in raw_events(journal, AllRead.formats, bool, bool)}
        logs = [journal.read_log(log, 1, 2**30) for log in sorted(journal.heads)]
        return list(facts_between(journal, 0, journal.position, lambda: None)), logs, events


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr(mover, "SEGMENT_ROWS", 5)
    monkeypatch.setattr(mover, "_DELETED_AT_ONCE", 4)


@pytest.fixture
def node(tmp_path, small_segments):
    with closing(Node(tmp_path)) as opened:
        opened.add(*range(10))
        yield opened


def archived(folder, table, column):
    return [
        row[0]
        for row in duckdb.sql(
            f"SELECT {column} FROM '{folder}/archive/{table}/*/*.parquet' ORDER BY 1"
        ).fetchall()
    ]


def test_any_range_of_a_log_reads_the_same_once_archived(node):
    [(log, head)] = node.journal.heads.items()
    ranges = list(itertools.product(range(1, head.head + 1), (1, 300, 2**30), (-1, 1, 7)))
    before, digests = (
        [node.journal.read_log(log, *each) for each in ranges],
        list(map(node.journal.digest_at, range(16))),
    )
    assert node.retain(7.5).facts_archived == head.head - 2
    assert [node.journal.read_log(log, *each) for each in ranges] == before
    assert list(map(node.journal.digest_at, range(16))) == digests
    assert Retention(node.graph).hot_use()[:2] == (2, 2)


def test_an_emptied_journal_goes_on_counting_and_opens_without_its_archive(tmp_path):
    with closing(Node(tmp_path)) as node:
        node.add(0, 1)
        position = node.journal.position
        node.retain(5)
        assert Retention(node.graph).hot_use()[:2] == (0, 0)
    (tmp_path / "archive").rename(tmp_path / "away")
    with closing(Node(tmp_path)) as node:
        assert node.journal.position == node.graph.fold.position == position
        node.add(6)
        assert (node.journal.read_after(position, 1, 1)[0].position, node.journal.last_raw_event()) == (
            position + 1,
            3,
        )
        with pytest.raises(UnavailableError, match="cannot find"):
            node.retain(7)
    assert not (tmp_path / "archive").exists()
    with (
        closing(Journal(tmp_path / "data", "eu")) as journal,
        pytest.raises(UnavailableError, match="none is configured"),
    ):
        rebuild(journal, NamingRules(), EmbeddedStore(), print)
    assert (tmp_path / "data" / "graph.db").exists()


def test_a_crash_at_any_step_loses_nothing_and_archives_nothing_twice(tmp_path, small_segments, monkeypatch):
    """Steps are commits and writes to the archive. Each attempt gets one step further than the last."""
    left = [0]

    def step():
        left[0] -= 1
        if left[0] == 0:
            raise Crash

    changing, put = Journal.changing, Folder.put

    @contextmanager
    def crashing(self, **options):
        with changing(self, **options) as db:
            yield db
            step()

    with closing(Node(tmp_path / "first")) as node:
        node.add(*range(8))
        expected = node.record()
    monkeypatch.setattr(Journal, "changing", crashing)
    monkeypatch.setattr(Folder, "put", lambda *arguments: (put(*arguments), step()))
    for steps in itertools.count(1):
        folder = shutil.copytree(tmp_path / "first", tmp_path / str(steps))
        left[0] = steps
        with closing(Node(folder)) as node, suppress(Crash):
            node.retain(6.5)
            break
        with closing(Node(folder)) as node:
            assert node.record() == expected
            node.retain(9)
            assert (node.record(), Retention(node.graph).hot_use()[:2]) == (expected, (0, 0))
        assert archived(folder, "events", "number") == list(range(1, 9))
        assert archived(folder, "facts", "position") == [each.position for each in expected[0]]
        assert len(archived(folder, "runs", "origin")) == 8
    assert steps > 15


def test_rows_stay_if_the_archive_does_not_keep_what_it_was_given(node, monkeypatch):
    put = Folder.put
    monkeypatch.setattr(Folder, "put", lambda self, key, data: put(self, key, data[:-1]))
    with pytest.raises(UnavailableError, match="is damaged"):
        node.retain(20)
    assert Retention(node.graph).hot_use()[:2] == (10, node.journal.position)


def test_rows_stay_without_pyarrow(node, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(UnavailableError, match=r"needs pyarrow.*`archive`"):
        node.retain(20)
    assert Retention(node.graph).hot_use()[:2] == (10, node.journal.position)


def test_a_damaged_or_missing_segment_is_named(node, tmp_path):
    node.retain(20)
    assert Retention(node.graph).check() == []
    first, second, *_ = sorted((tmp_path / "archive").glob("facts/*/*"))
    first.unlink()
    first.write_bytes(second.read_bytes())
    second.unlink()
    damaged, missing = Retention(node.graph).check()
    assert (f"{first} is damaged" in damaged, f"cannot read {second}" in missing) == (True, True)
    with pytest.raises(UnavailableError, match="is damaged"):
        node.record()


def test_a_newer_segment_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "FORMAT_VERSION", 2)
        data = parquet.encode(parquet.Table.FACTS, [(1, "eu", b"", 1, b"", b"")])
    with pytest.raises(UnavailableError, match="it has format 2; this release reads 1"):
        parquet.Reader(parquet.Table.FACTS, data, "it")


def test_events_and_runs_expire_and_facts_do_not(node, tmp_path):
    facts = node.record()[0]
    node.retain(20)
    assert node.retain(-1, hot=7 * YEAR).segments_expired == 0
    assert node.retain(4.5, hot=7 * YEAR).segments_expired == 2
    assert archived(tmp_path, "events", "number") == [6, 7, 8, 9, 10]
    node.retain(20, hot=7 * YEAR)
    assert [each.parts[-3] for each in (tmp_path / "archive").glob("*/*/*")] == ["facts"] * 3
    assert (node.record()[0], node.record()[2]) == (facts, set())


def test_an_event_from_a_clock_years_ahead_holds_up_nothing(node):
    node.add(50_000, 11, 30)
    assert node.retain(20).events_archived == 12


def test_a_fact_in_fragments_is_folded_from_across_segments(tmp_path, small_segments):
    columns = [hashlib.sha256(b"%d" % number).hexdigest() for number in range(3000)]
    with closing(Node(tmp_path)) as node:
        node.add(0, columns=columns)
        node.add(1, columns=columns)
        node.retain(5)
        assert len(node.journal.archive.index.segments["facts"]) > 1
    (tmp_path / "data" / "graph.db").unlink()
    with closing(Node(tmp_path)) as node:
        node.graph.catch_up()
        assert (node.graph.fold.quarantined, node.graph.fold.binding_count) == (0, 1)


def test_a_discarded_log_leaves_the_archive_too_and_can_be_fetched_anew(tmp_path):
    with Graph(tmp_path / "hub", archive=Folder(tmp_path / "archive")) as hub:
        hub.add(copy("j", 1, "a", "b", "x"), region="eu").add(copy("k", 1, "c", "d", "x"), region="us")
        [log] = [each.log_id for each in hub.journal.heads.values() if each.region == "us"]
        delta = hub.journal.read_log(log, 1, 2**30)
        for _ in range(2):
            assert Retention(hub.live).run(to_micros(at(9)), 0, YEAR).facts_archived >= len(delta.facts)
            hub.journal.discard(log)
            hub.restart()
            assert hub.tables() == ["a > b"]
            assert hub.journal.apply([delta]) == [Verdict.APPLY]
            hub.settle()
            assert (hub.tables(), hub.journal.read_log(log, 1, 2**30)) == (["a > b", "c > d"], delta)


def test_a_log_that_is_discarded_halfway_through_a_move_is_kept_when_it_comes_again(tmp_path, monkeypatch):
    """Had its facts their old positions again, they would be deleted as archived."""
    with Graph(tmp_path / "hub", archive=Folder(tmp_path / "archive")) as hub:
        hub.add(copy("j", 1, "a", "b", "x"))
        [log] = hub.journal.heads
        delta = hub.journal.read_log(log, 1, 2**30)
        with monkeypatch.context() as patch:
            patch.setattr(mover.Mover, "_delete_facts", lambda *_: None)
            Retention(hub.live).run(to_micros(at(9)), 0, YEAR)
        hub.journal.discard(log)
        assert hub.journal.fact_count == 0
        hub.restart()
        assert hub.journal.apply([delta]) == [Verdict.APPLY]
        hub.settle()
        Retention(hub.live).run(to_micros(at(9)), 0, YEAR)
        assert (hub.journal.read_log(log, 1, 2**30), hub.journal.fact_count) == (delta, len(delta.facts))


def test_no_log_is_discarded_while_the_graph_could_not_be_built_again(tmp_path):
    with Graph(tmp_path / "hub", archive=Folder(tmp_path / "archive")) as hub:
        hub.add(copy("j", 1, "a", "b", "x")).add(copy("k", 1, "c", "d", "x"), region="us")
        Retention(hub.live).run(to_micros(at(9)), 0, YEAR)
        (tmp_path / "archive").rename(tmp_path / "away")
        hub.live.start()
        with pytest.raises(UnavailableError, match="cannot find"):
            hub.live.discard(next(iter(hub.journal.heads))).result(60)
        assert hub.tables() == ["a > b", "c > d"]


def test_an_asset_is_not_called_unknown_by_a_graph_that_cannot_be_built(tmp_path):
    with Graph(tmp_path / "hub", archive=Folder(tmp_path / "archive")) as hub:
        Retention(hub.add(copy("j", 1, "a", "b", "x")).live).run(to_micros(at(9)), 0, YEAR)
    discard(tmp_path / "hub" / "graph.db")
    with (
        closing(Journal(tmp_path / "hub", AGGREGATOR)) as journal,
        closing(LiveGraph(journal, NamingRules(), EmbeddedStore())) as graph,
    ):
        graph.start()
        eventually(lambda: graph.failure)
        with pytest.raises(UnavailableError, match="so far no b; part of the journal"), graph.steady():
            raise NotFoundError("no b")


def test_repair_reads_each_segment_about_once(tmp_path, monkeypatch):
    """Pulled side by side, the logs would push each other's segments out of the cache."""
    monkeypatch.setattr(mover, "SEGMENT_ROWS", 20)
    monkeypatch.setattr(repair, "_SHORT_FACTS", 10)
    for start in range(0, 120, 20):
        with closing(Node(tmp_path)) as node:
            node.add(*range(start, start + 20))
            node.journal.mark_published({log: each.head for log, each in node.journal.heads.items()})
    reads, get, bus = [], Folder.get, MemoryBus()
    bus.max_message_bytes = ENVELOPE_BYTES + 300

    async def pull(node, hub):
        follower = Follower(hub.live, bus, AggregatorSettings(data_dir=tmp_path), tuple)
        relay = Relay(node.graph, bus, SimpleNamespace(heartbeat_seconds=0.05))
        async with in_background(follower.run), relay.running(CollectorRegistry()), asyncio.timeout(60):
            while hub.journal.heads != node.journal.heads:
                await asyncio.sleep(0.05)
            await follower.close()

    with closing(Node(tmp_path)) as node, Graph(tmp_path / "hub") as hub:
        node.retain(200)
        monkeypatch.setattr(Folder, "get", lambda self, key: (reads.append(key), get(self, key))[1])
        asyncio.run(pull(node, hub))
    assert 6 <= len(set(reads)) <= len(reads) <= 2 * len(set(reads))
