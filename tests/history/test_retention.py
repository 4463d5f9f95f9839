"""Retention on real processes, with a folder and with an S3 server."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import boto3
import duckdb
import pytest
from moto.server import ThreadedMotoServer
from pydantic import ValidationError

from lineage_mesh.api.queries import now
from lineage_mesh.api.retention_settings import RetentionSettings
from lineage_mesh.model.errors import UnavailableError
from lineage_mesh.model.times import to_datetime
from lineage_mesh.store.backup import restore
from tests.cli.support import cli
from tests.sql_ingest.support import Place
from tests.support import dbt
from tests.support.events import at, copy
from tests.support.graphs import pairs
from tests.support.processes import eventually, free_port, run_command, wait_until_caught_up

AWS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
    "NO_PROXY": "127.0.0.1",
}
DOCUMENT = Path(__file__).parents[2] / "docs" / "history.md"


def daily(days):
    return [copy("load", 24 * day, "a" if day < 10 else "c", "b", "x") for day in range(days)]


def fresh(job):
    return copy(job, 0, "b", job, "x") | {"eventTime": to_datetime(now()).isoformat()}


def history(server):
    times = [at(24 * day) for day in (5, 20.25, 20.75, 22)]
    return [
        [(each.source.name, each.valid_from, each.valid_to) for each in server.client.edges(as_of=time)]
        for time in times
    ]


def drain(node):
    """Raw events move only once the SQL follower has passed them, which it does within a moment."""

    def moved():
        node.client.run_retention()
        return node.client.archive().hot_events <= 1

    eventually(moved)


def test_old_history_moves_to_a_folder_and_everything_still_reads_it(mesh, tmp_path):
    config = tmp_path / "mesh.toml"
    config.write_text('[retention]\narchive_dir = "archive"')
    nats = mesh.nats()
    node = mesh.node("eu", nats, "--config", config)
    node.client.ingest([*daily(60), fresh("recent")])
    before = history(node)
    drain(node)
    assert history(node) == before
    state = json.loads(cli("archive", "status", "--check", "--server", node.grpc, "--format", "json").stdout)
    assert (state["hot_days"], state["keep_years"], state["problems"]) == (90, 7, [])
    assert {each["name"]: each["rows"] for each in state["tables"]}.items() >= {
        "events": 60,
        "runs": 60,
    }.items()

    with duckdb.connect() as db:
        db.execute("SET TimeZone = 'UTC'")
        queries = re.findall(r"```sql\n(SELECT.*?)```", DOCUMENT.read_text(), re.S)
        events, runs = (
            db.sql(each.replace("/srv/archive", str(tmp_path / "archive"))).fetchall() for each in queries
        )
    assert events == [("https://example.com/tests", "load", 31, "COMPLETE")]
    assert runs == [("load", "a", "b", 10), ("load", "c", "b", 50)]

    # An aggregator that comes after the stream has gone gets it all by repair.
    hub = mesh.aggregator(mesh.nats(), None, "--config", config, wait=False)
    node.stop()
    rebuilt = run_command("store", "rebuild", "--data-dir", node.data_dir, "--config", config)
    assert rebuilt.returncode == 0, rebuilt.stderr
    node.arguments[node.arguments.index(nats.url)] = hub.arguments[hub.arguments.index("--nats") + 1]
    node.start()
    wait_until_caught_up(hub.wait_until_ready(), node)
    assert history(node) == history(hub) == before
    assert hub.client.run_retention().events_archived == 0
    node.client.run_retention()
    assert cli("verify", "--deep", "--server", hub.grpc).exit_code == 0

    [folder] = (tmp_path / "archive" / "facts").glob("server=aggregator.*")
    folder.rename(tmp_path / "away")
    hub.stop()
    hub.start()
    node.client.ingest([copy("load", 24 * 20.5, "late", "b", "x")])
    eventually(lambda: "archived runs" in hub.client.verify("eu", timeout=0.3).regions[0].detail)
    (tmp_path / "away").rename(folder)
    hub.client.run_retention()
    late = [[("c", at(240), at(492))], [("late", at(492), at(504))], [("c", at(504), None)]]
    assert history(node)[1:] == late
    eventually(lambda: history(hub)[1:] == late)

    hub.client.run_retention()
    assert (
        node.client.reprocess(job="load", since=at(24 * 21), until=at(24 * 23), retract=True).retracted == 2
    )
    node.client.ingest(daily(23))
    late = [("late", at(492), at(24 * 23))]
    assert history(node)[3] == late
    eventually(lambda: history(hub)[3] == late)

    assert node.client.backup(tmp_path / "backup").segments >= 3
    restore(tmp_path / "backup", tmp_path / "restored")
    again = mesh.node("eu", None, "--config", config, name="restored")
    assert history(again) == history(node)
    assert again.client.reprocess(job="load").restored == 2


@pytest.fixture
def s3(monkeypatch):
    for name, value in AWS.items():
        monkeypatch.setenv(name, value)
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    yield boto3.Session(region_name="us-east-1").client("s3", endpoint_url=f"http://127.0.0.1:{port}")
    server.stop()


def test_a_bucket_that_fails_is_a_problem_and_no_loss(mesh, s3, tmp_path):
    settings = {
        "archive_url": "s3://lineage/cold",
        "s3_endpoint": s3.meta.endpoint_url,
        "s3_region": "us-east-1",
    }
    node = mesh.node("eu", LINEAGE_MESH_RETENTION=json.dumps(settings))
    place, source = Place(node), dbt.node("source.crm.people")
    node.client.ingest(daily(5))
    place.send("create table logged as select * from src", hours=1)
    place.send("create view filed as select * from src", "views.sql", 1)
    for hours in range(4):
        model = dbt.node("model.mail", f"select c{hours} from dw.raw.people", "source.crm.people")
        node.client.ingest_dbt(dbt.manifest(hours, source, model), namespace=place.namespace)
    edges, held = pairs(node.client.edges("column")), node.client.archive()

    with pytest.raises(UnavailableError, match=r"cannot write s3://lineage/cold/.*NoSuchBucket"):
        node.client.run_retention()
    assert [each.reason for each in node.client.problems()] == ["archive_failing"]
    assert "lineage_archive_up 0.0" in node.http.get("/metrics").text
    assert cli("archive", "status", "--server", node.grpc).exit_code == 1
    assert (node.client.archive().hot_events, node.client.archive().hot_facts) == (
        held.hot_events,
        held.hot_facts,
    )

    s3.create_bucket(Bucket="lineage")

    def moved():
        assert cli("archive", "run", "--server", node.grpc).exit_code == 0
        return node.client.archive().tables[0].rows == 11

    eventually(moved)
    assert (list(node.client.problems()), pairs(node.client.edges("column"))) == ([], edges)
    with closing(sqlite3.connect(node.data_dir / "journal.db")) as db:
        kept = db.execute(
            "SELECT format FROM raw_events WHERE format NOT IN ('', 'dbt.note') ORDER BY 1"
        ).fetchall()
    assert kept == [("dbt.manifest",), ("dbt.manifest",), ("sql",)]
    for number, each in enumerate(s3.list_objects_v2(Bucket="lineage", Prefix="cold/events/")["Contents"]):
        s3.download_file("lineage", each["Key"], str(tmp_path / f"{number}.parquet"))
    query = f"SELECT producer, count(*) FROM '{tmp_path}/*.parquet' GROUP BY 1 ORDER BY 1"
    assert duckdb.sql(query).fetchall() == [("dbt", 4), ("https://example.com/tests", 5), ("sql", 2)]

    # A file still follows its schemas; an archived query does so when it is reprocessed.
    place.send("create table src (x int)", "schema.sql", 0)
    assert [each for each in place.columns() if "src" in each] == ["src.x > filed.x"]
    done = node.client.reprocess(everything=True)
    assert (done.selected, done.changed, done.skipped) == (12, 1, 0)
    assert "src.x > logged.x" in place.columns()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"archive_dir": "a", "archive_url": "s3://bucket"}, "not both"),
        ({"archive_dir": "s3://bucket/a"}, "a bucket goes in archive_url"),
        ({"archive_url": "/srv/archive"}, "a folder goes in archive_dir"),
        ({"s3_region": "eu-west-1"}, "need archive_url"),
        ({"archive_url": "s3://bucket", "s3_endpoint": "http://me:secret@127.0.0.1"}, "without credentials"),
        ({"keep_years": 0.1}, "not be shorter"),
        ({"hot_days": -1}, "greater than or equal to 0"),
    ],
)
def test_wrong_settings_are_refused(settings, reason):
    with pytest.raises(ValidationError, match=reason):
        RetentionSettings(**settings)
