"""Corrections, on a real node and aggregator."""

import json
import shutil
from contextlib import closing

import msgspec
import pytest

from lineage_mesh.api.queries import now
from lineage_mesh.model.errors import InvalidInputError
from lineage_mesh.model.facts import Retraction, Source, decode, encode
from lineage_mesh.model.requests import Dataset, DeclaredEdge
from lineage_mesh.model.times import to_datetime
from lineage_mesh.store.backup import restore
from lineage_mesh.store.derived import discard
from lineage_mesh.store.journal import Entry, Journal, RawEvent
from regional_node.collectors.collected import compress
from regional_node.collectors.openlineage.events import OpenLineageCollector
from tests.cli.support import cli
from tests.sql_ingest.support import Place, arrow
from tests.support import dbt
from tests.support.events import at, copy, dataset, run_event
from tests.support.graphs import pairs
from tests.support.processes import eventually, wait_until_caught_up


@pytest.fixture
def place(servers):
    return Place(servers.node)


def counts(done):
    names = ("changed", "retracted", "restored", "unchanged", "skipped")
    return {name: getattr(done, name) for name in names if getattr(done, name)}


def at_the_hub(servers, place):
    wait_until_caught_up(servers.hub, servers.node)
    return sorted(
        {arrow(each) for each in servers.hub.client.edges("column") if place.host in each.target.namespace}
    )


def declare(place, job, *edges, **options):
    def end(dotted):
        return Dataset(place.namespace, *dotted.split("."))

    listed = [DeclaredEdge(*map(end, each.split(" > "))) for each in edges]
    return place.node.client.declare(place.namespace, job, listed, **options)


def test_a_parsers_mistake_is_mended_here_and_at_the_aggregator(servers, place):
    """The journal gets the raw text of one event with the facts of another, as from a faulty collector."""
    right, wrong = (
        OpenLineageCollector().collect(
            json.dumps(copy("mend", 1, source, "b", "x", namespace=place.namespace)).encode(), now()
        )[0]
        for source in ("a", "misread")
    )
    fact = msgspec.structs.replace(decode(wrong.facts[0]), origin=right.raw.origin)
    unreadable = RawEvent(b"u" * 16, "openlineage", fact.event_time, now(), compress(b'{"producer": "odd"}'))
    servers.node.stop()
    with closing(Journal(servers.node.data_dir, "eu")) as journal:
        journal.append(
            [wrong._replace(facts=[encode(fact)], raw=right.raw), wrong._replace(facts=[], raw=unreadable)]
        )
    servers.node.start()
    assert at_the_hub(servers, place) == ["misread.x > b.x"]
    position, command = (
        servers.node.positions(),
        ("reprocess", "--job", "mend", "--server", servers.node.grpc),
    )

    preview = cli(*command, "--dry-run").stdout
    assert all(each in preview for each in ("1 changed", "+ a.x -> b.x", "- misread.x -> b.x", "dry run"))
    assert servers.node.positions() == position

    done = json.loads(cli(*command, "--format", "json").stdout)
    assert (done["changed"], done["jobs"][0]["added"]) == (1, ["a -> b", "a.x -> b.x"])
    assert place.columns() == at_the_hub(servers, place) == ["a.x > b.x"]
    again = servers.node.client.reprocess(job="mend")
    assert (counts(again), again.position) == ({"unchanged": 1}, done["position"])

    skipped = cli("reprocess", "--producer", "odd", "--server", servers.node.grpc)
    assert (skipped.exit_code, "eventTime: is required" in skipped.stdout) == (1, True)


def test_a_retraction_of_every_kind_lasts_until_it_is_reprocessed(servers, place):
    node, namespace = servers.node, place.namespace
    people = dbt.node("source.crm.people")
    model = dbt.node("model.mail", "select email from dw.raw.people", "source.crm.people")
    tables = [dataset(name, namespace) for name in ("public.src", "public.facet")]

    def send():
        place.emit(
            copy("plain", 101, "src", "event", "x", namespace=namespace),
            run_event(
                "with-sql",
                102,
                tables[:1],
                tables[1:],
                sql={"query": "insert into facet (x) select x from src"},
            ),
        )
        place.send("create table logged as select * from src", hours=103)
        place.send("create view filed as select * from src", "views.sql", 104)
        declare(place, "by-hand", "src.x > declared.x", run_id="r", event_time=at(105))
        node.client.ingest_dbt(dbt.manifest(106, people, model), namespace=namespace)

    place.send("create table src (x int)", "schema.sql", 1)
    send()
    whole, period = place.columns(), {"since": at(100), "until": at(110)}
    assert len(whole) == 6
    assert counts(node.client.reprocess(**period)) == {"unchanged": 6}
    assert counts(node.client.reprocess(**period, retract=True, dry_run=True)) == {"retracted": 6}
    assert place.columns() == whole

    assert counts(node.client.reprocess(**period, retract=True)) == {"retracted": 6}
    assert place.tables() == at_the_hub(servers, place) == []
    send()
    place.send("create table src (x int, y int)", "schema.sql", 2)
    assert place.tables() == []
    node.kill()
    discard(node.data_dir / "sql.db")
    node.start()
    send()
    assert place.tables() == at_the_hub(servers, place) == []
    assert counts(node.client.reprocess(**period, retract=True)) == {"unchanged": 6}
    assert counts(node.client.reprocess(**period, keep_retracted=True)) == {"unchanged": 6}

    assert counts(node.client.reprocess(**period)) == {"restored": 6}
    whole += ["src.y > filed.y", "src.y > logged.y"]
    assert place.columns() == at_the_hub(servers, place) == sorted(whole)
    place.send("create table src (x int, y int, z int)", "schema.sql", 3)
    assert "src.z > filed.z" in place.columns()


def test_a_restored_node_learns_the_retractions_since_its_backup(servers, place, tmp_path):
    node = servers.node
    place.send("create table src (x int)", "schema.sql", 1)
    for name in ("gone", "back"):
        place.send(f"create view {name} as select * from src", f"{name}.sql", 150)
    node.client.reprocess(job="back.sql", retract=True)
    node.client.backup(tmp_path / "backup")
    node.client.reprocess(job="back.sql")
    node.client.reprocess(job="gone.sql", retract=True)
    assert at_the_hub(servers, place) == ["src.x > back.x"]
    node.kill()
    shutil.rmtree(node.data_dir)
    restore(tmp_path / "backup", node.data_dir)
    node.start()
    place.send("create table src (x int, y int)", "schema.sql", 2)
    eventually(
        lambda: (
            pairs(each for each in node.client.edges("column") if place.host in each.target.namespace)
            == ["public.src.x > public.back.x", "public.src.y > public.back.y"]
        )
    )
    assert counts(node.client.reprocess(job="gone.sql", dry_run=True)) == {"restored": 1}


def test_a_node_that_hears_late_of_a_retraction_and_its_end_keeps_the_lineage(servers, place):
    """It acts on the first ruling when the second has long been given, so its own facts outrank both."""
    node = servers.node
    place.send("create table src (x int)", "schema.sql", 1)
    place.send("create table logged as select * from src", hours=170)
    generation = now()
    for lasting, expected in ((True, []), (False, ["src.x > logged.x"])):
        node.stop()
        with closing(Journal(node.data_dir, "eu")) as journal:
            [(origin,)] = journal.select("SELECT origin FROM raw_events ORDER BY id DESC LIMIT 1")
            ruling = Retraction(origin, Source.PARSER, generation + (not lasting), now(), None, lasting)
            journal.append([Entry([encode(ruling)], {}, None)])
            position = journal.fact_count
        node.start()
        eventually(lambda position=position: node.positions()["eu"] > position)
        assert place.columns() == expected


def test_events_are_chosen_by_all_conditions_at_once(servers, place):
    def event(job, hours, producer, **more):
        return copy(job, hours, "a", "b", "x", namespace=place.namespace, **more) | {"producer": producer}

    began = to_datetime(now())
    place.emit(
        event("load[1]_2025-01-09", 200, "https://p/spark/1.0"),
        event("load[1]_2025-01-10", 201, "https://p/spark/1.1"),
        event("task", 201, "https://p/dbt", run="r", kind="START"),
        event("task", 202, "https://p/dbt", run="r", dbt_node={"unique_id": "model.stable"}),
    )
    place.send("insert into b select x from a", hours=203)
    [query] = [each.job.name for each in place.edges("table") if each.job.name.startswith("query.")]
    for conditions, expected in (
        ({"since": at(200), "until": at(201)}, 1),
        ({"since": began, "by_arrival": True}, 5),
        ({"since": began}, 0),
        ({"job": "load[1]_*"}, 2),
        ({"job": "load"}, 0),
        ({"job": "load*", "producer": "*/1.1"}, 1),
        ({"job": "load*", "job_namespace": "elsewhere"}, 0),
        ({"job": "model.stable"}, 2),
        ({"job": query}, 1),
        ({"producer": "https://p/spark/*"}, 2),
        ({"since": at(200), "until": at(210), "kinds": "sql"}, 1),
    ):
        assert servers.node.client.reprocess(**conditions, dry_run=True).selected == expected, conditions


def test_retracting_a_version_of_a_file_brings_back_the_one_before(servers, place):
    for hours, source in ((300, "old"), (301, "replaced"), (301, "bad")):
        place.send(f"insert into t (x) select x from {source}", "versions.sql", hours)
    assert counts(servers.node.client.reprocess(job="versions.sql")) == {"unchanged": 3}
    servers.node.client.reprocess(job="versions.sql", since=at(301), retract=True)
    assert place.tables() == ["old > t"]
    servers.node.client.reprocess(job="versions.sql")
    assert place.tables() == ["bad > t"]
    assert place.tables(as_of=at(300.5)) == ["old > t"]


def test_a_declaration_is_read_again_as_it_was_admitted(servers, place):
    declare(place, "first", "a.x > b.x")
    assert declare(place, "second", "b.x > a.x", "b.x > c.x", "b.x > d.x").rejected == 1
    declare(place, "second", "b.x > c.x", complete=True)
    where = {"job_namespace": place.namespace}
    assert counts(servers.node.client.reprocess(**where)) == {"unchanged": 3}
    servers.node.client.reprocess(**where, retract=True)
    servers.node.client.reprocess(**where)
    assert place.columns() == ["a.x > b.x", "b.x > c.x"]


def test_a_job_alone_does_not_retract_its_whole_dbt_project(servers, place):
    client, source = servers.node.client, dbt.node("source.crm.people")
    for hours, column in ((400, "good"), (401, "bad")):
        model = dbt.node("model.picked", f"select {column} from dw.raw.people", "source.crm.people")
        client.ingest_dbt(dbt.manifest(hours, source, model), namespace=place.namespace)
    done = client.reprocess(job="model.shop.picked", retract=True)
    assert (counts(done), "also choose the kind dbt" in done.reasons[0]) == ({"skipped": 2}, True)
    client.reprocess(job="model.shop.picked", since=at(401), kinds="dbt", retract=True)
    assert place.columns() == ["dw.raw.people.good > dw.main.picked.good"]


@pytest.mark.parametrize(
    ("conditions", "reason"),
    [
        ({}, "choose events"),
        ({"kinds": ("sql", "dbt", "declared", "openlineage")}, "choose events"),
        ({"job": ""}, "job: must hold more"),
        ({"producer": "**"}, "producer: must hold more"),
        ({"job": "j", "everything": True}, "not both"),
        ({"kinds": "traces"}, "not one of"),
        ({"since": "2025-02-01", "until": "2025-01-01"}, "until: must be later"),
        ({"since": "yesterday"}, "since: .* ISO 8601"),
    ],
)
def test_nothing_is_retracted_by_accident(servers, conditions, reason):
    with pytest.raises(InvalidInputError, match=reason):
        servers.node.client.reprocess(**conditions, retract=True)


def test_an_aggregator_sends_corrections_to_the_node(servers):
    with pytest.raises(InvalidInputError, match="at the region's node"):
        servers.hub.client.reprocess(everything=True)


def test_events_that_went_with_a_disk_are_reported_and_can_be_retracted(servers, place):
    node, namespace, period = servers.node, place.namespace, {"since": at(500), "until": at(510)}
    model = dbt.node("model.lost", "select email from dw.raw.people", "source.crm.people")
    tables = [dataset(name, namespace) for name in ("public.src", "public.facet")]
    query = {"query": "insert into facet (x) select x from src"}
    place.emit(run_event("lost", 501, tables[:1], tables[1:], sql=query))
    place.send("create view filed as select x from src", "lost.sql", 502)
    declare(place, "lost-by-hand", "src.x > declared.x", event_time=at(503))
    node.client.ingest_dbt(dbt.manifest(504, dbt.node("source.crm.people"), model), namespace=namespace)
    assert len(place.columns()) == len(at_the_hub(servers, place)) == 4
    node.kill()
    node.lose_disk()
    node.start()
    assert servers.hub.client.verify().ok
    place.emit(copy("lost", 505, "src", "kept", "x", namespace=namespace))
    whole = place.columns()

    done = node.client.reprocess(**period)
    assert (counts(done), "on another disk" in done.reasons[0]) == ({"unchanged": 1, "skipped": 4}, True)
    for conditions, expected in (({"job": "lost"}, 2), ({"kinds": "sql"}, 1), ({"producer": "https*"}, 1)):
        assert node.client.reprocess(**period, **conditions, dry_run=True).selected == expected, conditions
    assert counts(node.client.reprocess(**period, retract=True)) == {"retracted": 5}
    assert place.tables() == at_the_hub(servers, place) == []
    assert counts(node.client.reprocess(**period)) == {"restored": 5}
    assert place.columns() == at_the_hub(servers, place) == whole
